//! Types lambdas, and runs one over the items of many rows at once.

use arrow::array::ArrayRef;
use firesteel_plan::function::{Accepts, Param, param};
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::{Batch, Call, Callee, DataType, Expr, Op, Result, Vector, fail};

use super::lists::gather;
use super::typing::{holds_null, is_map, item_type, value_type};
use crate::coercion::has_same_shape;
use crate::{eval, mismatch};

pub const FUNC: Param = param("func", Accepts::Lambda);

/// The types of a lambda's parameters, and whether each may be NULL.
pub type Parameters = Vec<(DataType, bool)>;

/// An array's element, or a map's key and value.
pub fn item_parameters(collection: Option<&Expr>) -> Parameters {
    let Some(collection) = collection else { return Vec::new() };
    let (item, nullable) = (item_type(collection.data_type()).clone(), holds_null(collection));
    if is_map(collection) {
        vec![(item, false), (value_type(collection.data_type()).clone(), nullable)]
    } else {
        vec![(item, nullable)]
    }
}

/// `parameters`, if the lambda has as many.
pub fn exactly(parameters: Parameters, arity: usize) -> Result<Parameters> {
    if parameters.len() != arity {
        // Spark's names for the two counts are the other way round.
        fail!(
            Analysis,
            "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH",
            "The lambda has {expectedNumArgs} parameters, but is called with {actualNumArgs}.",
            expectedNumArgs = arity,
            actualNumArgs = parameters.len()
        );
    }
    Ok(parameters)
}

/// Requires the first `count` arguments to be arrays, or maps.
pub fn require_collections(callee: &Callee, args: &[Expr], count: usize, kind: &Accepts) -> Result<()> {
    let fits = |arg: &Expr| {
        matches!((kind, arg.data_type()), (Accepts::Array, DataType::Array(..)) | (Accepts::Map, DataType::Map(..)))
    };
    match args[..count].iter().position(|arg| !fits(arg)) {
        Some(at) => Err(mismatch::unexpected_type(callee, args, at, mismatch::describe(kind))),
        None => Ok(()),
    }
}

/// Requires the lambda at `position` to give `data_type`, which one that gives a bare NULL then does.
pub fn require_result(
    callee: &Callee,
    mut args: Vec<Expr>,
    position: usize,
    data_type: &DataType,
) -> Result<Vec<Expr>> {
    let lambda = &args[position];
    if *lambda.data_type() == DataType::Null {
        let params = if let Op::Lambda(params) = lambda.op() { params.to_vec() } else { Vec::new() };
        args[position] = Expr::lambda(params, Expr::null(data_type.clone()));
    } else if !has_same_shape(lambda.data_type(), data_type) {
        return Err(mismatch::unexpected_type(callee, &args, position, data_type.quoted()));
    }
    Ok(args)
}

pub struct Lambda {
    body: Box<dyn Program>,
    /// The columns of the enclosing scope that the body reads, by position.
    captured: Vec<usize>,
    pub arity: usize,
    result: DataType,
}

impl Lambda {
    /// An expression that is no lambda counts as one that has no parameters.
    pub fn compile(expr: &Expr, scope: &Scope) -> Result<Self> {
        let (params, body) = match expr.parts() {
            (Op::Lambda(params), [body]) => (&params[..], body),
            _ => (&[][..], expr),
        };
        let read = body.columns();
        let is_read = |at: &usize| {
            let id = scope.columns[*at];
            read.iter().any(|column| column.id == id) && params.iter().all(|param| param.id != id)
        };
        let captured: Vec<usize> = (0..scope.columns.len()).filter(is_read).collect();
        let columns: Vec<_> =
            params.iter().map(|param| param.id).chain(captured.iter().map(|at| scope.columns[*at])).collect();
        let body = eval::compile(body, &Scope { columns: &columns, ..*scope })?;
        Ok(Self { body, captured, arity: params.len(), result: expr.data_type().clone() })
    }

    /// One result for each of `parents`: the rows of `outer` that the values in `params` belong to.
    pub fn run(&mut self, outer: &Batch, parents: &[u32], params: &[ArrayRef]) -> Result<ArrayRef> {
        if parents.is_empty() {
            return Ok(arrow::array::new_empty_array(&self.result.to_arrow()));
        }
        let mut columns = params[..self.arity].to_vec();
        for at in &self.captured {
            columns.push(gather(&outer.columns[*at], parents)?);
        }
        self.body.run(&Batch::new(columns, parents.len()))?.to_array(parents.len())
    }
}

/// A program that evaluates the first `count` arguments, and gives them to `apply` with the lambdas that follow.
pub fn with_lambdas(
    call: &Call,
    scope: &Scope,
    count: usize,
    mut apply: impl FnMut(&[Vector], &mut [Lambda], &Batch) -> Result<ArrayRef> + Send + 'static,
) -> Result<Box<dyn Program>> {
    let mut values = call.args[..count].iter().map(|arg| eval::compile(arg, scope)).collect::<Result<Vec<_>>>()?;
    let mut lambdas = call.args[count..].iter().map(|arg| Lambda::compile(arg, scope)).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |batch: &Batch| {
        let values = values.iter_mut().map(|value| value.run(batch)).collect::<Result<Vec<_>>>()?;
        Ok(apply(&values, &mut lambdas, batch)?.into())
    }))
}
