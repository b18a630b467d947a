//! From columns to CSV records.

use arrow::array::{Array, ArrayRef, AsArray};
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{DataType, Field, Result, Settings, deep};
use itertools::Itertools;

use super::Dialect;
use crate::records::{Scalars, ValueWriter};

#[derive(Clone)]
pub struct CsvWriter {
    pub dialect: Dialect,
    scalars: Scalars,
    /// Written as it is for an empty string.
    empty_text: String,
    quotes_all: bool,
    /// Whether a quote in a value is enough for it to be quoted.
    escapes_quotes: bool,
}

impl CsvWriter {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        Ok(Self {
            dialect: Dialect::new(options, true)?,
            scalars: Scalars::for_writing(options, settings)?,
            empty_text: options.text("emptyValue").unwrap_or("\"\"").to_owned(),
            quotes_all: options.flag("quoteAll", false)?,
            escapes_quotes: options.flag("escapeQuotes", true)?,
        })
    }

    pub fn header(&self, out: &mut String, fields: &[Field]) {
        fields.iter().enumerate().for_each(|(at, field)| self.field(out, at, Some(&field.name)));
    }

    /// The writer of these columns' records, without their line ends.
    pub fn records<'a>(&'a self, columns: &'a [ArrayRef], fields: &'a [Field]) -> impl FnMut(&mut String, usize) + 'a {
        let writers =
            columns.iter().zip(fields).map(|(column, field)| self.value(column, &field.data_type)).collect_vec();
        let mut text = String::new();
        move |out, row| {
            for (at, (column, write)) in columns.iter().zip(&writers).enumerate() {
                text.clear();
                let value = column.is_valid(row).then(|| write(&mut text, row));
                self.field(out, at, value.map(|()| text.as_str()));
            }
        }
    }

    fn field(&self, out: &mut String, position: usize, value: Option<&str>) {
        let dialect = &self.dialect;
        if position > 0 {
            out.push_str(&dialect.separator);
        }
        let text = match value.map(|text| dialect.trim(text)) {
            Some("") if !self.quotes_all || self.empty_text == "\"\"" => return out.push_str(&self.empty_text),
            Some("") => &self.empty_text,
            Some(text) => text,
            None => &dialect.null_text,
        };
        let Some(quote) = dialect.quote.filter(|quote| self.needs_quotes(text, *quote, position)) else {
            return out.push_str(text);
        };
        out.push(quote);
        for c in text.chars() {
            match c {
                _ if c == quote => out.extend(dialect.escape),
                _ if Some(c) == dialect.escape => out.extend(dialect.escape_of_escape),
                _ => {}
            }
            out.push(c);
        }
        out.push(quote);
    }

    fn needs_quotes(&self, text: &str, quote: char, position: usize) -> bool {
        let Dialect { separator, line_separator, comment, .. } = &self.dialect;
        let is_suspect = |c: char| c == quote || matches!(c, '\n' | '\r') || separator.starts_with(c);
        let has_special = || {
            text.contains(['\n', '\r']) || text.contains(&**separator) || (self.escapes_quotes && text.contains(quote))
        };
        self.quotes_all
            || (text.contains(is_suspect) && has_special())
            || text.starts_with(quote)
            || (position == 0 && text.starts_with(comment.unwrap_or('#')))
            || line_separator.as_ref().is_some_and(|end| text.contains(&**end))
    }

    fn value<'a>(&'a self, array: &'a dyn Array, data_type: &'a DataType) -> ValueWriter<'a> {
        // A nested value follows a space, unless it is first or an invisible NULL.
        let part = |array: &'a ArrayRef, data_type| {
            let (write, null_text) = (deep(|| self.value(array, data_type)), &self.dialect.null_text);
            move |out: &mut String, row: usize, before: &str| {
                let is_invisible = array.is_null(row) && null_text.is_empty();
                out.push_str(if is_invisible { before.trim_end() } else { before });
                if array.is_valid(row) { write(out, row) } else { out.push_str(null_text) }
            }
        };
        let comma = |at: usize| if at == 0 { "" } else { ", " };
        let items = move |row: usize| {
            let offsets = array.as_list::<i32>().offsets();
            (offsets[row] as usize..offsets[row + 1] as usize).enumerate()
        };
        match data_type {
            DataType::Array(element, _) => {
                let element = part(array.as_list::<i32>().values(), element);
                enclosed("[]", move |out, row| items(row).for_each(|(at, item)| element(out, item, comma(at))))
            }
            DataType::Map(key, value, _) => {
                let entries = array.as_list::<i32>().values().as_struct();
                let (key, value) = (part(entries.column(0), key), part(entries.column(1), value));
                enclosed("{}", move |out, row| {
                    for (at, item) in items(row) {
                        key(out, item, comma(at));
                        value(out, item, " -> ");
                    }
                })
            }
            DataType::Struct(fields) => {
                let parts = array.as_struct().columns().iter().zip(fields.iter());
                let parts = parts.map(|(array, field)| part(array, &field.data_type)).collect_vec();
                enclosed("{}", move |out, row| {
                    parts.iter().enumerate().for_each(|(at, part)| part(out, row, comma(at)))
                })
            }
            _ => self.scalars.writer(array, data_type),
        }
    }
}

fn enclosed<'a>(brackets: &'static str, inside: impl Fn(&mut String, usize) + 'a) -> ValueWriter<'a> {
    Box::new(move |out, row| {
        out.push_str(&brackets[..1]);
        inside(out, row);
        out.push_str(&brackets[1..]);
    })
}
