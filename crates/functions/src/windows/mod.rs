//! Window functions.

mod counters;
mod offsets;
mod ranking;

pub static FAMILY: crate::Family = &[counters::FUNCTIONS, offsets::FUNCTIONS, ranking::FUNCTIONS];

use std::ops::Range;

use firesteel_plan::{Callee, Expr, Result};

/// The runs that begin at each of `starts` but the last.
fn runs(starts: &[u32]) -> impl Iterator<Item = Range<u32>> {
    starts.windows(2).map(|run| run[0]..run[1])
}

/// Checks that the constant for the parameter `name`, at `position`, is above zero.
fn require_positive(callee: &Callee, args: Vec<Expr>, position: usize, name: &str) -> Result<Vec<Expr>> {
    match crate::eval::constant(&args[position])?.and_then(|value| value.as_i64()).unwrap_or(0) {
        1.. => Ok(args),
        value => Err(crate::mismatch::out_of_range(callee, &args, name, "(0, 2147483647]", value)),
    }
}
