//! A pull tokenizer for JSON and for the extensions that Spark's options allow.

use std::borrow::Cow;

use firesteel_plan::{deep, text};

use super::write_string;

const DEEPEST_NESTING: usize = 1000;

/// What is allowed beyond standard JSON. The default is nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Syntax {
    pub comments: bool,
    pub unquoted_names: bool,
    pub single_quotes: bool,
    pub leading_zeros: bool,
    /// `NaN`, `Infinity` and `INF`, with or without a sign.
    pub non_numbers: bool,
    pub any_escape: bool,
    pub control_characters: bool,
}

/// A value, or the start of one.
#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Null,
    Boolean(bool),
    /// As written.
    Integer(&'a str),
    /// A number with a point or an exponent, as written; or `NaN`, `Infinity` or `-Infinity`.
    Real(&'a str),
    Text(Cow<'a, str>),
    /// Its fields follow: see [`Lexer::next_key`].
    Object,
    /// Its items follow: see [`Lexer::next_item`].
    Array,
}

/// The text is not JSON at this byte.
#[derive(Clone, Copy, Debug)]
pub struct Invalid(pub usize);

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    syntax: Syntax,
    depth: usize,
    /// Whether an object or array has just been opened.
    is_first: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, syntax: Syntax) -> Self {
        Self { text, at: 0, syntax, depth: 0, is_first: false }
    }

    /// Skips blanks, and returns the position of what comes next.
    #[inline]
    pub fn position(&mut self) -> usize {
        self.peek();
        self.at
    }

    /// The text from `start` to the end of the last token.
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    /// Whether only blanks are left.
    pub fn is_at_end(&mut self) -> bool {
        self.peek().is_none()
    }

    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.byte()? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                b'/' if self.syntax.comments && self.skip_comment() => {}
                byte => return Some(byte),
            }
        }
    }

    #[cold]
    fn skip_comment(&mut self) -> bool {
        let rest = &self.text[self.at..];
        let length = match rest.as_bytes() {
            [_, b'/', ..] => Some(rest.find(['\n', '\r']).unwrap_or(rest.len())),
            [_, b'*', ..] => rest[2..].find("*/").map(|end| end + 4),
            _ => None,
        };
        self.at += length.unwrap_or(0);
        length.is_some()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline]
    pub fn value(&mut self) -> Result<Token<'a>, Invalid> {
        self.is_first = false;
        match self.peek() {
            Some(b'"') => self.string(b'"').map(Token::Text),
            Some(b'\'') if self.syntax.single_quotes => self.string(b'\'').map(Token::Text),
            Some(opening @ (b'{' | b'[')) if self.depth < DEEPEST_NESTING => {
                (self.at, self.depth, self.is_first) = (self.at + 1, self.depth + 1, true);
                Ok(if opening == b'{' { Token::Object } else { Token::Array })
            }
            Some(b'0'..=b'9') => self.number(),
            Some(b'-') if self.text.as_bytes().get(self.at + 1).is_some_and(u8::is_ascii_digit) => self.number(),
            _ => self.word(),
        }
    }

    /// The name of the open object's next field, whose value is to be read next. `None` closes the object.
    #[inline]
    pub fn next_key(&mut self) -> Result<Option<Cow<'a, str>>, Invalid> {
        if !self.has_next(b'}')? {
            return Ok(None);
        }
        let key = match self.peek() {
            Some(b'"') => self.string(b'"')?,
            Some(b'\'') if self.syntax.single_quotes => self.string(b'\'')?,
            _ => {
                let is_name_part = |c: char| c.is_alphanumeric() || "_$@#*+-".contains(c);
                Some(self.take_while(is_name_part))
                    .filter(|name| self.syntax.unquoted_names && !name.is_empty())
                    .ok_or(Invalid(self.at))?
                    .into()
            }
        };
        if self.eat(b':') { Ok(Some(key)) } else { Err(Invalid(self.at)) }
    }

    /// Whether the open array has another item, which is to be read next. False closes the array.
    #[inline]
    pub fn next_item(&mut self) -> Result<bool, Invalid> {
        self.has_next(b']')
    }

    #[inline]
    fn has_next(&mut self, closing: u8) -> Result<bool, Invalid> {
        let is_first = std::mem::take(&mut self.is_first);
        if self.eat(closing) {
            self.depth = self.depth.saturating_sub(1);
            return Ok(false);
        }
        if is_first || self.eat(b',') { Ok(true) } else { Err(Invalid(self.at)) }
    }

    /// Passes over the rest of the value that `token` starts.
    #[inline]
    pub fn skip(&mut self, token: &Token) -> Result<(), Invalid> {
        if matches!(token, Token::Object | Token::Array) {
            deep(|| self.skip_parts(*token == Token::Object))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn skip_value(&mut self) -> Result<(), Invalid> {
        self.value().and_then(|token| self.skip(&token))
    }

    fn skip_parts(&mut self, is_object: bool) -> Result<(), Invalid> {
        while if is_object { self.next_key()?.is_some() } else { self.next_item()? } {
            self.skip_value()?;
        }
        Ok(())
    }

    /// Appends the value that `token` starts as standard JSON without blanks. Reals are printed as doubles.
    pub fn copy(&mut self, token: &Token, out: &mut String) -> Result<(), Invalid> {
        let copy_next =
            |lexer: &mut Self, out: &mut String| lexer.value().and_then(|token| deep(|| lexer.copy(&token, out)));
        match token {
            Token::Null => out.push_str("null"),
            Token::Boolean(value) => out.push_str(if *value { "true" } else { "false" }),
            Token::Integer(digits) => out.push_str(if *digits == "-0" { "0" } else { digits }),
            Token::Real(written) => {
                let value: f64 = written.parse().map_err(|_| Invalid(self.at))?;
                let quote = if value.is_finite() { "" } else { "\"" };
                out.push_str(quote);
                text::write_double(out, value);
                out.push_str(quote);
            }
            Token::Text(text) => write_string(out, text),
            Token::Object => {
                out.push('{');
                while let Some(key) = self.next_key()? {
                    out.extend((!out.ends_with('{')).then_some(','));
                    write_string(out, &key);
                    out.push(':');
                    copy_next(self, out)?;
                }
                out.push('}');
            }
            Token::Array => {
                out.push('[');
                while self.next_item()? {
                    out.extend((!out.ends_with('[')).then_some(','));
                    copy_next(self, out)?;
                }
                out.push(']');
            }
        }
        Ok(())
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.find(|c| !test(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn word(&mut self) -> Result<Token<'a>, Invalid> {
        let (start, allows_specials) = (self.at, self.syntax.non_numbers);
        Ok(match self.take_while(|c| c.is_alphanumeric() || matches!(c, '+' | '-' | '_')) {
            "null" => Token::Null,
            "true" => Token::Boolean(true),
            "false" => Token::Boolean(false),
            "NaN" if allows_specials => Token::Real("NaN"),
            "Infinity" | "+Infinity" | "+INF" if allows_specials => Token::Real("Infinity"),
            "-Infinity" | "-INF" if allows_specials => Token::Real("-Infinity"),
            _ => return Err(Invalid(start)),
        })
    }

    #[inline]
    fn digits(&mut self) -> Result<&'a [u8], Invalid> {
        let rest = &self.text.as_bytes()[self.at..];
        let count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(Invalid(self.at)) } else { Ok(&rest[..count]) }
    }

    #[inline]
    fn number(&mut self) -> Result<Token<'a>, Invalid> {
        let start = self.at;
        self.at += usize::from(self.byte() == Some(b'-'));
        if matches!(self.digits()?, [b'0', _, ..]) && !self.syntax.leading_zeros {
            return Err(Invalid(start));
        }
        let whole_end = self.at;
        if self.byte() == Some(b'.') {
            self.at += 1;
            self.digits()?;
        }
        if matches!(self.byte(), Some(b'e' | b'E')) {
            self.at += 1;
            self.at += usize::from(matches!(self.byte(), Some(b'+' | b'-')));
            self.digits()?;
        }
        if self.depth == 0 && self.byte().is_some_and(|byte| byte > b' ') {
            return Err(Invalid(self.at));
        }
        Ok(if self.at == whole_end { Token::Integer(self.since(start)) } else { Token::Real(self.since(start)) })
    }

    #[inline]
    fn string(&mut self, quote: u8) -> Result<Cow<'a, str>, Invalid> {
        let start = self.at + 1;
        self.at = start + plain_length(&self.text.as_bytes()[start..], quote);
        if self.byte() != Some(quote) {
            return self.escaped_string(start, quote).map(Cow::Owned);
        }
        self.at += 1;
        Ok(Cow::Borrowed(&self.text[start..self.at - 1]))
    }

    fn escaped_string(&mut self, start: usize, quote: u8) -> Result<String, Invalid> {
        let mut text = self.since(start).to_owned();
        loop {
            let (invalid, special) = (Invalid(self.at), self.byte());
            self.at += usize::from(special.is_some());
            match special {
                Some(byte) if byte == quote => return Ok(text),
                Some(b'\\') => text.push(self.escape().ok_or(invalid)?),
                Some(control) if self.syntax.control_characters => text.push(control.into()),
                _ => return Err(invalid),
            }
            let start = self.at;
            self.at += plain_length(&self.text.as_bytes()[start..], quote);
            text.push_str(self.since(start));
        }
    }

    fn escape(&mut self) -> Option<char> {
        let c = self.text[self.at..].chars().next()?;
        self.at += c.len_utf8();
        Some(match c {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'b' => '\u{8}',
            'f' => '\u{c}',
            '"' | '\\' | '/' => c,
            'u' => {
                let first = self.code_unit(self.at)?;
                self.at += 4;
                let second = self.text[self.at..].starts_with("\\u").then(|| self.code_unit(self.at + 2)).flatten();
                // Java turns half of a surrogate pair into a question mark when it encodes the string.
                let decoded = char::decode_utf16([first].into_iter().chain(second)).next()?.unwrap_or('?');
                self.at += 6 * (decoded.len_utf16() - 1);
                decoded
            }
            _ if self.syntax.any_escape || (c == '\'' && self.syntax.single_quotes) => c,
            _ => return None,
        })
    }

    fn code_unit(&self, at: usize) -> Option<u16> {
        u16::from_str_radix(self.text.get(at..at + 4).filter(|digits| !digits.starts_with('+'))?, 16).ok()
    }
}

/// How many bytes come before the first quote, backslash or control character. It tests eight at a time.
#[inline]
pub(super) fn plain_length(bytes: &[u8], quote: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let (words, rest) = bytes.as_chunks::<8>();
    for (at, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let found = below(word ^ (ONES * u64::from(quote)), 1) | below(word ^ (ONES * 0x5C), 1) | below(word, 0x20);
        if found != 0 {
            return at * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|byte| **byte != quote && **byte != b'\\' && **byte >= 0x20).count()
}
