//! Removes sorts that have no effect on the result.

use firesteel_plan::{Node, Plan, SortKey, deep};
use itertools::Itertools;

use crate::aggregates::{calls_in, ignores_order};
use crate::plans::{is_deterministic, max_rows};

/// Drops constant and repeated keys, a sort of one row, and a sort below an operator that ignores order.
pub fn eliminate(plan: &Plan) -> Option<Plan> {
    let ignores_input_order = match plan.parts() {
        (Node::Sort { keys, global }, [input]) => {
            let useful = keys.iter().filter(|key| key.expr.as_literal().is_none()).unique_by(|key| &key.expr);
            let useful: Vec<SortKey> = useful.cloned().collect();
            if useful.is_empty() || max_rows(input).is_some_and(|rows| rows <= 1) {
                return Some(input.clone());
            }
            if useful.len() < keys.len() {
                return Some(input.then(Node::Sort { keys: useful, global: *global }));
            }
            // A global sort below a local one decides which rows share a partition.
            *global
        }
        (Node::Join(_), _) => true,
        (Node::Aggregate { list, .. }, _) => calls_in(list).into_iter().all(ignores_order),
        _ => false,
    };
    if !ignores_input_order || !is_deterministic(plan) {
        return None;
    }
    Some(plan.map_inputs(&mut |input| unsorted(input).unwrap_or_else(|| input.clone()))).filter(|new| !new.is(plan))
}

fn unsorted(plan: &Plan) -> Option<Plan> {
    match plan.parts() {
        (Node::Sort { .. }, [input]) => Some(input.clone()),
        (Node::Project(_) | Node::Filter(_), [input]) if is_deterministic(plan) => {
            Some(plan.with_inputs(vec![deep(|| unsorted(input))?]))
        }
        _ => None,
    }
}
