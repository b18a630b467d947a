//! The type that a set of JSON records has.

use std::collections::BTreeMap;

use firesteel_plan::{DataType, Field, Result, deep};

use super::{Invalid, JsonOptions, Lexer, Token};
use crate::records::scalars::decimal_type;
use crate::records::{Inferred, ParseMode, Problem, merge_atoms};

pub struct JsonInference {
    options: JsonOptions,
    known: Inferred,
}

impl JsonInference {
    pub fn new(options: &JsonOptions) -> Self {
        Self { options: options.clone(), known: Inferred::default() }
    }

    /// The type of one value, as `schema_of_json` gives it.
    pub fn type_of(options: &JsonOptions, text: &str) -> Result<DataType, Invalid> {
        let mut lexer = Lexer::new(text, options.syntax);
        let inferred = if lexer.is_at_end() { Inferred::default() } else { infer(&mut lexer, options)? };
        let fallback = || match &inferred {
            Inferred::Struct(_) => DataType::structure([]),
            Inferred::Array(element) if matches!(**element, Inferred::Struct(_)) => {
                DataType::array(DataType::structure([]), true)
            }
            _ => DataType::STRING,
        };
        Ok(inferred.data_type(options.drops_null_fields).unwrap_or_else(fallback))
    }

    /// Takes in one record of a file: an object, or an array of them.
    pub fn observe(&mut self, record: &str) -> Result<()> {
        let mut lexer = Lexer::new(record, self.options.syntax);
        let is_settled = matches!(self.known, Inferred::Struct(_))
            && fits(&self.known, &mut lexer.clone(), &self.options).unwrap_or(false);
        if is_settled || lexer.is_at_end() {
            return Ok(());
        }
        let mut row = infer(&mut lexer, &self.options);
        while let Ok(Inferred::Array(element)) = row {
            row = Ok(*element);
        }
        let problem = match row {
            Ok(row @ (Inferred::Struct(_) | Inferred::Atom(DataType::Null))) => {
                self.known.merge(row);
                return Ok(());
            }
            Ok(_) => Problem::value("", record, &DataType::structure([])),
            Err(Invalid(at)) => Problem::Syntax(at),
        };
        let column = (self.options.malformed.column.clone(), Inferred::Atom(DataType::STRING));
        match self.options.malformed.mode {
            ParseMode::Permissive => self.known.merge(Inferred::Struct([column].into())),
            ParseMode::DropMalformed => {}
            ParseMode::FailFast => return Err(problem.into_error(record)),
        }
        Ok(())
    }

    /// Takes in what was inferred from other records.
    pub fn merge(&mut self, other: Self) {
        self.known.merge(other.known);
    }

    pub fn fields(&self) -> Vec<Field> {
        if let Some(name) = &self.options.variant_column {
            return vec![Field::new(name.as_str(), DataType::Variant, true)];
        }
        match self.known.data_type(self.options.drops_null_fields) {
            Some(DataType::Struct(fields)) => fields.to_vec(),
            _ => Vec::new(),
        }
    }
}

/// Whether the next value adds nothing to `known`. This allocates nothing, and settles nearly every record.
fn fits(known: &Inferred, lexer: &mut Lexer, options: &JsonOptions) -> Result<bool, Invalid> {
    let part_fits = |known: &Inferred, lexer: &mut Lexer| match known {
        Inferred::Atom(_) => fits(known, lexer, options),
        _ => deep(|| fits(known, lexer, options)),
    };
    match (lexer.value()?, known) {
        (Token::Null, _) => {}
        (token, Inferred::Atom(DataType::String(_))) => lexer.skip(&token)?,
        (Token::Object, Inferred::Struct(fields)) => {
            while let Some(key) = lexer.next_key()? {
                if !fields.get(&*key).map_or(Ok(false), |field| part_fits(field, lexer))? {
                    return Ok(false);
                }
            }
        }
        (Token::Array, Inferred::Array(element)) => {
            while lexer.next_item()? {
                if !part_fits(element, lexer)? {
                    return Ok(false);
                }
            }
        }
        (token, Inferred::Atom(known)) => return Ok(merge_atoms(known, &atom_type(&token, options)) == *known),
        _ => return Ok(false),
    }
    Ok(true)
}

fn infer(lexer: &mut Lexer, options: &JsonOptions) -> Result<Inferred, Invalid> {
    Ok(match lexer.value()? {
        Token::Object => {
            let mut fields = BTreeMap::<String, Inferred>::new();
            while let Some(key) = lexer.next_key()? {
                fields.entry(key.into_owned()).or_default().merge(deep(|| infer(lexer, options))?);
            }
            Inferred::Struct(fields)
        }
        Token::Array => {
            let mut element = Inferred::default();
            while lexer.next_item()? {
                element.merge(deep(|| infer(lexer, options))?);
            }
            Inferred::Array(element.into())
        }
        token => Inferred::Atom(atom_type(&token, options)),
    })
}

fn atom_type(token: &Token, options: &JsonOptions) -> DataType {
    match token {
        Token::Null => DataType::Null,
        Token::Text(text) if text.is_empty() => DataType::Null,
        Token::Text(text) => {
            let decimal = options.prefers_decimal.then(|| decimal_type(&text.replace(',', ""))).flatten();
            let timestamp = || options.infers_timestamps.then(|| options.scalars.timestamp_type(text)).flatten();
            decimal.or_else(timestamp).unwrap_or(DataType::STRING)
        }
        Token::Object | Token::Array => DataType::STRING,
        _ if options.primitives_as_string => DataType::STRING,
        Token::Boolean(_) => DataType::Boolean,
        Token::Integer(digits) if digits.len() < 19 || digits.parse::<i64>().is_ok() => DataType::Long,
        Token::Real(_) if !options.prefers_decimal => DataType::Double,
        Token::Integer(digits) | Token::Real(digits) => decimal_type(digits).unwrap_or(DataType::Double),
    }
}
