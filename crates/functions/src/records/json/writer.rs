//! From columns to JSON records.

use std::fmt::Write;

use arrow::array::{Array, ArrayRef, AsArray};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{DataType, Error, Field, Result, Settings, Value, deep, text};

use super::lexer::plain_length;
use crate::formats::variant::Variant;
use crate::records::{Scalars, ValueWriter};
use crate::rows::Buffer;

#[derive(Clone)]
pub struct JsonWriter {
    scalars: Scalars,
    omits_nulls: bool,
    is_pretty: bool,
    sorts_keys: bool,
    escapes_non_ascii: bool,
}

impl JsonWriter {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        Ok(Self {
            scalars: Scalars::for_writing(options, settings)?,
            omits_nulls: options
                .flag("ignoreNullFields", settings.flag("spark.sql.jsonGenerator.ignoreNullFields", true))?,
            sorts_keys: options.flag("sortKeys", false)?,
            is_pretty: options.flag("pretty", false)?,
            escapes_non_ascii: options.flag("writeNonAsciiCharacterAsCodePoint", false)?,
        })
    }

    /// The writer of these columns' rows as objects.
    pub fn records<'a>(&'a self, columns: &'a [ArrayRef], fields: &'a [Field]) -> Result<ValueWriter<'a>> {
        self.object(columns, fields, 0)
    }

    /// The writer of a column's values, NULL included.
    pub fn values<'a>(&'a self, array: &'a dyn Array, data_type: &'a DataType) -> Result<ValueWriter<'a>> {
        self.nullable(array, data_type, 0)
    }

    fn nullable<'a>(&'a self, array: &'a dyn Array, data_type: &'a DataType, depth: usize) -> Result<ValueWriter<'a>> {
        let write = deep(|| self.value(array, data_type, depth))?;
        let Some(nulls) = array.nulls() else { return Ok(write) };
        Ok(Box::new(move |out, row| if nulls.is_valid(row) { write(out, row) } else { out.push_str("null") }))
    }

    fn value<'a>(&'a self, array: &'a dyn Array, data_type: &'a DataType, depth: usize) -> Result<ValueWriter<'a>> {
        let items = move |row: usize| {
            let offsets = array.as_list::<i32>().offsets();
            offsets[row] as usize..offsets[row + 1] as usize
        };
        let space = if self.is_pretty { " " } else { "" };
        Ok(match data_type {
            DataType::Struct(fields) => self.object(array.as_struct().columns(), fields, depth)?,
            DataType::Array(element, _) => {
                let write = self.nullable(array.as_list::<i32>().values(), element, depth)?;
                Box::new(move |out, row| {
                    out.push('[');
                    for item in items(row) {
                        out.extend([if out.ends_with('[') { "" } else { "," }, space]);
                        write(out, item);
                    }
                    out.extend([space, "]"]);
                })
            }
            DataType::Map(key_type, value_type, _) => {
                let entries = array.as_list::<i32>().values().as_struct();
                let write = self.nullable(entries.column(1), value_type, depth + 1)?;
                Box::new(move |out, row| {
                    out.push('{');
                    let key = |item| key_text(&Value::from_array(entries.column(0), item, key_type), key_type);
                    let mut members: Vec<_> = items(row).map(|item| (key(item), item)).collect();
                    if self.sorts_keys {
                        members.sort();
                    }
                    for (key, item) in members {
                        self.start_field(out, depth + 1);
                        self.key(out, &key);
                        write(out, item);
                    }
                    self.close_object(out, depth);
                })
            }
            DataType::Variant => {
                let texts = String::collect(array.len(), None, &mut |out, row| {
                    Variant::at(array, row)
                        .map_or(Ok(()), |variant| variant.write_json(out, &self.scalars.zone))
                        .map(|()| true)
                })?;
                Box::new(move |out, row| out.push_str(texts.as_string_view().value(row)))
            }
            DataType::Geometry(_) | DataType::Geography(_) => {
                return Err(Error::not_built(format_args!("writing {} as JSON", data_type.sql())));
            }
            _ => self.atom(array, data_type),
        })
    }

    fn atom<'a>(&'a self, array: &'a dyn Array, data_type: &'a DataType) -> ValueWriter<'a> {
        let write = self.scalars.writer(array, data_type);
        match data_type {
            DataType::Binary => {
                Box::new(|out, row| write_string(out, &BASE64.encode(array.as_binary_view().value(row))))
            }
            DataType::Float | DataType::Double => Box::new(move |out, row| {
                let start = out.len();
                write(out, row);
                if !out.ends_with(|c: char| c.is_ascii_digit()) {
                    out.insert(start, '"');
                    out.push('"');
                }
            }),
            _ if data_type.is_numeric() || *data_type == DataType::Boolean => write,
            _ if data_type.is_string() => {
                let texts = array.as_string_view();
                Box::new(|out, row| self.string(out, texts.value(row)))
            }
            _ => {
                let text = std::cell::RefCell::new(String::new());
                Box::new(move |out, row| {
                    let mut text = text.borrow_mut();
                    text.clear();
                    write(&mut text, row);
                    self.string(out, &text);
                })
            }
        }
    }

    fn object<'a>(&'a self, columns: &'a [ArrayRef], fields: &'a [Field], depth: usize) -> Result<ValueWriter<'a>> {
        let member = |(column, field): (&'a ArrayRef, &'a Field)| {
            let mut key = String::new();
            self.key(&mut key, &field.name);
            // A NULL that was left out would be read back as the column's default.
            let omitted =
                column.nulls().filter(|_| self.omits_nulls && field.metadata_text("EXISTS_DEFAULT").is_none());
            Ok((key, omitted, self.nullable(column, &field.data_type, depth + 1)?))
        };
        let mut members: Vec<_> = columns.iter().zip(fields).collect();
        if self.sorts_keys {
            members.sort_by_key(|(_, field)| &field.name);
        }
        let members = members.into_iter().map(member).collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |out, row| {
            out.push('{');
            for (key, _, write) in
                members.iter().filter(|(_, omitted, _)| omitted.is_none_or(|nulls| nulls.is_valid(row)))
            {
                self.start_field(out, depth + 1);
                out.push_str(key);
                write(out, row);
            }
            self.close_object(out, depth);
        }))
    }

    fn start_field(&self, out: &mut String, depth: usize) {
        if !out.ends_with('{') {
            out.push(',');
        }
        if self.is_pretty {
            _ = write!(out, "\n{:1$}", "", 2 * depth);
        }
    }

    fn close_object(&self, out: &mut String, depth: usize) {
        match self.is_pretty {
            true if out.ends_with('{') => out.push(' '),
            true => _ = write!(out, "\n{:1$}", "", 2 * depth),
            false => {}
        }
        out.push('}');
    }

    fn key(&self, out: &mut String, name: &str) {
        self.string(out, name);
        out.push_str(if self.is_pretty { " : " } else { ":" });
    }

    fn string(&self, out: &mut String, text: &str) {
        let start = out.len();
        write_string(out, text);
        if self.escapes_non_ascii && !text.is_ascii() {
            for unit in out.split_off(start).encode_utf16() {
                if unit < 0x80 { out.push(unit as u8 as char) } else { _ = write!(out, "\\u{unit:04X}") }
            }
        }
    }
}

/// Spark prints a map's key as it holds it, so that a date is a number of days.
fn key_text(key: &Value, data_type: &DataType) -> String {
    let is_counted = |part: &DataType| *part == DataType::Date || part.is_timestamp() || part.is_ansi_interval();
    let as_held = data_type.transform(&|part| if is_counted(&part) { DataType::Long } else { part });
    text::literal_in_plan(key, &as_held, firesteel_plan::TimeZone::shared_utc())
}

/// Appends `text` in quotes, with what JSON requires escaped.
pub fn write_string(out: &mut String, mut text: &str) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_length(text.as_bytes(), b'"'));
        out.push_str(plain);
        match rest.as_bytes().first() {
            None => return out.push('"'),
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(8) => out.push_str("\\b"),
            Some(12) => out.push_str("\\f"),
            Some(control) => _ = write!(out, "\\u{control:04X}"),
        }
        text = &rest[1..];
    }
}
