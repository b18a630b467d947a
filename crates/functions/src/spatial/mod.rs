//! Geometries, geographies and vectors of floats.

mod shapes;
mod vector_sum;
mod vectors;
mod wkb;

pub static FAMILY: crate::Family = &[shapes::FUNCTIONS, vector_sum::FUNCTIONS, vectors::FUNCTIONS];
