//! Aggregate functions.

mod bitmaps;
mod bits;
mod cardinality;
mod chosen;
mod collect;
mod count;
mod extremes;
mod first_last;
mod gather;
mod histogram;
mod moments;
mod percentiles;
mod prepared;
mod quantiles;
mod ranked;
mod sum;
pub(crate) mod summary;

pub static FAMILY: crate::Family = &[
    bits::FUNCTIONS,
    bitmaps::FUNCTIONS,
    cardinality::FUNCTIONS,
    histogram::FUNCTIONS,
    quantiles::FUNCTIONS,
    collect::FUNCTIONS,
    moments::FUNCTIONS,
    percentiles::FUNCTIONS,
    ranked::FUNCTIONS,
    count::FUNCTIONS,
    extremes::FUNCTIONS,
    first_last::FUNCTIONS,
    sum::FUNCTIONS,
];

/// Calls `visit` with the position and the group of each row that `valid` does not mark as NULL.
#[inline]
fn each_valid_row(groups: &[u32], valid: Option<&arrow::buffer::NullBuffer>, mut visit: impl FnMut(usize, usize)) {
    match valid.filter(|valid| valid.null_count() > 0) {
        Some(valid) => valid.valid_indices().for_each(|row| visit(row, groups[row] as usize)),
        None => groups.iter().enumerate().for_each(|(row, group)| visit(row, *group as usize)),
    }
}

/// The states of `count` groups, leaving none behind.
fn take_groups<T: Clone + Default>(states: &mut Vec<T>, count: usize) -> Vec<T> {
    states.resize(count, T::default());
    std::mem::take(states)
}
