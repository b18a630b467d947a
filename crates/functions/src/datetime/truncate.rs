//! Rounds dates and timestamps down to a unit or a bucket.

use firesteel_plan::calendar::{CivilDate, MICROS_PER_DAY, MICROS_PER_SECOND};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::literal_sql;
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, TimeZone, Value};

use super::civil::{join_day, month_number, weekday};
use super::errors::out_of_range;
use super::kernels::{Compiled, widened, zone_of};
use super::shift::unit_length;
use super::zoned::{add_day_time, add_months, instant_near, start_of_day};
use crate::notation::in_plans;
use crate::{eval, mismatch, rows};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["trunc"],
        params: &[param("date", Accepts::Date), param("fmt", Accepts::String)],
        nulls: Nulls::PropagateOrNull,
        doc: "The first day of the date's YEAR, QUARTER, MONTH or WEEK; NULL for any other unit.",
        examples: &[("trunc('2019-08-04', 'week')", "2019-07-29"), ("trunc('2019-08-04', 'day')", "NULL")],
        kernel: Kernel::Scalar(|call| {
            let units = Compiled::new(call, 1, |name, _| Ok(Unit::named(name)))?;
            rows::map(move |days: i32, name: &str| {
                units.with(name, |unit| Ok(unit.and_then(|unit| unit.first_day(days))))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["date_trunc"],
        notation: in_plans!(Zone),
        params: &[param("fmt", Accepts::String), param("ts", Accepts::Timestamp)],
        returns: Returns::TypeOfArg(1),
        nulls: Nulls::PropagateOrNull,
        doc: "The start of the timestamp's unit, from MICROSECOND to YEAR; NULL for an unknown unit.",
        examples: &[("date_trunc('quarter', '2015-05-05 09:32:05')", "2015-04-01 00:00:00")],
        kernel: Kernel::Scalar(|call| {
            let (units, zone) =
                (Compiled::new(call, 0, |name, _| Ok(Unit::named(name)))?, call.settings.time_zone().clone());
            rows::map(move |name: &str, micros: i64| {
                units.with(name, |unit| unit.map(|unit| unit.start(micros, &zone).ok_or_else(out_of_range)).transpose())
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["time_bucket"],
        params: &[
            param("bucketSize", Accepts::OneOf(&[Accepts::DayTime, Accepts::YearMonth])).constant(),
            param("ts", Accepts::Any),
            param("origin", Accepts::Any).optional().constant(),
        ],
        coerce: Some(coerce_bucket),
        returns: Returns::TypeOfArg(1),
        doc: "The start of the bucket that holds `ts`, among buckets of `bucketSize` counted from `origin` (by \
              default the start of 1970).",
        examples: &[("time_bucket(INTERVAL 15 MINUTES, TIMESTAMP '2024-01-01 11:27:00')", "2024-01-01 11:15:00")],
        kernel: Kernel::Scalar(time_bucket),
        ..Function::DEFAULT
    },
];

#[derive(Clone, Copy)]
enum Unit {
    Months(u8),
    Week,
    /// A day or less.
    Micros(i64),
}

impl Unit {
    fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_uppercase();
        let name = match name.as_str() {
            "YYYY" | "YY" => "YEAR",
            "MON" | "MM" => "MONTH",
            "DD" => "DAY",
            name => name,
        };
        Some(match unit_length(name)? {
            (0, 7, _) => Self::Week,
            (0, days, micros) => Self::Micros(days * MICROS_PER_DAY + micros),
            (months, ..) => Self::Months(months as u8),
        })
    }

    #[inline]
    fn first_day(self, days: i32) -> Option<i32> {
        match self {
            Self::Months(months) => {
                let date = CivilDate::from_days(days);
                CivilDate { month: date.month - (date.month - 1) % months, day: 1, ..date }.days().try_into().ok()
            }
            Self::Week => days.checked_sub(weekday(days)),
            Self::Micros(_) => None,
        }
    }

    #[inline]
    fn start(self, micros: i64, zone: &TimeZone) -> Option<i64> {
        match self {
            Self::Micros(length) if length <= MICROS_PER_SECOND => micros.checked_sub(micros.rem_euclid(length)),
            Self::Micros(length) => {
                let (day, time) = zone.split_day(micros);
                instant_near(join_day(day.into(), time - time % length)?, micros, zone)
            }
            _ => start_of_day(self.first_day(zone.day_of(micros))?, zone),
        }
    }
}

fn coerce_bucket(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let known_type = args[1..].iter().map(Expr::data_type).find(|data_type| data_type.is_timestamp());
    let data_type = known_type.cloned().unwrap_or(DataType::Timestamp);
    let zone = zone_of(&data_type, &callee.settings);
    if args.len() == 2 {
        args.push(Expr::literal(start_of_day(0, &zone).into(), data_type.clone()));
    }
    for at in [1, 2] {
        if *args[at].data_type() == DataType::Null {
            args[at] = Expr::null(data_type.clone());
        } else if *args[at].data_type() != data_type {
            let required = if at == 1 { mismatch::describe(&Accepts::AnyTimestamp) } else { data_type.quoted() };
            return Err(mismatch::unexpected_type(callee, &args, at, required));
        }
    }
    let size = eval::constant(&args[0])?.unwrap_or(Value::Null);
    if size.as_i64().is_some_and(|size| size <= 0) {
        let size = literal_sql(&size, args[0].data_type(), &zone);
        return Err(mismatch::out_of_range(callee, &args, "`bucketSize`", "(0, inf)", size));
    }
    Ok(args)
}

fn time_bucket(call: &Call) -> Result<ScalarKernel> {
    let (zone, by_months) =
        (zone_of(call.data_type, &call.settings), matches!(call.arg_type(0), DataType::YearMonth(..)));
    let bucket = move |size: i64, micros: i64, origin: i64| {
        let month = |micros| month_number(CivilDate::from_days(zone.day_of(micros)));
        let elapsed = if by_months { month(micros) - month(origin) } else { micros.checked_sub(origin)? };
        let start = |index: i64| match index.checked_mul(size)? {
            months if by_months => add_months(origin, months, &zone),
            amount if size < MICROS_PER_DAY => origin.checked_add(amount),
            amount => add_day_time(origin, amount, &zone),
        };
        // Short months and clock changes can put the estimate one bucket out.
        let estimate = elapsed.div_euclid(size);
        [1, 0, -1].into_iter().find_map(|step| start(estimate.checked_add(step)?).filter(|start| *start <= micros))
    };
    widened(
        call.data_type,
        rows::map(move |size: i64, micros: i64, origin: i64| bucket(size, micros, origin).ok_or_else(out_of_range)),
    )
}
