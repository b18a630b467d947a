//! Single values, for literals, small results and the cold paths of kernels.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, PrimitiveArray, StringViewArray, new_null_array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
    IntervalMonthDayNano, IntervalMonthDayNanoType,
};

use crate::batch::{list_array, struct_array};
use crate::types::{DataType, Layout};

/// One variant for each [`Layout`], except that decimals of both widths are `Decimal`. A date is thus an `Int`, and
/// a map is a `List` of two-field `Struct`s. Equality is of the bits, not SQL's.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Boolean(bool),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
    /// Unscaled.
    Decimal(i128),
    Float(f32),
    Double(f64),
    Text(Arc<str>),
    Bytes(Arc<[u8]>),
    Interval {
        months: i32,
        days: i32,
        micros: i64,
    },
    List(Arc<[Value]>),
    Struct(Arc<[Value]>),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(value) = self { Some(*value) } else { None }
    }

    /// Any value that is stored as an integer.
    pub fn as_i128(&self) -> Option<i128> {
        match *self {
            Self::Byte(value) => Some(value.into()),
            Self::Short(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::Long(value) => Some(value.into()),
            Self::Decimal(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_i128()?.try_into().ok()
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(value) => Some(value.into()),
            Self::Double(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The elements of a list or the fields of a struct; nothing for any other value.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) | Self::Struct(items) = self { items } else { &[] }
    }

    pub fn from_array(array: &dyn Array, row: usize, data_type: &DataType) -> Self {
        if array.is_null(row) {
            return Self::Null;
        }
        match data_type.layout() {
            Layout::Boolean => Self::Boolean(array.as_boolean().value(row)),
            Layout::I8 => Self::Byte(array.as_primitive::<Int8Type>().value(row)),
            Layout::I16 => Self::Short(array.as_primitive::<Int16Type>().value(row)),
            Layout::I32 => Self::Int(array.as_primitive::<Int32Type>().value(row)),
            Layout::I64 => match (data_type, array.as_primitive::<Int64Type>().value(row)) {
                (DataType::Decimal(..), unscaled) => Self::Decimal(unscaled.into()),
                (_, value) => Self::Long(value),
            },
            Layout::I128 => Self::Decimal(array.as_primitive::<Decimal128Type>().value(row)),
            Layout::F32 => Self::Float(array.as_primitive::<Float32Type>().value(row)),
            Layout::F64 => Self::Double(array.as_primitive::<Float64Type>().value(row)),
            Layout::Text => Self::Text(array.as_string_view().value(row).into()),
            Layout::Bytes => Self::Bytes(array.as_binary_view().value(row).into()),
            Layout::Interval => {
                let value = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
                Self::Interval { months: value.months, days: value.days, micros: value.nanoseconds }
            }
            Layout::List => {
                let (items, element) = (array.as_list::<i32>().value(row), &data_type.child_types()[0]);
                Self::List((0..items.len()).map(|at| Self::from_array(&items, at, element)).collect())
            }
            Layout::Struct => {
                let fields = array.as_struct().columns().iter().zip(data_type.child_types());
                Self::Struct(fields.map(|(field, data_type)| Self::from_array(field, row, &data_type)).collect())
            }
        }
    }

    /// An array that holds just this value.
    pub fn to_array(&self, data_type: &DataType) -> ArrayRef {
        if self.is_null() { new_null_array(&data_type.to_arrow(), 1) } else { build_array(&[self], data_type) }
    }

    /// `values` must be of `data_type`.
    pub fn array_of<'a>(values: impl IntoIterator<Item = &'a Value>, data_type: &DataType) -> ArrayRef {
        build_array(&values.into_iter().collect::<Vec<_>>(), data_type)
    }

    fn scalar_bits(&self) -> Option<i128> {
        match *self {
            Self::Boolean(value) => Some(value.into()),
            Self::Interval { months, days, micros } => {
                Some(i128::from(micros) << 64 | i128::from(months as u32) << 32 | i128::from(days as u32))
            }
            _ => self.as_i128().or_else(|| Some(self.as_f64()?.to_bits().into())),
        }
    }
}

fn build_array(values: &[&Value], data_type: &DataType) -> ArrayRef {
    fn primitive<T: ArrowPrimitiveType>(values: &[&Value], read: fn(&Value) -> Option<T::Native>) -> ArrayRef {
        Arc::new(values.iter().map(|value| read(value)).collect::<PrimitiveArray<T>>())
    }
    let nulls = || Some(values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
    match data_type.layout() {
        Layout::Boolean => Arc::new(values.iter().map(|value| value.as_bool()).collect::<BooleanArray>()),
        Layout::I8 => primitive::<Int8Type>(values, |value| Some(value.as_i128()? as i8)),
        Layout::I16 => primitive::<Int16Type>(values, |value| Some(value.as_i128()? as i16)),
        Layout::I32 => primitive::<Int32Type>(values, |value| Some(value.as_i128()? as i32)),
        Layout::I64 => primitive::<Int64Type>(values, Value::as_i64),
        Layout::I128 => primitive::<Decimal128Type>(values, Value::as_i128),
        Layout::F32 => primitive::<Float32Type>(values, |value| Some(value.as_f64()? as f32)),
        Layout::F64 => primitive::<Float64Type>(values, Value::as_f64),
        Layout::Text => Arc::new(values.iter().map(|value| value.as_str()).collect::<StringViewArray>()),
        Layout::Bytes => Arc::new(values.iter().map(|value| value.as_bytes()).collect::<BinaryViewArray>()),
        Layout::Interval => primitive::<IntervalMonthDayNanoType>(values, |value| match *value {
            Value::Interval { months, days, micros } => Some(IntervalMonthDayNano::new(months, days, micros)),
            _ => None,
        }),
        Layout::List => {
            let offsets = OffsetBuffer::from_lengths(values.iter().map(|value| value.items().len()));
            let items = Value::array_of(values.iter().flat_map(|value| value.items()), &data_type.child_types()[0]);
            list_array(offsets, items, nulls())
        }
        Layout::Struct => {
            let field = |(at, data_type): (usize, &DataType)| {
                Value::array_of(values.iter().map(|value| value.items().get(at).unwrap_or(&Value::Null)), data_type)
            };
            struct_array(data_type.child_types().iter().enumerate().map(field).collect(), nulls(), values.len())
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && (self.scalar_bits(), self.as_bytes(), self.items())
                == (other.scalar_bits(), other.as_bytes(), other.items())
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.scalar_bits(), self.as_bytes(), self.items()).hash(state);
    }
}

/// A Rust type that stands for one SQL type.
pub trait SqlValue: Into<Value> {
    const DATA_TYPE: DataType;
    const NULLABLE: bool = false;
}

macro_rules! sql_values {
    ($($rust:ty => $variant:ident, $data_type:ident;)*) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }

        impl SqlValue for $rust {
            const DATA_TYPE: DataType = DataType::$data_type;
        }
    )*};
}

sql_values! {
    bool => Boolean, Boolean;
    i8 => Byte, Byte;
    i16 => Short, Short;
    i32 => Int, Int;
    i64 => Long, Long;
    f32 => Float, Float;
    f64 => Double, Double;
    &str => Text, STRING;
    String => Text, STRING;
    Vec<u8> => Bytes, Binary;
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: SqlValue> SqlValue for Option<T> {
    const DATA_TYPE: DataType = T::DATA_TYPE;
    const NULLABLE: bool = true;
}
