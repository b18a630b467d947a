//! Spark's rules for bringing values to one type, with ANSI mode on and off.

mod common;
pub(crate) mod operands;
mod parameters;

use firesteel_plan::{Callee, Collation, DataType, Expr, Result, Settings};

pub use common::{tightest_type, wider_common_type, wider_type, wider_type_without_strings};
pub use parameters::{accepted_type, accepts_as_is, casts_implicitly, default_type};

use crate::{cast, mismatch};

/// Whether a string in it has a collation other than the default.
pub fn is_collated(data_type: &DataType) -> bool {
    data_type.any(&|part| part.collation().is_some_and(|collation| collation != Collation::BINARY))
}

/// Casts the strings in `exprs` to the collation that takes precedence among them.
pub fn unify_collations(exprs: Vec<Expr>, settings: &Settings) -> Result<Vec<Expr>> {
    if exprs.len() > 1 && exprs.iter().any(|expr| is_collated(expr.data_type())) {
        return crate::strings::unify_collations(exprs, settings);
    }
    Ok(exprs)
}

/// Casts all of `exprs` to their [`wider_common_type`] and one collation; `None` if there is no such type.
pub fn widen(exprs: &[Expr], settings: &Settings) -> Result<Option<Vec<Expr>>> {
    let exprs = unify_collations(exprs.to_vec(), settings)?;
    let common = wider_common_type(exprs.iter().map(Expr::data_type), settings);
    Ok(common.map(|common| cast_all(exprs, &common, settings)))
}

/// A `coerce` that [`widen`]s all the arguments, or fails with `DATA_DIFF_TYPES`.
pub fn widen_all(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    widen(&args, &callee.settings)?.ok_or_else(|| mismatch::different_types(callee, &args, &args))
}

pub fn cast_all(exprs: impl IntoIterator<Item = Expr>, to: &DataType, settings: &Settings) -> Vec<Expr> {
    exprs.into_iter().map(|expr| cast::implicit(expr, to, settings)).collect()
}

/// Equality that ignores nullability and the names of fields.
pub fn has_same_shape(a: &DataType, b: &DataType) -> bool {
    if !a.is_nested() || std::mem::discriminant(a) != std::mem::discriminant(b) {
        return a == b;
    }
    let (a, b) = (a.child_types(), b.child_types());
    a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| has_same_shape(a, b))
}

/// DATE and both timestamps.
pub fn has_date(data_type: &DataType) -> bool {
    data_type.is_timestamp() || *data_type == DataType::Date
}

/// Neither nested, nor VOID, nor a calendar interval.
pub fn is_atomic(data_type: &DataType) -> bool {
    !data_type.is_nested() && !matches!(data_type, DataType::Null | DataType::CalendarInterval)
}

/// A date, a time, a timestamp or an interval.
pub fn is_temporal(data_type: &DataType) -> bool {
    has_date(data_type)
        || data_type.is_ansi_interval()
        || matches!(data_type, DataType::Time(_) | DataType::TimestampNanos { .. } | DataType::CalendarInterval)
}
