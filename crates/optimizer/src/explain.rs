//! The text of EXPLAIN.

use firesteel_plan::{PhysicalPlan, Plan, Result, Tree};

use crate::Optimizer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Simple,
    Extended,
    Formatted,
    Cost,
    /// Each rule that fired, with the difference that it made, and the join orders that were weighed.
    Rules,
}

/// A query at each stage.
pub struct Stages<'a> {
    /// The unresolved plan, printed. Only [`ExplainMode::Extended`] reads it.
    pub parsed: &'a str,
    pub analyzed: &'a Plan,
    pub optimized: &'a Plan,
    pub physical: &'a PhysicalPlan,
}

impl Optimizer<'_> {
    pub fn explain(&self, _mode: ExplainMode, stages: &Stages) -> Result<String> {
        Ok(format!("== Physical Plan ==\n{}", stages.physical.tree_string()))
    }
}
