//! Operators, and the forms that choose between values.

mod arithmetic;
mod bitwise;
mod conditionals;
mod decimals;
mod numbers;
mod predicates;
mod tolerant;

use firesteel_plan::function::{Accepts, Kernel, Nulls, Param, Returns, param};
use firesteel_plan::library::Scope;
use firesteel_plan::{Batch, Column, Expr, Function, Op, Result, Settings};

pub use numbers::overflow;

use crate::{bind, eval};

pub static FAMILY: crate::Family = &[
    arithmetic::FUNCTIONS,
    bitwise::FUNCTIONS,
    conditionals::FUNCTIONS,
    predicates::FUNCTIONS,
    tolerant::FUNCTIONS,
    &[LET],
];

const OPERANDS: &[Param] = &[param("left", Accepts::Any), param("right", Accepts::Any)];

/// The largest expression to write out several times. Nested copies would otherwise double at every level.
const MOST_COPIED: usize = 24;

/// The expression that `body` builds from `value`, which it may use several times.
fn with_shared(value: &Expr, settings: &Settings, body: impl FnOnce(Expr) -> Result<Expr>) -> Result<Expr> {
    let shared = Column::fresh("shared", value.data_type().clone(), value.nullable());
    let body = body(shared.expr())?;
    let mut nodes = 0;
    value.visit(&mut |_| {
        nodes += 1;
        nodes <= MOST_COPIED
    });
    if value.is_deterministic() && nodes <= MOST_COPIED {
        return Ok(body.substitute(&[(shared.id, value.clone())].into_iter().collect()));
    }
    bind::call("$let", [value.clone(), Expr::lambda(vec![shared], body)], settings)
}

/// Evaluates `value` once, for a `body` that uses it several times.
const LET: Function = Function {
    names: &["$let"],
    params: &[param("value", Accepts::Any), param("body", Accepts::Lambda)],
    returns: Returns::TypeOfArg(1),
    nulls: Nulls::With(|_, args| args[1].nullable()),
    kernel: Kernel::Lazy(|call, scope| {
        let (Op::Lambda(params), [body]) = call.args[1].parts() else { return eval::compile(&call.args[1], scope) };
        let columns = [scope.columns, &[params[0].id]].concat();
        let mut value = eval::compile(&call.args[0], scope)?;
        let mut body = eval::compile(body, &Scope { columns: &columns, ..*scope })?;
        let width = scope.columns.len();
        Ok(Box::new(move |batch: &Batch| {
            let shared = value.run(batch)?.to_array(batch.rows)?;
            body.run(&Batch::new([&batch.columns[..width], &[shared]].concat(), batch.rows))
        }))
    }),
    ..Function::DEFAULT
};
