//! The PLAIN encoding, of dictionaries and of pages without one.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    ArrayData, ArrayRef, BinaryViewArray, BooleanArray, Decimal64Array, Decimal128Array, TimestampMicrosecondArray,
    make_array,
};
use arrow::buffer::{BooleanBuffer, Buffer};
use arrow::datatypes::DataType as Arrow;
use firesteel_plan::calendar::MICROS_PER_DAY;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use crate::adapt::as_text;

/// The Julian day number of 1970-01-01.
const EPOCH_JULIAN_DAY: i64 = 2_440_588;
const LONGEST_INLINE_VIEW: usize = 12;

/// How stored values become an array.
#[derive(Clone)]
pub enum Plain {
    Boolean,
    /// The bytes are the array's buffer.
    Verbatim(Arrow, usize),
    /// Little-endian INT32 decimals.
    NarrowDecimal(Arrow),
    /// Big-endian decimals of this many bytes.
    FixedDecimal(Arrow, usize),
    Int96(Arrow),
    Text,
    Bytes,
}

impl Plain {
    /// `None` for the rare types that are left to the general reader.
    pub fn of(leaf: &ColumnDescriptor, stored: &Arrow) -> Option<Self> {
        Some(match (leaf.physical_type(), stored) {
            (_, Arrow::Null) => return None,
            (Physical::BOOLEAN, _) => Self::Boolean,
            (Physical::INT32, Arrow::Int8 | Arrow::Int16) => Self::Verbatim(Arrow::Int32, 4),
            (Physical::INT32, Arrow::Decimal64(..)) => Self::NarrowDecimal(stored.clone()),
            (Physical::INT32 | Physical::FLOAT, _) if stored.primitive_width() == Some(4) => {
                Self::Verbatim(stored.clone(), 4)
            }
            (Physical::INT64 | Physical::DOUBLE, _) if stored.primitive_width() == Some(8) => {
                Self::Verbatim(stored.clone(), 8)
            }
            (Physical::INT96, _) => Self::Int96(stored.clone()),
            (Physical::BYTE_ARRAY, Arrow::Utf8View) => Self::Text,
            (Physical::BYTE_ARRAY, Arrow::BinaryView) => Self::Bytes,
            (Physical::FIXED_LEN_BYTE_ARRAY, Arrow::Decimal64(..) | Arrow::Decimal128(..))
                if (1..=16).contains(&leaf.type_length()) =>
            {
                Self::FixedDecimal(stored.clone(), leaf.type_length() as usize)
            }
            _ => return None,
        })
    }

    /// `count` values from the `range` of a padded page. `None` if they are not all there.
    pub fn decode(&self, page: &Buffer, range: Range<usize>, count: usize) -> Option<ArrayRef> {
        let bytes = page.get(range.clone())?;
        let shared = |length: usize| (length <= bytes.len()).then(|| page.slice_with_length(range.start, length));
        Some(match self {
            Self::Boolean => Arc::new(BooleanArray::from(BooleanBuffer::new(shared(count.div_ceil(8))?, 0, count))),
            Self::Verbatim(data_type, width) => {
                let builder = ArrayData::builder(data_type.clone()).len(count).add_buffer(shared(count * width)?);
                make_array(builder.align_buffers(true).build().ok()?)
            }
            Self::NarrowDecimal(data_type) => {
                let values = bytes.as_chunks().0.get(..count)?.iter().map(|value| i32::from_le_bytes(*value).into());
                Arc::new(Decimal64Array::from_iter_values(values).with_data_type(data_type.clone()))
            }
            Self::FixedDecimal(data_type, width) => {
                shared(count * width)?;
                let word = |at: usize| {
                    page[range.start + at * width..].first_chunk().map_or(0, |word| i128::from_be_bytes(*word))
                };
                let values = (0..count).map(|at| word(at) >> (128 - 8 * width));
                match data_type {
                    Arrow::Decimal64(..) => Arc::new(
                        Decimal64Array::from_iter_values(values.map(|value| value as i64))
                            .with_data_type(data_type.clone()),
                    ),
                    _ => Arc::new(Decimal128Array::from_iter_values(values).with_data_type(data_type.clone())),
                }
            }
            Self::Int96(data_type) => {
                let values = bytes.as_chunks().0.get(..count)?.iter().map(int96_micros);
                Arc::new(TimestampMicrosecondArray::from_iter_values(values).with_data_type(data_type.clone()))
            }
            Self::Bytes => Arc::new(views(page, range, count)?),
            // Lengths below 128 are ASCII too, so this one pass settles most pages.
            Self::Text if bytes.is_ascii() => {
                // SAFETY: every view lies within `bytes`, and any part of ASCII text is UTF-8.
                Arc::new(unsafe { views(page, range, count)?.to_string_view_unchecked() })
            }
            Self::Text => Arc::new(as_text(&views(page, range, count)?)),
        })
    }
}

pub fn big_endian(bytes: &[u8]) -> i128 {
    let sign = bytes.first().map_or(0, |first| i128::from(*first as i8) >> 7);
    bytes.iter().fold(sign, |value, byte| value << 8 | i128::from(*byte))
}

/// Wraps as Spark's writer does, so that its extreme timestamps come back.
fn int96_micros(stored: &[u8; 12]) -> i64 {
    let [nanos @ .., a, b, c, d] = *stored;
    let days = i64::from(i32::from_le_bytes([a, b, c, d])) - EPOCH_JULIAN_DAY;
    days.wrapping_mul(MICROS_PER_DAY).wrapping_add(i64::from_le_bytes(nanos) / 1000)
}

/// Views of values that each follow their length in the page.
fn views(page: &Buffer, range: Range<usize>, count: usize) -> Option<BinaryViewArray> {
    if count > range.len() / 4 {
        return None;
    }
    let (bytes, mut at, mut is_all_inline) = (page.as_slice(), range.start, true);
    let mut views = Vec::with_capacity(count);
    for _ in 0..count {
        // The length and the first twelve bytes are laid out just as an inline view is.
        let word = u128::from_le_bytes(*bytes.get(at..)?.first_chunk()?);
        let length = word as u32 as usize;
        views.push(match length {
            ..=LONGEST_INLINE_VIEW => word & (u128::MAX >> (8 * (LONGEST_INLINE_VIEW - length))),
            _ => u128::from(word as u64) | (at as u128 + 4) << 96,
        });
        is_all_inline &= length <= LONGEST_INLINE_VIEW;
        at += 4 + length;
    }
    let buffers = if is_all_inline { Vec::new() } else { vec![page.clone()] };
    // SAFETY: positions only grow and the last value ends inside `range`, so every view lies within the page. Each
    // has its value's length and prefix, and inline ones are padded with zeros.
    (at <= range.end).then(|| unsafe { BinaryViewArray::new_unchecked(views.into(), buffers, None) })
}
