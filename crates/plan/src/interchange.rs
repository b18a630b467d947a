//! Conversion between the engine's layouts and the self-describing Arrow that clients, files and Python use.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, NullArray, RecordBatch, RecordBatchOptions, StructArray, make_array,
    new_null_array,
};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{
    DataType as ArrowType, Decimal128Type, Field as ArrowField, Fields as ArrowFields, Int64Type, IntervalMonthDayNano,
    IntervalMonthDayNanoType, IntervalUnit, Schema, SchemaRef, TimeUnit,
};

use crate::batch::{list_array, struct_array};
use crate::types::Layout;
use crate::{Batch, Column, DataType, Error, Field, Result, error};

/// The Arrow type that Spark gives to `data_type`.
pub fn export_type(data_type: &DataType, zone: &str) -> ArrowType {
    let marked = |name: &str, key: &str, value: String| {
        ArrowField::new(name, ArrowType::Binary, false).with_metadata([(key.to_owned(), value)].into())
    };
    match data_type {
        DataType::Null => ArrowType::Null,
        DataType::Decimal(precision, scale) => ArrowType::Decimal128(*precision, *scale as i8),
        DataType::String(_) | DataType::Char(..) | DataType::Varchar(..) => ArrowType::Utf8,
        DataType::Binary => ArrowType::Binary,
        DataType::Date => ArrowType::Date32,
        DataType::Timestamp => ArrowType::Timestamp(TimeUnit::Microsecond, Some(zone.into())),
        DataType::TimestampNtz => ArrowType::Timestamp(TimeUnit::Microsecond, None),
        DataType::TimestampNanos { zoned, .. } => {
            ArrowType::Timestamp(TimeUnit::Nanosecond, zoned.then(|| zone.into()))
        }
        DataType::Time(_) => ArrowType::Time64(TimeUnit::Nanosecond),
        DataType::YearMonth(..) => ArrowType::Interval(IntervalUnit::YearMonth),
        DataType::DayTime(..) => ArrowType::Duration(TimeUnit::Microsecond),
        DataType::Array(element, nullable) => {
            ArrowType::List(ArrowField::new("element", export_type(element, zone), *nullable).into())
        }
        DataType::Map(..) => {
            let entries = export_type(&data_type.child_types()[0], zone);
            ArrowType::Map(ArrowField::new("entries", entries, false).into(), false)
        }
        DataType::Struct(fields) => ArrowType::Struct(fields.iter().map(|field| export_field(field, zone)).collect()),
        DataType::Variant => ArrowType::Struct(ArrowFields::from(vec![
            ArrowField::new("value", ArrowType::Binary, false),
            marked("metadata", "variant", "true".to_owned()),
        ])),
        DataType::Geometry(srid) | DataType::Geography(srid) => {
            let kind = if matches!(data_type, DataType::Geometry(_)) { "geometry" } else { "geography" };
            let mut wkb = marked("wkb", kind, "true".to_owned());
            wkb.metadata_mut().insert("srid".to_owned(), srid.unwrap_or(-1).to_string());
            ArrowType::Struct(ArrowFields::from(vec![ArrowField::new("srid", ArrowType::Int32, false), wkb]))
        }
        other => other.to_arrow(),
    }
}

pub fn export_field(field: &Field, zone: &str) -> ArrowField {
    ArrowField::new(&*field.name, export_type(&field.data_type, zone), field.nullable)
}

pub fn export_schema(columns: &[Column], zone: &str) -> SchemaRef {
    Arc::new(Schema::new(columns.iter().map(|column| export_field(column, zone)).collect::<Vec<_>>()))
}

/// `schema` comes from [`export_schema`].
pub fn export_batch(batch: &Batch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = batch.columns.iter().zip(schema.fields()).map(|(array, field)| export(array, field.data_type()));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_>>()?, &options)?)
}

/// `target` comes from [`export_type`], or differs from that by keeping views.
pub fn export(array: &ArrayRef, target: &ArrowType) -> Result<ArrayRef> {
    Ok(match target {
        ArrowType::Null => Arc::new(NullArray::new(array.len())),
        ArrowType::Utf8 | ArrowType::Binary => convert(array, target)?,
        ArrowType::Decimal128(..) if array.data_type() == &ArrowType::Int64 => {
            let wide = array.as_primitive::<Int64Type>().unary::<_, Decimal128Type>(i128::from);
            Arc::new(wide.with_data_type(target.clone()))
        }
        ArrowType::Timestamp(..) if array.data_type().is_decimal() => {
            let narrow = |nanos: i128| {
                i64::try_from(nanos).map_err(|_| {
                    error!(
                        Arithmetic,
                        "DATETIME_OVERFLOW",
                        "Cannot {operation}.",
                        operation = "fit a timestamp outside 1677-2262 into 64 bits of nanoseconds"
                    )
                })
            };
            let nanos: ArrayRef =
                Arc::new(array.as_primitive::<Decimal128Type>().try_unary::<_, Int64Type, _>(narrow)?);
            relabel(&nanos, target)?
        }
        ArrowType::Interval(IntervalUnit::MonthDayNano) => scale_interval(array, |micros| micros.checked_mul(1000))?,
        ArrowType::List(field) | ArrowType::Map(field, _) => {
            let (offsets, items) = reachable_items(array.as_list())?;
            let (items, nulls) = (export(&items, field.data_type())?, array.nulls().cloned());
            match target {
                ArrowType::List(_) => Arc::new(ListArray::try_new(field.clone(), offsets, items, nulls)?),
                _ => Arc::new(MapArray::try_new(field.clone(), offsets, items.as_struct().clone(), nulls, false)?),
            }
        }
        ArrowType::Struct(fields) => {
            let children = array.as_struct().columns().iter().zip(fields);
            let children = children.map(|(child, field)| {
                // A NULL struct's fields may hold anything, which a field that is declared non-null may not.
                let nulls = arrow::buffer::NullBuffer::union(array.nulls(), child.nulls());
                let masked = child.is_nullable() || child.data_type().is_nested();
                let child = if masked && array.null_count() > 0 { with_nulls(child, nulls)? } else { child.clone() };
                export(&child, field.data_type())
            });
            let (children, nulls) = (children.collect::<Result<_>>()?, array.nulls().cloned());
            Arc::new(StructArray::try_new_with_length(fields.clone(), children, nulls, array.len())?)
        }
        _ => relabel(array, target)?,
    })
}

/// The offsets and items of a list, without the items that lie outside its slice or under a NULL.
pub fn reachable_items(list: &ListArray) -> Result<(arrow::buffer::OffsetBuffer<i32>, ArrayRef)> {
    let offsets = list.offsets();
    let length = |row: usize| if list.is_valid(row) { list.value_length(row) as usize } else { 0 };
    let packed = arrow::buffer::OffsetBuffer::<i32>::from_lengths((0..list.len()).map(length));
    let (first, span) = (offsets[0], offsets[list.len()] - offsets[0]);
    if packed[list.len()] == span {
        return Ok((packed, list.values().slice(first as usize, span as usize)));
    }
    let items = (0..list.len()).flat_map(|row| (offsets[row] as u32..).take(length(row)));
    Ok((packed, arrow::compute::take(list.values(), &arrow::array::UInt32Array::from_iter_values(items), None)?))
}

fn with_nulls(array: &ArrayRef, nulls: Option<arrow::buffer::NullBuffer>) -> Result<ArrayRef> {
    Ok(make_array(array.to_data().into_builder().nulls(nulls).build()?))
}

/// The Spark type that an outside Arrow field stands for.
pub fn import_field(field: &ArrowField) -> Result<Field> {
    Ok(Field::new(field.name().as_str(), import_type(field.data_type())?, field.is_nullable()))
}

pub fn import_type(data_type: &ArrowType) -> Result<DataType> {
    use ArrowType as A;
    Ok(match data_type {
        A::Null => DataType::Null,
        A::Boolean => DataType::Boolean,
        A::Int8 => DataType::Byte,
        A::Int16 | A::UInt8 => DataType::Short,
        A::Int32 | A::UInt16 => DataType::Int,
        A::Int64 | A::UInt32 => DataType::Long,
        A::UInt64 => DataType::Decimal(20, 0),
        A::Float32 => DataType::Float,
        A::Float64 => DataType::Double,
        A::Decimal32(p, s @ 0..) | A::Decimal64(p, s @ 0..) | A::Decimal128(p, s @ 0..) => {
            DataType::Decimal(*p, *s as u8)
        }
        A::Utf8 | A::LargeUtf8 | A::Utf8View => DataType::STRING,
        A::Binary | A::LargeBinary | A::BinaryView | A::FixedSizeBinary(_) => DataType::Binary,
        A::Date32 | A::Date64 => DataType::Date,
        A::Timestamp(_, Some(_)) => DataType::Timestamp,
        A::Timestamp(_, None) => DataType::TimestampNtz,
        A::Time32(_) | A::Time64(_) => DataType::Time(6),
        A::Duration(_) => DataType::DAY_TO_SECOND,
        A::Interval(IntervalUnit::YearMonth) => DataType::YEAR_TO_MONTH,
        A::Interval(IntervalUnit::MonthDayNano) => DataType::CalendarInterval,
        A::Dictionary(_, values) => import_type(values)?,
        A::List(item) | A::LargeList(item) | A::FixedSizeList(item, _) => {
            DataType::array(import_type(item.data_type())?, item.is_nullable())
        }
        A::Map(entries, _) => match import_type(entries.data_type())? {
            DataType::Struct(pair) if pair.len() == 2 => {
                DataType::map(pair[0].data_type.clone(), pair[1].data_type.clone(), pair[1].nullable)
            }
            _ => return Err(unsupported(data_type)),
        },
        A::Struct(fields) if fields.iter().any(|field| field.metadata().contains_key("variant")) => DataType::Variant,
        A::Struct(fields) => DataType::Struct(fields.iter().map(|field| import_field(field)).collect::<Result<_>>()?),
        _ => return Err(unsupported(data_type)),
    })
}

/// Brings an outside array into the layout of `data_type`. Struct fields are matched by position.
pub fn import(array: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    let target = data_type.to_arrow();
    let children = data_type.child_types();
    Ok(match (array.data_type(), data_type.layout()) {
        (ArrowType::Null, _) => new_null_array(&target, array.len()),
        _ if *data_type == DataType::Null => new_null_array(&target, array.len()),
        (ArrowType::Dictionary(_, values), _) => import(&convert(array, values)?, data_type)?,
        (ArrowType::LargeList(item) | ArrowType::FixedSizeList(item, _), _) => {
            import(&convert(array, &ArrowType::List(item.clone()))?, data_type)?
        }
        (ArrowType::List(_), Layout::List) => {
            let list = array.as_list::<i32>();
            list_array(list.offsets().clone(), import(list.values(), &children[0])?, list.nulls().cloned())
        }
        (ArrowType::Map(..), Layout::List) => {
            let (map, entries): (_, ArrayRef) = (array.as_map(), Arc::new(array.as_map().entries().clone()));
            list_array(map.offsets().clone(), import(&entries, &children[0])?, map.nulls().cloned())
        }
        (ArrowType::Struct(fields), Layout::Struct) if fields.len() == children.len() => {
            let fields = array.as_struct().columns().iter().zip(&children).map(|(field, child)| import(field, child));
            struct_array(fields.collect::<Result<_>>()?, array.nulls().cloned(), array.len())
        }
        (source, Layout::List | Layout::Struct) => return Err(mismatch(source, data_type)),
        (_, Layout::Text | Layout::Bytes) => convert(array, &target)?,
        (source, _) => {
            // Reusing the source's zone keeps Arrow from shifting the instants.
            let described = match (source, data_type.is_timestamp()) {
                (ArrowType::Timestamp(_, zone), true) => ArrowType::Timestamp(TimeUnit::Microsecond, zone.clone()),
                _ => export_type(data_type, "+00:00"),
            };
            let array = convert(array, &described).map_err(|_| mismatch(source, data_type))?;
            match data_type {
                DataType::Decimal(..=18, _) => {
                    Arc::new(array.as_primitive::<Decimal128Type>().unary::<_, Int64Type>(|unscaled| unscaled as i64))
                }
                DataType::CalendarInterval => scale_interval(&array, |nanos| Some(nanos / 1000))?,
                _ => relabel(&array, &target)?,
            }
        }
    })
}

fn convert(array: &ArrayRef, target: &ArrowType) -> Result<ArrayRef> {
    Ok(cast_with_options(array, target, &CastOptions { safe: false, ..CastOptions::default() })?)
}

/// The same buffers under another type of the same width.
fn relabel(array: &ArrayRef, target: &ArrowType) -> Result<ArrayRef> {
    if array.data_type() == target {
        return Ok(array.clone());
    }
    Ok(make_array(array.to_data().into_builder().data_type(target.clone()).build()?))
}

fn scale_interval(array: &ArrayRef, scale: fn(i64) -> Option<i64>) -> Result<ArrayRef> {
    let scaled =
        array.as_primitive::<IntervalMonthDayNanoType>().try_unary::<_, IntervalMonthDayNanoType, _>(|value| {
            let nanoseconds = scale(value.nanoseconds).ok_or_else(|| {
                error!(Arithmetic, "ARITHMETIC_OVERFLOW", "The interval is too long for Arrow to hold.")
            })?;
            Ok::<_, Error>(IntervalMonthDayNano { nanoseconds, ..value })
        })?;
    Ok(Arc::new(scaled))
}

fn unsupported(data_type: &ArrowType) -> Error {
    error!(Unsupported, "UNSUPPORTED_ARROWTYPE", "Arrow's {typeName} has no SQL type.", typeName = data_type)
}

fn mismatch(source: &ArrowType, target: &DataType) -> Error {
    let target = target.quoted();
    error!(Spark, "ARROW_TYPE_MISMATCH", "Arrow data of type {source} does not fit the type {target}.")
}
