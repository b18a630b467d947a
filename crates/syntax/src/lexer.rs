//! Cuts SQL text into tokens. Keywords are ordinary words here: which of them are reserved depends on the place.

use firesteel_plan::{Result, Span, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Backquoted,
    /// In single quotes, or raw.
    Text,
    DoubleQuoted,
    /// With its suffix, if any.
    Number,
    /// Punctuation, or a character that means nothing.
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// As written, with any quotes.
    pub text: &'a str,
    pub start: u32,
    /// For `(`, the index of its `)`, or of the last token if it has none. For `?`, how many came before it.
    pub link: u32,
}

impl Token<'_> {
    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.start + self.text.len() as u32 }
    }

    /// Whether this is the symbol `choices`, or one of the words that it lists with `|` between them.
    pub fn is(&self, choices: &str) -> bool {
        match self.kind {
            TokenKind::Word => choices.split('|').any(|word| word.eq_ignore_ascii_case(self.text)),
            TokenKind::Symbol => self.text == choices,
            _ => false,
        }
    }
}

/// Longest first. `>>` is two tokens, because it may close two types.
const SYMBOLS: [&str; 14] = ["<=>", "<=", ">=", "<>", "!=", "==", "!<", "!>", "<<", "||", "|>", "::", "->", "=>"];

/// The last token is `End`.
pub fn tokenize(sql: &str) -> Result<Vec<Token<'_>>> {
    if u32::try_from(sql.len()).is_err() {
        return Err(error!(Parse, "FAILED_TO_PARSE_TOO_COMPLEX", "The statement is longer than 4 GiB."));
    }
    let mut tokens = Vec::with_capacity(sql.len() / 4 + 1);
    let (mut rest, mut in_hint) = (sql, false);
    loop {
        rest = skip_blanks(rest)?;
        let (kind, length) = if rest.starts_with("/*+") {
            in_hint = true;
            (TokenKind::Symbol, 3)
        } else if in_hint && rest.starts_with("*/") {
            in_hint = false;
            (TokenKind::Symbol, 2)
        } else {
            next_token(rest)
        };
        tokens.push(Token { kind, text: &rest[..length], start: (sql.len() - rest.len()) as u32, link: 0 });
        rest = &rest[length..];
        if kind == TokenKind::End {
            link(&mut tokens);
            return Ok(tokens);
        }
    }
}

fn link(tokens: &mut [Token]) {
    let (mut open, mut markers) = (Vec::new(), 0..);
    for at in 0..tokens.len() {
        match tokens[at].text {
            "(" => {
                tokens[at].link = tokens.len() as u32 - 1;
                open.push(at);
            }
            ")" => open.pop().into_iter().for_each(|start| tokens[start].link = at as u32),
            "?" => tokens[at].link = markers.next().unwrap_or_default(),
            _ => {}
        }
    }
}

fn skip_blanks(mut text: &str) -> Result<&str> {
    loop {
        text = text.trim_start();
        if text.starts_with("--") {
            let ends_line = |(at, _): &(usize, &str)| !text[..*at].ends_with('\\') || text[*at..].starts_with('\r');
            text = text.match_indices(['\n', '\r']).find(ends_line).map_or("", |(at, _)| &text[at..]);
        } else if text.starts_with("/*") && !text.starts_with("/*+") {
            text = skip_comment(text)?;
        } else {
            return Ok(text);
        }
    }
}

/// Comments nest, but a hint inside one does not open a level.
fn skip_comment(text: &str) -> Result<&str> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        match &text.as_bytes()[at..] {
            [] => return Err(error!(Parse, "UNCLOSED_BRACKETED_COMMENT", "A comment is not closed with */.")),
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            [b'/', b'*', rest @ ..] if rest.first() != Some(&b'+') => (at, depth) = (at + 2, depth + 1),
            _ => at += 1,
        }
    }
    Ok(&text[at..])
}

fn next_token(text: &str) -> (TokenKind, usize) {
    let quoted = match text.as_bytes() {
        [] => return (TokenKind::End, 0),
        [b'\'', ..] => quoted_length(text, true).map(|length| (TokenKind::Text, length)),
        [b'"', ..] => quoted_length(text, true).map(|length| (TokenKind::DoubleQuoted, length)),
        [b'`', ..] => quoted_length(text, false).map(|length| (TokenKind::Backquoted, length)),
        [b'r' | b'R', quote @ (b'\'' | b'"'), ..] => text[2..].find(*quote as char).map(|at| (TokenKind::Text, at + 3)),
        _ => None,
    };
    let word = text.find(|c| !is_word_part(c)).unwrap_or(text.len());
    match (quoted, number_length(text.as_bytes())) {
        (Some(token), _) => token,
        (_, number) if number > 0 && number >= word => (TokenKind::Number, number),
        _ if word > 0 => (TokenKind::Word, word),
        _ => {
            let symbol = SYMBOLS.iter().find(|symbol| text.starts_with(**symbol));
            (TokenKind::Symbol, symbol.map_or(text.ceil_char_boundary(1), |symbol| symbol.len()))
        }
    }
}

fn is_word_part(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

/// A doubled quote does not end the token.
fn quoted_length(text: &str, has_escapes: bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    loop {
        match *bytes.get(at)? {
            b'\\' if has_escapes => at += 2,
            byte if byte != bytes[0] => at += 1,
            _ if bytes.get(at + 1) == Some(&bytes[0]) => at += 2,
            _ => return Some(at + 1),
        }
    }
}

/// Zero if no number starts here. `1.x` is `1`, `.` and `x`.
fn number_length(bytes: &[u8]) -> usize {
    let digits = |from: usize| bytes.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
    let whole = digits(0);
    let has_point = bytes.get(whole) == Some(&b'.');
    let mut end = if has_point { whole + 1 + digits(whole + 1) } else { whole };
    if end == usize::from(has_point) {
        return 0;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        let start = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        end = if digits(start) > 0 { start + digits(start) } else { end };
    }
    end += match &bytes[end..] {
        [b'b' | b'B', b'd' | b'D', ..] => 2,
        [b'd' | b'D' | b'f' | b'F', ..] => 1,
        [b'l' | b'L' | b's' | b'S' | b'y' | b'Y', ..] if end == whole => 1,
        _ => 0,
    };
    let runs_on = bytes.get(end).is_some_and(|byte| *byte == b'_' || byte.is_ascii_alphanumeric());
    if has_point && runs_on { whole } else { end }
}

/// The statements of a text in which `;` separates them. A script counts as one.
pub fn split_statements(sql: &str) -> Result<Vec<&str>> {
    let tokens = tokenize(sql)?;
    let (mut statements, mut first, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        let follows = |words| at > 0 && tokens[at - 1].is(words);
        if token.is("BEGIN") && (depth > 0 || at == first) {
            depth += 1;
        } else if token.is("END") && depth > 0 && (follows(";") || follows("BEGIN|END")) {
            depth -= i32::from(!tokens[at + 1].is("IF|CASE|WHILE|LOOP|FOR|REPEAT"));
        } else if (token.is(";") && depth == 0) || token.kind == TokenKind::End {
            if at > first {
                statements.push(sql[tokens[first].start as usize..token.start as usize].trim_end());
            }
            first = at + 1;
        }
    }
    Ok(statements)
}

/// The text between a token's quotes, with doubled quotes made single.
pub fn unquote(token: &str) -> String {
    let quote = &token[..1];
    token[1..token.len() - 1].replace(&quote.repeat(2), quote)
}

/// The value of a string token.
pub fn unescape(token: &str) -> String {
    if token.starts_with(['r', 'R']) {
        return token[2..token.len() - 1].to_owned();
    }
    let quote = token.as_bytes()[0] as char;
    let (mut rest, mut out) = (&token[1..token.len() - 1], String::with_capacity(token.len()));
    while let Some(at) = rest.find(['\\', quote]) {
        out.push_str(&rest[..at]);
        let escaped = &rest[at + 1..];
        rest = &escaped[push_escape(&mut out, escaped)..];
    }
    out + rest
}

/// Appends what the text after a backslash stands for, and returns how many bytes that took.
fn push_escape(out: &mut String, text: &str) -> usize {
    let number = |text: &str, prefix: &str, digits: usize, radix: u32| {
        let digits = text.strip_prefix(prefix)?.get(..digits).filter(|digits| !digits.starts_with('+'))?;
        u32::from_str_radix(digits, radix).ok()
    };
    let code = if let Some(unit) = number(text, "u", 4, 16) {
        match (unit, number(&text[5..], "\\u", 4, 16)) {
            (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => {
                Some((0x10000 + ((unit - 0xD800) << 10) + low - 0xDC00, 11))
            }
            _ => Some((unit, 5)),
        }
    } else {
        let octal = number(text, "", 3, 8).filter(|code| *code < 0o200);
        number(text, "U", 8, 16).map(|code| (code, 9)).or(octal.map(|code| (code, 3)))
    };
    if let Some((code, length)) = code {
        out.push(char::from_u32(code).unwrap_or('?'));
        return length;
    }
    let Some(first) = text.chars().next() else { return 0 };
    match first {
        '0' => out.push('\0'),
        'b' => out.push('\u{8}'),
        'n' => out.push('\n'),
        'r' => out.push('\r'),
        't' => out.push('\t'),
        'Z' => out.push('\u{1A}'),
        // LIKE needs to see these escapes.
        '%' | '_' => out.extend(['\\', first]),
        other => out.push(other),
    }
    first.len_utf8()
}
