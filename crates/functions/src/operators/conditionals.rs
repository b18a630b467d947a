//! CASE, and the functions that choose one of their arguments.

use arrow::array::AsArray;
use arrow::array::BooleanArray;
use arrow::compute::kernels::zip::zip;
use firesteel_plan::expr::Comparison;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, ScalarKernel, Style, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Vector};

use super::{OPERANDS, with_shared};
use crate::eval::{self, compare, conditional};
use crate::{bind, coercion, mismatch};

const ANY: Param = param("expr", Accepts::Any);
const FLOATING: Accepts = Accepts::OneOf(&[Accepts::Double, Accepts::Float]);
const NULL_IF_ALL_ARE: Nulls = Nulls::With(|_, args| args.iter().all(Expr::nullable));

const EXTREME: Function = Function {
    params: &[ANY, ANY, ANY.repeated()],
    coerce: Some(orderable),
    nulls: NULL_IF_ALL_ARE,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["when", "case"],
        params: &[
            param("condition", Accepts::Any),
            param("result", Accepts::Any),
            param("more", Accepts::Any).repeated(),
        ],
        coerce: Some(branches),
        notation: Notation::With(|call, _, _| Expr::case(call.args.to_vec()).column_name(call.settings.time_zone())),
        doc: "`CASE WHEN condition THEN result ... [ELSE other] END`: the result of the first condition that holds.",
        examples: &[("CASE WHEN 1 > 2 THEN 1 / 0 ELSE 2 END", "2.0"), ("CASE 3 WHEN 1 THEN 'a' END", "NULL")],
        kernel: Kernel::Becomes(|_, args| Ok(Expr::case(args.to_vec()))),
        ..Function::DEFAULT
    },
    Function {
        names: &["if"],
        params: &[param("condition", Accepts::Any), param("then", Accepts::Any), param("otherwise", Accepts::Any)],
        coerce: Some(|callee, mut args| {
            if *args[0].data_type() == DataType::Null {
                args[0] = crate::cast::implicit(args[0].clone(), &DataType::Boolean, &callee.settings);
            }
            branches(callee, args)
        }),
        returns: Returns::TypeOfArg(1),
        nulls: Nulls::With(|_, args| args[1].nullable() || args[2].nullable()),
        notation: Notation::With(|_, args, style| match (style, args) {
            (Style::Plan, [condition, then, otherwise]) => format!("if ({condition}) {then} else {otherwise}"),
            _ => format!("(IF({}))", args.join(", ")),
        }),
        doc: "`then` if `condition` is true, and `otherwise` if it is false or NULL.",
        examples: &[("if(1 < 2, 'a', 'b')", "a"), ("if(NULL, 1, 2)", "2")],
        kernel: Kernel::Lazy(|call, scope| conditional::case(call.args, call.data_type, scope)),
        ..Function::DEFAULT
    },
    Function {
        names: &["coalesce"],
        params: &[ANY, ANY.repeated()],
        coerce: Some(coercion::widen_all),
        nulls: NULL_IF_ALL_ARE,
        doc: "The first argument that is not NULL.",
        examples: &[("coalesce(NULL, 1, 1 / 0)", "1.0")],
        kernel: Kernel::Lazy(|call, scope| conditional::coalesce(call.args, call.data_type, scope)),
        ..Function::DEFAULT
    },
    Function {
        names: &["nvl", "ifnull"],
        params: OPERANDS,
        doc: "`left`, or `right` if that is NULL.",
        examples: &[("nvl(NULL, 'x')", "x")],
        kernel: Kernel::Rewrite(|callee, args| bind::call("coalesce", args, &callee.settings)),
        ..Function::DEFAULT
    },
    Function {
        names: &["nvl2"],
        params: &[ANY, param("present", Accepts::Any), param("absent", Accepts::Any)],
        doc: "`present` if `expr` is not NULL, and otherwise `absent`.",
        examples: &[("nvl2(NULL, 1, 2)", "2")],
        kernel: Kernel::Rewrite(|callee, args| {
            bind::call("if", [args[0].is_not_null(), args[1].clone(), args[2].clone()], &callee.settings)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["nullif"],
        params: OPERANDS,
        doc: "NULL if the arguments are equal, and otherwise `left`.",
        examples: &[("nullif(2, 2.0)", "NULL"), ("nullif(1, 2)", "1")],
        kernel: Kernel::Rewrite(|callee, args| null_if(callee, &args[0], args[1].clone())),
        ..Function::DEFAULT
    },
    Function {
        names: &["nullifzero"],
        params: &[ANY],
        doc: "NULL if `expr` is zero, and otherwise `expr`.",
        examples: &[("nullifzero(0)", "NULL")],
        kernel: Kernel::Rewrite(|callee, args| null_if(callee, &args[0], Expr::of(0))),
        ..Function::DEFAULT
    },
    Function {
        names: &["zeroifnull"],
        params: &[ANY],
        doc: "Zero if `expr` is NULL, and otherwise `expr`.",
        examples: &[("zeroifnull(NULL)", "0")],
        kernel: Kernel::Rewrite(|callee, args| {
            bind::call("coalesce", [args[0].clone(), Expr::of(0)], &callee.settings)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["nanvl"],
        params: &[param("expr", FLOATING), param("replacement", Accepts::Any)],
        coerce: Some(|callee, mut args| {
            let (given, settings) = (args[1].data_type(), &callee.settings);
            let accepted = coercion::accepted_type(given, &FLOATING, settings)
                .ok_or_else(|| mismatch::unexpected_type(callee, &args, 1, mismatch::describe(&FLOATING)))?;
            if *given != DataType::Null {
                args[1] = crate::cast::implicit(args[1].clone(), &accepted, settings);
            }
            coercion::widen_all(callee, args)
        }),
        nulls: Nulls::With(|_, args| args.iter().any(Expr::nullable)),
        doc: "`expr`, or `replacement` if that is NaN.",
        examples: &[("nanvl(double('NaN'), 1)", "1.0")],
        kernel: Kernel::Lazy(|call, scope| {
            let choice = with_shared(&call.args[0], &call.settings, |value| {
                Ok(Expr::case(vec![bind::call("isnan", [value.clone()], &call.settings)?, call.args[1].clone(), value]))
            });
            eval::compile(&choice?, scope)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["greatest"],
        doc: "The greatest of the arguments that are not NULL.",
        examples: &[("greatest(1, NULL, 2.5)", "2.5"), ("greatest('a', 'b')", "b")],
        kernel: Kernel::Scalar(|call| Ok(extreme(call, Comparison::Greater))),
        ..EXTREME
    },
    Function {
        names: &["least"],
        doc: "The least of the arguments that are not NULL.",
        examples: &[("least(NULL, 3, 2)", "2")],
        kernel: Kernel::Scalar(|call| Ok(extreme(call, Comparison::Less))),
        ..EXTREME
    },
];

/// Checks the conditions of `[when, then, ..., else?]`, and gives the results one type.
fn branches(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let (results, conditions): (Vec<usize>, Vec<usize>) =
        (0..args.len()).partition(|at| at % 2 == 1 || at + 1 == args.len());
    let values: Vec<Expr> = results.iter().map(|at| args[*at].clone()).collect();
    let widened = coercion::widen(&values, &callee.settings)?;
    if let Some(position) = conditions.into_iter().find(|at| *args[*at].data_type() != DataType::Boolean) {
        return Err(mismatch::unexpected_type(callee, &args, position, DataType::Boolean.quoted()));
    }
    let widened = widened.ok_or_else(|| mismatch::different_types(callee, &args, &values))?;
    results.into_iter().zip(widened).for_each(|(at, value)| args[at] = value);
    Ok(args)
}

fn null_if(callee: &Callee, value: &Expr, unwanted: Expr) -> Result<Expr> {
    with_shared(value, &callee.settings, |value| {
        let is_unwanted = bind::call("=", [value.clone(), unwanted], &callee.settings)?;
        bind::call("if", [is_unwanted, Expr::null(value.data_type().clone()), value], &callee.settings)
    })
}

fn orderable(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let (args, settings) = (coercion::unify_collations(args, &callee.settings)?, &callee.settings);
    let widen = |common: DataType, arg: &Expr| coercion::wider_type_without_strings(&common, arg.data_type(), settings);
    match args.iter().try_fold(DataType::Null, widen) {
        Some(common) if common.is_orderable() => Ok(coercion::cast_all(args, &common, settings)),
        Some(common) => Err(mismatch::not_orderable(callee, &args, &common)),
        None => Err(mismatch::different_types(callee, &args, &args)),
    }
}

fn extreme(call: &Call, better: Comparison) -> ScalarKernel {
    let mut compare = compare::kernel(better, call.data_type);
    Box::new(move |args, rows| {
        args[1..].iter().try_fold(args[0].to_array(rows)?, |best, next| {
            let is_better = compare(&[next.clone(), Vector::from(best.clone())], rows)?;
            let replaces: BooleanArray =
                arrow::compute::or_kleene(is_better.as_boolean(), &arrow::compute::is_null(&best)?)?;
            Ok(zip(&replaces, next, &best)?)
        })
    })
}
