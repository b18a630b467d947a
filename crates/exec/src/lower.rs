//! From a physical plan to nodes that run.

use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, Features};
use firesteel_plan::limits::PARTITIONS;
use firesteel_plan::logical::{CteId, Generate, Partitioning};
use firesteel_plan::physical::{
    AggregateMode, ExchangeOrigin, FileScan, HashAggregate, JoinExec, JoinKey, RuntimeFilterId,
};
use firesteel_plan::{
    Batch, Column, Error, Expr, Named, Op, Operator, PhysicalPlan, Result, SortKey, Value, deep, error,
};

use crate::context::Context;
use crate::join::FilterSlot;
use crate::node::{Node, Once};
use crate::spool::Spool;
use crate::{
    aggregate, exchange, expressions, generate, join, leaves, limit, recursion, sample, scan, sort, tasks, window,
    write,
};

#[derive(Clone)]
pub struct Lowering {
    context: Arc<Context>,
    subqueries: ColumnMap<Value>,
    filters: ColumnMap<FilterSlot>,
    /// The stored partitions of each shared subplan, and their count.
    shared: ColumnMap<(Arc<Once<Vec<Spool>>>, usize)>,
    /// For each recursion that encloses the plan, the rows of the round before.
    rounds: ColumnMap<Batch>,
}

pub fn too_many_rows() -> Error {
    error!(Spark, "SCALAR_SUBQUERY_TOO_MANY_ROWS", "A subquery that is used as a value gave more than one row.")
}

impl Lowering {
    pub fn new(context: Arc<Context>) -> Self {
        let (subqueries, filters, shared, rounds) = Default::default();
        Self { context, subqueries, filters, shared, rounds }
    }

    /// For lowering a recursion's step once more. Nothing computed in an earlier round carries over.
    pub fn in_round(&self, id: CteId, previous: Batch) -> Self {
        let mut rounds = self.rounds.clone();
        rounds.insert(id, previous);
        Self { rounds, ..Self::new(self.context.clone()) }
    }

    /// Runs the plan's scalar subqueries, and nothing else.
    pub fn lower(&mut self, plan: &PhysicalPlan) -> Result<Node> {
        self.run_subqueries(plan)?;
        let node = deep(|| self.operator(plan))?;
        if node.partitions > PARTITIONS {
            firesteel_plan::fail!(Spark, "PLAN_TOO_LARGE", "An operator may have at most {PARTITIONS} partitions.");
        }
        Ok(match self.context.profile() {
            Some(profile) => crate::profile::measured(node, plan.clone(), profile),
            None => node,
        })
    }

    fn run_subqueries(&mut self, plan: &PhysicalPlan) -> Result<()> {
        for (id, subquery) in &plan.subqueries {
            if !self.subqueries.contains_key(id) {
                let result = tasks::collect(&limit::global(self.lower(subquery)?, 0, Some(2)))?;
                let value = match result.rows {
                    0 => Value::Null,
                    1 => result.row(&subquery.output, 0).swap_remove(0),
                    _ => return Err(too_many_rows()),
                };
                self.subqueries.insert(*id, value);
            }
        }
        Ok(())
    }

    fn operator(&mut self, plan: &PhysicalPlan) -> Result<Node> {
        let (context, output, partitions) = (&self.context.clone(), &plan.output[..], plan.partitions.max(1));
        let node = match (&plan.operator, &plan.inputs[..]) {
            (Operator::OneRow, []) => leaves::local(context, Batch::one_row(), output, 1),
            (Operator::LocalTableScan(relation), []) => {
                leaves::local(context, relation.data().clone(), relation.output(), partitions)
            }
            (Operator::Range(range), []) => leaves::range(context, range, partitions),
            (Operator::FileScan(scan), []) => self.scan(scan, Vec::new(), output),
            (Operator::UnionLoopRef(id), _) => {
                let rows =
                    self.rounds.get(id).ok_or_else(|| Error::internal("a recursive reference is outside its loop"))?;
                leaves::local(context, rows.clone(), output, partitions)
            }
            (Operator::Union, inputs) => {
                let inputs = inputs.iter().map(|input| self.lower(input)).collect::<Result<_>>()?;
                leaves::coalesce(leaves::union(context, inputs, output), partitions)
            }
            (Operator::Join(join), [left, right]) => self.join(join, left, right, output)?,
            (Operator::UnionLoop(spec), [anchor, step]) => {
                let anchor = self.lower(anchor)?;
                recursion::union_loop(self, spec.clone(), anchor, step.clone())
            }
            (Operator::Shared(id), [input]) => self.shared(*id, input, output)?,
            (Operator::HashAggregate(spec), [input]) => self.aggregate(spec, input, output)?,
            (Operator::Filter(condition), [input]) => match &input.operator {
                // A scan reorders its filters, and evaluates them over dictionaries rather than rows.
                Operator::FileScan(scan) if !condition.has(Features::NONDETERMINISTIC | Features::PYTHON) => {
                    self.scan(scan, self.expr(condition).conjuncts(), output)
                }
                _ => expressions::filter(self.lower(input)?, self.expr(condition), output)?,
            },
            (operator, [input]) => {
                let input = self.lower(input)?;
                self.unary(operator, input, output, partitions)?
            }
            (operator, _) => return Err(Error::internal(format!("{operator:?} has the wrong inputs"))),
        };
        node.narrowed(output)
    }

    fn unary(&self, operator: &Operator, input: Node, output: &[Column], partitions: usize) -> Result<Node> {
        Ok(match operator {
            Operator::Project(list) => {
                expressions::project(input, self.exprs(list.iter().map(|item| &item.expr)), output)
            }
            Operator::Expand(expand) => expressions::expand(
                input,
                expand.projections.iter().map(|row| self.exprs(row)).collect(),
                &expand.output,
            ),
            Operator::Exchange(partitioning, origin) => {
                exchange::exchange(input, &self.partitioning(partitioning), *origin, partitions)?
            }
            Operator::BroadcastExchange => input,
            Operator::Coalesce => leaves::coalesce(input, partitions),
            Operator::Sort { keys, global } => sort::sort(input, &self.sort_keys(keys), *global),
            Operator::TakeOrdered { keys, limit } => sort::take_ordered(input, &self.sort_keys(keys), *limit),
            Operator::LocalLimit(rows) => limit::local(input, *rows),
            Operator::GlobalLimit { offset, limit } => limit::global(input, *offset, *limit),
            Operator::Tail(rows) => limit::tail(input, *rows),
            Operator::Window(list) => {
                let all: Vec<Column> =
                    input.output.iter().chain(list.iter().map(|item| &item.column)).cloned().collect();
                window::window(input, self.exprs(list.iter().map(|item| &item.expr)), &all)?
            }
            Operator::Generate(spec) => {
                generate::generate(input, Generate { generator: self.expr(&spec.generator), ..spec.clone() }, output)?
            }
            Operator::WindowGroupLimit(limit) => window::group_limit(input, limit.map_exprs(&mut |key| self.expr(key))),
            Operator::Sample(spec) => sample::sample(input, spec.clone())?,
            Operator::WriteFiles(job) => write::write_files(input, job.clone(), output),
            other => return Err(Error::internal(format!("{other:?} does not take one input"))),
        })
    }

    fn filter_slot(&mut self, id: RuntimeFilterId) -> FilterSlot {
        self.filters.entry(id).or_default().clone()
    }

    fn scan(&mut self, scan: &FileScan, filters: Vec<Expr>, output: &[Column]) -> Node {
        let key_filters = scan.runtime_filters.iter().map(|(id, column)| (*column, self.filter_slot(*id))).collect();
        scan::scan(&self.context, scan, filters, key_filters, output)
    }

    fn join(&mut self, join: &JoinExec, left: &PhysicalPlan, right: &PhysicalPlan, output: &[Column]) -> Result<Node> {
        let key = |key: &JoinKey| JoinKey { left: self.expr(&key.left), right: self.expr(&key.right), ..*key };
        let condition = join.condition.as_ref().map(|condition| self.expr(condition));
        let join = JoinExec { keys: join.keys.iter().map(key).collect(), condition, ..join.clone() };
        let slots = join.runtime_filters.iter().map(|(id, _)| self.filter_slot(*id)).collect();
        join::join([self.lower(left)?, self.lower(right)?], &join, slots, output)
    }

    fn aggregate(&mut self, spec: &HashAggregate, input: &PhysicalPlan, output: &[Column]) -> Result<Node> {
        let list = |list: &[Named]| list.iter().map(|item| item.with_expr(self.expr(&item.expr))).collect();
        let spec =
            HashAggregate { keys: list(&spec.keys), calls: list(&spec.calls), results: list(&spec.results), ..*spec };
        match (spec.mode, &input.operator, &input.inputs[..]) {
            (AggregateMode::Partial, ..) => Ok(aggregate::partial(self.lower(input)?, &spec, output)),
            (AggregateMode::Final, Operator::Exchange(_, ExchangeOrigin::Requirement), [states]) => {
                aggregate::merge(self.lower(states)?, &spec, output, input.partitions.max(1))
            }
            (AggregateMode::Final, ..) => aggregate::merge_each_partition(self.lower(input)?, &spec, output),
            (AggregateMode::Complete, ..) => aggregate::complete(self.lower(input)?, &spec, output),
        }
    }

    fn shared(&mut self, id: CteId, input: &PhysicalPlan, output: &[Column]) -> Result<Node> {
        let (stored, partitions) = match self.shared.get(&id) {
            Some(known) => known.clone(),
            None => {
                let input = self.lower(input)?;
                let partitions = input.partitions;
                self.shared.entry(id).or_insert((Arc::new(Once::new(move || tasks::store(&input))), partitions)).clone()
            }
        };
        Ok(Node::new(&self.context, output, partitions, move |partition| Ok(stored.get()?[partition].clone().read())))
    }

    /// The expression with the values of its subqueries in place.
    fn expr(&self, expr: &Expr) -> Expr {
        expr.replace(&mut |part| match part.op() {
            Op::SubqueryResult(id) => Some(Expr::literal(self.subqueries.get(id)?.clone(), part.data_type().clone())),
            _ => (!part.has(Features::SUBQUERY)).then(|| part.clone()),
        })
    }

    fn exprs<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn sort_keys(&self, keys: &[SortKey]) -> Vec<SortKey> {
        keys.iter().map(|key| self.expr(&key.expr).sorted(key.direction)).collect()
    }

    fn partitioning(&self, partitioning: &Partitioning) -> Partitioning {
        match partitioning {
            Partitioning::Hash(keys, count) => Partitioning::Hash(self.exprs(keys), *count),
            Partitioning::ById(id, count) => Partitioning::ById(self.expr(id), *count),
            Partitioning::Range(keys, count) => Partitioning::Range(self.sort_keys(keys), *count),
            other => other.clone(),
        }
    }
}
