//! Turns a function of one row's values into a kernel over whole arrays.
//!
//! [`map`] takes `|text: &str, n: i32| Ok(..)` for a fixed-width result, or an `Option` of one. [`write`] takes
//! `|out: &mut String, text: &str| ..` for a STRING, and `&mut Vec<u8>` for BINARY.
//!
//! A row in which an argument is NULL gives NULL without a call, unless that parameter is an `Option`. An optional
//! argument that is absent reads as `None`. The closures are `Fn + 'static`, with their parameter types written out.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BinaryViewBuilder, BooleanArray, PrimitiveArray, StringViewArray,
    StringViewBuilder,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{
    DataType as ArrowType, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
    IntervalMonthDayNano, IntervalMonthDayNanoType,
};
use firesteel_plan::backend::Cancel;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::limits::{BATCH_BYTES, batch_too_large};
use firesteel_plan::{Result, Vector};

/// A Rust type in which a kernel can receive an argument.
pub trait Input {
    type Item<'a>;
    type Reader<'a>;
    /// Whether NULL is passed to the function rather than making the result NULL.
    const SEES_NULL: bool = false;

    fn reader(array: Option<&dyn Array>) -> Self::Reader<'_>;

    fn read<'a>(reader: &Self::Reader<'a>, index: usize) -> Self::Item<'a>;
}

/// A Rust type in which a kernel can return a fixed-width result.
pub trait Output: Sized {
    type Stored: Copy + Default;

    fn stored(self) -> Option<Self::Stored>;

    fn array(values: Vec<Self::Stored>, nulls: Option<NullBuffer>) -> ArrayRef;
}

fn required(array: Option<&dyn Array>) -> &dyn Array {
    array.expect("a parameter that may be absent is read as an Option")
}

macro_rules! primitives {
    ($($native:ty => $arrow:ty),*) => {$(
        impl Input for $native {
            type Item<'a> = $native;
            type Reader<'a> = &'a [$native];

            fn reader(array: Option<&dyn Array>) -> &[$native] {
                required(array).as_primitive::<$arrow>().values()
            }

            #[inline]
            fn read<'a>(reader: &Self::Reader<'a>, index: usize) -> Self::Item<'a> {
                reader[index]
            }
        }

        impl Output for $native {
            type Stored = $native;

            #[inline]
            fn stored(self) -> Option<$native> {
                Some(self)
            }

            fn array(values: Vec<$native>, nulls: Option<NullBuffer>) -> ArrayRef {
                Arc::new(PrimitiveArray::<$arrow>::new(values.into(), nulls))
            }
        }
    )*};
}

primitives!(
    i8 => Int8Type, i16 => Int16Type, i32 => Int32Type, i64 => Int64Type, i128 => Decimal128Type,
    f32 => Float32Type, f64 => Float64Type, IntervalMonthDayNano => IntervalMonthDayNanoType
);

macro_rules! accessed {
    ($($rust:ty => $item:ty, $array:ty, $downcast:ident;)*) => {$(
        impl Input for $rust {
            type Item<'a> = $item;
            type Reader<'a> = &'a $array;

            fn reader(array: Option<&dyn Array>) -> &$array {
                required(array).$downcast()
            }

            #[inline]
            fn read<'a>(reader: &Self::Reader<'a>, index: usize) -> Self::Item<'a> {
                reader.value(index)
            }
        }
    )*};
}

accessed! {
    bool => bool, BooleanArray, as_boolean;
    &str => &'a str, StringViewArray, as_string_view;
}

/// Reads BINARY, or the bytes of a STRING.
impl Input for &[u8] {
    type Item<'a> = &'a [u8];
    type Reader<'a> = std::result::Result<&'a BinaryViewArray, &'a StringViewArray>;

    fn reader(array: Option<&dyn Array>) -> Self::Reader<'_> {
        required(array).as_binary_view_opt().ok_or_else(|| required(array).as_string_view())
    }

    #[inline]
    fn read<'a>(reader: &Self::Reader<'a>, index: usize) -> Self::Item<'a> {
        match reader {
            Ok(binary) => binary.value(index),
            Err(text) => text.value(index).as_bytes(),
        }
    }
}

/// The unscaled value of a decimal of either width.
#[derive(Clone, Copy)]
pub struct Unscaled(pub i128);

impl Input for Unscaled {
    type Item<'a> = Unscaled;
    type Reader<'a> = (&'a [i64], &'a [i128]);

    fn reader(array: Option<&dyn Array>) -> Self::Reader<'_> {
        if required(array).data_type() == &ArrowType::Int64 {
            (i64::reader(array), &[])
        } else {
            (&[], i128::reader(array))
        }
    }

    #[inline]
    fn read<'a>((narrow, wide): &Self::Reader<'a>, index: usize) -> Self::Item<'a> {
        Self(if wide.is_empty() { narrow[index].into() } else { wide[index] })
    }
}

/// A value of any type, as the array that holds it and its position there.
#[derive(Clone, Copy)]
pub struct Cell<'a>(pub &'a dyn Array, pub usize);

impl Input for Cell<'_> {
    type Item<'a> = Cell<'a>;
    type Reader<'a> = &'a dyn Array;

    fn reader(array: Option<&dyn Array>) -> &dyn Array {
        required(array)
    }

    fn read<'a>(reader: &Self::Reader<'a>, index: usize) -> Self::Item<'a> {
        Cell(*reader, index)
    }
}

impl<T: Input> Input for Option<T> {
    type Item<'a> = Option<T::Item<'a>>;
    type Reader<'a> = Option<(T::Reader<'a>, Option<&'a NullBuffer>)>;
    const SEES_NULL: bool = true;

    fn reader(array: Option<&dyn Array>) -> Self::Reader<'_> {
        array.map(|array| (T::reader(Some(array)), array.nulls()))
    }

    #[inline]
    fn read<'a>(reader: &Self::Reader<'a>, index: usize) -> Self::Item<'a> {
        let (values, nulls) = reader.as_ref()?;
        nulls.is_none_or(|nulls| nulls.is_valid(index)).then(|| T::read(values, index))
    }
}

impl Output for bool {
    type Stored = bool;

    #[inline]
    fn stored(self) -> Option<bool> {
        Some(self)
    }

    fn array(values: Vec<bool>, nulls: Option<NullBuffer>) -> ArrayRef {
        Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(values.len(), |row| values[row]), nulls))
    }
}

impl<T: Output> Output for Option<T> {
    type Stored = T::Stored;

    #[inline]
    fn stored(self) -> Option<T::Stored> {
        self?.stored()
    }

    fn array(values: Vec<T::Stored>, nulls: Option<NullBuffer>) -> ArrayRef {
        T::array(values, nulls)
    }
}

/// The rows in which none of `args` is NULL; `None` if that is all of them.
pub fn valid_rows<'a>(args: impl IntoIterator<Item = &'a Vector>, rows: usize) -> Option<NullBuffer> {
    let mut valid = None;
    for arg in args.into_iter().filter(|arg| arg.array.null_count() > 0) {
        if arg.is_scalar {
            return Some(NullBuffer::new_null(rows));
        }
        valid = NullBuffer::union(valid.as_ref(), arg.array.nulls());
    }
    valid
}

fn strict_nulls(args: &[Vector], sees_null: &[bool], rows: usize) -> Option<NullBuffer> {
    valid_rows(args.iter().zip(sees_null).filter(|(_, sees_null)| !**sees_null).map(|(arg, _)| arg), rows)
}

/// A reader, and the mask that turns a row into an index: zero for a scalar.
fn open<T: Input>(args: &[Vector], position: usize) -> (T::Reader<'_>, usize) {
    let arg = args.get(position);
    (T::reader(arg.map(|arg| &*arg.array)), if arg.is_some_and(|arg| arg.is_scalar) { 0 } else { usize::MAX })
}

/// Calls `value` for each valid row.
#[inline]
pub fn collect<R: Output>(
    rows: usize,
    valid: Option<NullBuffer>,
    mut value: impl FnMut(usize) -> Result<R>,
) -> Result<ArrayRef> {
    let mut values = vec![R::Stored::default(); rows];
    let mut new_nulls = Vec::new();
    for (row, slot) in values.iter_mut().enumerate() {
        if valid.as_ref().is_none_or(|valid| valid.is_valid(row)) {
            match value(row)?.stored() {
                Some(value) => *slot = value,
                None => new_nulls.push(row),
            }
        }
    }
    Ok(R::array(values, add_nulls(valid, &new_nulls, rows)))
}

pub(crate) fn add_nulls(valid: Option<NullBuffer>, nulls: &[usize], rows: usize) -> Option<NullBuffer> {
    if nulls.is_empty() {
        return valid;
    }
    let mut bits = arrow::array::BooleanBufferBuilder::new(rows);
    bits.append_n(rows, true);
    nulls.iter().for_each(|row| bits.set_bit(*row, false));
    NullBuffer::union(valid.as_ref(), Some(&bits.finish().into()))
}

/// The buffer into which a kernel writes one STRING or BINARY result.
pub trait Buffer: Default {
    /// Calls `write` with an empty buffer for each valid row. The row is NULL if it returns false.
    fn collect(
        rows: usize,
        valid: Option<NullBuffer>,
        write: &mut dyn FnMut(&mut Self, usize) -> Result<bool>,
    ) -> Result<ArrayRef>;
}

fn check_progress(bytes: usize) -> Result<()> {
    if bytes > BATCH_BYTES { Err(batch_too_large()) } else { Cancel::check_watched() }
}

macro_rules! buffers {
    ($($buffer:ty => $builder:ty),*) => {$(
        impl Buffer for $buffer {
            fn collect(
                rows: usize,
                valid: Option<NullBuffer>,
                write: &mut dyn FnMut(&mut Self, usize) -> Result<bool>,
            ) -> Result<ArrayRef> {
                let (mut builder, mut buffer) = (<$builder>::with_capacity(rows), Self::new());
                let mut bytes = 0;
                for row in 0..rows {
                    // Checked by the amount written, so that short values cost nothing.
                    if (bytes + buffer.len()) >> 16 != bytes >> 16 {
                        check_progress(bytes + buffer.len())?;
                    }
                    bytes += buffer.len();
                    buffer.clear();
                    if valid.as_ref().is_none_or(|valid| valid.is_valid(row)) && write(&mut buffer, row)? {
                        builder.try_append_value(&buffer)?;
                    } else {
                        builder.append_null();
                    }
                }
                Ok(Arc::new(builder.finish()))
            }
        }
    )*};
}

buffers!(String => StringViewBuilder, Vec<u8> => BinaryViewBuilder);

/// What a writing kernel returns: `()`, or an `Option<()>` or `bool` that can make the row NULL.
pub trait Written {
    fn is_value(&self) -> bool;
}

impl Written for () {
    fn is_value(&self) -> bool {
        true
    }
}

impl Written for bool {
    fn is_value(&self) -> bool {
        *self
    }
}

impl Written for Option<()> {
    fn is_value(&self) -> bool {
        self.is_some()
    }
}

/// A closure from one row's values to a fixed-width result. `Signature` only tells the implementations apart.
pub trait Maps<Signature> {
    fn into_kernel(self) -> ScalarKernel;
}

/// A closure that writes one row's STRING or BINARY result.
pub trait Writes<Signature> {
    fn into_kernel(self) -> ScalarKernel;
}

pub fn map<Signature>(function: impl Maps<Signature>) -> Result<ScalarKernel> {
    Ok(function.into_kernel())
}

pub fn write<Signature>(function: impl Writes<Signature>) -> Result<ScalarKernel> {
    Ok(function.into_kernel())
}

// Each closure is bounded twice: by the plain types, from which they are inferred, and by their borrowed forms.
macro_rules! lifters {
    ($(($($input:ident $reader:ident $position:tt),+))*) => {$(
        impl<$($input: Input,)+ R: Output, F> Maps<($($input,)+ R)> for F
        where
            F: Fn($($input),+) -> Result<R> + for<'a> Fn($($input::Item<'a>),+) -> Result<R> + Send + 'static,
        {
            fn into_kernel(self) -> ScalarKernel {
                fn borrowed<$($input: Input,)+ R: Output>(
                    function: impl for<'a> Fn($($input::Item<'a>),+) -> Result<R> + Send + 'static,
                ) -> ScalarKernel {
                    Box::new(move |args, rows| {
                        $(let $reader = open::<$input>(args, $position);)+
                        let valid = strict_nulls(args, &[$($input::SEES_NULL),+], rows);
                        collect(rows, valid, |row| function($($input::read(&$reader.0, row & $reader.1)),+))
                    })
                }
                borrowed::<$($input,)+ R>(self)
            }
        }

        impl<O: Buffer, $($input: Input,)+ R: Written, F> Writes<(O, $($input,)+ R)> for F
        where
            F: Fn(&mut O, $($input),+) -> Result<R>,
            F: for<'a> Fn(&mut O, $($input::Item<'a>),+) -> Result<R> + Send + 'static,
        {
            fn into_kernel(self) -> ScalarKernel {
                fn borrowed<O: Buffer, $($input: Input,)+ R: Written>(
                    function: impl for<'a> Fn(&mut O, $($input::Item<'a>),+) -> Result<R> + Send + 'static,
                ) -> ScalarKernel {
                    Box::new(move |args, rows| {
                        $(let $reader = open::<$input>(args, $position);)+
                        let valid = strict_nulls(args, &[$($input::SEES_NULL),+], rows);
                        O::collect(rows, valid, &mut |out, row| {
                            Ok(function(out, $($input::read(&$reader.0, row & $reader.1)),+)?.is_value())
                        })
                    })
                }
                borrowed::<O, $($input,)+ R>(self)
            }
        }
    )*};
}

lifters! {
    (A a 0)
    (A a 0, B b 1)
    (A a 0, B b 1, C c 2)
    (A a 0, B b 1, C c 2, D d 3)
    (A a 0, B b 1, C c 2, D d 3, E e 4)
    (A a 0, B b 1, C c 2, D d 3, E e 4, G g 5)
    (A a 0, B b 1, C c 2, D d 3, E e 4, G g 5, H h 6)
}

#[cfg(test)]
mod tests {
    use firesteel_plan::{DataType, Value};

    use super::*;

    #[test]
    fn nulls_scalars_and_absent_arguments() {
        let texts = Vector::from(Value::array_of(&["ab".into(), Value::Null, "".into()], &DataType::STRING));
        let args = [texts, Vector::scalar(Value::Int(2).to_array(&DataType::Int))];

        let mut length = map(|text: &str, n: i32, absent: Option<&str>| {
            Ok((!text.is_empty() && absent.is_none()).then_some(text.len() as i32 * n))
        });
        let expected = Value::array_of(&[4.into(), Value::Null, Value::Null], &DataType::Int);
        assert_eq!(&length.as_mut().unwrap()(&args, 3).unwrap(), &expected);

        let mut repeat = write(|out: &mut String, text: Option<&str>, n: i32| {
            out.push_str(&text.unwrap_or("?").repeat(n as usize));
            Ok(())
        });
        let expected = Value::array_of(&["abab".into(), "??".into(), "".into()], &DataType::STRING);
        assert_eq!(&repeat.as_mut().unwrap()(&args, 3).unwrap(), &expected);
    }
}
