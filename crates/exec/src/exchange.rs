//! Moving rows between partitions.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt32Array};
use arrow::datatypes::Int32Type;
use firesteel_plan::backend::Batches;
use firesteel_plan::logical::Partitioning;
use firesteel_plan::physical::ExchangeOrigin;
use firesteel_plan::{Batch, Expr, Result, SortKey};
use parking_lot::Mutex;

use crate::context::Context;
use crate::expressions::Projector;
use crate::keys::{comparison_keys, hash_rows, run_starts};
use crate::node::{Node, Once};
use crate::spool::{Keeper, Spool};
use crate::{sort, tasks};

/// Deals one task's rows into buckets.
pub struct Dealer {
    keeper: Keeper,
    pub buckets: Vec<Spool>,
}

impl Dealer {
    pub fn new(context: &Context, buckets: usize) -> Self {
        Self { keeper: Keeper::new(context), buckets: vec![Spool::default(); buckets] }
    }

    pub fn deal(&mut self, batch: &Batch, targets: &[u32]) -> Result<()> {
        let expected = targets.len() / self.buckets.len() * 5 / 4;
        let mut rows: Vec<Vec<u32>> = self.buckets.iter().map(|_| Vec::with_capacity(expected)).collect();
        for (row, target) in (0..).zip(targets) {
            rows[*target as usize].push(row);
        }
        for (bucket, rows) in self.buckets.iter_mut().zip(rows).filter(|(_, rows)| !rows.is_empty()) {
            self.keeper.keep(bucket, batch.take(&UInt32Array::from(rows))?)?;
        }
        Ok(())
    }

    /// Deals so that rows with equal `keys`, which are comparison keys, meet in one bucket.
    pub fn deal_by_hash(&mut self, batch: &Batch, keys: &[ArrayRef]) -> Result<()> {
        let count = self.buckets.len() as u64;
        let targets: Vec<u32> =
            hash_rows(keys, batch.rows)?.iter().map(|hash| (((hash >> 32) * count) >> 32) as u32).collect();
        self.deal(batch, &targets)
    }

    /// Deals every batch by the hash of what `keys` gives.
    pub fn deal_all(&mut self, mut batches: Batches, mut keys: Projector) -> Result<()> {
        batches.try_for_each(|batch| batch.and_then(|batch| self.deal_by_hash(&batch, &keys.arrays(&batch)?)))
    }
}

/// The buckets of every task, joined in the order of the tasks. Each can be taken once.
pub struct Buckets(Vec<Mutex<Spool>>);

impl Buckets {
    pub fn join(dealt: impl IntoIterator<Item = Vec<Spool>>, count: usize) -> Self {
        let mut joined = vec![Spool::default(); count];
        for buckets in dealt {
            joined.iter_mut().zip(buckets).for_each(|(all, bucket)| all.append(bucket));
        }
        Self(joined.into_iter().map(Mutex::new).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn take(&self, bucket: usize) -> Spool {
        std::mem::take(&mut self.0[bucket].lock())
    }
}

pub fn exchange(input: Node, partitioning: &Partitioning, origin: ExchangeOrigin, partitions: usize) -> Result<Node> {
    if partitions == 1 || *partitioning == Partitioning::Single {
        return Ok(single(input));
    }
    Ok(match (partitioning, origin) {
        (Partitioning::Hash(keys, _), ExchangeOrigin::Requirement) => by_any_hash(input, keys, partitions),
        (Partitioning::Hash(keys, _), ExchangeOrigin::User) => by_spark_hash(input, keys, partitions)?,
        (Partitioning::ById(id, _), _) => by_number(input, id.clone(), partitions),
        // The sort that asked for ranges merges its partitions, which needs no rows moved.
        (Partitioning::Range(..), ExchangeOrigin::Requirement) => input,
        (Partitioning::Range(keys, _), ExchangeOrigin::User) => by_range(input, keys, partitions),
        (Partitioning::RoundRobin(_) | Partitioning::Single, _) => round_robin(input, partitions),
    })
}

pub fn single(input: Node) -> Node {
    if input.partitions == 1 {
        return input;
    }
    Node::new(&input.context.clone(), &input.output.clone(), 1, move |_| tasks::in_order(&input))
}

fn shuffle(
    input: Node,
    partitions: usize,
    deal: impl Fn(&Node, usize, Batches, &mut Dealer) -> Result<()> + Send + Sync + 'static,
) -> Node {
    let (context, output) = (input.context.clone(), input.output.clone());
    let buckets = Once::new(move || {
        let dealt = tasks::each_partition(&input, |partition, batches| {
            let mut dealer = Dealer::new(&input.context, partitions);
            deal(&input, partition, batches, &mut dealer).map(|()| dealer.buckets)
        })?;
        Ok(Buckets::join(dealt, partitions))
    });
    Node::new(&context, &output, partitions, move |partition| Ok(buckets.get()?.take(partition).read()))
}

fn by_any_hash(input: Node, keys: &[Expr], partitions: usize) -> Node {
    let keys = comparison_keys(&input.context, keys);
    shuffle(input, partitions, move |input, partition, batches, dealer| {
        dealer.deal_all(batches, Projector::new(&keys, input, partition)?)
    })
}

fn by_spark_hash(input: Node, keys: &[Expr], partitions: usize) -> Result<Node> {
    let context = &input.context;
    // Strings that a collation calls equal must meet, which their own bytes would not make them do.
    let is_collated = |key: &Expr| {
        key.data_type().any(&|part| part.is_string() && part.without_char() != firesteel_plan::DataType::STRING)
    };
    let keys = keys.iter().map(|key| if is_collated(key) { context.library.comparison_key(key) } else { key.clone() });
    let hash = context.library.call("hash", keys.collect(), context.settings())?;
    Ok(by_number(input, hash, partitions))
}

/// By an INT, modulo the number of partitions.
fn by_number(input: Node, number: Expr, partitions: usize) -> Node {
    shuffle(input, partitions, move |input, partition, batches, dealer| {
        let mut number = Projector::new(std::slice::from_ref(&number), input, partition)?;
        for batch in batches {
            let batch = batch?;
            let numbers = number.arrays(&batch)?;
            let target = |number: Option<i32>| number.unwrap_or(0).rem_euclid(partitions as i32) as u32;
            dealer.deal(&batch, &numbers[0].as_primitive::<Int32Type>().iter().map(target).collect::<Vec<_>>())?;
        }
        Ok(())
    })
}

fn round_robin(input: Node, partitions: usize) -> Node {
    shuffle(input, partitions, move |_, partition, mut batches, dealer| {
        let mut targets = (0..partitions as u32).cycle().skip(partition);
        batches.try_for_each(|batch| {
            batch.and_then(|batch| dealer.deal(&batch, &targets.by_ref().take(batch.rows).collect::<Vec<_>>()))
        })
    })
}

/// Sorts, and cuts the rows into runs of about equal length, never between equal keys.
fn by_range(input: Node, keys: &[SortKey], partitions: usize) -> Node {
    let exprs = comparison_keys(&input.context, keys.iter().map(|key| &key.expr));
    let schema: Arc<[_]> = exprs.iter().map(|key| key.alias("key").column).collect();
    shuffle(sort::sort(input, keys, true), partitions, move |input, partition, batches, dealer| {
        let (sorted, mut keys) = (Spool::of(&input.context, batches)?, Projector::new(&exprs, input, partition)?);
        let (total, mut seen, mut target, mut last) = (sorted.rows, 0, 0, Batch::empty(&schema));
        for batch in sorted.read() {
            let batch = batch?;
            let carried = last.rows;
            let keys = Batch::concat(&schema, &[last, keys.project(&batch)?])?;
            let mut targets = Vec::with_capacity(keys.rows);
            for run in run_starts(&keys.columns, keys.rows)?.windows(2) {
                if run[0] as usize >= carried {
                    target = ((seen + run[0] as usize - carried) * partitions / total) as u32;
                }
                targets.resize(run[1] as usize, target);
            }
            dealer.deal(&batch, &targets[carried..])?;
            (seen, last) = (seen + batch.rows, keys.slice(keys.rows - 1, 1));
        }
        Ok(())
    })
}
