//! The side of a join that is held in memory, once for all tasks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use arrow::array::ArrayRef;
use datafusion_execution::memory_pool::MemoryReservation;
use firesteel_plan::sources::KeyFilter;
use firesteel_plan::{Batch, Column, Expr, Named, Result, fail};

use super::index::Index;
use super::key_set::{BloomFilter, DenseSet};
use super::{FilterSlot, Shape};
use crate::memory::{compact, size_of};
use crate::node::Node;
use crate::{expressions, tasks};

pub struct Built {
    /// The columns of [`Shape::build_columns`].
    pub data: Batch,
    pub index: Index,
    pub has_null_key: bool,
    /// For each row, whether it has matched. Empty unless the join's result depends on that.
    pub matched: Vec<AtomicBool>,
    /// The partitions of the other side that have not ended.
    pub probing: AtomicUsize,
    _reservation: MemoryReservation,
}

impl Built {
    pub fn new(
        input: Node,
        keys: Vec<Expr>,
        shape: &Shape,
        filters: &[(usize, FilterSlot)],
        probe_partitions: usize,
    ) -> Result<Self> {
        let context = input.context.clone();
        let mut list: Vec<Named> = shape.build_columns.iter().map(Named::from).collect();
        let payload: Vec<usize> = (0..list.len()).collect();
        let key_positions: Vec<usize> = keys.iter().map(|key| expressions::place(&mut list, key)).collect();
        let (exprs, columns): (Vec<Expr>, Vec<Column>) = list.into_iter().map(|item| (item.expr, item.column)).unzip();

        let reservation = context.memory.reservation("The smaller side of a join");
        let all = gather(&expressions::project(input, exprs, &columns), &reservation)?;
        let key_arrays = all.select(&key_positions);
        let index = Index::new(&key_arrays, &keys, shape.null_safe.clone());
        context.memory.require(&reservation, index.size())?;
        for (key, slot) in filters {
            _ = slot.set(match index.dense_set() {
                Some(set) => set.clone(),
                None => key_filter(&key_arrays.columns[*key])?,
            });
        }
        let tracked_rows = if shape.tracks_build_rows() { all.rows } else { 0 };
        Ok(Self {
            data: all.select(&payload),
            index,
            has_null_key: key_arrays.columns.iter().any(|key| key.null_count() > 0),
            matched: std::iter::repeat_with(AtomicBool::default).take(tracked_rows).collect(),
            probing: AtomicUsize::new(probe_partitions),
            _reservation: reservation,
        })
    }
}

fn gather(input: &Node, reservation: &MemoryReservation) -> Result<Batch> {
    let keep = |batch: Result<Batch>| {
        let batch = compact(batch?);
        input.context.memory.require(reservation, size_of(&batch)).map(|()| batch)
    };
    let batches = tasks::each_partition(input, |_, batches| batches.map(keep).collect::<Result<Vec<_>>>())?;
    let mut batches: Vec<Batch> = batches.into_iter().flatten().collect();
    let rows = batches.iter().map(|batch| batch.rows).sum();
    if rows >= i32::MAX as usize {
        fail!(Spark, "UNABLE_TO_ACQUIRE_MEMORY", "The smaller side of a join has {rows} rows, which is too many.");
    }
    // A column at a time, so that only one is ever held twice.
    let mut columns = Vec::new();
    for column in input.output.iter().rev() {
        let pieces = batches.iter_mut().map(|batch| Batch::new(batch.columns.pop().into_iter().collect(), batch.rows));
        columns.extend(compact(Batch::concat(std::slice::from_ref(column), &pieces.collect::<Vec<_>>())?).columns);
    }
    columns.reverse();
    Ok(Batch::new(columns, rows))
}

fn key_filter(key: &ArrayRef) -> Result<Arc<dyn KeyFilter>> {
    Ok(match DenseSet::new(key) {
        Some(set) => Arc::new(set),
        None => Arc::new(BloomFilter::new(key)?),
    })
}
