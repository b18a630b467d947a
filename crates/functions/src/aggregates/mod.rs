//! Aggregate functions.

pub static FAMILY: crate::Family = &[];
