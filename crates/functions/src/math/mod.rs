//! Functions of numbers.

mod real;

pub static FAMILY: crate::Family = &[real::FUNCTIONS];
