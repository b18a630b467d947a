//! Moves instants by calendar days and months in a time zone. Each function gives `None` on overflow.

use firesteel_plan::TimeZone;
use firesteel_plan::calendar::{MICROS_PER_DAY, MICROS_PER_SECOND};

use super::civil::{self, join_day};

/// The instant at which a day starts.
#[inline]
pub fn start_of_day(days: i32, zone: &TimeZone) -> Option<i64> {
    zone.to_instant(join_day(days.into(), 0)?)
}

/// The instant of a wall-clock time. Where clocks show it twice, this is the one with the offset of `near`.
#[inline]
pub fn instant_near(local: i64, near: i64, zone: &TimeZone) -> Option<i64> {
    let offset = zone.offset_at(near);
    let instant = local.checked_sub(i64::from(offset) * MICROS_PER_SECOND)?;
    if zone.offset_at(instant) == offset { Some(instant) } else { zone.to_instant(local) }
}

#[inline]
pub fn add_days(micros: i64, days: i64, zone: &TimeZone) -> Option<i64> {
    if days == 0 {
        return Some(micros);
    }
    let (day, time) = zone.split_day(micros);
    instant_near(join_day(days.checked_add(day.into())?, time)?, micros, zone)
}

#[inline]
pub fn add_months(micros: i64, months: i64, zone: &TimeZone) -> Option<i64> {
    if months == 0 {
        return Some(micros);
    }
    let (day, time) = zone.split_day(micros);
    instant_near(join_day(civil::add_months(day, months)?.into(), time)?, micros, zone)
}

/// Whole days of a day-time interval keep the time on the clock.
#[inline]
pub fn add_day_time(micros: i64, amount: i64, zone: &TimeZone) -> Option<i64> {
    if zone.fixed_offset().is_some() {
        return micros.checked_add(amount);
    }
    add_days(micros, amount / MICROS_PER_DAY, zone)?.checked_add(amount % MICROS_PER_DAY)
}

/// Adds months, then days, then elapsed microseconds.
pub fn add_interval(micros: i64, (months, days, elapsed): (i64, i64, i64), zone: &TimeZone) -> Option<i64> {
    add_days(add_months(micros, months, zone)?, days, zone)?.checked_add(elapsed)
}
