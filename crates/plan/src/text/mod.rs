//! Values and names as text, in Spark's spelling.

mod datetime;
mod number;
mod parse_datetime;
mod parse_interval;

use std::borrow::Cow;
use std::fmt::Write;

use itertools::Itertools;

pub use datetime::{
    write_calendar_interval, write_date, write_interval, write_local_timestamp, write_time, write_timestamp,
};
pub use number::{write_decimal, write_double, write_float, write_java_decimal};
pub use parse_datetime::{
    SpecialDatetime, TimestampParts, fraction_nanos, now_micros, parse_date, parse_local_timestamp,
    parse_nano_timestamp, parse_time, parse_timestamp, trim_blanks,
};
pub use parse_interval::{CalendarInterval, parse_calendar_interval, parse_interval};

use crate::{DataType, TimeZone, Value};

pub fn equals_ignoring_case(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || (!(a.is_ascii() && b.is_ascii()) && a.to_lowercase() == b.to_lowercase())
}

/// `name` in backquotes.
pub fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A multi-part name as error messages show it: `` `a`.`b` ``.
pub fn quote_parts(parts: &[impl AsRef<str>]) -> String {
    parts.iter().map(|part| quote(part.as_ref())).join(".")
}

pub fn quote_if_needed(name: &str) -> Cow<'_, str> {
    let is_plain =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.into() } else { quote(name).into() }
}

/// `text` as a SQL string literal.
pub fn quote_string(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

/// Appends what a cast to STRING gives for a value that is neither NULL nor nested.
pub fn write_atom(out: &mut String, value: &Value, data_type: &DataType, zone: &TimeZone) {
    match (value, data_type) {
        (Value::Boolean(value), _) => out.push_str(if *value { "true" } else { "false" }),
        (Value::Float(value), _) => write_float(out, *value),
        (Value::Double(value), _) => write_double(out, *value),
        (Value::Decimal(unscaled), DataType::Decimal(_, scale)) => write_decimal(out, *unscaled, *scale),
        (Value::Text(text), _) => out.push_str(text),
        (Value::Bytes(bytes), _) => out.push_str(&String::from_utf8_lossy(bytes)),
        (Value::Int(days), DataType::Date) => write_date(out, *days),
        (Value::Long(micros), DataType::Timestamp) => write_timestamp(out, *micros, zone),
        (Value::Long(micros), DataType::TimestampNtz) => write_local_timestamp(out, *micros),
        (Value::Decimal(nanos), DataType::TimestampNanos { zoned, .. }) => {
            datetime::write_nano_timestamp(out, *nanos, if *zoned { zone } else { TimeZone::shared_utc() });
        }
        (Value::Long(nanos), DataType::Time(_)) => write_time(out, *nanos),
        (Value::Interval { months, days, micros }, _) => write_calendar_interval(out, *months, *days, *micros),
        (_, DataType::YearMonth(first, last) | DataType::DayTime(first, last)) => {
            write_interval(out, value.as_i64().unwrap_or(0), *first, *last);
        }
        _ => _ = write!(out, "{}", value.as_i128().unwrap_or(0)),
    }
}

fn atom(value: &Value, data_type: &DataType, zone: &TimeZone) -> String {
    let mut text = String::new();
    write_atom(&mut text, value, data_type, zone);
    // Java's BigDecimal has an exponent below 0.000001.
    match (value, data_type) {
        (Value::Decimal(unscaled), DataType::Decimal(_, scale)) if *scale > 6 => {
            let (sign, digits) = (if *unscaled < 0 { "-" } else { "" }, unscaled.unsigned_abs().to_string());
            let (exponent, point) =
                (digits.len() as i32 - 1 - i32::from(*scale), if digits.len() > 1 { "." } else { "" });
            if exponent < -6 { format!("{sign}{}{point}{}E{exponent}", &digits[..1], &digits[1..]) } else { text }
        }
        _ => text,
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

/// Pads a time's fraction, where only its length tells the literal's precision.
fn with_digits(time: String, digits: u8) -> String {
    let (whole, fraction) = time.split_once('.').unwrap_or((&time, ""));
    if digits > 6 { format!("{whole}.{fraction:0<width$}", width = digits.into()) } else { time }
}

/// A literal that parses back to `value`.
pub fn literal_sql(value: &Value, data_type: &DataType, zone: &TimeZone) -> String {
    let text = || atom(value, data_type, zone);
    match (value, data_type) {
        (Value::Null, DataType::Null) => "NULL".to_owned(),
        (Value::Null, _) => format!("CAST(NULL AS {})", data_type.sql()),
        (Value::Text(text), DataType::String(collation)) if *data_type != DataType::STRING => {
            format!("{} collate {}", quote_string(text), collation.0)
        }
        (Value::Text(text), _) => quote_string(text),
        (Value::Bytes(bytes), _) => format!("X'{}'", hex(bytes)),
        (_, DataType::Byte) => text() + "Y",
        (_, DataType::Short) => text() + "S",
        (_, DataType::Long) => text() + "L",
        (_, DataType::Decimal(..)) => text() + "BD",
        (Value::Double(number), _) if number.is_finite() => text() + "D",
        (_, DataType::Float | DataType::Double) => format!("CAST('{}' AS {})", text(), data_type.sql()),
        (_, DataType::Time(digits)) => format!("TIME '{}'", with_digits(text(), *digits)),
        (_, DataType::TimestampNanos { digits, zoned }) => {
            format!("TIMESTAMP_{}TZ '{}'", if *zoned { 'L' } else { 'N' }, with_digits(text(), *digits))
        }
        (_, DataType::Date | DataType::Timestamp | DataType::TimestampNtz | DataType::CalendarInterval) => {
            format!("{} '{}'", data_type.sql(), text())
        }
        (Value::List(items), DataType::Array(element, _)) => {
            format!("ARRAY({})", items.iter().map(|item| literal_sql(item, element, zone)).format(", "))
        }
        (Value::List(entries), DataType::Map(key, value, _)) => {
            let parts = entries.iter().flat_map(|entry| entry.items().iter().zip([key, value]));
            format!("MAP({})", parts.map(|(part, data_type)| literal_sql(part, data_type, zone)).format(", "))
        }
        (Value::Struct(values), DataType::Struct(fields)) => {
            let pairs = fields.iter().zip(values.iter()).map(|(field, value)| {
                format!("{}, {}", quote_string(&field.name), literal_sql(value, &field.data_type, zone))
            });
            format!("NAMED_STRUCT({})", pairs.format(", "))
        }
        (Value::Struct(_), _) => literal_in_plan(value, data_type, zone),
        _ => text(),
    }
}

/// A literal as plans show it.
pub fn literal_in_plan(value: &Value, data_type: &DataType, zone: &TimeZone) -> String {
    let list = |items: &mut dyn Iterator<Item = (&Value, &DataType)>| {
        format!("[{}]", items.map(|(item, data_type)| literal_in_plan(item, data_type, zone)).format(","))
    };
    match (value, data_type) {
        (Value::Null, _) => "null".to_owned(),
        (Value::Bytes(bytes), _) => format!("0x{}", hex(bytes)),
        (Value::Decimal(unscaled), DataType::Decimal(_, scale)) => {
            let mut text = String::new();
            write_java_decimal(&mut text, *unscaled, *scale);
            text
        }
        (Value::List(entries), DataType::Map(key, value, _)) => format!(
            "map(keys: {}, values: {})",
            list(&mut entries.iter().map(|entry| (&entry.items()[0], &**key))),
            list(&mut entries.iter().map(|entry| (&entry.items()[1], &**value))),
        ),
        (Value::List(items) | Value::Struct(items), _) => {
            list(&mut items.iter().zip(data_type.child_types().iter().cycle()))
        }
        _ => atom(value, data_type, zone),
    }
}
