//! Puts a literal wherever a column that was defined as that literal is read.

use firesteel_plan::expr::{ColumnMap, ColumnSet};
use firesteel_plan::{Expr, Node, Plan, Result};

use crate::Optimizer;
use crate::plans::never_padded;

/// `Filter(a > n, Project([a, 1 AS n], x))` becomes `Filter(a > 1, ...)`.
pub fn propagate(plan: &Plan, _: &Optimizer) -> Result<Plan> {
    Ok(with_literals(plan).0)
}

/// The plan, and the value of each of its columns that has only one.
fn with_literals(plan: &Plan) -> (Plan, ColumnMap<Expr>) {
    let mut below = Vec::new();
    let plan = plan.map_inputs(&mut |input| {
        let (input, literals) = with_literals(input);
        below.push(literals);
        input
    });
    let known: ColumnMap<Expr> = below.iter().flatten().map(|(id, value)| (*id, value.clone())).collect();
    // Rows that are spread by a literal would be spread by nothing once it is dropped.
    let substitutes = !known.is_empty() && !matches!(plan.node(), Node::Repartition(_));
    let plan = if substitutes { plan.map_exprs(&mut |expr| expr.substitute(&known)) } else { plan };
    let literals = match plan.node() {
        Node::Project(list) | Node::Aggregate { list, .. } => {
            let defined = list.iter().filter(|item| item.expr.as_literal().is_some());
            defined.map(|item| (item.column.id, item.expr.clone())).collect()
        }
        Node::Join(join) if !known.is_empty() => {
            let whole = plan.inputs().iter().zip(never_padded(&join.join_type)).filter(|(_, is_whole)| *is_whole);
            let columns: ColumnSet = whole.flat_map(|(input, _)| input.output()).map(|column| column.id).collect();
            known.into_iter().filter(|(id, _)| columns.contains(id)).collect()
        }
        Node::Union | Node::Expand(_) | Node::UnionLoop(_) | Node::CteDef(_) => ColumnMap::default(),
        _ => known,
    };
    (plan, literals)
}
