//! The registry, and the contracts of `firesteel_plan::library` over it.

use std::sync::LazyLock;

use firesteel_plan::expr::CastMode;
use firesteel_plan::function::Accumulator;
use firesteel_plan::library::{Evaluator, Program, Scope, Task};
use firesteel_plan::{Callee, DataType, Expr, Field, Function, Library, Result, Settings, Value};
use foldhash::HashMap;

use crate::{FAMILIES, bind, cast, coercion, eval, order};

/// Every built-in function, and the evaluator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Builtins;

fn all_functions() -> impl Iterator<Item = &'static Function> {
    FAMILIES.iter().copied().flatten().copied().flatten()
}

static BY_NAME: LazyLock<HashMap<&'static str, &'static Function>> = LazyLock::new(|| {
    all_functions().flat_map(|function| function.names.iter().map(move |name| (*name, function))).collect()
});

impl Library for Builtins {
    fn find(&self, name: &str, settings: &Settings) -> Option<Callee> {
        let (name, function) = BY_NAME.get_key_value(name).or_else(|| BY_NAME.get_key_value(&*name.to_lowercase()))?;
        Some(Callee { name, ..Callee::new(function, settings) })
    }

    fn functions(&self) -> Vec<&'static Function> {
        all_functions().collect()
    }

    fn arrange(&self, callee: &Callee, positional: Vec<Expr>, named: Vec<(String, Expr)>) -> Result<Vec<Expr>> {
        bind::arrange(callee, positional, named)
    }

    fn bind(&self, callee: Callee, args: Vec<Expr>) -> Result<Expr> {
        bind::bind(callee, args)
    }

    fn cast(&self, input: Expr, to: &DataType, mode: CastMode, settings: &Settings) -> Result<Expr> {
        cast::explicit(input, to, mode, settings)
    }

    fn coerce(&self, input: Expr, to: &DataType, settings: &Settings) -> Result<Expr> {
        Ok(cast::implicit(input, to, settings))
    }

    fn assign(&self, input: Expr, column: &Field, settings: &Settings) -> Result<Expr> {
        cast::assign(input, column, settings)
    }

    fn common_type(&self, types: &[&DataType], settings: &Settings) -> Option<DataType> {
        coercion::wider_common_type(types.iter().copied(), settings)
    }
}

impl Evaluator for Builtins {
    fn compile(&self, expr: &Expr, scope: &Scope) -> Result<Box<dyn Program>> {
        eval::compile(expr, scope)
    }

    fn accumulator(&self, call: &Expr) -> Result<Box<dyn Accumulator>> {
        eval::accumulator(call)
    }

    fn comparison_key(&self, expr: &Expr) -> Expr {
        order::key_expr(expr)
    }

    fn evaluate(&self, expr: &Expr, task: Task) -> Result<Value> {
        eval::evaluate(expr, task)
    }
}
