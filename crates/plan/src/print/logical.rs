//! The lines of resolved plans.

use std::fmt;

use super::Tree;
use crate::Plan;

impl Tree for Plan {
    fn label(&self) -> String {
        format!("{:?}", self.node())
    }

    fn children(&self) -> Vec<&Self> {
        self.inputs().iter().collect()
    }

    fn inner_trees(&self) -> Vec<&Self> {
        self.subqueries()
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.tree_string())
    }
}
