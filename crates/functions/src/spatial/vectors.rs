//! Norms and distances of arrays of floats. Sums are kept in doubles.

use std::sync::Arc;

use arrow::array::{Array, AsArray, Float32Array};
use arrow::datatypes::Float32Type;
use firesteel_plan::function::{Accepts, Kernel, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::text::write_float;
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Result, Vector, error, fail};

use crate::collections::lists::{Lists, Picked};
use crate::mismatch::{self, function_name};
use crate::rows::{self, valid_rows};

const DEGREE: Param = param("degree", Accepts::Exactly(&Accepts::Float)).or(|| Expr::of(2.0f32));

const OF_TWO: Function = Function {
    params: &[param("vector1", Accepts::Any), param("vector2", Accepts::Any)],
    coerce: Some(require_vectors),
    returns: Returns::Type(&DataType::Float),
    nulls: Nulls::PropagateOrNull,
    ..Function::DEFAULT
};

const OF_ONE: Function = Function { params: &[param("vector", Accepts::Any), DEGREE], ..OF_TWO };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["vector_inner_product"],
        doc: "The dot product of two arrays of floats; NULL if either holds a NULL.",
        examples: &[("vector_inner_product(array(1F, 2F), array(3F, 4F))", "11.0")],
        kernel: Kernel::Scalar(|call| of_two(call, |a, b| Some(dot(a, b)))),
        ..OF_TWO
    },
    Function {
        names: &["vector_l2_distance"],
        doc: "The Euclidean distance between two arrays of floats; NULL if either holds a NULL.",
        examples: &[("vector_l2_distance(array(0F, 0F), array(3F, 4F))", "5.0")],
        kernel: Kernel::Scalar(|call| of_two(call, |a, b| Some(sum_pairs(a, b, |x, y| (x - y) * (x - y)).sqrt()))),
        ..OF_TWO
    },
    Function {
        names: &["vector_cosine_similarity"],
        doc: "The cosine of the angle between two arrays of floats; NULL if either holds a NULL or only zeros.",
        examples: &[("vector_cosine_similarity(array(1F, 0F), array(3F, 4F))", "0.6")],
        kernel: Kernel::Scalar(|call| {
            of_two(call, |a, b| {
                Some((dot(a, a) * dot(b, b)).sqrt()).filter(|norms| *norms != 0.0).map(|norms| dot(a, b) / norms)
            })
        }),
        ..OF_TWO
    },
    Function {
        names: &["vector_norm"],
        doc: "The norm of an array of floats, of degree 1, 2 or infinity.",
        examples: &[("vector_norm(array(3F, 4F))", "5.0"), ("vector_norm(array(3F, -4F), 1F)", "7.0")],
        kernel: Kernel::Scalar(|call| {
            let name = function_name(call);
            Ok(Box::new(move |args, rows| {
                let vectors = Vectors::of(&args[0]);
                rows::collect(rows, valid_rows(args, rows), |row| {
                    let norm = norm_of_degree(&args[1], row, &name)?;
                    Ok(vectors.get(row).map(|vector| norm(vector) as f32))
                })
            }))
        }),
        ..OF_ONE
    },
    Function {
        names: &["vector_normalize"],
        returns: Returns::With(|_, _| Ok(DataType::array(DataType::Float, true))),
        doc: "An array of floats divided by its norm; NULL if that is zero.",
        examples: &[("vector_normalize(array(3F, 4F))", "[0.6, 0.8]")],
        kernel: Kernel::Scalar(normalize),
        ..OF_ONE
    },
];

/// Checks every argument but a degree.
pub fn require_vectors(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let is_vector = |arg: &Expr| arg.data_type().is_same(&DataType::array(DataType::Float, true));
    match args.iter().zip(callee.function.params).position(|(arg, param)| param.name != DEGREE.name && !is_vector(arg))
    {
        Some(at) => Err(mismatch::unexpected_type(callee, &args, at, "\"ARRAY<FLOAT>\"")),
        None => Ok(args),
    }
}

pub struct Vectors {
    lists: Lists,
    floats: Float32Array,
}

impl Vectors {
    pub fn of(arg: &Vector) -> Self {
        let lists = Lists::of(arg);
        Self { floats: lists.items.as_primitive::<Float32Type>().clone(), lists }
    }

    /// `None` if the array is NULL or holds one.
    pub fn get(&self, row: usize) -> Option<&[f32]> {
        let range = self.lists.range(row);
        let range = range.start as usize..range.end as usize;
        let has_null = self.floats.null_count() > 0 && range.clone().any(|at| self.floats.is_null(at));
        (!has_null && !self.lists.is_null(row)).then(|| &self.floats.values()[range])
    }
}

#[cold]
pub fn dimension_mismatch(function: &str, left: usize, right: usize) -> Error {
    error!(
        Runtime,
        "VECTOR_DIMENSION_MISMATCH",
        "{functionName} needs vectors of one length, not of {leftDim} and {rightDim}.",
        functionName = function,
        leftDim = left,
        rightDim = right
    )
}

/// Keeps several sums side by side, so that the loop can use vector instructions.
#[inline]
fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a_chunks, a_rest), (b_chunks, b_rest), mut sums) = (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0; 8]);
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        sums = std::array::from_fn(|lane| sums[lane] + term(a[lane].into(), b[lane].into()));
    }
    a_rest.iter().zip(b_rest).fold(sums.iter().sum(), |sum, (x, y)| sum + term((*x).into(), (*y).into()))
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    sum_pairs(a, b, |x, y| x * y)
}

fn of_two(call: &Call, measure: fn(&[f32], &[f32]) -> Option<f64>) -> Result<ScalarKernel> {
    let name = function_name(call);
    Ok(Box::new(move |args, rows| {
        let (left, right) = (Vectors::of(&args[0]), Vectors::of(&args[1]));
        rows::collect(rows, valid_rows(args, rows), |row| {
            match [&left, &right].map(|side| side.lists.range(row).len()) {
                [a, b] if a != b => Err(dimension_mismatch(&name, a, b)),
                _ => Ok(left.get(row).zip(right.get(row)).and_then(|(a, b)| measure(a, b)).map(|result| result as f32)),
            }
        })
    }))
}

fn norm_of_degree(degrees: &Vector, row: usize, function: &str) -> Result<fn(&[f32]) -> f64> {
    Ok(match degrees.array.as_primitive::<Float32Type>().value(degrees.index(row)) {
        1.0 => |vector| sum_pairs(vector, vector, |x, _| x.abs()),
        2.0 => |vector| dot(vector, vector).sqrt(),
        f32::INFINITY => |vector| vector.iter().fold(0.0f32, |most, x| most.max(x.abs())).into(),
        other => {
            let mut degree = String::new();
            write_float(&mut degree, other);
            fail!(
                Runtime,
                "INVALID_VECTOR_NORM_DEGREE",
                "The degree of {functionName} must be 1, 2 or infinity, not {degree}.",
                functionName = function,
                degree = degree
            )
        }
    })
}

fn normalize(call: &Call) -> Result<ScalarKernel> {
    let name = function_name(call);
    Ok(Box::new(move |args, rows| {
        let vectors = Vectors::of(&args[0]);
        let mut lists = Picked::build(rows, valid_rows(args, rows), |row, out| {
            let norm = norm_of_degree(&args[1], row, &name)?;
            let found = vectors.get(row).map(|vector| (vector, norm(vector)));
            let found = found.filter(|(vector, norm)| *norm != 0.0 || vector.is_empty());
            Ok(found.map(|(vector, norm)| out.extend(vector.iter().map(|x| (f64::from(*x) / norm) as f32))))
        })?;
        let floats = Float32Array::from(std::mem::take(&mut lists.positions));
        Ok(lists.around(Arc::new(floats)))
    }))
}
