//! Python functions, which run in worker processes: they share no interpreter lock, and a crash costs one query.

mod call;
mod worker;

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt32Array};
use arrow::compute::concat;
use arrow::datatypes::UInt32Type;
use firesteel_plan::backend::Batches;
use firesteel_plan::expr::Features;
use firesteel_plan::interchange::import;
use firesteel_plan::library::Program;
use firesteel_plan::{Batch, Expr, Op, Result, Vector, error};
use itertools::Itertools;

pub use self::call::Call;
use self::call::Reply;
pub use self::worker::use_python;
use crate::expressions::Projector;
use crate::node;

/// The Python calls in `exprs`, inner ones first. As in Spark, each runs for every row, even inside a branch.
pub fn calls_in(exprs: &[Expr]) -> Vec<Expr> {
    let mut calls = Vec::new();
    for expr in exprs {
        expr.visit(&mut |part| {
            calls.extend(matches!(part.op(), Op::Python(_)).then(|| part.clone()));
            part.has(Features::PYTHON)
        });
    }
    calls.into_iter().rev().unique().collect()
}

pub fn scalar(call: Call, args: Projector) -> Box<dyn Program> {
    Box::new(Scalar { call, args, wants_input: false })
}

struct Scalar {
    call: Call,
    args: Projector,
    wants_input: bool,
}

impl Scalar {
    /// Reads what the worker sends until it wants input or finishes.
    fn gather(&mut self, results: &mut Vec<ArrayRef>) -> Result<()> {
        self.wants_input = false;
        loop {
            match self.call.reply()? {
                Reply::Rows(rows) => results.push(import(rows.column(0), &self.call.function.return_type)?),
                reply => {
                    self.wants_input = matches!(reply, Reply::WantsInput);
                    return Ok(());
                }
            }
        }
    }
}

impl Program for Scalar {
    fn run(&mut self, batch: &Batch) -> Result<Vector> {
        let (args, mut results) = (self.args.project(batch)?, Vec::new());
        let count = |results: &[ArrayRef]| results.iter().map(|array| array.len()).sum::<usize>();
        if !self.call.is_running() {
            self.gather(&mut results)?;
        }
        // A function over an iterator may read ahead. Its input then ends here, and it starts anew for the next batch.
        for input in [Some(&args), None] {
            if self.wants_input && count(&results) < batch.rows {
                self.call.feed(input)?;
                self.gather(&mut results)?;
            }
        }
        if count(&results) != batch.rows {
            let (name, given, wanted) = (&self.call.function.name, count(&results), batch.rows);
            return Err(error!(Python, "", "[RESULT_ROWS_MISMATCH] {name} gave {given} values for {wanted} rows."));
        }
        let empty = arrow::array::new_empty_array(&self.call.function.return_type.to_arrow());
        Ok(concat(&results.iter().chain([&empty]).map(|array| &**array).collect::<Vec<_>>())?.into())
    }
}

impl Drop for Scalar {
    /// Lets the function finish, so that its worker can serve another.
    fn drop(&mut self) {
        if self.wants_input && self.call.feed(None).is_ok() {
            _ = self.gather(&mut Vec::new());
        }
    }
}

/// The `kept` columns of the input beside each row that a Python generator makes. The worker sends its columns and
/// then, for each row, the row of the latest input that it came from, or NULL.
pub fn generate(
    mut call: Call,
    mut args: Projector,
    mut input: Batches,
    mut latest: Batch,
    kept: Arc<[usize]>,
) -> Batches {
    let types = call.function.return_type.child_types();
    node::stream(move || {
        loop {
            match call.reply()? {
                Reply::Finished => return Ok(None),
                Reply::WantsInput => match input.next().transpose()? {
                    Some(batch) => {
                        call.feed(Some(&args.project(&batch)?))?;
                        latest = batch;
                    }
                    None => call.feed(None)?,
                },
                Reply::Rows(rows) => {
                    let sources: &UInt32Array = rows.column(types.len()).as_primitive::<UInt32Type>();
                    let mut batch = latest.select(&kept).take(sources)?;
                    for (column, data_type) in rows.columns().iter().zip(&types) {
                        batch.columns.push(import(column, data_type)?);
                    }
                    return Ok(Some(batch));
                }
            }
        }
    })
}
