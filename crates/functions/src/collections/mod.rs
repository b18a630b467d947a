//! Arrays, maps, structs, lambdas and generators.

pub static FAMILY: crate::Family = &[];
