//! The evaluator: compiles an expression into a program over batches.

use firesteel_plan::function::Accumulator;
use firesteel_plan::library::{Program, Scope, Task};
use firesteel_plan::{Batch, Error, Expr, Result, Value};

/// To run a lambda, compile its body in a scope that holds the lambda's parameters.
pub fn compile(_expr: &Expr, _scope: &Scope) -> Result<Box<dyn Program>> {
    Err(Error::not_built("evaluation"))
}

pub fn accumulator(_call: &Expr) -> Result<Box<dyn Accumulator>> {
    Err(Error::not_built("evaluation"))
}

/// The value of an expression that reads no column.
pub fn evaluate(expr: &Expr, task: Task) -> Result<Value> {
    if let Some(value) = expr.as_literal() {
        return Ok(value.clone());
    }
    let result = compile(expr, &Scope { columns: &[], task })?.run(&Batch::one_row())?;
    Ok(Value::from_array(&result.array, 0, expr.data_type()))
}

/// The value of `expr` if it is a constant.
pub fn constant(expr: &Expr) -> Result<Option<Value>> {
    expr.is_constant().then(|| evaluate(expr, Task::now())).transpose()
}
