//! Functions of doubles.

use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, param};
use firesteel_plan::{DataType, Function};

use crate::rows;

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["sqrt"],
    params: &[param("expr", Accepts::Double)],
    returns: Returns::Type(&DataType::Double),
    nulls: Nulls::PropagateOrNull,
    notation: Notation::CallAs("SQRT"),
    doc: "The square root of `expr`.",
    examples: &[("sqrt(4)", "2.0"), ("sqrt(-1)", "NaN")],
    kernel: Kernel::Scalar(|_| rows::map(|x: f64| Ok(x.sqrt()))),
    ..Function::DEFAULT
}];
