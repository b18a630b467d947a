//! Reads text as a strict, case-insensitive `DateTimeFormatter` does.

use firesteel_plan::TimeZone;
use firesteel_plan::text::fraction_nanos;

use super::fields::{Field, Fields, ParsedDatetime, Zone};
use super::names::{read_name, read_zone_id, read_zone_name, strip_ignoring_case};
use super::pattern::{Run, Token};

pub fn parse(tokens: &[Token], mut text: &str) -> Option<ParsedDatetime> {
    let mut reading = Reading::default();
    // For each open section, the state to go back to if it does not match.
    let mut sections = Vec::new();
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        let matched = match token {
            Token::Text(literal) => strip_ignoring_case(text, literal).map(|rest| text = rest),
            Token::Field(run) => reading.read(*run, &mut text),
            Token::Open => {
                sections.push((text, reading.clone()));
                Some(())
            }
            Token::Close => sections.pop().map(drop),
        };
        if matched.is_none() {
            (text, reading) = sections.pop()?;
            skip_section(&mut tokens);
        }
    }
    (text.is_empty() && !reading.is_out_of_range).then_some(reading.fields)?.resolve()
}

fn skip_section(tokens: &mut std::slice::Iter<Token>) {
    let mut depth = 1;
    while depth > 0 {
        match tokens.next() {
            Some(Token::Open) => depth += 1,
            Some(Token::Close) | None => depth -= 1,
            Some(_) => {}
        }
    }
}

#[derive(Clone, Default)]
struct Reading {
    fields: Fields,
    /// A value out of range still matches its section, and spoils the whole text.
    is_out_of_range: bool,
}

impl Reading {
    fn read(&mut self, run: Run, text: &mut &str) -> Option<()> {
        let value = match (run.letter, run.digits()) {
            (b'S', _) => fraction_nanos(take_digits(text, 1, run.count)?),
            (b'y' | b'u', Some((2, 2))) => 2000 + read_number(run, (2, 2), text)?,
            (_, Some(widths)) => read_number(run, widths, text)?,
            (b'M' | b'L', _) => read_name(text, run.letter, run.count == 4)? + 1,
            (b'G' | b'a', _) => read_name(text, run.letter, run.count == 4)?,
            _ => {
                let zone = read_zone(run, text)?;
                // A region outranks an offset.
                if !matches!(self.fields.zone, Some(Zone::Region(_))) {
                    self.fields.zone = Some(zone);
                }
                return Some(());
            }
        };
        match Field::of(run.letter, value) {
            Some((field, value)) => self.fields.replace(field, value).is_none_or(|old| old == value).then_some(()),
            None => {
                self.is_out_of_range = true;
                Some(())
            }
        }
    }
}

pub fn take_digits<'a>(text: &mut &'a str, fewest: usize, most: usize) -> Option<&'a str> {
    let (digits, rest) = text.split_at(text.bytes().take(most).take_while(u8::is_ascii_digit).count());
    (digits.len() >= fewest).then(|| {
        *text = rest;
        digits
    })
}

/// The value of at most 18 digits.
pub fn value_of(digits: &str) -> i64 {
    digits.bytes().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'))
}

fn read_number(run: Run, (fewest, most): (usize, usize), text: &mut &str) -> Option<i64> {
    if most <= 3 {
        return take_digits(text, fewest, most).map(value_of);
    }
    let sign = text.bytes().next().filter(|sign| matches!(sign, b'+' | b'-'));
    *text = &text[usize::from(sign.is_some())..];
    let available = text.bytes().take(most + run.reserved).take_while(u8::is_ascii_digit).count();
    let digits = take_digits(text, fewest, available.saturating_sub(run.reserved).max(fewest))?;
    // From four letters on, a year has a plus exactly when it is wider than the pattern.
    let needs_plus = fewest >= 4 && digits.len() > fewest;
    match sign {
        Some(b'-') => Some(-value_of(digits)).filter(|value| *value != 0),
        _ => (sign.is_some() == needs_plus).then(|| value_of(digits)),
    }
}

fn read_zone(run: Run, text: &mut &str) -> Option<Zone> {
    let style = match (run.letter, run.count) {
        (b'V', _) => return read_zone_id(text),
        (b'z', count) => {
            return read_zone_id(text)
                .or_else(|| Some(Zone::Region(TimeZone::parse(read_zone_name(text, count == 4)?.1).ok()?)));
        }
        (b'O', _) | (b'Z', 4) => {
            *text = strip_ignoring_case(text, "GMT")?;
            let style = if run.count == 4 { OffsetStyle::of(5) } else { OffsetStyle::SHORT };
            return Some(Zone::Offset(if text.starts_with(['+', '-']) { style.read(text)? } else { 0 }));
        }
        (b'Z', ..=3) => OffsetStyle::of(2),
        (_, count) => OffsetStyle::of(count),
    };
    if matches!((run.letter, run.count), (b'X', _) | (b'Z', 5))
        && let Some(rest) = strip_ignoring_case(text, "Z")
    {
        *text = rest;
        return Some(Zone::Offset(0));
    }
    style.read(text).map(Zone::Offset)
}

/// How hours, minutes and seconds make up an offset.
#[derive(Clone, Copy)]
pub struct OffsetStyle {
    pub separator: &'static str,
    pub hour_digits: usize,
    /// Parts that are always there, and parts that can be.
    pub parts: (usize, usize),
}

impl OffsetStyle {
    /// `+8` or `+5:30`.
    pub const SHORT: Self = Self { separator: ":", hour_digits: 1, parts: (1, 3) };

    /// The style of one to five `X`.
    pub fn of(count: usize) -> Self {
        let parts = (if count == 1 { 1 } else { 2 }, if count > 3 { 3 } else { 2 });
        Self { separator: if matches!(count, 3 | 5) { ":" } else { "" }, hour_digits: 2, parts }
    }

    pub fn read(self, text: &mut &str) -> Option<i32> {
        let mut rest = text.strip_prefix(['+', '-'])?;
        let mut seconds = value_of(take_digits(&mut rest, self.hour_digits, 2)?) * 3600;
        for (part, length) in [(2, 60), (3, 1)].into_iter().take(self.parts.1 - 1) {
            let next = rest.strip_prefix(self.separator).and_then(|mut after| {
                Some((Some(value_of(take_digits(&mut after, 2, 2)?)).filter(|value| *value < 60)?, after))
            });
            match next {
                Some((value, after)) => (seconds, rest) = (seconds + value * length, after),
                None if part <= self.parts.0 => return None,
                None => break,
            }
        }
        let sign = if text.starts_with('-') { -1 } else { 1 };
        *text = rest;
        (seconds <= 18 * 3600).then_some(sign * seconds as i32)
    }
}
