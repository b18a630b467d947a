//! Computes each grouping set from a finer one, instead of copying every row for every set.

use firesteel_plan::expr::{ColumnMap, Features};
use firesteel_plan::{Column, ColumnId, Expr, Named, Node, Plan};
use itertools::Itertools;

use super::ctes::with_definitions;
use super::eager_aggregation::MIN_ROWS;
use super::pruning::pick;
use super::pushdown::shared_by_all;
use crate::Optimizer;
use crate::aggregates::{InParts, Steps, at_least_one};
use crate::plans::{by_position, columns_of, definitions, exprs_of, list_of, renamed};

/// The groups of one set, kept for the coarser sets to read.
struct Level {
    id: ColumnId,
    keys: Vec<Column>,
    /// The keys, then the partial results, then the results of the calls.
    plan: Plan,
}

impl Level {
    fn read(&self) -> Plan {
        Plan::leaf(Node::CteRef { id: self.id, output: self.plan.output().iter().map(Column::with_fresh_id).collect() })
    }
}

/// `ROLLUP (a, b)` becomes the union of the groups by `a, b`, of those grouped by `a`, and of those grouped by nothing.
pub fn cascade(plan: &Plan, optimizer: &Optimizer) -> Option<Plan> {
    let (Node::Aggregate { grouping, list }, [input]) = plan.parts() else { return None };
    let (Node::Expand(expand), [source]) = input.parts() else { return None };
    let is_worth_it = optimizer.estimate(source).rows >= MIN_ROWS || optimizer.forces_rewrites();
    let mut steps = Steps::of(grouping, list);
    let unchanged = shared_by_all(expand);
    let readable = unchanged.iter().map(|item| item.column.id).collect();
    if !is_worth_it
        || plan.has(Features::NONDETERMINISTIC)
        || !steps.calls.iter().all(|call| call.expr.reads_only(&readable))
    {
        return None;
    }
    steps.calls.iter_mut().for_each(|call| call.expr = call.expr.substitute(&definitions(&unchanged)));
    let positions = grouping.iter().map(|key| expand.output.iter().position(|column| key.as_column() == Some(column)));
    let positions: Vec<usize> = positions.collect::<Option<_>>()?;
    let sets = expand.projections.iter().map(|row| pick(row, &positions)).collect_vec();
    if !are_apart(&sets) {
        return None;
    }

    let cascade = Cascade { split: InParts::of(&steps.calls, optimizer)?, steps, optimizer };
    let mut levels = vec![cascade.finest(source, columns_in(sets.iter().flatten()))];
    for keys in sets.iter().map(columns_in).sorted_by_key(|keys| std::cmp::Reverse(keys.len())) {
        let finer = levels.iter().rfind(|level| keys.iter().all(|key| level.keys.contains(key)))?;
        if finer.keys.len() > keys.len() {
            levels.push(cascade.coarser(finer, keys)?);
        }
    }
    let arms = sets.iter().map(|set| cascade.rows_of(set, &levels)).collect::<Option<_>>()?;
    let union = renamed(&Plan::new(Node::Union, arms), plan.output());
    Some(with_definitions(levels.iter().map(|level| level.plan.then(Node::CteDef(level.id))).collect(), union))
}

fn columns_in<'a>(keys: impl IntoIterator<Item = &'a Expr>) -> Vec<Column> {
    keys.into_iter().filter_map(Expr::as_column).unique().cloned().collect()
}

/// Whether the keys are columns and literals, and the literals keep any two sets from sharing a group.
fn are_apart(sets: &[Vec<Expr>]) -> bool {
    let is_literal = |key: &Expr| key.as_literal().is_some();
    let fixed = (0..sets[0].len()).filter(|at| sets.iter().all(|set| is_literal(&set[*at]))).collect_vec();
    sets.iter().flatten().all(|key| is_literal(key) || key.as_column().is_some())
        && sets.iter().map(|set| pick(set, &fixed)).all_unique()
}

struct Cascade<'a> {
    steps: Steps,
    split: InParts,
    optimizer: &'a Optimizer<'a>,
}

impl Cascade<'_> {
    fn finest(&self, source: &Plan, keys: Vec<Column>) -> Level {
        let calls = self.steps.calls.iter().map(|call| call.expr.alias(call.column.name.clone()));
        let list = [list_of(&keys), self.split.parts.clone(), calls.collect()].concat();
        Level { id: ColumnId::fresh(), plan: source.aggregate(at_least_one(exprs_of(&keys)), list), keys }
    }

    fn coarser(&self, finer: &Level, keys: Vec<Column>) -> Option<Level> {
        let input = finer.read();
        let parts = columns_of(&self.split.parts);
        let held = by_position(&[finer.keys.clone(), parts].concat(), input.output());
        let again = InParts::of(&self.split.parts, self.optimizer)?;
        // Each part is its own partial result, so it is merged from the column that holds it.
        let own = again.parts.iter().zip(&self.split.parts).map(|(new, old)| (new.column.id, old.column.expr()));
        let own: ColumnMap<Expr> = own.collect();
        let parts = self.split.parts.iter().map(|part| again.merged[&part.column.id].substitute(&own));
        let calls = self.steps.calls.iter().map(|call| self.split.merged[&call.column.id].clone());
        let grouping = keys.iter().map(|key| held[&key.id].clone()).collect_vec();
        let values = parts.chain(calls).map(|value| value.substitute(&held).alias("merged"));
        let list = grouping.iter().filter_map(Expr::as_column).map(Named::from).chain(values).collect();
        Some(Level { id: ColumnId::fresh(), plan: input.aggregate(at_least_one(grouping), list), keys })
    }

    /// The result's rows for one set.
    fn rows_of(&self, set: &[Expr], levels: &[Level]) -> Option<Plan> {
        let keys = columns_in(set);
        let level = levels
            .iter()
            .find(|level| level.keys.len() == keys.len() && keys.iter().all(|key| level.keys.contains(key)))?;
        let input = level.read();
        let held = by_position(&level.keys, input.output());
        let calls = &input.output()[input.output().len() - self.steps.calls.len()..];
        let mut values = by_position(&columns_of(&self.steps.calls), calls);
        values.extend(self.steps.keys.iter().zip(set).map(|(key, value)| (key.column.id, value.substitute(&held))));
        let result = |item: &Named| item.expr.substitute(&values).alias(item.column.name.clone());
        Some(input.project(self.steps.results.iter().map(result).collect()))
    }
}
