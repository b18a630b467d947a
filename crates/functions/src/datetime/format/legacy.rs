//! Reads text as `SimpleDateFormat` does: numbers may have any width, and text after the last field is ignored.

use firesteel_plan::calendar::{CivilDate, MICROS_PER_DAY, NANOS_PER_SECOND};
use firesteel_plan::text::{fraction_nanos, now_micros};
use firesteel_plan::{Error, Result};

use super::fields::{Field, Fields, ParsedDatetime, Zone};
use super::names::{read_name, read_zone_name, strip_ignoring_case};
use super::parse::{OffsetStyle, take_digits, value_of};
use super::pattern::{Run, Token};
use crate::datetime::civil::{first_sunday_week, weekday};

pub fn parse(tokens: &[Token], text: &str, in_files: bool) -> Result<Option<ParsedDatetime>> {
    if tokens.iter().any(|token| matches!(token.letter(), Some(b'W' | b'F'))) {
        return Err(Error::not_built("parsing with the pattern letters W and F"));
    }
    Ok(Reading { in_files, ..Reading::default() }.read_all(tokens, text))
}

#[derive(Default)]
struct Reading {
    fields: Fields,
    in_files: bool,
    is_week_year: bool,
    week: Option<i64>,
    /// From 0 for Monday.
    weekday: Option<i64>,
    /// What the lenient parser of files carries over from fields that are out of range.
    extra_months: i64,
    extra_seconds: i64,
}

impl Reading {
    fn read_all(mut self, tokens: &[Token], mut text: &str) -> Option<ParsedDatetime> {
        let length = text.len();
        for (at, token) in tokens.iter().enumerate() {
            match token {
                Token::Text(literal) => text = text.strip_prefix(literal.as_str())?,
                Token::Field(run) => {
                    text = text.trim_start_matches([' ', '\t']);
                    let abuts = matches!(tokens.get(at + 1), Some(Token::Field(_)));
                    self.read(*run, if abuts { run.count.min(9) } else { 9 }, &mut text)?;
                }
                Token::Open | Token::Close => {}
            }
        }
        (text.len() < length).then_some(self)?.resolve()
    }

    fn read(&mut self, run: Run, most_digits: usize, text: &mut &str) -> Option<()> {
        let name = |text: &mut &str| read_name(text, run.letter, true).or_else(|| read_name(text, run.letter, false));
        let number = |text: &mut &str| take_digits(text, 1, most_digits).map(value_of);
        match run.letter {
            b'z' | b'Z' | b'X' => self.fields.zone = Some(Zone::Offset(read_offset(run, text)?)),
            b'E' => self.weekday = Some(name(text)?),
            b'u' => self.weekday = Some(number(text).filter(|day| (1..=7).contains(day))? - 1),
            b'w' => self.week = Some(number(text).filter(|week| (1..=53).contains(week))?),
            b'G' | b'a' => self.set(run.letter, name(text)?)?,
            b'M' | b'L' if run.count > 2 => self.set(b'M', name(text)? + 1)?,
            b'S' if self.in_files => self.set(b'S', fraction_nanos(take_digits(text, 1, most_digits)?))?,
            b'S' => self.set(b'S', number(text)? * 1_000_000)?,
            b'y' | b'Y' => {
                let digits = take_digits(text, 1, most_digits)?;
                self.is_week_year = run.letter == b'Y';
                let is_short = run.count <= 2 && digits.len() == 2;
                self.set(b'y', if is_short { recent_year(value_of(digits)) } else { value_of(digits) })?;
            }
            letter => self.set(letter, number(text)?)?,
        }
        Some(())
    }

    fn set(&mut self, letter: u8, value: i64) -> Option<()> {
        let value = match letter {
            _ if !self.in_files => value,
            b'M' | b'L' => {
                self.extra_months = value - 1;
                1
            }
            b'd' => self.carry(value, 1, 86_400),
            b'H' => self.carry(value, value.min(23), 3600),
            b'm' => self.carry(value, 0, 60),
            b's' => self.carry(value, 0, 1),
            _ => value,
        };
        let (field, value) = Field::of(letter, value)?;
        self.fields.replace(field, value);
        Some(())
    }

    fn carry(&mut self, value: i64, kept: i64, seconds_each: i64) -> i64 {
        self.extra_seconds = self.extra_seconds.saturating_add((value - kept) * seconds_each);
        kept
    }

    fn resolve(mut self) -> Option<ParsedDatetime> {
        let year = self.fields.year() + self.extra_months.div_euclid(12) as i32;
        self.fields.replace(Field::Year, year);
        self.fields.replace(Field::Era, 1);
        if self.extra_months != 0 {
            self.fields.replace(Field::Month, self.extra_months.rem_euclid(12) as i32 + 1);
        }
        let has_day = self.fields.get(Field::Day).or(self.fields.get(Field::DayOfYear)).is_some();
        if let Some(hour) = self.fields.get(Field::Hour) {
            self.fields.replace(Field::HalfOfDay, hour / 12);
        }
        // Dates before 15 October 1582 are Julian, and move to the next day that the Gregorian calendar has.
        match (year, self.fields.get(Field::Month), self.fields.get(Field::Day)) {
            (1582, Some(10), Some(5..15)) => return None,
            (..1582, Some(2), Some(29)) if year % 4 == 0 => {
                self.fields.replace(Field::Day, 28);
                self.extra_seconds += 86_400;
            }
            _ => {}
        }
        let mut parsed = ParsedDatetime { is_legacy: true, ..self.fields.resolve()? };
        let seconds = parsed.nanos_of_day / NANOS_PER_SECOND + self.extra_seconds;
        parsed.days += seconds.div_euclid(86_400);
        parsed.nanos_of_day = seconds.rem_euclid(86_400) * NANOS_PER_SECOND + parsed.nanos_of_day % NANOS_PER_SECOND;
        let actual_weekday = i64::from(weekday(parsed.days.try_into().ok()?));
        if self.is_week_year || (self.week.is_some() && !has_day) {
            let days_after_sunday = self.weekday.map_or(0, |day| (day + 1) % 7);
            parsed.days = first_sunday_week(year) + (self.week.unwrap_or(1) - 1) * 7 + days_after_sunday;
        } else if let Some(day) = self.weekday.filter(|day| *day != actual_weekday) {
            if has_day {
                return self.in_files.then_some(parsed);
            }
            parsed.days += (day - actual_weekday).rem_euclid(7);
        }
        Some(parsed)
    }
}

/// The year with these last two digits, from 80 years ago to 20 years ahead.
fn recent_year(last_digits: i64) -> i64 {
    let start = i64::from(CivilDate::from_days((now_micros() / MICROS_PER_DAY) as i32).year) - 80;
    start + (last_digits - start).rem_euclid(100)
}

fn read_offset(run: Run, text: &mut &str) -> Option<i32> {
    if run.letter == b'X' {
        let Some(rest) = text.strip_prefix('Z') else {
            let style = OffsetStyle::of(run.count);
            return OffsetStyle { parts: (style.parts.0, style.parts.0), ..style }.read(text);
        };
        *text = rest;
        return Some(0);
    }
    if let Some(rest) = strip_ignoring_case(text, "GMT").filter(|rest| rest.starts_with(['+', '-'])) {
        *text = rest;
        return OffsetStyle { parts: (2, 2), ..OffsetStyle::SHORT }.read(text);
    }
    let name = read_zone_name(text, true).or_else(|| read_zone_name(text, false));
    name.map(|(offset, _)| offset).or_else(|| OffsetStyle::of(2).read(text))
}
