//! Dates, times and intervals as casts to STRING print them.

use std::fmt::Write;

use crate::TimeZone;
use crate::calendar::{
    CivilDate, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, split_day, split_nanos,
};
use crate::types::IntervalUnit;

fn write_pair(out: &mut String, before: &str, number: u8) {
    out.push_str(before);
    out.extend([char::from(b'0' + number / 10), char::from(b'0' + number % 10)]);
}

/// Nothing for zero; otherwise a point and the digits without trailing zeros.
fn write_fraction(out: &mut String, nanos: u64) {
    if nanos != 0 {
        _ = write!(out, ".{nanos:09}");
        out.truncate(out.trim_end_matches('0').len());
    }
}

pub fn write_date(out: &mut String, days: i32) {
    let CivilDate { year, month, day } = CivilDate::from_days(days);
    if (0..10_000).contains(&year) {
        write_pair(out, "", (year / 100) as u8);
        write_pair(out, "", (year % 100) as u8);
    } else {
        _ = write!(out, "{year:+05}");
    }
    write_pair(out, "-", month);
    write_pair(out, "-", day);
}

pub fn write_time(out: &mut String, nanos: i64) {
    let seconds = nanos / 1_000_000_000;
    write_pair(out, "", (seconds / 3600) as u8);
    write_pair(out, ":", (seconds / 60 % 60) as u8);
    write_pair(out, ":", (seconds % 60) as u8);
    write_fraction(out, (nanos % 1_000_000_000) as u64);
}

pub fn write_local_timestamp(out: &mut String, micros: i64) {
    write_day_and_time(out, split_day(micros), 0);
}

pub fn write_timestamp(out: &mut String, micros: i64, zone: &TimeZone) {
    write_day_and_time(out, zone.split_day(micros), 0);
}

pub fn write_nano_timestamp(out: &mut String, nanos: i128, zone: &TimeZone) {
    let (micros, rest) = split_nanos(nanos);
    write_day_and_time(out, zone.split_day(micros), rest);
}

fn write_day_and_time(out: &mut String, (days, time): (i32, i64), extra_nanos: i64) {
    write_date(out, days);
    out.push(' ');
    write_time(out, time * 1000 + extra_nanos);
}

impl IntervalUnit {
    /// The months or microseconds in one of this unit.
    pub fn length(self) -> i64 {
        [12, 1, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND][self as usize]
    }

    /// The units from this one to `last`.
    pub fn through(self, last: Self) -> impl Iterator<Item = Self> {
        let all = [Self::Year, Self::Month, Self::Day, Self::Hour, Self::Minute, Self::Second];
        all.into_iter().filter(move |unit| (self..=last).contains(unit))
    }

    /// What stands between this unit and a larger one.
    pub(super) fn separator(self) -> &'static str {
        ["-", "-", " ", " ", ":", ":"][self as usize]
    }
}

/// `INTERVAL '1 02:03' DAY TO MINUTE`, from months or microseconds.
pub fn write_interval(out: &mut String, amount: i64, first: IntervalUnit, last: IntervalUnit) {
    use IntervalUnit::{Hour, Second};
    out.push_str(if amount < 0 { "INTERVAL '-" } else { "INTERVAL '" });
    let mut rest = amount.unsigned_abs();
    for unit in first.through(last) {
        let separator = if unit == first { "" } else { unit.separator() };
        let width = if unit >= Hour { 2 } else { 1 };
        _ = write!(out, "{separator}{:0width$}", rest / unit.length() as u64);
        rest %= unit.length() as u64;
    }
    if last == Second {
        write_fraction(out, rest * 1000);
    }
    _ = write!(out, "' {}", first.name().to_uppercase());
    if first != last {
        _ = write!(out, " TO {}", last.name().to_uppercase());
    }
}

/// `1 years 2 days 3.5 seconds`.
pub fn write_calendar_interval(out: &mut String, months: i32, days: i32, micros: i64) {
    let start = out.len();
    let whole_units = [
        (i64::from(months / 12), "years"),
        (i64::from(months % 12), "months"),
        (i64::from(days), "days"),
        (micros / MICROS_PER_HOUR, "hours"),
        (micros % MICROS_PER_HOUR / MICROS_PER_MINUTE, "minutes"),
    ];
    for (count, unit) in whole_units.into_iter().filter(|(count, _)| *count != 0) {
        _ = write!(out, "{count} {unit} ");
    }
    let rest = micros % MICROS_PER_MINUTE;
    if rest == 0 && out.len() > start {
        out.pop();
        return;
    }
    _ = write!(out, "{}{}", if rest < 0 { "-" } else { "" }, rest.abs() / MICROS_PER_SECOND);
    write_fraction(out, (rest.abs() % MICROS_PER_SECOND * 1000) as u64);
    out.push_str(" seconds");
}
