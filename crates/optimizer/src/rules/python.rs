//! Aggregates that are written in Python.

use std::sync::Arc;

use firesteel_plan::expr::Features;
use firesteel_plan::python::PythonFunction;
use firesteel_plan::{Expr, Named, Node, Op, Plan, Result};

use crate::Optimizer;
use crate::plans::list_of;

/// Gathers each group's rows first, which makes a Python aggregate a scalar function of them.
///
/// `f(a, b)` becomes `f(collect_list(struct(a, b)))`, in an aggregate or over a window.
pub fn collect_rows(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    if !plan.has(Features::PYTHON) {
        return Ok(plan.clone());
    }
    plan.try_rewrite_up(&mut |plan| match plan.parts() {
        (Node::Aggregate { .. }, _) => plan.try_map_exprs(&mut |expr| in_aggregate(expr, optimizer)).map(Some),
        (Node::Window(list), [input]) if list.iter().any(|item| is_python_aggregate(&item.expr.args()[0])) => {
            in_window(list, input, optimizer).map(Some)
        }
        _ => Ok(None),
    })
}

fn is_python_aggregate(expr: &Expr) -> bool {
    matches!(expr.op(), Op::Python(function) if function.is_aggregate())
}

fn in_aggregate(expr: &Expr, optimizer: &Optimizer) -> Result<Expr> {
    if is_python_aggregate(expr) {
        return Ok(over_rows(expr, collected(expr, optimizer)?));
    }
    expr.try_map_args(&mut |arg| in_aggregate(arg, optimizer))
}

fn in_window(list: &[Named], input: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    let (mut windows, mut results) = (Vec::new(), list_of(input.output()));
    for item in list {
        match item.expr.args() {
            [call, keys @ ..] if is_python_aggregate(call) => {
                let rows = collected(call, optimizer)?;
                let data_type = rows.data_type().clone();
                let window =
                    Expr::new(item.expr.op().clone(), [&[rows], keys].concat(), data_type, false).alias("rows");
                results.push(item.with_expr(over_rows(call, window.column.expr())));
                windows.push(window);
            }
            _ => {
                results.push(Named::from(&item.column));
                windows.push(item.clone());
            }
        }
    }
    Ok(input.then(Node::Window(windows)).project(results))
}

fn collected(call: &Expr, optimizer: &Optimizer) -> Result<Expr> {
    optimizer.call("collect_list", vec![optimizer.call("struct", call.args().to_vec())?])
}

fn over_rows(call: &Expr, rows: Expr) -> Expr {
    let Op::Python(function) = call.op() else { return call.clone() };
    let function = PythonFunction { takes_collected_rows: true, ..PythonFunction::clone(function) };
    Expr::new(Op::Python(Arc::new(function)), vec![rows], call.data_type().clone(), call.nullable())
}
