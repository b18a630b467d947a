//! The proleptic Gregorian calendar, over the whole range of DATE, which is far wider than date libraries allow.

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
/// The calendar repeats every 400 years.
pub const DAYS_PER_CYCLE: i64 = 146_097;

/// From 0000-03-01 to 1970-01-01. Years that start in March keep the leap day at their end.
const EPOCH_FROM_MARCH_ZERO: i64 = 719_468;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CivilDate {
    pub year: i32,
    pub month: u8,
    pub day: u8,
}

impl CivilDate {
    /// `None` if there is no such day.
    pub fn new(year: i32, month: i32, day: i32) -> Option<Self> {
        let valid = (1..=12).contains(&month) && (1..=i32::from(days_in_month(year, month as u8))).contains(&day);
        valid.then_some(Self { year, month: month as u8, day: day as u8 })
    }

    #[inline]
    pub fn from_days(days: i32) -> Self {
        let shifted = i64::from(days) + EPOCH_FROM_MARCH_ZERO;
        let quarter_days = 4 * shifted.rem_euclid(DAYS_PER_CYCLE) as u32 + 3;
        let century = quarter_days / DAYS_PER_CYCLE as u32;
        let quarter_days = (quarter_days % DAYS_PER_CYCLE as u32) | 3;
        let (year, day_of_year) = (quarter_days / 1461, quarter_days % 1461 / 4);
        let month = (5 * day_of_year + 2) / 153;
        Self {
            year: shifted.div_euclid(DAYS_PER_CYCLE) as i32 * 400
                + (century * 100 + year) as i32
                + i32::from(month >= 10),
            month: ((month + 2) % 12 + 1) as u8,
            day: (day_of_year - (153 * month + 2) / 5 + 1) as u8,
        }
    }

    /// Days since 1970-01-01.
    #[inline]
    pub fn days(self) -> i64 {
        let year = i64::from(self.year) - i64::from(self.month <= 2);
        let day_of_year = (153 * ((i64::from(self.month) + 9) % 12) + 2) / 5 + i64::from(self.day) - 1;
        year * 365 + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + day_of_year
            - EPOCH_FROM_MARCH_ZERO
    }
}

pub fn is_leap_year(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i32, month: u8) -> u8 {
    match month {
        2 => 28 + u8::from(is_leap_year(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// A local timestamp as its day and the microseconds into that day.
#[inline]
pub fn split_day(micros: i64) -> (i32, i64) {
    (micros.div_euclid(MICROS_PER_DAY) as i32, micros.rem_euclid(MICROS_PER_DAY))
}

/// A timestamp of nanoseconds as its microseconds and the nanoseconds left over.
#[inline]
pub fn split_nanos(nanos: i128) -> (i64, i64) {
    (nanos.div_euclid(1000) as i64, nanos.rem_euclid(1000) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_jiff_and_inverts_over_the_whole_range() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for days in (-2_000_000..2_000_000).step_by(997).chain(10_900..11_100) {
            let (ours, theirs) = (CivilDate::from_days(days), epoch + jiff::Span::new().days(days));
            assert_eq!(CivilDate::new(theirs.year().into(), theirs.month().into(), theirs.day().into()), Some(ours));
        }
        for days in (i32::MIN..=i32::MAX).step_by(1_000_003).chain([i32::MAX]) {
            assert_eq!(CivilDate::from_days(days).days(), i64::from(days));
        }
    }
}
