//! Vectors, which are arrays of FLOAT.

use arrow::array::{Array, AsArray, Float32Builder, ListBuilder};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Result, Value, error, fail};

use crate::rows::{self, Cell};
use crate::vectorized::Native;
use crate::{coercion, mismatch};

const FLOATS: Accepts = Accepts::ArrayOf(&Accepts::Float);

/// A function of vectors. Its parameters accept anything, because Spark casts nothing for it, not even NULL.
pub const VECTOR: Function = Function {
    params: &[param("left", Accepts::Any), param("right", Accepts::Any)],
    coerce: Some(|callee, args| check(callee, args, [FLOATS, FLOATS])),
    returns: Returns::Type(&DataType::Float),
    nulls: Nulls::PropagateOrNull,
    ..Function::DEFAULT
};

const WITH_DEGREE: &[Param] = &[param("vector", Accepts::Any), param("degree", Accepts::Any).or(|| Expr::of(2f32))];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["vector_inner_product"],
        doc: "The dot product of two vectors.",
        examples: &[("vector_inner_product(array(1F, 2F), array(3F, 4F))", "11.0")],
        kernel: Kernel::Scalar(|call| pairwise(call, |a, b| Some(dot(a, b) as f32))),
        ..VECTOR
    },
    Function {
        names: &["vector_l2_distance"],
        doc: "The Euclidean distance between two vectors.",
        examples: &[("vector_l2_distance(array(1F, 2F), array(3F, 4F))", "2.828427")],
        kernel: Kernel::Scalar(|call| {
            pairwise(call, |a, b| Some(sum(a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2))).sqrt() as f32))
        }),
        ..VECTOR
    },
    Function {
        names: &["vector_cosine_similarity"],
        doc: "The cosine of the angle between two vectors, or NULL if one is zero.",
        examples: &[("vector_cosine_similarity(array(1F, 2F), array(3F, 4F))", "0.9838699")],
        kernel: Kernel::Scalar(|call| {
            pairwise(call, |a, b| {
                Some((dot(a, a) * dot(b, b)).sqrt()).filter(|size| *size != 0.0).map(|size| (dot(a, b) / size) as f32)
            })
        }),
        ..VECTOR
    },
    Function {
        names: &["vector_norm"],
        params: WITH_DEGREE,
        coerce: Some(|callee, args| check(callee, args, [FLOATS, Accepts::Float])),
        doc: "The length of a vector, by the norm of degree 1, 2 or infinity.",
        examples: &[("vector_norm(array(3F, 4F))", "5.0")],
        kernel: Kernel::Scalar(|call| {
            let name = mismatch::function_name(call);
            rows::map(move |vector: Cell, degree: f32| components(vector).map(|v| norm(v, degree, &name)).transpose())
        }),
        ..VECTOR
    },
    Function {
        names: &["vector_normalize"],
        params: WITH_DEGREE,
        coerce: Some(|callee, args| check(callee, args, [FLOATS, Accepts::Float])),
        returns: Returns::With(|_, _| Ok(DataType::array(DataType::Float, false))),
        doc: "A vector divided by its `vector_norm`, or NULL if that is zero.",
        examples: &[("vector_normalize(array(3F, 4F))", "[0.6, 0.8]")],
        kernel: Kernel::Scalar(|call| Ok(normalize(mismatch::function_name(call)))),
        ..VECTOR
    },
];

fn check(callee: &Callee, args: Vec<Expr>, wanted: [Accepts; 2]) -> Result<Vec<Expr>> {
    match args.iter().zip(&wanted).position(|(arg, accepts)| !coercion::accepts_as_is(accepts, arg.data_type())) {
        Some(at) => Err(mismatch::unexpected_type(callee, &args, at, mismatch::describe(&wanted[at]))),
        None => Ok(args),
    }
}

/// `None` if the vector or one of its components is NULL.
pub fn components(Cell(array, row): Cell<'_>) -> Option<&[f32]> {
    let list = array.as_list::<i32>();
    let range = list.offsets()[row] as usize..list.offsets()[row + 1] as usize;
    let is_whole = list.values().nulls().is_none_or(|valid| range.clone().all(|at| valid.is_valid(at)));
    (is_whole && list.is_valid(row)).then(|| &f32::slice(list.values())[range])
}

pub fn dimension_mismatch(name: &str, left: usize, right: usize) -> Error {
    error!(
        Runtime,
        "VECTOR_DIMENSION_MISMATCH",
        "{functionName} was given vectors of {leftDim} and of {rightDim} components.",
        functionName = name,
        leftDim = left,
        rightDim = right,
    )
}

/// Unlike `Iterator::sum`, it starts from a positive zero.
fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(0.0, |sum, term| sum + term)
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    sum(a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)))
}

fn pairwise(call: &Call, measure: fn(&[f32], &[f32]) -> Option<f32>) -> Result<ScalarKernel> {
    let name = mismatch::function_name(call);
    rows::map(move |a: Cell, b: Cell| match components(a).zip(components(b)) {
        Some((a, b)) if a.len() != b.len() => Err(dimension_mismatch(&name, a.len(), b.len())),
        pair => Ok(pair.and_then(|(a, b)| measure(a, b))),
    })
}

fn norm(vector: &[f32], degree: f32, name: &str) -> Result<f32> {
    let sizes = vector.iter().map(|component| f64::from(component.abs()));
    Ok(match degree {
        1.0 => sum(sizes),
        2.0 => dot(vector, vector).sqrt(),
        f32::INFINITY => sizes.fold(0.0, f64::max),
        _ => fail!(
            Runtime,
            "INVALID_VECTOR_NORM_DEGREE",
            "The degree for {functionName} is 1, 2 or infinity, not {degree}.",
            functionName = name,
            degree = format!("{degree:?}"),
        ),
    } as f32)
}

fn normalize(name: String) -> ScalarKernel {
    Box::new(move |args, rows| {
        let mut out = ListBuilder::new(Float32Builder::new());
        for row in 0..rows {
            let degree = Value::from_array(&args[1].array, args[1].index(row), &DataType::Float).as_f64();
            let vector = components(Cell(&args[0].array, args[0].index(row))).zip(degree);
            let sized = vector.map(|(vector, degree)| norm(vector, degree as f32, &name).map(|size| (vector, size)));
            let sized = sized.transpose()?.filter(|(vector, size)| *size != 0.0 || vector.is_empty());
            out.append_option(sized.map(|(vector, size)| vector.iter().map(move |component| Some(component / size))));
        }
        Ok(std::sync::Arc::new(out.finish()))
    })
}
