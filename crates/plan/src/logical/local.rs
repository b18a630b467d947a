//! The leaf that holds its own rows.

use itertools::Itertools;

use super::{Node, Plan};
use crate::text::{literal_sql, quote_if_needed};
use crate::types::Layout;
use crate::value::SqlValue;
use crate::{Batch, Column, DataType, Field, Result, TimeZone, Value, fail};

/// The rows of `createDataFrame`, VALUES or a command's result.
#[derive(Clone, Debug)]
pub struct LocalRelation {
    pub(super) output: Vec<Column>,
    data: Batch,
    pub is_streaming: bool,
    /// Stands for a persisted plan. Rules leave it alone: it may be large, and in EXPLAIN its rows may be missing.
    pub is_cached: bool,
}

impl LocalRelation {
    /// `data` must be in the layouts of `output`.
    pub fn new(output: Vec<Column>, data: Batch) -> Self {
        debug_assert!(
            output.iter().map(|c| c.data_type.to_arrow()).eq(data.columns.iter().map(|c| c.data_type().clone()))
        );
        Self { output, data, is_streaming: false, is_cached: false }
    }

    pub fn empty(output: Vec<Column>) -> Self {
        let data = Batch::empty(&output);
        Self::new(output, data)
    }

    /// Checks each row against `fields`.
    pub fn from_rows(fields: impl IntoIterator<Item = Field>, rows: &[Vec<Value>]) -> Result<Self> {
        let output: Vec<Column> = fields.into_iter().map(Column::from).collect();
        for (at, row) in rows.iter().enumerate() {
            if row.len() != output.len() {
                let (found, wanted) = (row.len(), output.len());
                fail!(
                    Analysis,
                    "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
                    "Row {at} has {found} values, not {wanted}."
                );
            }
            if let Some((_, column)) = row.iter().zip(&output).find(|(value, c)| !fits(value, &c.data_type, c.nullable))
            {
                let (name, data_type) = (&column.name, column.data_type.quoted());
                fail!(
                    Runtime,
                    "INVALID_EXTERNAL_TYPE",
                    "Row {at} has a value that column {name} ({data_type}) cannot hold."
                );
            }
        }
        let data = Batch::from_rows(&output, rows);
        Ok(Self::new(output, data))
    }

    /// Takes the types from the tuples: `from_tuples(&["id", "name"], [(1, "a"), (2, "b")])`.
    pub fn from_tuples<R: Row>(names: &[&str], rows: impl IntoIterator<Item = R>) -> Result<Self> {
        let types = R::types();
        if names.len() != types.len() {
            let (names, values) = (names.len(), types.len());
            fail!(
                Analysis,
                "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
                "There are {names} names for {values} values."
            );
        }
        let fields =
            names.iter().zip(types).map(|(name, (data_type, nullable))| Field::new(*name, data_type, nullable));
        Self::from_rows(fields, &rows.into_iter().map(Row::values).collect::<Vec<_>>())
    }

    pub fn output(&self) -> &[Column] {
        &self.output
    }

    pub fn data(&self) -> &Batch {
        &self.data
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<Value>> {
        (0..self.data.rows).map(|row| self.data.row(&self.output, row))
    }

    /// Spark's estimate: eight bytes of overhead and the default size of each column, for each row.
    pub fn size_in_bytes(&self) -> u64 {
        (8 + self.output.iter().map(|column| column.data_type.default_size()).sum::<u64>()) * self.data.rows as u64
    }

    /// The rows as an inline table, with timestamps in UTC. SQL has no inline table without rows.
    pub fn to_sql(&self, name: &str) -> Result<String> {
        if self.data.rows == 0 || self.output.is_empty() {
            fail!(IllegalArgument, "", "An empty relation cannot be written as VALUES.");
        }
        let zone = TimeZone::utc();
        let rows = self.rows().map(|row| {
            let values =
                row.iter().zip(&self.output).map(|(value, column)| literal_sql(value, &column.data_type, &zone));
            format!("({})", values.format(", "))
        });
        let columns = self.output.iter().map(|column| quote_if_needed(&column.name));
        Ok(format!("VALUES {} AS {}({})", rows.format(", "), quote_if_needed(name), columns.format(", ")))
    }
}

impl From<LocalRelation> for Plan {
    fn from(relation: LocalRelation) -> Self {
        Self::leaf(Node::Local(relation))
    }
}

fn fits(value: &Value, data_type: &DataType, nullable: bool) -> bool {
    match (value, data_type) {
        (Value::Null, _) => nullable,
        (Value::Decimal(unscaled), DataType::Decimal(precision, _)) => {
            unscaled.unsigned_abs() < 10u128.pow((*precision).into())
        }
        (_, DataType::Decimal(..) | DataType::Null) => false,
        (Value::List(items), DataType::Array(element, nullable)) => {
            items.iter().all(|item| fits(item, element, *nullable))
        }
        (Value::List(entries), DataType::Map(..)) => {
            entries.iter().all(|entry| fits(entry, &data_type.child_types()[0], false))
        }
        (Value::Struct(values), DataType::Struct(fields)) => {
            values.len() == fields.len()
                && values.iter().zip(fields.iter()).all(|(v, f)| fits(v, &f.data_type, f.nullable))
        }
        _ => matches!(
            (value, data_type.layout()),
            (Value::Boolean(_), Layout::Boolean)
                | (Value::Byte(_), Layout::I8)
                | (Value::Short(_), Layout::I16)
                | (Value::Int(_), Layout::I32)
                | (Value::Long(_), Layout::I64)
                | (Value::Float(_), Layout::F32)
                | (Value::Double(_), Layout::F64)
                | (Value::Text(_), Layout::Text)
                | (Value::Bytes(_), Layout::Bytes)
                | (Value::Interval { .. }, Layout::Interval)
                | (Value::Struct(_), Layout::Struct)
        ),
    }
}

/// A tuple of [`SqlValue`]s.
pub trait Row {
    /// Each column's type and nullability.
    fn types() -> Vec<(DataType, bool)>;

    fn values(self) -> Vec<Value>;
}

macro_rules! tuple_rows {
    ($(($($name:ident $position:tt),+))*) => {$(
        impl<$($name: SqlValue),+> Row for ($($name,)+) {
            fn types() -> Vec<(DataType, bool)> {
                vec![$(($name::DATA_TYPE, $name::NULLABLE)),+]
            }

            fn values(self) -> Vec<Value> {
                vec![$(self.$position.into()),+]
            }
        }
    )*};
}

tuple_rows! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
}
