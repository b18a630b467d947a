//! The English names of months, days and zones.

use firesteel_plan::TimeZone;
use firesteel_plan::time_zone::parse_offset;

use super::fields::Zone;
use crate::datetime::civil::{MONTH_NAMES, WEEKDAY_NAMES};

/// The names that a text field can take, in the order of its values.
pub fn names_of(letter: u8, is_full: bool) -> impl Iterator<Item = &'static str> {
    let (names, width): (&[&str], usize) = match letter {
        b'M' | b'L' => (&MONTH_NAMES, 3),
        b'E' => (&WEEKDAY_NAMES, 3),
        b'G' if is_full => (&["Before Christ", "Anno Domini"], 2),
        b'G' => (&["BC", "AD"], 2),
        b'Q' | b'q' if is_full => (&["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"], 2),
        b'Q' | b'q' => (&["Q1", "Q2", "Q3", "Q4"], 2),
        _ => (&["AM", "PM"], 2),
    };
    names.iter().map(move |name| if is_full { name } else { &name[..width] })
}

pub fn strip_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(head, _)| head.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// Consumes one of a field's names, and gives its position among them.
pub fn read_name(text: &mut &str, letter: u8, is_full: bool) -> Option<i64> {
    let mut names = names_of(letter, is_full).enumerate();
    let (at, rest) = names.find_map(|(at, name)| Some((at, strip_ignoring_case(text, name)?)))?;
    *text = rest;
    Some(at as i64)
}

/// A zone name's abbreviation, full form and minutes east of UTC, and the region that Java reads it as.
/// Where two share an abbreviation, the first is the one that is parsed.
const ZONE_NAMES: &[(&str, &str, i32, &str)] = &[
    ("UTC", "Coordinated Universal Time", 0, "UTC"),
    ("GMT", "Greenwich Mean Time", 0, "GMT"),
    ("PST", "Pacific Standard Time", -480, "America/Los_Angeles"),
    ("PDT", "Pacific Daylight Time", -420, "America/Los_Angeles"),
    ("MST", "Mountain Standard Time", -420, "America/Denver"),
    ("MDT", "Mountain Daylight Time", -360, "America/Denver"),
    ("CST", "Central Standard Time", -360, "America/Chicago"),
    ("CDT", "Central Daylight Time", -300, "America/Chicago"),
    ("EST", "Eastern Standard Time", -300, "America/New_York"),
    ("EDT", "Eastern Daylight Time", -240, "America/New_York"),
    ("AST", "Atlantic Standard Time", -240, "America/Halifax"),
    ("ADT", "Atlantic Daylight Time", -180, "America/Halifax"),
    ("NST", "Newfoundland Standard Time", -210, "America/St_Johns"),
    ("NDT", "Newfoundland Daylight Time", -150, "America/St_Johns"),
    ("AKST", "Alaska Standard Time", -540, "America/Juneau"),
    ("AKDT", "Alaska Daylight Time", -480, "America/Juneau"),
    ("HST", "Hawaii-Aleutian Standard Time", -600, "Pacific/Honolulu"),
    ("WET", "Western European Standard Time", 0, "Atlantic/Canary"),
    ("WEST", "Western European Summer Time", 60, "Atlantic/Canary"),
    ("CET", "Central European Standard Time", 60, "Europe/Paris"),
    ("CEST", "Central European Summer Time", 120, "Europe/Paris"),
    ("EET", "Eastern European Standard Time", 120, "Europe/Bucharest"),
    ("EEST", "Eastern European Summer Time", 180, "Europe/Bucharest"),
    ("BST", "British Summer Time", 60, "Europe/London"),
    ("MSK", "Moscow Standard Time", 180, "Europe/Moscow"),
    ("SAST", "South Africa Standard Time", 120, "Africa/Johannesburg"),
    ("WAT", "West Africa Standard Time", 60, "Africa/Lagos"),
    ("CAT", "Central Africa Time", 120, "Africa/Maputo"),
    ("EAT", "East Africa Time", 180, "Africa/Nairobi"),
    ("PKT", "Pakistan Standard Time", 300, "Asia/Karachi"),
    ("IST", "India Standard Time", 330, "Asia/Kolkata"),
    ("CST", "China Standard Time", 480, "Asia/Shanghai"),
    ("HKT", "Hong Kong Standard Time", 480, "Asia/Hong_Kong"),
    ("SGT", "Singapore Standard Time", 480, "Asia/Singapore"),
    ("JST", "Japan Standard Time", 540, "Asia/Tokyo"),
    ("KST", "Korean Standard Time", 540, "Asia/Seoul"),
    ("AWST", "Australian Western Standard Time", 480, "Australia/Perth"),
    ("ACST", "Australian Central Standard Time", 570, "Australia/Adelaide"),
    ("ACDT", "Australian Central Daylight Time", 630, "Australia/Adelaide"),
    ("AEST", "Australian Eastern Standard Time", 600, "Australia/Sydney"),
    ("AEDT", "Australian Eastern Daylight Time", 660, "Australia/Sydney"),
    ("NZST", "New Zealand Standard Time", 720, "Pacific/Auckland"),
    ("NZDT", "New Zealand Daylight Time", 780, "Pacific/Auckland"),
    ("BRST", "Brasilia Summer Time", -120, "America/Sao_Paulo"),
    ("BRT", "Brasilia Standard Time", -180, "America/Sao_Paulo"),
];

/// Appends the name of a region at an instant, if it has one here.
pub fn write_zone_name(out: &mut String, zone: &TimeZone, micros: i64, is_full: bool) -> Option<()> {
    zone.with_abbreviation(micros, |abbreviation, offset| {
        let is_match = |(short, _, minutes, region): &&(&str, &str, i32, &str)| {
            minutes * 60 == offset && (*short == abbreviation || *region == zone.id())
        };
        let known = ZONE_NAMES.iter().find(is_match).map(|(short, full, ..)| if is_full { *full } else { *short });
        let is_word = !is_full && abbreviation.starts_with(char::is_alphabetic);
        known.or(is_word.then_some(abbreviation)).map(|name| out.push_str(name))
    })
}

/// Consumes a zone's name, and gives its offset in seconds and its region.
pub fn read_zone_name(text: &mut &str, is_full: bool) -> Option<(i32, &'static str)> {
    let name_of = |entry: &(&'static str, &'static str, i32, &str)| if is_full { entry.1 } else { entry.0 };
    let entry = ZONE_NAMES.iter().find(|entry| strip_ignoring_case(text, name_of(entry)).is_some())?;
    *text = &text[name_of(entry).len()..];
    Some((entry.2 * 60, entry.3))
}

/// Consumes the longest prefix that is `Z`, an offset with colons, `UTC` with an optional offset, or a region.
pub fn read_zone_id(text: &mut &str) -> Option<Zone> {
    const LONGEST_ID: usize = 32;
    let length =
        text.bytes().take(LONGEST_ID).take_while(|b| b.is_ascii_alphanumeric() || b"/_+-:".contains(b)).count();
    (1..=length).rev().find_map(|end| {
        let (id, rest) = text.split_at(end);
        let is_region = id.contains('/') || (id.len() > 4 && !id.contains(['+', '-', ':']));
        let zone = match parse_offset(id) {
            Some(offset) if id.contains(':') || !id.contains(['+', '-']) => Zone::Offset(offset),
            None if is_region => Zone::Region(TimeZone::parse(id).ok()?),
            _ => return None,
        };
        *text = rest;
        Some(zone)
    })
}
