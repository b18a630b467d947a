//! From JSON records to columns.

use std::sync::Arc;

use arrow::array::ArrayRef;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use firesteel_plan::calendar::MICROS_PER_SECOND;
use firesteel_plan::{DataType, Error, Field, Result, deep};
use foldhash::HashMap;

use super::{Invalid, JsonOptions, Lexer, Token};
use crate::records::{Builder, Problem, RecordParser};

pub struct JsonParser {
    options: JsonOptions,
    root: Target,
    /// In a file, a record that is an array gives a row for each item, and a blank one gives none.
    is_file: bool,
    corrupt_column: Option<usize>,
    rows: Builder,
}

/// A type, prepared for finding its parts.
struct Target {
    /// The nearest field's, for messages.
    name: Arc<str>,
    data_type: DataType,
    /// The fields of a struct, the element of an array, or the value of a map.
    parts: Vec<Target>,
    positions: HashMap<Arc<str>, usize>,
}

impl Target {
    fn new(name: &Arc<str>, data_type: &DataType) -> Self {
        let parts = deep(|| match data_type {
            DataType::Struct(fields) => fields.iter().map(|field| Self::new(&field.name, &field.data_type)).collect(),
            DataType::Array(part, _) | DataType::Map(_, part, _) => vec![Self::new(name, part)],
            _ => Vec::new(),
        });
        let positions = parts.iter().enumerate().map(|(at, part)| (part.name.clone(), at)).collect();
        Self { name: name.clone(), data_type: data_type.clone(), parts, positions }
    }
}

impl JsonParser {
    /// A parser of a file's records into structs of `fields`.
    pub fn for_rows(options: &JsonOptions, fields: &[Field]) -> Result<Self> {
        Ok(Self { is_file: true, ..Self::for_values(options, &DataType::structure(fields.to_vec()))? })
    }

    /// A parser that gives one value of `data_type` for each record, as `from_json` does.
    pub fn for_values(options: &JsonOptions, data_type: &DataType) -> Result<Self> {
        let mut root = Target::new(&"".into(), data_type);
        let corrupt_column =
            if let DataType::Struct(fields) = data_type { options.malformed.position(fields)? } else { None };
        root.positions.retain(|_, at| Some(*at) != corrupt_column);
        Ok(Self { options: options.clone(), root, is_file: false, corrupt_column, rows: Builder::new(data_type) })
    }
}

impl RecordParser for JsonParser {
    fn push(&mut self, record: &str) -> Result<Option<Problem>> {
        let mut reading = Reading {
            lexer: Lexer::new(record, self.options.syntax),
            options: &self.options,
            is_file: self.is_file,
            problem: None,
        };
        if reading.lexer.is_at_end() {
            if !self.is_file {
                self.rows.push_null();
            }
            return Ok(None);
        }
        let first_row = self.rows.len();
        let is_usable = match reading.root(&self.root, &mut self.rows) {
            Ok(is_usable) => is_usable,
            Err(Stop::Failure(error)) => return Err(error),
            Err(Stop::Syntax(Invalid(at))) => {
                reading.problem = Some(Problem::Syntax(at));
                false
            }
        };
        if !is_usable {
            self.rows.truncate(first_row);
            if matches!(self.root.data_type, DataType::Struct(_)) { self.rows.close() } else { self.rows.push_null() }
        }
        let handle =
            |problem| self.options.malformed.handle(problem, record, &mut self.rows, first_row, self.corrupt_column);
        reading.problem.map(handle).transpose()
    }

    fn push_null(&mut self) {
        self.rows.push_null();
    }

    fn finish(&mut self) -> ArrayRef {
        self.rows.finish()
    }
}

/// Why a record cannot be read to its end.
enum Stop {
    Syntax(Invalid),
    Failure(Error),
}

impl From<Invalid> for Stop {
    fn from(invalid: Invalid) -> Self {
        Self::Syntax(invalid)
    }
}

struct Reading<'a> {
    lexer: Lexer<'a>,
    options: &'a JsonOptions,
    /// A value that is read as a STRING keeps its spelling only in a file.
    is_file: bool,
    problem: Option<Problem>,
}

impl Reading<'_> {
    /// Returns whether what was pushed is worth keeping.
    fn root(&mut self, target: &Target, rows: &mut Builder) -> Result<bool, Stop> {
        match (self.lexer.clone().value()?, &target.data_type) {
            (_, DataType::Struct(_)) if let Some(name) = &self.options.variant_column => {
                if let Some(at) = target.positions.get(name.as_str()) {
                    self.value(&target.parts[*at], &mut rows.children()[*at])?;
                }
                rows.close();
                Ok(true)
            }
            (Token::Null, DataType::Variant) => Ok(false),
            (Token::Array, DataType::Struct(_)) if self.is_file => {
                self.lexer.value()?;
                while self.lexer.next_item()? {
                    if self.lexer.clone().value()? == Token::Array || !self.root(target, rows)? {
                        self.problem.get_or_insert(Problem::ArrayAsStruct);
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (Token::Array, DataType::Struct(_)) => {
                self.problem = Some(Problem::ArrayAsStruct);
                Ok(false)
            }
            (Token::Object, DataType::Array(element, _)) if matches!(**element, DataType::Struct(_)) => {
                self.value(&target.parts[0], &mut rows.children()[0])?;
                rows.close();
                Ok(true)
            }
            (Token::Null, _) if target.data_type.is_nested() => {
                self.problem = Some(Problem::value("", "null", &target.data_type));
                Ok(false)
            }
            _ => self.value(target, rows),
        }
    }

    /// Reads one value and pushes one. If it is of the wrong kind, that is NULL and the result is false.
    fn value(&mut self, target: &Target, column: &mut Builder) -> Result<bool, Stop> {
        if target.data_type == DataType::Variant {
            return self.variant(column).map(|()| true);
        }
        let start = self.lexer.position();
        let token = self.lexer.value()?;
        let row = column.len();
        let fits = match (&token, &target.data_type) {
            (Token::Null, _) => {
                column.push_null();
                true
            }
            (Token::Object, DataType::Struct(_)) => deep(|| self.fields(target, column)).map(|()| true)?,
            (Token::Object, DataType::Map(..)) => deep(|| self.entries(&target.parts[0], column))?,
            (Token::Array, DataType::Array(..)) => {
                deep(|| self.items(&target.parts[0], &mut column.children()[0])).inspect(|_| column.close())?
            }
            (Token::Object | Token::Array | Token::Real(_), DataType::String(_)) if !self.is_file => {
                let mut compact = String::new();
                self.lexer.copy(&token, &mut compact)?;
                column.push_text(&compact);
                true
            }
            _ => {
                self.lexer.skip(&token)?;
                self.atom(&token, start, &target.data_type, column).map_err(Stop::Failure)?
            }
        };
        if !fits {
            column.truncate(row);
            column.push_null();
            self.problem
                .get_or_insert_with(|| Problem::value(&target.name, self.lexer.since(start), &target.data_type));
        }
        Ok(fits)
    }

    fn variant(&mut self, column: &mut Builder) -> Result<(), Stop> {
        let written = column.push_variant(|out| {
            out.allows_duplicate_keys = self.options.allows_duplicate_keys;
            out.next_json(&mut self.lexer)
        });
        written.map_err(|_| Invalid(self.lexer.position()).into())
    }

    fn fields(&mut self, target: &Target, column: &mut Builder) -> Result<(), Stop> {
        let row = column.len();
        while let Some(key) = self.lexer.next_key()? {
            let Some(&at) = target.positions.get(&*key) else {
                self.lexer.skip_value()?;
                continue;
            };
            let field = &mut column.children()[at];
            // The last of two fields with one name counts.
            if field.len() > row {
                field.truncate(row);
            }
            self.value(&target.parts[at], field)?;
        }
        column.close();
        Ok(())
    }

    fn items(&mut self, element: &Target, items: &mut Builder) -> Result<bool, Stop> {
        let mut all_fit = true;
        while self.lexer.next_item()? {
            all_fit &= self.value(element, items)?;
        }
        Ok(all_fit)
    }

    fn entries(&mut self, value: &Target, map: &mut Builder) -> Result<bool, Stop> {
        let (entries, mut all_fit) = (&mut map.children()[0], true);
        while let Some(key) = self.lexer.next_key()? {
            entries.children()[0].push_text(&key);
            all_fit &= self.value(value, &mut entries.children()[1])?;
            entries.close();
        }
        map.close();
        Ok(all_fit)
    }

    /// Pushes the value that started at `start` if it is one of `data_type`.
    #[inline]
    fn atom(&self, token: &Token, start: usize, data_type: &DataType, column: &mut Builder) -> Result<bool> {
        use DataType as T;
        let parse = |text: &str, column: &mut Builder| self.options.scalars.parse(text, data_type, column);
        Ok(match (token, data_type) {
            (Token::Text(text), T::String(_) | T::Char(..) | T::Varchar(..)) => parse(text, column)?,
            (_, T::String(_) | T::Char(..) | T::Varchar(..)) => parse(self.lexer.since(start), column)?,
            (Token::Boolean(_), T::Boolean) => parse(self.lexer.since(start), column)?,
            // Spark's JSON parser takes 128 to 255 for unsigned bytes.
            (Token::Integer(digits), T::Byte) if let Ok(byte) = digits.parse::<u8>() => {
                parse(&(byte as i8).to_string(), column)?
            }
            (Token::Integer(digits), _) if data_type.is_numeric() => parse(digits, column)?,
            (Token::Real(digits), T::Float | T::Double | T::Decimal(..)) => parse(digits, column)?,
            (Token::Integer(digits), T::Timestamp) => {
                let micros = digits.parse::<i64>().ok().and_then(|seconds| seconds.checked_mul(MICROS_PER_SECOND));
                micros.map(|micros| column.push_integer(micros.into())).is_some()
            }
            (Token::Text(text), _) if text.is_empty() && *data_type != T::Binary => false,
            (Token::Text(text), T::Float | T::Double) => match Lexer::new(text, self.options.syntax).value() {
                Ok(Token::Real(special @ ("NaN" | "Infinity" | "-Infinity"))) => parse(special, column)?,
                _ => false,
            },
            (Token::Text(text), T::Binary) => BASE64.decode(&**text).map(|bytes| column.push_bytes(&bytes)).is_ok(),
            (Token::Text(text), T::Date) => {
                parse(text, column)? || text.parse::<i32>().map(|days| column.push_integer(days.into())).is_ok()
            }
            (Token::Text(text), _) => !data_type.is_integral() && *data_type != T::Boolean && parse(text, column)?,
            _ => false,
        })
    }
}
