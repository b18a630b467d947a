//! The evaluator: compiles an expression into a program over batches.
//!
//! A program fails only for rows that it is run on. So a constant that cannot be folded, or a kernel that cannot be
//! prepared, becomes a program that fails when a row reaches it.

pub(crate) mod branch;
pub(crate) mod compare;
pub(crate) mod conditional;
mod membership;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, new_empty_array};
use arrow::compute::{is_not_null, is_null};
use firesteel_plan::backend::Cancel;
use firesteel_plan::expr::Comparison;
use firesteel_plan::function::{Accumulator, Kernel, ScalarKernel};
use firesteel_plan::library::{Program, Scope, Task};
use firesteel_plan::{Batch, Call, Column, ColumnId, DataType, Error, Expr, Op, Result, Value, Vector, deep};

use crate::cast::nested::with_parent_nulls;
use crate::cast::{self, Conversion};
use crate::rows::valid_rows;

/// To run a lambda, compile its body in a scope that holds the lambda's parameters.
pub fn compile(expr: &Expr, scope: &Scope) -> Result<Box<dyn Program>> {
    if !expr.is_constant() {
        return deep(|| compile_node(expr, scope));
    }
    Ok(match constant_array(expr, scope.task) {
        Ok(array) => Box::new(move |_: &Batch| Ok(Vector::scalar(array.clone()))),
        Err(error) => failing(error, expr.data_type()),
    })
}

/// A fresh state for an aggregate call.
pub fn accumulator(expr: &Expr) -> Result<Box<dyn Accumulator>> {
    let Some((call, Kernel::Aggregate(prepare))) = expr.as_call().map(|call| (call, call.function.kernel)) else {
        return Err(Error::internal(format_args!("{expr} is not an aggregate call.")));
    };
    let args = call.args.iter().map(|arg| fold(arg, Task::now()).unwrap_or_else(|_| arg.clone())).collect::<Vec<_>>();
    prepare(&Call { args: &args, ..call })
}

/// The value of an expression that reads no column.
pub fn evaluate(expr: &Expr, task: Task) -> Result<Value> {
    match expr.as_literal() {
        Some(value) => Ok(value.clone()),
        None => Ok(Value::from_array(&constant_array(expr, task)?, 0, expr.data_type())),
    }
}

/// The value of `expr` if it is a constant.
pub fn constant(expr: &Expr) -> Result<Option<Value>> {
    expr.is_constant().then(|| evaluate(expr, Task::now())).transpose()
}

/// A kernel that computes the expression that `build` makes of its one argument.
pub fn kernel_of(arg_type: &DataType, build: impl FnOnce(Expr) -> Result<Expr>) -> Result<ScalarKernel> {
    let column = Column::fresh("value", arg_type.clone(), true);
    let mut program = compile(&build(column.expr())?, &Scope { columns: &[column.id], task: Task::now() })?;
    Ok(Box::new(move |args, rows| program.run(&Batch::new(vec![args[0].to_array(rows)?], rows))?.to_array(rows)))
}

fn constant_array(expr: &Expr, task: Task) -> Result<ArrayRef> {
    match expr.as_literal() {
        Some(value) => Ok(value.to_array(expr.data_type())),
        None => deep(|| Ok(compile_node(expr, &Scope { columns: &[], task })?.run(&Batch::one_row())?.array)),
    }
}

/// A literal in place of a constant.
fn fold(expr: &Expr, task: Task) -> Result<Expr> {
    if !expr.is_constant() || matches!(expr.op(), Op::Literal(_) | Op::Lambda(_)) {
        return Ok(expr.clone());
    }
    Ok(Expr::literal(evaluate(expr, task)?, expr.data_type().clone()))
}

fn failing(error: Error, data_type: &DataType) -> Box<dyn Program> {
    let layout = data_type.to_arrow();
    Box::new(
        move |batch: &Batch| if batch.rows == 0 { Ok(new_empty_array(&layout).into()) } else { Err(error.clone()) },
    )
}

/// The column of the batch that this very node reads.
fn column_read(expr: &Expr) -> Option<ColumnId> {
    match expr.op() {
        Op::Column(column) | Op::Outer(column) => Some(column.id),
        Op::SubqueryResult(id) => Some(*id),
        _ => None,
    }
}

fn compile_node(expr: &Expr, scope: &Scope) -> Result<Box<dyn Program>> {
    if let Some(position) = column_read(expr).and_then(|id| scope.columns.iter().position(|column| *column == id)) {
        return Ok(Box::new(move |batch: &Batch| Ok(batch.columns[position].clone().into())));
    }
    let unary = |function: fn(&ArrayRef) -> Result<BooleanArray>| {
        apply(expr, scope, Box::new(move |args, _| Ok(Arc::new(function(&args[0].array)?))))
    };
    match expr.parts() {
        (Op::Cast(cast), [input]) => {
            let conversion = Conversion::new(input.data_type(), expr.data_type(), &cast.settings);
            let conversion = Conversion { mode: cast.mode, ..conversion };
            if conversion.keeps_values() { compile(input, scope) } else { apply(expr, scope, conversion.kernel()?) }
        }
        (Op::And, terms) => conditional::connective(terms, false, scope),
        (Op::Or, terms) => conditional::connective(terms, true, scope),
        (Op::Case, args) => conditional::case(args, expr.data_type(), scope),
        (Op::In, [value, candidates @ ..]) => membership::compile(value, candidates, scope),
        (Op::Not, _) => unary(|array| Ok(arrow::compute::not(array.as_boolean())?)),
        (Op::IsNull, _) => unary(|array| Ok(is_null(array)?)),
        (Op::IsNotNull, _) => unary(|array| Ok(is_not_null(array)?)),
        (Op::Compare(comparison), [left, _]) => apply(expr, scope, compare::kernel(*comparison, left.data_type())),
        (&Op::GetField(position), _) => apply(
            expr,
            scope,
            Box::new(move |args, _| {
                with_parent_nulls(args[0].array.as_struct().column(position), args[0].array.nulls())
            }),
        ),
        _ => match expr.as_call() {
            Some(call) => compile_call(expr, call, scope),
            None => Err(Error::internal(format_args!("{expr} cannot be evaluated here."))),
        },
    }
}

fn compile_call(expr: &Expr, call: Call, scope: &Scope) -> Result<Box<dyn Program>> {
    if let Kernel::Rewrite(rewrite) | Kernel::Becomes(rewrite) = call.function.kernel {
        return compile(&cast::implicit(rewrite(call.callee, call.args)?, call.data_type, &call.settings), scope);
    }
    let folded: Vec<Result<Expr>> = call.args.iter().map(|arg| fold(arg, scope.task)).collect();
    let args: Vec<Expr> = folded.iter().zip(call.args).map(|(new, old)| new.as_ref().unwrap_or(old).clone()).collect();
    let prepared = match call.function.kernel {
        Kernel::Lazy(prepare) => prepare(&Call { args: &args, ..call }, scope),
        Kernel::Scalar(prepare) => {
            // A constant that fails lets through only the rows that another argument makes NULL.
            let kernel = match folded.iter().any(Result::is_err) {
                true => Conversion::new(&DataType::Null, call.data_type, &call.settings).kernel(),
                false => prepare(&Call { args: &args, ..call }),
            };
            let programs = folded.into_iter().zip(&args).map(|(folded, arg)| match folded {
                Ok(arg) => compile(&arg, scope),
                Err(error) => Ok(failing(error, arg.data_type())),
            });
            let programs = programs.collect::<Result<_>>()?;
            kernel.map(|kernel| Box::new(Apply::new(expr, programs, kernel)) as _)
        }
        _ => return Err(Error::internal(format_args!("{expr} is not a scalar call."))),
    };
    Ok(prepared.unwrap_or_else(|error| failing(error, call.data_type)))
}

fn apply(expr: &Expr, scope: &Scope, kernel: ScalarKernel) -> Result<Box<dyn Program>> {
    let args = expr.args().iter().map(|arg| compile(arg, scope)).collect::<Result<_>>()?;
    Ok(Box::new(Apply::new(expr, args, kernel)))
}

/// A kernel over evaluated arguments.
struct Apply {
    args: Vec<Box<dyn Program>>,
    kernel: ScalarKernel,
    data_type: DataType,
    is_deterministic: bool,
    propagates_nulls: bool,
    /// Whether `args` are held, and evaluated, from the last to the first.
    is_backwards: bool,
}

impl Apply {
    fn new(expr: &Expr, mut args: Vec<Box<dyn Program>>, kernel: ScalarKernel) -> Self {
        let propagates_nulls = match expr.op() {
            // A NULL element can be appended, but a NULL array ends the call.
            Op::Call(callee) => callee.function.nulls.propagates() || callee.name == "array_append",
            Op::Compare(comparison) => *comparison != Comparison::NullSafeEqual,
            _ => false,
        };
        let (data_type, is_deterministic) = (expr.data_type().clone(), expr.is_deterministic());
        // Spark looks at a divisor first.
        let is_backwards = ["/", "%", "div", "pmod"].iter().any(|name| expr.args_of(name).is_some());
        if is_backwards {
            args.reverse();
        }
        Self { args, kernel, data_type, is_deterministic, propagates_nulls, is_backwards }
    }

    fn evaluate_args(&mut self, batch: &Batch) -> Result<Vec<Vector>> {
        let mut values = Vec::with_capacity(self.args.len());
        for arg in &mut self.args {
            let value = arg.run(batch).or_else(|error| {
                // Spark stops at the first NULL argument, so a later one cannot fail in that row.
                let valid = valid_rows(&values, batch.rows).filter(|_| self.propagates_nulls).ok_or(error)?;
                let present = arg.run(&batch.filter(&valid.inner().clone().into())?)?;
                branch::scatter(&present, valid.inner()).map(Vector::from)
            });
            values.push(value?);
        }
        if self.is_backwards {
            values.reverse();
        }
        Ok(values)
    }
}

impl Program for Apply {
    fn run(&mut self, batch: &Batch) -> Result<Vector> {
        if batch.rows == 0 {
            return Ok(new_empty_array(&self.data_type.to_arrow()).into());
        }
        let args = deep(|| self.evaluate_args(batch))?;
        Cancel::check_watched()?;
        let is_scalar = self.is_deterministic && args.iter().all(|arg| arg.is_scalar);
        Ok(Vector { array: (self.kernel)(&args, if is_scalar { 1 } else { batch.rows })?, is_scalar })
    }
}

impl Drop for Apply {
    fn drop(&mut self) {
        deep(|| self.args.clear());
    }
}
