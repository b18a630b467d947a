//! The errors for a call whose arguments do not fit.

use std::fmt::Display;

use firesteel_plan::function::Accepts;
use firesteel_plan::text::quote;
use firesteel_plan::{Callee, DataType, Error, Expr, Op, error};
use itertools::Itertools;

/// Builds `DATATYPE_MISMATCH.<subclass>` for a call, from a message and parameters as `error!` takes them.
///
/// `mismatch!(callee, &args, "INVALID_MAP_KEY_TYPE", "A key cannot be a {keyType}.", keyType = key.quoted())`
#[macro_export]
macro_rules! mismatch {
    ($callee:expr, $args:expr, $subclass:literal, $($message:tt)*) => {
        $crate::mismatch::in_call(
            firesteel_plan::error!(Analysis, concat!("DATATYPE_MISMATCH.", $subclass), $($message)*),
            $callee,
            $args,
        )
    };
}

/// Says in `error` which expression it is about.
pub fn in_expr(mut error: Error, expr: &Expr) -> Error {
    let text = expr.quoted();
    error.message = format!("Cannot resolve {text}: {}", error.message);
    error.with("sqlExpr", text)
}

/// Says in `error` which call it is about.
pub fn in_call(error: Error, callee: &Callee, args: &[Expr]) -> Error {
    let callee = Callee { has_filter: false, ..callee.clone() };
    in_expr(error, &Expr::new(Op::Call(callee.into()), args.to_vec(), DataType::Null, true))
}

/// The function's name as messages show it.
pub fn function_name(callee: &Callee) -> String {
    quote(callee.name.trim_start_matches('$'))
}

/// `first`, `second`, `third`, `4th`..., from a position that starts at zero.
pub fn ordinal(position: usize) -> String {
    ["first", "second", "third"].get(position).map_or_else(|| format!("{}th", position + 1), |word| (*word).to_owned())
}

/// What a parameter accepts, as messages show it.
pub fn describe(accepts: &Accepts) -> String {
    let name = match accepts {
        Accepts::OneOf(choices) => return format!("({})", choices.iter().map(describe).format(" or ")),
        Accepts::Exactly(inner) => return describe(inner),
        Accepts::Type(data_type) => return data_type.quoted(),
        Accepts::AnyTimestamp => "(TIMESTAMP OR TIMESTAMP WITHOUT TIME ZONE)",
        Accepts::Byte => "TINYINT",
        Accepts::Short => "SMALLINT",
        Accepts::Long => "BIGINT",
        Accepts::TimestampNtz => "TIMESTAMP_NTZ",
        Accepts::YearMonth => "INTERVAL YEAR TO MONTH",
        Accepts::DayTime => "INTERVAL DAY TO SECOND",
        Accepts::CalendarInterval => "INTERVAL",
        Accepts::ArrayOf(element) => &format!("ARRAY<{}>", describe(element).replace('"', "")),
        Accepts::Lambda => "FUNCTION",
        plain => &format!("{plain:?}").to_uppercase(),
    };
    format!("\"{name}\"")
}

/// The argument at `position` is not of the `required` type, which is given as [`describe`] gives it.
pub fn unexpected_type(callee: &Callee, args: &[Expr], position: usize, required: impl Display) -> Error {
    mismatch!(
        callee,
        args,
        "UNEXPECTED_INPUT_TYPE",
        "the {paramIndex} argument must be {requiredType}, but {inputSql} is {inputType}.",
        paramIndex = ordinal(position),
        requiredType = required,
        inputSql = args[position].quoted(),
        inputType = args[position].data_type().quoted(),
    )
}

/// The argument at `position`, which is for the parameter `name`, is not a constant.
pub fn not_constant(callee: &Callee, args: &[Expr], position: usize, name: &str) -> Error {
    mismatch!(
        callee,
        args,
        "NON_FOLDABLE_INPUT",
        "{inputName} must be a constant {inputType}, and {inputExpr} is not one.",
        inputName = quote(name),
        inputType = args[position].data_type().quoted(),
        inputExpr = args[position].quoted(),
    )
}

/// Like [`not_constant`], for the functions that Spark checks before it builds the call.
pub fn not_constant_argument(callee: &Callee, name: &str, data_type: &DataType) -> Error {
    error!(
        Analysis,
        "NON_FOLDABLE_ARGUMENT",
        "{paramName} of {funcName} must be a constant {paramType}.",
        paramName = quote(name),
        funcName = function_name(callee),
        paramType = data_type.quoted(),
    )
}

/// The constant for the parameter `name` is NULL.
pub fn unexpected_null(callee: &Callee, args: &[Expr], name: &str) -> Error {
    mismatch!(callee, args, "UNEXPECTED_NULL", "{exprName} cannot be NULL.", exprName = name)
}

/// The constant for the parameter `name` is outside `range`.
pub fn out_of_range(callee: &Callee, args: &[Expr], name: &str, range: impl Display, value: impl Display) -> Error {
    mismatch!(
        callee,
        args,
        "VALUE_OUT_OF_RANGE",
        "{exprName} is {currentValue}, which is outside {valueRange}.",
        exprName = name,
        valueRange = range,
        currentValue = value,
    )
}

/// The `differing` arguments have no common type.
pub fn different_types(callee: &Callee, args: &[Expr], differing: &[Expr]) -> Error {
    mismatch!(
        callee,
        args,
        "DATA_DIFF_TYPES",
        "the inputs of {functionName} need one type, but are {dataType}.",
        functionName = function_name(callee),
        dataType = format!("[{}]", differing.iter().map(|arg| arg.data_type().quoted()).format(", ")),
    )
}

/// Values of `data_type` cannot be compared.
pub fn not_orderable(callee: &Callee, args: &[Expr], data_type: &DataType) -> Error {
    mismatch!(
        callee,
        args,
        "INVALID_ORDERING_TYPE",
        "{functionName} compares values, and those of {dataType} have no order.",
        functionName = function_name(callee),
        dataType = data_type.quoted(),
    )
}

/// `expected` reads like `2`, `[1, 2]` or `> 0`.
pub fn wrong_count(callee: &Callee, expected: impl Display, actual: usize) -> Error {
    error!(
        Analysis,
        "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
        "{functionName} takes {expectedNum} arguments, and was given {actualNum}.",
        functionName = function_name(callee),
        expectedNum = expected,
        actualNum = actual,
    )
    .with("docroot", "https://spark.apache.org/docs/latest")
}

/// The call fails a check that has no condition of its own.
pub fn with_hint(callee: &Callee, args: &[Expr], reason: &str) -> Error {
    mismatch!(callee, args, "TYPE_CHECK_FAILURE_WITH_HINT", "{msg}.", msg = reason).with("hint", "")
}
