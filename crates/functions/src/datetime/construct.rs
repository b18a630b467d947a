//! Builds dates and timestamps from their fields.

use firesteel_plan::calendar::{CivilDate, MICROS_PER_HOUR, MICROS_PER_MINUTE};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, TimeZone, fail};

use super::civil::join_day;
use super::errors::{arithmetic_overflow, field_out_of_bounds, or_null, out_of_range};
use super::kernels::{zone_of, zones};
use crate::bind::call;
use crate::notation::in_plans;
use crate::{mismatch, rows};

pub const SECONDS: Param = param("sec", Accepts::Type(&DataType::Decimal(16, 6)));

const FIELDS: [Param; 7] = [
    param("year", Accepts::Int),
    param("month", Accepts::Int),
    param("day", Accepts::Int),
    param("hour", Accepts::Int),
    param("min", Accepts::Int),
    SECONDS,
    param("timezone", Accepts::String).optional(),
];

const MAKE_TIMESTAMP: Function = Function {
    notation: in_plans!(Optional(6), Zone, Ansi, ResultType),
    params: &FIELDS,
    overload: Some(from_date_and_time),
    returns: Returns::With(|callee, _| Ok(result_type(callee))),
    nulls: Nulls::PropagateOrNullUnlessAnsi,
    kernel: Kernel::Scalar(from_fields),
    ..Function::DEFAULT
};

const TRY_MAKE_TIMESTAMP: Function = Function { nulls: Nulls::PropagateOrNull, ..MAKE_TIMESTAMP };

const FROM_DATE: Function = Function {
    params: &[
        param("date", Accepts::Exactly(&Accepts::Date)),
        param("time", Accepts::Exactly(&Accepts::Time)).optional(),
        param("timezone", Accepts::String).optional(),
    ],
    kernel: Kernel::Scalar(from_date),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["make_date"],
        notation: in_plans!(Ansi),
        params: FIELDS.split_at(3).0,
        returns: Returns::Type(&DataType::Date),
        nulls: Nulls::PropagateOrNullUnlessAnsi,
        doc: "The date with these fields.",
        examples: &[("make_date(2013, 7, 15)", "2013-07-15")],
        kernel: Kernel::Scalar(|call| {
            let ansi = call.settings.ansi();
            rows::map(move |year: i32, month: i32, day: i32| {
                let days = or_null(ansi, make_days(year, month, day))?;
                days.map(|days| i32::try_from(days).map_err(|_| arithmetic_overflow())).transpose()
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["make_timestamp"],
        doc: "The timestamp with these fields, or from `date[, time[, timezone]]`. Second 60 is the next minute.",
        examples: &[("make_timestamp(2014, 12, 28, 6, 30, 45.887, 'CET')", "2014-12-28 05:30:45.887")],
        ..MAKE_TIMESTAMP
    },
    Function {
        names: &["make_timestamp_ltz"],
        doc: "Like `make_timestamp`, and always a TIMESTAMP with the local time zone.",
        examples: &[("make_timestamp_ltz(2019, 6, 30, 23, 59, 60)", "2019-07-01 00:00:00")],
        ..MAKE_TIMESTAMP
    },
    Function {
        names: &["make_timestamp_ntz"],
        params: FIELDS.split_at(6).0,
        doc: "The TIMESTAMP_NTZ with these fields, or from `date, time`.",
        examples: &[("make_timestamp_ntz(2014, 12, 28, 6, 30, 45.887)", "2014-12-28 06:30:45.887")],
        ..MAKE_TIMESTAMP
    },
    Function {
        names: &["try_make_timestamp"],
        notation: Notation::With(|_, args, _| format!("try_make_timestamp({})", args[..args.len().min(6)].join(", "))),
        doc: "Like `make_timestamp`, but NULL if a field is out of range.",
        examples: &[("try_make_timestamp(2024, 13, 22, 15, 30, 0)", "NULL")],
        ..TRY_MAKE_TIMESTAMP
    },
    Function {
        names: &["try_make_timestamp_ltz"],
        doc: "Like `make_timestamp_ltz`, but NULL if a field is out of range.",
        examples: &[("try_make_timestamp_ltz(2023, 2, 29, 0, 0, 0)", "NULL")],
        ..TRY_MAKE_TIMESTAMP
    },
    Function {
        names: &["try_make_timestamp_ntz"],
        params: FIELDS.split_at(6).0,
        doc: "Like `make_timestamp_ntz`, but NULL if a field is out of range.",
        examples: &[("try_make_timestamp_ntz(2024, 2, 29, 24, 0, 0)", "NULL")],
        ..TRY_MAKE_TIMESTAMP
    },
    Function {
        names: &["$make_timestamp", "$try_make_timestamp"],
        returns: Returns::Type(&DataType::Timestamp),
        ..FROM_DATE
    },
    Function {
        names: &["$make_timestamp_ntz", "$try_make_timestamp_ntz"],
        returns: Returns::Type(&DataType::TimestampNtz),
        notation: Notation::With(|call, args, _| {
            let plain = format!("make_timestamp_ntz({})", args.join(", "));
            if call.name.starts_with("$try") { format!("try_make_timestamp_ntz({plain})") } else { plain }
        }),
        nulls: Nulls::PropagateOrNull,
        ..FROM_DATE
    },
];

/// The type that a name's suffix asks for, or else the one that TIMESTAMP means.
pub fn result_type(callee: &Callee) -> DataType {
    match callee.name {
        name if name.ends_with("_ltz") => DataType::Timestamp,
        name if name.ends_with("_ntz") => DataType::TimestampNtz,
        _ => callee.settings.timestamp_type(),
    }
}

fn from_date_and_time(callee: &Callee, args: &[Expr]) -> Result<Option<Expr>> {
    let (name, counts, expected) = match callee.name {
        "make_timestamp" => ("$make_timestamp", 1..=3, "[1, 2, 3, 6, 7]"),
        "try_make_timestamp" => ("$try_make_timestamp", 1..=3, "[1, 2, 3, 6, 7]"),
        "make_timestamp_ntz" => ("$make_timestamp_ntz", 2..=2, "[2, 6]"),
        "try_make_timestamp_ntz" => ("$try_make_timestamp_ntz", 2..=2, "[2, 6]"),
        _ => ("$make_timestamp", 2..=3, "[2, 6]"),
    };
    match args.len() {
        count if counts.contains(&count) => call(name, args, &callee.settings).map(Some),
        count if (6..=callee.function.params.len()).contains(&count) => Ok(None),
        count => Err(mismatch::wrong_count(callee, expected, count)),
    }
}

fn make_days(year: i32, month: i32, day: i32) -> Result<i64> {
    match CivilDate::new(year, month, day) {
        _ if year.unsigned_abs() > 999_999_999 => Err(field_out_of_bounds("year", year)),
        Some(date) => Ok(date.days()),
        None if (1..=12).contains(&month) => Err(field_out_of_bounds("day of this month", day)),
        None => Err(field_out_of_bounds("month", month)),
    }
}

/// Microseconds since midnight.
pub fn make_clock(hour: i32, minute: i32, micros: i64) -> Result<i64> {
    match (hour, minute, micros) {
        (0..24, 0..60, 0..MICROS_PER_MINUTE) => {
            Ok(i64::from(hour) * MICROS_PER_HOUR + i64::from(minute) * MICROS_PER_MINUTE + micros)
        }
        (0..24, 0..60, _) => Err(field_out_of_bounds("second", micros as f64 / 1e6)),
        (0..24, ..) => Err(field_out_of_bounds("minute", minute)),
        _ => Err(field_out_of_bounds("hour", hour)),
    }
}

/// Days and microseconds, of which there may be a whole day.
fn make_local([year, month, day, hour, minute]: [i32; 5], micros: i64) -> Result<(i64, i64)> {
    if (60_000_001..61_000_000).contains(&micros) {
        fail!(
            DateTime,
            "INVALID_FRACTION_OF_SECOND",
            "The seconds are {secAndMicros}, but second 60 cannot have a fraction.",
            secAndMicros = micros as f64 / 1e6
        );
    }
    let leap = if micros == MICROS_PER_MINUTE { micros } else { 0 };
    Ok((make_days(year, month, day)?, make_clock(hour, minute, micros - leap)? + leap))
}

fn instant(days: i64, micros_of_day: i64, zone: &TimeZone) -> Result<i64> {
    join_day(days, micros_of_day).and_then(|local| zone.to_instant(local)).ok_or_else(out_of_range)
}

fn from_fields(call: &Call) -> Result<ScalarKernel> {
    let ansi = call.settings.ansi() && !call.name.starts_with("try_");
    let make = move |fields, micros, zone: &TimeZone| {
        or_null(ansi, make_local(fields, micros))?.map(|(days, time)| instant(days, time, zone)).transpose()
    };
    let default_zone = zone_of(call.data_type, &call.settings);
    if call.args.len() == 6 {
        return rows::map(move |year: i32, month: i32, day: i32, hour: i32, minute: i32, micros: i64| {
            make([year, month, day, hour, minute], micros, &default_zone)
        });
    }
    let (zones, has_zone) = (zones(call, 6)?, *call.data_type == DataType::Timestamp);
    rows::map(move |year: i32, month: i32, day: i32, hour: i32, minute: i32, micros: i64, zone: &str| {
        zones.with(zone, |zone| {
            make([year, month, day, hour, minute], micros, if has_zone { zone } else { &default_zone })
        })
    })
}

fn from_date(call: &Call) -> Result<ScalarKernel> {
    let (zone, zones) = (zone_of(call.data_type, &call.settings), zones(call, 2)?);
    match call.args.len() {
        1 => rows::map(move |days: i32| instant(days.into(), 0, &zone)),
        2 => rows::map(move |days: i32, nanos: i64| instant(days.into(), nanos / 1000, &zone)),
        _ => rows::map(move |days: i32, nanos: i64, zone: &str| {
            zones.with(zone, |zone| instant(days.into(), nanos / 1000, zone))
        }),
    }
}
