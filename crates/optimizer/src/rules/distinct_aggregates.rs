//! Expresses DISTINCT calls as one aggregate that removes the repeats and another above it.

use firesteel_plan::expr::{ColumnMap, Comparison};
use firesteel_plan::logical::Expand;
use firesteel_plan::{Column, DataType, Expr, Named, Node, Plan, Result};
use itertools::Itertools;

use crate::Optimizer;
use crate::aggregates::{InParts, Steps, at_least_one, calls_in, is_distinct, or_value_of_no_rows, rebuilt};
use crate::plans::{columns_of, exprs_of, extended, list_of, named};

pub fn rewrite(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    plan.try_rewrite_up(&mut |plan| {
        let (Node::Aggregate { grouping, list }, [input]) = plan.parts() else { return Ok(None) };
        if !calls_in(list).into_iter().any(is_distinct) {
            return Ok(None);
        }
        let steps = Steps::of(grouping, list);
        let input = extended(input, steps.keys.clone());
        let (distinct, plain): (Vec<&Named>, Vec<&Named>) =
            steps.calls.iter().partition(|call| is_distinct(&call.expr));
        let calls = Calls { keys: columns_of(&steps.keys), distinct, plain };
        let (inner, values) = match calls.in_one_grouping(&input, optimizer) {
            Some(rewritten) => rewritten,
            None => calls.over_copies(&input, optimizer)?,
        };
        let list = steps.results.iter().map(|item| item.with_expr(item.expr.substitute(&values)));
        Ok(Some(inner.aggregate(exprs_of(&calls.keys), list.collect())))
    })
}

struct Calls<'a> {
    keys: Vec<Column>,
    distinct: Vec<&'a Named>,
    plain: Vec<&'a Named>,
}

/// The inner aggregate, and what gives each call's value from it.
type Rewritten = (Plan, ColumnMap<Expr>);

impl Calls<'_> {
    /// If all DISTINCT calls read the same values, and the others can be merged from parts, it is enough to group
    /// by those values as well.
    fn in_one_grouping(&self, input: &Plan, optimizer: &Optimizer) -> Option<Rewritten> {
        let operands = self.distinct.iter().map(|call| operands(&call.expr)).all_equal_value().ok()?;
        let InParts { parts, merged: mut values } = InParts::of(self.plain.iter().copied(), optimizer)?;
        let operands = operands.iter().map(|operand| named(operand, "_distinct")).collect_vec();
        let over = |call: &&Named| (call.column.id, over_operands(&call.expr, &operands, None));
        values.extend(self.distinct.iter().map(over));
        let keys = self.keys.iter().cloned().chain(columns_of(&operands)).unique().collect_vec();
        let list = [list_of(&keys), parts].concat();
        Some((extended(input, operands).aggregate(at_least_one(exprs_of(&keys)), list), values))
    }

    /// Makes a copy of each row for each set of DISTINCT values, and one more for the other calls.
    fn over_copies(&self, input: &Plan, optimizer: &Optimizer) -> Result<Rewritten> {
        let sets = self.distinct.iter().map(|call| operands(&call.expr)).unique().collect_vec();
        let slot = |operand: &Expr| Named {
            expr: operand.clone(),
            column: Column::fresh("_distinct", operand.data_type().clone(), true),
        };
        let slots = sets.iter().flatten().unique().map(slot).collect_vec();
        let copy = Column::fresh("gid", DataType::Int, false);
        let is_copy = |number: usize| copy.expr().compare(Comparison::Equal, &Expr::of(number as i32));
        let carried = self.keys.iter().chain(self.plain.iter().flat_map(|call| call.expr.columns()));
        let carried = carried.unique().cloned().collect_vec();

        let projection = |number: usize| {
            let value = |slot: &Named| match sets.get(number).is_some_and(|set| set.contains(&slot.expr)) {
                true => slot.expr.clone(),
                false => Expr::null(slot.column.data_type.clone()),
            };
            [exprs_of(&carried), slots.iter().map(value).collect(), vec![Expr::of(number as i32)]].concat()
        };
        let projections = (0..sets.len() + usize::from(!self.plain.is_empty())).map(projection).collect();
        let added = [columns_of(&slots), vec![copy.clone()]].concat();
        let copies = input.then(Node::Expand(Expand { projections, output: [carried, added.clone()].concat() }));

        let keys = [self.keys.clone(), added].concat();
        let (mut list, mut values) = (list_of(&keys), ColumnMap::default());
        for call in &self.distinct {
            let number = sets.iter().position(|set| *set == operands(&call.expr)).unwrap_or_default();
            values.insert(call.column.id, over_operands(&call.expr, &slots, Some(is_copy(number))));
        }
        for call in &self.plain {
            let condition = Expr::all([is_copy(sets.len())].into_iter().chain(call.expr.aggregate_filter().cloned()));
            let part = rebuilt(&call.expr, arguments(&call.expr).to_vec(), condition).alias(call.column.name.clone());
            let first = optimizer.call("first", vec![part.column.with_nullable(true).expr()])?;
            let first = rebuilt(&first, first.args().to_vec(), Some(is_copy(sets.len())));
            values.insert(call.column.id, or_value_of_no_rows(&call.expr, first, optimizer)?);
            list.push(part);
        }
        Ok((copies.aggregate(exprs_of(&keys), list), values))
    }
}

fn arguments(call: &Expr) -> &[Expr] {
    call.as_call().map_or(call.args(), |call| call.args)
}

/// The values whose distinct combinations a call sees.
fn operands(call: &Expr) -> Vec<Expr> {
    let varying = arguments(call).iter().filter(|argument| !argument.is_constant());
    let passes = call.aggregate_filter().cloned();
    varying.cloned().chain(passes).unique().collect()
}

/// `call` without DISTINCT, reading the columns that hold its operands.
fn over_operands(call: &Expr, operands: &[Named], condition: Option<Expr>) -> Expr {
    let column = |operand: &Expr| operands.iter().find(|held| held.expr == *operand).map(|held| held.column.expr());
    let argument =
        |argument: &Expr| column(argument).filter(|_| !argument.is_constant()).unwrap_or_else(|| argument.clone());
    let filter = Expr::all(condition.into_iter().chain(call.aggregate_filter().and_then(column)));
    rebuilt(call, arguments(call).iter().map(argument).collect(), filter)
}
