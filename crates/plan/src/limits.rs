//! Bounds on what one value and one batch can hold, so that a query fails before memory does.
//!
//! A kernel that would pass a batch's bound raises [`batch_too_large`], and operators then give it fewer rows.

use arrow::array::{Array, AsArray};

use crate::{DataType, Error, Result, error, fail};

/// The most elements of one array, with those of the arrays inside it.
pub const VALUE_ITEMS: usize = 1 << 28;
/// The most array elements that one expression makes for a batch of several rows.
pub const BATCH_ITEMS: usize = 1 << 25;
/// The most bytes of text that one expression makes for a batch of several rows.
pub const BATCH_BYTES: usize = 1 << 28;
/// The most operators in a plan, counting each use of a view or DataFrame.
pub const PLAN_OPERATORS: usize = 100_000;
/// The most partitions of one operator.
pub const PARTITIONS: usize = 1 << 20;
/// The most levels of arrays, maps and structs in a type.
pub const TYPE_DEPTH: usize = 200;
/// The most parts of a type, at all its levels together.
pub const TYPE_PARTS: usize = 200_000;

const BATCH_TOO_LARGE: &str = "BATCH_TOO_LARGE";

#[cold]
pub fn batch_too_large() -> Error {
    error!(
        Runtime,
        BATCH_TOO_LARGE, "The values of one batch of rows are too large together. Lower spark.firesteel.batchRows."
    )
}

impl Error {
    /// Whether the same work could succeed on fewer rows at a time.
    pub fn is_about_size(&self) -> bool {
        self.condition == BATCH_TOO_LARGE || self.condition.starts_with("COLLECTION_SIZE_LIMIT_EXCEEDED")
    }
}

#[cold]
pub fn too_many_items(subclass: &str, count: i128) -> Error {
    error!(
        Runtime,
        &format!("COLLECTION_SIZE_LIMIT_EXCEEDED.{subclass}"),
        "Cannot make {numberOfElements} array elements at once: the limit is {maxRoundedArrayLength}.",
        numberOfElements = count,
        maxRoundedArrayLength = VALUE_ITEMS
    )
}

/// The array elements, at any depth, in the rows from `start` to `end`.
pub fn items_in(array: &dyn Array, start: usize, end: usize) -> usize {
    if let Some(list) = array.as_list_opt::<i32>() {
        let (start, end) = (list.offsets()[start] as usize, list.offsets()[end] as usize);
        return end - start + items_in(list.values(), start, end);
    }
    array.as_struct_opt().map_or(0, |fields| fields.columns().iter().map(|field| items_in(field, start, end)).sum())
}

/// Checks that the values at `positions`, which may repeat, can be copied.
pub fn check_copies(array: &dyn Array, positions: impl ExactSizeIterator<Item = usize>) -> Result<()> {
    if items_in(array, 0, array.len()).saturating_mul(positions.len()) <= VALUE_ITEMS {
        return Ok(());
    }
    match positions.filter(|at| *at < array.len()).map(|at| items_in(array, at, at + 1)).sum::<usize>() {
        ..=VALUE_ITEMS => Ok(()),
        count => Err(too_many_items("INITIALIZE", count as i128)),
    }
}

/// Checks a type that an expression builds out of others.
pub fn check_type(data_type: &DataType) -> Result<()> {
    fn fits(data_type: &DataType, depth: usize, parts: &mut usize) -> bool {
        *parts += 1;
        let within = depth <= TYPE_DEPTH && *parts <= TYPE_PARTS;
        let mut child_fits = |child: &DataType| fits(child, depth + 1, parts);
        within
            && match data_type {
                DataType::Array(element, _) => child_fits(element),
                DataType::Map(key, value, _) => child_fits(key) && child_fits(value),
                DataType::Struct(fields) => fields.iter().all(|field| child_fits(&field.data_type)),
                _ => true,
            }
    }
    if !fits(data_type, 0, &mut 0) {
        fail!(Analysis, "PLAN_TOO_LARGE", "A type may nest {TYPE_DEPTH} levels deep and have {TYPE_PARTS} parts.");
    }
    Ok(())
}
