//! An immutable snapshot of a session's settings.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::{DataType, Result, TimeZone};

pub const ANSI: &str = "spark.sql.ansi.enabled";
pub const CASE_SENSITIVE: &str = "spark.sql.caseSensitive";
pub const TIME_ZONE: &str = "spark.sql.session.timeZone";
pub const NANO_TIMESTAMPS: &str = "spark.sql.timestampNanosTypes.enabled";
/// Rows in a batch.
pub const BATCH_ROWS: &str = "spark.firesteel.batchRows";
/// Whether operators over a LocalRelation are folded into it by the optimizer.
pub const LOCAL_FOLDING: &str = "spark.firesteel.localFolding";
/// Runs every plan in this many partitions, however small its input.
pub const PARTITIONS: &str = "spark.firesteel.partitions";

/// Holds only what was set. The session validates a value before it gets here.
#[derive(Clone)]
pub struct Settings(Arc<Snapshot>);

#[derive(Clone)]
struct Snapshot {
    values: BTreeMap<String, String>,
    ansi: bool,
    case_sensitive: bool,
    time_zone: TimeZone,
}

impl Default for Settings {
    fn default() -> Self {
        Self(Arc::new(Snapshot {
            values: BTreeMap::new(),
            ansi: true,
            case_sensitive: false,
            time_zone: TimeZone::system(),
        }))
    }
}

impl Settings {
    /// A snapshot with `key` set, or unset if `value` is `None`.
    pub fn with(&self, key: &str, value: Option<&str>) -> Result<Self> {
        let mut next = Snapshot::clone(&self.0);
        match value {
            Some(value) => next.values.insert(key.to_owned(), value.to_owned()),
            None => next.values.remove(key),
        };
        match key {
            ANSI => next.ansi = value.is_none_or(is_true),
            CASE_SENSITIVE => next.case_sensitive = value.is_some_and(is_true),
            TIME_ZONE => next.time_zone = value.map_or_else(|| Ok(TimeZone::system()), TimeZone::parse)?,
            _ => {}
        }
        Ok(Self(Arc::new(next)))
    }

    /// The same settings in the given ANSI mode, for functions that fix their own.
    pub fn with_ansi(&self, ansi: bool) -> Self {
        if ansi == self.ansi() { self.clone() } else { Self(Arc::new(Snapshot { ansi, ..Snapshot::clone(&self.0) })) }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.values.get(key).map(String::as_str)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.values.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.get(key).map_or(default, is_true)
    }

    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.get(key)?.trim().parse().ok()
    }

    /// Whether `key` was set to `choice`, in any case.
    pub fn is(&self, key: &str, choice: &str) -> bool {
        self.get(key).is_some_and(|value| value.eq_ignore_ascii_case(choice))
    }

    pub fn ansi(&self) -> bool {
        self.0.ansi
    }

    pub fn case_sensitive(&self) -> bool {
        self.0.case_sensitive
    }

    pub fn time_zone(&self) -> &TimeZone {
        &self.0.time_zone
    }

    /// What the name TIMESTAMP means.
    pub fn timestamp_type(&self) -> DataType {
        if self.is("spark.sql.timestampType", "TIMESTAMP_NTZ") { DataType::TimestampNtz } else { DataType::Timestamp }
    }

    pub fn batch_rows(&self) -> usize {
        self.number(BATCH_ROWS).unwrap_or(8192).max(1)
    }

    /// Whether two identifiers name the same thing.
    pub fn same_name(&self, a: &str, b: &str) -> bool {
        if self.case_sensitive() { a == b } else { crate::text::equals_ignoring_case(a, b) }
    }
}

fn is_true(value: &str) -> bool {
    value.trim().eq_ignore_ascii_case("true")
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.0.ansi == other.0.ansi && self.0.values == other.0.values)
    }
}

impl Eq for Settings {}

impl std::hash::Hash for Settings {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.ansi.hash(state);
    }
}

/// Shows no values, which may be secrets.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Settings")
    }
}
