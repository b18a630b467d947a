//! CSV, JSON and XML records: their options, and how they are split, typed, parsed into arrays and written.
//!
//! Files and the SQL functions share this one implementation. It knows nothing of files.

mod builder;
pub mod csv;
pub mod json;
mod scalars;
mod widening;
pub mod xml;

use std::fmt;

use arrow::array::ArrayRef;
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{DataType, Error, Field, Result, Settings, error, fail};

pub use builder::Builder;
pub use scalars::{Scalars, ValueWriter};
pub use widening::{Inferred, merge_atoms};

/// Turns records into rows.
pub trait RecordParser: Send {
    /// Adds the record's rows as the parse mode says, and tells what was wrong with it, if anything.
    fn push(&mut self, record: &str) -> Result<Option<Problem>>;

    /// Adds a row that is NULL as a whole.
    fn push_null(&mut self);

    /// The rows so far, as one array: of structs, unless the parser was made for another type.
    fn finish(&mut self) -> ArrayRef;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseMode {
    Permissive,
    DropMalformed,
    FailFast,
}

/// What is done with records that do not fit the schema.
#[derive(Clone, Debug)]
pub struct Malformed {
    pub mode: ParseMode,
    /// The column that receives their text.
    pub column: String,
}

impl Malformed {
    pub fn new(options: &Options, settings: &Settings) -> Self {
        let mode = match options.text("mode").map(str::to_uppercase).as_deref() {
            Some("DROPMALFORMED") => ParseMode::DropMalformed,
            Some("FAILFAST") => ParseMode::FailFast,
            _ => ParseMode::Permissive,
        };
        let column = options.text("columnNameOfCorruptRecord").or(settings.get("spark.sql.columnNameOfCorruptRecord"));
        Self { mode, column: column.unwrap_or("_corrupt_record").to_owned() }
    }

    /// Where `fields` have the column for malformed records.
    pub fn position(&self, fields: &[Field]) -> Result<Option<usize>> {
        let position = fields.iter().position(|field| *field.name == self.column);
        if let Some(field) = position.map(|at| &fields[at]).filter(|field| !field.data_type.is_string()) {
            fail!(
                Analysis,
                "INVALID_CORRUPT_RECORD_TYPE",
                "The column {columnName} receives malformed records, so it must be a STRING and not {actualType}.",
                columnName = firesteel_plan::text::quote(&field.name),
                actualType = field.data_type.quoted()
            );
        }
        Ok(position)
    }

    /// Applies the mode to a malformed record, whose rows are those of `rows` from `first_row` on.
    pub fn handle(
        &self,
        problem: Problem,
        record: &str,
        rows: &mut Builder,
        first_row: usize,
        column: Option<usize>,
    ) -> Result<Problem> {
        let count = rows.len();
        match (self.mode, column) {
            (ParseMode::FailFast, _) => return Err(problem.into_error(record)),
            (ParseMode::DropMalformed, _) => rows.truncate(first_row),
            (ParseMode::Permissive, Some(column)) if !record.is_empty() => {
                let texts = &mut rows.children()[column];
                texts.truncate(first_row);
                (first_row..count).for_each(|_| texts.push_text(record));
            }
            (ParseMode::Permissive, _) => {}
        }
        Ok(problem)
    }
}

/// The first thing that is wrong with a record.
#[derive(Debug)]
pub enum Problem {
    /// The position of the first byte that makes no sense.
    Syntax(usize),
    FieldCount {
        found: usize,
        expected: usize,
    },
    Value {
        column: String,
        text: String,
        data_type: DataType,
    },
    /// A JSON array where one struct is wanted.
    ArrayAsStruct,
}

impl Problem {
    pub fn value(column: &str, text: &str, data_type: &DataType) -> Self {
        Self::Value { column: column.to_owned(), text: excerpt(text), data_type: data_type.clone() }
    }

    pub fn into_error(self, record: &str) -> Error {
        let reason = match self {
            Self::ArrayAsStruct => "CANNOT_PARSE_JSON_ARRAYS_AS_STRUCTS",
            _ => "WITHOUT_SUGGESTION",
        };
        error!(
            Spark,
            &format!("MALFORMED_RECORD_IN_PARSING.{reason}"),
            "The record {badRecord} is malformed: {self}. The mode {failFastMode} stops at that; PERMISSIVE gives NULL.",
            badRecord = excerpt(record),
            failFastMode = "FAILFAST"
        )
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Syntax(at) => write!(f, "its syntax is broken at byte {}", at + 1),
            Self::FieldCount { found, expected } => write!(f, "it has {found} fields instead of {expected}"),
            Self::Value { column, text, data_type } if column.is_empty() => {
                write!(f, "'{text}' is no {}", data_type.sql())
            }
            Self::Value { column, text, data_type } => {
                write!(f, "'{text}' in the column {column} is no {}", data_type.sql())
            }
            Self::ArrayAsStruct => f.write_str("it is an array, but the schema is a struct"),
        }
    }
}

fn excerpt(text: &str) -> String {
    let end = text.floor_char_boundary(200);
    format!("{}{}", &text[..end], if end < text.len() { "..." } else { "" })
}

/// The option `lineSep`, if it is given.
pub fn line_separator(options: &Options) -> Result<Option<String>> {
    if options.text("lineSep") == Some("") {
        fail!(IllegalArgument, "INVALID_LINE_SEPARATOR.EMPTY", "The option lineSep cannot be empty.");
    }
    Ok(options.text("lineSep").map(str::to_owned))
}
