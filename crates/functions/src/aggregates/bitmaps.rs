//! Bitmaps of a fixed size, with which distinct whole numbers are counted bucket by bucket.

use arrow::array::{ArrayRef, AsArray};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, param};
use firesteel_plan::{DataType, Function, Result, fail};

use super::summary::{States, Summary, summarize};
use crate::vectorized::Native;
use crate::{mismatch, rows};

const BYTES: usize = 4096;
const BITS: i64 = 8 * BYTES as i64;

const OF_NUMBER: Function =
    Function { params: &[param("child", Accepts::Long)], returns: Returns::Type(&DataType::Long), ..Function::DEFAULT };

const OF_BITMAP: Function = Function {
    params: &[param("child", Accepts::Any)],
    coerce: Some(|callee, args| match args[0].data_type() {
        DataType::Binary => Ok(args),
        _ => Err(mismatch::unexpected_type(callee, &args, 0, DataType::Binary.quoted())),
    }),
    nulls: Nulls::Never,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["bitmap_bucket_number"],
        doc: "The number of the bitmap that holds a value.",
        examples: &[("bitmap_bucket_number(32769)", "2"), ("bitmap_bucket_number(-32769)", "-1")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|value: i64| Ok(if value > 0 { (value - 1) / BITS + 1 } else { value / BITS }))
        }),
        ..OF_NUMBER
    },
    Function {
        names: &["bitmap_bit_position"],
        doc: "The position of a value in its bitmap.",
        examples: &[("bitmap_bit_position(1)", "0"), ("bitmap_bit_position(-5)", "5")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|value: i64| Ok(if value > 0 { (value - 1) % BITS } else { -(value % BITS) }))
        }),
        ..OF_NUMBER
    },
    Function {
        names: &["bitmap_count"],
        returns: Returns::Type(&DataType::Long),
        nulls: Nulls::Propagate,
        doc: "How many bits of a bitmap are set.",
        examples: &[("bitmap_count(X'FF01')", "9")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|bytes: &[u8]| Ok(bytes.iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>()))
        }),
        ..OF_BITMAP
    },
    Function {
        names: &["bitmap_construct_agg"],
        returns: Returns::Type(&DataType::Binary),
        nulls: Nulls::Never,
        doc: "A bitmap in which the given positions are set.",
        examples: &[("bitmap_count(bitmap_construct_agg(x)) FROM VALUES (1), (9), (1) t(x)", "2")],
        kernel: Kernel::Aggregate(|_| summarize(Bitmap::Positions)),
        ..OF_NUMBER
    },
    Function {
        names: &["bitmap_or_agg"],
        doc: "The union of bitmaps.",
        examples: &[("bitmap_count(bitmap_or_agg(x)) FROM VALUES (X'30'), (X'60') t(x)", "3")],
        kernel: Kernel::Aggregate(|_| summarize(Bitmap::Union)),
        ..OF_BITMAP
    },
    Function {
        names: &["bitmap_and_agg"],
        doc: "The intersection of bitmaps.",
        examples: &[("bitmap_count(bitmap_and_agg(x)) FROM VALUES (X'30'), (X'60') t(x)", "1")],
        kernel: Kernel::Aggregate(|_| summarize(Bitmap::Intersection)),
        ..OF_BITMAP
    },
];

#[derive(PartialEq)]
enum Bitmap {
    Positions,
    Union,
    Intersection,
}

fn set(bitmap: &mut [u8], position: i64) -> Result<()> {
    if !(0..BITS).contains(&position) {
        fail!(
            ArrayIndex,
            "INVALID_BITMAP_POSITION",
            "Position {bitPosition} is outside a bitmap of {bitmapNumBits} bits ({bitmapNumBytes} bytes).",
            bitPosition = position,
            bitmapNumBits = BITS,
            bitmapNumBytes = BYTES,
        );
    }
    bitmap[position as usize / 8] |= 1 << (position % 8);
    Ok(())
}

impl Summary for Bitmap {
    type State = Vec<u8>;

    fn start(&self) -> Result<Vec<u8>> {
        Ok(vec![if *self == Self::Intersection { u8::MAX } else { 0 }; BYTES])
    }

    fn update(&self, args: &[ArrayRef], states: States<Vec<u8>>) -> Result<()> {
        if let Some(bitmaps) = args[0].as_binary_view_opt() {
            return states.each(bitmaps, |bitmap, row| self.merge(bitmap, bitmaps.value(row)));
        }
        let positions = i64::slice(&args[0]);
        states.each(&args[0], |bitmap, row| set(bitmap, positions[row]))
    }

    fn export(&self, bitmap: Vec<u8>) -> Result<Vec<u8>> {
        Ok(bitmap)
    }

    fn merge(&self, bitmap: &mut Vec<u8>, other: &[u8]) -> Result<()> {
        if *self == Self::Intersection {
            bitmap.iter_mut().zip(other).for_each(|(byte, other)| *byte &= other);
            bitmap[other.len().min(BYTES)..].fill(0);
        } else {
            bitmap.iter_mut().zip(other).for_each(|(byte, other)| *byte |= other);
        }
        Ok(())
    }

    fn size(&self, _: &Vec<u8>) -> usize {
        BYTES
    }
}
