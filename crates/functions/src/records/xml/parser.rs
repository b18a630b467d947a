//! From XML records to columns.

use arrow::array::ArrayRef;
use firesteel_plan::{DataType, Error, Field, Result, deep};
use itertools::Itertools;
use quick_xml::escape::partial_escape;

use super::document::{Document, Kind, NodeId};
use super::{Member, XmlOptions};
use crate::formats::variant::{self, Atom};
use crate::records::{Builder, Problem, RecordParser};

pub struct XmlParser {
    options: XmlOptions,
    data_type: DataType,
    corrupt_column: Option<usize>,
    document: Document,
    rows: Builder,
}

impl XmlParser {
    /// A parser that gives a struct or a variant for each element.
    pub fn new(options: &XmlOptions, data_type: &DataType) -> Result<Self> {
        let corrupt_column =
            if let DataType::Struct(fields) = data_type { options.malformed.position(fields)? } else { None };
        Ok(Self {
            options: options.clone(),
            data_type: data_type.clone(),
            corrupt_column,
            document: Document::default(),
            rows: Builder::new(data_type),
        })
    }
}

impl RecordParser for XmlParser {
    fn push(&mut self, record: &str) -> Result<Option<Problem>> {
        let (row, rows) = (self.rows.len(), &mut self.rows);
        let outcome = match (Member::root(&mut self.document, &self.options, record), &self.data_type) {
            (None, _) => Err(Stop::Malformed(Problem::Syntax(0))),
            (Some(root), DataType::Struct(fields)) => read_fields(root, fields, rows),
            (Some(root), _) if root.members().next().is_none() => Ok(()),
            (Some(root), _) => rows.push_variant(|out| write_object(out, root)).map_err(Stop::Failure),
        };
        if rows.len() == row {
            if matches!(self.data_type, DataType::Struct(_)) { rows.close() } else { rows.push_null() }
        }
        match outcome {
            Ok(()) => Ok(None),
            Err(Stop::Failure(error)) => Err(error),
            Err(Stop::Malformed(problem)) => {
                self.options.malformed.handle(problem, record, rows, row, self.corrupt_column).map(Some)
            }
        }
    }

    fn push_null(&mut self) {
        self.rows.push_null();
    }

    fn finish(&mut self) -> ArrayRef {
        self.rows.finish()
    }
}

/// Why a record is not read to its end. What came before is kept.
enum Stop {
    Malformed(Problem),
    Failure(Error),
}

/// Pushes one struct, even if it stops.
fn read_fields(element: Member, fields: &[Field], column: &mut Builder) -> Result<(), Stop> {
    let row = column.len();
    // For each array that is being filled, its field and the items that it had before.
    let mut lists: Vec<(usize, usize)> = Vec::new();
    let outcome = element.members().try_for_each(|member| {
        let name = member.name();
        let Some(at) = fields.iter().position(|field| *field.name == *name) else { return Ok(()) };
        let child = &mut column.children()[at];
        let DataType::Array(item_type, _) = &fields[at].data_type else {
            child.truncate(row);
            return read(member, &fields[at].data_type, child);
        };
        let items = &mut child.children()[0];
        if !lists.iter().any(|(open, _)| *open == at) {
            lists.push((at, items.len()));
        }
        read(member, item_type, items)
    });
    for (at, before) in lists {
        let list = &mut column.children()[at];
        if list.children()[0].len() > before {
            list.close();
        }
    }
    column.close();
    outcome
}

/// Pushes one value, or nothing if it stops.
fn read(member: Member, data_type: &DataType, column: &mut Builder) -> Result<(), Stop> {
    let row = column.len();
    let outcome = deep(|| match data_type {
        DataType::Struct(fields) if member.kind() == Kind::Element => read_fields(member, fields, column),
        DataType::Map(_, value_type, _) if !member.is_plain() => read_entries(member, value_type, column),
        DataType::Array(item_type, _) => {
            let items = &mut column.children()[0];
            member.members().try_for_each(|item| read(item, item_type, items)).map(|()| column.close())
        }
        DataType::Variant => column.push_variant(|out| write_variant(out, member)).map_err(Stop::Failure),
        _ => read_atom(member, data_type, column),
    });
    outcome.inspect_err(|_| column.truncate(row))
}

fn read_entries(element: Member, value_type: &DataType, map: &mut Builder) -> Result<(), Stop> {
    let entries = &mut map.children()[0];
    let members = element.members().collect_vec();
    // The last of the members with one name counts.
    for member in members.into_iter().rev().unique_by(|member| member.name()).collect_vec().into_iter().rev() {
        entries.children()[0].push_text(&member.name());
        read(member, value_type, &mut entries.children()[1])?;
        entries.close();
    }
    map.close();
    Ok(())
}

fn read_atom(member: Member, data_type: &DataType, column: &mut Builder) -> Result<(), Stop> {
    let has_elements = member.members().any(|inner| inner.kind() == Kind::Element);
    if has_elements && data_type.is_string() {
        let mut markup = String::new();
        write_content(&mut markup, member.document, member.node);
        column.push_text(if member.options.trims { markup.trim_ascii() } else { &markup });
        return Ok(());
    }
    let Some(text) = member.text().filter(|text| !text.is_empty() || data_type.is_string()) else {
        column.push_null();
        return Ok(());
    };
    let scalars = &member.options.scalars;
    let fits = match (data_type, &*text) {
        _ if has_elements => false,
        (DataType::Boolean, "0" | "1") => {
            scalars.parse(if text == "1" { "true" } else { "false" }, data_type, column).map_err(Stop::Failure)?
        }
        (DataType::Binary, _) => scalars.binary.parse(&text).map(|bytes| column.push_bytes(&bytes)).is_some(),
        _ if data_type.is_numeric() => {
            scalars.parse(&text.replace(',', ""), data_type, column).map_err(Stop::Failure)?
        }
        _ => scalars.parse(&text, data_type, column).map_err(Stop::Failure)?,
    };
    if fits { Ok(()) } else { Err(Stop::Malformed(Problem::value(&member.name(), &text, data_type))) }
}

/// What is inside an element, as markup.
fn write_content(out: &mut String, document: &Document, element: NodeId) {
    for child in document.children(element) {
        match document[child].kind {
            Kind::Text => out.push_str(&partial_escape(document.value(child))),
            Kind::Element => {
                out.extend(["<", document.name(child)]);
                for attribute in document.attributes(child) {
                    out.extend([" ", document.name(attribute), "=\"", document.value(attribute), "\""]);
                }
                out.push('>');
                deep(|| write_content(out, document, child));
                out.extend(["</", document.name(child), ">"]);
            }
            _ => {}
        }
    }
}

fn write_variant(out: &mut variant::Builder, member: Member) -> Result<()> {
    if !member.is_plain() {
        return write_object(out, member);
    }
    match member.text().filter(|text| !text.is_empty()) {
        Some(text) if member.options.infers_types => out.atom(Atom::guess(&text).unwrap_or(Atom::Text(&text))),
        Some(text) => out.atom(Atom::Text(&text)),
        None => out.null(),
    }
    Ok(())
}

/// Members with one name become an array.
fn write_object(out: &mut variant::Builder, element: Member) -> Result<()> {
    let members = element.members().map(|member| (member.name(), member)).sorted_by(|a, b| a.0.cmp(&b.0)).collect_vec();
    out.object(|out| {
        members.chunk_by(|a, b| a.0 == b.0).try_for_each(|same| match same {
            [(name, only)] => write_variant(out.field(name), *only),
            _ => out
                .field(&same[0].0)
                .array(|out| same.iter().try_for_each(|(_, item)| write_variant(out.element(), *item))),
        })
    })
}
