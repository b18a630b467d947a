//! Type checks and coercions that several collection functions share.

use firesteel_plan::function::{Accepts, Param, param};
use firesteel_plan::{Callee, DataType, Error, Expr, Result};

use crate::cast::implicit;
use crate::coercion::{tightest_type, unify_collations};
use crate::mismatch;
use crate::mismatch::function_name;

pub const ARRAY: Param = param("array", Accepts::Array);
pub const MAP: Param = param("map", Accepts::Map);

/// For a parameter that `coerce` checks.
pub const fn any(name: &'static str) -> Param {
    param(name, Accepts::Any)
}

/// An array's element type, or a map's key type; VOID for anything else.
pub fn item_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Array(item, _) | DataType::Map(item, ..) => item,
        _ => &DataType::Null,
    }
}

/// A map's value type; VOID for anything else.
pub fn value_type(data_type: &DataType) -> &DataType {
    if let DataType::Map(_, value, _) = data_type { value } else { &DataType::Null }
}

/// Whether an array's elements, or a map's values, may be NULL.
pub fn holds_null(expr: &Expr) -> bool {
    !matches!(expr.data_type(), DataType::Array(_, false) | DataType::Map(_, _, false))
}

pub fn is_array(expr: &Expr) -> bool {
    matches!(expr.data_type(), DataType::Array(..))
}

pub fn is_map(expr: &Expr) -> bool {
    matches!(expr.data_type(), DataType::Map(..))
}

pub fn any_nullable(args: &[Expr]) -> bool {
    args.iter().any(Expr::nullable)
}

/// Casts an array's elements, or a map's keys.
pub fn with_item_type(collection: &Expr, item: &DataType, callee: &Callee) -> Expr {
    let target = match collection.data_type() {
        DataType::Map(_, value, nullable) => DataType::Map(item.clone().into(), value.clone(), *nullable),
        _ => DataType::array(item.clone(), holds_null(collection)),
    };
    implicit(collection.clone(), &target, &callee.settings)
}

pub fn require_orderable(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let item = item_type(args[0].data_type());
    if item.is_orderable() { Ok(args) } else { Err(mismatch::not_orderable(callee, &args, item)) }
}

/// Brings the last argument, and the elements or keys of the first, to one type with no loss.
pub fn match_item(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    match_item_by(callee, args, tightest_type)
}

pub fn match_item_by(
    callee: &Callee,
    args: Vec<Expr>,
    common: fn(&DataType, &DataType, &firesteel_plan::Settings) -> Option<DataType>,
) -> Result<Vec<Expr>> {
    let mut args = unify_collations(args, &callee.settings)?;
    let last = args.len() - 1;
    let item = common(item_type(args[0].data_type()), args[last].data_type(), &callee.settings);
    let item = item
        .filter(|_| if wants_map(callee) { is_map(&args[0]) } else { is_array(&args[0]) })
        .ok_or_else(|| different_item(callee, &args))?;
    args[0] = with_item_type(&args[0], &item, callee);
    args[last] = implicit(args[last].clone(), &item, &callee.settings);
    Ok(args)
}

fn wants_map(callee: &Callee) -> bool {
    !callee.name.starts_with("array_")
}

fn different_item(callee: &Callee, args: &[Expr]) -> Error {
    let kind = if wants_map(callee) { "MAP" } else { "ARRAY" };
    let error = firesteel_plan::error!(
        Analysis,
        &format!("DATATYPE_MISMATCH.{kind}_FUNCTION_DIFF_TYPES"),
        "{functionName} needs a collection of kind {dataType} and a value that fits in it, not {leftType} and {rightType}.",
        functionName = function_name(callee),
        dataType = format!("\"{kind}\""),
        leftType = args[0].data_type().quoted(),
        rightType = args[args.len() - 1].data_type().quoted(),
    );
    mismatch::in_call(error, callee, args)
}

/// Fails unless the argument at `position` is an array; a bare NULL is not one.
pub fn require_array(callee: &Callee, args: &[Expr], position: usize) -> Result<()> {
    if is_array(&args[position]) { Ok(()) } else { Err(mismatch::unexpected_type(callee, args, position, "\"ARRAY\"")) }
}

pub fn refuse_void(callee: &Callee, args: &[Expr]) -> Result<()> {
    if args.iter().any(|arg| *arg.data_type() == DataType::Null) {
        let name = function_name(callee);
        return Err(mismatch!(callee, args, "NULL_TYPE", "{functionName} takes no untyped NULL.", functionName = name));
    }
    Ok(())
}

/// The types of `exprs` as messages list them.
pub fn list_types<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> String {
    format!("[{}]", itertools::join(exprs.into_iter().map(|expr| expr.data_type().quoted()), ", "))
}

/// The element type of `array()`, and the key and value type of `map()`.
pub fn type_when_empty(callee: &Callee) -> DataType {
    let is_legacy = callee.settings.flag("spark.sql.legacy.createEmptyCollectionUsingStringType", false);
    if is_legacy { DataType::STRING } else { DataType::Null }
}
