//! Tests of the whole engine through its Rust interface.

mod examples;
mod ideas;
mod memory;
