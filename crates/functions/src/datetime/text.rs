//! Parses and prints dates and timestamps by a pattern.

use firesteel_plan::calendar::MICROS_PER_SECOND;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::text::quote_string;
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Settings, error};

use super::DatetimeFormat;
use super::construct::result_type;
use super::errors::{or_fail, out_of_range};
use super::kernels::Compiled;
use super::time::format_time;
use super::zoned::start_of_day;
use crate::bind::call;
use crate::cast::implicit;
use crate::notation::in_plans;
use crate::rows;

const DATETIME: Accepts = Accepts::OneOf(&[Accepts::String, Accepts::Date, Accepts::Timestamp, Accepts::TimestampNtz]);
const DATETIME_OR_SECONDS: Accepts = Accepts::OneOf(&[DATETIME, Accepts::Numeric]);
const PATTERN: Param = param("fmt", Accepts::String);
const PATTERN_OR_DEFAULT: Param = PATTERN.or(|| Expr::of("yyyy-MM-dd HH:mm:ss"));

const TO_DATE: Function = Function {
    notation: in_plans!(Optional(1), Zone, Ansi),
    params: &[param("date_str", DATETIME), PATTERN.optional()],
    kernel: Kernel::Rewrite(|callee, args| {
        let settings = own_settings(callee);
        let input = if args.len() == 1 { args[0].clone() } else { call("$gettimestamp", args, &settings)? };
        Ok(implicit(input, &DataType::Date, &settings))
    }),
    ..Function::DEFAULT
};

const TO_TIMESTAMP: Function = Function {
    notation: in_plans!(Optional(1), ResultType, Zone, Ansi),
    params: &[param("timestamp_str", DATETIME_OR_SECONDS), PATTERN.optional()],
    kernel: Kernel::Rewrite(to_timestamp),
    ..Function::DEFAULT
};

const PARSE: Function = Function {
    notation: in_plans!(Zone, Ansi),
    params: &[param("timeExp", Accepts::Exactly(&DATETIME)), PATTERN_OR_DEFAULT],
    nulls: Nulls::PropagateOrNullUnlessAnsi,
    kernel: Kernel::Scalar(parse),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["to_date"],
        doc: "Reads a date by the pattern `fmt`, or as a cast does if there is none.",
        examples: &[("to_date('31 dec 2016', 'd MMM yyyy')", "2016-12-31")],
        ..TO_DATE
    },
    Function {
        names: &["try_to_date"],
        doc: "Like `to_date`, but NULL for text that does not fit.",
        examples: &[("try_to_date('2016-02-30')", "NULL")],
        ..TO_DATE
    },
    Function {
        names: &["to_timestamp"],
        doc: "Reads a timestamp by the pattern `fmt`, or as a cast does if there is none.",
        examples: &[
            ("to_timestamp('12/31/16 1:02 PM +0100', 'M/d/yy h:mm a Z')", "2016-12-31 12:02:00"),
            ("to_timestamp('20200101', 'yyyyMMdd[HH]')", "2020-01-01 00:00:00"),
        ],
        ..TO_TIMESTAMP
    },
    Function {
        names: &["try_to_timestamp"],
        doc: "Like `to_timestamp`, but NULL for text that does not fit.",
        examples: &[("try_to_timestamp('2020-1-1', 'yyyy-MM-dd')", "NULL")],
        ..TO_TIMESTAMP
    },
    Function {
        names: &["to_timestamp_ltz"],
        doc: "Like `to_timestamp`, and always a TIMESTAMP with the local time zone.",
        examples: &[("to_timestamp_ltz('2016-12-31', 'yyyy-MM-dd')", "2016-12-31 00:00:00")],
        ..TO_TIMESTAMP
    },
    Function {
        names: &["to_timestamp_ntz"],
        doc: "Like `to_timestamp`, for a TIMESTAMP_NTZ. A zone in the text is ignored.",
        examples: &[("to_timestamp_ntz('2020 +01', 'yyyy X')", "2020-01-01 00:00:00")],
        ..TO_TIMESTAMP
    },
    Function {
        names: &["$gettimestamp"],
        notation: in_plans!(ResultType, With(|_| "try_to_timestamp".to_owned()), Zone, Ansi),
        returns: Returns::Type(&DataType::Timestamp),
        ..PARSE
    },
    Function {
        names: &["$gettimestamp_ntz"],
        returns: Returns::Type(&DataType::TimestampNtz),
        notation: Notation::CallAs("gettimestamp"),
        ..PARSE
    },
    Function {
        names: &["unix_timestamp"],
        params: &[param("timeExp", Accepts::Exactly(&DATETIME)).optional(), PATTERN_OR_DEFAULT],
        overload: Some(|callee, args| {
            let of_now = || call(callee.name, [call("current_timestamp", [], &callee.settings)?], &callee.settings);
            args.is_empty().then(of_now).transpose()
        }),
        returns: Returns::Type(&DataType::Long),
        doc: "Like `to_unix_timestamp`; with no argument, for the start of the query.",
        examples: &[("unix_timestamp('2016-04-08', 'yyyy-MM-dd')", "1460073600")],
        ..PARSE
    },
    Function {
        names: &["to_unix_timestamp"],
        returns: Returns::Type(&DataType::Long),
        doc: "The seconds since 1970-01-01 00:00:00 UTC of a date, a timestamp, or text in the pattern `fmt`.",
        examples: &[("to_unix_timestamp('1970-01-01 00:01:00')", "60")],
        ..PARSE
    },
    Function {
        names: &["from_unixtime"],
        notation: in_plans!(Zone),
        params: &[param("unix_time", Accepts::Long), PATTERN_OR_DEFAULT],
        returns: Returns::Type(&DataType::STRING),
        nulls: Nulls::PropagateOrNull,
        doc: "Prints seconds since 1970-01-01 00:00:00 UTC by the pattern `fmt`.",
        examples: &[("from_unixtime(86461)", "1970-01-02 00:01:01")],
        kernel: Kernel::Scalar(|call| print(call, MICROS_PER_SECOND)),
        ..Function::DEFAULT
    },
    Function {
        names: &["date_format"],
        notation: in_plans!(Zone),
        params: &[param("timestamp", Accepts::OneOf(&[Accepts::Timestamp, Accepts::Time])), PATTERN],
        returns: Returns::Type(&DataType::STRING),
        doc: "Prints a date, time or timestamp by the pattern `fmt`, whose letters are those of Java's `DateTimeFormatter`.",
        examples: &[(
            "date_format('2016-04-08 15:04:05.25', 'EEEE d MMM yy, h:mm:ss.SSS a XXX')",
            "Friday 8 Apr 16, 3:04:05.250 PM Z",
        )],
        kernel: Kernel::Scalar(|call| {
            if matches!(call.arg_type(0), DataType::Time(_)) { format_time(call) } else { print(call, 1) }
        }),
        ..Function::DEFAULT
    },
];

fn own_settings(callee: &Callee) -> Settings {
    callee.settings.with_ansi(callee.settings.ansi() && !callee.name.starts_with("try_"))
}

fn to_timestamp(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    let (data_type, settings) = (result_type(callee), own_settings(callee));
    let is_local = data_type == DataType::TimestampNtz;
    match args {
        // Only an instant can be given as a number of seconds.
        [input] if is_local && input.data_type().is_numeric() => {
            Ok(implicit(implicit(input.clone(), &DataType::STRING, &settings), &data_type, &settings))
        }
        [input] => Ok(implicit(input.clone(), &data_type, &settings)),
        [input, pattern] if input.data_type().is_numeric() => {
            to_timestamp(callee, &[implicit(input.clone(), &DataType::STRING, &settings), pattern.clone()])
        }
        _ => call(if is_local { "$gettimestamp_ntz" } else { "$gettimestamp" }, args, &settings),
    }
}

/// Gives microseconds, or whole seconds if the result is a BIGINT.
fn parse(call: &Call) -> Result<ScalarKernel> {
    let (zone, ansi) = (call.settings.time_zone().clone(), call.settings.ansi());
    let (in_seconds, is_local) = (*call.data_type == DataType::Long, *call.data_type == DataType::TimestampNtz);
    let scaled = move |micros: i64| if in_seconds { micros / MICROS_PER_SECOND } else { micros };
    match call.arg_type(0) {
        DataType::Date => rows::map(move |days: i32| start_of_day(days, &zone).map(scaled).ok_or_else(out_of_range)),
        DataType::String(_) => {
            let without_policy = |pattern: &str, _: &Settings| DatetimeFormat::without_policy(pattern, true);
            let formats = Compiled::new(call, 1, if is_local { without_policy } else { DatetimeFormat::for_parsing })?;
            rows::map(move |text: &str, pattern: &str| {
                let parsed = formats.with(pattern, |format| format.parse(text))?;
                let micros = parsed.and_then(|parsed| if is_local { parsed.local() } else { parsed.instant(&zone) });
                or_fail(ansi, micros.map(scaled), || {
                    error!(
                        DateTime,
                        "CANNOT_PARSE_TIMESTAMP",
                        "{message}. {func} gives NULL for such text.",
                        message = format!("{} does not fit the pattern {}", quote_string(text), quote_string(pattern)),
                        func = "`try_to_timestamp`"
                    )
                })
            })
        }
        _ => rows::map(move |micros: i64| Ok(scaled(micros))),
    }
}

fn print(call: &Call, micros_each: i64) -> Result<ScalarKernel> {
    let (formats, zone) = (Compiled::new(call, 1, DatetimeFormat::for_printing)?, call.settings.time_zone().clone());
    rows::write(move |out: &mut String, count: i64, pattern: &str| {
        formats.with(pattern, |format| {
            format.write_timestamp(out, count.wrapping_mul(micros_each), &zone);
            Ok(())
        })
    })
}
