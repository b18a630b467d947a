//! Casts, type coercion, every built-in function, and the one expression evaluator.
//!
//! It knows nothing of SQL text, of names in scope, or of plans.

pub mod rows;
