//! DISTINCT, INTERSECT, EXCEPT and UNION.

use firesteel_plan::logical::JoinType;
use firesteel_plan::{Column, Expr, Named, Node, Plan, Result};

use crate::Optimizer;
use crate::aggregates::at_least_one;
use crate::plans::{assigned, exprs_of, list_of, numbered};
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

/// With `all`, the copies of a row are numbered, so that the nth on the left matches only the nth on the right.
fn compared(left: &Plan, right: &Plan, join_type: JoinType, all: bool, optimizer: &Optimizer) -> Result<Plan> {
    let left_columns = left.output_set();
    let overlaps = right.output().iter().any(|column| left_columns.contains(&column.id));
    let right = if overlaps { right.with_fresh_ids() } else { right.clone() };
    let join =
        |left: &Plan, right: &Plan| left.join(right, join_type, Expr::all(all_same(left.output(), right.output())));
    if !all {
        return Ok(distinct(&join(left, &right)));
    }
    let copies = |side: &Plan| numbered(side, side.output(), &[], optimizer).map(|(plan, _)| plan);
    Ok(join(&copies(left)?, &copies(&right)?).select(left.output()))
}

/// Flattens nested unions.
pub fn combine_unions(plan: &Plan) -> Option<Plan> {
    let (Node::Union, arms) = plan.parts() else { return None };
    let is_union = |arm: &Plan| matches!(arm.node(), Node::Union);
    arms.iter().find(|arm| is_union(arm))?;
    let flat = arms.iter().flat_map(|arm| if is_union(arm) { arm.inputs() } else { std::slice::from_ref(arm) });
    Some(plan.with_inputs(flat.cloned().collect()))
}
