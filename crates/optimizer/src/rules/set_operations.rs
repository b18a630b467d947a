//! DISTINCT, INTERSECT, EXCEPT and UNION.

use firesteel_plan::logical::{Generate, JoinType};
use firesteel_plan::{Column, DataType, Expr, Named, Node, Plan, Result};

use crate::Optimizer;
use crate::aggregates::{at_least_one, rebuilt};
use crate::plans::{assigned, exprs_of, extended, list_of};
use crate::predicates::all_same;

/// Expresses the operators that the executor lacks as aggregates and joins.
pub fn replace(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    plan.try_rewrite_up(&mut |plan| {
        Ok(Some(match plan.parts() {
            (Node::Distinct, [input]) => distinct(input),
            (Node::Deduplicate(keys), [input]) => first_of_each(input, keys, optimizer)?,
            (Node::Intersect { all }, [left, right]) => compared(left, right, JoinType::LeftSemi, *all, optimizer)?,
            (Node::Except { all }, [left, right]) => compared(left, right, JoinType::LeftAnti, *all, optimizer)?,
            _ => return Ok(None),
        }))
    })
}

pub fn distinct(plan: &Plan) -> Plan {
    plan.aggregate(at_least_one(exprs_of(plan.output())), list_of(plan.output()))
}

fn first_of_each(input: &Plan, keys: &[Expr], optimizer: &Optimizer) -> Result<Plan> {
    let item = |column: &Column| match keys.contains(&column.expr()) {
        true => Ok(Named::from(column)),
        false => Ok(assigned(column, optimizer.call("first", vec![column.expr()])?)),
    };
    Ok(input.aggregate(at_least_one(keys.to_vec()), input.output().iter().map(item).collect::<Result<_>>()?))
}

/// `join_type` is semi for INTERSECT and anti for EXCEPT.
fn compared(left: &Plan, right: &Plan, join_type: JoinType, all: bool, optimizer: &Optimizer) -> Result<Plan> {
    if all {
        return counted(left, right, join_type == JoinType::LeftSemi, optimizer);
    }
    let left_columns = left.output_set();
    let overlaps = right.output().iter().any(|column| left_columns.contains(&column.id));
    let right = if overlaps { right.with_fresh_ids() } else { right.clone() };
    Ok(distinct(&left.join(&right, join_type, Expr::all(all_same(left.output(), right.output())))))
}

/// Counts the copies of each row on either side, and repeats it as often as they have in common, or as are left over.
fn counted(left: &Plan, right: &Plan, in_common: bool, optimizer: &Optimizer) -> Result<Plan> {
    let marked = |side: &Plan, is_left: bool| extended(side, [Expr::of(is_left).alias("is_left")]);
    let both = Plan::new(Node::Union, vec![marked(left, true), marked(right, false)]);
    let (columns, mark) = both.output().split_at(left.output().len());
    let count = optimizer.call("count", vec![Expr::of(1)])?;
    let counts =
        [mark[0].expr(), mark[0].expr().negated()].map(|side| rebuilt(&count, count.args().to_vec(), Some(side)));
    let copies = optimizer.call(if in_common { "least" } else { "-" }, counts.to_vec())?.alias("copies");
    let times = optimizer.library.coerce(copies.column.expr(), &DataType::Int, optimizer.settings)?;
    let generator = optimizer.call("explode", vec![optimizer.call("array_repeat", vec![Expr::of(true), times])?])?;
    let output = vec![Column::fresh("copy", DataType::Boolean, false)];
    let repeat = Generate { generator, outer: false, qualifier: None, unrequired: Vec::new(), output };
    let grouped = both.aggregate(at_least_one(exprs_of(columns)), [list_of(columns), vec![copies]].concat());
    Ok(grouped.then(Node::Generate(repeat)).select(columns))
}

/// Flattens nested unions.
pub fn combine_unions(plan: &Plan) -> Option<Plan> {
    let (Node::Union, arms) = plan.parts() else { return None };
    let is_union = |arm: &Plan| matches!(arm.node(), Node::Union);
    arms.iter().find(|arm| is_union(arm))?;
    let flat = arms.iter().flat_map(|arm| if is_union(arm) { arm.inputs() } else { std::slice::from_ref(arm) });
    Some(plan.with_inputs(flat.cloned().collect()))
}
