//! Window, over input that is sorted by the partition keys and then the order keys.

mod aggregates;
mod frames;
mod group_limit;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use firesteel_plan::backend::Batches;
use firesteel_plan::function::{Accumulator, Kernel, WindowKernel, WindowRows};
use firesteel_plan::{Batch, Column, Error, Expr, Named, Result};

use self::aggregates::FrameAggregate;
use self::frames::{Edge, frames};
pub use self::group_limit::group_limit;
use crate::context::Context;
use crate::expressions::{self, Projector};
use crate::generate::with_constants_folded;
use crate::keys::{comparison_keys, run_starts};
use crate::memory::{compact, size_of};
use crate::node::{self, Node};

/// Where partitions and runs of peers start. Both lists end with the number of rows.
struct Runs {
    partitions: Vec<u32>,
    peers: Vec<u32>,
}

impl Runs {
    fn rows(&self) -> usize {
        self.partitions.last().map_or(0, |rows| *rows as usize)
    }
}

enum Computation {
    Function(WindowKernel),
    Aggregate(Box<dyn Accumulator>),
}

/// Positions are among the expressions that the window evaluates.
struct WindowCall {
    computation: Computation,
    args: Vec<usize>,
    filter: Option<usize>,
    edges: [Edge; 2],
}

struct Window {
    context: Arc<Context>,
    /// The partition keys, then the order keys, then what the calls need.
    inputs: Projector,
    partition_keys: Range<usize>,
    all_keys: Range<usize>,
    calls: Vec<WindowCall>,
}

fn not_a_window(expr: &Expr) -> Error {
    Error::internal(format!("{expr} is not a window function"))
}

impl Window {
    fn new(exprs: &[Expr], partition_keys: &[Expr], input: &Node, partition: usize) -> Result<Self> {
        let context = &input.context;
        let (.., order) = exprs[0].as_window().ok_or_else(|| not_a_window(&exprs[0]))?;
        let keys = [partition_keys, &comparison_keys(context, order.iter().map(|key| &key.expr))].concat();
        let mut list: Vec<Named> = keys.iter().map(|key| key.alias("key")).collect();
        let mut place = |expr: &Expr| expressions::place(&mut list, expr);
        let mut calls = Vec::new();
        for expr in exprs {
            let (spec, function, ..) = expr.as_window().ok_or_else(|| not_a_window(expr))?;
            let function = with_constants_folded(function, &*context.library, context.task(partition))?;
            let call = function.as_call().ok_or_else(|| not_a_window(expr))?;
            let computation = match call.function.kernel {
                Kernel::Window(prepare) => Computation::Function(prepare(&call)?),
                _ if call.distinct => return Err(Error::not_built("DISTINCT in a window")),
                _ => Computation::Aggregate(context.library.accumulator(&function)?),
            };
            let [start, end] =
                [&spec.frame.start, &spec.frame.end].map(|end| Edge::new(end, spec, &order, context, &mut place));
            let args = call.args.iter().map(&mut place).collect();
            calls.push(WindowCall {
                computation,
                args,
                filter: function.aggregate_filter().map(&mut place),
                edges: [start?, end?],
            });
        }
        let inputs = Projector::new(&list.into_iter().map(|item| item.expr).collect::<Vec<_>>(), input, partition)?;
        Ok(Self {
            context: context.clone(),
            inputs,
            partition_keys: 0..partition_keys.len(),
            all_keys: 0..keys.len(),
            calls,
        })
    }

    /// Appends each call's values to a batch of whole partitions.
    fn evaluate(&mut self, mut batch: Batch) -> Result<Batch> {
        let inputs = self.inputs.project(&batch)?;
        let starts = |keys: &Range<usize>| run_starts(&inputs.columns[keys.clone()], batch.rows);
        let runs = Runs { partitions: starts(&self.partition_keys)?, peers: starts(&self.all_keys)? };
        for call in &mut self.calls {
            let (args, frames) = (inputs.select(&call.args), || frames(&call.edges, &runs, &inputs.columns));
            batch.columns.push(match &mut call.computation {
                Computation::Function(kernel) => kernel(&WindowRows {
                    args: &args.columns,
                    partitions: &runs.partitions,
                    peers: &runs.peers,
                    frames: &frames,
                })?,
                Computation::Aggregate(accumulator) => {
                    let passes = call.filter.map(|at| inputs.columns[at].as_boolean());
                    FrameAggregate { accumulator: &mut **accumulator, args, passes, context: &self.context }
                        .evaluate(&frames()?)?
                }
            });
        }
        Ok(batch)
    }
}

/// Regroups sorted input into batches that each end where a run of equal `keys` does.
pub fn whole_groups(input: &Node, keys: &[Expr], partition: usize) -> Result<Batches> {
    let (mut keys, mut batches) = (Projector::new(keys, input, partition)?, input.open(partition)?);
    let (context, schema) = (input.context.clone(), input.output.clone());
    let reservation = context.memory.essential("One partition of a window");
    let (mut pending, mut last_key) = (Vec::new(), None::<Vec<ArrayRef>>);
    Ok(node::stream(move || {
        let mut unfinished = Vec::new();
        for batch in batches.by_ref() {
            let batch = batch?;
            let keys = keys.project(&batch)?;
            let starts = run_starts(&keys.columns, batch.rows)?;
            let last_start = starts[starts.len() - 2] as usize;
            let previous = last_key.replace(keys.slice(batch.rows - 1, 1).columns);
            if last_start > 0 || previous.is_some_and(|previous| previous != keys.slice(0, 1).columns) {
                pending.push(batch.slice(0, last_start));
                unfinished.push(batch.slice(last_start, batch.rows - last_start));
                break;
            }
            let batch = compact(batch);
            context.memory.require(&reservation, 2 * size_of(&batch))?;
            pending.push(batch);
        }
        reservation.free();
        let whole = std::mem::replace(&mut pending, unfinished);
        (!whole.is_empty()).then(|| Batch::concat(&schema, &whole)).transpose()
    }))
}

pub fn window(input: Node, exprs: Vec<Expr>, output: &[Column]) -> Result<Node> {
    let Some(first) = exprs.first() else { return Ok(input) };
    let (_, _, partition_keys, _) = first.as_window().ok_or_else(|| not_a_window(first))?;
    let partition_keys = comparison_keys(&input.context, partition_keys);
    Ok(input.then(output, move |input, partition| {
        let (mut window, batch_rows) =
            (Window::new(&exprs, &partition_keys, input, partition)?, input.context.batch_rows);
        let groups = whole_groups(input, &partition_keys, partition)?;
        Ok(node::chain(groups, move |batch| Ok(node::stream_of(window.evaluate(batch?)?.chunks(2 * batch_rows)))))
    }))
}
