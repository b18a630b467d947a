//! The fields that a parser finds, and the date and time that they add up to.

use firesteel_plan::TimeZone;
use firesteel_plan::calendar::{CivilDate, MICROS_PER_DAY, NANOS_PER_SECOND};
use firesteel_plan::text::TimestampParts;

#[derive(Clone, Debug)]
pub enum Zone {
    /// Seconds east of UTC.
    Offset(i32),
    Region(TimeZone),
}

/// What text says under a pattern. Missing fields are those of 1970-01-01 00:00:00.
#[derive(Clone, Debug)]
pub struct ParsedDatetime {
    pub days: i64,
    pub nanos_of_day: i64,
    pub(super) zone: Option<Zone>,
    pub(super) is_legacy: bool,
}

impl ParsedDatetime {
    pub fn has_zone(&self) -> bool {
        self.zone.is_some()
    }

    pub fn local(&self) -> Option<i64> {
        self.parts().local()
    }

    pub fn instant(&self, default_zone: &TimeZone) -> Option<i64> {
        match &self.zone {
            Some(Zone::Offset(seconds)) => self.parts().micros(self.days, *seconds),
            Some(Zone::Region(zone)) => self.parts().instant(zone),
            None if self.is_legacy => self.legacy_instant(default_zone),
            None => self.parts().instant(default_zone),
        }
    }

    /// A time that clocks skip is invalid, and one that they show twice is the later.
    fn legacy_instant(&self, zone: &TimeZone) -> Option<i64> {
        let (local, earlier) = (self.local()?, self.parts().instant(zone)?);
        let later = self.parts().micros(self.days, zone.offset_at(earlier.saturating_add(MICROS_PER_DAY)))?;
        [later, earlier].into_iter().find(|instant| zone.to_local(*instant) == Some(local))
    }

    fn parts(&self) -> TimestampParts<'static> {
        TimestampParts { days: Some(self.days), nanos_of_day: self.nanos_of_day, zone: None }
    }
}

#[derive(Clone, Copy)]
pub enum Field {
    Era,
    Year,
    Month,
    Day,
    DayOfYear,
    HalfOfDay,
    HourOfHalf,
    Hour,
    Minute,
    Second,
    Nano,
}

#[derive(Clone, Default)]
pub struct Fields {
    values: [Option<i32>; Field::Nano as usize + 1],
    pub zone: Option<Zone>,
}

impl Field {
    /// The field that a letter sets, and its value for the number or name read; `None` if that is out of range.
    pub fn of(letter: u8, value: i64) -> Option<(Self, i32)> {
        let (field, range, modulus) = match letter {
            b'G' => (Self::Era, 0..=1, None),
            b'u' => (Self::Year, -999_999_999..=999_999_999, None),
            b'y' => (Self::Year, 1..=999_999_999, None),
            b'M' | b'L' => (Self::Month, 1..=12, None),
            b'd' => (Self::Day, 1..=31, None),
            b'D' => (Self::DayOfYear, 1..=366, None),
            b'a' => (Self::HalfOfDay, 0..=1, None),
            b'h' => (Self::HourOfHalf, 1..=12, Some(12)),
            b'K' => (Self::HourOfHalf, 0..=11, None),
            b'H' => (Self::Hour, 0..=23, None),
            b'k' => (Self::Hour, 1..=24, Some(24)),
            b'm' => (Self::Minute, 0..=59, None),
            b's' => (Self::Second, 0..=59, None),
            b'S' => (Self::Nano, 0..=999_999_999, None),
            _ => return None,
        };
        range.contains(&value).then(|| (field, modulus.map_or(value, |modulus| value % modulus) as i32))
    }
}

impl Fields {
    pub fn get(&self, field: Field) -> Option<i32> {
        self.values[field as usize]
    }

    /// Sets a field, and returns what it held.
    pub fn replace(&mut self, field: Field, value: i32) -> Option<i32> {
        self.values[field as usize].replace(value)
    }

    pub fn year(&self) -> i32 {
        self.get(Field::Year).map_or(1970, |year| if self.get(Field::Era) == Some(0) { 1 - year } else { year })
    }

    /// `None` if there is no such date, or if fields contradict each other.
    pub fn resolve(self) -> Option<ParsedDatetime> {
        Some(ParsedDatetime {
            days: self.days()?,
            nanos_of_day: self.nanos_of_day()?,
            zone: self.zone,
            is_legacy: false,
        })
    }

    fn agrees(&self, field: Field, value: i32) -> bool {
        self.get(field).is_none_or(|found| found == value)
    }

    fn days(&self) -> Option<i64> {
        let (month, day) = (self.get(Field::Month).unwrap_or(1), self.get(Field::Day).unwrap_or(1));
        let Some(day_of_year) = self.get(Field::DayOfYear) else {
            return Some(CivilDate::new(self.year(), month, day)?.days());
        };
        let days = CivilDate::new(self.year(), 1, 1)?.days() + i64::from(day_of_year - 1);
        let date = CivilDate::from_days(days.try_into().ok()?);
        let agrees = self.agrees(Field::Month, date.month.into()) && self.agrees(Field::Day, date.day.into());
        (agrees && date.year == self.year()).then_some(days)
    }

    fn nanos_of_day(&self) -> Option<i64> {
        let part = |field| self.get(field).unwrap_or(0);
        let hour = self.get(Field::Hour).unwrap_or(part(Field::HalfOfDay) * 12 + part(Field::HourOfHalf));
        let seconds = hour * 3600 + part(Field::Minute) * 60 + part(Field::Second);
        (self.agrees(Field::HalfOfDay, hour / 12) && self.agrees(Field::HourOfHalf, hour % 12))
            .then(|| i64::from(seconds) * NANOS_PER_SECOND + i64::from(part(Field::Nano)))
    }
}
