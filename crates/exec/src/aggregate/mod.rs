//! HashAggregate.
//!
//! Each task aggregates into a table small enough to stay in the processor's cache, and deals the table's states into
//! buckets by hash whenever it fills. Each bucket is then merged on its own. Buckets spill, so memory needs to hold
//! only one of them for each thread.

mod table;

use std::sync::Arc;

use firesteel_plan::backend::Batches;
use firesteel_plan::physical::HashAggregate;
use firesteel_plan::{Batch, Column, Expr, Named, Result};

use self::table::{GroupTable, Inputs};
use crate::context::Context;
use crate::exchange::{Buckets, Dealer};
use crate::expressions::{self, Projector};
use crate::keys::comparison_keys;
use crate::node::{self, Node, Once};
use crate::spool::Spool;
use crate::tasks;

/// The groups and the bytes at which a task's table is emptied.
const TABLE_GROUPS: usize = 1 << 18;
const TABLE_BYTES: usize = 64 << 20;
const BUCKETS: usize = 64;
/// Fewer states than this are merged by one task.
const FEW_STATES: usize = 1 << 14;

fn exprs(list: &[Named]) -> Vec<Expr> {
    list.iter().map(|item| item.expr.clone()).collect()
}

fn columns<'a>(list: impl IntoIterator<Item = &'a Named>) -> Vec<Column> {
    list.into_iter().map(|item| item.column.clone()).collect()
}

/// The first step. Its batches are whole tables, and so may be large.
pub fn partial(input: Node, spec: &HashAggregate, output: &[Column]) -> Node {
    let inputs = Arc::new(Inputs::of_rows(&input.context, &exprs(&spec.keys), &exprs(&spec.calls)));
    input.then(output, move |input, partition| {
        let mut table = GroupTable::new(&inputs, &input.output, &input.context, partition)?;
        let (mut batches, is_grouped) = (Some(node::coalesce(input.open(partition)?, input)), inputs.key_count() > 0);
        Ok(node::stream(move || {
            let Some(remaining) = &mut batches else { return Ok(None) };
            let mut rows = 0;
            for batch in remaining {
                let batch = batch?;
                table.add(&batch)?;
                rows += batch.rows;
                let has_many_groups = table.groups() >= TABLE_GROUPS && !table.is_bounded();
                if is_grouped && (has_many_groups || table.size() >= TABLE_BYTES) {
                    // Hashing costs more than it saves unless it removes a good part of the rows.
                    table.passes_through = table.groups() * 5 > rows * 4;
                    return table.take_states().map(Some);
                }
            }
            batches = None;
            table.take_states().map(Some)
        }))
    })
}

/// The second step, with the exchange before it: `states` is the first step, in any distribution.
pub fn merge(states: Node, spec: &HashAggregate, output: &[Column], partitions: usize) -> Result<Node> {
    let context = states.context.clone();
    let merger = Arc::new(Merger::new(&states, spec)?);
    let partitions = if spec.keys.is_empty() { 1 } else { partitions };
    let key_count = spec.keys.len();
    let dealt = Arc::new(Once::new(move || deal_states(&states, key_count)));
    let merged = Node::new(&context, &columns(spec.keys.iter().chain(&spec.calls)), partitions, move |partition| {
        let (dealt, merger) = (dealt.clone(), merger.clone());
        let count = dealt.get()?.count();
        let mut table = merger.table(partition)?;
        Ok(node::chain((partition..count).step_by(partitions), move |bucket| {
            merger.run(&mut table, dealt.get()?.take(bucket))
        }))
    });
    Ok(expressions::project(merged, exprs(&spec.results), output))
}

/// The second step over states that are already distributed by their keys.
pub fn merge_each_partition(states: Node, spec: &HashAggregate, output: &[Column]) -> Result<Node> {
    let parts = (0..states.partitions).map(|partition| {
        let whole = states.clone();
        merge(Node::new(&states.context, &states.output, 1, move |_| whole.open(partition)), spec, output, 1)
    });
    Ok(crate::leaves::union(&states.context, parts.collect::<Result<_>>()?, output))
}

/// Both steps over rows that are already distributed by their keys.
pub fn complete(input: Node, spec: &HashAggregate, output: &[Column]) -> Result<Node> {
    let mut states = columns(&spec.keys);
    for call in &spec.calls {
        states.extend(input.context.library.accumulator(&call.expr)?.state_fields().into_iter().map(Column::from));
    }
    merge_each_partition(partial(input, spec, &states), spec, output)
}

/// What one task of the first step produced: it deals only once it has many states.
enum Produced {
    Few(Vec<Batch>),
    Dealt(Vec<Spool>),
}

fn deal_states(states: &Node, key_count: usize) -> Result<Buckets> {
    let context = &states.context;
    let keys: Vec<Expr> = states.output[..key_count].iter().map(Column::expr).collect();
    let keys = comparison_keys(context, &keys);
    let deal = |partition: usize, batches: Batches| {
        let mut dealer = Dealer::new(context, BUCKETS);
        dealer.deal_all(batches, Projector::new(&keys, states, partition)?).map(|()| dealer.buckets)
    };
    let produced = tasks::each_partition(states, |partition, mut batches| {
        let first: Vec<Batch> = batches.by_ref().take(2).collect::<Result<_>>()?;
        let rows: usize = first.iter().map(|batch| batch.rows).sum();
        if first.len() < 2 && (rows < FEW_STATES || states.partitions == 1) {
            return Ok(Produced::Few(first));
        }
        deal(partition, Box::new(node::stream_of(first).chain(batches))).map(Produced::Dealt)
    })?;
    let count = if produced.iter().any(|task| matches!(task, Produced::Dealt(_))) { BUCKETS } else { 1 };
    let dealt = produced.into_iter().map(|task| match task {
        Produced::Dealt(buckets) => Ok(buckets),
        Produced::Few(batches) if count > 1 => deal(0, node::stream_of(batches)),
        Produced::Few(batches) => Ok(vec![Spool::of(context, node::stream_of(batches))?]),
    });
    Ok(Buckets::join(dealt.collect::<Result<Vec<_>>>()?, count))
}

struct Merger {
    context: Arc<Context>,
    columns: Arc<[Column]>,
    inputs: Arc<Inputs>,
}

impl Merger {
    fn new(states: &Node, spec: &HashAggregate) -> Result<Self> {
        let inputs = Inputs::of_states(&states.context, &states.output, spec.keys.len(), &exprs(&spec.calls))?;
        Ok(Self { context: states.context.clone(), columns: states.output.clone(), inputs: inputs.into() })
    }

    fn table(&self, partition: usize) -> Result<GroupTable> {
        GroupTable::new(&self.inputs, &self.columns, &self.context, partition)
    }

    fn run(&self, table: &mut GroupTable, bucket: Spool) -> Result<Batches> {
        let reservation = self.context.memory.essential("An aggregate's state");
        table.reserve(bucket.rows.min(TABLE_GROUPS));
        for states in bucket.read() {
            self.context.check_cancelled()?;
            table.add(&states?)?;
            self.context.memory.require(&reservation, table.size().saturating_sub(reservation.size()))?;
        }
        Ok(node::stream_of(table.take_results()?.chunks(self.context.batch_rows)))
    }
}
