//! XML files: a record in each element that has the row tag, at any depth.

use std::ops::Range;
use std::sync::Arc;

use firesteel_functions::records::xml::{XmlInference, XmlOptions, XmlParser, XmlWriter};
use firesteel_plan::batch::struct_array;
use firesteel_plan::sources::{DataFile, FileRelation, OptionValues, Options, Split, Statistics, invalid_option};
use firesteel_plan::{Batch, DataType, Field, Result, Settings, error};

use super::input::{Framing, Records};
use crate::format::{Encoder, Format};
use crate::scan::Reader;

pub struct Xml;

fn row_tag(options: &Options) -> Result<&str> {
    options.text("rowTag").ok_or_else(|| {
        error!(
            Analysis,
            "XML_ROW_TAG_MISSING",
            "XML files need the option {rowTag}, which names the element of a row.",
            rowTag = "`rowTag`"
        )
    })
}

fn framing(options: &Options) -> Result<Framing> {
    Framing::new(options, Records::Elements(row_tag(options)?.to_owned()))
}

impl Format for Xml {
    fn name(&self) -> &'static str {
        "XML"
    }

    fn supports(&self, data_type: &DataType) -> bool {
        super::Json.supports(data_type)
    }

    fn infer(&self, files: &[Arc<DataFile>], options: &Options, settings: &Settings) -> Result<Option<Vec<Field>>> {
        let xml = XmlOptions::new(options, settings)?;
        let mut inference = XmlInference::new(&xml);
        for part in super::survey(
            &framing(options)?,
            files,
            (options, settings),
            |_| XmlInference::new(&xml),
            XmlInference::observe,
        )? {
            inference.merge(part);
        }
        Ok((!files.is_empty()).then(|| inference.fields()))
    }

    fn statistics(&self, relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        super::estimate(&framing(&relation.options)?, splits)
    }

    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], _: usize) -> Result<Box<dyn Reader>> {
        let xml = XmlOptions::new(&relation.options, &relation.settings)?;
        super::check_not_only_malformed(&xml.malformed, relation, positions)?;
        let row = DataType::structure(positions.iter().map(|at| relation.fields[*at].clone()));
        let (framing, mode) = (framing(&relation.options)?, xml.malformed.mode);
        Ok(super::record_reader(framing, mode, move |_| Ok(Box::new(XmlParser::new(&xml, &row)?))))
    }

    fn encoder(&self, fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder> {
        row_tag(options)?;
        let (writer, row) = (XmlWriter::new(options, settings)?, DataType::structure(fields.to_vec()));
        let (header, footer) = envelope(options)?;
        let records = move |batch: &Batch, _: &str, out: &mut String| {
            let rows = struct_array(batch.columns.clone(), None, batch.rows);
            let write = writer.records(&rows, &row, 1);
            (0..batch.rows).try_for_each(|at| write(out, at))
        };
        super::enclosing_encoder("xml", options, Some(header), footer, Arc::new(records))
    }
}

/// What comes before and after the rows. The root tag may have attributes.
fn envelope(options: &Options) -> Result<(String, String)> {
    let root = options.text("rootTag").unwrap_or("ROWS");
    let name = root.split_whitespace().next().filter(|_| !root.contains(['<', '>']));
    let name = name.ok_or_else(|| invalid_option("rootTag", root, "a name without angle brackets"))?;
    let header = match options.text("declaration").unwrap_or(r#"version="1.0" encoding="UTF-8" standalone="yes""#) {
        "" => format!("<{root}>"),
        declaration => format!("<?xml {declaration}?>\n<{root}>"),
    };
    Ok((header, format!("</{name}>")))
}

/// The first element named `tag` in `text`. If there is no whole one, the error says where the text must be taken up
/// again once there is more, and whether an element has started there.
pub fn next_element(text: &str, tag: &str) -> Result<Range<usize>, (usize, bool)> {
    let (mut at, mut start, mut depth) = (0, 0, 0usize);
    while let Some(found) = memchr::memchr(b'<', &text.as_bytes()[at..]) {
        at += found;
        start = if depth == 0 { at } else { start };
        let Some(markup) = markup(&text[at..]) else { return Err((start, depth > 0)) };
        at += markup.len();
        let (is_end, name) = markup[1..].strip_prefix('/').map_or((false, &markup[1..]), |name| (true, name));
        let is_row = name.strip_prefix(tag).is_some_and(|rest| rest.starts_with(['>', '/', ' ', '\t', '\r', '\n']));
        if is_row && (depth > 0 || !is_end) {
            depth = if is_end { depth - 1 } else { depth + usize::from(!markup.ends_with("/>")) };
            if depth == 0 {
                return Ok(start..at);
            }
        }
    }
    Err(if depth > 0 { (start, true) } else { (text.len(), false) })
}

/// The tag, comment, CDATA section or instruction that `text` starts with, unless it is cut short.
fn markup(text: &str) -> Option<&str> {
    for (opening, closing) in [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")] {
        if let Some(inside) = text.strip_prefix(opening) {
            return Some(&text[..opening.len() + inside.find(closing)? + closing.len()]);
        }
    }
    let mut quote = None;
    // A `<` is allowed nowhere in a tag, so it ends a broken one.
    let end = text.bytes().skip(1).position(|byte| {
        if matches!(byte, b'"' | b'\'') && quote.is_none_or(|open| open == byte) {
            quote = quote.xor(Some(byte));
        }
        byte == b'<' || (byte == b'>' && quote.is_none())
    })? + 1;
    Some(&text[..end + usize::from(text.as_bytes()[end] == b'>')])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_found_wherever_the_text_is_cut() {
        let rows = [r#"<r k="x>"><r>é</r></r>"#, "<r/>", "<r\n><![CDATA[</r>]]></r >"];
        let text = format!("<?xml?><t><!-- <r>0</r> -->{}<rr/></r>{}\n{}</t>", rows[0], rows[1], rows[2]);
        for cut in (0..text.len()).filter(|cut| text.is_char_boundary(*cut)) {
            let (mut found, mut from) = (Vec::new(), 0);
            for end in [cut, text.len()] {
                while let Ok(row) = next_element(&text[from..end], "r").inspect_err(|(resume, _)| from += resume) {
                    found.push(&text[from + row.start..from + row.end]);
                    from += row.end;
                }
            }
            assert_eq!(found, rows, "cut at {cut}");
        }
    }
}
