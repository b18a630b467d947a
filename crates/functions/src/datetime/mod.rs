//! Dates, times, timestamps and intervals.

use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{Callee, Error, Expr, Result};

use crate::cast::Conversion;

pub static FAMILY: crate::Family = &[];

/// An allowed cast between two different flat types, of which one is a date, time, timestamp or interval, and
/// neither is VOID or VARIANT.
pub fn cast_kernel(cast: &Conversion) -> Result<ScalarKernel> {
    Err(Error::not_built(format_args!("a cast from {} to {}", cast.from, cast.to)))
}

/// What `+`, `-`, `*` or `/` means for two uncoerced operands, of which one is a date, time, timestamp or interval.
/// `None` leaves them to the plain operator, which adds and subtracts two intervals of one kind and refuses the rest.
pub fn arithmetic(_operator: &Callee, _left: &Expr, _right: &Expr) -> Result<Option<Expr>> {
    Ok(None)
}
