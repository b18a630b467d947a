//! Functions of numbers.

mod radix;
mod real;
mod rounding;

pub static FAMILY: crate::Family = &[radix::FUNCTIONS, real::FUNCTIONS, rounding::FUNCTIONS];
