//! Interval literals.

use firesteel_plan::calendar::MICROS_PER_DAY;
use firesteel_plan::text::{CalendarInterval, parse_calendar_interval, parse_interval};
use firesteel_plan::types::IntervalUnit::{self, Day, Hour, Minute, Month, Second, Year};
use firesteel_plan::{DataType, Error, ErrorClass, Result, Value, error, fail};
use itertools::Itertools;

use super::Parser;
use crate::lexer::TokenKind;
use crate::{Kind, Term};

/// The field that each unit of a list counts towards.
const UNITS: [(&str, IntervalUnit); 10] = [
    ("year", Year),
    ("month", Month),
    ("week", Day),
    ("day", Day),
    ("hour", Hour),
    ("minute", Minute),
    ("second", Second),
    ("millisecond", Second),
    ("microsecond", Second),
    ("nanosecond", Second),
];

fn field_of(word: &str) -> Option<IntervalUnit> {
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(singular)).map(|(_, unit)| *unit)
}

impl Parser<'_> {
    /// Whether a value and a unit lie `ahead`.
    pub(super) fn is_interval_part(&self, ahead: usize) -> bool {
        let value = ahead + usize::from(self.peek(ahead).is("+") || self.peek(ahead).is("-"));
        let is_number = self.peek(value).kind == TokenKind::Number;
        let length = if is_number { 1 } else { self.string_length(value).max(self.marker_length(value)) };
        length > 0 && field_of(self.peek(value + length).text).is_some()
    }

    /// YEAR, MONTH, DAY, HOUR, MINUTE or SECOND.
    pub(super) fn interval_field(&mut self) -> Option<IntervalUnit> {
        [Year, Month, Day, Hour, Minute, Second].into_iter().find(|unit| self.eat(unit.name()))
    }

    /// What follows the word INTERVAL.
    pub(super) fn interval(&mut self) -> Result<Term> {
        let mut units = String::new();
        while self.is_interval_part(0) {
            let negated = self.choose(&[("-", true), ("+", false)]) == Some(true);
            let is_text = self.at_string();
            let value = match self.peek(0).kind {
                TokenKind::Number => self.advance().text.to_owned(),
                _ if is_text => self.string()?,
                _ => self.integer::<i64>()?.to_string(),
            };
            let value = match value.strip_prefix('-') {
                Some(positive) if negated => positive.to_owned(),
                None if negated => format!("-{}", value.trim_start_matches('+')),
                _ => value,
            };
            if self.peek(1).is("TO") {
                if !is_text {
                    fail!(Parse, "_LEGACY_ERROR_TEMP_0027", "The value of an interval with TO must be a string.");
                }
                let interval = self.interval_of_range(&value)?;
                if !units.is_empty() || self.is_interval_part(0) {
                    fail!(Parse, "_LEGACY_ERROR_TEMP_0024", "An interval with TO cannot have further units.");
                }
                return Ok(interval);
            }
            if value.contains(|c: char| c.is_ascii_alphabetic()) {
                fail!(
                    Parse,
                    "_LEGACY_ERROR_TEMP_0026",
                    "An interval's value must be a number: {value}.",
                    value = value
                );
            }
            units += &format!(" {value} {}", self.advance().text);
        }
        self.interval_of_units(parse_calendar_interval(&units)?, &units)
    }

    fn interval_of_range(&mut self, value: &str) -> Result<Term> {
        let first = self.interval_field().ok_or_else(|| self.unexpected())?;
        self.expect("TO")?;
        let last = self.interval_field().ok_or_else(|| self.unexpected())?;
        if first >= last || (first < Day) != (last < Day) {
            fail!(
                Parse,
                "INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION",
                "'{input}' cannot be an interval from {from} to {to}.",
                input = value,
                from = first.name().to_uppercase(),
                to = last.name().to_uppercase()
            );
        }
        let amount = parse_interval(value, first, last).map_err(as_parse_error)?;
        let interval = if first < Day {
            CalendarInterval { months: amount as i32, ..Default::default() }
        } else {
            CalendarInterval { months: 0, days: (amount / MICROS_PER_DAY) as i32, micros: amount % MICROS_PER_DAY }
        };
        self.interval_literal(interval, first, last)
    }

    /// Types an interval by the units that `text` names.
    pub(super) fn interval_of_units(&self, interval: CalendarInterval, text: &str) -> Result<Term> {
        let fields = text.split(|c: char| c <= ' ').filter_map(field_of);
        let (first, last) = fields.minmax().into_option().unwrap_or((Second, Second));
        self.interval_literal(interval, first, last)
    }

    fn interval_literal(&self, interval: CalendarInterval, first: IntervalUnit, last: IntervalUnit) -> Result<Term> {
        let CalendarInterval { months, days, micros } = interval;
        let literal = if self.settings.flag("spark.sql.legacy.interval.enabled", false) {
            Kind::Literal(Value::Interval { months, days, micros }, DataType::CalendarInterval)
        } else if last < Day {
            Kind::Literal(months.into(), DataType::YearMonth(first, last))
        } else if first >= Day {
            let total = i64::try_from(i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(micros));
            let total = total.map_err(|_| {
                error!(Arithmetic, "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The interval is too long.")
            })?;
            Kind::Literal(total.into(), DataType::DayTime(first, last))
        } else {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0029", "An interval cannot have both year-month and day-time units.");
        };
        Ok(Term::leaf(literal))
    }
}

fn as_parse_error(mut error: Error) -> Error {
    error.class = ErrorClass::Parse;
    if error.condition.is_empty() {
        error.condition = "_LEGACY_ERROR_TEMP_0063".to_owned();
    }
    error
}
