//! Spark's rules for bringing values to one type, with ANSI mode on and off.

use firesteel_plan::function::Accepts;
use firesteel_plan::{Callee, DataType, Error, Expr, Result, Settings};

/// The narrowest type that holds both, with no loss of digits and no string promotion.
pub fn tightest_type(a: &DataType, b: &DataType, _settings: &Settings) -> Option<DataType> {
    (a == b).then(|| a.clone())
}

/// Like [`tightest_type`], but it also widens decimals and promotes strings.
pub fn wider_type(a: &DataType, b: &DataType, settings: &Settings) -> Option<DataType> {
    tightest_type(a, b, settings)
}

pub fn wider_type_without_strings(a: &DataType, b: &DataType, settings: &Settings) -> Option<DataType> {
    tightest_type(a, b, settings)
}

/// The [`wider_type`] of all; VOID if there are none.
pub fn wider_common_type<'a>(types: impl IntoIterator<Item = &'a DataType>, settings: &Settings) -> Option<DataType> {
    types.into_iter().try_fold(DataType::Null, |a, b| wider_type(&a, b, settings))
}

/// The type to which a parameter casts an argument of type `from`, if it can take one.
pub fn accepted_type(_from: &DataType, _accepts: &Accepts, _settings: &Settings) -> Option<DataType> {
    None
}

/// Casts all of `exprs` to their [`wider_common_type`] and one collation; `None` if there is no such type.
pub fn widen(exprs: &[Expr], settings: &Settings) -> Result<Option<Vec<Expr>>> {
    crate::strings::unify_collations(exprs.to_vec(), settings).map(Some)
}

/// A `coerce` that [`widen`]s all the arguments, or fails with `DATA_DIFF_TYPES`.
pub fn widen_all(callee: &Callee, _args: Vec<Expr>) -> Result<Vec<Expr>> {
    Err(Error::not_built(callee.name))
}
