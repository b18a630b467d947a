//! The operators of resolved plans. A node holds no inputs: its [`Plan`] does.

use std::sync::Arc;

use super::{LocalRelation, Plan};
use crate::sources::FileRelation;
use crate::{Column, ColumnId, Expr, Named, SortKey};

#[derive(Clone, Debug)]
pub enum Node {
    OneRow,
    Local(LocalRelation),
    Range(Range),
    /// `output` has a column for each of the relation's fields, in order.
    Relation {
        relation: Arc<FileRelation>,
        output: Vec<Column>,
    },
    Project(Vec<Named>),
    Filter(Expr),
    /// `list` is made of grouping expressions and aggregate calls.
    Aggregate {
        grouping: Vec<Expr>,
        list: Vec<Named>,
    },
    /// Appends window expressions that share their partition and order keys.
    Window(Vec<Named>),
    /// Below a window: may drop rows that are not among the first of their partition.
    WindowGroupLimit(GroupLimit),
    Join(Join),
    /// Joins each input row with the rows of a [`crate::expr::SubqueryKind::Lateral`] subquery.
    LateralJoin {
        subquery: Expr,
        join_type: JoinType,
        condition: Option<Expr>,
    },
    /// Inputs of the same types. The output has the first one's ids.
    Union,
    Intersect {
        all: bool,
    },
    Except {
        all: bool,
    },
    Distinct,
    /// Keeps one row for each value of the keys.
    Deduplicate(Vec<Expr>),
    /// Within each partition unless `global`.
    Sort {
        keys: Vec<SortKey>,
        global: bool,
    },
    GlobalLimit(u64),
    LocalLimit(u64),
    Offset(u64),
    Tail(u64),
    Expand(Expand),
    Generate(Generate),
    Sample(Sample),
    Repartition(Partitioning),
    /// Merges partitions without a shuffle.
    Coalesce(usize),
    /// `SubqueryAlias`, with the parts of the name. Only printing needs it.
    Alias(Vec<Arc<str>>),
    /// Marks a view's body, with its quoted name. Only printing needs it.
    View(Arc<str>),
    Hint(JoinHint),
    /// Inputs: `CteDef`s, and then the query.
    WithCte,
    CteDef(CteId),
    /// The rows of a `CteDef` under new ids.
    CteRef {
        id: CteId,
        output: Vec<Column>,
    },
    /// A recursive CTE. Inputs: the anchor, and the step that is repeated until it gives no rows.
    UnionLoop(UnionLoop),
    /// Within a loop's step, the rows of the round before.
    UnionLoopRef {
        id: CteId,
        output: Vec<Column>,
    },
}

pub type CteId = ColumnId;

#[derive(Clone, Debug)]
pub struct Range {
    pub start: i64,
    pub end: i64,
    pub step: i64,
    pub partitions: Option<usize>,
    pub column: Column,
}

impl Range {
    pub fn row_count(&self) -> u64 {
        let (span, step) = (i128::from(self.end) - i128::from(self.start), i128::from(self.step));
        (span + step - step.signum()).checked_div(step).map_or(0, |rows| rows.max(0) as u64)
    }
}

#[derive(Clone, Debug)]
pub struct Join {
    pub join_type: JoinType,
    pub condition: Option<Expr>,
    /// For the left and the right input.
    pub hints: [Option<JoinHint>; 2],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JoinType {
    Inner,
    Cross,
    LeftOuter,
    RightOuter,
    FullOuter,
    LeftSemi,
    LeftAnti,
    /// A left outer join for a scalar subquery: a second match is an error.
    LeftSingle,
    /// Every left row, and a column that says whether it has a match. That is never NULL.
    Existence(Column),
}

impl JoinType {
    /// The output of a join of inputs with these columns.
    pub fn output(&self, left: &[Column], right: &[Column]) -> Vec<Column> {
        let padded = |columns: &[Column]| columns.iter().map(|column| column.with_nullable(true)).collect::<Vec<_>>();
        match self {
            Self::Inner | Self::Cross => [left, right].concat(),
            Self::LeftOuter | Self::LeftSingle => [left, &padded(right)].concat(),
            Self::RightOuter => [&padded(left), right].concat(),
            Self::FullOuter => [padded(left), padded(right)].concat(),
            Self::LeftSemi | Self::LeftAnti => left.to_vec(),
            Self::Existence(exists) => [left, std::slice::from_ref(exists)].concat(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinHint {
    Broadcast,
    Merge,
    ShuffleHash,
    ShuffleReplicateNl,
}

#[derive(Clone, Debug)]
pub struct GroupLimit {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    /// `row_number`, `rank` or `dense_rank`.
    pub function: &'static str,
    /// A row may go if `function` would give it a greater number.
    pub rows: u64,
}

/// Emits each input row once for each projection.
#[derive(Clone, Debug)]
pub struct Expand {
    pub projections: Vec<Vec<Expr>>,
    pub output: Vec<Column>,
}

/// Repeats each input row for each row that a generator makes from it, and appends `output`.
#[derive(Clone, Debug)]
pub struct Generate {
    pub generator: Expr,
    /// Keeps an input row that generates nothing, with NULLs.
    pub outer: bool,
    pub qualifier: Option<Arc<str>>,
    /// Input columns that are not passed on.
    pub unrequired: Vec<ColumnId>,
    pub output: Vec<Column>,
}

/// Keeps the rows whose random draw lies in `lower..upper`.
#[derive(Clone, Debug)]
pub struct Sample {
    pub lower: f64,
    pub upper: f64,
    pub with_replacement: bool,
    pub seed: i64,
}

/// A count of `None` leaves the number of partitions to the engine.
#[derive(Clone, Debug, PartialEq)]
pub enum Partitioning {
    Single,
    RoundRobin(Option<usize>),
    Hash(Vec<Expr>, Option<usize>),
    Range(Vec<SortKey>, Option<usize>),
    /// To the partition that an INT gives, modulo the count. NULL goes to the first.
    ById(Expr, usize),
}

#[derive(Clone, Debug)]
pub struct UnionLoop {
    pub id: CteId,
    pub output: Vec<Column>,
    /// More rounds than this is an error.
    pub max_rounds: Option<u64>,
    /// More rows than this is an error.
    pub max_rows: Option<u64>,
    /// The loop may stop once it has this many rows.
    pub limit: Option<u64>,
}

impl Expand {
    fn map_exprs(&self, rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Self {
        let projections = self.projections.iter().map(|row| row.iter().map(&mut *rewrite).collect()).collect();
        Self { projections, output: self.output.clone() }
    }
}

impl GroupLimit {
    pub fn map_exprs(&self, rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Self {
        Self {
            partition: self.partition.iter().map(&mut *rewrite).collect(),
            order: map_keys(&self.order, rewrite),
            ..*self
        }
    }
}

fn map_keys(keys: &[SortKey], rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Vec<SortKey> {
    keys.iter().map(|key| rewrite(&key.expr).sorted(key.direction)).collect()
}

fn map_list(list: &[Named], rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Vec<Named> {
    list.iter().map(|item| item.with_expr(rewrite(&item.expr))).collect()
}

impl Node {
    pub(super) fn output(&self, inputs: &[Plan]) -> Arc<[Column]> {
        let columns = |list: &[Named]| list.iter().map(|item| item.column.clone()).collect::<Vec<_>>();
        match self {
            Self::OneRow => Arc::default(),
            Self::Local(relation) => relation.output().into(),
            Self::Range(range) => [range.column.clone()].into(),
            Self::Relation { output, .. }
            | Self::CteRef { output, .. }
            | Self::UnionLoopRef { output, .. }
            | Self::UnionLoop(UnionLoop { output, .. })
            | Self::Expand(Expand { output, .. }) => output.as_slice().into(),
            Self::Project(list) | Self::Aggregate { list, .. } => columns(list).into(),
            Self::Window(list) => [inputs[0].output(), &columns(list)].concat().into(),
            Self::Generate(generate) => {
                let kept = inputs[0].output().iter().filter(|column| !generate.unrequired.contains(&column.id));
                kept.chain(&generate.output).cloned().collect()
            }
            Self::Join(join) => join.join_type.output(inputs[0].output(), inputs[1].output()).into(),
            Self::LateralJoin { subquery, join_type, .. } => {
                let right = subquery.as_subquery().map_or(&[][..], |(subquery, ..)| subquery.plan.output());
                join_type.output(inputs[0].output(), right).into()
            }
            Self::Union | Self::Intersect { .. } => {
                let merged = inputs[0].output().iter().enumerate().map(|(at, column)| {
                    let mut nullable = inputs.iter().map(|input| input.output()[at].nullable);
                    column.with_nullable(if let Self::Union = self { nullable.any(|n| n) } else { nullable.all(|n| n) })
                });
                merged.collect()
            }
            _ => inputs[if let Self::WithCte = self { inputs.len() - 1 } else { 0 }].0.output.clone(),
        }
    }

    /// Every expression that the node evaluates, in the order that [`Self::map_exprs`] visits them.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Project(list) | Self::Window(list) => list.iter().map(|item| &item.expr).collect(),
            Self::Filter(expr)
            | Self::Repartition(Partitioning::ById(expr, _))
            | Self::Generate(Generate { generator: expr, .. }) => vec![expr],
            Self::Aggregate { grouping, list } => grouping.iter().chain(list.iter().map(|item| &item.expr)).collect(),
            Self::Join(join) => join.condition.iter().collect(),
            Self::LateralJoin { subquery, condition, .. } => std::iter::once(subquery).chain(condition).collect(),
            Self::Deduplicate(keys) | Self::Repartition(Partitioning::Hash(keys, _)) => keys.iter().collect(),
            Self::Sort { keys, .. } | Self::Repartition(Partitioning::Range(keys, _)) => {
                keys.iter().map(|key| &key.expr).collect()
            }
            Self::Expand(expand) => expand.projections.iter().flatten().collect(),
            Self::WindowGroupLimit(limit) => {
                limit.partition.iter().chain(limit.order.iter().map(|key| &key.expr)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn map_exprs(&self, rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Self {
        match self {
            Self::Project(list) => Self::Project(map_list(list, rewrite)),
            Self::Window(list) => Self::Window(map_list(list, rewrite)),
            Self::Filter(condition) => Self::Filter(rewrite(condition)),
            Self::Generate(generate) => {
                Self::Generate(Generate { generator: rewrite(&generate.generator), ..generate.clone() })
            }
            Self::Aggregate { grouping, list } => Self::Aggregate {
                grouping: grouping.iter().map(&mut *rewrite).collect(),
                list: map_list(list, rewrite),
            },
            Self::Join(join) => Self::Join(Join { condition: join.condition.as_ref().map(rewrite), ..join.clone() }),
            Self::LateralJoin { subquery, join_type, condition } => Self::LateralJoin {
                subquery: rewrite(subquery),
                join_type: join_type.clone(),
                condition: condition.as_ref().map(rewrite),
            },
            Self::Deduplicate(keys) => Self::Deduplicate(keys.iter().map(rewrite).collect()),
            Self::Sort { keys, global } => Self::Sort { keys: map_keys(keys, rewrite), global: *global },
            Self::Repartition(Partitioning::Hash(keys, count)) => {
                Self::Repartition(Partitioning::Hash(keys.iter().map(rewrite).collect(), *count))
            }
            Self::Repartition(Partitioning::Range(keys, count)) => {
                Self::Repartition(Partitioning::Range(map_keys(keys, rewrite), *count))
            }
            Self::Repartition(Partitioning::ById(id, count)) => {
                Self::Repartition(Partitioning::ById(rewrite(id), *count))
            }
            Self::Expand(expand) => Self::Expand(expand.map_exprs(rewrite)),
            Self::WindowGroupLimit(limit) => Self::WindowGroupLimit(limit.map_exprs(rewrite)),
            other => other.clone(),
        }
    }

    /// The columns that the node itself declares.
    pub(super) fn declared_columns_mut(&mut self) -> Vec<&mut Column> {
        match self {
            Self::Local(relation) => relation.output.iter_mut().collect(),
            Self::Range(Range { column, .. }) | Self::Join(Join { join_type: JoinType::Existence(column), .. }) => {
                vec![column]
            }
            Self::Relation { output, .. }
            | Self::CteRef { output, .. }
            | Self::UnionLoopRef { output, .. }
            | Self::UnionLoop(UnionLoop { output, .. })
            | Self::Expand(Expand { output, .. })
            | Self::Generate(Generate { output, .. }) => output.iter_mut().collect(),
            Self::Project(list) | Self::Aggregate { list, .. } | Self::Window(list) => {
                list.iter_mut().map(|item| &mut item.column).collect()
            }
            _ => Vec::new(),
        }
    }
}
