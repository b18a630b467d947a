//! The side of a join that is held in memory, once for all tasks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use datafusion_execution::memory_pool::MemoryReservation;
use firesteel_plan::{Batch, Column, Expr, Named, Result, fail};

use super::index::Index;
use super::key_set::{BloomFilter, DenseSet};
use super::{Filter, Shape};
use crate::context::Context;
use crate::expressions;
use crate::memory::compact;
use crate::node::Node;
use crate::spool::Spool;

/// How the built side's batches are laid out: the columns of [`Shape::build_columns`], and then any other keys.
pub struct BuildLayout {
    pub context: Arc<Context>,
    shape: Arc<Shape>,
    columns: Vec<Column>,
    keys: Vec<Expr>,
    pub key_positions: Vec<usize>,
}

pub struct Built {
    /// The columns of [`Shape::build_columns`].
    pub data: Batch,
    pub index: Index,
    pub has_null_key: bool,
    _reservation: MemoryReservation,
}

/// What the probing tasks learn together about the built rows.
pub struct Matches {
    /// For each row, whether it has matched. Empty unless the join's result depends on that.
    pub rows: Vec<AtomicBool>,
    /// The partitions of the other side that have not ended.
    pub probing: AtomicUsize,
}

impl BuildLayout {
    /// The layout, and the input in it.
    pub fn new(input: Node, keys: Vec<Expr>, shape: &Arc<Shape>) -> (Arc<Self>, Node) {
        let mut list: Vec<Named> = shape.build_columns.iter().map(Named::from).collect();
        let key_positions = keys.iter().map(|key| expressions::place(&mut list, key)).collect();
        let (exprs, columns): (Vec<Expr>, Vec<Column>) = list.into_iter().map(|item| (item.expr, item.column)).unzip();
        let input = expressions::project(input, exprs, &columns);
        (Arc::new(Self { context: input.context.clone(), shape: shape.clone(), columns, keys, key_positions }), input)
    }

    pub fn matches(&self, rows: &Spool, probe_partitions: usize) -> Arc<Matches> {
        let tracked = if self.shape.tracks_build_rows() { rows.rows } else { 0 };
        let rows = std::iter::repeat_with(AtomicBool::default).take(tracked).collect();
        Arc::new(Matches { rows, probing: AtomicUsize::new(probe_partitions) })
    }

    /// The table, and a runtime filter for each key at `filtered`.
    pub fn build(&self, rows: Spool, filtered: &[usize]) -> Result<(Arc<Built>, Vec<Filter>)> {
        let memory = &self.context.memory;
        let reservation = memory.essential("The smaller side of a join");
        memory.require(&reservation, rows.bytes)?;
        let all = self.concat(rows)?;
        let keys = all.select(&self.key_positions);
        let index = Index::new(&keys, &self.keys, self.shape.null_safe.clone());
        memory.require(&reservation, index.size())?;
        let filter = |key: &usize| -> Result<Filter> {
            let key = &keys.columns[*key];
            Ok(match index.dense_set().cloned().or_else(|| DenseSet::new(key).map(Arc::new)) {
                Some(set) => set,
                None => Arc::new(BloomFilter::new(key)?),
            })
        };
        let filters = filtered.iter().map(filter).collect::<Result<_>>()?;
        let data = all.select(&(0..self.shape.build_columns.len()).collect::<Vec<_>>());
        let has_null_key = keys.columns.iter().any(|key| key.null_count() > 0);
        Ok((Arc::new(Built { data, index, has_null_key, _reservation: reservation }), filters))
    }

    /// A column at a time, so that only one is ever held twice.
    fn concat(&self, spool: Spool) -> Result<Batch> {
        let rows = spool.rows;
        if rows >= i32::MAX as usize {
            fail!(Spark, "UNABLE_TO_ACQUIRE_MEMORY", "The smaller side of a join has {rows} rows, which is too many.");
        }
        let mut batches: Vec<Batch> = spool.read().collect::<Result<_>>()?;
        let mut columns = Vec::new();
        for column in self.columns.iter().rev() {
            let pieces = batches.iter_mut().map(|batch| Batch::new(Vec::from_iter(batch.columns.pop()), batch.rows));
            columns.extend(compact(Batch::concat(std::slice::from_ref(column), &pieces.collect::<Vec<_>>())?).columns);
        }
        columns.reverse();
        Ok(Batch::new(columns, rows))
    }
}
