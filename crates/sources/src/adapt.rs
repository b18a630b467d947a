//! From the Arrow arrays that a file's own types give to the types and layouts that a query reads it with.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, Int32Array, Int64Array, RecordBatch, RecordBatchReader, StringViewArray,
    StructArray, new_null_array,
};
use arrow::compute::cast;
use arrow::datatypes::{DataType as Arrow, Date32Type, Decimal64Type, Decimal128Type, Int32Type, Int64Type, TimeUnit};
use firesteel_functions::unshred;
use firesteel_plan::batch::{list_array, struct_array};
use firesteel_plan::interchange::{import, import_type};
use firesteel_plan::{Batch, DataType, Error, Field, Result, Settings, TimeZone, deep, error, fail, text};

use crate::errors::{damaged, guarded};
use crate::rebase::Rebase;
use crate::scan::Batches;
use crate::schema::missing_value;

const NANOS_PER_DAY: i64 = 86_400_000_000_000;
/// Marks timestamps that were stored as INT96, which have a calendar setting of their own.
pub const INT96_ZONE: &str = "+00";

#[derive(Clone, Default)]
pub struct Adapter {
    pub case_sensitive: bool,
    pub rebase: Rebase,
    pub int96_rebase: Rebase,
    /// The zone of timestamps that are stored as wall-clock times, as ORC's are.
    pub wall_clock_zone: Option<TimeZone>,
}

impl Adapter {
    /// The `fields` of each batch that a format's library decodes.
    pub fn batches(
        self,
        mut source: impl RecordBatchReader + Send + 'static,
        fields: Vec<Field>,
        settings: Settings,
    ) -> Batches {
        let adapt = move |batch: RecordBatch| {
            let names = || batch.schema_ref().fields().iter().map(|stored| stored.name().as_str());
            let column = |field: &Field| match self.find(names(), &field.name)? {
                Some(at) => {
                    self.adapt(batch.column(at), &field.data_type, &field.name).map_err(|error| damaged(&error.message))
                }
                None => missing_value(field, &settings)?.to_array(batch.num_rows()),
            };
            Ok(Batch::new(fields.iter().map(column).collect::<Result<_>>()?, batch.num_rows()))
        };
        Box::new(std::iter::from_fn(move || Some(guarded(|| source.next().transpose()).transpose()?.and_then(&adapt))))
    }

    /// Which of the stored `names` is `wanted`.
    pub fn find<'a>(&self, names: impl Iterator<Item = &'a str>, wanted: &str) -> Result<Option<usize>> {
        let is_match =
            |name| if self.case_sensitive { name == wanted } else { text::equals_ignoring_case(name, wanted) };
        let mut matches = names.enumerate().filter(|(_, name)| is_match(*name));
        let first = matches.next();
        if let Some(((_, a), (_, b))) = first.zip(matches.next()) {
            fail!(Runtime, "", "The fields {a} and {b} both match {wanted}. Set spark.sql.caseSensitive to true.");
        }
        Ok(first.map(|(at, _)| at))
    }

    /// Struct fields are matched by name, and a missing one is NULL. `column` is for errors.
    pub fn adapt(&self, array: &ArrayRef, target: &DataType, column: &str) -> Result<ArrayRef> {
        let child = |array: &ArrayRef, target: &DataType| deep(|| self.adapt(array, target, column));
        let nulls = array.nulls().cloned();
        Ok(match (array.data_type(), target) {
            (Arrow::Null, _) | (_, DataType::Null) => new_null_array(&target.to_arrow(), array.len()),
            (Arrow::Dictionary(_, values), _) => child(&cast(array, values)?, target)?,
            (Arrow::List(_), DataType::Array(element, _)) => {
                let list = array.as_list::<i32>();
                list_array(list.offsets().clone(), child(list.values(), element)?, nulls)
            }
            (Arrow::Map(..), DataType::Map(key, value, _)) => {
                let map = array.as_map();
                let entries = vec![child(map.keys(), key)?, child(map.values(), value)?];
                list_array(map.offsets().clone(), struct_array(entries, None, map.keys().len()), nulls)
            }
            (Arrow::Struct(_), DataType::Struct(fields)) => {
                let fields =
                    fields.iter().map(|field| self.member(array.as_struct(), &field.name, &field.data_type, column));
                struct_array(fields.collect::<Result<_>>()?, nulls, array.len())
            }
            (Arrow::Struct(fields), DataType::Variant) => {
                if fields.find("typed_value").is_some() {
                    let stored = import_type(array.data_type())?;
                    return unshred(&child(array, &stored)?, &stored);
                }
                let parts =
                    ["value", "metadata"].map(|name| self.member(array.as_struct(), name, &DataType::Binary, column));
                struct_array(parts.into_iter().collect::<Result<_>>()?, nulls, array.len())
            }
            (Arrow::BinaryView, DataType::Geometry(Some(srid)) | DataType::Geography(Some(srid))) => {
                let srids = Arc::new(Int32Array::from_value(*srid, array.len()));
                struct_array(vec![srids, array.clone()], nulls, array.len())
            }
            (source, _) => self.leaf(array, target)?.ok_or_else(|| mismatch(column, source, target))?,
        })
    }

    fn member(&self, parent: &StructArray, name: &str, target: &DataType, column: &str) -> Result<ArrayRef> {
        match self.find(parent.column_names().into_iter(), name)? {
            Some(at) => deep(|| self.adapt(parent.column(at), target, column)),
            None => Ok(new_null_array(&target.to_arrow(), parent.len())),
        }
    }

    /// `None` if the stored type cannot be read as `target`.
    fn leaf(&self, array: &ArrayRef, target: &DataType) -> Result<Option<ArrayRef>> {
        use DataType as T;
        let source = array.data_type();
        let is_small_integer = source.is_integer() && !matches!(source, Arrow::Int64 | Arrow::UInt64);
        let is_bytes = matches!(
            source,
            Arrow::Utf8View | Arrow::BinaryView | Arrow::Utf8 | Arrow::Binary | Arrow::FixedSizeBinary(_)
        );
        Ok(Some(match (source, target) {
            (Arrow::Int32, T::Date | T::YearMonth(..)) | (Arrow::Int64, T::DayTime(..) | T::Time(_)) => array.clone(),
            (Arrow::Int64, T::Long | T::Timestamp | T::TimestampNtz) | (Arrow::Boolean, T::Boolean) => array.clone(),
            (_, T::Byte | T::Short | T::Int | T::Long | T::Double) if is_small_integer => import(array, target)?,
            (Arrow::Float32, T::Float | T::Double) | (Arrow::Float64, T::Double) => import(array, target)?,
            (Arrow::Decimal64(digits, stored), T::Decimal(precision @ ..=18, scale))
                if *stored == *scale as i8 && digits <= precision =>
            {
                Arc::new(array.as_primitive::<Decimal64Type>().reinterpret_cast::<Int64Type>())
            }
            (
                Arrow::Decimal32(digits, stored) | Arrow::Decimal64(digits, stored) | Arrow::Decimal128(digits, stored),
                T::Decimal(precision, scale),
            ) if i32::from(*scale) >= i32::from(*stored)
                && i32::from(*precision) - i32::from(*scale) >= i32::from(*digits) - i32::from(*stored) =>
            {
                decimals(array, *stored, target, *scale)?
            }
            (_, T::Decimal(..)) if source.is_integer() => import(array, target)?,
            (Arrow::Date32, T::Date | T::Int) => Arc::new(self.days(array)?),
            (Arrow::Date32, T::TimestampNtz) => {
                let micros = |days| i64::from(days).checked_mul(86_400_000_000).ok_or_else(out_of_range);
                Arc::new(self.days(array)?.try_unary::<_, Int64Type, _>(micros)?)
            }
            (Arrow::Timestamp(..), T::Long) => cast(array, &Arrow::Int64)?,
            (Arrow::Timestamp(unit, zone), T::Timestamp | T::TimestampNtz) => {
                let rebase = match (zone.as_deref(), target) {
                    (_, T::TimestampNtz) => &Rebase::AsStored,
                    (Some(INT96_ZONE), _) => &self.int96_rebase,
                    _ => &self.rebase,
                };
                let micros = micros(cast(array, &Arrow::Int64)?.as_primitive(), *unit, rebase)?;
                match self.wall_clock_zone.as_ref().filter(|_| zone.is_none() && *target == T::Timestamp) {
                    Some(zone) => Arc::new(
                        micros.try_unary::<_, Int64Type, _>(|local| zone.to_instant(local).ok_or_else(out_of_range))?,
                    ),
                    None => Arc::new(micros),
                }
            }
            (Arrow::Time32(unit) | Arrow::Time64(unit), T::Time(_)) => {
                let factor = [1_000_000_000, 1_000_000, 1000, 1][*unit as usize];
                let nanos = |time: i64| {
                    time.checked_mul(factor).filter(|nanos| (0..NANOS_PER_DAY).contains(nanos)).ok_or_else(out_of_range)
                };
                Arc::new(cast(array, &Arrow::Int64)?.as_primitive::<Int64Type>().try_unary::<_, Int64Type, _>(nanos)?)
            }
            (Arrow::Utf8View | Arrow::Utf8, _) if target.is_string() => import(array, target)?,
            (_, _) if is_bytes && target.is_string() => Arc::new(as_text(import(array, &T::Binary)?.as_binary_view())),
            (_, T::Binary) if is_bytes => import(array, target)?,
            _ => return Ok(None),
        }))
    }

    fn days(&self, dates: &ArrayRef) -> Result<Int32Array> {
        let days = dates.as_primitive::<Date32Type>().reinterpret_cast::<Int32Type>();
        if matches!(self.rebase, Rebase::AsStored) { Ok(days) } else { days.try_unary(|day| self.rebase.days(day)) }
    }
}

fn decimals(array: &ArrayRef, stored_scale: i8, target: &DataType, scale: u8) -> Result<ArrayRef> {
    if stored_scale != scale as i8 {
        return import(array, target);
    }
    let unscaled = match array.data_type() {
        Arrow::Decimal128(..) => array.clone(),
        _ => cast(array, &Arrow::Decimal128(38, stored_scale))?,
    };
    let unscaled = unscaled.as_primitive::<Decimal128Type>();
    Ok(match target.to_arrow() {
        Arrow::Int64 => Arc::new(unscaled.unary::<_, Int64Type>(|value| value as i64)),
        wide => Arc::new(unscaled.clone().with_data_type(wide)),
    })
}

fn micros(stored: &Int64Array, unit: TimeUnit, rebase: &Rebase) -> Result<Int64Array> {
    let scale = |factor: i64| stored.try_unary(|value| value.checked_mul(factor).ok_or_else(out_of_range));
    let micros: Int64Array = match unit {
        TimeUnit::Second => scale(1_000_000)?,
        TimeUnit::Millisecond => scale(1000)?,
        TimeUnit::Microsecond => stored.clone(),
        TimeUnit::Nanosecond => stored.unary(|nanos| nanos.div_euclid(1000)),
    };
    if matches!(rebase, Rebase::AsStored) { Ok(micros) } else { micros.try_unary(|value| rebase.micros(value)) }
}

/// Bytes that are not UTF-8 become U+FFFD.
pub fn as_text(bytes: &BinaryViewArray) -> StringViewArray {
    let lossy = |_| bytes.iter().map(|value| value.map(String::from_utf8_lossy)).collect();
    bytes.clone().to_string_view().unwrap_or_else(lossy)
}

fn out_of_range() -> Error {
    damaged("A time in it is out of range.")
}

fn mismatch(column: &str, stored: &Arrow, target: &DataType) -> Error {
    error!(
        Spark,
        "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
        "Its column {column} holds {actualType}, which cannot be read as {expectedType}.",
        column = format!("[{column}]"),
        actualType = stored,
        expectedType = target
    )
}
