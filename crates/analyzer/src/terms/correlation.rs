//! Where a subquery may use the columns of the outer query. These are Spark's limits.

use firesteel_plan::expr::Features;

use firesteel_plan::{Column, Node, Op, Plan, Result, Tree, deep};
use itertools::Itertools;

use crate::checks::{drives_join, quoted_list, unsupported_subquery};

/// Each use of an outer column in `plan`, from the root down.
pub fn outer_columns(plan: &Plan) -> Vec<&Column> {
    let (mut found, mut pending) = (Vec::new(), vec![plan]);
    while let Some(plan) = pending.pop() {
        for expr in plan.node().exprs() {
            expr.visit(&mut |part| {
                found.extend(if let Op::Outer(column) = part.op() { Some(column) } else { None });
                part.has(Features::OUTER)
            });
        }
        pending.extend(plan.inputs().iter().rev().filter(|input| input.has(Features::OUTER)));
    }
    found
}

pub fn check_correlation(plan: &Plan) -> Result<()> {
    let correlated = plan.node().exprs().into_iter().filter(|expr| expr.has(Features::OUTER)).collect_vec();
    if !correlated.is_empty() && !hosts_outer_columns(plan) {
        let exprs = quoted_list(correlated);
        let problem = format_args!("outer columns cannot be grouped, aggregated or sorted by, as in {exprs}");
        return Err(unsupported_subquery("CORRELATED_REFERENCE", problem).with("sqlExprs", &exprs));
    }
    for (at, input) in plan.inputs().iter().enumerate().filter(|(_, input)| input.has(Features::OUTER)) {
        if !passes_correlation(plan.node(), at) {
            return Err(unsupported_subquery(
                "ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED",
                "outer columns cannot be used beneath grouping sets, a sample or the padded side of a join",
            )
            .with("treeNode", input.tree_string()));
        }
        deep(|| check_correlation(input))?;
    }
    Ok(())
}

fn hosts_outer_columns(plan: &Plan) -> bool {
    match plan.parts() {
        (Node::Generate(_), [input]) => input.output().is_empty(),
        (node, _) => {
            !matches!(node, Node::Aggregate { .. } | Node::Window(_) | Node::Sort { .. } | Node::Repartition(_))
        }
    }
}

/// Whether the input at this position may be correlated.
fn passes_correlation(node: &Node, input: usize) -> bool {
    match node {
        Node::Join(join) => drives_join(&join.join_type, input),
        Node::Expand(_) | Node::Sample(_) => false,
        _ => true,
    }
}
