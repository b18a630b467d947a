//! Errors that several datetime functions raise.

use std::fmt::Display;

use firesteel_plan::text::{quote, quote_string};
use firesteel_plan::{Error, Result, error};

/// An overflow for which Spark has no condition.
#[cold]
pub fn out_of_range() -> Error {
    error!(Arithmetic, "", "The result is outside the range of its type.")
}

#[cold]
pub fn arithmetic_overflow() -> Error {
    error!(Arithmetic, "ARITHMETIC_OVERFLOW", "The result does not fit its type: {message}.", message = "overflow")
        .with("alternative", "")
        .with("config", "\"spark.sql.ansi.enabled\"")
}

#[cold]
pub fn datetime_overflow(operation: impl Display) -> Error {
    error!(Arithmetic, "DATETIME_OVERFLOW", "Cannot {operation}: the result is out of range.", operation = operation)
}

/// `suggestion` names the function that gives NULL instead, if there is one.
#[cold]
pub fn interval_overflow(suggestion: Option<&str>) -> Error {
    match suggestion {
        Some(name) => error!(
            Arithmetic,
            "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
            "The interval is too long for its type. {functionName} gives NULL in this case.",
            functionName = quote(name)
        ),
        None => {
            error!(
                Arithmetic,
                "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The interval is too long for its type."
            )
        }
    }
}

#[cold]
pub fn field_out_of_bounds(field: &str, value: impl Display) -> Error {
    error!(
        DateTime,
        "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION",
        "{rangeMessage}.",
        rangeMessage = format!("The {field} cannot be {value}")
    )
}

/// `kind` is `DATETIME_UNIT` or `TIME_UNIT`.
#[cold]
pub fn unknown_unit(kind: &str, function: &str, unit: &str) -> Error {
    error!(
        IllegalArgument,
        &format!("INVALID_PARAMETER_VALUE.{kind}"),
        "{invalidValue} is not a {parameter} that {functionName} knows.",
        invalidValue = quote_string(unit),
        parameter = "`unit`",
        functionName = quote(function)
    )
}

/// A missing value is `error` in ANSI mode, and NULL outside it.
#[inline]
pub fn or_fail<T>(ansi: bool, value: Option<T>, error: impl FnOnce() -> Error) -> Result<Option<T>> {
    if ansi && value.is_none() { Err(error()) } else { Ok(value) }
}

/// An error stands in ANSI mode, and becomes NULL outside it.
#[inline]
pub fn or_null<T>(ansi: bool, result: Result<T>) -> Result<Option<T>> {
    if ansi { result.map(Some) } else { Ok(result.ok()) }
}
