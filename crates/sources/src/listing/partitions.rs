//! Partition columns, which are kept in folder names such as `year=2024`.

use std::path::{Path, PathBuf};

use firesteel_functions::Builtins;
use firesteel_functions::decimal::DecimalText;
use firesteel_plan::expr::CastMode;
use firesteel_plan::library::{Evaluator, Task};
use firesteel_plan::partition::{Partition, parse_folder};
use firesteel_plan::{DataType, Expr, Field, Library, Result, Settings, Value, error, fail, text};

/// The partition that `folder` holds, and the folder at which the search for it ended.
pub fn parse_path<'a>(folder: &'a Path, bases: &[PathBuf]) -> Result<(Partition, &'a Path)> {
    let mut partition = Partition::new();
    for current in folder.ancestors() {
        let name = current.file_name().unwrap_or_default().to_string_lossy();
        let column = parse_folder(&name);
        if bases.iter().any(|base| base == current) || (column.is_none() && !partition.is_empty()) {
            partition.reverse();
            return Ok((partition, current));
        }
        if name.starts_with('=') || (column.is_some() && name.find('=') == Some(name.len() - 1)) {
            let part = if name.starts_with('=') { "NAME" } else { "VALUE" };
            let condition = format!("EMPTY_PARTITION_COLUMN_{part}");
            fail!(Runtime, &condition, "The folder {columnSpec} lacks a column or a value.", columnSpec = name);
        }
        partition.extend(column);
    }
    Ok((partition, folder))
}

/// The narrowest type that holds all the values.
pub fn infer_type<'a>(values: impl Iterator<Item = &'a str>, settings: &Settings) -> DataType {
    values.map(|value| type_of(value, settings)).reduce(widen).unwrap_or(DataType::Null)
}

fn type_of(value: &str, settings: &Settings) -> DataType {
    let digits = value.strip_prefix(['+', '-']).unwrap_or(value);
    let has_shape = |shape: &str| {
        let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
        value.len() == shape.len() && value.bytes().zip(shape.bytes()).all(fits)
    };
    let is_timestamp = has_shape("0000-00-00 00:00:00") || has_shape("0000-00-00 00:00:00.0");
    if value.parse::<i32>().is_ok() {
        DataType::Int
    } else if value.parse::<i64>().is_ok() {
        DataType::Long
    } else if let Some(digits) = whole_digits(value) {
        DataType::Decimal(digits, 0)
    } else if matches!(digits, "NaN" | "Infinity")
        || (value.parse::<f64>().is_ok() && !digits.starts_with(char::is_alphabetic))
    {
        DataType::Double
    } else if has_shape("0000-00-00") && text::parse_date(value).is_some() {
        DataType::Date
    } else if is_timestamp && text::parse_local_timestamp(value).is_some() {
        settings.timestamp_type()
    } else if value.get(..8).is_some_and(|_| value.as_bytes()[2] == b':' && value.as_bytes()[5] == b':')
        && text::parse_time(value).is_some()
    {
        DataType::Time(6)
    } else {
        DataType::STRING
    }
}

/// How many digits a number has, if it is written with none after the point and a decimal can hold it.
fn whole_digits(value: &str) -> Option<u8> {
    let is_whole =
        value.split_once('.').is_none_or(|(_, fraction)| fraction.is_empty()) && !value.to_lowercase().contains("e-");
    DecimalText::parse(value)?
        .whole_digits()
        .max(1)
        .try_into()
        .ok()
        .filter(|digits| is_whole && *digits <= DataType::MAX_PRECISION)
}

fn widen(a: DataType, b: DataType) -> DataType {
    use DataType::{Date, Decimal, Double, Int, Long};
    match (a, b) {
        (a, b) if a == b => a,
        (Int, Long) | (Long, Int) => Long,
        (Int, Double) | (Double, Int) => Double,
        (Decimal(a, _), Decimal(b, _)) => Decimal(a.max(b), 0),
        (Decimal(digits, _), Int) | (Int, Decimal(digits, _)) => Decimal(digits, 0),
        (Decimal(digits, _), Long) | (Long, Decimal(digits, _)) => Decimal(digits.max(20), 0),
        (Date, other) | (other, Date) if other.is_timestamp() => other,
        _ => DataType::STRING,
    }
}

/// The value of `field` that a cast from `text` gives.
pub fn parse_value(text: Option<&str>, field: &Field, settings: &Settings) -> Result<Value> {
    let Some(text) = text else { return Ok(Value::Null) };
    if field.data_type.is_string() {
        return Ok(text.into());
    }
    // A folder can name a time even where settings keep the type out of casts.
    if let (DataType::Time(_), Some(nanos)) = (&field.data_type, text::parse_time(text)) {
        return Ok(nanos.into());
    }
    let cast = Builtins.cast(Expr::of(text), &field.data_type, CastMode::Ansi, settings);
    cast.and_then(|cast| Builtins.evaluate(&cast, Task::now())).map_err(|_| {
        error!(
            Runtime,
            "INVALID_PARTITION_VALUE",
            "The folder name's {value} is not a {dataType}, which the column {columnName} is.",
            value = text::quote_string(text),
            dataType = field.data_type.quoted(),
            columnName = text::quote(&field.name)
        )
    })
}
