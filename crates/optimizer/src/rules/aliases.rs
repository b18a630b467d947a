//! Removes aliases that only give a column another id.

use firesteel_plan::expr::{ColumnMap, ColumnSet};
use firesteel_plan::{Expr, Named, Node, Plan, Result};

use itertools::Itertools;

use crate::Optimizer;
use crate::plans::definitions;

/// Lets one column keep one id all the way up, so that projections that did nothing else can go.
///
/// `Project [a#1 AS a#2]` becomes `Project [a#1]`, and everything above reads `a#1`.
pub fn remove_redundant(plan: &Plan, _: &Optimizer) -> Result<Plan> {
    Ok(without_aliases(plan, &mut ColumnMap::default()))
}

/// Adds to `replaced` what now stands for each output column that is gone.
fn without_aliases(plan: &Plan, replaced: &mut ColumnMap<Expr>) -> Plan {
    let mut below = ColumnMap::default();
    let result = plan.map_inputs(&mut |input| without_aliases(input, &mut below));
    let result = if below.is_empty() { result } else { result.map_exprs(&mut |expr| follow(expr, &below)) };
    let result = match result.parts() {
        (Node::Project(list), [input]) => unaliased(list).map(|list| input.project(list)),
        (Node::Aggregate { grouping, list }, [input]) => {
            unaliased(list).map(|list| input.aggregate(grouping.clone(), list))
        }
        (Node::Expand(_), [input]) => from_sources(&result, input),
        _ => None,
    }
    .unwrap_or(result);
    if !result.is(plan) {
        let moved = plan.output().iter().zip(result.output()).filter(|(old, new)| old != new);
        replaced.extend(moved.map(|(old, new)| (old.id, new.expr())));
    }
    result
}

/// Makes `expand` read each key itself instead of the copy that analysis puts beside it.
fn from_sources(expand: &Plan, input: &Plan) -> Option<Plan> {
    let Node::Project(list) = input.node() else { return None };
    let is_copy =
        |item: &Named| item.is_alias() && item.expr.as_column().is_some_and(|source| list.contains(&source.into()));
    let (copied, others): (Vec<Named>, Vec<Named>) = list.iter().cloned().partition(is_copy);
    copied.first()?;
    // The keys come last, in their own order, as in Spark.
    let keys: Vec<Named> = copied.iter().filter_map(|copy| copy.expr.as_column()).map(Named::from).unique().collect();
    let list = others.into_iter().filter(|item| !keys.contains(item)).chain(keys.clone()).collect();
    Some(
        expand
            .map_exprs(&mut |expr| expr.substitute(&definitions(&copied)))
            .with_inputs(vec![input.inputs()[0].project(list)]),
    )
}

/// Keeps each reference's nullability, which an outer join in between may have changed.
fn follow(expr: &Expr, replaced: &ColumnMap<Expr>) -> Expr {
    expr.replace(&mut |part| {
        let new = replaced.get(&part.as_column()?.id)?;
        Some(new.with_nullable(new.nullable() || part.nullable()))
    })
}

fn unaliased(list: &[Named]) -> Option<Vec<Named>> {
    let is_redundant =
        |item: &Named| item.is_alias() && item.expr.as_column().is_some_and(|c| c.name == item.column.name);
    list.iter().find(|item| is_redundant(item))?;
    // Two columns of a union must not end up with one id.
    let mut taken: ColumnSet = list.iter().map(|item| item.column.id).collect();
    let item = |item: &Named| match item.expr.as_column() {
        Some(column) if is_redundant(item) && taken.insert(column.id) => Named::from(column),
        _ => item.clone(),
    };
    Some(list.iter().map(item).collect::<Vec<_>>()).filter(|new| new != list)
}
