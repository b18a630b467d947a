//! The names and types of CSV columns.

use firesteel_plan::{DataType, Field, Result, Settings};
use itertools::Itertools;

use super::{CsvOptions, Tokenizer};
use crate::records::merge_atoms;
use crate::records::scalars::{decimal_type, parse_boolean, parse_real};

/// The names that the first record gives. A missing or repeated one is made unique with its position.
pub fn column_names(first_record: &str, options: &CsvOptions, settings: &Settings) -> Result<Vec<String>> {
    let mut tokenizer = Tokenizer::new(options);
    let count = tokenizer.split(first_record)?;
    let written = |at| tokenizer.field(first_record, at).filter(|name| options.has_header && !name.is_empty());
    let key = |name: &str| if settings.case_sensitive() { name.to_owned() } else { name.to_lowercase() };
    let uses = (0..count).filter_map(written).map(key).counts();
    let name = |at| match written(at) {
        Some(name) if uses[&key(name)] > 1 => format!("{name}{at}"),
        Some(name) => name.to_owned(),
        None => format!("_c{at}"),
    };
    Ok((0..count).map(name).collect())
}

pub struct CsvInference {
    tokenizer: Tokenizer,
    types: Vec<DataType>,
}

impl CsvInference {
    pub fn new(options: &CsvOptions, columns: usize) -> Self {
        Self { tokenizer: Tokenizer::new(options), types: vec![DataType::Null; columns] }
    }

    pub fn observe(&mut self, record: &str) -> Result<()> {
        self.tokenizer.split(record)?;
        let options = &self.tokenizer.options;
        for (at, known) in self.types.iter_mut().enumerate().filter(|(_, known)| !matches!(known, DataType::String(_)))
        {
            if let Some(text) =
                self.tokenizer.field(record, at).filter(|text| !text.is_empty() && !fits(text, known, options))
            {
                *known = merge(known, &type_of(text, known, options), options);
            }
        }
        Ok(())
    }

    /// Takes in what was inferred from other records.
    pub fn merge(&mut self, other: &Self) {
        for (known, other) in self.types.iter_mut().zip(&other.types) {
            *known = merge(known, other, &self.tokenizer.options);
        }
    }

    pub fn fields(&self, names: &[String]) -> Vec<Field> {
        let known =
            self.types.iter().map(|known| if *known == DataType::Null { DataType::STRING } else { known.clone() });
        names.iter().zip(known).map(|(name, data_type)| Field::new(name.as_str(), data_type, true)).collect()
    }
}

/// A quick test that settles nearly every value.
#[inline]
fn fits(text: &str, known: &DataType, options: &CsvOptions) -> bool {
    let is_digits = |text: &[u8]| !text.is_empty() && text.iter().all(u8::is_ascii_digit);
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    match known {
        DataType::Int => unsigned.len() < 10 && is_digits(unsigned),
        DataType::Long => unsigned.len() < 19 && is_digits(unsigned),
        DataType::Double => unsigned.splitn(2, |byte| *byte == b'.').all(is_digits),
        DataType::Date => options.scalars.looks_like_date(text),
        _ => false,
    }
}

/// The first type that fits, in a fixed order that starts at the type of the column so far.
fn type_of(text: &str, known: &DataType, options: &CsvOptions) -> DataType {
    let attempts: [&dyn Fn() -> Option<DataType>; 7] = [
        &|| text.parse::<i32>().ok().map(|_| DataType::Int),
        &|| text.parse::<i64>().ok().map(|_| DataType::Long),
        &|| decimal_type(text).filter(|decimal| matches!(decimal, DataType::Decimal(_, 0))),
        &|| parse_real::<f64>(text).or_else(|| options.special_real(text)).map(|_| DataType::Double),
        &|| (options.prefers_date && options.scalars.looks_like_date(text)).then_some(DataType::Date),
        &|| options.scalars.time_type(text).or_else(|| options.scalars.timestamp_type(text)),
        &|| parse_boolean(text).map(|_| DataType::Boolean),
    ];
    let first = match known {
        DataType::Long => 1,
        DataType::Decimal(..) => 2,
        DataType::Double => 3,
        DataType::Date => 4,
        DataType::Timestamp | DataType::TimestampNtz => 5,
        DataType::Boolean => 6,
        _ => 0,
    };
    attempts[first..].iter().find_map(|attempt| attempt()).unwrap_or(DataType::STRING)
}

fn merge(a: &DataType, b: &DataType, options: &CsvOptions) -> DataType {
    // Dates in a pattern of their own could not be parsed as timestamps.
    match merge_atoms(a, b) {
        merged if merged.is_timestamp() && [a, b].contains(&&DataType::Date) && options.scalars.has_date_pattern() => {
            DataType::STRING
        }
        merged => merged,
    }
}
