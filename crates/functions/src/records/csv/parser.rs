//! From CSV records to columns.

use arrow::array::ArrayRef;
use firesteel_plan::{DataType, Field, Result};

use super::{CsvOptions, Tokenizer};
use crate::records::{Builder, Problem, RecordParser};

pub struct CsvParser {
    tokenizer: Tokenizer,
    /// Each wanted field, with its position in a record unless it is the column for malformed records.
    columns: Vec<(Field, Option<usize>)>,
    corrupt_column: Option<usize>,
    /// How many fields a record must have, if that is checked.
    field_count: Option<usize>,
    rows: Builder,
}

impl CsvParser {
    /// A parser that gives structs of the fields of `schema` at `wanted`.
    pub fn new(options: &CsvOptions, schema: &[Field], wanted: &[usize]) -> Result<Self> {
        let corrupt = options.malformed.position(schema)?;
        let in_record =
            |at: usize| (Some(at) != corrupt).then(|| at - usize::from(corrupt.is_some_and(|corrupt| corrupt < at)));
        let columns: Vec<_> = wanted.iter().map(|at| (schema[*at].clone(), in_record(*at))).collect();
        let field_count = schema.len() - usize::from(corrupt.is_some());
        let reads_all = columns.iter().filter(|(_, position)| position.is_some()).count() == field_count;
        Ok(Self {
            tokenizer: Tokenizer::new(options),
            corrupt_column: columns.iter().position(|(_, position)| position.is_none()),
            field_count: (reads_all || !options.prunes_columns).then_some(field_count),
            rows: Builder::new(&DataType::structure(columns.iter().map(|(field, _)| field.clone()))),
            columns,
        })
    }
}

impl RecordParser for CsvParser {
    fn push(&mut self, record: &str) -> Result<Option<Problem>> {
        let found =
            if self.columns.is_empty() && self.field_count.is_none() { 0 } else { self.tokenizer.split(record)? };
        let options = &self.tokenizer.options;
        let mut problem = self
            .field_count
            .filter(|expected| *expected != found)
            .map(|expected| Problem::FieldCount { found, expected });
        for ((field, position), column) in self.columns.iter().zip(self.rows.children()) {
            let Some(text) = position.and_then(|at| self.tokenizer.field(record, at)) else { continue };
            if let Some(special) = field.data_type.is_floating().then(|| options.special_real(text)).flatten() {
                column.push_real(special);
            } else if !options.scalars.parse(text, &field.data_type, column)? && problem.is_none() {
                problem = Some(Problem::value(&field.name, text, &field.data_type));
            }
        }
        self.rows.close();
        let row = self.rows.len() - 1;
        problem
            .map(|problem| options.malformed.handle(problem, record, &mut self.rows, row, self.corrupt_column))
            .transpose()
    }

    fn push_null(&mut self) {
        self.rows.push_null();
    }

    fn finish(&mut self) -> ArrayRef {
        self.rows.finish()
    }
}
