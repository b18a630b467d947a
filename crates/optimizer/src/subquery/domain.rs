//! Computes a correlated subquery for all distinct values of its parameters at once.
//!
//! Those values, the domain, are joined in at the leaves, and every operator above keeps them apart. See Neumann
//! and Kemper, "Unnesting Arbitrary Queries".

use std::sync::Arc;

use firesteel_plan::expr::{Comparison, Direction, Features, WindowSpec};
use firesteel_plan::logical::{Expand, Join, JoinType};
use firesteel_plan::{Column, DataType, Error, Expr, Named, Node, Op, Plan, Result, SortKey, Tree, deep, fail};
use itertools::Itertools;

use super::Bindings;
use crate::Optimizer;
use crate::aggregates::{Steps, padded_calls};
use crate::plans::{columns_of, exprs_of, extended, join_conjuncts, list_of, named, never_padded, numbered};
use crate::predicates::all_same;
use crate::rules::set_operations::distinct;

/// `plan` for each of the values that `bindings` take in `outer`, and the conditions that pick an outer row's part.
pub(super) fn evaluate_for_each(
    plan: &Plan,
    outer: &Plan,
    bindings: &Bindings,
    optimizer: &Optimizer,
) -> Result<(Plan, Vec<Expr>)> {
    check_no_map_is_needed(plan)?;
    let values = bindings.values.iter().zip(bindings.params).map(|(value, param)| value.alias(param.name.clone()));
    let domain = Domain { values: distinct(&outer.project(values.collect())), params: bindings.params, optimizer };
    let result = domain.push(plan)?;
    let same = |(value, key): (&Expr, &Column)| value.compare(Comparison::NullSafeEqual, &key.expr());
    Ok((result.plan, bindings.values.iter().zip(&result.keys).map(same).collect()))
}

/// Spark cannot make a domain of maps, so it refuses one that is read with a key from the subquery.
fn check_no_map_is_needed(plan: &Plan) -> Result<()> {
    let is_outer_map = |arg: &Expr| matches!((arg.op(), arg.data_type()), (Op::Outer(_), DataType::Map(..)));
    let needs_map = |expr: &Expr| expr.has(Features::COLUMN) && expr.args().iter().any(is_outer_map);
    match plan.walk().into_iter().flat_map(|node| node.node().exprs()).find_map(|expr| expr.find(&needs_map)) {
        Some(found) => fail!(
            Analysis,
            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE",
            "{expr} reads a {dataType} of the outer query, which cannot be joined on.",
            expr = found.quoted(),
            dataType = "map"
        ),
        None => Ok(()),
    }
}

struct Domain<'a> {
    values: Plan,
    params: &'a [Column],
    optimizer: &'a Optimizer<'a>,
}

/// A plan's rows for every value of the domain.
struct Keyed {
    plan: Plan,
    /// The columns that say which value a row is for.
    keys: Vec<Column>,
    /// The order of each value's rows, by columns, for a limit above.
    order: Vec<SortKey>,
}

impl Keyed {
    fn unordered(plan: Plan, keys: Vec<Column>) -> Self {
        Self { plan, keys, order: Vec::new() }
    }
}

impl Domain<'_> {
    fn bind(&self, expr: &Expr, keys: &[Column]) -> Expr {
        Bindings { params: self.params, values: &exprs_of(keys) }.apply(expr)
    }

    fn push(&self, plan: &Plan) -> Result<Keyed> {
        if !plan.has(Features::OUTER) {
            let values = self.values.with_fresh_ids();
            return Ok(Keyed::unordered(plan.join(&values, JoinType::Inner, None), values.output().to_vec()));
        }
        deep(|| match plan.parts() {
            (Node::Join(join), [left, right]) => self.join(join, [left, right]),
            (Node::Union, arms) => self.union(arms),
            (Node::WithCte, [definitions @ .., query]) => {
                let query = self.push(query)?;
                Ok(Keyed { plan: plan.with_inputs([definitions, &[query.plan]].concat()), ..query })
            }
            (node, [input]) if !matches!(node, Node::Tail(_)) => {
                let input = self.push(input)?;
                self.unary(node.map_exprs(&mut |expr| self.bind(expr, &input.keys)), input)
            }
            _ => Err(Error::not_built("an outer reference within a recursive CTE")),
        })
    }

    fn unary(&self, node: Node, input: Keyed) -> Result<Keyed> {
        let Keyed { plan, keys, order } = input;
        let plan = match node {
            Node::Project(list) => {
                let carried = keys.iter().chain(order.iter().filter_map(|key| key.expr.as_column())).map(Named::from);
                plan.project(list.into_iter().chain(carried).unique().collect())
            }
            Node::Aggregate { grouping, list } if grouping.is_empty() => {
                return self.global_aggregate(&list, &plan, keys);
            }
            Node::Aggregate { grouping, list } => {
                let grouped = plan.aggregate([grouping, exprs_of(&keys)].concat(), [list, list_of(&keys)].concat());
                return Ok(Keyed::unordered(grouped, keys));
            }
            Node::Expand(expand) => {
                let projections = expand.projections.into_iter().map(|row| [row, exprs_of(&keys)].concat()).collect();
                let expand = Expand { projections, output: [expand.output, keys.clone()].concat() };
                return Ok(Keyed::unordered(plan.then(Node::Expand(expand)), keys));
            }
            Node::Window(list) => plan.then(Node::Window(list.iter().map(|item| partitioned(item, &keys)).collect())),
            Node::Sort { keys: sort_keys, .. } => {
                let values = sort_keys.iter().map(|key| named(&key.expr, "_order")).collect_vec();
                let order = values.iter().zip(&sort_keys).map(|(value, key)| value.column.expr().sorted(key.direction));
                return Ok(Keyed { order: order.collect(), plan: extended(&plan, values), keys });
            }
            Node::GlobalLimit(rows) => return self.ranked(&plan, keys, &order, Comparison::LessOrEqual, rows),
            Node::Offset(rows) => return self.ranked(&plan, keys, &order, Comparison::Greater, rows),
            Node::LocalLimit(_) => plan,
            other => plan.then(other),
        };
        Ok(Keyed { plan, keys, order })
    }

    /// Keeps the rows of each value whose position compares so with `rows`.
    fn ranked(&self, plan: &Plan, keys: Vec<Column>, order: &[SortKey], keep: Comparison, rows: u64) -> Result<Keyed> {
        let (plan, position) = numbered(plan, &keys, order, self.optimizer)?;
        let plan = plan.filter(position.expr().compare(keep, &Expr::of(i32::try_from(rows).unwrap_or(i32::MAX))));
        Ok(Keyed { plan, keys, order: vec![position.expr().sorted(Direction::ASCENDING)] })
    }

    /// A value that has no rows still gets a result, so the groups are joined back to the domain.
    fn global_aggregate(&self, list: &[Named], input: &Plan, keys: Vec<Column>) -> Result<Keyed> {
        let mut steps = Steps::of(&[], list);
        steps.keys = list_of(&keys);
        let values = self.values.with_fresh_ids();
        let condition = Expr::all(all_same(values.output(), &keys));
        let joined = values.join(&steps.grouped(input), JoinType::LeftOuter, condition);
        let restored = keys.iter().zip(values.output()).map(|(key, value)| crate::plans::assigned(key, value.expr()));
        let padded = joined.project(padded_calls(&steps.calls, self.optimizer)?.into_iter().chain(restored).collect());
        Ok(Keyed::unordered(padded.project([steps.results, list_of(&keys)].concat()), keys))
    }

    fn union(&self, arms: &[Plan]) -> Result<Keyed> {
        let arm = |arm: &Plan| self.push(arm).map(|keyed| keyed.plan.select(arm.output().iter().chain(&keyed.keys)));
        let plan = Plan::new(Node::Union, arms.iter().map(arm).collect::<Result<_>>()?);
        let keys = plan.output()[arms[0].output().len()..].to_vec();
        Ok(Keyed::unordered(plan, keys))
    }

    fn join(&self, join: &Join, inputs: [&Plan; 2]) -> Result<Keyed> {
        // The keys of the result come from an input that is never padded, or else from both.
        let whole = never_padded(&join.join_type);
        let main = (0..2).filter(|side| whole[*side]).min_by_key(|side| !inputs[*side].has(Features::OUTER));
        let (mut plans, mut keys) = (Vec::new(), Vec::new());
        for (side, input) in inputs.into_iter().enumerate() {
            let needs_keys = main.is_none_or(|main| main == side) || input.has(Features::OUTER);
            let keyed = if needs_keys { self.push(input)? } else { Keyed::unordered(input.clone(), Vec::new()) };
            plans.push(keyed.plan);
            keys.push(keyed.keys);
        }
        let own = join_conjuncts(join).into_iter().map(|term| self.bind(&term, &keys[main.unwrap_or(0)]));
        let condition = Expr::all(own.chain(all_same(&keys[0], &keys[1])));
        let plan = Plan::new(Node::Join(Join { condition, ..join.clone() }), plans);
        if let Some(main) = main {
            return Ok(Keyed::unordered(plan, keys.swap_remove(main)));
        }
        let either = |(left, right): (&Column, &Column)| {
            let [left_value, right_value] = [left, right].map(|key| key.with_nullable(true).expr());
            Expr::case(vec![left_value.is_null(), right_value, left_value]).alias(left.name.clone())
        };
        let merged = keys[0].iter().zip(&keys[1]).map(either).collect_vec();
        let keys = columns_of(&merged);
        Ok(Keyed::unordered(extended(&plan, merged), keys))
    }
}

/// A window expression whose partitions are split further by `keys`.
fn partitioned(item: &Named, keys: &[Column]) -> Named {
    let (Op::Window(spec), [call, rest @ ..]) = item.expr.parts() else { return item.clone() };
    let spec = WindowSpec { partition_keys: spec.partition_keys + keys.len(), ..WindowSpec::clone(spec) };
    let args = [std::slice::from_ref(call), &exprs_of(keys), rest].concat();
    item.with_expr(Expr::new(Op::Window(Arc::new(spec)), args, item.expr.data_type().clone(), item.expr.nullable()))
}
