//! The columns of the current window: those in the file, and those that come from its name and place.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use firesteel_plan::batch::struct_array;
use firesteel_plan::sources::{FileRelation, Split};
use firesteel_plan::{DataType, Result, Value, Vector};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::reader::{Decoded, Reader, Rows, Window};
use crate::format;

const NOT_IN_URLS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

#[derive(Clone, Copy)]
enum Origin {
    /// The reader's column.
    Stored(usize),
    Partition(usize),
    Metadata,
}

pub struct Columns {
    pub reader: Box<dyn Reader>,
    pub window: Window,
    origins: Vec<(Origin, DataType)>,
    split: Option<Split>,
    /// The last result for each column. The rows of a window only dwindle, so their number identifies them.
    recent: Vec<Option<(usize, Decoded)>>,
}

impl Columns {
    /// The relation's fields at `positions`.
    pub fn new(relation: &Arc<FileRelation>, positions: &[usize], batch_rows: usize) -> Result<Self> {
        let first_partition = relation.fields.len() - relation.partition_columns;
        let mut stored = Vec::new();
        let mut origin = |position: usize| match position.checked_sub(first_partition) {
            Some(partition) => Origin::Partition(partition),
            None if position == relation.data_fields().len() => Origin::Metadata,
            None => {
                stored.push(position);
                Origin::Stored(stored.len() - 1)
            }
        };
        let origins = positions.iter().map(|at| (origin(*at), relation.fields[*at].data_type.clone())).collect();
        let reader = format::find(&relation.format)?.reader(relation, &stored, batch_rows)?;
        Ok(Self { reader, window: Window::default(), origins, split: None, recent: vec![None; positions.len()] })
    }

    /// The reader's position for column `at`, if the files hold it.
    pub fn stored(&self, at: usize) -> Option<usize> {
        if let Origin::Stored(position) = self.origins[at].0 { Some(position) } else { None }
    }

    pub fn open(&mut self, split: &Split) -> Result<()> {
        self.split = Some(split.clone());
        self.reader.open(split)
    }

    pub fn advance(&mut self, wanted: usize, conditions: &[super::Condition]) -> Result<bool> {
        self.recent.fill(None);
        let window = self.reader.advance(wanted, conditions)?;
        self.window = window.unwrap_or_default();
        Ok(window.is_some())
    }

    pub fn decode(&mut self, at: usize, rows: Rows) -> Result<Decoded> {
        if let Some((count, decoded)) = &self.recent[at]
            && *count == rows.count()
        {
            return Ok(decoded.clone());
        }
        let decoded = match (&self.origins[at], &self.split) {
            ((Origin::Stored(position), _), _) => self.reader.column(*position, rows)?,
            ((Origin::Partition(position), data_type), Some(split)) => {
                Decoded::Values(repeat(&split.file.partition_values[*position], data_type, rows.count())?)
            }
            ((Origin::Metadata, data_type), Some(split)) => Decoded::Values(self.metadata(split, data_type, rows)?),
            (_, None) => return Err(firesteel_plan::Error::internal("A scan was read before it was opened.")),
        };
        self.recent[at] = Some((rows.count(), decoded.clone()));
        Ok(decoded)
    }

    pub fn values(&mut self, at: usize, rows: Rows) -> Result<ArrayRef> {
        let values = self.decode(at, rows)?.into_values()?;
        self.recent[at] = Some((rows.count(), Decoded::Values(values.clone())));
        Ok(values)
    }

    fn metadata(&self, Split { file, range }: &Split, data_type: &DataType, rows: Rows) -> Result<ArrayRef> {
        let path = utf8_percent_encode(&file.url("file:"), NOT_IN_URLS).to_string();
        let constants = [
            path.as_str().into(),
            path.rsplit('/').next().into(),
            Value::Long(file.size as i64),
            Value::Long(range.start as i64),
            Value::Long((range.end - range.start) as i64),
            Value::Long((file.modified_nanos / 1_000_000) as i64 * 1000),
        ];
        let part = |(at, part): (usize, &DataType)| match constants.get(at) {
            Some(value) => repeat(value, part, rows.count()),
            None => {
                let indices = Int64Array::from_iter_values((self.window.first_row as i64..).take(self.window.rows));
                rows.of(&(Arc::new(indices) as ArrayRef))
            }
        };
        let parts = data_type.child_types().iter().enumerate().map(part).collect::<Result<_>>()?;
        Ok(struct_array(parts, None, rows.count()))
    }
}

fn repeat(value: &Value, data_type: &DataType, rows: usize) -> Result<ArrayRef> {
    Vector::scalar(value.to_array(data_type)).to_array(rows)
}
