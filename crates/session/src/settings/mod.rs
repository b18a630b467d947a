//! A session's settings: what each one does here, and which values it takes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use firesteel_plan::settings::TIME_ZONE;
use firesteel_plan::{Error, Result, Settings, TimeZone, error, fail};

use crate::SparkSession;

pub const WAREHOUSE: &str = "spark.sql.warehouse.dir";

/// A row of `table.txt`.
pub struct Setting {
    pub key: &'static str,
    pub effect: Effect,
    kind: &'static str,
    pub default: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Honoured,
    /// PySpark reads it.
    Client,
    /// It cannot change a result, and is only stored.
    Harmless,
    /// It could change a result, so only its default is accepted.
    Refused,
    /// It cannot be changed in a session.
    Static,
}

static TABLE: LazyLock<BTreeMap<&str, Setting>> = LazyLock::new(|| {
    include_str!("table.txt").lines().filter_map(Setting::parse).map(|setting| (setting.key, setting)).collect()
});

impl Setting {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TABLE.values()
    }

    pub fn find(key: &str) -> Option<&'static Self> {
        TABLE.get(key)
    }

    fn parse(line: &'static str) -> Option<Self> {
        let mut words = line.splitn(4, ' ');
        let key = words.next()?;
        let effect = match words.next()? {
            "honoured" => Effect::Honoured,
            "client" => Effect::Client,
            "harmless" => Effect::Harmless,
            "refused" => Effect::Refused,
            "static" => Effect::Static,
            _ => return None,
        };
        let (kind, default) = (words.next()?, words.next()?);
        Some(Self { key, effect, kind, default: (default != "-").then(|| default.trim_matches('"')) })
    }

    fn check_type(&self, value: &str) -> Result<()> {
        let text = value.trim();
        let is_one_of = |choices: &str| choices.split('|').any(|choice| choice.eq_ignore_ascii_case(text));
        let (fits, reason, wanted) = match self.kind {
            "text" => return Ok(()),
            "boolean" => (is_one_of("true|false"), "TYPE_MISMATCH", "true or false"),
            "integer" | "count" if text.parse::<i64>().is_err() => (false, "TYPE_MISMATCH", "an integer"),
            "integer" => return Ok(()),
            "count" => (text.parse::<i32>().is_ok_and(|count| count > 0), "REQUIREMENT", "a number above zero"),
            "bytes" => (parse_size(text).is_some(), "TYPE_MISMATCH", "a size such as 64m"),
            choices => (is_one_of(choices), "OUT_OF_RANGE_OF_OPTIONS", choices),
        };
        if fits { Ok(()) } else { Err(invalid_value(self.key, value, reason, wanted)) }
    }
}

/// The bytes in a size such as `64m` or `2GB`.
pub fn parse_size(text: &str) -> Option<i64> {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = text[number.len()..].to_ascii_lowercase();
    let power = ["", "k", "m", "g", "t", "p"].iter().position(|it| *it == unit.strip_suffix('b').unwrap_or(&unit))?;
    number.parse::<i64>().ok()?.checked_mul(1 << (10 * power))
}

fn invalid_value(key: &str, value: &str, reason: &str, wanted: &str) -> Error {
    error!(
        IllegalArgument,
        &format!("INVALID_CONF_VALUE.{reason}"),
        "{confName} cannot be '{confValue}': it takes {wanted}.",
        confName = key,
        confValue = value
    )
}

fn check_modifiable(key: &str) -> Result<()> {
    if Setting::find(key).is_some_and(|setting| setting.effect == Effect::Static) {
        let key = format!("\"{key}\"");
        fail!(
            Analysis,
            "CANNOT_MODIFY_STATIC_CONFIG",
            "{key} cannot be changed once the engine has started.",
            key = key
        );
    }
    Ok(())
}

fn check(key: &str, value: &str) -> Result<()> {
    check_modifiable(key)?;
    if key == TIME_ZONE && TimeZone::parse(value).is_err() {
        return Err(invalid_value(
            key,
            value,
            "TIME_ZONE",
            "a region such as Europe/Paris or an offset such as +01:00",
        ));
    }
    let is = |other: &str| other.eq_ignore_ascii_case(value.trim());
    let is_refused = match Setting::find(key) {
        Some(setting) => {
            setting.check_type(value)?;
            setting.effect == Effect::Refused && !setting.default.is_some_and(is)
        }
        // Every legacy setting brings back some older result.
        None => key.starts_with("spark.sql.legacy.") && !is("false") && !is("CORRECTED"),
    };
    if is_refused { Err(Error::not_built(format_args!("the setting {key}={value}"))) } else { Ok(()) }
}

impl SparkSession {
    /// What has been set, as of now.
    pub fn settings(&self) -> Settings {
        self.state.settings.read().clone()
    }

    /// The value of a setting, or else its default.
    pub fn conf(&self, key: &str) -> Option<String> {
        let settings = self.settings();
        match (settings.get(key), key) {
            (Some(value), _) => Some(value.to_owned()),
            (None, TIME_ZONE) => Some(settings.time_zone().name().to_owned()),
            (None, WAREHOUSE) => Some(format!("file:{}", self.engine().warehouse.display())),
            (None, _) => Setting::find(key)?.default.map(str::to_owned),
        }
    }

    /// Fails if the value has the wrong type or the engine would not obey it. Unknown keys are stored.
    pub fn set_conf(&self, key: &str, value: &str) -> Result<()> {
        check(key, value)?;
        self.store_conf(key, Some(value))
    }

    pub fn unset_conf(&self, key: &str) -> Result<()> {
        check_modifiable(key)?;
        self.store_conf(key, None)
    }

    /// Unsets everything.
    pub fn reset_conf(&self) {
        *self.state.settings.write() = self.engine().settings.clone();
        self.engine().note_change();
    }

    fn store_conf(&self, key: &str, value: Option<&str>) -> Result<()> {
        let mut settings = self.state.settings.write();
        *settings = settings.with(key, value)?;
        self.engine().note_change();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_parses_and_accepts_its_default() {
        assert_eq!(include_str!("table.txt").lines().filter(|line| !line.starts_with('#')).count(), TABLE.len());
        for setting in Setting::all() {
            setting.default.inspect(|default| setting.check_type(default).unwrap());
        }
    }

    #[test]
    fn checks_values() {
        let condition = |key, value| check(key, value).err().map(|error| error.condition.clone());
        assert_eq!(condition("spark.sql.ansi.enabled", "maybe").unwrap(), "INVALID_CONF_VALUE.TYPE_MISMATCH");
        assert_eq!(condition("spark.sql.shuffle.partitions", "0").unwrap(), "INVALID_CONF_VALUE.REQUIREMENT");
        assert_eq!(condition(TIME_ZONE, "Mars/Olympus").unwrap(), "INVALID_CONF_VALUE.TIME_ZONE");
        assert_eq!(condition(WAREHOUSE, "/tmp").unwrap(), "CANNOT_MODIFY_STATIC_CONFIG");
        assert_eq!(condition("spark.sql.restrictedMode.enabled", "true").unwrap(), "NOT_IMPLEMENTED");
        assert_eq!(condition("spark.sql.restrictedMode.enabled", "FALSE"), None);
        assert_eq!(condition("spark.sql.autoBroadcastJoinThreshold", "-1"), None);
        assert_eq!(condition("my.own.key", "anything"), None);
    }
}
