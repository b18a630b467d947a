//! Window functions of cumulative counters.

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::take;
use firesteel_plan::function::{Accepts, Kernel, Nulls, WindowKernel, WindowRows, param};
use firesteel_plan::library::{Scope, Task};
use firesteel_plan::text::literal_in_plan;
use firesteel_plan::{Batch, Call, Column, DataType, Expr, Function, Result, Value, fail};

use super::runs;
use crate::vectorized::Native;
use crate::{bind, eval, order};

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["counter_diff"],
    params: &[
        param("value", Accepts::Exactly(&Accepts::Numeric)),
        param("start_time", Accepts::AnyTimestamp).optional(),
    ],
    nulls: Nulls::Maybe,
    doc: "How much a counter rose since the last row that had a value. It is NULL after a reset, which is a fall in \
          the counter or a rise in `start_time`.",
    examples: &[("counter_diff(x) OVER (ORDER BY x) FROM VALUES (7) t(x)", "NULL")],
    kernel: Kernel::Window(kernel),
    ..Function::DEFAULT
}];

fn kernel(call: &Call) -> Result<WindowKernel> {
    let types: Vec<DataType> = call.args.iter().map(|arg| arg.data_type().clone()).collect();
    let sides = ["current", "previous"].map(|name| Column::fresh(name, types[0].clone(), true));
    let difference = bind::call("-", sides.each_ref().map(Column::expr), &call.settings)?;
    let difference = crate::cast::implicit(difference, call.data_type, &call.settings);
    let mut subtract = eval::compile(&difference, &Scope { columns: &sides.map(|side| side.id), task: Task::now() })?;
    let zero = eval::evaluate(&crate::cast::implicit(Expr::of(0), &types[0], &call.settings), Task::now())?;
    let (zero, zone) = (zero.to_array(&types[0]), call.settings.time_zone().clone());
    Ok(Box::new(move |rows| {
        let show = |arg: usize, row| {
            literal_in_plan(&Value::from_array(&rows.args[arg], row, &types[arg]), &types[arg], &zone)
        };
        let (values, count) = (&rows.args[0], rows.args[0].len());
        let against_zero = order::comparator(values, &zero, &types[0])?;
        if let Some(row) = (0..count).find(|row| values.is_valid(*row) && against_zero(*row, 0).is_lt()) {
            fail!(
                Runtime,
                "COUNTER_DIFF_NEGATIVE_COUNTER_VALUE",
                "{function} was given {value}, but a counter cannot be negative.",
                function = "`counter_diff`",
                value = show(0, row),
            );
        }
        let previous = take(values, &previous_rows(rows, &types[0], |row| show(1, row))?, None)?;
        subtract.run(&Batch::new(vec![values.clone(), previous], count))?.to_array(count)
    }))
}

/// For each row, the one whose value is subtracted from its own.
fn previous_rows(rows: &WindowRows, data_type: &DataType, show_start: impl Fn(usize) -> String) -> Result<UInt32Array> {
    let (values, starts) = (&rows.args[0], rows.args.get(1));
    let compare = order::comparator(values, values, data_type)?;
    let start =
        |row: usize| starts.filter(|starts| starts.is_valid(row)).map(|starts: &ArrayRef| i64::slice(starts)[row]);
    let mut previous = vec![None; values.len()];
    for partition in runs(rows.partitions) {
        let present = partition.map(|row| row as usize).filter(|row| values.is_valid(*row));
        for (before, row) in present.clone().zip(present.skip(1)) {
            match start(before).zip(start(row)) {
                Some((old, new)) if new < old => fail!(
                    Runtime,
                    "COUNTER_DIFF_START_TIME_DECREASED",
                    "The start time for {function} went back from {previousStartTime} to {currentStartTime}.",
                    function = "`counter_diff`",
                    previousStartTime = show_start(before),
                    currentStartTime = show_start(row),
                ),
                Some((old, new)) if new > old => {}
                _ => previous[row] = compare(row, before).is_ge().then_some(before as u32),
            }
        }
    }
    Ok(previous.into())
}
