//! Strings, binaries, patterns and collations.

use arrow::array::ArrayRef;
use firesteel_plan::{Collation, Error, Expr, Result};

pub static FAMILY: crate::Family = &[];

/// For STRINGs, BINARY values that are equal and ordered as the strings are under `collation`.
pub fn collation_keys(_strings: &ArrayRef, collation: Collation) -> Result<ArrayRef> {
    Err(Error::not_built(format_args!("the collation {}", collation.0)))
}

/// Casts the strings in `exprs`, which may be nested, to the collation that takes precedence among them.
/// It is called only if one of them has a collation other than the default. Other types stay as they are.
pub fn unify_collations(_exprs: Vec<Expr>, _settings: &firesteel_plan::Settings) -> Result<Vec<Expr>> {
    Err(Error::not_built("collations"))
}
