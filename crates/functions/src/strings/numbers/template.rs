//! The templates of `to_number` and `to_char`, such as `S$9,999.00`.

use firesteel_plan::text::quote_string;
use firesteel_plan::{DataType, Result, fail};
use itertools::Itertools;

use super::Digits;

#[derive(Clone, PartialEq, Eq)]
enum Token {
    /// Runs of `0` and `9`, with separators between them.
    Digits(Vec<Group>),
    Point,
    Dollar,
    /// `S`.
    Sign,
    /// `MI`.
    Minus,
    /// The start that `PR` implies.
    Open,
    /// `PR`.
    Close,
    Invalid(char),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Group {
    width: usize,
    /// It starts with `0`, so all its places are filled.
    is_exact: bool,
}

pub struct Template {
    tokens: Vec<Token>,
    whole_digits: usize,
    scale: usize,
}

fn tokenize(mut format: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(c) = format.chars().next() {
        let run = format.find(|c| !"09,G".contains(c)).unwrap_or(format.len());
        let group = |places: &str| Group { width: places.len(), is_exact: places.starts_with('0') };
        let (token, length) = match c {
            _ if run > 0 => (Token::Digits(format[..run].split([',', 'G']).map(group).collect()), run),
            '.' | 'D' => (Token::Point, 1),
            '$' => (Token::Dollar, 1),
            'S' => (Token::Sign, 1),
            _ if format.starts_with("MI") => (Token::Minus, 2),
            _ if format.starts_with("PR") => (Token::Close, 2),
            _ => (Token::Invalid(c), c.len_utf8()),
        };
        tokens.push(token);
        format = &format[length..];
    }
    if tokens.contains(&Token::Close) {
        tokens.insert(0, Token::Open);
    }
    tokens
}

fn groups(tokens: &[Token]) -> impl Iterator<Item = &Group> {
    tokens.iter().flat_map(|token| if let Token::Digits(groups) = token { &groups[..] } else { &[] })
}

impl Token {
    fn describe(&self) -> String {
        let name = match self {
            Self::Digits(_) => "digit sequence",
            Self::Point => ". or D",
            Self::Dollar => "$",
            Self::Sign => "S",
            Self::Minus => "MI",
            Self::Open | Self::Close => "PR",
            Self::Invalid(c) => return format!("character '{c}''"),
        };
        name.to_owned()
    }

    /// The places that it may take, in the order `< sign $ digits . digits $ sign >`.
    fn places(&self) -> &'static [u8] {
        match self {
            Self::Open => &[1],
            Self::Sign | Self::Minus => &[2, 8],
            Self::Dollar => &[3, 7],
            Self::Digits(_) => &[4, 6],
            Self::Point => &[5],
            Self::Close => &[9],
            Self::Invalid(_) => &[],
        }
    }
}

/// The condition and the reason, for faults that name no token.
fn layout_fault(tokens: &[Token], point: usize) -> Option<(&'static str, &'static str)> {
    let dollar = tokens.iter().position(|token| *token == Token::Dollar).unwrap_or(0);
    let has_separator = |token: &Token| matches!(token, Token::Digits(groups) if groups.len() > 1);
    let faults = [
        (tokens.is_empty(), "EMPTY", "it is empty"),
        (groups(tokens).next().is_none(), "WRONG_NUM_DIGIT", "it has no 0 or 9"),
        (groups(&tokens[..dollar]).next().is_some(), "CUR_MUST_BEFORE_DIGIT", "$ must precede the digits"),
        (point < dollar, "CUR_MUST_BEFORE_DEC", "$ must precede the point"),
        (
            groups(&tokens[..point]).any(|group| group.width == 0),
            "CONT_THOUSANDS_SEPS",
            "a separator needs digits on both sides",
        ),
        (tokens[point..].iter().any(has_separator), "THOUSANDS_SEPS_MUST_BEFORE_DEC", "a separator follows the point"),
    ];
    faults.into_iter().find(|(applies, ..)| *applies).map(|(_, condition, reason)| (condition, reason))
}

impl Template {
    pub fn parse(format: &str) -> Result<Self> {
        let format = format.to_uppercase();
        let (tokens, format) = (tokenize(&format), quote_string(&format));
        let point = tokens.iter().position(|token| *token == Token::Point).unwrap_or(tokens.len());
        if let Some((condition, reason)) = layout_fault(&tokens, point) {
            let mut error = firesteel_plan::error!(
                Analysis,
                &format!("INVALID_FORMAT.{condition}"),
                "The format {format} is invalid: ",
                format = format
            );
            error.message += &format!("{reason}.");
            return Err(error);
        }
        let unique = [Token::Point, Token::Sign, Token::Minus, Token::Dollar, Token::Close];
        if let Some(token) = unique.iter().find(|unique| tokens.iter().filter(|token| token == unique).count() > 1) {
            fail!(
                Analysis,
                "INVALID_FORMAT.WRONG_NUM_TOKEN",
                "The format {format} has more than one {token}.",
                format = format,
                token = token.describe()
            );
        }
        let mut reached = 0;
        for token in &tokens {
            let Some(place) = token.places().iter().find(|place| **place > reached) else {
                fail!(
                    Analysis,
                    "INVALID_FORMAT.UNEXPECTED_TOKEN",
                    "The format {format} has a misplaced {token}.",
                    format = format,
                    token = token.describe()
                );
            };
            reached = *place;
        }
        let width = |tokens| groups(tokens).map(|group| group.width).sum();
        Ok(Self { whole_digits: width(&tokens[..point]), scale: width(&tokens[point..]), tokens })
    }

    /// The type that holds whatever the template can read.
    pub fn data_type(&self) -> Result<DataType> {
        let precision = self.whole_digits + self.scale;
        if precision > DataType::MAX_PRECISION.into() {
            fail!(
                Arithmetic,
                "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
                "The format has {precision} digits, and a decimal has at most {maxPrecision}.",
                precision = precision,
                maxPrecision = DataType::MAX_PRECISION,
            );
        }
        Ok(DataType::Decimal(precision as u8, self.scale as u8))
    }

    /// The unscaled value in [`Self::data_type`], if `text` fits the template.
    pub fn read(&self, mut text: &str) -> Option<i128> {
        let (mut whole, mut fraction) = ("", "");
        let (mut is_negative, mut is_open, mut after_point) = (false, false, false);
        for token in &self.tokens {
            let mut eat = |c: char| text.strip_prefix(c).inspect(|rest| text = rest).is_some();
            match token {
                Token::Point => after_point = eat('.'),
                Token::Dollar => eat('$').then_some(())?,
                Token::Sign if eat('+') => {}
                Token::Sign | Token::Minus => is_negative ^= eat('-'),
                Token::Open => is_open = eat('<'),
                Token::Close => (eat('>') == is_open).then_some(())?,
                Token::Digits(groups) => {
                    let is_fraction = self.scale > 0 && groups_are_last(&self.tokens, token);
                    let end =
                        text.find(|c: char| !(c.is_ascii_digit() || c.is_whitespace() || (c == ',' && !is_fraction)));
                    let (digits, rest) = text.split_at(end.unwrap_or(text.len()));
                    let fits = if is_fraction {
                        count_digits(digits) <= if after_point { self.scale } else { 0 }
                    } else {
                        fills(digits, groups)
                    };
                    fits.then_some(())?;
                    *if is_fraction { &mut fraction } else { &mut whole } = digits;
                    text = rest;
                }
                Token::Invalid(_) => return None,
            }
        }
        let digits =
            whole.bytes().chain(fraction.bytes()).filter(u8::is_ascii_digit).map(|digit| i128::from(digit - b'0'));
        let unscaled = digits.reduce(|number, digit| number * 10 + digit)?
            * 10i128.pow((self.scale - count_digits(fraction)) as u32);
        text.is_empty().then_some(if is_negative != is_open { -unscaled } else { unscaled })
    }

    /// A number with too many digits on either side of the point shows as `#` in each place.
    pub fn write(&self, out: &mut String, unscaled: i128, scale: u8) {
        let (digits, is_negative) = (Digits::of_decimal(unscaled, scale), unscaled < 0);
        let overflows =
            digits.whole_digits() > self.whole_digits as i32 || digits.fraction_digits() > self.scale as i32;
        let mut power = self.whole_digits as i32;
        for token in &self.tokens {
            match token {
                Token::Digits(groups) => {
                    for (position, group) in groups.iter().with_position() {
                        for _ in 0..group.width {
                            power -= 1;
                            let is_shown = group.is_exact || power < digits.whole_digits().max(0);
                            write_or_pad(
                                out,
                                if overflows { Some('#') } else { is_shown.then(|| digits.digit(power)) },
                            );
                        }
                        if !position.is_last() {
                            write_or_pad(out, out.ends_with(|c: char| c.is_ascii_digit()).then_some(','));
                        }
                    }
                }
                Token::Point => {
                    replace_last(out, ' ', '0');
                    out.push('.');
                }
                Token::Dollar => out.push('$'),
                Token::Sign | Token::Minus if is_negative => write_sign(out, '-'),
                Token::Sign => write_sign(out, '+'),
                Token::Minus => out.push(' '),
                Token::Open => out.extend(is_negative.then_some('<')),
                Token::Close if is_negative => write_sign(out, '>'),
                Token::Close => {
                    replace_last(out, '.', ' ');
                    out.push_str("  ");
                }
                Token::Invalid(_) => {}
            }
        }
        replace_last(out, '.', ' ');
    }
}

/// Whether `token` is the last run of digits among `tokens`.
fn groups_are_last(tokens: &[Token], token: &Token) -> bool {
    tokens.iter().rfind(|other| matches!(other, Token::Digits(_))).is_some_and(|last| std::ptr::eq(last, token))
}

fn count_digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether the comma-separated digits of `text` fit `groups`, matched from the right.
fn fills(text: &str, groups: &[Group]) -> bool {
    let mut counts = text.rsplit(',').map(count_digits);
    let fits = |group: &Group| {
        let count = counts.next().unwrap_or(0);
        count == group.width || (count < group.width && !group.is_exact)
    };
    groups.iter().rev().all(fits) && counts.next().is_none()
}

fn replace_last(out: &mut String, old: char, new: char) {
    if out.ends_with(old) {
        out.pop();
        out.push(new);
    }
}

/// Padding goes before a leading sign, so that the sign stays next to the digits.
fn write_or_pad(out: &mut String, c: Option<char>) {
    match c {
        Some(c) => out.push(c),
        None => out.insert(out.len() - usize::from(out.ends_with(['+', '-', '<'])), ' '),
    }
}

/// A sign goes before trailing padding, which a point with no digits after it becomes.
fn write_sign(out: &mut String, sign: char) {
    replace_last(out, '.', ' ');
    out.insert(out.trim_end_matches(' ').len(), sign);
}
