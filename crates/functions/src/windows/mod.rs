//! Window functions.

pub static FAMILY: crate::Family = &[];
