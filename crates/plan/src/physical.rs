//! Physical plans. They hold every decision about how a query runs, and nothing that cannot leave the process.

use std::sync::Arc;

use crate::logical::{CteId, Expand, Generate, GroupLimit, JoinType, Partitioning, Range, Sample, UnionLoop};
use crate::sources::{FileRelation, Split, WriteJob};
use crate::{Column, ColumnId, Expr, LocalRelation, Named, SortKey, deep};

#[derive(Clone)]
pub struct PhysicalPlan(Arc<PhysicalNode>);

#[derive(Clone)]
pub struct PhysicalNode {
    pub operator: Operator,
    pub inputs: Vec<PhysicalPlan>,
    /// A join, a filter, a scan or a `Generate` may list fewer columns than it has, and gives only those.
    pub output: Vec<Column>,
    /// How many partitions it runs in, and so how many an `Exchange` really makes.
    pub partitions: usize,
    /// Uncorrelated scalar subqueries, run once beforehand, for [`crate::Op::SubqueryResult`].
    pub subqueries: Vec<(ColumnId, PhysicalPlan)>,
    pub estimated_rows: f64,
}

#[derive(Clone, Debug)]
pub enum Operator {
    OneRow,
    /// The rows are cut into consecutive runs, one for each partition.
    LocalTableScan(LocalRelation),
    Range(Range),
    FileScan(FileScan),
    Project(Vec<Named>),
    Filter(Expr),
    HashAggregate(HashAggregate),
    /// Inputs: left, right.
    Join(JoinExec),
    /// Moves rows so that they are distributed as the partitioning says.
    Exchange(Partitioning, ExchangeOrigin),
    /// Makes the whole input available to every partition of the join above it.
    BroadcastExchange,
    Coalesce,
    /// If `global`, the sorted partitions are merged into one.
    Sort {
        keys: Vec<SortKey>,
        global: bool,
    },
    /// The first `limit` rows by `keys`, in one partition.
    TakeOrdered {
        keys: Vec<SortKey>,
        limit: u64,
    },
    LocalLimit(u64),
    /// Reads the input's partitions in order, and has one itself.
    GlobalLimit {
        offset: u64,
        limit: Option<u64>,
    },
    /// Has one partition.
    Tail(u64),
    /// The input is distributed by the partition keys, and sorted by them and then by the order keys.
    Window(Vec<Named>),
    /// Works on each partition as it comes, in any order. Never for `dense_rank`.
    WindowGroupLimit(GroupLimit),
    /// The inputs' partitions, one after another.
    Union,
    Expand(Expand),
    Generate(Generate),
    Sample(Sample),
    /// Its input is computed once for all nodes with this id, whose outputs correspond by position.
    Shared(CteId),
    /// Inputs: anchor, step. Has one partition.
    UnionLoop(UnionLoop),
    UnionLoopRef(CteId),
    /// Writes each partition, and gives one STRING row from each: the task's commit message.
    WriteFiles(Arc<WriteJob>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExchangeOrigin {
    /// The parent needs it, so any assignment that keeps equal keys together will do.
    Requirement,
    /// The user asked for it, so rows go where Spark would send them.
    User,
}

#[derive(Clone, Debug)]
pub struct FileScan {
    pub relation: Arc<FileRelation>,
    /// The columns that are read, each with its position among the relation's fields.
    pub columns: Vec<(Column, usize)>,
    /// Already applied to `splits`.
    pub partition_filters: Vec<Expr>,
    /// May be used to skip data. The `Filter` above the scan is what guarantees them.
    pub data_filters: Vec<Expr>,
    /// Each names one of [`JoinExec::runtime_filters`] and the column that it tests.
    pub runtime_filters: Vec<(RuntimeFilterId, ColumnId)>,
    /// The work of each partition.
    pub splits: Vec<Vec<Split>>,
    /// Nothing above depends on which partition reads a split or in what order, so partitions may share their work.
    pub any_order: bool,
}

pub type RuntimeFilterId = ColumnId;

#[derive(Clone, Debug)]
pub struct HashAggregate {
    pub mode: AggregateMode,
    /// Evaluated over the input. In a `Final` aggregate they are the key columns of the `Partial` one.
    pub keys: Vec<Named>,
    /// Aggregate calls, none DISTINCT. A `Final` aggregate has the same ones as its `Partial`.
    pub calls: Vec<Named>,
    /// Over the columns of `keys` and `calls`. Empty in a `Partial` aggregate, whose output is the keys followed by
    /// the state fields of each call.
    pub results: Vec<Named>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AggregateMode {
    Partial,
    Final,
    /// Both steps at once, over input that is already distributed by the keys.
    Complete,
}

/// A hash join, or a nested loop join if there are no keys. Any join type can build on either side.
///
/// It has as many partitions as the side that is not built, and keeps the order of that side's rows.
#[derive(Clone, Debug)]
pub struct JoinExec {
    pub join_type: JoinType,
    pub keys: Vec<JoinKey>,
    pub condition: Option<Expr>,
    pub build_left: bool,
    /// For `NOT IN`: an anti join on one key, built on the right, in which NULL may equal anything.
    pub null_aware: bool,
    /// Once built, the join publishes the values of the key at each position, for scans on its other side.
    pub runtime_filters: Vec<(RuntimeFilterId, usize)>,
}

#[derive(Clone, Debug)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    /// `<=>` rather than `=`.
    pub null_safe: bool,
}

impl PhysicalPlan {
    pub fn new(node: PhysicalNode) -> Self {
        Self(Arc::new(node))
    }
}

impl std::ops::Deref for PhysicalPlan {
    type Target = PhysicalNode;

    fn deref(&self) -> &PhysicalNode {
        &self.0
    }
}

impl Drop for PhysicalPlan {
    fn drop(&mut self) {
        if let Some(node) = Arc::get_mut(&mut self.0) {
            deep(|| node.inputs.clear());
        }
    }
}
