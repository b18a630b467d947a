//! Rules for generators.

use firesteel_plan::expr::Comparison;
use firesteel_plan::{Expr, Node, Plan, Result};

use crate::Optimizer;

/// Drops early the rows that would generate nothing.
///
/// Under `explode(a)`, the input gains `size(a) > 0 AND isnotnull(a)`, which can then be pushed down.
pub fn infer_filters(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    plan.try_rewrite_up(&mut |plan| {
        let (Node::Generate(generate), [input]) = plan.parts() else { return Ok(None) };
        let args = ["explode", "posexplode", "inline"].iter().find_map(|name| generate.generator.args_of(name));
        // Anything but a column would be computed twice.
        let Some([collection]) = args.filter(|args| !generate.outer && args[0].as_column().is_some()) else {
            return Ok(None);
        };
        let has_items = optimizer.call("size", vec![collection.clone()])?.compare(Comparison::Greater, &Expr::of(0));
        Ok(Some(plan.with_inputs(vec![input.filter(has_items.and(&collection.is_not_null()))])))
    })
}
