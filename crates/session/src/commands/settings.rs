//! SET and RESET.

use firesteel_plan::calendar::MICROS_PER_SECOND;
use firesteel_plan::settings::TIME_ZONE;
use firesteel_plan::text::quote_parts;
use firesteel_plan::{DataType, LocalRelation, Result, Value, fail};
use firesteel_syntax::{Term, parse_name};

use crate::SparkSession;
use crate::settings::Setting;

/// Hides the values that look like secrets.
pub fn redacted<'a>(key: &str, value: &'a str) -> &'a str {
    const SECRETS: [&str; 6] = ["secret", "password", "token", "access.key", "accesskey", "url"];
    let (key, lowered) = (key.to_lowercase(), value.to_lowercase());
    let is_secret =
        SECRETS.iter().any(|word| key.contains(word)) || SECRETS[..5].iter().any(|word| lowered.contains(word));
    if is_secret { "*********(redacted)" } else { value }
}

pub fn set(session: &SparkSession, key: Option<&str>, value: Option<&str>) -> Result<LocalRelation> {
    let pairs = |pairs: Vec<(&str, &str)>| LocalRelation::from_tuples(&["key", "value"], pairs);
    match (key, value) {
        (None, _) => pairs(session.settings().entries().map(|(key, value)| (key, redacted(key, value))).collect()),
        (Some("-v"), None) => {
            let row = |setting: &Setting| {
                let value = session.conf(setting.key).unwrap_or_else(|| "<undefined>".to_owned());
                (setting.key, redacted(setting.key, &value).to_owned(), "", "")
            };
            LocalRelation::from_tuples(&["key", "value", "meaning", "Since version"], Setting::all().map(row))
        }
        (Some(key), None) => {
            pairs(vec![(key, session.conf(key).as_deref().map_or("<undefined>", |value| redacted(key, value)))])
        }
        (Some(key), Some(value)) => {
            if let Some(name) =
                parse_name(key, &session.settings()).ok().filter(|name| session.find_variable(name, false).is_some())
            {
                let condition = "UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET";
                fail!(
                    Analysis,
                    condition,
                    "{variableName} is a variable: write SET VAR.",
                    variableName = quote_parts(&name)
                );
            }
            session.set_conf(key.strip_prefix("hivevar:").unwrap_or(key), value)?;
            pairs(vec![(key, value)])
        }
    }
}

pub fn reset(session: &SparkSession, key: Option<&str>) -> Result<()> {
    match key {
        Some(key) => session.unset_conf(key)?,
        None => session.reset_conf(),
    }
    Ok(())
}

pub fn set_time_zone(session: &SparkSession, zone: &Term) -> Result<LocalRelation> {
    let resolved = session.resolve(zone)?;
    let name = match (session.evaluate(&resolved)?, resolved.data_type()) {
        (Value::Text(name), _) => name.to_string(),
        (Value::Long(micros), DataType::DayTime(..)) | (Value::Interval { months: 0, days: 0, micros }, _) => {
            offset_name(micros)?
        }
        _ => offset_name(i64::MAX)?,
    };
    set(session, Some(TIME_ZONE), Some(&name))
}

fn offset_name(micros: i64) -> Result<String> {
    let seconds = (micros / MICROS_PER_SECOND).abs();
    if seconds > 18 * 3600 || micros % MICROS_PER_SECOND != 0 {
        let condition = "INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE";
        fail!(
            Parse,
            condition,
            "A time zone's offset is whole seconds within 18 hours, unlike {input}.",
            input = seconds / 3600
        );
    }
    let name = format!("{}{:02}:{:02}", if micros < 0 { '-' } else { '+' }, seconds / 3600, seconds / 60 % 60);
    Ok(match (seconds, seconds % 60) {
        (0, _) => "Z".to_owned(),
        (_, 0) => name,
        (_, rest) => format!("{name}:{rest:02}"),
    })
}
