//! Lateral joins.

use firesteel_plan::logical::JoinType;
use firesteel_plan::{Error, Expr, Node, Plan, Result, deep};

use super::{Bindings, Outer, rewrite_node};
use crate::plans::{filtered, is_inner, list_of};

pub(super) fn join(outer: &mut Outer, lateral: &Expr, join_type: &JoinType, condition: Option<&Expr>) -> Result<Plan> {
    let (subquery, _, values) =
        lateral.as_subquery().ok_or_else(|| Error::internal("a lateral join has no subquery"))?;
    let bindings = Bindings { params: &subquery.params, values };
    let may_drop_rows = is_inner(join_type);
    let grafted = graft(&subquery.plan, &outer.plan, &bindings, may_drop_rows);
    let joined = match grafted.filter(|_| may_drop_rows || condition.is_none()) {
        Some(grafted) => filtered(&grafted, condition.cloned()),
        None => {
            let (right, conditions) = outer.decorrelate(&subquery.plan, &bindings)?;
            outer.plan.join(&right, join_type.clone(), Expr::all(conditions.into_iter().chain(condition.cloned())))
        }
    };
    rewrite_node(&joined, outer.optimizer)
}

/// A subquery that reads no table needs no join: its operators run on the outer rows themselves.
fn graft(plan: &Plan, outer: &Plan, bindings: &Bindings, may_drop_rows: bool) -> Option<Plan> {
    let runs_per_row = match plan.node() {
        Node::OneRow => return Some(outer.clone()),
        Node::Project(_) => true,
        Node::Generate(generate) => may_drop_rows || generate.outer,
        Node::Filter(_) => may_drop_rows,
        _ => false,
    };
    let input = runs_per_row.then(|| deep(|| graft(&plan.inputs()[0], outer, bindings, may_drop_rows)))??;
    Some(match plan.node().map_exprs(&mut |expr| bindings.apply(expr)) {
        Node::Project(list) => input.project([list_of(outer.output()), list].concat()),
        node => input.then(node),
    })
}
