//! Grouping, hashing and comparing rows by their keys.
//!
//! Everything here takes comparison keys: flat arrays whose stored values are equal exactly when SQL says so.

mod direct;
mod grouper;
mod interner;
mod table;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::{DataType as ArrowType, Int8Type, Int16Type, Int32Type, Int64Type};
use datafusion_common::hash_utils::{QualityRandomState, create_hashes};
use firesteel_plan::{Error, Expr, Result};
pub use grouper::Grouper;

use crate::context::Context;

/// In place of an id: the key is not there.
pub const ABSENT: u32 = u32::MAX;

pub fn comparison_keys<'a>(context: &Context, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
    exprs.into_iter().map(|expr| context.library.comparison_key(expr)).collect()
}

/// Hashes that are the same in every task.
pub fn hash_rows(keys: &[ArrayRef], rows: usize) -> Result<Vec<u64>> {
    let mut hashes = vec![0; rows];
    create_hashes(keys, &QualityRandomState::with_seed(0), &mut hashes).map_err(Error::internal)?;
    Ok(hashes)
}

/// Where each run of equal keys starts, and then the number of rows.
pub fn run_starts(keys: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
    if keys.is_empty() {
        return Ok(vec![0, rows as u32]);
    }
    let runs = arrow::compute::partition(keys)?.ranges();
    Ok(runs.iter().map(|run| run.start as u32).chain([rows as u32]).collect())
}

/// The values of a key that is stored as integers of up to 64 bits. Those under a NULL mean nothing.
pub fn integers(array: &dyn Array) -> Option<ScalarBuffer<i64>> {
    Some(match array.data_type() {
        ArrowType::Int64 => array.as_primitive::<Int64Type>().values().clone(),
        ArrowType::Int32 => array.as_primitive::<Int32Type>().values().iter().map(|value| i64::from(*value)).collect(),
        ArrowType::Int16 => array.as_primitive::<Int16Type>().values().iter().map(|value| i64::from(*value)).collect(),
        ArrowType::Int8 => array.as_primitive::<Int8Type>().values().iter().map(|value| i64::from(*value)).collect(),
        ArrowType::Boolean => array.as_boolean().values().iter().map(i64::from).collect(),
        _ => return None,
    })
}

/// The views of a STRING or BINARY key.
pub fn byte_views(array: &dyn Array) -> Option<arrow::array::BinaryViewArray> {
    array.as_string_view_opt().map(|text| text.clone().to_binary_view()).or_else(|| array.as_binary_view_opt().cloned())
}

/// Mixes a word into a hash. The two halves of the product are folded, so that every bit depends on every other.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}
