//! Functions of numbers.

mod radix;
mod real;
mod rounding;
mod vectors;

pub(crate) use vectors::{VECTOR, components, dimension_mismatch};

pub static FAMILY: crate::Family = &[radix::FUNCTIONS, real::FUNCTIONS, rounding::FUNCTIONS, vectors::FUNCTIONS];
