//! Python functions as plans hold them.

use std::sync::Arc;

use crate::DataType;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PythonFunction {
    pub name: String,
    /// PySpark's `PythonEvalType`: how rows are handed to the function.
    pub eval_type: i32,
    /// The pickled function and its type, as the client sent them.
    pub command: Arc<[u8]>,
    pub return_type: DataType,
    pub deterministic: bool,
    /// The keyword of each argument that was passed by name.
    pub keywords: Vec<Option<String>>,
}

impl PythonFunction {
    /// Whether it turns a group of rows into one value.
    pub fn is_aggregate(&self) -> bool {
        const GROUPED_AGG_PANDAS: i32 = 202;
        const GROUPED_AGG_ARROW: i32 = 252;
        matches!(self.eval_type, GROUPED_AGG_PANDAS | GROUPED_AGG_ARROW)
    }
}
