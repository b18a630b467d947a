//! Prints a date and time by a pattern.

use firesteel_plan::TimeZone;
use firesteel_plan::calendar::{CivilDate, NANOS_PER_SECOND};
use firesteel_plan::time_zone::parse_offset;

use super::DatetimeFormat;
use super::names::{names_of, write_zone_name};
use super::parse::OffsetStyle;
use super::pattern::{Run, Token};
use crate::datetime::civil::{FIRST_GREGORIAN_DAY, day_of_year, first_sunday_week, julian_shift, weekday};

/// A wall-clock time, with the instant and the zone that it belongs to.
pub struct Moment<'a> {
    days: i32,
    date: CivilDate,
    nanos_of_day: i64,
    micros: i64,
    zone: &'a TimeZone,
}

impl<'a> Moment<'a> {
    pub fn new(days: i32, nanos_of_day: i64, micros: i64, zone: &'a TimeZone) -> Self {
        Self { days, date: CivilDate::from_days(days), nanos_of_day, micros, zone }
    }

    /// The value of a field that means the same in both dialects.
    fn value(&self, letter: u8) -> i64 {
        let seconds = self.nanos_of_day / NANOS_PER_SECOND;
        let year = i64::from(self.date.year);
        match letter {
            b'G' => (year > 0).into(),
            b'u' => year,
            b'y' => year.max(1 - year),
            b'Q' | b'q' => i64::from(self.date.month + 2) / 3,
            b'M' | b'L' => self.date.month.into(),
            b'd' => self.date.day.into(),
            b'D' => day_of_year(self.days).into(),
            b'E' => weekday(self.days).into(),
            b'F' => i64::from(self.date.day - 1) % 7 + 1,
            b'g' => i64::from(self.days) + 40_587,
            b'a' => seconds / 43_200,
            b'H' => seconds / 3600,
            b'k' => (seconds / 3600 + 23) % 24 + 1,
            b'K' => seconds / 3600 % 12,
            b'h' => (seconds / 3600 + 11) % 12 + 1,
            b'm' => seconds / 60 % 60,
            _ => seconds % 60,
        }
    }

    fn write_modern(&self, out: &mut String, run: Run) {
        let Run { letter, count, .. } = run;
        match (letter, count) {
            (b'S', _) => write_number(out, self.nanos_of_day % NANOS_PER_SECOND / 10i64.pow(9 - count as u32), count),
            (b'y' | b'u', 2) => write_number(out, self.value(letter).abs() % 100, 2),
            (b'y' | b'u', 4..) if self.value(letter) >= 10i64.pow(count as u32) => {
                out.push('+');
                write_number(out, self.value(letter), count);
            }
            _ if run.digits().is_some() => write_number(out, self.value(letter), count),
            (b'M' | b'L' | b'Q' | b'q', _) => write_name(out, letter, count == 4, self.value(letter) - 1),
            (b'G' | b'E' | b'a', _) => write_name(out, letter, count == 4, self.value(letter)),
            _ => self.write_zone(out, run),
        }
    }

    fn write_zone(&self, out: &mut String, Run { letter, count, .. }: Run) {
        let offset = self.zone.offset_at(self.micros);
        match (letter, count) {
            (b'V' | b'z', _) if self.zone.name().starts_with(['+', '-']) && offset != 0 => {
                write_offset(out, offset, OffsetStyle::of(5));
            }
            (b'V' | b'z', _) if self.zone.name().starts_with(['+', '-']) || self.zone.name() == "Z" => out.push('Z'),
            (b'V', _) => out.push_str(self.zone.id()),
            (b'z', _) => self.write_zone_name(out, count == 4),
            (b'O', _) | (b'Z', 4) => {
                out.push_str("GMT");
                if offset != 0 {
                    write_offset(out, offset, if count == 4 { OffsetStyle::of(5) } else { OffsetStyle::SHORT });
                }
            }
            (b'X', _) | (b'Z', 5) if offset == 0 => out.push('Z'),
            (b'Z', ..=3) => write_offset(out, offset, OffsetStyle::of(2)),
            _ => write_offset(out, offset, OffsetStyle::of(count)),
        }
    }

    fn write_zone_name(&self, out: &mut String, is_full: bool) {
        let is_offset = parse_offset(self.zone.name()).is_some_and(|offset| offset != 0);
        if is_offset || write_zone_name(out, self.zone, self.micros, is_full).is_none() {
            out.push_str("GMT");
            write_offset(out, self.zone.offset_at(self.micros), OffsetStyle::of(3));
        }
    }

    fn write_legacy(&self, out: &mut String, Run { letter, count, .. }: Run, in_files: bool) {
        let day_of_week = i64::from(weekday(self.days.saturating_add(julian_shift(self.days))));
        let day = i64::from(self.date.day);
        let number = match (letter, count) {
            (b'G' | b'a', _) => return write_name(out, letter, false, self.value(letter)),
            (b'E', _) => return write_name(out, letter, count >= 4, day_of_week),
            (b'M' | b'L', 3..) => return write_name(out, letter, count >= 4, self.value(letter) - 1),
            (b'z', _) => return self.write_zone_name(out, count >= 4),
            (b'Z' | b'X', _) => {
                let offset = self.zone.with_abbreviation(self.micros, |_, offset| offset);
                let style = OffsetStyle::of(if letter == b'Z' { 2 } else { count });
                let style = OffsetStyle { parts: (style.parts.0, style.parts.0), ..style };
                return if letter == b'X' && offset == 0 { out.push('Z') } else { write_offset(out, offset, style) };
            }
            (b'S', ..=9) if in_files => return self.write_modern(out, Run { letter, count, reserved: 0 }),
            (b'S', _) => self.nanos_of_day % NANOS_PER_SECOND / 1_000_000,
            (b'y', 2) => self.value(letter) % 100,
            (b'Y', 2) => i64::from(self.week_year()) % 100,
            (b'Y', _) => self.week_year().into(),
            (b'w', _) => (i64::from(self.days) - first_sunday_week(self.week_year())) / 7 + 1,
            (b'W', _) => (day + 5 - (day_of_week + 1) % 7) / 7 + 1,
            (b'F', _) => (day - 1) / 7 + 1,
            (b'u', _) => day_of_week + 1,
            _ => self.value(letter),
        };
        write_number(out, number, count);
    }

    fn week_year(&self) -> i32 {
        self.date.year + i32::from(i64::from(self.days) >= first_sunday_week(self.date.year + 1))
    }
}

impl DatetimeFormat {
    pub(super) fn write(&self, out: &mut String, moment: &Moment) {
        // The ten days that the change of calendar skipped do not exist in the legacy one.
        let is_skipped = self.is_legacy && (FIRST_GREGORIAN_DAY - 10..FIRST_GREGORIAN_DAY).contains(&moment.days);
        let moment = if is_skipped {
            &Moment::new(FIRST_GREGORIAN_DAY, moment.nanos_of_day, moment.micros, moment.zone)
        } else {
            moment
        };
        for token in &self.tokens {
            match token {
                Token::Text(text) => out.push_str(text),
                Token::Field(run) if self.is_legacy => moment.write_legacy(out, *run, self.in_files),
                Token::Field(run) => moment.write_modern(out, *run),
                Token::Open | Token::Close => {}
            }
        }
    }
}

#[inline]
fn write_number(out: &mut String, number: i64, width: usize) {
    if width == 2 && (0..100).contains(&number) {
        out.push(char::from(b'0' + number as u8 / 10));
        return out.push(char::from(b'0' + number as u8 % 10));
    }
    if number < 0 {
        out.push('-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number.unsigned_abs());
    out.extend((digits.len()..width).map(|_| '0'));
    out.push_str(digits);
}

fn write_name(out: &mut String, letter: u8, is_full: bool, position: i64) {
    out.extend(names_of(letter, is_full).nth(position as usize));
}

fn write_offset(out: &mut String, seconds: i32, style: OffsetStyle) {
    out.push(if seconds < 0 { '-' } else { '+' });
    let seconds = i64::from(seconds.abs());
    let parts = [seconds / 3600, seconds / 60 % 60, seconds % 60];
    let needed = parts[..style.parts.1].iter().rposition(|part| *part != 0).map_or(0, |at| at + 1);
    write_number(out, parts[0], style.hour_digits);
    for part in &parts[1..needed.max(style.parts.0)] {
        out.push_str(style.separator);
        write_number(out, *part, 2);
    }
}
