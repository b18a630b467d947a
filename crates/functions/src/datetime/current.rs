//! The date and time at which the query started.

use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, Volatility, param};
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::{Batch, Call, Callee, DataType, Expr, Function, Result, Value, Vector};

use super::cast::truncate_time;
use super::time::require_time_type;
use crate::{eval, mismatch};

const CURRENT: Function =
    Function { nulls: Nulls::Never, volatility: Volatility::PerQuery, kernel: Kernel::Lazy(now), ..Function::DEFAULT };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["current_date", "curdate"],
        returns: Returns::Type(&DataType::Date),
        notation: Notation::CallAs("current_date"),
        doc: "Today's date in the session's time zone, the same throughout a query.",
        examples: &[("current_date() = CAST(now() AS DATE)", "true")],
        ..CURRENT
    },
    Function {
        names: &["current_timestamp", "now"],
        returns: Returns::Type(&DataType::Timestamp),
        doc: "The instant at which the query started.",
        examples: &[("current_timestamp() = now()", "true")],
        ..CURRENT
    },
    Function {
        names: &["localtimestamp"],
        returns: Returns::Type(&DataType::TimestampNtz),
        doc: "The time on the session's clock at which the query started.",
        examples: &[("localtimestamp() = CAST(now() AS TIMESTAMP_NTZ)", "true")],
        ..CURRENT
    },
    Function {
        names: &["current_time", "localtime"],
        params: &[param("precision", Accepts::Int).or(|| Expr::of(6)).constant()],
        coerce: Some(require_time_type),
        returns: Returns::With(time_type),
        notation: Notation::CallAs("current_time"),
        doc: "The time of day at which the query started, with `precision` digits after the second.",
        examples: &[("typeof(current_time(3))", "time(3)")],
        ..CURRENT
    },
    Function {
        names: &["current_timezone"],
        returns: Returns::Type(&DataType::STRING),
        doc: "The session's time zone.",
        examples: &[("current_timezone()", "UTC")],
        kernel: Kernel::Rewrite(|callee, _| Ok(Expr::of(callee.settings.time_zone().name()))),
        ..Function::DEFAULT
    },
];

fn time_type(callee: &Callee, args: &[Expr]) -> Result<DataType> {
    match eval::constant(&args[0])?.and_then(|digits| digits.as_i64()) {
        Some(digits @ 0..=9) => Ok(DataType::Time(digits as u8)),
        Some(digits) => Err(mismatch::out_of_range(callee, args, "`precision`", "[0, 9]", digits)),
        None => Err(mismatch::unexpected_null(callee, args, "precision")),
    }
}

fn now(call: &Call, scope: &Scope) -> Result<Box<dyn Program>> {
    let (micros, zone) = (scope.task.query_micros, call.settings.time_zone());
    let value = match call.data_type {
        DataType::Date => Value::Int(zone.day_of(micros)),
        DataType::TimestampNtz => zone.to_local(micros).into(),
        DataType::Time(digits) => Value::Long(truncate_time(zone.split_day(micros).1 * 1000, *digits)),
        _ => Value::Long(micros),
    };
    let value = Vector::scalar(value.to_array(call.data_type));
    Ok(Box::new(move |_: &Batch| Ok(value.clone())))
}
