//! The vocabulary that Firesteel's crates share: types, values, errors, settings, the resolved and physical trees
//! with their printing, and the contracts through which upper crates reach lower ones.
//!
//! It knows nothing of SQL text, of any one function, or of how a plan runs.

pub mod backend;
pub mod batch;
pub mod calendar;
pub mod catalog;
pub mod error;
pub mod expr;
pub mod function;
pub mod interchange;
pub mod library;
pub mod limits;
pub mod logical;
pub mod partition;
pub mod physical;
pub mod print;
pub mod profile;
pub mod python;
pub mod settings;
pub mod sources;
pub mod text;
pub mod time_zone;
pub mod types;
pub mod value;

pub use batch::{Batch, Vector};
pub use error::{Error, ErrorClass, Result, Span};
pub use expr::{Column, ColumnId, Expr, Named, Op, SortKey};
pub use function::{Call, Callee, Function};
pub use library::Library;
pub use logical::{LocalRelation, Node, Plan};
pub use physical::{Operator, PhysicalPlan};
pub use print::Tree;
pub use settings::Settings;
pub use time_zone::TimeZone;
pub use types::{Collation, DataType, Field, Fields};
pub use value::Value;

/// Runs one level of a recursion over user input, on a new stack segment if this one is nearly used up.
pub fn deep<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}
