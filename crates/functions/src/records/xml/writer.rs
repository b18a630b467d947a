//! From columns to XML records.

use std::borrow::Cow;

use arrow::array::{Array, AsArray};
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{DataType, Result, Settings, deep, fail};

use super::Naming;
use super::document::is_name;
use crate::formats::variant::{Shape, Variant};
use crate::records::Scalars;
use crate::strings::kernels::check_size;

#[derive(Clone)]
pub struct XmlWriter {
    naming: Naming,
    scalars: Scalars,
    indent: String,
    /// For the elements of an array that is itself in an array.
    item_tag: String,
    checks_names: bool,
}

/// A value, with its type reduced to what XML can tell apart.
enum Content<'a> {
    Null,
    Text(String),
    Items(Vec<Content<'a>>),
    Fields(Vec<(Cow<'a, str>, Content<'a>)>),
}

type Reader<'a> = Box<dyn Fn(usize) -> Result<Content<'a>> + 'a>;

impl XmlWriter {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        Ok(Self {
            naming: Naming::new(options)?,
            scalars: Scalars::for_writing(options, settings)?,
            indent: options.text("indent").unwrap_or("    ").to_owned(),
            item_tag: options.text("arrayElementName").unwrap_or("item").to_owned(),
            checks_names: options.flag("validateName", true)?,
        })
    }

    /// The writer of a column of structs or variants as elements. At a `depth` above zero, as in a file, each is
    /// indented and ends its line.
    pub fn records<'a>(
        &'a self,
        array: &'a dyn Array,
        data_type: &'a DataType,
        depth: usize,
    ) -> impl Fn(&mut String, usize) -> Result<()> + 'a {
        let read = self.reader(array, data_type);
        move |out, row| {
            out.extend(std::iter::repeat_n(self.indent.as_str(), depth));
            self.write_element(out, &self.naming.row_tag, &read(row)?, depth)?;
            out.extend((self.indent.is_empty() || depth > 0).then_some('\n'));
            Ok(())
        }
    }

    fn reader<'a>(&'a self, array: &'a dyn Array, data_type: &'a DataType) -> Reader<'a> {
        let reader = |array: &'a dyn Array, data_type| deep(|| self.reader(array, data_type));
        let items = move |row: usize| {
            array.as_list::<i32>().offsets()[row] as usize..array.as_list::<i32>().offsets()[row + 1] as usize
        };
        let read: Reader = match data_type {
            DataType::Struct(fields) => {
                let parts: Vec<_> = fields
                    .iter()
                    .zip(array.as_struct().columns())
                    .map(|(field, column)| (&*field.name, reader(column, &field.data_type)))
                    .collect();
                Box::new(move |row| {
                    parts
                        .iter()
                        .map(|(name, read)| Ok(((*name).into(), read(row)?)))
                        .collect::<Result<_>>()
                        .map(Content::Fields)
                })
            }
            DataType::Array(element, _) => {
                let read = reader(array.as_list::<i32>().values(), element);
                Box::new(move |row| items(row).map(&read).collect::<Result<_>>().map(Content::Items))
            }
            DataType::Map(key, value, _) => {
                let entries = array.as_list::<i32>().values().as_struct();
                let (name, read) = (self.text_reader(entries.column(0), key), reader(entries.column(1), value));
                Box::new(move |row| {
                    items(row)
                        .map(|item| Ok((name(item).into(), read(item)?)))
                        .collect::<Result<_>>()
                        .map(Content::Fields)
                })
            }
            DataType::Variant => Box::new(move |row| {
                Variant::at(array, row).map_or(Ok(Content::Null), |variant| self.variant_content(variant))
            }),
            _ => {
                let text = self.text_reader(array, data_type);
                Box::new(move |row| Ok(Content::Text(text(row))))
            }
        };
        Box::new(move |row| if array.is_null(row) { Ok(Content::Null) } else { read(row) })
    }

    fn text_reader<'a>(&'a self, array: &'a dyn Array, data_type: &'a DataType) -> impl Fn(usize) -> String + 'a {
        let write = self.scalars.writer(array, data_type);
        move |row| {
            let mut text = String::new();
            write(&mut text, row);
            text
        }
    }

    fn variant_content<'a>(&self, variant: Variant<'a>) -> Result<Content<'a>> {
        let inner = |variant| deep(|| self.variant_content(variant));
        Ok(match variant.shape()? {
            Shape::Null => Content::Null,
            Shape::Atom(atom) => {
                let (value, data_type) = atom.to_value();
                Content::Text(self.text_reader(&value.to_array(&data_type), &data_type)(0))
            }
            Shape::Array(array) => Content::Items(array.items().map(|item| inner(item?)).collect::<Result<_>>()?),
            Shape::Object(object) => Content::Fields(
                object
                    .fields()
                    .map(|field| field.and_then(|(key, value)| Ok((key.into(), inner(value)?))))
                    .collect::<Result<_>>()?,
            ),
        })
    }

    fn text<'a>(&'a self, content: &'a Content) -> Option<&'a str> {
        if let Content::Text(text) = content { Some(text) } else { self.naming.null_text.as_deref() }
    }

    fn attribute_name<'a>(&self, field: &'a str) -> Option<&'a str> {
        field
            .strip_prefix(&self.naming.attribute_prefix)
            .filter(|_| field != self.naming.value_tag && !self.naming.attribute_prefix.is_empty())
    }

    fn write_name(&self, out: &mut String, before: &str, name: &str) -> Result<()> {
        if self.checks_names && !is_name(name) {
            fail!(
                Runtime,
                "",
                "'{name}' is not a valid XML name. The option validateName turns this check off.",
                name = name
            );
        }
        out.extend([before, name]);
        check_size(out.len())
    }

    fn new_line(&self, out: &mut String, depth: usize) {
        if !self.indent.is_empty() {
            out.push('\n');
            out.extend(std::iter::repeat_n(self.indent.as_str(), depth));
        }
    }

    fn write_element(&self, out: &mut String, name: &str, content: &Content, depth: usize) -> Result<()> {
        self.write_name(out, "<", name)?;
        let fields = if let Content::Fields(fields) = content { &fields[..] } else { &[] };
        for (name, text) in fields.iter().filter_map(|(name, value)| self.attribute_name(name).zip(self.text(value))) {
            self.write_name(out, " ", name)?;
            out.push_str("=\"");
            write_escaped(out, text, true);
            out.push('"');
        }
        out.push('>');
        let start = out.len();
        let mut has_children = false;
        match content {
            Content::Fields(_) => {
                for (name, value) in fields.iter().filter(|(name, _)| self.attribute_name(name).is_none()) {
                    has_children |= self.write_field(out, name, value, depth + 1)?;
                }
            }
            Content::Items(_) => has_children = self.write_field(out, &self.item_tag, content, depth + 1)?,
            _ => write_escaped(out, self.text(content).unwrap_or_default(), false),
        }
        if out.len() == start && !matches!(content, Content::Text(_)) {
            out.insert(start - 1, '/');
            return Ok(());
        }
        if has_children {
            self.new_line(out, depth);
        }
        self.write_name(out, "</", name).map(|()| out.push('>'))
    }

    /// An array gives an element for each item. Returns whether any element was written.
    fn write_field(&self, out: &mut String, name: &str, value: &Content, depth: usize) -> Result<bool> {
        let items = if let Content::Items(items) = value { items } else { std::slice::from_ref(value) };
        let mut has_elements = false;
        for item in items.iter().filter(|item| !matches!(item, Content::Null) || self.naming.null_text.is_some()) {
            if name == self.naming.value_tag {
                write_escaped(out, self.text(item).unwrap_or_default(), false);
            } else {
                self.new_line(out, depth);
                deep(|| self.write_element(out, name, item, depth))?;
                has_elements = true;
            }
        }
        Ok(has_elements)
    }
}

fn write_escaped(out: &mut String, text: &str, in_attribute: bool) {
    for c in text.chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' if !in_attribute && out.ends_with(']') => out.push_str("&gt;"),
            '"' if in_attribute => out.push_str("&quot;"),
            '\r' => out.push_str("&#xd;"),
            '\n' if in_attribute => out.push_str("&#xa;"),
            '\t' if in_attribute => out.push_str("&#x9;"),
            _ => out.push(c),
        }
    }
}
