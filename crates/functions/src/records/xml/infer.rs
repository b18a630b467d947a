//! The type that a set of XML records has.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use firesteel_plan::{DataType, Field, Result, deep};

use super::document::Document;
use super::{Member, XmlOptions};
use crate::records::scalars::{decimal_type, parse_boolean, parse_real};
use crate::records::{Inferred, ParseMode, Problem, merge_atoms};

pub struct XmlInference {
    options: XmlOptions,
    document: Document,
    known: Inferred,
}

impl XmlInference {
    pub fn new(options: &XmlOptions) -> Self {
        Self { options: options.clone(), document: Document::default(), known: Inferred::default() }
    }

    /// Takes in one element.
    pub fn observe(&mut self, record: &str) -> Result<()> {
        let malformed = &self.options.malformed;
        let row = match (Member::root(&mut self.document, &self.options, record), malformed.mode) {
            (Some(root), _) => fields(root),
            (None, ParseMode::Permissive) => {
                Inferred::Struct([(malformed.column.clone(), Inferred::Atom(DataType::STRING))].into())
            }
            (None, ParseMode::DropMalformed) => return Ok(()),
            (None, ParseMode::FailFast) => return Err(Problem::Syntax(0).into_error(record)),
        };
        merge(&mut self.known, row, &self.options);
        Ok(())
    }

    /// Takes in what was inferred from other records.
    pub fn merge(&mut self, other: Self) {
        merge(&mut self.known, other.known, &self.options);
    }

    pub fn fields(&self) -> Vec<Field> {
        if let Some(DataType::Struct(fields)) = self.known.data_type(false) { fields.to_vec() } else { Vec::new() }
    }
}

/// One value beside several is an array, and text beside a struct that has text of its own is that struct.
fn merge(known: &mut Inferred, other: Inferred, options: &XmlOptions) {
    let value_tag = &options.naming.value_tag;
    known.merge_by(other, &|a, b| {
        let (mut wider, other) = match (a, b) {
            (Inferred::Atom(a), Inferred::Atom(b)) => return Inferred::Atom(merge_atoms(&a, &b)),
            (array @ Inferred::Array(_), one) | (one, array @ Inferred::Array(_)) => {
                (array, Inferred::Array(one.into()))
            }
            (Inferred::Struct(fields), text) | (text, Inferred::Struct(fields)) if fields.contains_key(value_tag) => {
                (Inferred::Struct(fields), Inferred::Struct([(value_tag.clone(), text)].into()))
            }
            _ => return Inferred::Atom(DataType::STRING),
        };
        merge(&mut wider, other, options);
        wider
    });
}

fn fields(element: Member) -> Inferred {
    let mut fields = BTreeMap::new();
    for member in element.members() {
        let inferred =
            if member.is_plain() { Inferred::Atom(atom_type(member)) } else { deep(|| self::fields(member)) };
        match fields.entry(member.name().into_owned()) {
            Entry::Vacant(slot) => _ = slot.insert(inferred),
            Entry::Occupied(mut slot) => {
                if !matches!(slot.get(), Inferred::Array(_)) {
                    let first = std::mem::take(slot.get_mut());
                    slot.insert(Inferred::Array(first.into()));
                }
                merge(slot.get_mut(), Inferred::Array(inferred.into()), element.options);
            }
        }
    }
    Inferred::Struct(fields)
}

fn atom_type(member: Member) -> DataType {
    let Some(text) = member.text().filter(|text| !text.is_empty()) else { return DataType::Null };
    let options = member.options;
    let attempts: [&dyn Fn() -> Option<DataType>; 7] = [
        // Spark drops the sign first, so the least BIGINT is a DOUBLE.
        &|| text.strip_prefix('-').unwrap_or(&text).parse::<i64>().ok().map(|_| DataType::Long),
        &|| options.prefers_decimal.then(|| decimal_type(&text)).flatten(),
        &|| parse_real::<f64>(&text).filter(|_| !text.ends_with(char::is_alphabetic)).map(|_| DataType::Double),
        &|| parse_boolean(&text).map(|_| DataType::Boolean),
        &|| (options.prefers_date && options.scalars.looks_like_date(&text)).then_some(DataType::Date),
        &|| options.scalars.time_type(&text),
        &|| options.scalars.timestamp_type(&text),
    ];
    attempts.iter().filter(|_| options.infers_types).find_map(|attempt| attempt()).unwrap_or(DataType::STRING)
}
