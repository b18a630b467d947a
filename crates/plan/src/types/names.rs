//! How types are spelled.

use std::fmt;

use itertools::Itertools;

use super::{Collation, DataType, Field, IntervalUnit};
use crate::text::quote_if_needed;

impl IntervalUnit {
    pub fn name(self) -> &'static str {
        ["year", "month", "day", "hour", "minute", "second"][self as usize]
    }
}

fn collate(collation: &Collation, keyword: &str) -> String {
    if *collation == Collation::BINARY { String::new() } else { format!(" {keyword} {}", collation.0) }
}

/// The lower-case form of schemas and plans: `array<struct<a:bigint>>`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let srid = |srid: &Option<i32>| srid.map_or("any".to_owned(), |srid| srid.to_string());
        match self {
            Self::Null => f.write_str("void"),
            Self::Boolean => f.write_str("boolean"),
            Self::Byte => f.write_str("tinyint"),
            Self::Short => f.write_str("smallint"),
            Self::Int => f.write_str("int"),
            Self::Long => f.write_str("bigint"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            Self::String(collation) => write!(f, "string{}", collate(collation, "collate")),
            Self::Char(length, collation) => write!(f, "char({length}){}", collate(collation, "collate")),
            Self::Varchar(length, collation) => write!(f, "varchar({length}){}", collate(collation, "collate")),
            Self::Binary => f.write_str("binary"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::TimestampNtz => f.write_str("timestamp_ntz"),
            Self::TimestampNanos { digits, zoned } => {
                write!(f, "timestamp_{}tz({digits})", if *zoned { 'l' } else { 'n' })
            }
            Self::Time(precision) => write!(f, "time({precision})"),
            Self::YearMonth(first, last) | Self::DayTime(first, last) if first == last => {
                write!(f, "interval {}", first.name())
            }
            Self::YearMonth(first, last) | Self::DayTime(first, last) => {
                write!(f, "interval {} to {}", first.name(), last.name())
            }
            Self::CalendarInterval => f.write_str("interval"),
            Self::Array(element, _) => write!(f, "array<{element}>"),
            Self::Map(key, value, _) => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => {
                let fields = fields.iter().map(|field| format!("{}:{}", field.name, field.data_type));
                write!(f, "struct<{}>", fields.format(","))
            }
            Self::Variant => f.write_str("variant"),
            Self::Geometry(id) => write!(f, "geometry({})", srid(id)),
            Self::Geography(id) => write!(f, "geography({})", srid(id)),
        }
    }
}

impl DataType {
    /// The upper-case form of SQL text: `ARRAY<STRUCT<a: BIGINT>>`.
    pub fn sql(&self) -> String {
        match self {
            Self::Array(element, _) => format!("ARRAY<{}>", element.sql()),
            Self::Map(key, value, _) => format!("MAP<{}, {}>", key.sql(), value.sql()),
            Self::Struct(fields) => format!("STRUCT<{}>", fields.iter().map(Field::sql).format(", ")),
            Self::String(collation) => format!("STRING{}", collate(collation, "COLLATE")),
            other => other.to_string().to_uppercase(),
        }
    }

    /// The form of error messages: `"BIGINT"`.
    pub fn quoted(&self) -> String {
        format!("\"{}\"", self.sql())
    }
}

impl Field {
    fn sql(&self) -> String {
        let not_null = if self.nullable { "" } else { " NOT NULL" };
        format!("{}: {}{not_null}", quote_if_needed(&self.name), self.data_type.sql())
    }
}
