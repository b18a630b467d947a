//! The length rules of CHAR and VARCHAR columns.

use firesteel_plan::function::{Accepts, Kernel, param};
use firesteel_plan::{Function, Result, fail};

use super::building::repeat;
use super::kernels::{Units, slices};
use crate::rows;

const LENGTH_RULE: Function =
    Function { params: &[param("value", Accepts::String), param("length", Accepts::Int)], ..Function::DEFAULT };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["$check_varchar"],
        kernel: Kernel::Scalar(|_| slices::<i32, Option<i32>>(|text, length, _| fit(text, length).map(Some))),
        ..LENGTH_RULE
    },
    Function {
        names: &["$check_char"],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut String, text: &str, length: i32| pad(out, fit(text, length)?, length))
        }),
        ..LENGTH_RULE
    },
    Function { names: &["$pad_char"], kernel: Kernel::Scalar(|_| rows::write(pad)), ..LENGTH_RULE },
];

/// Only spaces may be cut off.
fn fit(text: &str, length: i32) -> Result<&str> {
    let (kept, excess) = text.split_at(text.offset(length as usize));
    if excess.bytes().any(|byte| byte != b' ') {
        fail!(
            Runtime,
            "EXCEED_LIMIT_LENGTH",
            "The string has more than the {limit} characters that its type allows.",
            limit = length
        );
    }
    Ok(kept)
}

fn pad(out: &mut String, text: &str, length: i32) -> Result<()> {
    out.push_str(text);
    repeat(out, " ", (length as usize).saturating_sub(text.units()))
}
