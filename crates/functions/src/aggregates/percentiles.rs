//! Exact percentiles.

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use firesteel_plan::batch::list_array;
use firesteel_plan::function::{Accepts, Accumulator, Kernel, Notation, Nulls, Param, Returns, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value, fail};
use itertools::Itertools;

use super::gather::{Gathering, Grouped, Rows, gather};
use super::ranked::counted;
use super::summary::{doubles, from_doubles};
use crate::vectorized::Native;
use crate::{cast, coercion, eval, mismatch};

const MEASURE: Accepts = Accepts::OneOf(&[Accepts::Numeric, Accepts::YearMonth, Accepts::DayTime, Accepts::Time]);

pub const PERCENTAGE: Param =
    param("percentage", Accepts::OneOf(&[Accepts::Double, Accepts::ArrayOf(&Accepts::Double)])).constant();

const ORDERED: Function = Function {
    params: &[PERCENTAGE],
    coerce: Some(|callee, mut args| {
        check_within_group(callee, 1)?;
        let accepted = coercion::accepted_type(args[1].data_type(), &MEASURE, &callee.settings)
            .ok_or_else(|| mismatch::unexpected_type(callee, &args, 1, mismatch::describe(&MEASURE)))?;
        args[1] = cast::implicit(args[1].clone(), &accepted, &callee.settings);
        check_percentages(callee, args, 0)
    }),
    returns: Returns::With(|_, args| Ok(shaped_like(&args[0], exact_type(args[1].data_type())))),
    nulls: Nulls::Maybe,
    notation: Notation::With(|call, args, _| {
        let is_descending = call.order.first().is_some_and(|direction| direction.descending);
        format!("{}({}){}", call.name, args[0], within_group(&args[1..], is_descending))
    }),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["percentile"],
        params: &[param("col", MEASURE), PERCENTAGE, param("frequency", Accepts::Integral).or(|| Expr::of(1i64))],
        coerce: Some(|callee, mut args| {
            args[2] = cast::implicit(args[2].clone(), &DataType::Long, &callee.settings);
            check_percentages(callee, args, 1)
        }),
        returns: Returns::With(|_, args| Ok(shaped_like(&args[1], exact_type(args[0].data_type())))),
        nulls: Nulls::Maybe,
        doc: "The exact percentile or percentiles, interpolated, with each value counted `frequency` times.",
        examples: &[(
            "percentile(x, array(0.5, 0.1), y) FROM VALUES (1, 2), (2, 1), (5, 7), (9, 3) t(x, y)",
            "[5.0, 1.2000000000000002]",
        )],
        kernel: Kernel::Aggregate(|call| exact(call, 0, call.literal(1), Position::Interpolated)),
        ..Function::DEFAULT
    },
    Function {
        names: &["median"],
        params: &[param("col", MEASURE)],
        returns: Returns::With(|_, args| Ok(exact_type(args[0].data_type()))),
        nulls: Nulls::Maybe,
        doc: "The middle value, or the mean of the middle two.",
        examples: &[("median(x) FROM VALUES (1), (2), (5), (9), (NULL) t(x)", "3.5")],
        kernel: Kernel::Aggregate(|call| exact(call, 0, Some(&0.5.into()), Position::Interpolated)),
        ..Function::DEFAULT
    },
    Function {
        names: &["percentile_cont"],
        doc: "The interpolated percentile of the values that WITHIN GROUP orders.",
        examples: &[("percentile_cont(0.25) WITHIN GROUP (ORDER BY x DESC) FROM VALUES (0), (10) t(x)", "7.5")],
        kernel: Kernel::Aggregate(|call| exact(call, 1, call.literal(0), Position::Interpolated)),
        ..ORDERED
    },
    Function {
        names: &["percentile_disc"],
        doc: "The first of the values that WITHIN GROUP orders whose cumulative share reaches `percentage`.",
        examples: &[("percentile_disc(0.25) WITHIN GROUP (ORDER BY x) FROM VALUES (0), (10) t(x)", "0.0")],
        kernel: Kernel::Aggregate(|call| {
            let is_legacy = call.settings.flag("spark.sql.legacy.percentileDiscCalculation", false);
            exact(call, 1, call.literal(0), if is_legacy { Position::Below } else { Position::Reaching })
        }),
        ..ORDERED
    },
];

pub fn within_group(keys: &[String], is_descending: bool) -> String {
    format!(" WITHIN GROUP (ORDER BY {}{})", keys.join(", "), if is_descending { " DESC" } else { "" })
}

/// For a function that needs `wanted` keys in WITHIN GROUP, and takes no DISTINCT.
pub fn check_within_group(callee: &Callee, wanted: usize) -> Result<()> {
    let (subclass, problem) = match callee.order.len() {
        _ if callee.distinct => ("DISTINCT_UNSUPPORTED", "cannot be called with DISTINCT"),
        given if given == wanted => return Ok(()),
        0 => ("WITHIN_GROUP_MISSING", "needs WITHIN GROUP"),
        _ => ("WRONG_NUM_ORDERINGS", "has too many keys in WITHIN GROUP"),
    };
    let condition = format!("INVALID_WITHIN_GROUP_EXPRESSION.{subclass}");
    let error = firesteel_plan::error!(
        Analysis,
        &condition,
        "{funcName} {problem}.",
        funcName = mismatch::function_name(callee)
    );
    Err(match subclass {
        "WRONG_NUM_ORDERINGS" => error.with("expectedNum", wanted).with("actualNum", callee.order.len()),
        _ => error,
    })
}

/// The one or several percentages that a constant holds.
pub fn percentages(constant: Option<&Value>) -> Vec<f64> {
    match constant {
        Some(Value::List(items)) => items.iter().map(|item| item.as_f64().unwrap_or(0.0)).collect(),
        other => other.and_then(Value::as_f64).into_iter().collect(),
    }
}

pub fn check_percentages(callee: &Callee, args: Vec<Expr>, position: usize) -> Result<Vec<Expr>> {
    let constant = eval::constant(&args[position])?;
    if constant.as_ref().is_some_and(Value::is_null) {
        return Err(mismatch::unexpected_null(callee, &args, "percentage"));
    }
    if let DataType::Array(_, true) = args[position].data_type() {
        return Err(mismatch::unexpected_type(callee, &args, position, "\"ARRAY<DOUBLE>\""));
    }
    let all = percentages(constant.as_ref());
    if all.iter().any(|percentage| !(0.0..=1.0).contains(percentage)) {
        let shown = all.iter().map(|percentage| format!("{percentage:?}D")).join(",");
        return Err(mismatch::out_of_range(callee, &args, "percentage", "[0.0, 1.0]", shown));
    }
    Ok(args)
}

/// An array of `result` if `request` is an array.
pub fn shaped_like(request: &Expr, result: DataType) -> DataType {
    if request.data_type().is_nested() { DataType::array(result, false) } else { result }
}

/// The results from `width` doubles for each group that is `valid`, and none for the others.
pub fn shaped(values: Vec<f64>, width: usize, valid: NullBuffer, data_type: &DataType) -> Result<ArrayRef> {
    let offsets = OffsetBuffer::<i32>::from_lengths(valid.iter().map(|is_valid| usize::from(is_valid) * width));
    if let DataType::Array(element, _) = data_type {
        let valid = if width == 0 { NullBuffer::new_null(valid.len()) } else { valid };
        return Ok(list_array(offsets, from_doubles(values, element)?, Some(valid)));
    }
    let places: UInt32Array = valid.iter().zip(offsets.iter()).map(|(valid, at)| valid.then_some(*at as u32)).collect();
    Ok(arrow::compute::take(&from_doubles(values, data_type)?, &places, None)?)
}

fn exact_type(measure: &DataType) -> DataType {
    match measure {
        DataType::YearMonth(..) => DataType::YEAR_TO_MONTH,
        DataType::DayTime(..) => DataType::DAY_TO_SECOND,
        DataType::Time(_) => measure.clone(),
        _ => DataType::Double,
    }
}

/// Where among the sorted values a percentile is.
#[derive(Clone, Copy)]
enum Position {
    Interpolated,
    Reaching,
    Below,
}

struct Exact {
    /// Which argument holds the values, and their type.
    input: (usize, DataType),
    result_type: DataType,
    percentages: Vec<f64>,
    position: Position,
    is_descending: bool,
    /// The frequency as messages show it.
    frequency: Option<String>,
}

fn exact(call: &Call, input: usize, constant: Option<&Value>, position: Position) -> Result<Box<dyn Accumulator>> {
    let exact = Exact {
        input: (input, call.arg_type(input).clone()),
        result_type: call.data_type.clone(),
        percentages: percentages(constant),
        position,
        is_descending: call.order.first().is_some_and(|direction| direction.descending),
        frequency: call.args.get(2).map(Expr::quoted),
    };
    gather([DataType::Double, DataType::Long], exact)
}

impl Exact {
    /// `sorted` holds each value, and how many values are counted up to and with it.
    fn percentile(&self, sorted: &[(f64, i64)], percentage: f64) -> f64 {
        let total = sorted[sorted.len() - 1].1;
        let at = |index: f64| {
            sorted[sorted.partition_point(|(_, through)| *through <= index as i64).min(sorted.len() - 1)].0
        };
        let index = (total - 1) as f64 * percentage;
        match self.position {
            Position::Reaching => at((total as f64 * percentage).ceil() - 1.0),
            Position::Below => at(index.floor()),
            Position::Interpolated => match (at(index.floor()), at(index.ceil())) {
                (low, high) if low.total_cmp(&high).is_eq() => low,
                (low, high) => (index.ceil() - index) * low + (index - index.floor()) * high,
            },
        }
    }
}

impl Gathering for Exact {
    fn select(&self, args: &[ArrayRef], groups: &[u32]) -> Result<Rows> {
        let values = doubles(&args[self.input.0], &self.input.1)?;
        let Some(frequency) = &self.frequency else { return counted(&[values], groups).without_nulls_in(0) };
        let rows = Rows::new(vec![values, args[2].clone()], groups).without_nulls_in(0)?.without_nulls_in(1)?;
        if let Some(negative) = i64::slice(&rows.batch.columns[1]).iter().find(|weight| **weight < 0) {
            fail!(
                IllegalArgument,
                "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION",
                "The frequency {frequencyExpression} is {negativeValue} in some row, and cannot be negative.",
                frequencyExpression = frequency,
                negativeValue = format!("{negative}L"),
            );
        }
        Ok(rows)
    }

    fn finish(&self, rows: Grouped) -> Result<ArrayRef> {
        let (values, weights) = (f64::slice(&rows.columns[0]), i64::slice(&rows.columns[1]));
        let (mut sorted, mut results, mut valid) = (Vec::new(), Vec::new(), Vec::new());
        for range in rows.ranges() {
            sorted.splice(.., range.map(|row| (values[row], weights[row])).filter(|(_, weight)| *weight > 0));
            sorted.sort_unstable_by(|(a, _), (b, _)| if self.is_descending { b.total_cmp(a) } else { a.total_cmp(b) });
            (1..sorted.len()).for_each(|at| sorted[at].1 = sorted[at].1.saturating_add(sorted[at - 1].1));
            valid.push(!sorted.is_empty());
            if !sorted.is_empty() {
                results.extend(self.percentages.iter().map(|percentage| self.percentile(&sorted, *percentage)));
            }
        }
        shaped(results, self.percentages.len(), valid.into(), &self.result_type)
    }
}
