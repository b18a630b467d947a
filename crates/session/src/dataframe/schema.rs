//! A DataFrame's columns: how they are named, found and printed.

use std::fmt::Write;

use firesteel_plan::text::{quote_if_needed, quote_string};
use firesteel_plan::{DataType, Field, Result, deep, error};
use firesteel_syntax::{Kind, Name, Term};
use itertools::Itertools;

use crate::DataFrame;

/// The parts of a column name as the DataFrame API takes it: split at dots, except within backquotes.
pub fn attribute_name(text: &str) -> Result<Name> {
    let malformed = || error!(Analysis, "INVALID_ATTRIBUTE_NAME_SYNTAX", "{name} is not a column name.", name = text);
    let (mut parts, mut rest) = (Name::new(), text);
    loop {
        let (part, after) = match rest.strip_prefix('`') {
            Some(quoted) => split_quoted(quoted).ok_or_else(malformed)?,
            None => {
                let (part, after) = rest.split_at(rest.find(['.', '`']).unwrap_or(rest.len()));
                (part.to_owned(), after)
            }
        };
        if after.len() == rest.len() && !text.is_empty() {
            return Err(malformed());
        }
        parts.push(part.into());
        if after.is_empty() {
            return Ok(parts);
        }
        rest = after.strip_prefix('.').ok_or_else(malformed)?;
    }
}

/// What precedes the closing backquote, and what follows it.
fn split_quoted(mut text: &str) -> Option<(String, &str)> {
    let mut name = String::new();
    loop {
        let (run, after) = text.split_once('`')?;
        name.push_str(run);
        let Some(more) = after.strip_prefix('`') else { return Some((name, after)) };
        name.push('`');
        text = more;
    }
}

pub(super) fn column(name: &str) -> Term {
    Term::attribute(vec![name.into()])
}

pub(super) fn attribute(text: &str) -> Result<Term> {
    Ok(Term::attribute(attribute_name(text)?))
}

/// Columns as CREATE TABLE lists them.
pub fn schema_ddl(fields: &[Field]) -> String {
    let ddl = |field: &Field| {
        let not_null = if field.nullable { "" } else { " NOT NULL" };
        let comment = field.metadata_text("comment").map(|text| format!(" COMMENT {}", quote_string(text)));
        format!("{} {}{not_null}{}", quote_if_needed(&field.name), field.data_type.sql(), comment.unwrap_or_default())
    };
    fields.iter().map(ddl).join(",")
}

impl DataFrame {
    /// A term for each column.
    pub(super) fn columns(&self) -> Result<Vec<Term>> {
        Ok((0..self.schema()?.len()).map(|at| Term::leaf(Kind::Position(at))).collect())
    }

    /// The position of the column with this name, or `None` if it names a field within one.
    pub(super) fn position(&self, text: &str) -> Result<Option<usize>> {
        let (name, settings) = (attribute_name(text)?, self.session().settings());
        let matches = |wanted: &str| -> Result<Vec<usize>> {
            Ok(self.schema()?.iter().positions(|column| settings.same_name(&column.name, wanted)).collect())
        };
        if let ([_], [only]) = (&name[..], &matches(&name[0])?[..]) {
            return Ok(Some(*only));
        }
        let selected = self.select([Term::attribute(name)]).checked()?;
        let plan = selected.analyzed()?;
        let inputs = plan.inputs().first().map_or(&[][..], |input| input.output());
        Ok(inputs.iter().position(|column| plan.output().contains(column)))
    }

    /// The text of `printSchema`, down to `levels` of nesting.
    pub fn schema_string(&self, levels: Option<usize>) -> Result<String> {
        Ok(schema_tree(self.schema()?.iter().map(|column| &column.field), levels))
    }
}

pub(crate) fn schema_tree<'a>(fields: impl IntoIterator<Item = &'a Field>, levels: Option<usize>) -> String {
    let mut out = "root\n".to_owned();
    for field in fields {
        let note = Some(("nullable", field.nullable));
        write_branch(&mut out, (&field.name, &field.data_type, note), 0, levels.unwrap_or(usize::MAX));
    }
    out
}

/// A name, a type, and the word for whether it may be NULL.
type Branch<'a> = (&'a str, &'a DataType, Option<(&'static str, bool)>);

fn write_branch(out: &mut String, (name, data_type, note): Branch, level: usize, levels: usize) {
    if level >= levels {
        return;
    }
    let (type_name, children): (String, Vec<Branch>) = match data_type {
        DataType::Array(element, nullable) => {
            ("array".into(), vec![("element", element, Some(("containsNull", *nullable)))])
        }
        DataType::Map(key, value, nullable) => {
            ("map".into(), vec![("key", key, None), ("value", value, Some(("valueContainsNull", *nullable)))])
        }
        DataType::Struct(fields) => (
            "struct".into(),
            fields.iter().map(|it| (&*it.name, &it.data_type, Some(("nullable", it.nullable)))).collect(),
        ),
        DataType::Geometry(_) | DataType::Geography(_) => (data_type.to_string(), Vec::new()),
        _ => (data_type.to_json().as_str().unwrap_or_default().to_owned(), Vec::new()),
    };
    let note = note.map(|(word, value)| format!(" ({word} = {value})")).unwrap_or_default();
    _ = writeln!(out, "{} |-- {}: {type_name}{note}", " |   ".repeat(level), super::show::escape_controls(name));
    children.into_iter().for_each(|child| deep(|| write_branch(out, child, level + 1, levels)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_names_at_dots_outside_backquotes() {
        let parts = |text| attribute_name(text).ok().map(|name| name.join("|"));
        assert_eq!(parts("a b.`c.d`.`e``f`").as_deref(), Some("a b|c.d|e`f"));
        assert_eq!(parts("").as_deref(), Some(""));
        for malformed in ["a..b", ".a", "a.", "`a", "a`b`", "`a`b"] {
            assert_eq!(parts(malformed), None, "{malformed}");
        }
    }
}
