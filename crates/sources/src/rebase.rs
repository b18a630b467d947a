//! Dates and timestamps written in the hybrid calendar of Spark 2 and Hive, which is Julian before October 1582.

use firesteel_plan::calendar::{CivilDate, MICROS_PER_DAY, MICROS_PER_SECOND, split_day};
use firesteel_plan::sources::{OptionValues, Options, invalid_option};
use firesteel_plan::{Error, Result, Settings, TimeZone, error};

/// The key and value by which a file tells Spark that it uses the proleptic calendar.
pub const SPARK_VERSION: (&str, &str) = ("org.apache.spark.version", "4.3.0");
/// 1582-10-15.
pub const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// 1900-01-01T00:00:00Z. Before it, Java's old time zones differ from today's.
pub const FIRST_MODERN_MICROS: i64 = -2_208_988_800 * MICROS_PER_SECOND;
/// From the Julian 0000-03-01 to 1970-01-01.
const EPOCH_FROM_JULIAN_MARCH_ZERO: i64 = 719_470;

/// What is done with values so old that the calendars disagree about them.
#[derive(Clone, Default)]
pub enum Rebase {
    #[default]
    AsStored,
    /// Holds the writer's time zone.
    FromHybrid(TimeZone),
    Refuse,
}

impl Rebase {
    /// The mode that an option, or else a setting, asks for.
    pub fn configured(option: &str, setting: &str, options: &Options, settings: &Settings) -> Result<Self> {
        match options.text(option).or(settings.get(setting)).map(str::to_uppercase).as_deref() {
            None | Some("CORRECTED") => Ok(Self::AsStored),
            Some("LEGACY") => Ok(Self::FromHybrid(settings.time_zone().clone())),
            Some("EXCEPTION") => Ok(Self::Refuse),
            Some(other) => Err(invalid_option(option, other, "CORRECTED, LEGACY or EXCEPTION")),
        }
    }

    /// Only the proleptic calendar is written.
    pub fn refuse_for_writing(option: &str, setting: &str, options: &Options, settings: &Settings) -> Result<()> {
        match Self::configured(option, setting, options, settings)? {
            Self::AsStored => Ok(()),
            _ => Err(Error::not_built(format_args!("writing with {setting} other than CORRECTED"))),
        }
    }

    /// The mode for a file with this metadata, if it says that Spark wrote it.
    pub fn of_file<'a>(
        metadata: impl Fn(&str) -> Option<&'a str>,
        (marker, first_proleptic_version): (&str, &str),
        settings: &Settings,
    ) -> Option<Self> {
        let is_hybrid = metadata(SPARK_VERSION.0)? < first_proleptic_version || metadata(marker).is_some();
        let zone = metadata("org.apache.spark.timeZone").and_then(|name| TimeZone::parse(name).ok());
        Some(if is_hybrid {
            Self::FromHybrid(zone.unwrap_or_else(|| settings.time_zone().clone()))
        } else {
            Self::AsStored
        })
    }

    pub fn days(&self, days: i32) -> Result<i32> {
        match self {
            Self::FromHybrid(_) => Ok(from_hybrid_days(days)),
            Self::Refuse if days < FIRST_GREGORIAN_DAY => Err(ambiguous()),
            _ => Ok(days),
        }
    }

    pub fn micros(&self, micros: i64) -> Result<i64> {
        match self {
            Self::FromHybrid(zone) if micros < FIRST_MODERN_MICROS => {
                from_hybrid_micros(micros, zone).ok_or_else(ambiguous)
            }
            Self::Refuse if micros < FIRST_MODERN_MICROS => Err(ambiguous()),
            _ => Ok(micros),
        }
    }
}

/// The Gregorian day with the same year, month and day of the month.
fn from_hybrid_days(days: i32) -> i32 {
    if days >= FIRST_GREGORIAN_DAY {
        return days;
    }
    let quarter_days = 4 * (i64::from(days) + EPOCH_FROM_JULIAN_MARCH_ZERO) + 3;
    let (year, day_of_year) = (quarter_days.div_euclid(1461), quarter_days.rem_euclid(1461) / 4);
    (CivilDate { year: year as i32, month: 3, day: 1 }.days() + day_of_year) as i32
}

/// The old zones extend today's standard time into the past.
fn from_hybrid_micros(micros: i64, zone: &TimeZone) -> Option<i64> {
    let [winter, summer] = [1, 7].map(|month| CivilDate { year: 2025, month, day: 1 }.days() * MICROS_PER_DAY);
    let standard_offset = i64::from(zone.offset_at(winter).min(zone.offset_at(summer))) * MICROS_PER_SECOND;
    let (day, time) = split_day(micros.checked_add(standard_offset)?);
    zone.to_instant(i64::from(from_hybrid_days(day)).checked_mul(MICROS_PER_DAY)?.checked_add(time)?)
}

fn ambiguous() -> Error {
    error!(
        Upgrade,
        "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME",
        "A file has a date before 1582-10-15 or a timestamp before 1900, and does not say which calendar it uses. \
         Set the option datetimeRebaseMode or int96RebaseMode to LEGACY or CORRECTED."
    )
}
