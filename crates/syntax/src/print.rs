//! The unresolved tree in Spark's notation.

use firesteel_plan::Tree;

use crate::Query;

impl Tree for Query {
    fn label(&self) -> String {
        format!("{:?}", self.step())
    }

    fn children(&self) -> Vec<&Self> {
        self.inputs().iter().collect()
    }
}
