//! Data types, in both directions.

use std::sync::Arc;

use bytes::Bytes;
use firesteel_plan::types::{IntervalUnit, Metadata};
use firesteel_plan::{Collation, Column, DataType, Error, Field, Result, deep, fail};
use firesteel_proto::data_type::{self as wire, Kind};
use firesteel_syntax::{parse_data_type, parse_schema};

use super::Converter;
use crate::failure::{decode, encode, invalid, required};

const YEAR_MONTH: [IntervalUnit; 2] = [IntervalUnit::Year, IntervalUnit::Month];
const DAY_TIME: [IntervalUnit; 4] = [IntervalUnit::Day, IntervalUnit::Hour, IntervalUnit::Minute, IntervalUnit::Second];
const ANY_SRID: i32 = -1;
/// Types are walked by plain recursion everywhere, so they are limited far more tightly than plans.
pub(super) const MAX_TYPE_DEPTH: usize = 200;

impl Converter<'_> {
    pub fn data_type(&self, bytes: &Bytes) -> Result<DataType> {
        self.type_at(bytes, 0)
    }

    /// Reads JSON, a list of columns in DDL, or one type in DDL.
    pub fn parse_type(&self, text: &str) -> Result<DataType> {
        if text.trim_start().starts_with(['{', '"']) {
            // Files may read such a type as its storage, but a client would expect its own objects back.
            if text.contains(r#""type":"udt""#) {
                return Err(Error::not_built("user-defined types"));
            }
            return DataType::parse_json(text);
        }
        let as_columns = || parse_schema(text, &self.settings).map(DataType::structure);
        parse_data_type(text, &self.settings).or_else(|_| as_columns()).map_err(|error| error.in_sql(text))
    }

    /// The columns of rows of this type.
    pub fn fields(&self, data_type: DataType) -> Vec<Field> {
        match data_type {
            DataType::Struct(fields) => fields.to_vec(),
            other => vec![Field::new("value", other, true)],
        }
    }

    fn type_at(&self, bytes: &Bytes, depth: usize) -> Result<DataType> {
        if depth > MAX_TYPE_DEPTH {
            fail!(Analysis, "PLAN_TOO_DEEP", "A type may nest at most {MAX_TYPE_DEPTH} levels.");
        }
        let inner = |bytes: &Bytes| deep(|| self.type_at(bytes, depth + 1));
        let length = |length: i32| u32::try_from(length).map_err(|_| invalid("a length is negative"));
        let srid = |srid: i32| (srid != ANY_SRID).then_some(srid);
        Ok(match required(decode::<firesteel_proto::DataType>(bytes)?.kind, "type")? {
            Kind::Null(_) => DataType::Null,
            Kind::Binary(_) => DataType::Binary,
            Kind::Boolean(_) => DataType::Boolean,
            Kind::Byte(_) => DataType::Byte,
            Kind::Short(_) => DataType::Short,
            Kind::Integer(_) => DataType::Int,
            Kind::Long(_) => DataType::Long,
            Kind::Float(_) => DataType::Float,
            Kind::Double(_) => DataType::Double,
            Kind::Decimal(decimal) => decimal_type(decimal.precision.unwrap_or(10), decimal.scale())?,
            Kind::String(string) if string.collation.is_empty() => DataType::STRING,
            Kind::String(string) => DataType::String(Collation::parse(&string.collation)?),
            Kind::Char(text) => DataType::Char(length(text.length)?, Collation::BINARY),
            Kind::VarChar(text) => DataType::Varchar(length(text.length)?, Collation::BINARY),
            Kind::Date(_) => DataType::Date,
            Kind::Timestamp(_) => DataType::Timestamp,
            Kind::TimestampNtz(_) => DataType::TimestampNtz,
            Kind::Time(time) => time_type(time.precision)?,
            Kind::CalendarInterval(_) => DataType::CalendarInterval,
            Kind::YearMonthInterval(span) => {
                interval(&YEAR_MONTH, span.start_field, span.end_field, DataType::YearMonth)?
            }
            Kind::DayTimeInterval(span) => interval(&DAY_TIME, span.start_field, span.end_field, DataType::DayTime)?,
            Kind::Array(array) => DataType::array(inner(&array.element_type)?, array.contains_null),
            Kind::Map(map) => DataType::map(inner(&map.key_type)?, inner(&map.value_type)?, map.value_contains_null),
            Kind::Struct(structure) => {
                let field = |field: &wire::StructField| {
                    let plain = Field::new(field.name.as_str(), inner(&field.data_type)?, field.nullable);
                    Ok(Field { metadata: metadata(field.metadata.as_deref())?, ..plain })
                };
                DataType::Struct(structure.fields.iter().map(field).collect::<Result<_>>()?)
            }
            Kind::Variant(_) => DataType::Variant,
            Kind::Geometry(geometry) => DataType::Geometry(srid(geometry.srid)),
            Kind::Geography(geography) => DataType::Geography(srid(geography.srid)),
            Kind::Unparsed(unparsed) => self.parse_type(&unparsed.data_type_string)?,
            Kind::Udt(_) => return Err(Error::not_built("user-defined types")),
            Kind::TimestampNtzNanos(timestamp) => nano_timestamp(timestamp.precision, false)?,
            Kind::TimestampLtzNanos(timestamp) => nano_timestamp(timestamp.precision, true)?,
        })
    }
}

pub(super) fn decimal_type(precision: i32, scale: i32) -> Result<DataType> {
    let most = DataType::MAX_PRECISION;
    if precision > most.into() {
        let condition = "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION";
        fail!(
            Arithmetic,
            condition,
            "{precision} digits are more than {maxPrecision}.",
            precision = precision,
            maxPrecision = most
        );
    }
    if precision < 1 || !(0..=precision).contains(&scale) {
        return Err(invalid(format_args!("no type is DECIMAL({precision}, {scale})")));
    }
    Ok(DataType::Decimal(precision as u8, scale as u8))
}

pub(super) fn time_type(precision: Option<i32>) -> Result<DataType> {
    match precision.unwrap_or(6) {
        digits @ 0..=9 => Ok(DataType::Time(digits as u8)),
        digits => Err(invalid(format_args!("no type is TIME({digits})"))),
    }
}

fn interval(
    units: &[IntervalUnit],
    start: Option<i32>,
    end: Option<i32>,
    make: fn(IntervalUnit, IntervalUnit) -> DataType,
) -> Result<DataType> {
    let span = start.unwrap_or(0) as usize..=end.or(start).map_or(units.len() - 1, |end| end as usize);
    let ends = units.get(span).and_then(|spanned| spanned.first().zip(spanned.last()));
    ends.map(|(first, last)| make(*first, *last)).ok_or_else(|| invalid("an interval's units are out of order"))
}

pub(super) fn metadata(json: Option<&str>) -> Result<Metadata> {
    let Some(json) = json.filter(|json| !json.is_empty()) else { return Ok(None) };
    Ok(Some(Arc::new(serde_json::from_str(json).map_err(invalid)?)))
}

pub(crate) fn encode_schema(columns: &[Column]) -> Bytes {
    encode_kind(struct_kind(columns.iter().map(|column| &column.field)))
}

pub(crate) fn encode_type(data_type: &DataType) -> Bytes {
    let position =
        |units: &[IntervalUnit], unit: &IntervalUnit| units.iter().position(|it| it == unit).map(|at| at as i32);
    let type_variation_reference = 0;
    encode_kind(match data_type {
        DataType::Null => Kind::Null(Default::default()),
        DataType::Boolean => Kind::Boolean(Default::default()),
        DataType::Byte => Kind::Byte(Default::default()),
        DataType::Short => Kind::Short(Default::default()),
        DataType::Int => Kind::Integer(Default::default()),
        DataType::Long => Kind::Long(Default::default()),
        DataType::Float => Kind::Float(Default::default()),
        DataType::Double => Kind::Double(Default::default()),
        DataType::Decimal(precision, scale) => {
            let (precision, scale) = (Some((*precision).into()), Some((*scale).into()));
            Kind::Decimal(wire::Decimal { precision, scale, type_variation_reference })
        }
        DataType::String(collation) => {
            Kind::String(wire::String { collation: collation.0.to_owned(), type_variation_reference })
        }
        DataType::Char(length, _) => Kind::Char(wire::Char { length: *length as i32, type_variation_reference }),
        DataType::Varchar(length, _) => {
            Kind::VarChar(wire::VarChar { length: *length as i32, type_variation_reference })
        }
        DataType::Binary => Kind::Binary(Default::default()),
        DataType::Date => Kind::Date(Default::default()),
        DataType::Timestamp => Kind::Timestamp(Default::default()),
        DataType::TimestampNtz => Kind::TimestampNtz(Default::default()),
        DataType::TimestampNanos { digits, zoned: true } => Kind::TimestampLtzNanos(wire::TimestampLtzNanos {
            precision: Some((*digits).into()),
            type_variation_reference,
        }),
        DataType::TimestampNanos { digits, zoned: false } => Kind::TimestampNtzNanos(wire::TimestampNtzNanos {
            precision: Some((*digits).into()),
            type_variation_reference,
        }),
        DataType::Time(digits) => {
            Kind::Time(wire::Time { precision: Some((*digits).into()), type_variation_reference })
        }
        DataType::YearMonth(first, last) => {
            let (start_field, end_field) = (position(&YEAR_MONTH, first), position(&YEAR_MONTH, last));
            Kind::YearMonthInterval(wire::YearMonthInterval { start_field, end_field, type_variation_reference })
        }
        DataType::DayTime(first, last) => {
            let (start_field, end_field) = (position(&DAY_TIME, first), position(&DAY_TIME, last));
            Kind::DayTimeInterval(wire::DayTimeInterval { start_field, end_field, type_variation_reference })
        }
        DataType::CalendarInterval => Kind::CalendarInterval(Default::default()),
        DataType::Array(element, contains_null) => {
            let (element_type, contains_null) = (encode_type(element), *contains_null);
            Kind::Array(wire::Array { element_type, contains_null, type_variation_reference })
        }
        DataType::Map(key, value, nullable) => {
            let (key_type, value_type, value_contains_null) = (encode_type(key), encode_type(value), *nullable);
            Kind::Map(wire::Map { key_type, value_type, value_contains_null, type_variation_reference })
        }
        DataType::Struct(fields) => struct_kind(fields.iter()),
        DataType::Variant => Kind::Variant(Default::default()),
        DataType::Geometry(srid) => {
            Kind::Geometry(wire::Geometry { srid: srid.unwrap_or(ANY_SRID), type_variation_reference })
        }
        DataType::Geography(srid) => {
            Kind::Geography(wire::Geography { srid: srid.unwrap_or(ANY_SRID), type_variation_reference })
        }
    })
}

fn struct_kind<'a>(fields: impl Iterator<Item = &'a Field>) -> Kind {
    let field = |field: &Field| wire::StructField {
        name: field.name.to_string(),
        data_type: deep(|| encode_type(&field.data_type)),
        nullable: field.nullable,
        metadata: field.metadata.as_ref().and_then(|metadata| serde_json::to_string(&**metadata).ok()),
    };
    Kind::Struct(wire::Struct { fields: fields.map(field).collect(), type_variation_reference: 0 })
}

fn encode_kind(kind: Kind) -> Bytes {
    encode(&firesteel_proto::DataType { kind: Some(kind) })
}

fn nano_timestamp(precision: Option<i32>, zoned: bool) -> Result<DataType> {
    match precision.unwrap_or(9) {
        digits @ 7..=9 => Ok(DataType::TimestampNanos { digits: digits as u8, zoned }),
        digits => Err(Error::not_built(format_args!("timestamps with {digits} digits after the second"))),
    }
}
