//! Converts between datetimes and counts since 1970, and between time zones.

use firesteel_plan::calendar::MICROS_PER_SECOND;
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, TimeZone};

use super::errors::{datetime_overflow, out_of_range};
use super::kernels::{decimal_unit, scale_rounded, widened, zones};
use crate::bind::call;
use crate::mismatch;
use crate::rows::{self, Unscaled};

const FROM_COUNT: Function = Function {
    params: &[param("count", Accepts::Integral)],
    returns: Returns::Type(&DataType::Timestamp),
    ..Function::DEFAULT
};

const TO_COUNT: Function = Function {
    params: &[param("timestamp", Accepts::Exactly(&Accepts::AnyTimestamp))],
    returns: Returns::Type(&DataType::Long),
    ..Function::DEFAULT
};

const IN_ZONE: Function = Function {
    params: &[param("timestamp", Accepts::Timestamp), param("timezone", Accepts::String)],
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["timestamp_seconds"],
        params: &[param("seconds", Accepts::Exactly(&Accepts::Numeric))],
        nulls: Nulls::PropagateOrNullIf(|_, args| args[0].data_type().is_floating()),
        doc: "The timestamp this many seconds, which may have a fraction, after 1970-01-01 00:00:00 UTC.",
        examples: &[("timestamp_seconds(1230219000.123)", "2008-12-25 15:30:00.123")],
        kernel: Kernel::Scalar(from_seconds),
        ..FROM_COUNT
    },
    Function {
        names: &["timestamp_millis"],
        doc: "The timestamp this many milliseconds after 1970-01-01 00:00:00 UTC.",
        examples: &[("timestamp_millis(1230219000123)", "2008-12-25 15:30:00.123")],
        kernel: Kernel::Scalar(|_| from_count(1000, "milliseconds")),
        ..FROM_COUNT
    },
    Function {
        names: &["timestamp_micros"],
        doc: "The timestamp this many microseconds after 1970-01-01 00:00:00 UTC.",
        examples: &[("timestamp_micros(-1)", "1969-12-31 23:59:59.999999")],
        kernel: Kernel::Scalar(|_| from_count(1, "microseconds")),
        ..FROM_COUNT
    },
    Function {
        names: &["unix_seconds"],
        doc: "The seconds since 1970-01-01 00:00:00 UTC, rounded down.",
        examples: &[("unix_seconds(TIMESTAMP '1969-12-31 23:59:59.5')", "-1")],
        kernel: Kernel::Scalar(|_| rows::map(|micros: i64| Ok(micros.div_euclid(MICROS_PER_SECOND)))),
        ..TO_COUNT
    },
    Function {
        names: &["unix_millis"],
        doc: "The milliseconds since 1970-01-01 00:00:00 UTC, rounded down.",
        examples: &[("unix_millis(TIMESTAMP '1970-01-01 00:00:01')", "1000")],
        kernel: Kernel::Scalar(|_| rows::map(|micros: i64| Ok(micros.div_euclid(1000)))),
        ..TO_COUNT
    },
    Function {
        names: &["unix_micros"],
        doc: "The microseconds since 1970-01-01 00:00:00 UTC.",
        examples: &[("unix_micros(TIMESTAMP '1970-01-01 00:00:01')", "1000000")],
        kernel: Kernel::Scalar(unchanged),
        ..TO_COUNT
    },
    Function {
        names: &["unix_date"],
        params: &[param("date", Accepts::Exactly(&Accepts::Date))],
        returns: Returns::Type(&DataType::Int),
        doc: "The days since 1970-01-01.",
        examples: &[("unix_date(DATE '1970-01-02')", "1")],
        kernel: Kernel::Scalar(unchanged),
        ..Function::DEFAULT
    },
    Function {
        names: &["date_from_unix_date"],
        params: &[param("days", Accepts::Int)],
        returns: Returns::Type(&DataType::Date),
        doc: "The date this many days after 1970-01-01.",
        examples: &[("date_from_unix_date(1)", "1970-01-02")],
        kernel: Kernel::Scalar(unchanged),
        ..Function::DEFAULT
    },
    Function {
        names: &["from_utc_timestamp"],
        doc: "Moves a timestamp forward by the offset of `timezone`: from the clock in UTC to the clock there.",
        examples: &[("from_utc_timestamp('2016-08-31', 'Asia/Seoul')", "2016-08-31 09:00:00")],
        kernel: Kernel::Scalar(|call| in_zone(call, TimeZone::to_local)),
        ..IN_ZONE
    },
    Function {
        names: &["to_utc_timestamp"],
        doc: "Moves a timestamp back by the offset of `timezone`: from the clock there to the clock in UTC.",
        examples: &[("to_utc_timestamp('2016-08-31', 'Asia/Seoul')", "2016-08-30 15:00:00")],
        kernel: Kernel::Scalar(|call| in_zone(call, TimeZone::to_instant)),
        ..IN_ZONE
    },
    Function {
        names: &["convert_timezone"],
        params: &[
            param("sourceTz", Accepts::String),
            param("targetTz", Accepts::String),
            param("sourceTs", Accepts::TimestampNtz),
        ],
        overload: Some(from_session_zone),
        returns: Returns::TypeOfArg(2),
        doc: "What the clock in `targetTz` shows when the one in `sourceTz` shows `sourceTs`. With two arguments, the \
              source is the session's zone.",
        examples: &[("convert_timezone('Europe/Brussels', 'Asia/Tokyo', '2021-12-06')", "2021-12-06 08:00:00")],
        kernel: Kernel::Scalar(|call| {
            let (sources, targets) = (zones(call, 0)?, zones(call, 1)?);
            rows::map(move |source: &str, target: &str, local: i64| {
                let instant = sources.with(source, |zone| zone.to_instant(local).ok_or_else(out_of_range))?;
                targets.with(target, |zone| zone.to_local(instant).ok_or_else(out_of_range))
            })
        }),
        ..Function::DEFAULT
    },
];

fn from_session_zone(callee: &Callee, args: &[Expr]) -> Result<Option<Expr>> {
    match args {
        [target, local] => {
            let source = call("current_timezone", [], &callee.settings)?;
            call(callee.name, [source, target.clone(), local.clone()], &callee.settings).map(Some)
        }
        [_, _, _] => Ok(None),
        _ => Err(mismatch::wrong_count(callee, "[2, 3]", args.len())),
    }
}

fn unchanged(_: &Call) -> Result<ScalarKernel> {
    Ok(Box::new(|args, rows| args[0].to_array(rows)))
}

fn from_count(length: i64, unit: &'static str) -> Result<ScalarKernel> {
    let convert = move |count: i64| {
        count
            .checked_mul(length)
            .ok_or_else(|| datetime_overflow(format_args!("create a TIMESTAMP from {count} {unit}")))
    };
    widened(&DataType::Timestamp, rows::map(convert))
}

fn from_seconds(call: &Call) -> Result<ScalarKernel> {
    let unit = decimal_unit(call.arg_type(0));
    match call.arg_type(0) {
        DataType::Decimal(..) => rows::map(move |Unscaled(seconds): Unscaled| {
            if seconds % (unit / 1_000_000).max(1) != 0 {
                firesteel_plan::fail!(Arithmetic, "", "A timestamp holds only six digits after the second.");
            }
            scale_rounded(MICROS_PER_SECOND, seconds, unit).ok_or_else(out_of_range)
        }),
        DataType::Float | DataType::Double => {
            widened(call.data_type, rows::map(|seconds: f64| Ok(seconds.is_finite().then_some((seconds * 1e6) as i64))))
        }
        _ => from_count(MICROS_PER_SECOND, "seconds"),
    }
}

fn in_zone(call: &Call, shift: impl Fn(&TimeZone, i64) -> Option<i64> + Send + 'static) -> Result<ScalarKernel> {
    let zones = zones(call, 1)?;
    rows::map(move |micros: i64, zone: &str| zones.with(zone, |zone| shift(zone, micros).ok_or_else(out_of_range)))
}
