//! Comparisons and logic. Most become a variant of `Op` once their operands are coerced.

use firesteel_plan::expr::Comparison;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, param};
use firesteel_plan::{Callee, DataType, Expr, Function, Op, Result, Value};

use super::{OPERANDS, with_shared};
use crate::coercion::{self, operands};
use crate::decimal::Rounding;
use crate::vectorized::with_native;
use crate::{bind, mismatch, rows};

const fn comparison(
    names: &'static [&'static str],
    doc: &'static str,
    examples: &'static [(&'static str, &'static str)],
) -> Function {
    let (notation, kernel) = (Notation::Infix(names[0]), Kernel::Becomes(compare));
    Function { names, params: OPERANDS, notation, doc, examples, kernel, ..Function::DEFAULT }
}

const CONDITIONS: &[Param] = &[OPERANDS[0], OPERANDS[1], param("more", Accepts::Any).repeated()];

pub static FUNCTIONS: &[Function] = &[
    comparison(
        &["=", "=="],
        "Whether the operands are equal.",
        &[("1 = '1'", "true"), ("1 = NULL", "NULL"), ("double('NaN') = double('NaN')", "true"), ("0D = -0D", "true")],
    ),
    comparison(
        &["<=>"],
        "Like `=`, but NULL equals NULL and nothing else.",
        &[("NULL <=> NULL", "true"), ("1 <=> NULL", "false")],
    ),
    comparison(
        &["<"],
        "Whether `left` is less than `right`.",
        &[("1 < 1.5", "true"), ("array(1, NULL) < array(1, 0)", "true")],
    ),
    comparison(&["<="], "Whether `left` is at most `right`.", &[("'b' <= 'ab'", "false")]),
    comparison(&[">"], "Whether `left` is greater than `right`.", &[("double('NaN') > double('inf')", "true")]),
    comparison(&[">="], "Whether `left` is at least `right`.", &[("2.0 >= '2.1'", "false")]),
    Function {
        names: &["!=", "<>"],
        params: OPERANDS,
        doc: "Whether the operands differ.",
        examples: &[("1 != 2", "true")],
        kernel: Kernel::Becomes(|callee, args| Ok(bind::call("=", args, &callee.settings)?.negated())),
        ..Function::DEFAULT
    },
    Function {
        names: &["equal_null"],
        params: OPERANDS,
        doc: "The same as `left <=> right`.",
        examples: &[("equal_null(NULL, NULL)", "true")],
        kernel: Kernel::Rewrite(|callee, args| bind::call("<=>", args, &callee.settings)),
        ..Function::DEFAULT
    },
    Function {
        names: &["and"],
        params: CONDITIONS,
        notation: Notation::Infix("AND"),
        doc: "Whether both conditions hold.",
        examples: &[("true AND NULL", "NULL"), ("NULL AND false", "false"), ("false AND 1 / 0 > 1", "false")],
        kernel: Kernel::Becomes(|callee, args| connect(callee, args, Op::And)),
        ..Function::DEFAULT
    },
    Function {
        names: &["or"],
        params: CONDITIONS,
        notation: Notation::Infix("OR"),
        doc: "Whether either condition holds.",
        examples: &[("NULL OR true", "true"), ("false OR NULL", "NULL")],
        kernel: Kernel::Becomes(|callee, args| connect(callee, args, Op::Or)),
        ..Function::DEFAULT
    },
    Function {
        names: &["not", "!"],
        params: &[param("condition", Accepts::Boolean)],
        notation: Notation::With(|_, args, _| format!("(NOT {})", args.join(", "))),
        doc: "The opposite of a condition.",
        examples: &[("NOT true", "false")],
        kernel: Kernel::Becomes(|_, args| Ok(args[0].negated())),
        ..Function::DEFAULT
    },
    Function {
        names: &["isnull"],
        params: &[param("expr", Accepts::Any)],
        doc: "Whether `expr` is NULL.",
        examples: &[("isnull(NULL)", "true")],
        kernel: Kernel::Becomes(|_, args| Ok(args[0].is_null())),
        ..Function::DEFAULT
    },
    Function {
        names: &["isnotnull"],
        params: &[param("expr", Accepts::Any)],
        doc: "Whether `expr` is not NULL.",
        examples: &[("isnotnull(1)", "true")],
        kernel: Kernel::Becomes(|_, args| Ok(args[0].is_not_null())),
        ..Function::DEFAULT
    },
    Function {
        names: &["isnan"],
        params: &[param("expr", Accepts::OneOf(&[Accepts::Double, Accepts::Float]))],
        returns: Returns::Type(&DataType::Boolean),
        nulls: Nulls::Never,
        doc: "Whether `expr` is NaN.",
        examples: &[("isnan(float('NaN'))", "true"), ("isnan(NULL)", "false")],
        kernel: Kernel::Scalar(
            |call| with_native!(call.arg_type(0), T in floats => rows::map(|value: Option<T>| Ok(value.is_some_and(T::is_nan)))),
        ),
        ..Function::DEFAULT
    },
    Function {
        names: &["in"],
        params: &[param("expr", Accepts::Any), param("candidate", Accepts::Any).repeated()],
        notation: Notation::With(|_, args, _| format!("({} IN ({}))", args[0], args[1..].join(", "))),
        doc: "Whether `expr` equals one of the candidates; NULL if it does not and one of them is NULL.",
        examples: &[
            ("1 IN (2, 1.0)", "true"),
            ("1 IN (2, NULL)", "NULL"),
            ("9 IN (1, 2, 3, 4, 5, 6, 7, 8, 9)", "true"),
        ],
        kernel: Kernel::Becomes(is_in),
        ..Function::DEFAULT
    },
    Function {
        names: &["between"],
        params: &[param("input", Accepts::Any), param("lower", Accepts::Any), param("upper", Accepts::Any)],
        doc: "Whether `input` is at least `lower` and at most `upper`.",
        examples: &[("0.5 BETWEEN 0 AND 1", "true"), ("rand() BETWEEN 0 AND 1", "true")],
        kernel: Kernel::Rewrite(|callee, args| {
            with_shared(&args[0], &callee.settings, |input| {
                let bound = |name, limit: &Expr| bind::call(name, [input.clone(), limit.clone()], &callee.settings);
                Ok(bound(">=", &args[1])?.and(&bound("<=", &args[2])?))
            })
        }),
        ..Function::DEFAULT
    },
];

fn connect(callee: &Callee, args: &[Expr], op: Op) -> Result<Expr> {
    let mut terms = args.to_vec();
    for at in 1..terms.len() {
        let pair = operands::promote_string(terms[at - 1..=at].to_vec(), &callee.settings);
        terms[at - 1..=at].clone_from_slice(&operands::unify(callee, pair, &Accepts::Boolean)?);
    }
    // Only the first term is flattened: that keeps the brackets that a column's name shows.
    if *terms[0].op() == op {
        terms = [terms[0].args(), &terms[1..]].concat();
    }
    Ok(Expr::predicate(op, terms))
}

fn compare(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NullSafeEqual};
    let named = |comparison: &Comparison| comparison.symbol() == callee.function.name();
    let comparison =
        [NullSafeEqual, Less, LessOrEqual, Greater, GreaterOrEqual].into_iter().find(named).unwrap_or(Equal);
    let (settings, is_equality) = (&callee.settings, matches!(comparison, Equal | NullSafeEqual));
    let args = crate::strings::determinate(callee, coercion::unify_collations(args.to_vec(), settings)?)?;
    let mut args = operands::promote_for_comparison(args, is_equality, settings);
    if is_equality && !settings.ansi() {
        if let Some(shortcut) = boolean_with_digit(comparison, &args) {
            return Ok(shortcut);
        }
        if let Some(number) = boolean_beside(&args).map(|(_, number)| number.data_type().clone()) {
            args = coercion::cast_all(args, &number, settings);
        }
    }
    if let Some(whole) = with_whole_bound(comparison, &args) {
        return whole.map_or_else(|constant| Ok(Expr::of(constant)), |args| compare(callee, &args));
    }
    args = operands::meet_decimal(args, settings);
    if args.iter().all(operands::is_decimal) {
        args = coercion::widen_all(callee, args)?;
    }
    let args = operands::unify(callee, args, &Accepts::Any)?;
    check_orderable(callee, &args)?;
    Ok(args[0].compare(comparison, &args[1]))
}

fn check_orderable(callee: &Callee, args: &[Expr]) -> Result<()> {
    let data_type = args[0].data_type();
    if data_type.is_orderable() { Ok(()) } else { Err(mismatch::not_orderable(callee, args, data_type)) }
}

/// The boolean and the number, if the operands are one of each.
fn boolean_beside(args: &[Expr]) -> Option<(&Expr, &Expr)> {
    let find = |test: fn(&DataType) -> bool| args.iter().find(|arg| test(arg.data_type()));
    find(|data_type| *data_type == DataType::Boolean).zip(find(DataType::is_numeric))
}

/// Outside ANSI mode, `flag = 1` is `flag` and `flag = 0` is `NOT flag`.
fn boolean_with_digit(comparison: Comparison, args: &[Expr]) -> Option<Expr> {
    let (flag, number) = boolean_beside(args).filter(|(_, number)| number.data_type().is_integral())?;
    let test = match number.as_literal()?.as_i64()? {
        0 => flag.negated(),
        1 => flag.clone(),
        _ => return None,
    };
    Some(if comparison == Comparison::Equal { test } else { flag.is_not_null().and(&test) })
}

/// Rounds a decimal literal that bounds a whole number, so that `n > 1.5` is `n > 1`. Gives the new operands, or
/// the answer if no BIGINT is near the bound.
fn with_whole_bound(comparison: Comparison, args: &[Expr]) -> Option<Result<Vec<Expr>, bool>> {
    let at = args.iter().position(operands::is_decimal).filter(|at| args[1 - at].data_type().is_integral())?;
    let (Value::Decimal(bound), DataType::Decimal(_, scale)) = (args[at].as_literal()?, args[at].data_type()) else {
        return None;
    };
    let (rounding, is_lower_bound) = match if at == 1 { comparison } else { comparison.flipped() } {
        Comparison::Greater => (Rounding::Floor, true),
        Comparison::GreaterOrEqual => (Rounding::Ceiling, true),
        Comparison::Less => (Rounding::Ceiling, false),
        Comparison::LessOrEqual => (Rounding::Floor, false),
        Comparison::Equal | Comparison::NullSafeEqual => return None,
    };
    let whole =
        i64::try_from(rounding.drop_digits(*bound, (*scale).into())).map_err(|_| (*bound < 0) == is_lower_bound);
    Some(whole.map(|whole| {
        let mut args = args.to_vec();
        args[at] = Expr::of(whole);
        args
    }))
}

fn is_in(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    let is_uniform = args.iter().all(|arg| coercion::has_same_shape(arg.data_type(), args[0].data_type()));
    let args = match is_uniform {
        true => coercion::unify_collations(args.to_vec(), &callee.settings)?,
        false => coercion::widen_all(callee, args.to_vec())?,
    };
    check_orderable(callee, &args)?;
    Ok(Expr::predicate(Op::In, args))
}
