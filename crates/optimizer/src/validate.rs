//! What must hold of a plan after every rule. Debug builds check it.

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::{Column, DataType, Node, Plan, Tree};

/// Says what is wrong with `after`, which a rule made from `before`.
pub(crate) fn check(before: &Plan, after: &Plan) -> Result<(), String> {
    if !same_layouts(before.output(), after.output()) {
        return Err("its output changed".to_owned());
    }
    // A fault that was there before is not this rule's.
    first_fault(after).filter(|_| first_fault(before).is_none()).map_or(Ok(()), Err)
}

fn same_layouts(a: &[Column], b: &[Column]) -> bool {
    let same = |a: &DataType, b: &DataType| a == b || a.to_arrow() == b.to_arrow();
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(&a.data_type, &b.data_type))
}

fn first_fault(plan: &Plan) -> Option<String> {
    plan.walk().into_iter().find_map(|node| Some(format!("{} in {}", fault(node)?, node.label())))
}

fn fault(plan: &Plan) -> Option<String> {
    let lateral = if let Node::LateralJoin { .. } = plan.node() { plan.subqueries() } else { Vec::new() };
    let available: ColumnSet = plan.inputs().iter().chain(lateral).flat_map(Plan::output).map(|c| c.id).collect();
    let mut read = plan.node().exprs().into_iter().flat_map(|expr| expr.columns());
    if let Some(missing) = read.find(|column| !available.contains(&column.id)) {
        return Some(format!("no input has {missing}"));
    }
    match plan.parts() {
        (Node::Union, [first, rest @ ..]) if !rest.iter().all(|arm| same_layouts(first.output(), arm.output())) => {
            Some("the inputs have different types".to_owned())
        }
        (Node::Join(_), [left, right]) => {
            let left = left.output_set();
            right.output().iter().find(|column| left.contains(&column.id)).map(|both| format!("both sides have {both}"))
        }
        _ => None,
    }
}
