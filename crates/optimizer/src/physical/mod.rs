//! Chooses the operators that run an optimized plan.

mod aggregate;
mod join;
mod order;
mod runtime_filters;
mod scan;

use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, ColumnSet, Features};
use firesteel_plan::logical::Partitioning;
use firesteel_plan::physical::{ExchangeOrigin, PhysicalNode};
use firesteel_plan::settings::PARTITIONS;
use firesteel_plan::sources::WriteJob;
use firesteel_plan::{
    Column, ColumnId, DataType, Error, Expr, Named, Node, Op, Operator, PhysicalPlan, Plan, Result, Tree, deep,
};

use crate::files::LARGE_ROWS;
use crate::plans::{is_deterministic, read_by};
use crate::{Optimizer, batches};
pub(crate) use join::row_bytes;
use runtime_filters::Offer;

const SHUFFLE_PARTITIONS: &str = "spark.sql.shuffle.partitions";

pub(crate) fn plan_query(optimized: &Plan, optimizer: &Optimizer) -> Result<PhysicalPlan> {
    let plan = batches::PREPARE.run(optimized, optimizer)?;
    let mut planner = Planner {
        optimizer,
        is_large: optimizer.prepare_estimates(&plan)?,
        forced_partitions: optimizer.settings.number(PARTITIONS).filter(|count| *count > 0),
        shared: ColumnMap::default(),
        used_filters: ColumnSet::default(),
    };
    planner.plan(&plan, Demand::ordered(true))
}

pub(crate) fn plan_write(query: PhysicalPlan, job: Arc<WriteJob>) -> PhysicalPlan {
    let output = vec![Column::fresh("message", DataType::STRING, false)];
    PhysicalPlan::new(PhysicalNode {
        output,
        estimated_rows: query.partitions as f64,
        ..over(query, Operator::WriteFiles(job))
    })
}

/// An operator with the columns, partitions and rows of its input.
fn over(input: PhysicalPlan, operator: Operator) -> PhysicalNode {
    let (output, partitions, estimated_rows) = (input.output.clone(), input.partitions, input.estimated_rows);
    PhysicalNode { operator, inputs: vec![input], output, partitions, subqueries: Vec::new(), estimated_rows }
}

/// What the operators above need of a plan.
#[derive(Clone, Default)]
struct Demand {
    /// The only columns that are read, if those are not all.
    columns: Option<ColumnSet>,
    /// Whether the order of the rows, or which partition has them, may show in the result.
    ordered: bool,
    /// Runtime filters that rows may be dropped by.
    offers: Vec<Offer>,
}

impl Demand {
    fn ordered(ordered: bool) -> Self {
        Self { ordered, ..Self::default() }
    }

    fn narrow(&self, output: &[Column]) -> Vec<Column> {
        output
            .iter()
            .filter(|column| self.columns.as_ref().is_none_or(|read| read.contains(&column.id)))
            .cloned()
            .collect()
    }
}

/// One logical node on its way to being operators.
struct Step {
    /// With subquery results in place of its subqueries.
    plan: Plan,
    subqueries: Vec<(ColumnId, PhysicalPlan)>,
    rows: f64,
    demand: Demand,
}

impl Step {
    /// The operator that gives the node's result.
    fn finish(&self, operator: Operator, inputs: Vec<PhysicalPlan>, partitions: usize) -> PhysicalPlan {
        let output = match operator {
            Operator::Filter(_) | Operator::Join(_) | Operator::Generate(_) => self.demand.narrow(self.plan.output()),
            _ => self.plan.output().to_vec(),
        };
        let subqueries = self.subqueries.clone();
        PhysicalPlan::new(PhysicalNode { operator, inputs, output, partitions, subqueries, estimated_rows: self.rows })
    }

    /// The same, in the partitions of its one input.
    fn finish_over(&self, operator: Operator, input: PhysicalPlan) -> PhysicalPlan {
        let partitions = input.partitions;
        self.finish(operator, vec![input], partitions)
    }

    /// An operator that readies the input for the one that gives the result.
    fn prepare(&self, operator: Operator, input: PhysicalPlan, partitions: usize) -> PhysicalPlan {
        PhysicalPlan::new(PhysicalNode { partitions, subqueries: self.subqueries.clone(), ..over(input, operator) })
    }
}

struct Planner<'a> {
    optimizer: &'a Optimizer<'a>,
    is_large: bool,
    forced_partitions: Option<usize>,
    /// CTEs and scalar subqueries, which run once however often they appear, by id.
    shared: ColumnMap<PhysicalPlan>,
    /// The runtime filters that some scan has taken.
    used_filters: ColumnSet,
}

impl Planner<'_> {
    /// How many partitions to make of data that is worth splitting, or is not.
    fn partitions(&self, is_large: bool) -> usize {
        self.forced_partitions.unwrap_or(if is_large { self.optimizer.parallelism } else { 1 })
    }

    fn plan(&mut self, plan: &Plan, demand: Demand) -> Result<PhysicalPlan> {
        let rows = self.optimizer.estimate(plan).rows;
        let mut subqueries = Vec::new();
        let plan = match plan.has(Features::SUBQUERY) {
            true => plan.try_map_exprs(&mut |expr| self.extract_subqueries(expr, &mut subqueries))?,
            false => plan.clone(),
        };
        deep(|| self.operators(&Step { plan, subqueries, rows, demand }))
    }

    fn extract_subqueries(&mut self, expr: &Expr, found: &mut Vec<(ColumnId, PhysicalPlan)>) -> Result<Expr> {
        let Op::Subquery(subquery) = expr.op() else {
            return match expr.has(Features::SUBQUERY) {
                true => expr.try_map_args(&mut |arg| self.extract_subqueries(arg, found)),
                false => Ok(expr.clone()),
            };
        };
        if !found.iter().any(|(id, _)| *id == subquery.id) {
            let plan = match self.shared.get(&subquery.id) {
                Some(known) => known.clone(),
                None => self.plan(&subquery.plan, Demand::default())?,
            };
            self.shared.insert(subquery.id, plan.clone());
            found.push((subquery.id, plan));
        }
        Ok(Expr::new(Op::SubqueryResult(subquery.id), Vec::new(), expr.data_type().clone(), true))
    }

    /// Plans the one input of an operator that handles each row on its own.
    fn streamed_input(&mut self, step: &Step) -> Result<PhysicalPlan> {
        let plan = &step.plan;
        let columns = match plan.node() {
            Node::Project(_) => Some(read_by(plan)),
            Node::Filter(_) => step.demand.columns.as_ref().map(|above| above | &read_by(plan)),
            _ => None,
        };
        let sees_order = match plan.node() {
            Node::Sample(_) => true,
            Node::Generate(generate) if generate.generator.has(Features::PYTHON) => true,
            _ => !is_deterministic(plan),
        };
        let offers = runtime_filters::below(plan, &step.demand.offers);
        self.plan(&plan.inputs()[0], Demand { columns, ordered: step.demand.ordered || sees_order, offers })
    }

    fn operators(&mut self, step: &Step) -> Result<PhysicalPlan> {
        let leaf = |operator, partitions| Ok(step.finish(operator, Vec::new(), partitions));
        let by_rows = self.partitions(step.rows >= LARGE_ROWS as f64);
        let streamed = match step.plan.parts() {
            (Node::OneRow, _) => return leaf(Operator::OneRow, 1),
            (Node::Local(relation), _) => return leaf(Operator::LocalTableScan(relation.clone()), by_rows),
            (Node::Range(range), _) => {
                return leaf(Operator::Range(range.clone()), range.partitions.unwrap_or(by_rows).max(1));
            }
            (Node::UnionLoopRef { id, .. }, _) => return leaf(Operator::UnionLoopRef(*id), 1),
            (Node::Relation { .. }, _) => return self.scan(step, &step.plan, Vec::new()),
            (Node::Filter(condition), [table]) if matches!(table.node(), Node::Relation { .. }) => {
                return self.scan(step, table, condition.conjuncts());
            }
            (Node::Project(list), _) => return self.project(step, list),
            (Node::Aggregate { grouping, list }, [input]) => return self.aggregate(step, grouping, list, input),
            (Node::Join(join), [left, right]) => return self.join(step, join, [left, right]),
            (Node::Window(list), [input]) => return self.window(step, list, input),
            (Node::WindowGroupLimit(limit), [input]) => return self.group_limit(step, limit, input),
            (Node::Sort { keys, global }, [input]) => return self.sort(step, keys, *global, input),
            (Node::LocalLimit(rows), [input]) => return self.local_limit(step, *rows, input),
            (Node::GlobalLimit(_) | Node::Offset(_) | Node::Tail(_), [input]) => return self.global_limit(step, input),
            (Node::Union, arms) => return self.union(step, arms),
            (Node::Repartition(_) | Node::Coalesce(_), _) => return self.repartition(step),
            (Node::WithCte, [definitions @ .., query]) => return self.with_shared(step, definitions, query),
            (Node::CteRef { id, .. }, _) => {
                let body = self.shared.get(id).ok_or_else(|| Error::internal("a CTE is read outside its scope"))?;
                return Ok(step.finish_over(Operator::Shared(*id), body.clone()));
            }
            (Node::UnionLoop(repeated), inputs) => {
                let inputs =
                    inputs.iter().map(|input| self.plan(input, Demand::ordered(true))).collect::<Result<_>>()?;
                return Ok(step.finish(Operator::UnionLoop(repeated.clone()), inputs, 1));
            }
            (Node::Filter(condition), _) => Operator::Filter(condition.clone()),
            (Node::Expand(expand), _) => Operator::Expand(expand.clone()),
            (Node::Generate(generate), _) => Operator::Generate(generate.clone()),
            (Node::Sample(sample), _) => Operator::Sample(sample.clone()),
            _ => return Err(Error::internal(format_args!("{} was not optimized away", step.plan.label()))),
        };
        Ok(step.finish_over(streamed, self.streamed_input(step)?))
    }

    fn project(&mut self, step: &Step, list: &[Named]) -> Result<PhysicalPlan> {
        let input = self.streamed_input(step)?;
        // The operator below may have dropped the unwanted columns itself.
        if input.output == step.plan.output() && !list.iter().any(Named::is_alias) {
            return Ok(input);
        }
        Ok(step.finish_over(Operator::Project(list.to_vec()), input))
    }

    fn union(&mut self, step: &Step, arms: &[Plan]) -> Result<PhysicalPlan> {
        let arm = |arm: &Plan| {
            let offers = runtime_filters::renamed(&step.demand.offers, step.plan.output(), arm.output());
            self.plan(arm, Demand { columns: None, ordered: step.demand.ordered, offers })
        };
        let inputs: Vec<PhysicalPlan> = arms.iter().map(arm).collect::<Result<_>>()?;
        let total: usize = inputs.iter().map(|input| input.partitions).sum();
        let stays_small = !self.is_large && total == inputs.len();
        Ok(step.finish(Operator::Union, inputs, if stays_small { 1 } else { total }))
    }

    fn repartition(&mut self, step: &Step) -> Result<PhysicalPlan> {
        let input = self.streamed_input(step)?;
        let (operator, partitions) = match step.plan.node() {
            Node::Repartition(partitioning) => {
                let count = match partitioning {
                    Partitioning::Single => Some(1),
                    Partitioning::ById(_, count) => Some(*count),
                    Partitioning::RoundRobin(count) | Partitioning::Hash(_, count) | Partitioning::Range(_, count) => {
                        *count
                    }
                };
                (
                    Operator::Exchange(partitioning.clone(), ExchangeOrigin::User),
                    count.unwrap_or(self.partitions(self.is_large)),
                )
            }
            Node::Coalesce(count) => (Operator::Coalesce, input.partitions.min(*count)),
            _ => (Operator::Coalesce, input.partitions),
        };
        Ok(step.finish(operator, vec![input], partitions.max(1)))
    }

    fn with_shared(&mut self, step: &Step, definitions: &[Plan], query: &Plan) -> Result<PhysicalPlan> {
        for definition in definitions {
            if let (Node::CteDef(id), [body]) = definition.parts() {
                let body = self.plan(body, Demand::ordered(true))?;
                self.shared.insert(*id, body);
            }
        }
        self.plan(query, step.demand.clone())
    }

    /// Brings rows with equal `keys` together, or all rows if there are no keys.
    fn distributed(&self, step: &Step, input: PhysicalPlan, keys: Vec<Expr>) -> PhysicalPlan {
        let (partitioning, partitions) = if keys.is_empty() {
            (Partitioning::Single, 1)
        } else {
            let stated = self.optimizer.settings.number(SHUFFLE_PARTITIONS).unwrap_or(200);
            let is_worth_splitting = input.partitions > 1 || input.estimated_rows >= LARGE_ROWS as f64;
            (Partitioning::Hash(keys, Some(stated)), self.partitions(self.is_large && is_worth_splitting))
        };
        let exchange = Operator::Exchange(partitioning, ExchangeOrigin::Requirement);
        match step.plan.node() {
            Node::Window(_) => step.prepare(exchange, input, partitions),
            _ => PhysicalPlan::new(PhysicalNode { partitions, ..over(input, exchange) }),
        }
    }
}
