//! Arrays of evenly spaced numbers, dates or timestamps.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType as ArrowType, Int64Type, IntervalMonthDayNanoType};
use firesteel_plan::calendar::MICROS_PER_DAY;
use firesteel_plan::function::{Kernel, Returns, ScalarKernel};
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Result, TimeZone, Vector, error, fail};

use super::lists::{Picked, check_size};
use super::typing::any;
use crate::datetime::zoned::{add_interval, start_of_day};
use crate::notation::in_plans;
use crate::rows::valid_rows;
use crate::{coercion, mismatch};

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["sequence"],
    notation: in_plans!(Optional(2), Zone),
    params: &[any("start"), any("stop"), any("step").optional()],
    coerce: Some(coerce),
    returns: Returns::With(|_, args| Ok(DataType::array(args[0].data_type().clone(), false))),
    doc: "The integers, dates or timestamps from `start` to `stop`, both included. The step is by default one, or one \
          day, towards `stop`.",
    examples: &[
        ("sequence(3, 1)", "[3, 2, 1]"),
        ("sequence(DATE '2020-01-31', DATE '2020-04-01', INTERVAL 1 MONTH)", "[2020-01-31, 2020-02-29, 2020-03-31]"),
    ],
    kernel: Kernel::Scalar(sequence),
    ..Function::DEFAULT
}];

fn coerce(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let is_interval =
        |step: &Expr| step.data_type().is_ansi_interval() || *step.data_type() == DataType::CalendarInterval;
    let (values, interval) = args.split_at(args.len() - usize::from(args.get(2).is_some_and(is_interval)));
    let fits = |widened: &Vec<Expr>| match widened[0].data_type() {
        bound if coercion::has_date(bound) => widened.len() == 2,
        bound => bound.is_integral() && interval.is_empty(),
    };
    let widened = coercion::widen(values, &callee.settings)?.filter(fits).ok_or_else(|| {
        mismatch!(
            callee,
            &args,
            "SEQUENCE_WRONG_INPUT_TYPES",
            "{functionName} takes two bounds of {startType} with a step of {stepType}, or only {otherStartType} values.",
            functionName = "`sequence`",
            startType = "(\"TIMESTAMP\" or \"TIMESTAMP_NTZ\" or \"DATE\")",
            stepType = "(\"INTERVAL\" or \"INTERVAL YEAR TO MONTH\" or \"INTERVAL DAY TO SECOND\")",
            otherStartType = "\"INTEGRAL\"",
        )
    })?;
    Ok([&widened, interval].concat())
}

/// Months, days, and microseconds or plain units.
type Step = (i64, i64, i64);

fn as_longs(array: &ArrayRef) -> Result<Int64Array> {
    Ok(cast(array, &ArrowType::Int64)?.as_primitive::<Int64Type>().clone())
}

fn read_steps(arg: &Vector, data_type: &DataType) -> Result<Vec<Step>> {
    if let Some(intervals) = arg.array.as_primitive_opt::<IntervalMonthDayNanoType>() {
        return Ok(intervals
            .values()
            .iter()
            .map(|step| (step.months.into(), step.days.into(), step.nanoseconds))
            .collect());
    }
    let split = |amount: &i64| match data_type {
        DataType::YearMonth(..) => (*amount, 0, 0),
        DataType::DayTime(..) => (0, amount / MICROS_PER_DAY, amount % MICROS_PER_DAY),
        _ => (0, 0, *amount),
    };
    Ok(as_longs(&arg.array)?.values().iter().map(split).collect())
}

fn sequence(call: &Call) -> Result<ScalarKernel> {
    let (item, step_type) =
        (call.arg_type(0).clone(), call.args.last().map_or(DataType::Null, |arg| arg.data_type().clone()));
    let zone = call.settings.time_zone().clone();
    Ok(Box::new(move |args, rows| {
        let (starts, stops) = (as_longs(&args[0].array)?, as_longs(&args[1].array)?);
        let steps = args.get(2).map(|arg| read_steps(arg, &step_type)).transpose()?;
        let mut lists = Picked::build(rows, valid_rows(args, rows), |row, out| {
            let (start, stop) = (starts.value(args[0].index(row)), stops.value(args[1].index(row)));
            let towards = if start <= stop { 1 } else { -1 };
            let default = if item.is_integral() { (0, 0, towards) } else { (0, towards, 0) };
            match (&item, steps.as_ref().map_or(default, |steps| steps[args[2].index(row)])) {
                (DataType::Date, (0, days, 0)) => count(start, stop, days, out),
                (DataType::Date, (0, 0, _)) => fail!(
                    IllegalArgument,
                    "_LEGACY_ERROR_TEMP_3242",
                    "A sequence of dates needs an {intervalType} of at least a day.",
                    intervalType = "interval day to second"
                ),
                (DataType::Date, step) => walk_dates(start, stop, step, &zone, out),
                (_, (0, 0, step)) => count(start, stop, step, out),
                (DataType::Timestamp, step) => walk(start, stop, step, &zone, out),
                (_, step) => walk(start, stop, step, TimeZone::shared_utc(), out),
            }
        })?;
        let values: ArrayRef = Arc::new(Int64Array::from(std::mem::take(&mut lists.positions)));
        Ok(lists.around(cast(&values, &item.to_arrow())?))
    }))
}

#[cold]
fn never_arrives(start: i64, stop: i64) -> Error {
    error!(
        IllegalArgument,
        "",
        "Illegal sequence boundaries: the step does not lead from {start} to {stop}.",
        start = start,
        stop = stop
    )
}

/// How many values there are, if each step has this length.
fn length(start: i64, stop: i64, step: i128, made: usize) -> Result<usize> {
    let distance = i128::from(stop) - i128::from(start);
    if distance != 0 && distance.signum() != step.signum() {
        return Err(never_arrives(start, stop));
    }
    check_size("sequence", Some("count"), made, distance.checked_div(step).unwrap_or(0) + 1)
}

fn count(start: i64, stop: i64, step: i64, out: &mut Vec<i64>) -> Result<()> {
    let length = length(start, stop, step.into(), out.len())? as i64;
    out.extend((0..length).map(|at| start.wrapping_add(at.wrapping_mul(step))));
    Ok(())
}

/// Each value is reached from `start`, so that a short month does not shift the later ones.
fn walk(start: i64, stop: i64, (months, days, micros): Step, zone: &TimeZone, out: &mut Vec<i64>) -> Result<()> {
    let shortest = i128::from(months * 28 + days) * i128::from(MICROS_PER_DAY) + i128::from(micros);
    let most = length(start, stop, shortest, out.len())? as i64 + i64::from(start != stop);
    let value = |at: i64| add_interval(start, (months * at, days * at, micros.checked_mul(at)?), zone);
    let bounds = start.min(stop)..=start.max(stop);
    out.extend((0..most).map_while(|at| value(at).filter(|value| bounds.contains(value))));
    Ok(())
}

fn walk_dates(start: i64, stop: i64, step: Step, zone: &TimeZone, out: &mut Vec<i64>) -> Result<()> {
    let (made, midnight) =
        (out.len(), |days: i64| start_of_day(days as i32, zone).ok_or_else(|| never_arrives(start, stop)));
    walk(midnight(start)?, midnight(stop)?, step, zone, out)?;
    out[made..].iter_mut().for_each(|value| *value = zone.day_of(*value).into());
    Ok(())
}
