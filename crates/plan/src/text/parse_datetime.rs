//! Dates, times and timestamps from text, as casts and typed literals read them.

use crate::TimeZone;
use crate::calendar::{CivilDate, MICROS_PER_DAY, MICROS_PER_SECOND, NANOS_PER_SECOND, split_day};
use crate::time_zone::parse_offset;

/// Drops the spaces and ASCII control characters at both ends.
pub fn trim_blanks(text: &str) -> &str {
    text.trim_matches(|c: char| c <= ' ' || c == '\x7f')
}

/// What is left of the text being read.
pub(super) struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.0.as_bytes().first() == Some(&byte);
        if found {
            self.0 = &self.0[1..];
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    /// -1 after a minus; 1 after a plus or no sign.
    #[inline]
    pub fn sign(&mut self) -> i32 {
        if !self.eat(b'+') && self.eat(b'-') { -1 } else { 1 }
    }

    #[inline]
    pub fn digits(&mut self) -> &'a str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    /// A run of `fewest` to `most` digits, where `most` is at most 9.
    #[inline]
    fn number(&mut self, fewest: usize, most: usize) -> Option<i32> {
        let digits = self.digits();
        (fewest..=most).contains(&digits.len()).then(|| digits.bytes().fold(0, |n, d| n * 10 + i32::from(d - b'0')))
    }
}

/// The digits after a point as nanoseconds; further digits are dropped.
pub fn fraction_nanos(digits: &str) -> i64 {
    digits.bytes().chain(std::iter::repeat(b'0')).take(9).fold(0, |nanos, digit| nanos * 10 + i64::from(digit - b'0'))
}

/// `[+-]yyyy[-m[-d]]`. Only a full date may leave text unread.
#[inline]
fn read_date(cursor: &mut Cursor, year_digits: usize) -> Option<i64> {
    let year = cursor.sign() * cursor.number(4, year_digits)?;
    let mut month_and_day = [1, 1];
    for part in &mut month_and_day {
        if cursor.0.is_empty() {
            break;
        }
        cursor.expect(b'-')?;
        *part = cursor.number(1, 2)?;
    }
    Some(CivilDate::new(year, month_and_day[0], month_and_day[1])?.days())
}

/// `h[:m[:s[.f]]]` as nanoseconds. Only a time with seconds may leave text unread.
#[inline]
fn read_time(cursor: &mut Cursor) -> Option<i64> {
    let mut seconds = cursor.number(1, 2).filter(|hour| *hour < 24)? * 3600;
    for length in [60, 1] {
        if cursor.0.is_empty() {
            break;
        }
        cursor.expect(b':')?;
        seconds += cursor.number(1, 2).filter(|part| *part < 60)? * length;
    }
    let fraction = if cursor.eat(b'.') { fraction_nanos(cursor.digits()) } else { 0 };
    Some(i64::from(seconds) * NANOS_PER_SECOND + fraction)
}

/// Days since 1970. Whatever follows a full date and a space or `T` is ignored.
pub fn parse_date(text: &str) -> Option<i32> {
    let mut cursor = Cursor(trim_blanks(text));
    let days = read_date(&mut cursor, 7)?;
    (cursor.0.is_empty() || cursor.0.starts_with([' ', 'T'])).then_some(days)?.try_into().ok()
}

/// What a timestamp's text says, before any zone is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimestampParts<'a> {
    /// `None` for a bare time of day.
    pub days: Option<i64>,
    pub nanos_of_day: i64,
    /// Not yet checked.
    pub zone: Option<&'a str>,
}

impl<'a> TimestampParts<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut cursor = Cursor(trim_blanks(text));
        let is_bare_time = (text.starts_with('T') && cursor.eat(b'T')) || cursor.0.bytes().take(3).any(|b| b == b':');
        let days = if is_bare_time { None } else { Some(read_date(&mut cursor, 6)?) };
        let has_time = is_bare_time || cursor.eat(b' ') || cursor.eat(b'T');
        if !has_time && !cursor.0.is_empty() {
            return None;
        }
        let nanos_of_day = if has_time { read_time(&mut cursor)? } else { 0 };
        Some(Self { days, nanos_of_day, zone: (!cursor.0.is_empty()).then(|| trim_blanks(cursor.0)) })
    }

    /// The instant, taking `default_zone` if the text names none. A bare time is on today's date.
    pub fn instant(&self, default_zone: &TimeZone) -> Option<i64> {
        let Some(name) = self.zone else { return self.instant_in(default_zone) };
        match (parse_offset(name), self.days) {
            (Some(offset), Some(days)) => self.micros(days, offset),
            _ => self.instant_in(&TimeZone::parse(name).ok()?),
        }
    }

    /// The wall-clock time. A zone must be valid, but is ignored.
    pub fn local(&self) -> Option<i64> {
        let is_zone = |name| parse_offset(name).is_some() || TimeZone::parse(name).is_ok();
        self.micros(self.days.filter(|_| self.zone.is_none_or(is_zone))?, 0)
    }

    fn instant_in(&self, zone: &TimeZone) -> Option<i64> {
        let days = self.days.unwrap_or_else(|| zone.day_of(now_micros()).into());
        let local = days.saturating_mul(MICROS_PER_DAY).saturating_add(self.nanos_of_day / 1000);
        self.micros(days, zone.offset_at_local(local))
    }

    /// The instant of this time on a given day, at a given offset.
    pub fn micros(&self, days: i64, offset_seconds: i32) -> Option<i64> {
        let time = self.nanos_of_day / 1000 - i64::from(offset_seconds) * MICROS_PER_SECOND;
        (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(time)).try_into().ok()
    }
}

/// Microseconds since the epoch, with `zone` for text that names none.
pub fn parse_timestamp(text: &str, zone: &TimeZone) -> Option<i64> {
    TimestampParts::parse(text)?.instant(zone)
}

/// A TIMESTAMP_NTZ. A zone in the text is ignored.
pub fn parse_local_timestamp(text: &str) -> Option<i64> {
    TimestampParts::parse(text)?.local()
}

/// Nanoseconds since the epoch: of the instant in `zone`, or with no zone, of the wall-clock time.
pub fn parse_nano_timestamp(text: &str, zone: Option<&TimeZone>) -> Option<i128> {
    let parts = TimestampParts::parse(text)?;
    let micros = zone.map_or_else(|| parts.local(), |zone| parts.instant(zone))?;
    Some(i128::from(micros) * 1000 + i128::from(parts.nanos_of_day % 1000))
}

/// Nanoseconds since midnight, from a 24-hour time or one that ends in AM or PM.
pub fn parse_time(text: &str) -> Option<i64> {
    const HOUR: i64 = 3600 * NANOS_PER_SECOND;
    let text = text.trim_end_matches(|c: char| c <= ' ');
    let (clock, suffix) = text.split_at_checked(text.len().saturating_sub(2))?;
    let half = ["am", "pm"].iter().position(|half| suffix.eq_ignore_ascii_case(half));
    let parts = TimestampParts::parse(if half.is_some() { clock } else { text })?;
    let nanos = (parts.days.is_none() && parts.zone.is_none()).then_some(parts.nanos_of_day)?;
    match half {
        Some(half) => (HOUR..13 * HOUR).contains(&nanos).then(|| nanos % (12 * HOUR) + half as i64 * 12 * HOUR),
        None => Some(nanos),
    }
}

/// The machine's clock, in microseconds since the epoch.
pub fn now_micros() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

/// A word that stands for a date or timestamp in a literal, or in a cast of constant text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialDatetime {
    Epoch,
    Now,
    /// `yesterday`, `today` or `tomorrow`.
    DaysFromToday(i32),
}

impl SpecialDatetime {
    /// A zone may follow any word but `now`, and is ignored.
    pub fn parse(text: &str) -> Option<Self> {
        let text = trim_blanks(text);
        let (word, zone) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        let words = [
            ("epoch", Self::Epoch),
            ("now", Self::Now),
            ("yesterday", Self::DaysFromToday(-1)),
            ("today", Self::DaysFromToday(0)),
            ("tomorrow", Self::DaysFromToday(1)),
        ];
        let (_, special) = words.into_iter().find(|(name, _)| word.eq_ignore_ascii_case(name))?;
        (zone.is_empty() || (special != Self::Now && TimeZone::parse(zone.trim_start()).is_ok())).then_some(special)
    }

    pub fn date(self, now: i64, zone: &TimeZone) -> i32 {
        split_day(self.local_timestamp(now, zone)).0
    }

    pub fn timestamp(self, now: i64, zone: &TimeZone) -> i64 {
        match self {
            Self::Epoch => 0,
            Self::Now => now,
            Self::DaysFromToday(_) => zone.to_instant(self.local_timestamp(now, zone)).unwrap_or(now),
        }
    }

    pub fn local_timestamp(self, now: i64, zone: &TimeZone) -> i64 {
        match self {
            Self::Epoch => 0,
            Self::Now => zone.to_local(now).unwrap_or(now),
            Self::DaysFromToday(days) => i64::from(zone.day_of(now) + days) * MICROS_PER_DAY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_dates() {
        assert_eq!(parse_date("2019-01-01\t"), Some(17897));
        assert_eq!(parse_date("2019"), Some(17897));
        assert_eq!(parse_date("2019-1-1Tanything"), Some(17897));
        for bad in ["015", "2019-01 x", "2019-02-30", "2019-01-01x", "20190101", "", "-"] {
            assert_eq!(parse_date(bad), None, "{bad}");
        }
    }

    #[test]
    fn reads_timestamps() {
        let utc = TimeZone::utc();
        assert_eq!(parse_timestamp("1970-01-01 1:2:3 +1:2", &utc), Some(3_000_000));
        assert_eq!(parse_timestamp("1970-01-01T00:00:00.1234567Z", &utc), Some(123_456));
        assert_eq!(parse_timestamp("1969-12-31 16:00:00 America/Los_Angeles", &utc), Some(0));
        for bad in ["12:", "2020-01-01T", "2020-01-01 1:2Z", " T1:2", "2020-01-01 1:2:3 Mars"] {
            assert_eq!(parse_timestamp(bad, &utc), None, "{bad}");
        }
    }
}
