//! CSV, as Spark reads and writes it.

mod infer;
mod parser;
mod tokenizer;
mod writer;

use firesteel_plan::sources::{OptionValues, Options, invalid_option};
use firesteel_plan::{Error, Result, Settings, fail};

use super::{Malformed, Scalars, line_separator};
pub use infer::{CsvInference, column_names};
pub use parser::CsvParser;
pub use tokenizer::Tokenizer;
pub use writer::CsvWriter;

/// The characters that give a record its shape.
#[derive(Clone, Debug)]
pub struct Dialect {
    pub separator: String,
    pub quote: Option<char>,
    pub escape: Option<char>,
    /// Makes the escape character after it an ordinary one.
    pub escape_of_escape: Option<char>,
    pub comment: Option<char>,
    pub line_separator: Option<String>,
    pub trims_start: bool,
    pub trims_end: bool,
    pub null_text: String,
}

impl Dialect {
    fn new(options: &Options, trims: bool) -> Result<Self> {
        let (quote, escape) = (character(options, "quote", Some('"'))?, character(options, "escape", Some('\\'))?);
        let line_separator = line_separator(options)?;
        if let Some(length @ 3..) = line_separator.as_ref().map(|text| text.chars().count()) {
            let condition = "INVALID_LINE_SEPARATOR.TOO_LONG";
            fail!(
                IllegalArgument,
                condition,
                "The option lineSep has {length} characters; 2 is the most.",
                length = length
            );
        }
        Ok(Self {
            separator: unescape(options.text("sep").or(options.text("delimiter")).unwrap_or(","))?,
            quote,
            escape,
            escape_of_escape: character(options, "charToEscapeQuoteEscaping", escape.filter(|_| escape != quote))?,
            comment: character(options, "comment", None)?,
            line_separator,
            trims_start: options.flag("ignoreLeadingWhiteSpace", trims)?,
            trims_end: options.flag("ignoreTrailingWhiteSpace", trims)?,
            null_text: options.text("nullValue").unwrap_or_default().to_owned(),
        })
    }

    fn trim<'a>(&self, text: &'a str) -> &'a str {
        let text = if self.trims_start { text.trim_start_matches(is_blank) } else { text };
        if self.trims_end { text.trim_end_matches(is_blank) } else { text }
    }
}

fn is_blank(c: char) -> bool {
    c <= ' '
}

/// An empty value, or NUL, turns the character off.
fn character(options: &Options, name: &str, default: Option<char>) -> Result<Option<char>> {
    let Some(text) = options.text(name) else { return Ok(default) };
    if text.chars().count() > 1 {
        fail!(
            Runtime,
            "OPTION_VALUE_EXCEEDS_ONE_CHARACTER",
            "The option {paramName} takes one character, not {actualValue}.",
            paramName = name,
            actualValue = text
        );
    }
    Ok(text.chars().next().filter(|c| *c != '\0'))
}

/// A separator may be written with backslash escapes, as in `\t`.
fn unescape(written: &str) -> Result<String> {
    let invalid = || invalid_option("sep", written, "one or more characters, with a backslash only in an escape");
    let spelled = written.replace("\\u0000", "\0");
    let (mut chars, mut separator) = (spelled.chars(), String::new());
    while let Some(c) = chars.next() {
        separator.push(match (c, if c == '\\' { chars.next() } else { None }) {
            ('\\', Some('t')) => '\t',
            ('\\', Some('r')) => '\r',
            ('\\', Some('b')) => '\u{8}',
            ('\\', Some('f')) => '\u{c}',
            ('\\', Some(c @ ('"' | '\'' | '\\'))) => c,
            ('\\', _) => return Err(invalid()),
            _ => c,
        });
    }
    if separator.is_empty() { Err(invalid()) } else { Ok(separator) }
}

/// What a quote inside a quoted value means when it neither is escaped nor ends the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StrayQuote {
    /// The value was not quoted after all.
    StopAtSeparator,
    StopAtClosingQuote,
    SkipValue,
    Fail,
}

/// The options for reading.
#[derive(Clone, Debug)]
pub struct CsvOptions {
    pub dialect: Dialect,
    pub malformed: Malformed,
    pub has_header: bool,
    pub is_multi_line: bool,
    pub infers_types: bool,
    scalars: Scalars,
    stray_quote: StrayQuote,
    /// What `""` stands for.
    empty_text: String,
    /// How NaN, infinity and minus infinity are written.
    special_reals: [(String, f64); 3],
    prefers_date: bool,
    /// Whether a record's fields are counted only when all of them are read.
    prunes_columns: bool,
    most_columns: usize,
    longest_value: usize,
}

impl CsvOptions {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse(&["singleVariantColumn"])?;
        let stray_quote = match options.text("unescapedQuoteHandling").map(str::to_uppercase).as_deref() {
            None | Some("STOP_AT_DELIMITER") => StrayQuote::StopAtSeparator,
            Some("STOP_AT_CLOSING_QUOTE") => StrayQuote::StopAtClosingQuote,
            Some("SKIP_VALUE") => StrayQuote::SkipValue,
            Some("RAISE_ERROR") => StrayQuote::Fail,
            Some(other) => return Err(Error::not_built(format_args!("{other} as the option unescapedQuoteHandling"))),
        };
        let text = |name, default: &str| options.text(name).unwrap_or(default).to_owned();
        let is_multi_line = options.flag("multiLine", false)?;
        let prunes = !is_multi_line && settings.flag("spark.sql.csv.parser.columnPruning.enabled", true);
        Ok(Self {
            dialect: Dialect::new(options, false)?,
            malformed: Malformed::new(options, settings),
            has_header: options.flag("header", false)?,
            is_multi_line,
            infers_types: options.flag("inferSchema", false)?,
            scalars: Scalars::for_reading(options, settings)?,
            stray_quote,
            empty_text: text("emptyValue", ""),
            special_reals: [
                (text("nanValue", "NaN"), f64::NAN),
                (text("positiveInf", "Inf"), f64::INFINITY),
                (text("negativeInf", "-Inf"), f64::NEG_INFINITY),
            ],
            prefers_date: options.flag("preferDate", true)?
                && !settings.is("spark.sql.legacy.timeParserPolicy", "LEGACY"),
            prunes_columns: options.flag("columnPruning", prunes)?,
            most_columns: options.number("maxColumns")?.unwrap_or(20_480),
            longest_value: options
                .number::<i64>("maxCharsPerColumn")?
                .and_then(|most| most.try_into().ok())
                .unwrap_or(usize::MAX),
        })
    }

    /// Whether a line of a file is blank or a comment.
    pub fn skips(&self, line: &str) -> bool {
        let is_empty = if self.is_multi_line { line.is_empty() } else { line.bytes().all(|byte| byte <= b' ') };
        is_empty || self.dialect.comment.is_some_and(|comment| line.starts_with(comment))
    }

    fn special_real(&self, text: &str) -> Option<f64> {
        self.special_reals.iter().find(|(spelling, _)| spelling == text).map(|(_, value)| *value)
    }
}
