//! `try_add` and its kin, which give NULL where an operator fails.

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::compute::concat;
use firesteel_plan::function::{Accepts, Kernel, Nulls, param};
use firesteel_plan::library::Program;
use firesteel_plan::{Batch, Callee, DataType, ErrorClass, Expr, Function, Op, Result};

use super::OPERANDS;
use super::arithmetic::{ADD, DIVIDE, MULTIPLY, OnFailure, Operator, REMAINDER, SUBTRACT, kernel};
use crate::{bind, eval};

/// A `try_` function, and the internal operator that it means for two numbers.
macro_rules! tolerant {
    ($($name:literal, $plain:ident, $operator:ident, $examples:expr;)*) => {
        &[
            $(Function {
                names: &[$name],
                params: OPERANDS,
                doc: "Like its operator, but NULL on overflow or division by zero.",
                examples: $examples,
                kernel: Kernel::Rewrite(|callee, args| meaning(callee, args, $plain.name(), concat!("$", $name))),
                ..Function::DEFAULT
            },
            Function {
                names: &[concat!("$", $name)],
                overload: None,
                nulls: Nulls::PropagateOrNull,
                examples: &[],
                kernel: Kernel::Scalar(|call| kernel(Operator::$operator, OnFailure::Null, call)),
                ..$plain
            },)*
            TRY,
        ]
    };
}

pub static FUNCTIONS: &[Function] = tolerant! {
    "try_add", ADD, Add, &[("try_add(1, 2)", "3"), ("try_add(2147483647, 1)", "NULL"), ("try_add(1, 'x')", "NULL")];
    "try_subtract", SUBTRACT, Subtract, &[("try_subtract(-2147483648, 1)", "NULL")];
    "try_multiply", MULTIPLY, Multiply, &[("try_multiply(2147483647, 2)", "NULL")];
    "try_divide", DIVIDE, Divide, &[("try_divide(1, 0)", "NULL"), ("try_divide(1, 0.5)", "2.000000")];
    "try_mod", REMAINDER, Remainder, &[("try_mod(1, 0)", "NULL")];
};

/// The value of any expression, or NULL in the rows where it fails.
const TRY: Function = Function {
    names: &["$tryeval"],
    params: &[param("expr", Accepts::Any)],
    nulls: Nulls::PropagateOrNull,
    kernel: Kernel::Lazy(|call, scope| {
        let (mut program, data_type) = (eval::compile(&call.args[0], scope)?, call.data_type.clone());
        Ok(Box::new(move |batch: &Batch| Ok(run_or_null(&mut *program, batch, &data_type)?.into())))
    }),
    ..Function::DEFAULT
};

fn meaning(callee: &Callee, args: &[Expr], plain: &str, for_numbers: &str) -> Result<Expr> {
    if args.iter().all(|arg| arg.data_type().is_numeric()) {
        return bind::call(for_numbers, args, &callee.settings);
    }
    // The operands are coerced in the session's mode, but the operation must fail rather than wrap.
    let mut operation = bind::call(plain, args, &callee.settings)?;
    if let Op::Call(inner) = operation.op() {
        let strict = Callee { settings: callee.settings.with_ansi(true), ..Callee::clone(inner) };
        operation = Expr::new(Op::Call(strict.into()), operation.args().to_vec(), operation.data_type().clone(), true);
    }
    bind::call("$tryeval", [operation], &callee.settings)
}

/// Halves the batch until the rows that fail stand alone.
fn run_or_null(program: &mut dyn Program, batch: &Batch, data_type: &DataType) -> Result<ArrayRef> {
    match program.run(batch) {
        Ok(values) => values.to_array(batch.rows),
        Err(error) if error.class == ErrorClass::Unsupported || error.condition == "INTERNAL_ERROR" => Err(error),
        Err(_) if batch.rows <= 1 => Ok(new_null_array(&data_type.to_arrow(), batch.rows)),
        Err(_) => {
            let first = run_or_null(program, &batch.slice(0, batch.rows / 2), data_type)?;
            let second = run_or_null(program, &batch.slice(first.len(), batch.rows - first.len()), data_type)?;
            Ok(concat(&[&first, &second])?)
        }
    }
}
