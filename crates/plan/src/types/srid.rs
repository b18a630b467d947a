//! The numbers of the spatial reference systems that Spark knows: EPSG's, ESRI's, and 0 for none.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::{Result, fail};

/// The geographic systems, and then the others.
static KNOWN: LazyLock<Vec<Vec<RangeInclusive<i32>>>> = LazyLock::new(|| {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    include_str!("srids.txt").split("\n\n").map(|list| list.split_whitespace().filter_map(range).collect()).collect()
});

/// `srid`, if a GEOGRAPHY, or otherwise a GEOMETRY, can have it.
pub fn check_srid(srid: i32, is_geography: bool) -> Result<i32> {
    let holds = |ranges: &Vec<RangeInclusive<i32>>| {
        ranges.get(ranges.partition_point(|range| *range.end() < srid)).is_some_and(|range| range.contains(&srid))
    };
    if !KNOWN.iter().take(if is_geography { 1 } else { 2 }).any(holds) {
        fail!(IllegalArgument, "ST_INVALID_SRID_VALUE", "{srid} is not a known SRID for this type.", srid = srid);
    }
    Ok(srid)
}
