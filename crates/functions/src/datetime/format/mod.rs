//! Java's date and time patterns, such as `yyyy-MM-dd HH:mm`.
//!
//! They follow `DateTimeFormatter`, or `SimpleDateFormat` when `spark.sql.legacy.timeParserPolicy` is LEGACY.

mod fields;
mod legacy;
mod names;
mod parse;
mod pattern;
mod print;

use firesteel_plan::calendar::{MICROS_PER_DAY, split_day, split_nanos};
use firesteel_plan::text::quote_string;
use firesteel_plan::{Result, Settings, TimeZone, fail};

pub use fields::ParsedDatetime;
use pattern::Token;
use print::Moment;

const POLICY: &str = "spark.sql.legacy.timeParserPolicy";

/// A checked and compiled pattern.
#[derive(Clone, Debug)]
pub struct DatetimeFormat {
    tokens: Vec<Token>,
    is_legacy: bool,
    /// Under the EXCEPTION policy, the legacy reading of the pattern: text that only it accepts is an error.
    legacy_tokens: Option<Vec<Token>>,
    /// Legacy CSV and JSON read `S` as a fraction, and let a field roll over into the next.
    in_files: bool,
}

impl DatetimeFormat {
    pub fn for_printing(pattern: &str, settings: &Settings) -> Result<Self> {
        Self::new(pattern, false, settings.is(POLICY, "LEGACY"))
    }

    pub fn for_parsing(pattern: &str, settings: &Settings) -> Result<Self> {
        let mut format = Self::new(pattern, true, settings.is(POLICY, "LEGACY"))?;
        format.legacy_tokens = settings.is(POLICY, "EXCEPTION").then(|| pattern::legacy(pattern)).flatten();
        Ok(format)
    }

    /// For TIMESTAMP_NTZ and TIME, which are newer than the legacy policy and ignore it.
    pub fn without_policy(pattern: &str, is_parsing: bool) -> Result<Self> {
        Self::new(pattern, is_parsing, false).map_err(|_| pattern::unrecognized(pattern))
    }

    /// The same pattern as an option of CSV, JSON or XML.
    pub fn in_files(self) -> Self {
        Self { in_files: true, ..self }
    }

    fn new(pattern: &str, is_parsing: bool, is_legacy: bool) -> Result<Self> {
        let tokens = if is_legacy {
            pattern::legacy(pattern).ok_or_else(|| pattern::unrecognized(pattern))?
        } else {
            pattern::modern(pattern, is_parsing)?
        };
        Ok(Self { tokens, is_legacy, legacy_tokens: None, in_files: false })
    }

    /// Whether the pattern shows nothing but a time of day.
    pub fn is_time_only(&self) -> bool {
        self.tokens.iter().all(|token| token.letter().is_none_or(|letter| b"aHhKkmsS".contains(&letter)))
    }

    pub fn write_timestamp(&self, out: &mut String, micros: i64, zone: &TimeZone) {
        let (days, time) = zone.split_day(micros);
        self.write(out, &Moment::new(days, time * 1000, micros, zone));
    }

    pub fn write_nano_timestamp(&self, out: &mut String, nanos: i128, zone: &TimeZone) {
        let (micros, rest) = split_nanos(nanos);
        let (days, time) = zone.split_day(micros);
        self.write(out, &Moment::new(days, time * 1000 + rest, micros, zone));
    }

    /// A zone in the pattern shows as UTC.
    pub fn write_local_timestamp(&self, out: &mut String, micros: i64) {
        let (days, time) = split_day(micros);
        self.write(out, &Moment::new(days, time * 1000, micros, TimeZone::shared_utc()));
    }

    pub fn write_date(&self, out: &mut String, days: i32) {
        self.write(out, &Moment::new(days, 0, i64::from(days).saturating_mul(MICROS_PER_DAY), TimeZone::shared_utc()));
    }

    pub fn write_time(&self, out: &mut String, nanos: i64) {
        self.write(out, &Moment::new(0, nanos, 0, TimeZone::shared_utc()));
    }

    /// `None` if the text does not fit the pattern.
    pub fn parse(&self, text: &str) -> Result<Option<ParsedDatetime>> {
        if self.is_legacy {
            return legacy::parse(&self.tokens, text, self.in_files);
        }
        let parsed = parse::parse(&self.tokens, text);
        if let (None, Some(tokens)) = (&parsed, &self.legacy_tokens)
            && legacy::parse(tokens, text, self.in_files)?.is_some()
        {
            fail!(
                Upgrade,
                "INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER",
                "Only the parser of Spark 2 accepts {datetime}. Set {config} to LEGACY to use it, or to CORRECTED to treat the text as invalid.",
                datetime = quote_string(text),
                config = format!("\"{POLICY}\"")
            );
        }
        Ok(parsed)
    }

    /// The instant, with `zone` for text that names none.
    pub fn parse_timestamp(&self, text: &str, zone: &TimeZone) -> Result<Option<i64>> {
        Ok(self.parse(text)?.and_then(|parsed| parsed.instant(zone)))
    }

    /// A zone in the text is ignored.
    pub fn parse_local_timestamp(&self, text: &str) -> Result<Option<i64>> {
        Ok(self.parse(text)?.and_then(|parsed| parsed.local()))
    }

    pub fn parse_date(&self, text: &str) -> Result<Option<i32>> {
        Ok(self.parse(text)?.and_then(|parsed| parsed.days.try_into().ok()))
    }

    pub fn parse_time(&self, text: &str) -> Result<Option<i64>> {
        Ok(self.parse(text)?.map(|parsed| parsed.nanos_of_day))
    }
}
