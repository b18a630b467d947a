//! Splitting a record into its fields.

use std::ops::Range;

use firesteel_plan::{Result, fail};

use super::{CsvOptions, StrayQuote, is_blank};

#[derive(Clone)]
pub struct Tokenizer {
    pub(super) options: CsvOptions,
    /// The separator, if it is one byte and no option changes the text between separators.
    plain_separator: Option<u8>,
    /// Where each field ends, if the last record was plain. Otherwise it is empty and `tokens` has the fields.
    ends: Vec<usize>,
    tokens: Vec<Token>,
    unescaped: String,
}

#[derive(Clone)]
enum Token {
    Null,
    Empty,
    Verbatim(Range<usize>),
    Unescaped(Range<usize>),
}

impl Tokenizer {
    pub fn new(options: &CsvOptions) -> Self {
        let dialect = &options.dialect;
        let is_plain = !dialect.trims_start && !dialect.trims_end && options.longest_value == usize::MAX;
        let plain_separator = match dialect.separator.as_bytes() {
            [byte @ 1..=127] if is_plain && dialect.quote.is_none_or(|quote| quote.is_ascii()) => Some(*byte),
            _ => None,
        };
        Self {
            options: options.clone(),
            plain_separator,
            ends: Vec::new(),
            tokens: Vec::new(),
            unescaped: String::new(),
        }
    }

    /// Finds the fields of `record`, and returns how many there are.
    #[inline]
    pub fn split(&mut self, record: &str) -> Result<usize> {
        self.ends.clear();
        let has_quote = |quote| memchr::memchr(quote as u8, record.as_bytes()).is_some();
        let count = match self.plain_separator.filter(|_| !self.options.dialect.quote.is_some_and(has_quote)) {
            Some(separator) => {
                find_all(record.as_bytes(), separator, &mut self.ends);
                self.ends.push(record.len());
                self.ends.len()
            }
            None => self.scan(record, false).map(|_| self.tokens.len())?,
        };
        if count > self.options.most_columns {
            fail!(
                Runtime,
                "MALFORMED_CSV_RECORD",
                "A record has {count} fields, more than the option maxColumns allows."
            );
        }
        Ok(count)
    }

    /// A field of the record that was last split. `None` if it is NULL or absent.
    #[inline]
    pub fn field<'a>(&'a self, record: &'a str, at: usize) -> Option<&'a str> {
        let text = if self.ends.is_empty() {
            match self.tokens.get(at)? {
                Token::Null => return None,
                Token::Empty => &self.options.empty_text,
                Token::Verbatim(range) => &record[range.clone()],
                Token::Unescaped(range) => &self.unescaped[range.clone()],
            }
        } else {
            let end = *self.ends.get(at)?;
            Some(&record[if at == 0 { 0 } else { self.ends[at - 1] + 1 }..end]).filter(|text| !text.is_empty())?
        };
        (text != self.options.dialect.null_text).then_some(text)
    }

    /// The length of the record at the start of `text`, which ends at the first line end outside quotes.
    pub fn record_length(&mut self, text: &str) -> Result<usize> {
        if self.options.dialect.comment.is_some_and(|comment| text.starts_with(comment)) {
            return Ok((0..text.len()).find(|at| self.is_line_end(&text.as_bytes()[*at..])).unwrap_or(text.len()));
        }
        self.scan(text, true)
    }

    fn is_line_end(&self, rest: &[u8]) -> bool {
        match &self.options.dialect.line_separator {
            Some(separator) => rest.starts_with(separator.as_bytes()),
            None => matches!(rest, [b'\n' | b'\r', ..]),
        }
    }

    /// Where the next separator is, or the end of the record.
    fn field_end(&self, text: &str, from: usize, ends_at_line: bool) -> usize {
        let (bytes, separator) = (text.as_bytes(), self.options.dialect.separator.as_bytes());
        let is_separator =
            |at: usize| bytes[at] == separator[0] && (separator.len() == 1 || bytes[at..].starts_with(separator));
        let end = match ends_at_line {
            true => (from..bytes.len()).find(|at| is_separator(*at) || self.is_line_end(&bytes[*at..])),
            false => (from..bytes.len()).find(|at| is_separator(*at)),
        };
        end.unwrap_or(bytes.len())
    }

    /// Fills `tokens`, and returns where the record ends.
    fn scan(&mut self, text: &str, ends_at_line: bool) -> Result<usize> {
        self.tokens.clear();
        self.unescaped.clear();
        let mut start = 0;
        loop {
            let mut end = self.field_end(text, start, ends_at_line);
            let (dialect, field) = (&self.options.dialect, &text[start..end]);
            let trimmed = dialect.trim(field);
            if dialect.trims_start {
                start = end - field.trim_start_matches(is_blank).len();
            }
            let token = match dialect.quote.filter(|quote| trimmed.starts_with(*quote)) {
                Some(quote) => self.quoted(text, start + quote.len_utf8(), quote, ends_at_line, &mut end)?,
                None if trimmed.is_empty() => Token::Null,
                None => Token::Verbatim(start..start + trimmed.len()),
            };
            self.check_length(text, &token)?;
            self.tokens.push(token);
            if end == text.len() || (ends_at_line && self.is_line_end(&text.as_bytes()[end..])) {
                return Ok(end);
            }
            start = end + self.options.dialect.separator.len();
        }
    }

    fn check_length(&self, text: &str, token: &Token) -> Result<()> {
        let (most, value) = match token {
            Token::Verbatim(range) => (self.options.longest_value, &text[range.clone()]),
            Token::Unescaped(range) => (self.options.longest_value, &self.unescaped[range.clone()]),
            _ => return Ok(()),
        };
        if value.len() > most && value.chars().count() > most {
            fail!(
                Runtime,
                "MALFORMED_CSV_RECORD",
                "A value is longer than the {most} characters of maxCharsPerColumn."
            );
        }
        Ok(())
    }

    /// Reads a value from just after its opening quote, and sets `end` to the end of its field.
    fn quoted(&mut self, text: &str, mut at: usize, quote: char, ends_at_line: bool, end: &mut usize) -> Result<Token> {
        let (escape, escape_of_escape) = (self.options.dialect.escape, self.options.dialect.escape_of_escape);
        let joins_crlf = self.options.is_multi_line && self.options.dialect.line_separator.is_none();
        let is_special = |c| c == quote || Some(c) == escape || Some(c) == escape_of_escape || c == '\r';
        if at == text.len() {
            *end = at;
            return Ok(Token::Verbatim(at - quote.len_utf8()..at));
        }
        let start = self.unescaped.len();
        loop {
            let plain = text[at..].find(is_special).map_or(text.len(), |length| at + length);
            self.unescaped.push_str(&text[at..plain]);
            let mut ahead = text[plain..].chars();
            let Some(c) = ahead.next() else {
                *end = text.len();
                break;
            };
            at = plain + c.len_utf8();
            match ahead.next() {
                Some(next)
                    if (Some(c) == escape && next == quote)
                        || (Some(c) == escape_of_escape && Some(next) == escape) =>
                {
                    self.unescaped.push(next);
                    at += next.len_utf8();
                }
                Some('\n') if c == '\r' && joins_crlf => {}
                _ if c != quote => self.unescaped.push(c),
                _ => {
                    *end = self.field_end(text, at, ends_at_line);
                    match self.options.stray_quote {
                        _ if text[at..*end].chars().all(is_blank) => break,
                        StrayQuote::StopAtClosingQuote => self.unescaped.push(quote),
                        StrayQuote::StopAtSeparator => {
                            self.unescaped.insert(start, quote);
                            self.unescaped.push_str(self.options.dialect.trim(&text[plain..*end]));
                            break;
                        }
                        StrayQuote::SkipValue => return Ok(Token::Null),
                        StrayQuote::Fail => {
                            fail!(Runtime, "MALFORMED_CSV_RECORD", "A quoted value has an unescaped quote.")
                        }
                    }
                }
            }
        }
        Ok(if self.unescaped.len() == start { Token::Empty } else { Token::Unescaped(start..self.unescaped.len()) })
    }
}

/// Appends each position of `wanted`, which is not zero. Fields are too short for one search each to pay.
#[inline]
fn find_all(bytes: &[u8], wanted: u8, positions: &mut Vec<usize>) {
    let (blocks, rest) = bytes.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (at, block) in blocks.iter().chain([&last]).enumerate() {
        let mut found = matches_in(block, wanted);
        positions.extend((0..found.count_ones()).map(|_| {
            let position = at * 64 + found.trailing_zeros() as usize;
            found &= found - 1;
            position
        }));
    }
}

/// One bit for each byte that is `wanted`.
#[inline]
fn matches_in(block: &[u8; 64], wanted: u8) -> u64 {
    /// Multiplying by this moves the low bit of each of eight bytes into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags: [u8; 64] = std::array::from_fn(|at| u8::from(block[at] == wanted));
    let words = flags.as_chunks::<8>().0.iter().enumerate();
    words.fold(0, |bits, (at, word)| bits | (u64::from_le_bytes(*word).wrapping_mul(GATHER) >> 56) << (8 * at))
}
