//! Sort and TakeOrdered. Both are stable, so that ties come out as they do from Spark on one partition.

mod merge;
mod order;

use std::sync::Arc;

use arrow::array::{Array, Scalar};
use arrow::compute::kernels::cmp::{gt_eq, lt_eq};
use arrow::compute::{is_null, or_kleene};
use firesteel_plan::backend::Batches;
use firesteel_plan::expr::Direction;
use firesteel_plan::{Batch, Column, Named, Result, SortKey};

use crate::context::Context;
use crate::memory::{compact, size_of};
use crate::node::{self, Node};
use crate::spool::{Keeper, Spool};
use crate::{expressions, tasks};

/// A run is at least this large even when memory is short, so that the runs do not become too many to merge.
const SMALLEST_RUN_BYTES: usize = 4 << 20;

/// Sorts batches that carry their comparison keys as columns.
struct Sorter {
    context: Arc<Context>,
    columns: Arc<[Column]>,
    /// Positions among `columns`.
    keys: Vec<usize>,
    directions: Vec<Direction>,
    /// The positions of the input's own columns.
    payload: Vec<usize>,
}

impl Sorter {
    /// The sorter, and the input with the keys that are not plain columns appended.
    fn new(input: Node, keys: &[SortKey]) -> (Arc<Self>, Node) {
        let mut list: Vec<Named> = input.output.iter().map(Named::from).collect();
        let (context, payload) = (input.context.clone(), (0..list.len()).collect());
        let mut place = |key: &SortKey| expressions::place(&mut list, &context.library.comparison_key(&key.expr));
        let (positions, directions) = keys.iter().map(|key| (place(key), key.direction)).unzip();
        let (exprs, columns): (Vec<_>, Vec<_>) = list.into_iter().map(|item| (item.expr, item.column)).unzip();
        let keyed =
            if columns.len() > input.output.len() { expressions::project(input, exprs, &columns) } else { input };
        (Arc::new(Self { context, columns: columns.into(), keys: positions, directions, payload }), keyed)
    }

    /// The first `limit` rows of `batches`, in order.
    fn sort(&self, batches: Vec<Batch>, limit: usize) -> Result<Batches> {
        let all = compact(Batch::concat(&self.columns, &batches)?);
        drop(batches);
        let order = order::sorted_rows(&all.select(&self.keys).columns, &self.directions, all.rows, limit)?;
        let batch_rows = self.context.batch_rows;
        let starts = (0..order.len()).step_by(batch_rows);
        Ok(Box::new(starts.map(move |start| all.take(&order.slice(start, batch_rows.min(order.len() - start))))))
    }

    /// Sorted runs of the input: all but the last are on disk.
    fn runs(&self, batches: Batches) -> Result<Vec<Batches>> {
        let memory = &self.context.memory;
        let (reservation, mut keeper) = (memory.spillable(), Keeper::new(&self.context));
        let (mut runs, mut pending, mut bytes, mut rows) = (Vec::new(), Vec::new(), 0, 0);
        for batch in batches {
            let batch = compact(batch?);
            // Twice, because the batches are joined into one before they are sorted.
            let size = 2 * size_of(&batch) + 32 * batch.rows;
            (bytes, rows) = (bytes + size, rows + batch.rows);
            pending.push(batch);
            if (reservation.try_grow(size).is_err() && bytes >= SMALLEST_RUN_BYTES) || rows >= i32::MAX as usize {
                let mut run = Spool::default();
                for sorted in self.sort(std::mem::take(&mut pending), usize::MAX)? {
                    self.context.check_cancelled()?;
                    keeper.spill(&mut run, sorted?)?;
                }
                runs.push(run.read());
                (bytes, rows) = (0, 0);
                reservation.free();
            }
        }
        runs.push(Box::new(self.sort(pending, usize::MAX)?.inspect(move |_| _ = &reservation)));
        Ok(runs)
    }

    fn first_rows(&self, batches: Batches, limit: usize) -> Result<Batches> {
        let (mut pending, mut rows, mut worst) = (Vec::new(), 0, None);
        for batch in batches {
            let batch = if let Some(worst) = &worst { self.no_worse_than(&batch?, worst)? } else { batch? };
            rows += batch.rows;
            pending.push(batch);
            if rows >= limit.saturating_mul(2).max(self.context.batch_rows) {
                pending = self.sort(pending, limit)?.collect::<Result<_>>()?;
                (rows, worst) = (limit, pending.last().map(|last| last.slice(last.rows - 1, 1)));
            }
        }
        self.sort(pending, limit)
    }

    /// Drops the rows that come after `worst` by the first key alone.
    fn no_worse_than(&self, batch: &Batch, worst: &Batch) -> Result<Batch> {
        let Some((key, direction)) = self.keys.first().zip(self.directions.first()) else { return Ok(batch.clone()) };
        let (values, bound) = (&batch.columns[*key], &worst.columns[*key]);
        if bound.is_null(0) {
            return Ok(batch.clone());
        }
        let compare = if direction.descending { gt_eq } else { lt_eq };
        let keep = compare(values, &Scalar::new(bound))?;
        batch.filter(&if direction.nulls_first { or_kleene(&keep, &is_null(values)?)? } else { keep })
    }

    fn without_keys(self: &Arc<Self>, sorted: Batches) -> Batches {
        let sorter = self.clone();
        node::map(sorted, move |batch| Ok(batch.select(&sorter.payload)))
    }
}

pub fn sort(input: Node, keys: &[SortKey], global: bool) -> Node {
    let output = input.output.clone();
    let (sorter, keyed) = Sorter::new(input, keys);
    Node::new(&keyed.context.clone(), &output, if global { 1 } else { keyed.partitions }, move |partition| {
        let runs = match global {
            true => tasks::each_partition(&keyed, |_, batches| sorter.runs(batches))?.into_iter().flatten().collect(),
            false => sorter.runs(keyed.open(partition)?)?,
        };
        Ok(sorter.without_keys(merge::merge(&sorter, runs)?))
    })
}

pub fn take_ordered(input: Node, keys: &[SortKey], limit: u64) -> Node {
    let output = input.output.clone();
    let (sorter, keyed) = Sorter::new(input, keys);
    Node::new(&keyed.context.clone(), &output, 1, move |_| {
        let mut firsts = tasks::each_partition(&keyed, |_, batches| sorter.first_rows(batches, limit as usize))?;
        let first = match firsts.len() {
            1 => firsts.remove(0),
            _ => sorter.first_rows(Box::new(firsts.into_iter().flatten()), limit as usize)?,
        };
        Ok(sorter.without_keys(first))
    })
}
