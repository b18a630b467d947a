//! Reads one field of a date, time, timestamp or interval.

use arrow::datatypes::IntervalMonthDayNano;
use firesteel_plan::calendar::{
    CivilDate, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, NANOS_PER_SECOND,
};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, Style, param};
use firesteel_plan::text::quote;
use firesteel_plan::types::IntervalUnit::{self, Day, Hour, Minute, Month, Second, Year};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value, error, fail};

use super::civil::{MONTH_NAMES, WEEKDAY_NAMES, day_of_year, iso_thursday, weekday};
use super::kernels::{widened, zone_of};
use super::time::require_time_type;
use crate::bind::call;
use crate::cast::implicit;
use crate::notation::in_plans;
use crate::{eval, rows};

const OF_DATE: Function =
    Function { params: &[param("date", Accepts::Date)], returns: Returns::Type(&DataType::Int), ..Function::DEFAULT };

const OF_CLOCK: Function = Function {
    notation: in_plans!(Zone),
    params: &[param("expr", Accepts::OneOf(&[Accepts::AnyTimestamp, Accepts::Time]))],
    overload: Some(|callee, args| match args {
        [nanos] if nanos.data_type().in_micros() != *nanos.data_type() && !callee.name.starts_with('$') => call(
            callee.name,
            [implicit(nanos.clone(), &nanos.data_type().in_micros(), &callee.settings)],
            &callee.settings,
        )
        .map(Some),
        _ => Ok(None),
    }),
    coerce: Some(|callee, args| {
        if matches!(args[0].data_type(), DataType::Time(_)) { require_time_type(callee, args) } else { Ok(args) }
    }),
    returns: Returns::Type(&DataType::Int),
    nulls: Nulls::PropagateOrNullIf(|_, args| matches!(args[0].data_type(), DataType::Time(_))),
    ..Function::DEFAULT
};

const EXTRACT: Function = Function {
    params: &[param("field", Accepts::Any), param("source", Accepts::Any)],
    kernel: Kernel::Rewrite(extract),
    ..Function::DEFAULT
};

/// One for each [`IntervalUnit`], in its order.
const INTERVAL_FIELDS: &[&str] = &[
    "$extractansiintervalyears",
    "$extractansiintervalmonths",
    "$extractansiintervaldays",
    "$extractansiintervalhours",
    "$extractansiintervalminutes",
    "$extractansiintervalseconds",
];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["year"],
        doc: "The year of a date.",
        examples: &[("year('2016-07-30')", "2016")],
        kernel: Kernel::Scalar(|_| of_date(|days| CivilDate::from_days(days).year)),
        ..OF_DATE
    },
    Function {
        names: &["quarter"],
        doc: "The quarter of the year, from 1 to 4.",
        examples: &[("quarter('2016-07-30')", "3")],
        kernel: Kernel::Scalar(|_| of_date(|days| i32::from(CivilDate::from_days(days).month + 2) / 3)),
        ..OF_DATE
    },
    Function {
        names: &["month"],
        doc: "The month of the year, from 1 to 12.",
        examples: &[("month('2016-07-30')", "7")],
        kernel: Kernel::Scalar(|_| of_date(|days| CivilDate::from_days(days).month.into())),
        ..OF_DATE
    },
    Function {
        names: &["dayofmonth", "day"],
        doc: "The day of the month.",
        examples: &[("day('2016-07-30')", "30")],
        kernel: Kernel::Scalar(|_| of_date(|days| CivilDate::from_days(days).day.into())),
        ..OF_DATE
    },
    Function {
        names: &["dayofyear"],
        doc: "The day of the year, from 1.",
        examples: &[("dayofyear('2016-12-31')", "366")],
        kernel: Kernel::Scalar(|_| of_date(day_of_year)),
        ..OF_DATE
    },
    Function {
        names: &["dayofweek"],
        doc: "The day of the week, from 1 for Sunday to 7 for Saturday.",
        examples: &[("dayofweek('2016-07-30')", "7")],
        kernel: Kernel::Scalar(|_| of_date(|days| (weekday(days) + 1) % 7 + 1)),
        ..OF_DATE
    },
    Function {
        names: &["weekday"],
        doc: "The day of the week, from 0 for Monday to 6 for Sunday.",
        examples: &[("weekday('2016-07-30')", "5")],
        kernel: Kernel::Scalar(|_| of_date(weekday)),
        ..OF_DATE
    },
    Function {
        names: &["weekofyear"],
        doc: "The ISO week: weeks start on Monday, and week 1 holds the year's first Thursday.",
        examples: &[("weekofyear('2021-01-03')", "53")],
        kernel: Kernel::Scalar(|_| of_date(|days| (day_of_year(iso_thursday(days)) + 6) / 7)),
        ..OF_DATE
    },
    Function {
        names: &["$yearofweek"],
        kernel: Kernel::Scalar(|_| of_date(|days| CivilDate::from_days(iso_thursday(days)).year)),
        ..OF_DATE
    },
    Function {
        names: &["dayname"],
        returns: Returns::Type(&DataType::STRING),
        doc: "The first three letters of the weekday's English name.",
        examples: &[("dayname('2016-07-30')", "Sat")],
        kernel: Kernel::Scalar(|_| short_name(|days| WEEKDAY_NAMES[weekday(days) as usize])),
        ..OF_DATE
    },
    Function {
        names: &["monthname"],
        returns: Returns::Type(&DataType::STRING),
        doc: "The first three letters of the month's English name.",
        examples: &[("monthname('2016-07-30')", "Jul")],
        kernel: Kernel::Scalar(|_| short_name(|days| MONTH_NAMES[usize::from(CivilDate::from_days(days).month - 1)])),
        ..OF_DATE
    },
    Function {
        names: &["hour"],
        doc: "The hour of the day.",
        examples: &[("hour('2016-07-30 12:58:59')", "12")],
        kernel: Kernel::Scalar(|call| of_clock(call, |micros| (micros / MICROS_PER_HOUR) as i32)),
        ..OF_CLOCK
    },
    Function {
        names: &["minute"],
        doc: "The minute of the hour.",
        examples: &[("minute('2016-07-30 12:58:59')", "58")],
        kernel: Kernel::Scalar(|call| of_clock(call, |micros| (micros / MICROS_PER_MINUTE % 60) as i32)),
        ..OF_CLOCK
    },
    Function {
        names: &["second"],
        doc: "The whole seconds of the minute.",
        examples: &[("second('2016-07-30 12:58:59.5')", "59")],
        kernel: Kernel::Scalar(|call| of_clock(call, |micros| (micros / MICROS_PER_SECOND % 60) as i32)),
        ..OF_CLOCK
    },
    Function {
        names: &["$secondwithfraction"],
        returns: Returns::With(|_, args| {
            let digits = if let DataType::Time(digits) = args[0].data_type() { *digits } else { 6 };
            Ok(DataType::Decimal(digits + 2, digits))
        }),
        kernel: Kernel::Scalar(|call| match *call.arg_type(0) {
            DataType::Time(digits) => {
                rows::map(move |nanos: i64| Ok(nanos % (60 * NANOS_PER_SECOND) / 10i64.pow(9 - u32::from(digits))))
            }
            _ => of_clock(call, |micros| micros % MICROS_PER_MINUTE),
        }),
        ..OF_CLOCK
    },
    Function {
        names: INTERVAL_FIELDS,
        params: &[param("interval", Accepts::Any)],
        returns: Returns::With(|callee, _| {
            Ok(match unit_of(callee) {
                Year | Day => DataType::Int,
                Second => DataType::Decimal(8, 6),
                _ => DataType::Byte,
            })
        }),
        kernel: Kernel::Scalar(of_interval),
        ..Function::DEFAULT
    },
    Function {
        names: &["extract", "datepart"],
        notation: Notation::With(|call, args, style| {
            format!("{}({})", call.name, args.join(if style == Style::Plan { ", " } else { " FROM " }))
        }),
        doc: "A field of a date, time, timestamp or interval: YEAR, YEAROFWEEK, QUARTER, MONTH, WEEK, DAY, DAYOFWEEK, \
              DAYOFWEEK_ISO, DOY, HOUR, MINUTE, or SECOND with its fraction.",
        examples: &[("extract(SECOND FROM TIMESTAMP '2019-10-01 00:00:01.5')", "1.500000")],
        ..EXTRACT
    },
    Function {
        names: &["date_part"],
        doc: "The same as `extract(field FROM source)`.",
        examples: &[("date_part('days', INTERVAL 5 DAYS 3 HOURS)", "5")],
        ..EXTRACT
    },
];

fn of_date(field: impl Fn(i32) -> i32 + Send + 'static) -> Result<ScalarKernel> {
    rows::map(move |days: i32| Ok(field(days)))
}

fn short_name(name: fn(i32) -> &'static str) -> Result<ScalarKernel> {
    rows::write(move |out: &mut String, days: i32| {
        out.push_str(&name(days)[..3]);
        Ok(())
    })
}

/// `field` is given the microseconds since midnight.
fn of_clock<T: rows::Output>(call: &Call, field: impl Fn(i64) -> T + Send + 'static) -> Result<ScalarKernel> {
    if matches!(call.arg_type(0), DataType::Time(_)) {
        return rows::map(move |nanos: i64| Ok(field(nanos / 1000)));
    }
    let zone = zone_of(call.arg_type(0), &call.settings);
    rows::map(move |micros: i64| Ok(field(zone.split_day(micros).1)))
}

fn unit_of(callee: &Callee) -> IntervalUnit {
    Year.through(Second).find(|unit| INTERVAL_FIELDS[*unit as usize] == callee.name).unwrap_or(Second)
}

fn of_interval(call: &Call) -> Result<ScalarKernel> {
    let unit = unit_of(call);
    let field = move |amount: i64| match unit {
        Year | Day => amount / unit.length(),
        Month => amount % 12,
        Hour => amount % MICROS_PER_DAY / MICROS_PER_HOUR,
        Minute => amount % MICROS_PER_HOUR / MICROS_PER_MINUTE,
        Second => amount % MICROS_PER_MINUTE,
    };
    let kernel = match call.arg_type(0) {
        DataType::CalendarInterval => rows::map(move |interval: IntervalMonthDayNano| {
            Ok(match unit {
                Year | Month => field(interval.months.into()),
                Day => i64::from((field(interval.nanoseconds) as i32).wrapping_add(interval.days)),
                _ => field(interval.nanoseconds),
            })
        }),
        _ => rows::map(move |amount: i64| Ok(field(amount))),
    };
    widened(call.data_type, kernel)
}

/// The function for a field of a datetime, and the unit if intervals have the field too.
fn field_named(name: &str) -> Option<(&'static str, Option<IntervalUnit>)> {
    Some(match name.to_ascii_uppercase().as_str() {
        "YEAR" | "Y" | "YEARS" | "YR" | "YRS" => ("year", Some(Year)),
        "MONTH" | "MON" | "MONS" | "MONTHS" => ("month", Some(Month)),
        "DAY" | "D" | "DAYS" => ("dayofmonth", Some(Day)),
        "HOUR" | "H" | "HOURS" | "HR" | "HRS" => ("hour", Some(Hour)),
        "MINUTE" | "M" | "MIN" | "MINS" | "MINUTES" => ("minute", Some(Minute)),
        "SECOND" | "S" | "SEC" | "SECONDS" | "SECS" => ("$secondwithfraction", Some(Second)),
        "YEAROFWEEK" => ("$yearofweek", None),
        "QUARTER" | "QTR" => ("quarter", None),
        "WEEK" | "W" | "WEEKS" => ("weekofyear", None),
        "DAYOFWEEK" | "DOW" => ("dayofweek", None),
        "DAYOFWEEK_ISO" | "DOW_ISO" => ("weekday", None),
        "DOY" => ("dayofyear", None),
        _ => return None,
    })
}

fn extract(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    let (source, settings) = (&args[1], &callee.settings);
    let name = match eval::constant(&args[0])? {
        Some(Value::Null) => return Ok(Expr::null(DataType::Double)),
        Some(Value::Text(name)) => name,
        _ => fail!(
            Analysis,
            "NON_FOLDABLE_ARGUMENT",
            "The {paramName} of {funcName} must be a constant {paramType}.",
            paramName = "`field`",
            funcName = quote(callee.name),
            paramType = "\"STRING\""
        ),
    };
    let function = field_named(&name).and_then(|(of_datetime, unit)| match source.data_type() {
        DataType::YearMonth(first, last) | DataType::DayTime(first, last) => {
            unit.filter(|unit| (first..=last).contains(&unit)).map(|unit| INTERVAL_FIELDS[unit as usize])
        }
        DataType::CalendarInterval => unit.map(|unit| INTERVAL_FIELDS[unit as usize]),
        DataType::Time(_) => (unit >= Some(Hour)).then_some(of_datetime),
        _ => Some(of_datetime),
    });
    let function = function.ok_or_else(|| {
        error!(
            Analysis,
            "INVALID_EXTRACT_FIELD",
            "{expr} has no field {field}.",
            expr = source.quoted(),
            field = quote(&name)
        )
    })?;
    let field = call(function, [source.clone()], settings)?;
    if function == "weekday" { call("+", [field, Expr::of(1)], settings) } else { Ok(field) }
}
