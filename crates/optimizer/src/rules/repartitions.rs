//! Rules for the repartitioning that users ask for.

use firesteel_plan::logical::Partitioning;
use firesteel_plan::{Node, Plan};

/// Moves rows once instead of twice.
///
/// A repartition replaces the one just below it, and a coalesce to no fewer partitions than there are does nothing.
pub fn collapse(plan: &Plan) -> Option<Plan> {
    let [input] = plan.inputs() else { return None };
    match (plan.node(), input.node()) {
        (Node::Repartition(_), Node::Repartition(_) | Node::Coalesce(_)) => {
            Some(plan.with_inputs(input.inputs().to_vec()))
        }
        (Node::Coalesce(upper), Node::Coalesce(lower)) => {
            Some(input.inputs()[0].then(Node::Coalesce(*upper.min(lower))))
        }
        (Node::Coalesce(upper), Node::Repartition(Partitioning::RoundRobin(Some(lower)))) if upper >= lower => {
            Some(input.clone())
        }
        _ => None,
    }
}
