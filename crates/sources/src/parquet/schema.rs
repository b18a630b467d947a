//! Parquet's types as Arrow arrays and as Spark's types.

use std::sync::Arc;

use arrow::datatypes::{DataType as Arrow, Field as ArrowField, FieldRef, Schema, SchemaRef, TimeUnit};
use firesteel_plan::interchange::import_type;
use firesteel_plan::{DataType, Field, Result, Settings, deep, error};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, SchemaDescriptor, TypePtr};

use super::footer::Footer;
use crate::adapt::INT96_ZONE;
use crate::errors::guarded;

pub const SPARK_SCHEMA: &str = "org.apache.spark.sql.parquet.row.metadata";

/// The Arrow types to decode into: the nearest to the engine's layouts that the `parquet` crate can also give.
pub fn decoded_schema(schema: &SchemaDescriptor) -> Result<SchemaRef> {
    let plain = guarded(|| parquet_to_arrow_schema(schema, None))?;
    let mut leaves = schema.columns().iter();
    Ok(Arc::new(Schema::new(plain.fields().iter().map(|field| decoded_field(field, &mut leaves)).collect::<Vec<_>>())))
}

fn decoded_field(field: &ArrowField, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> FieldRef {
    let data_type = deep(|| match field.data_type() {
        Arrow::List(item) => Arrow::List(decoded_field(item, leaves)),
        Arrow::Map(entries, sorted) => Arrow::Map(decoded_field(entries, leaves), *sorted),
        Arrow::Struct(fields) => Arrow::Struct(fields.iter().map(|field| decoded_field(field, leaves)).collect()),
        plain => leaves.next().map_or_else(|| plain.clone(), |leaf| decoded_leaf(plain, leaf)),
    });
    Arc::new(field.clone().with_data_type(data_type))
}

fn decoded_leaf(plain: &Arrow, leaf: &ColumnDescriptor) -> Arrow {
    match plain {
        Arrow::Utf8 => Arrow::Utf8View,
        Arrow::Binary if leaf.converted_type() == ConvertedType::ENUM => Arrow::Utf8View,
        Arrow::Binary => Arrow::BinaryView,
        Arrow::Decimal128(precision @ ..=18, scale) => Arrow::Decimal64(*precision, *scale),
        Arrow::Timestamp(..) if leaf.physical_type() == Physical::INT96 => {
            Arrow::Timestamp(TimeUnit::Microsecond, Some(INT96_ZONE.into()))
        }
        other => other.clone(),
    }
}

/// The schema that Spark recorded, or else the one that it would infer.
pub fn fields(footer: &Footer, settings: &Settings) -> Result<Vec<Field>> {
    if let Some(Ok(DataType::Struct(fields))) = footer.property(SPARK_SCHEMA).map(DataType::parse_json) {
        return Ok(fields.to_vec());
    }
    let stored = footer.metadata.file_metadata().schema().get_fields();
    let column = |(field, stored): (&FieldRef, &TypePtr)| match stored.get_basic_info().logical_type_ref() {
        Some(LogicalType::Variant(_)) if stored.is_group() && stored.get_fields().len() == 2 => {
            Ok(Field::new(field.name().as_str(), DataType::Variant, true))
        }
        _ => spark_field(field, settings),
    };
    footer.schema.fields().iter().zip(stored).map(column).collect()
}

fn spark_field(field: &ArrowField, settings: &Settings) -> Result<Field> {
    let nested = |field: &FieldRef| deep(|| spark_field(field, settings));
    let data_type = match field.data_type() {
        Arrow::List(item) => DataType::array(nested(item)?.data_type, true),
        Arrow::Map(entries, _) => match &nested(entries)?.data_type.child_types()[..] {
            [key, value] => DataType::map(key.clone(), value.clone(), true),
            _ => return Err(illegal(field)),
        },
        Arrow::Struct(fields) => DataType::Struct(fields.iter().map(nested).collect::<Result<_>>()?),
        Arrow::BinaryView if settings.flag("spark.sql.parquet.binaryAsString", false) => DataType::STRING,
        Arrow::Timestamp(TimeUnit::Nanosecond, _) if settings.flag("spark.sql.legacy.parquet.nanosAsLong", false) => {
            DataType::Long
        }
        Arrow::Timestamp(TimeUnit::Nanosecond, _) | Arrow::Interval(_) => return Err(illegal(field)),
        Arrow::Timestamp(..) if !settings.flag("spark.sql.parquet.inferTimestampNTZ.enabled", true) => {
            DataType::Timestamp
        }
        other => import_type(other).map_err(|_| illegal(field))?,
    };
    Ok(Field::new(field.name().as_str(), data_type, true))
}

fn illegal(field: &ArrowField) -> firesteel_plan::Error {
    let name = field.name();
    error!(
        Analysis,
        "PARQUET_TYPE_ILLEGAL",
        "The Parquet column {name} is a {parquetType}, which has no SQL type. Give a schema that omits or converts it.",
        parquetType = field.data_type()
    )
}
