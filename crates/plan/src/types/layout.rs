//! The one Arrow layout of each type inside the engine.
//!
//! A layout says only how values are stored. Names, nullability, scales and units stay in [`DataType`], so that one
//! kernel serves many types and a cast that only renames is free. [`crate::interchange`] converts at the edges.

use std::sync::Arc;

use arrow::datatypes::{DataType as ArrowType, Field as ArrowField, FieldRef, Fields as ArrowFields, IntervalUnit};

use super::DataType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// BOOLEAN, and VOID (all NULL).
    Boolean,
    I8,
    I16,
    /// INT, DATE (days since 1970) and year-month intervals (months).
    I32,
    /// BIGINT, decimals of up to 18 digits (unscaled), both timestamps and day-time intervals (microseconds), and
    /// TIME (nanoseconds).
    I64,
    /// Wider decimals (unscaled), as Arrow's default `Decimal128`, whose own precision and scale mean nothing here.
    /// Also timestamps of nanoseconds.
    I128,
    F32,
    F64,
    /// `Utf8View`.
    Text,
    /// `BinaryView`.
    Bytes,
    /// `MonthDayNano`, whose last part holds microseconds.
    Interval,
    /// ARRAY, and MAP as a list of two-field structs.
    List,
    /// STRUCT, VARIANT (value, metadata) and the geospatial types (SRID, WKB).
    Struct,
}

/// The child field of every list.
pub fn list_field(element: ArrowType) -> FieldRef {
    Arc::new(ArrowField::new_list_field(element, true))
}

/// The fields of every struct and record batch: unnamed but for their position, and nullable.
pub fn struct_fields(types: impl IntoIterator<Item = ArrowType>) -> ArrowFields {
    types.into_iter().enumerate().map(|(at, data_type)| ArrowField::new(at.to_string(), data_type, true)).collect()
}

impl DataType {
    pub fn layout(&self) -> Layout {
        match self {
            Self::Null | Self::Boolean => Layout::Boolean,
            Self::Byte => Layout::I8,
            Self::Short => Layout::I16,
            Self::Int | Self::Date | Self::YearMonth(..) => Layout::I32,
            Self::Decimal(19.., _) | Self::TimestampNanos { .. } => Layout::I128,
            Self::Long | Self::Decimal(..) | Self::DayTime(..) => Layout::I64,
            Self::Timestamp | Self::TimestampNtz | Self::Time(_) => Layout::I64,
            Self::Float => Layout::F32,
            Self::Double => Layout::F64,
            Self::String(_) | Self::Char(..) | Self::Varchar(..) => Layout::Text,
            Self::Binary => Layout::Bytes,
            Self::CalendarInterval => Layout::Interval,
            Self::Array(..) | Self::Map(..) => Layout::List,
            Self::Struct(_) | Self::Variant | Self::Geometry(_) | Self::Geography(_) => Layout::Struct,
        }
    }

    /// The types of the child arrays: one for a list layout, one for each field of a struct layout, otherwise none.
    pub fn child_types(&self) -> Vec<DataType> {
        match self {
            Self::Array(element, _) => vec![(**element).clone()],
            Self::Map(key, value, nullable) => vec![Self::structure([
                super::Field::new("key", (**key).clone(), false),
                super::Field::new("value", (**value).clone(), *nullable),
            ])],
            Self::Struct(fields) => fields.iter().map(|field| field.data_type.clone()).collect(),
            Self::Variant => vec![Self::Binary, Self::Binary],
            Self::Geometry(_) | Self::Geography(_) => vec![Self::Int, Self::Binary],
            _ => Vec::new(),
        }
    }

    pub fn to_arrow(&self) -> ArrowType {
        match self.layout() {
            Layout::Boolean => ArrowType::Boolean,
            Layout::I8 => ArrowType::Int8,
            Layout::I16 => ArrowType::Int16,
            Layout::I32 => ArrowType::Int32,
            Layout::I64 => ArrowType::Int64,
            Layout::I128 => ArrowType::Decimal128(38, 10),
            Layout::F32 => ArrowType::Float32,
            Layout::F64 => ArrowType::Float64,
            Layout::Text => ArrowType::Utf8View,
            Layout::Bytes => ArrowType::BinaryView,
            Layout::Interval => ArrowType::Interval(IntervalUnit::MonthDayNano),
            Layout::List => ArrowType::List(list_field(self.child_types()[0].to_arrow())),
            Layout::Struct => ArrowType::Struct(struct_fields(self.child_types().iter().map(Self::to_arrow))),
        }
    }
}
