//! The contracts through which the analyzer, the optimizer and the operators reach functions and casts.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::expr::CastMode;
use crate::function::Accumulator;
use crate::{Batch, Callee, ColumnId, DataType, Error, Expr, Function, Result, Settings, Value, Vector};

/// Finds functions and builds checked expressions.
pub trait Library: Evaluator {
    /// The function with this name in any case. Operators go by their symbols, and the other forms by `and`, `or`,
    /// `not`, `in`, `between`, `like`, `isnull`, `when` (CASE, with [`crate::Op::Case`]'s arguments) and so on.
    fn find(&self, name: &str, settings: &Settings) -> Option<Callee>;

    fn functions(&self) -> Vec<&'static Function>;

    /// Puts positional and `name => value` arguments in the order of the parameters.
    fn arrange(&self, callee: &Callee, positional: Vec<Expr>, named: Vec<(String, Expr)>) -> Result<Vec<Expr>>;

    /// Checks and coerces the arguments, and types the call.
    fn bind(&self, callee: Callee, args: Vec<Expr>) -> Result<Expr>;

    /// A cast that the user wrote; an error if the types do not allow it.
    fn cast(&self, input: Expr, to: &DataType, mode: CastMode, settings: &Settings) -> Result<Expr>;

    /// An implicit cast, or `input` itself if it has the type already.
    fn coerce(&self, input: Expr, to: &DataType, settings: &Settings) -> Result<Expr>;

    /// Converts a value to be stored in `column`, by the store assignment policy and CHAR and VARCHAR's rules.
    fn assign(&self, input: Expr, column: &crate::Field, settings: &Settings) -> Result<Expr>;

    /// The type that a UNION of these gives.
    fn common_type(&self, types: &[&DataType], settings: &Settings) -> Option<DataType>;

    /// Binds a built-in function by name.
    fn call(&self, name: &str, args: Vec<Expr>, settings: &Settings) -> Result<Expr> {
        self.bind(self.find(name, settings).ok_or_else(|| Error::not_built(format_args!("the function {name}")))?, args)
    }
}

/// The one implementation of what expressions mean.
pub trait Evaluator: Send + Sync {
    fn compile(&self, expr: &Expr, scope: &Scope) -> Result<Box<dyn Program>>;

    /// A fresh state for an aggregate call.
    fn accumulator(&self, call: &Expr) -> Result<Box<dyn Accumulator>>;

    /// An expression of a flat type whose stored values are equal and ordered exactly when those of `expr` are in
    /// SQL. It is `expr` itself unless floats, collations or nested types are involved.
    fn comparison_key(&self, expr: &Expr) -> Expr;

    /// The value of an expression that reads no column.
    fn evaluate(&self, expr: &Expr, task: Task) -> Result<Value>;
}

/// A compiled expression, for one task. It may keep state from batch to batch.
pub trait Program: Send {
    fn run(&mut self, batch: &Batch) -> Result<Vector>;
}

impl<F: FnMut(&Batch) -> Result<Vector> + Send> Program for F {
    fn run(&mut self, batch: &Batch) -> Result<Vector> {
        self(batch)
    }
}

/// Where an expression will run.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The columns of the batches that it will be given.
    pub columns: &'a [ColumnId],
    pub task: Task,
}

#[derive(Clone, Copy, Debug)]
pub struct Task {
    pub partition: usize,
    /// When the query started: the value of `current_timestamp()`.
    pub query_micros: i64,
}

impl Task {
    /// The first partition of a query that starts now.
    pub fn now() -> Self {
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { partition: 0, query_micros: since_epoch.as_micros() as i64 }
    }
}
