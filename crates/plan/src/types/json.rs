//! Types in Spark's JSON notation, which clients send and data files record.

use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::{Collation, DataType, Field, IntervalUnit};
use crate::{Error, Result, deep, error};

/// The key, in a field's metadata, of the collations of the strings in its type, by path.
const COLLATIONS: &str = "__COLLATIONS";
const WGS84: &str = "OGC:CRS84";

impl DataType {
    pub fn to_json(&self) -> Json {
        type_to_json(self, "", &mut None)
    }

    pub fn from_json(json: &Json) -> Result<Self> {
        type_from_json(json, "", &Json::Null)
    }

    pub fn parse_json(text: &str) -> Result<Self> {
        Self::from_json(&serde_json::from_str(text).map_err(|_| invalid(text))?)
    }
}

/// Within a field, collations go into `collations` instead of the type's name.
fn type_to_json(data_type: &DataType, path: &str, collations: &mut Option<Map<String, Json>>) -> Json {
    if let (Some(collation), Some(collations)) = (data_type.collation(), &mut *collations) {
        if collation != Collation::BINARY {
            let provider = if collation.0.starts_with("UTF8_") { "spark" } else { "icu" };
            collations.insert(path.to_owned(), format!("{provider}.{}", collation.0).into());
        }
        return data_type.to_string().split(' ').next().into();
    }
    let mut nested = |part: &DataType, step: &str| deep(|| type_to_json(part, &format!("{path}.{step}"), collations));
    match data_type {
        DataType::Byte => "byte".into(),
        DataType::Short => "short".into(),
        DataType::Int => "integer".into(),
        DataType::Long => "long".into(),
        DataType::Array(element, nullable) => {
            json!({"type": "array", "elementType": nested(element, "element"), "containsNull": nullable})
        }
        DataType::Map(key, value, nullable) => {
            let (key, value) = (nested(key, "key"), nested(value, "value"));
            json!({"type": "map", "keyType": key, "valueType": value, "valueContainsNull": nullable})
        }
        DataType::Struct(fields) => {
            json!({"type": "struct", "fields": deep(|| fields.iter().map(field_to_json).collect::<Json>())})
        }
        DataType::Geometry(srid) => format!("geometry({})", reference_system(*srid)).into(),
        DataType::Geography(srid) => format!("geography({}, SPHERICAL)", reference_system(*srid)).into(),
        other => other.to_string().into(),
    }
}

fn field_to_json(field: &Field) -> Json {
    let mut collations = Some(Map::new());
    let data_type = type_to_json(&field.data_type, &field.name, &mut collations);
    let mut metadata = field.metadata.as_deref().cloned().unwrap_or_default();
    metadata.extend(collations.filter(|found| !found.is_empty()).map(|found| (COLLATIONS.to_owned(), found.into())));
    json!({"name": &*field.name, "type": data_type, "nullable": field.nullable, "metadata": metadata})
}

fn reference_system(srid: Option<i32>) -> String {
    match srid {
        None => "SRID:ANY".to_owned(),
        Some(0) => "SRID:0".to_owned(),
        Some(4326) => WGS84.to_owned(),
        Some(srid) => format!("EPSG:{srid}"),
    }
}

fn type_from_json(json: &Json, path: &str, collations: &Json) -> Result<DataType> {
    if let Some(name) = json.as_str() {
        let by_path = collations[path].as_str().map(|name| name.split_once('.').map_or(name, |(_, name)| name));
        let (plain, collation) = name.split_once(" collate ").map_or((name, by_path), |(a, b)| (a, Some(b)));
        let collation = collation.map_or(Ok(Collation::BINARY), Collation::parse)?;
        return named_type(plain, collation).ok_or_else(|| invalid(name));
    }
    let nested = |key: &str, step: &str| deep(|| type_from_json(&json[key], &format!("{path}.{step}"), collations));
    let flag = |key: &str| json[key].as_bool().unwrap_or(true);
    match (json["type"].as_str(), json["fields"].as_array()) {
        (Some("array"), _) => Ok(DataType::array(nested("elementType", "element")?, flag("containsNull"))),
        (Some("map"), _) => {
            Ok(DataType::map(nested("keyType", "key")?, nested("valueType", "value")?, flag("valueContainsNull")))
        }
        (Some("struct"), Some(fields)) => {
            Ok(DataType::Struct(deep(|| fields.iter().map(field_from_json).collect::<Result<_>>())?))
        }
        (Some("udt"), _) => deep(|| type_from_json(&json["sqlType"], path, collations)),
        _ => Err(invalid(json)),
    }
}

fn field_from_json(json: &Json) -> Result<Field> {
    let name = json["name"].as_str().ok_or_else(|| invalid(json))?;
    let mut metadata = json["metadata"].as_object().cloned().unwrap_or_default();
    let collations = metadata.shift_remove(COLLATIONS).unwrap_or_default();
    Ok(Field {
        name: name.into(),
        data_type: type_from_json(&json["type"], name, &collations)?,
        nullable: json["nullable"].as_bool().unwrap_or(true),
        metadata: (!metadata.is_empty()).then(|| Arc::new(metadata)),
    })
}

fn named_type(name: &str, collation: Collation) -> Option<DataType> {
    if let Some(units) = name.strip_prefix("interval ") {
        return interval_type(units);
    }
    let (name, args): (_, Vec<_>) = match name.split_once('(') {
        Some((name, args)) => (name, args.strip_suffix(')')?.split(',').map(str::trim).collect()),
        None => (name, Vec::new()),
    };
    let srid = |system: Option<&&str>| match system.copied().unwrap_or(WGS84) {
        WGS84 => Some(Some(4326)),
        "SRID:ANY" => Some(None),
        system => system.split_once(':')?.1.parse().ok().map(Some),
    };
    Some(match (name, &args[..]) {
        ("void" | "null", []) => DataType::Null,
        ("boolean", []) => DataType::Boolean,
        ("byte", []) => DataType::Byte,
        ("short", []) => DataType::Short,
        ("integer", []) => DataType::Int,
        ("long", []) => DataType::Long,
        ("float", []) => DataType::Float,
        ("double", []) => DataType::Double,
        ("decimal", []) => DataType::Decimal(10, 0),
        ("decimal", [precision, scale]) => {
            let precision = precision.parse().ok().filter(|precision| *precision <= DataType::MAX_PRECISION)?;
            DataType::Decimal(precision, scale.parse().ok().filter(|scale| *scale <= precision)?)
        }
        ("string", []) => DataType::String(collation),
        ("char", [length]) => DataType::Char(length.parse().ok()?, collation),
        ("varchar", [length]) => DataType::Varchar(length.parse().ok()?, collation),
        ("binary", []) => DataType::Binary,
        ("date", []) => DataType::Date,
        ("timestamp" | "timestamp_ltz", []) => DataType::Timestamp,
        ("timestamp_ntz", []) => DataType::TimestampNtz,
        (name @ ("timestamp_ltz" | "timestamp_ntz"), [digits @ ("7" | "8" | "9")]) => {
            DataType::TimestampNanos { digits: digits.parse().ok()?, zoned: name == "timestamp_ltz" }
        }
        ("time", [precision]) => DataType::Time(precision.parse().ok().filter(|precision| *precision <= 9)?),
        ("interval", []) => DataType::CalendarInterval,
        ("variant", []) => DataType::Variant,
        ("geometry", _) => DataType::Geometry(srid(args.first())?),
        ("geography", _) => DataType::Geography(srid(args.first().filter(|arg| **arg != "SPHERICAL"))?),
        _ => return None,
    })
}

fn interval_type(units: &str) -> Option<DataType> {
    use IntervalUnit::{Day, Hour, Minute, Month, Second, Year};
    let unit = |name: &str| [Year, Month, Day, Hour, Minute, Second].into_iter().find(|unit| unit.name() == name);
    let (first, last) = units.split_once(" to ").unwrap_or((units, units));
    match (unit(first)?, unit(last)?) {
        (first, last) if first > last => None,
        (first, last @ (Year | Month)) => Some(DataType::YearMonth(first, last)),
        (first, last) => (first >= Day).then_some(DataType::DayTime(first, last)),
    }
}

fn invalid(text: impl std::fmt::Display) -> Error {
    error!(IllegalArgument, "INVALID_JSON_DATA_TYPE", "{invalidType} is not a type in JSON form.", invalidType = text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_what_spark_wrote() {
        let spark = json!({"type": "struct", "fields": [
            {"name": "b", "type": {"type": "array", "elementType": "string", "containsNull": false},
             "nullable": false, "metadata": {"__COLLATIONS": {"b.element": "icu.UNICODE"}}},
            {"name": "i", "type": "interval day", "nullable": true, "metadata": {"comment": "x"}},
            {"name": "g", "type": "geometry(SRID:0)", "nullable": true, "metadata": {}},
        ]});
        let parsed = DataType::from_json(&spark).unwrap();
        assert_eq!(parsed.to_string(), "struct<b:array<string collate UNICODE>,i:interval day,g:geometry(0)>");
        assert_eq!(parsed.to_json(), spark);
    }
}
