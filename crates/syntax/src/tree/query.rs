//! Unresolved query plans.

use std::sync::Arc;

use firesteel_plan::logical::JoinType;
use firesteel_plan::sources::{Options, ReadRequest};
use firesteel_plan::{Field, Plan, Span, deep};

use super::{Ident, Name, Term};

/// An immutable, shared plan whose names are not yet resolved.
#[derive(Clone, Debug)]
pub struct Query(Arc<QueryNode>);

#[derive(Clone, Debug)]
struct QueryNode {
    step: Step,
    inputs: Vec<Query>,
    span: Option<Span>,
    plan_id: Option<i64>,
}

/// An operator. It has one input unless its comment says otherwise.
#[derive(Clone, Debug)]
pub enum Step {
    /// A leaf: what a SELECT without FROM reads.
    OneRow,
    /// A leaf: a table, view or CTE.
    Table {
        name: Name,
        options: Options,
    },
    /// A leaf: files.
    Read(Arc<ReadRequest>),
    /// A leaf: a plan that is already analyzed.
    Resolved(ResolvedPlan),
    /// A leaf: VALUES. Rows are not checked against the number of names.
    Values {
        names: Vec<Ident>,
        rows: Vec<Vec<Term>>,
    },
    /// A leaf, such as `range(3)`. Its column aliases are a `ColumnAliases` above it.
    TableFunction {
        name: Name,
        args: Vec<Term>,
    },
    /// An item without an alias is named by the analyzer.
    Project(Vec<Term>),
    Filter(Term),
    Aggregate {
        grouping: Vec<Term>,
        list: Vec<Term>,
    },
    /// Directly above its `Aggregate`.
    Having(Term),
    /// Above the `Project`, `Aggregate` or `Having` of its SELECT.
    Qualify(Term),
    /// The keys are `SortOrder`s.
    Sort {
        keys: Vec<Term>,
        global: bool,
    },
    Distinct,
    /// Keeps one row for each value of the named columns, or of all of them.
    Deduplicate(Option<Vec<Ident>>),
    /// Always directly above a `LocalLimit` of the same term.
    GlobalLimit(Term),
    LocalLimit(Term),
    LimitAll,
    Offset(Term),
    Tail(Term),
    /// Two inputs.
    Join {
        join_type: JoinType,
        criteria: JoinCriteria,
    },
    /// Two inputs, of which the second may use the columns of the first.
    LateralJoin {
        join_type: JoinType,
        condition: Option<Term>,
    },
    /// Two or more inputs. UNION without ALL is a `Distinct` above it.
    Union {
        by_name: bool,
        allow_missing: bool,
    },
    /// Two inputs.
    Intersect {
        all: bool,
    },
    /// Two inputs.
    Except {
        all: bool,
    },
    /// `SubqueryAlias`.
    Alias(Name),
    /// Names every column, as in `t(a, b)`.
    ColumnAliases(Vec<Ident>),
    With {
        ctes: Vec<Cte>,
        recursive: bool,
    },
    /// LATERAL VIEW.
    Generate(Generate),
    Pivot(Pivot),
    Unpivot(Unpivot),
    Hint {
        name: Ident,
        args: Vec<Term>,
    },
    Sample(Sample),
    Repartition {
        count: usize,
        shuffle: bool,
    },
    /// By range if the keys are `SortOrder`s, and otherwise by hash.
    RepartitionBy {
        keys: Vec<Term>,
        count: Option<usize>,
    },
    /// To the partition whose number `id` gives.
    RepartitionById {
        id: Term,
        count: usize,
    },
    /// Ends a pipe operator's input: what follows sees only its output, and does not merge with it.
    PipeBoundary,
    /// `Alias`es, each of which replaces the column of its name or is appended.
    WithColumns(Vec<Term>),
    /// Old and new names.
    Rename(Vec<(Ident, Ident)>),
    /// Drops the columns that the terms resolve to and those with the names. What is missing is ignored.
    Drop {
        columns: Vec<Term>,
        names: Vec<Ident>,
    },
    ToDf(Vec<Ident>),
    /// Reorders, casts and prunes columns to match a schema.
    ToSchema(Vec<Field>),
}

/// A [`Plan`] inside an unresolved tree.
#[derive(Clone)]
pub struct ResolvedPlan(pub Plan);

impl std::fmt::Debug for ResolvedPlan {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.node().fmt(f)
    }
}

#[derive(Clone, Debug)]
pub enum JoinCriteria {
    None,
    On(Term),
    Using(Vec<Ident>),
    Natural,
}

#[derive(Clone, Debug)]
pub struct Cte {
    pub name: Ident,
    /// An `Alias` of the name, above the `ColumnAliases` if there are any.
    pub query: Query,
    /// MAX RECURSION LEVEL.
    pub max_level: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Generate {
    pub generator: Term,
    pub outer: bool,
    pub qualifier: Option<Ident>,
    /// Empty for the generator's own names.
    pub names: Vec<Ident>,
}

#[derive(Clone, Debug)]
pub struct Pivot {
    /// `None` in SQL, which groups by every column that is not otherwise used.
    pub grouping: Option<Vec<Term>>,
    /// A `row` call if there are several.
    pub column: Term,
    /// Empty if they are to be found by running a query.
    pub values: Vec<Term>,
    pub aggregates: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Unpivot {
    /// `None` for every column that is not unpivoted.
    pub ids: Option<Vec<Term>>,
    /// `None` for every column that is not an id.
    pub values: Option<Vec<UnpivotColumns>>,
    pub variable_name: Ident,
    pub value_names: Vec<Ident>,
    /// Drops the rows in which every value is NULL.
    pub exclude_nulls: bool,
}

/// The columns that become one row.
#[derive(Clone, Debug)]
pub struct UnpivotColumns {
    pub columns: Vec<Term>,
    pub alias: Option<Ident>,
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub lower: f64,
    pub upper: f64,
    pub with_replacement: bool,
    /// `None` for a random one.
    pub seed: Option<i64>,
}

impl Query {
    pub fn new(step: Step, inputs: Vec<Query>) -> Self {
        Self(Arc::new(QueryNode { step, inputs, span: None, plan_id: None }))
    }

    pub fn leaf(step: Step) -> Self {
        Self::new(step, Vec::new())
    }

    pub fn table(name: Name) -> Self {
        Self::leaf(Step::Table { name, options: Options::new() })
    }

    /// Puts `step` on top of this plan.
    pub fn then(self, step: Step) -> Self {
        Self::new(step, vec![self])
    }

    pub fn limit(self, rows: Term) -> Self {
        self.then(Step::LocalLimit(rows.clone())).then(Step::GlobalLimit(rows))
    }

    /// The same plan, written at `span`.
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        Arc::make_mut(&mut self.0).span = span.into();
        self
    }

    /// The same plan, tagged with the id by which a Spark Connect client refers to it.
    pub fn with_plan_id(mut self, plan_id: impl Into<Option<i64>>) -> Self {
        Arc::make_mut(&mut self.0).plan_id = plan_id.into();
        self
    }

    pub fn step(&self) -> &Step {
        &self.0.step
    }

    pub fn inputs(&self) -> &[Query] {
        &self.0.inputs
    }

    /// For matching: `let (Step::Filter(condition), [input]) = query.parts()`.
    pub fn parts(&self) -> (&Step, &[Query]) {
        (self.step(), self.inputs())
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    pub fn plan_id(&self) -> Option<i64> {
        self.0.plan_id
    }

    /// Whether both are the very same node.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Identifies this very node for as long as it lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// Another step and other inputs, with this node's span and plan id.
    pub fn with_parts(&self, step: Step, inputs: Vec<Query>) -> Self {
        Self(Arc::new(QueryNode { step, inputs, span: self.span(), plan_id: self.plan_id() }))
    }

    pub fn try_map_inputs<E>(&self, rewrite: &mut dyn FnMut(&Query) -> Result<Query, E>) -> Result<Query, E> {
        let inputs = deep(|| self.inputs().iter().map(rewrite).collect::<Result<_, E>>())?;
        Ok(self.with_parts(self.step().clone(), inputs))
    }

    /// Rewrites each of this node's own terms.
    pub fn try_map_terms<E>(&self, rewrite: &mut dyn FnMut(&Term) -> Result<Term, E>) -> Result<Query, E> {
        let mut step = self.step().clone();
        for term in step.terms_mut() {
            *term = rewrite(term)?;
        }
        Ok(self.with_parts(step, self.inputs().to_vec()))
    }

    /// The plans that hang off this node: its CTEs, and the subqueries in its terms.
    pub fn nested(&self) -> Vec<&Query> {
        match self.step() {
            Step::With { ctes, .. } => ctes.iter().map(|cte| &cte.query).collect(),
            step => step.terms().into_iter().flat_map(Term::walk).filter_map(Term::as_query).collect(),
        }
    }

    /// This node and all below it, parents first, CTEs and subqueries included.
    pub fn descendants(&self) -> impl Iterator<Item = &Query> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|query| pending.extend(query.nested().into_iter().chain(query.inputs()).rev()))
        })
    }
}

impl From<Plan> for Query {
    fn from(plan: Plan) -> Self {
        Self::leaf(Step::Resolved(ResolvedPlan(plan)))
    }
}

/// Lists a step's terms, by shared or by mutable reference.
macro_rules! terms_of {
    ($step:expr, $iter:ident $(, $mutable:tt)?) => {
        match $step {
            Step::Values { rows, .. } => rows.$iter().flatten().collect(),
            Step::TableFunction { args: terms, .. }
            | Step::Project(terms)
            | Step::Sort { keys: terms, .. }
            | Step::Hint { args: terms, .. }
            | Step::RepartitionBy { keys: terms, .. }
            | Step::WithColumns(terms)
            | Step::Drop { columns: terms, .. } => terms.$iter().collect(),
            Step::Filter(term)
            | Step::RepartitionById { id: term, .. }
            | Step::Having(term)
            | Step::Qualify(term)
            | Step::GlobalLimit(term)
            | Step::LocalLimit(term)
            | Step::Offset(term)
            | Step::Tail(term)
            | Step::Join { criteria: JoinCriteria::On(term), .. }
            | Step::LateralJoin { condition: Some(term), .. }
            | Step::Generate(Generate { generator: term, .. }) => vec![term],
            Step::Aggregate { grouping, list } => grouping.$iter().chain(list).collect(),
            Step::Pivot(Pivot { grouping, column, values, aggregates }) => {
                grouping.$iter().flatten().chain([column]).chain(values).chain(aggregates).collect()
            }
            Step::Unpivot(Unpivot { ids, values, .. }) => {
                let values = values.$iter().flatten().flat_map(|value| &$($mutable)? value.columns);
                ids.$iter().flatten().chain(values).collect()
            }
            _ => Vec::new(),
        }
    };
}

impl Step {
    pub fn terms(&self) -> Vec<&Term> {
        terms_of!(self, iter)
    }

    fn terms_mut(&mut self) -> Vec<&mut Term> {
        terms_of!(self, iter_mut, mut)
    }
}

impl Drop for QueryNode {
    fn drop(&mut self) {
        deep(|| {
            self.inputs.clear();
            self.step = Step::OneRow;
        });
    }
}
