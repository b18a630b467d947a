//! Arithmetic on days and wall-clock times, with no time zone.

use firesteel_plan::calendar::{CivilDate, MICROS_PER_DAY, days_in_month, split_day};

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// 1582-10-15.
pub const FIRST_GREGORIAN_DAY: i32 = -141_427;

/// From 0 for Monday.
#[inline]
pub fn weekday(days: i32) -> i32 {
    (i64::from(days) + 3).rem_euclid(7) as i32
}

fn new_year(year: i32) -> i64 {
    CivilDate { year, month: 1, day: 1 }.days()
}

pub fn day_of_year(days: i32) -> i32 {
    (i64::from(days) - new_year(CivilDate::from_days(days).year)) as i32 + 1
}

/// The Thursday of a day's ISO week, which decides the week's year and number.
pub fn iso_thursday(days: i32) -> i32 {
    days.saturating_add(3 - weekday(days))
}

/// The Sunday on or before 1 January: where week 1 starts in the United States.
pub fn first_sunday_week(year: i32) -> i64 {
    new_year(year) - (new_year(year) + 4).rem_euclid(7)
}

/// How many days later the same year, month and day fell in the Julian calendar, for days before it was replaced.
pub fn julian_shift(days: i32) -> i32 {
    let date = CivilDate::from_days(days);
    let year = date.year - i32::from(date.month <= 2);
    if days < FIRST_GREGORIAN_DAY { year.div_euclid(100) - year.div_euclid(400) - 2 } else { 0 }
}

/// Months since January of the year 0.
pub fn month_number(date: CivilDate) -> i64 {
    i64::from(date.year) * 12 + i64::from(date.month) - 1
}

/// Keeps the day of the month, or takes the last day of a shorter month. `None` on overflow.
#[inline]
pub fn add_months(days: i32, months: i64) -> Option<i32> {
    let date = CivilDate::from_days(days);
    let number = month_number(date).checked_add(months)?;
    let (year, month) = (number.div_euclid(12).try_into().ok()?, number.rem_euclid(12) as u8 + 1);
    CivilDate { year, month, day: date.day.min(days_in_month(year, month)) }.days().try_into().ok()
}

/// The inverse of [`split_day`]; `None` on overflow.
#[inline]
pub fn join_day(days: i64, micros_of_day: i64) -> Option<i64> {
    (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(micros_of_day)).try_into().ok()
}

/// Whole months from one wall-clock time to another.
pub fn whole_months_between(start: i64, end: i64) -> i64 {
    let ((start_day, start_time), (end_day, end_time)) = (split_day(start), split_day(end));
    // A last day that is not complete does not count.
    let end_day = match end_day.cmp(&start_day) {
        std::cmp::Ordering::Greater if end_time < start_time => end_day - 1,
        std::cmp::Ordering::Less if end_time > start_time => end_day + 1,
        _ => end_day,
    };
    let packed = |days| {
        let date = CivilDate::from_days(days);
        month_number(date) * 32 + i64::from(date.day)
    };
    (packed(end_day) - packed(start_day)) / 32
}
