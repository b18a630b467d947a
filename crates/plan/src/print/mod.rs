//! Plans and expressions in Spark's notation.

mod expr;
mod logical;
mod physical;
mod tree;

pub use tree::Tree;
