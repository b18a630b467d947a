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
    /// For a generator, a struct of its columns, or VOID until its `analyze` method has chosen them.
    pub return_type: DataType,
    pub deterministic: bool,
    /// The keyword of each argument that was passed by name.
    pub keywords: Vec<Option<String>>,
    /// How many of a table function's last arguments are not passed to it, but are the PARTITION BY keys of its TABLE
    /// argument. The input is sorted by them.
    pub partition_keys: usize,
    /// An aggregate whose only argument is the list of its group's rows, which makes it a scalar function.
    pub takes_collected_rows: bool,
}

impl PythonFunction {
    /// An `eval_type` of our own: a scalar call of a table function's `analyze` method.
    pub const ANALYZE: i32 = -1;

    /// Whether it turns a group of rows into one value.
    pub fn is_aggregate(&self) -> bool {
        matches!(self.eval_type, 202 | 203 | 217 | 252..=254) && !self.takes_collected_rows
    }

    /// Whether it makes rows, under a `Generate`.
    ///
    /// - A table function takes its own arguments.
    /// - `mapInPandas` and `mapInArrow` take the input's columns.
    /// - `applyInPandas` and `applyInArrow` take a struct of a group's keys and an array of structs of its rows. For a
    ///   cogroup they take a second array, and either may be NULL.
    pub fn is_generator(&self) -> bool {
        matches!(self.eval_type, 201 | 205..=207 | 209 | 210 | 215 | 216 | 300..=302)
    }
}
