//! Rules that rewrite one expression. Each sees arguments that have been simplified already.

pub mod arithmetic;
pub mod boolean;
pub mod casts;
pub mod conditionals;
pub mod constants;
pub mod functions;
