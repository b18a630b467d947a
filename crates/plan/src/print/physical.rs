//! The lines of physical plans.

use super::Tree;
use crate::PhysicalPlan;

impl Tree for PhysicalPlan {
    fn label(&self) -> String {
        format!("{:?}", self.operator)
    }

    fn children(&self) -> Vec<&Self> {
        self.inputs.iter().collect()
    }

    fn inner_trees(&self) -> Vec<&Self> {
        self.subqueries.iter().map(|(_, plan)| plan).collect()
    }
}
