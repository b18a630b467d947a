//! Intervals from text: the SQL standard's forms, such as `1 02:03`, and lists of units, such as `1 day 2 hours`.

use super::parse_datetime::{Cursor, fraction_nanos, trim_blanks};
use crate::calendar::{MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::types::IntervalUnit::{self, Day, Month, Second};
use crate::{Error, Result, error, fail};

/// Months or microseconds, from `[+-]1-2` or `INTERVAL [+-]'[+-]1-2' YEAR TO MONTH` with exactly the given units.
///
/// A day-time field that is out of range gives an error with no condition.
pub fn parse_interval(text: &str, first: IntervalUnit, last: IntervalUnit) -> Result<i64> {
    let trimmed = trim_blanks(text);
    let (outer_sign, body) = unwrap_literal(trimmed, first, last).unwrap_or((1, trimmed));
    let mut cursor = Cursor(body);
    let sign = outer_sign * cursor.sign();
    let mismatch = || mismatch(text, first, last);
    let (mut amount, mut out_of_range) = (0i128, None);
    for unit in first.through(last) {
        if unit != first {
            cursor.expect(unit.separator().as_bytes()[0]).ok_or_else(mismatch)?;
        }
        let most_digits = if unit == first || unit == Month { [30, 30, 9, 10, 12, 13][unit as usize] } else { 2 };
        let digits = Some(cursor.digits()).filter(|digits| digits.len() <= most_digits);
        let count: i128 = digits.and_then(|digits| digits.parse().ok()).ok_or_else(mismatch)?;
        let most = if unit == first { i64::MAX / unit.length() } else { [0, 11, 0, 23, 59, 59][unit as usize] };
        if count > most.into() {
            out_of_range = out_of_range.or(Some((unit, count)));
        }
        amount += count * i128::from(unit.length());
    }
    if last == Second && cursor.eat(b'.') {
        let digits = Some(cursor.digits()).filter(|digits| (1..=9).contains(&digits.len())).ok_or_else(mismatch)?;
        amount += i128::from(fraction_nanos(digits) / 1000);
    }
    if !cursor.0.is_empty() {
        return Err(mismatch());
    }
    let amount = i64::try_from(amount * i128::from(sign)).ok();
    match (out_of_range, amount) {
        (Some((unit, count)), _) if first >= Day => {
            let unit = unit.name();
            fail!(IllegalArgument, "", "The {unit} {count} of an interval is out of range.", unit = unit, count = count)
        }
        (None, Some(amount)) if first >= Day || i32::try_from(amount).is_ok() => Ok(amount),
        _ => fail!(
            IllegalArgument,
            "INVALID_INTERVAL_FORMAT.INTERVAL_PARSING",
            "'{input}' is out of range for a {interval} interval.",
            input = text,
            interval = family(first)
        ),
    }
}

fn family(unit: IntervalUnit) -> &'static str {
    if unit >= Day { "day-time" } else { "year-month" }
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split_at_checked(word.len()).filter(|(head, _)| head.eq_ignore_ascii_case(word)).map(|(_, rest)| rest)
}

/// The outer sign and the quoted part of a whole literal.
fn unwrap_literal(text: &str, first: IntervalUnit, last: IntervalUnit) -> Option<(i32, &str)> {
    let mut cursor = Cursor(strip_word(text, "interval")?.strip_prefix(char::is_whitespace)?.trim_start());
    let sign = cursor.sign();
    cursor.expect(b'\'')?;
    let (body, units) = cursor.0.split_once('\'')?;
    let mut words = units.strip_prefix(char::is_whitespace)?.split_whitespace();
    let expected = &[first.name(), "to", last.name()][..if first == last { 1 } else { 3 }];
    let matches = expected.iter().all(|name| words.next().is_some_and(|word| word.eq_ignore_ascii_case(name)));
    (matches && words.next().is_none()).then_some((sign, body))
}

#[cold]
fn mismatch(text: &str, first: IntervalUnit, last: IntervalUnit) -> Error {
    let mut form = String::from("[+|-]");
    for unit in first.through(last) {
        form += if unit == first { "" } else { unit.separator() };
        form += ["y", "m", "d", "h", "m", "s.n"][unit as usize];
    }
    let units = if first == last { first.name().to_owned() } else { format!("{} to {}", first.name(), last.name()) };
    let forms = format!("`{form}`, `INTERVAL [+|-]'{form}' {}`", units.to_uppercase());
    let notice = if first >= Day { "_WITH_NOTICE" } else { "" };
    error!(
        IllegalArgument,
        &format!("INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING{notice}"),
        "'{input}' is not an {typeName}. Write it in one of these forms: {supportedFormat}.",
        input = text,
        typeName = format!("interval {units}"),
        supportedFormat = forms
    )
    .with("intervalStr", family(first))
}

/// The sum of a list of units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CalendarInterval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

/// Each name with its length in months, days and microseconds.
const UNITS: [(&str, i64, i64, i64); 9] = [
    ("year", 12, 0, 0),
    ("month", 1, 0, 0),
    ("week", 0, 7, 0),
    ("day", 0, 1, 0),
    ("hour", 0, 0, MICROS_PER_HOUR),
    ("minute", 0, 0, MICROS_PER_MINUTE),
    ("second", 0, 0, MICROS_PER_SECOND),
    ("millisecond", 0, 0, 1000),
    ("microsecond", 0, 0, 1),
];

/// Reads `[interval] 1 year -2 days 3.5 seconds`.
pub fn parse_calendar_interval(text: &str) -> Result<CalendarInterval> {
    add_units(text).map_err(|Fault(condition, parameter, word)| {
        let condition = format!("INVALID_INTERVAL_FORMAT.{condition}");
        let error = error!(
            IllegalArgument,
            &condition,
            "'{input}' is not an interval. Write pairs of a number and a unit, as in '1 day 2.5 seconds'.",
            input = text
        );
        if parameter.is_empty() { error } else { error.with(parameter, word) }
    })
}

/// An error's subcondition, and the name and value of its parameter.
struct Fault<'a>(&'static str, &'static str, &'a str);

const OVERFLOW: Fault = Fault("ARITHMETIC_EXCEPTION", "", "");

fn add_units(text: &str) -> Result<CalendarInterval, Fault<'_>> {
    let mut words = text.split(|c: char| c <= ' ').filter(|word| !word.is_empty()).peekable();
    if let Some(prefix) = words.next_if(|word| strip_word(word, "interval").is_some())
        && prefix.len() > "interval".len()
    {
        return Err(Fault("INVALID_PREFIX", "prefix", prefix));
    }
    words.peek().ok_or(Fault("INPUT_IS_EMPTY", "", ""))?;
    let mut sum = CalendarInterval::default();
    while let Some(word) = words.next() {
        let mut cursor = Cursor(word);
        let sign = i64::from(cursor.sign());
        if cursor.0.is_empty() {
            cursor.0 = words.next().ok_or(Fault("MISSING_NUMBER", "word", word))?;
        }
        let number = cursor.0;
        let (whole, nanos) = read_number(number)?;
        let unit = words.next().ok_or(Fault("MISSING_UNIT", "word", number))?;
        let singular = unit.strip_suffix(['s', 'S']).unwrap_or(unit);
        let found = UNITS.into_iter().find(|(name, ..)| singular.eq_ignore_ascii_case(name));
        if nanos.is_some() && !singular.eq_ignore_ascii_case("second") {
            return Err(Fault("INVALID_FRACTION", "unit", unit));
        }
        let (_, months, days, micros) = found.ok_or(Fault("INVALID_UNIT", "unit", unit))?;
        let add = |total: i64, length: i64| total.checked_add((sign * whole).checked_mul(length)?);
        let add_small = |total: i32, length| i32::try_from(add(total.into(), length)?).ok();
        let fraction = sign * (nanos.unwrap_or(0) / 1000);
        sum = CalendarInterval {
            months: add_small(sum.months, months).ok_or(OVERFLOW)?,
            days: add_small(sum.days, days).ok_or(OVERFLOW)?,
            micros: add(sum.micros, micros).and_then(|total| total.checked_add(fraction)).ok_or(OVERFLOW)?,
        };
    }
    Ok(sum)
}

/// The whole part, and the fraction in nanoseconds if there is a point.
fn read_number(number: &str) -> Result<(i64, Option<i64>), Fault<'_>> {
    let mut cursor = Cursor(number);
    let whole = cursor.digits();
    let fraction = cursor.eat(b'.').then(|| cursor.digits());
    match fraction {
        None if whole.is_empty() => Err(Fault("UNRECOGNIZED_NUMBER", "number", number)),
        Some(digits) if digits.len() > 9 => Err(Fault("INVALID_PRECISION", "value", number)),
        _ if !cursor.0.is_empty() || number == "." => Err(Fault("INVALID_VALUE", "value", number)),
        _ if whole.is_empty() => Ok((0, fraction.map(fraction_nanos))),
        _ => Ok((whole.parse().map_err(|_| OVERFLOW)?, fraction.map(fraction_nanos))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::write_interval;
    use crate::types::IntervalUnit::{Hour, Minute, Year};

    #[test]
    fn reads_back_what_is_printed() {
        for (amount, first, last) in [(i32::MIN.into(), Year, Month), (i64::MIN, Day, Second), (61, Month, Month)] {
            let mut text = String::new();
            write_interval(&mut text, amount, first, last);
            assert_eq!(parse_interval(&text, first, last).unwrap(), amount, "{text}");
        }
        assert!(parse_interval("1 25", Day, Hour).is_err());
        assert!(parse_interval("1 2:03", Hour, Minute).is_err());
    }

    #[test]
    fn sums_units() {
        let expected = CalendarInterval { months: 11, days: 14, micros: -1_500_000 };
        assert_eq!(parse_calendar_interval("interval 1 YEAR - 1 month 2 weeks -1.5 seconds").unwrap(), expected);
        assert_eq!(parse_calendar_interval("1 day 1").unwrap_err().condition, "INVALID_INTERVAL_FORMAT.MISSING_UNIT");
    }
}
