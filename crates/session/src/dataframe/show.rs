//! Rows as a table of text or HTML.

use std::fmt::Write;

use firesteel_plan::{Result, Value};
use itertools::Itertools;

use crate::DataFrame;

const MIN_COLUMN_WIDTH: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Show {
    pub rows: usize,
    /// The most characters in a cell. With 0, cells are whole and aligned to the left.
    pub truncate: usize,
    /// One line for each value.
    pub vertical: bool,
}

impl Default for Show {
    fn default() -> Self {
        Self { rows: 20, truncate: 20, vertical: false }
    }
}

struct Cells {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// What to say of the rows that were left out.
    footer: Option<String>,
}

impl DataFrame {
    /// Prints the first twenty rows.
    pub fn show(&self) -> Result<()> {
        println!("{}", self.show_string(Show::default())?);
        Ok(())
    }

    pub fn show_string(&self, style: Show) -> Result<String> {
        let cells = self.cells(style)?;
        if style.vertical && cells.rows.is_empty() {
            return Ok("(0 rows)".to_owned());
        }
        let body = if style.vertical { records(&cells) } else { grid(&cells, style.truncate > 0) };
        Ok(body + &cells.footer.unwrap_or_default())
    }

    pub fn html_string(&self, style: Show) -> Result<String> {
        let cells = self.cells(style)?;
        let row = |tag: &str, row: &[String]| {
            format!(
                "<tr><{tag}>{}</{tag}></tr>\n",
                row.iter().map(|cell| escape_html(cell)).join(&format!("</{tag}><{tag}>"))
            )
        };
        let rows = cells.rows.iter().map(|cells| row("td", cells)).join("");
        let footer = cells.footer.map(|footer| footer + "\n").unwrap_or_default();
        Ok(format!("<table border='1'>\n{}{rows}</table>\n{footer}", row("th", &cells.header)))
    }

    fn cells(&self, style: Show) -> Result<Cells> {
        let (library, settings) = (&self.session().engine().library, self.session().settings());
        let plan = self.analyzed()?;
        let pretty = |column: &firesteel_plan::Column| {
            Ok(library.call("$pretty_string", vec![column.expr()], &settings)?.alias(column.name.clone()))
        };
        let limit = (style.rows as u64).saturating_add(1).min(i32::MAX as u64);
        let text = plan.limit(limit).project(plan.output().iter().map(pretty).collect::<Result<_>>()?);
        let batch = self.session().collect(&text)?;
        let cell = |value: &Value| shorten(escape_controls(value.as_str().unwrap_or("NULL")), style.truncate);
        let row = |row: usize| batch.row(text.output(), row).iter().map(cell).collect();
        let plural = if style.rows == 1 { "" } else { "s" };
        Ok(Cells {
            header: plan.output().iter().map(|column| escape_controls(&column.name)).collect(),
            rows: (0..batch.rows.min(style.rows)).map(row).collect(),
            footer: (batch.rows > style.rows).then(|| format!("only showing top {} row{plural}", style.rows)),
        })
    }
}

pub(super) fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\x07'..='\r' => escaped.extend(['\\', char::from(b"abtnvfr"[c as usize - 7])]),
            _ => escaped.push(c),
        }
    }
    escaped
}

fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Lengths are in UTF-16 units, as on the JVM.
fn shorten(text: String, limit: usize) -> String {
    if limit == 0 || text.encode_utf16().count() <= limit {
        return text;
    }
    let mark = if limit < 4 { "" } else { "..." };
    let kept = char::decode_utf16(text.encode_utf16().take(limit - mark.len()));
    kept.map(|c| c.unwrap_or('?')).chain(mark.chars()).collect()
}

/// East Asian characters take two columns, and so, as two UTF-16 units, does anything beyond the basic plane.
fn width(text: &str) -> usize {
    let is_wide = |c: char| {
        matches!(u32::from(c), 0x1100..=0x115F | 0x2E80..=0xA4CF | 0xAC00..=0xD7A3 | 0xF900..=0xFAFF | 0xFE10..=0xFE19
            | 0xFE30..=0xFE6F | 0xFF00..=0xFF60 | 0xFFE0..=0xFFE6)
    };
    text.chars().map(|c| if is_wide(c) { 2 } else { c.len_utf16() }).sum()
}

fn widest<'a>(cells: impl IntoIterator<Item = &'a String>) -> usize {
    cells.into_iter().map(|cell| width(cell)).fold(MIN_COLUMN_WIDTH, usize::max)
}

fn pad(text: &str, to: usize, on_left: bool) -> String {
    let padding = " ".repeat(to.saturating_sub(width(text)));
    if on_left { padding + text } else { format!("{text}{padding}") }
}

fn grid(Cells { header, rows, .. }: &Cells, aligns_right: bool) -> String {
    let widths: Vec<usize> =
        (0..header.len()).map(|at| widest(rows.iter().chain([header]).map(|row| &row[at]))).collect();
    let rule = format!("+{}+\n", widths.iter().map(|width| "-".repeat(*width)).join("+"));
    let line = |row: &Vec<String>| {
        format!("|{}|\n", row.iter().zip(&widths).map(|(cell, width)| pad(cell, *width, aligns_right)).join("|"))
    };
    format!("{rule}{}{rule}{}{rule}", line(header), rows.iter().map(line).join(""))
}

fn records(Cells { header, rows, .. }: &Cells) -> String {
    let (name_width, value_width, mut out) = (widest(header), widest(rows.iter().flatten()), String::new());
    for (number, row) in rows.iter().enumerate() {
        let title = format!("-RECORD {number}");
        _ = writeln!(out, "{title}{}", "-".repeat((name_width + value_width + 5).saturating_sub(title.len())));
        for (name, value) in header.iter().zip(row) {
            _ = writeln!(out, " {} | {} ", pad(name, name_width, false), pad(value, value_width, false));
        }
    }
    out
}
