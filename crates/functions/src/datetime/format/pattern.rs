//! Splits a pattern into tokens, and checks it.

use firesteel_plan::text::quote_string;
use firesteel_plan::{Error, Result, error};

use super::POLICY;

const GUIDE: &str = "https://spark.apache.org/docs/latest";

#[derive(Clone, Debug)]
pub enum Token {
    Text(String),
    Field(Run),
    /// `[`: what follows, up to the matching `Close`, may be missing from parsed text.
    Open,
    Close,
}

/// A repeated pattern letter.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub letter: u8,
    pub count: usize,
    /// Digits that a number must leave for the fixed-width numbers that directly follow it.
    pub reserved: usize,
}

impl Run {
    /// The fewest and most digits, if the field is a number.
    pub fn digits(self) -> Option<(usize, usize)> {
        match (self.letter, self.count) {
            (b'y' | b'u', 2) => Some((2, 2)),
            (b'y' | b'u' | b'g', count) => Some((count, 18)),
            (b'D', 2) => Some((2, 3)),
            (b'M' | b'L' | b'q' | b'Q', 3..) => None,
            (letter, 1) if b"MLqQdDFHhKkms".contains(&letter) => Some((1, 18)),
            (letter, count) if b"MLqQdDHhKkms".contains(&letter) => Some((count, count)),
            (b'S', 1) => Some((1, 1)),
            _ => None,
        }
    }
}

impl Token {
    pub fn letter(&self) -> Option<u8> {
        if let Self::Field(run) = self { Some(run.letter) } else { None }
    }
}

/// The tokens, and whether the quotes and brackets are well formed.
fn split(pattern: &str, has_sections: bool) -> (Vec<Token>, bool) {
    let (mut tokens, mut is_quoted, mut depth, mut is_valid) = (Vec::new(), false, 0, true);
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\'' if chars.next_if_eq(&'\'').is_none() => is_quoted = !is_quoted,
            'a'..='z' | 'A'..='Z' if !is_quoted => {
                let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
                tokens.push(Token::Field(Run { letter: c as u8, count, reserved: 0 }));
            }
            '[' | ']' | '{' | '}' | '#' if !is_quoted && has_sections => {
                depth += if c == '[' { 1 } else { -1 };
                is_valid &= depth >= 0 && matches!(c, '[' | ']');
                tokens.push(if c == '[' { Token::Open } else { Token::Close });
            }
            _ => match tokens.last_mut() {
                Some(Token::Text(text)) => text.push(c),
                _ => tokens.push(Token::Text(c.into())),
            },
        }
    }
    tokens.extend((0..depth).map(|_| Token::Close));
    (tokens, is_valid && !is_quoted)
}

fn runs(tokens: &[Token]) -> impl Iterator<Item = Run> {
    tokens.iter().filter_map(|token| if let Token::Field(run) = token { Some(*run) } else { None })
}

/// `None` unless `SimpleDateFormat` accepts the pattern.
pub fn legacy(pattern: &str) -> Option<Vec<Token>> {
    let (tokens, is_valid) = split(pattern, false);
    let is_known = |run: Run| b"GyMdkHmsSEDFwWahKzZYuL".contains(&run.letter) || (run.letter == b'X' && run.count < 4);
    (is_valid && runs(&tokens).all(is_known)).then_some(tokens)
}

/// In the result, `u` is the signed year: what `y` means unless the pattern has an era.
pub fn modern(pattern: &str, is_parsing: bool) -> Result<Vec<Token>> {
    let (mut tokens, is_valid) = split(pattern, true);
    if let Some(error) = fault(pattern, &tokens, is_parsing).or_else(|| (!is_valid).then(|| unrecognized(pattern))) {
        return Err(if legacy(pattern).is_some() { legacy_only(pattern) } else { error });
    }
    let has_era = runs(&tokens).any(|run| run.letter == b'G');
    // `None` once a number of variable width has cut off the fixed ones from what comes before them.
    let mut reserved = Some(0);
    for token in tokens.iter_mut().rev() {
        let Token::Field(run) = token else {
            reserved = Some(0);
            continue;
        };
        if run.letter == b'y' && !has_era {
            run.letter = b'u';
        }
        run.reserved = reserved.unwrap_or(0);
        reserved = match run.digits() {
            Some((fewest, most)) => reserved.filter(|_| fewest == most).map(|digits| digits + most),
            None => Some(0),
        };
    }
    Ok(tokens)
}

fn fault(pattern: &str, tokens: &[Token], is_parsing: bool) -> Option<Error> {
    let find = |letters: &[u8]| runs(tokens).find(|run| letters.contains(&run.letter)).map(|run| run.letter as char);
    if let Some(c) = find(b"YWwuec") {
        return Some(error!(
            IllegalArgument,
            "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN",
            "The week-based pattern letter {c} was dropped in Spark 3. Use EXTRACT instead.",
            c = c
        ));
    }
    if let Some(c) = find(if is_parsing { b"ABnNpEFqQ" } else { b"ABnNp" }) {
        return Some(error!(
            IllegalArgument,
            "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER",
            "The letter {c} cannot be used in the pattern {pattern}.",
            c = c,
            pattern = pattern
        ));
    }
    let is_too_long =
        |run: &Run| (b"GMLEQq".contains(&run.letter) && run.count > 4) || (run.letter, run.count.min(7)) == (b'y', 7);
    if let Some(run) = runs(tokens).find(is_too_long) {
        let letters = (run.letter as char).to_string().repeat(run.count.min(if run.letter == b'y' { 7 } else { 5 }));
        return Some(error!(
            IllegalArgument,
            "INVALID_DATETIME_PATTERN.LENGTH",
            "{pattern} repeats a pattern letter too often.",
            pattern = letters
        ));
    }
    let is_known = |run: Run| match run.letter {
        b'G' | b'M' | b'L' | b'E' | b'Q' | b'q' | b'y' => true,
        b'a' | b'F' => run.count == 1,
        b'd' | b'h' | b'H' | b'k' | b'K' | b'm' | b's' => run.count <= 2,
        b'D' => run.count <= 3,
        b'z' => run.count <= 4,
        b'Z' | b'X' | b'x' => run.count <= 5,
        b'S' | b'g' => run.count <= 9,
        b'V' => run.count == 2,
        b'O' => matches!(run.count, 1 | 4),
        _ => false,
    };
    (!runs(tokens).all(is_known)).then(|| unrecognized(pattern))
}

pub fn unrecognized(pattern: &str) -> Error {
    error!(
        Runtime,
        "INVALID_DATETIME_PATTERN.WITH_SUGGESTION",
        "{pattern} is not a datetime pattern. The letters are listed at {docroot}/sql-ref-datetime-pattern.html.",
        pattern = quote_string(pattern),
        docroot = GUIDE
    )
}

fn legacy_only(pattern: &str) -> Error {
    error!(
        Upgrade,
        "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
        "Only Spark 2 knows the pattern {pattern}. Set {config} to LEGACY, or rewrite it by {docroot}/sql-ref-datetime-pattern.html.",
        pattern = quote_string(pattern),
        config = format!("\"{POLICY}\""),
        docroot = GUIDE
    )
}
