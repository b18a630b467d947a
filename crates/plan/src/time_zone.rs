//! Time zones, named as Java names them.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use itertools::Either;
use jiff::tz::{AmbiguousOffset, Offset};
use parking_lot::RwLock;

use crate::calendar::{DAYS_PER_CYCLE, MICROS_PER_DAY, MICROS_PER_SECOND, split_day};
use crate::{Result, error};

#[derive(Clone)]
pub struct TimeZone {
    name: Arc<str>,
    rules: jiff::tz::TimeZone,
    fixed_seconds: Option<i32>,
    /// Empty for a fixed offset.
    windows: &'static [Window],
}

/// The offsets in a stretch of `2^WINDOW_BITS` microseconds (51 days), so that a lookup needs no search.
#[derive(Clone, Copy)]
struct Window {
    /// `None` if the offset changes more than once.
    change: Option<i64>,
    before: i32,
    after: i32,
}

const WINDOW_BITS: u32 = 42;
/// From 1900 to 2100.
const WINDOWS: Range<i64> = -503..933;

/// The regions used so far, of which there are a few hundred at most.
static REGIONS: LazyLock<RwLock<HashMap<String, TimeZone>>> = LazyLock::new(RwLock::default);

const SHORT_IDS: &str = "ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires \
    ART=Africa/Cairo AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare \
    CNT=America/St_Johns CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris \
    IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia NET=Asia/Yerevan \
    NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico PST=America/Los_Angeles \
    SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh EST=-05:00 MST=-07:00 HST=-10:00";

impl TimeZone {
    pub fn utc() -> Self {
        Self { name: "UTC".into(), rules: jiff::tz::TimeZone::UTC, fixed_seconds: Some(0), windows: &[] }
    }

    /// [`Self::utc`] without an allocation.
    pub fn shared_utc() -> &'static Self {
        static UTC: LazyLock<TimeZone> = LazyLock::new(TimeZone::utc);
        &UTC
    }

    /// The machine's zone.
    pub fn system() -> Self {
        jiff::tz::TimeZone::system().iana_name().and_then(|name| Self::parse(name).ok()).unwrap_or_else(Self::utc)
    }

    pub fn parse(name: &str) -> Result<Self> {
        if let Some(region) = REGIONS.read().get(name) {
            return Ok(region.clone());
        }
        let id = SHORT_IDS.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).unwrap_or(name);
        let rules = match parse_offset(id) {
            Some(seconds) => Offset::from_seconds(seconds).ok().map(jiff::tz::TimeZone::fixed),
            // Java's lookup is case-sensitive, and jiff's is not.
            None => jiff::tz::TimeZone::get(id).ok().filter(|zone| zone.iana_name() == Some(id)),
        };
        let rules = rules.ok_or_else(|| {
            error!(
                DateTime,
                "INVALID_TIMEZONE",
                "{timeZone} is not a time zone. Give a region such as America/Los_Angeles or an offset such as +05:30.",
                timeZone = name
            )
        })?;
        let never_changes = rules.following(jiff::Timestamp::MIN).next().is_none();
        let fixed_seconds = never_changes.then(|| rules.to_offset(jiff::Timestamp::UNIX_EPOCH).seconds());
        let zone = Self { name: name.into(), rules, fixed_seconds, windows: &[] };
        if never_changes {
            return Ok(zone);
        }
        let with_windows = || Self { windows: windows_of(&zone.rules).leak(), ..zone };
        Ok(REGIONS.write().entry(name.to_owned()).or_insert_with(with_windows).clone())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name with a short form such as `PST` spelled out.
    pub fn id(&self) -> &str {
        self.rules.iana_name().unwrap_or(&self.name)
    }

    /// Gives `read` the abbreviation and offset at an instant. As in Java, local mean time goes by the first standard
    /// time.
    pub fn with_abbreviation<R>(&self, micros: i64, read: impl FnOnce(&str, i32) -> R) -> R {
        let instant = within_rules(micros);
        let info = self.rules.to_offset_info(instant);
        match (info.abbreviation() == "LMT").then(|| self.rules.following(instant).next()).flatten() {
            Some(next) => read(next.abbreviation(), next.offset().seconds()),
            None => read(info.abbreviation(), info.offset().seconds()),
        }
    }

    pub fn rules(&self) -> &jiff::tz::TimeZone {
        &self.rules
    }

    /// The offset in seconds, if it never changes.
    pub fn fixed_offset(&self) -> Option<i32> {
        self.fixed_seconds
    }

    /// Seconds east of UTC at an instant.
    #[inline]
    pub fn offset_at(&self, micros: i64) -> i32 {
        self.known_offset(micros).unwrap_or_else(|| self.rules.to_offset(within_rules(micros)).seconds())
    }

    #[inline]
    fn known_offset(&self, micros: i64) -> Option<i32> {
        self.fixed_seconds.or_else(|| {
            let window = self.windows.get(((micros >> WINDOW_BITS) - WINDOWS.start) as usize)?;
            Some(if micros < window.change? { window.before } else { window.after })
        })
    }

    /// Seconds east of UTC at a wall-clock time. In a gap or an overlap this is the offset before the change.
    #[inline]
    pub fn offset_at_local(&self, local_micros: i64) -> i32 {
        let [before, after] =
            [-MICROS_PER_DAY, MICROS_PER_DAY].map(|by| self.known_offset(local_micros.saturating_add(by)));
        before.filter(|_| before == after).unwrap_or_else(|| {
            match self.rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(within_rules(local_micros))).offset() {
                AmbiguousOffset::Unambiguous { offset } => offset.seconds(),
                AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before.seconds(),
            }
        })
    }

    /// The local day of an instant and the microseconds into it. Unlike [`Self::to_local`], this cannot overflow.
    #[inline]
    pub fn split_day(&self, micros: i64) -> (i32, i64) {
        let (days, time) = split_day(micros);
        let (carry, time) = split_day(time + i64::from(self.offset_at(micros)) * MICROS_PER_SECOND);
        (days + carry, time)
    }

    #[inline]
    pub fn day_of(&self, micros: i64) -> i32 {
        self.split_day(micros).0
    }

    /// The wall-clock time of an instant; `None` on overflow.
    #[inline]
    pub fn to_local(&self, micros: i64) -> Option<i64> {
        micros.checked_add(i64::from(self.offset_at(micros)) * MICROS_PER_SECOND)
    }

    /// The instant of a wall-clock time; `None` on overflow.
    #[inline]
    pub fn to_instant(&self, local_micros: i64) -> Option<i64> {
        local_micros.checked_sub(i64::from(self.offset_at_local(local_micros)) * MICROS_PER_SECOND)
    }
}

impl fmt::Debug for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn windows_of(rules: &jiff::tz::TimeZone) -> Vec<Window> {
    let start = within_rules(WINDOWS.start << WINDOW_BITS);
    let mut offset = rules.to_offset(start).seconds();
    let mut changes =
        rules.following(start).map(|change| (change.timestamp().as_microsecond(), change.offset())).peekable();
    let window = |number: i64| {
        let (before, mut count, mut first) = (offset, 0, i64::MAX);
        while let Some((at, next)) = changes.next_if(|(at, _)| at >> WINDOW_BITS <= number) {
            (offset, count, first) = (next.seconds(), count + 1, first.min(at));
        }
        Window { change: (count < 2).then_some(first), before, after: offset }
    };
    WINDOWS.map(window).collect()
}

/// An instant that jiff can hold and that has the same offset: far-future rules repeat with the calendar.
fn within_rules(micros: i64) -> jiff::Timestamp {
    const CYCLE: i64 = DAYS_PER_CYCLE * 86_400;
    let seconds = micros.div_euclid(MICROS_PER_SECOND).max(-4 * CYCLE);
    let seconds = if seconds > 2 * CYCLE { CYCLE + seconds % CYCLE } else { seconds };
    jiff::Timestamp::from_second(seconds).unwrap_or(jiff::Timestamp::UNIX_EPOCH)
}

/// Seconds east of UTC, from `Z`, `+05:30`, `GMT-8` and the like.
pub fn parse_offset(id: &str) -> Option<i32> {
    let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| id.strip_prefix(prefix)).unwrap_or(id);
    if id == "Z" || (offset.is_empty() && !id.is_empty()) {
        return Some(0);
    }
    let (sign, digits) = offset.split_at_checked(1).filter(|(_, digits)| digits.is_ascii())?;
    let is_packed = matches!(digits.len(), 4 | 6) && !digits.contains(':');
    let parts = if is_packed {
        Either::Left((0..digits.len()).step_by(2).map(|at| &digits[at..at + 2]))
    } else {
        Either::Right(digits.split(':'))
    };
    let mut seconds = 0;
    for (at, part) in parts.enumerate() {
        let shortest = if at == 2 { 2 } else { 1 };
        let is_number = (shortest..=2).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
        seconds += part.parse::<i32>().ok().filter(|number| is_number && *number < 60)? * [3600, 60, 1].get(at)?;
    }
    match sign {
        _ if seconds > 18 * 3600 => None,
        "+" => Some(seconds),
        "-" => Some(-seconds),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_agree_with_the_rules() {
        for name in ["America/Los_Angeles", "Africa/Casablanca", "Pacific/Apia", "Australia/Lord_Howe"] {
            let zone = TimeZone::parse(name).unwrap();
            let plain = TimeZone { windows: &[], ..zone.clone() };
            for change in zone.rules.following(jiff::Timestamp::MIN).take(400) {
                for step in (-30..30).map(|hours| hours * 3600 * MICROS_PER_SECOND).chain([-1]) {
                    let micros = change.timestamp().as_microsecond() + step;
                    assert_eq!(zone.offset_at(micros), plain.offset_at(micros), "{name} {micros}");
                    assert_eq!(zone.offset_at_local(micros), plain.offset_at_local(micros), "{name} {micros}");
                }
            }
        }
    }
}
