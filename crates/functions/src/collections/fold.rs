//! Folds each array into one value. All rows take their n-th step together.

use std::cmp::Reverse;

use arrow::array::ArrayRef;
use arrow::compute::concat;
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, param};
use firesteel_plan::{Batch, Callee, Column, Expr, Function, Result, Vector};

use super::lambda::{Lambda, exactly, item_parameters, require_collections, require_result, with_lambdas};
use super::lists::{Lists, NULL, gather};
use super::typing::any;

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["aggregate", "reduce"],
    params: &[any("expr"), any("start"), param("merge", Accepts::Lambda), param("finish", Accepts::Lambda).optional()],
    coerce: Some(coerce),
    lambda: Some(|_, args, position, arity| {
        let state = args[1].iter().map(|start| (start.data_type().as_nullable(), true));
        exactly(state.chain(item_parameters(args[0].as_ref().filter(|_| position == 2))).collect(), arity)
    }),
    returns: Returns::TypeOfArg(3),
    nulls: Nulls::With(|_, args| args[0].nullable() || args[3].nullable()),
    doc: "Starts a state at `start`, replaces it by `merge(state, element)` for each element, and gives `finish(state)`.",
    examples: &[("aggregate(array(1, 2, 3), 0, (sum, x) -> sum + x, sum -> sum * 10)", "60")],
    kernel: Kernel::Lazy(|call, scope| with_lambdas(call, scope, 2, fold)),
    ..Function::DEFAULT
}];

fn coerce(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let state = args[1].data_type().clone();
    if args.len() == 3 {
        let id = Column::fresh("id", state.as_nullable(), true);
        args.push(Expr::lambda(vec![id.clone()], id.expr()));
    }
    require_collections(callee, &args, 1, &Accepts::Array)?;
    require_result(callee, args, 2, &state)
}

fn fold(args: &[Vector], lambdas: &mut [Lambda], batch: &Batch) -> Result<ArrayRef> {
    let lists = Lists::of(&args[0]);
    let length = |row: &u32| lists.range(*row as usize).len();
    // With the longest first, the rows that still have elements are always a prefix.
    let mut rows: Vec<u32> = (0..batch.rows as u32).filter(|row| !lists.is_null(*row as usize)).collect();
    rows.sort_by_key(|row| Reverse(length(row)));
    let mut states = gather(&args[1].to_array(batch.rows)?, &rows)?;
    let mut finished = Vec::new();
    for index in 0..rows.first().map_or(0, length) {
        let open = &rows[..rows.partition_point(|row| length(row) > index)];
        if open.len() < states.len() {
            finished.push(states.slice(open.len(), states.len() - open.len()));
        }
        states = lambdas[0].run(batch, open, &[states.slice(0, open.len()), lists.items_at(open, index)?])?;
    }
    finished.push(states);
    let states = concat(&finished.iter().rev().map(|part| &**part).collect::<Vec<_>>())?;
    let mut positions = vec![NULL; batch.rows];
    rows.iter().zip(0..).for_each(|(row, at)| positions[*row as usize] = at);
    gather(&lambdas[1].run(batch, &rows, &[states])?, &positions)
}
