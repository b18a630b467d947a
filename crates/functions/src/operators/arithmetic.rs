//! The arithmetic operators: their operands and result types.

use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, Style, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result};

use super::{OPERANDS, decimals, numbers};
use crate::coercion::{self, operands};
use crate::{bind, cast};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `div`.
    Quotient,
    Remainder,
    /// `pmod`.
    Modulo,
}

/// What overflow and division by zero do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    Error,
    /// Whole numbers wrap, and the rest is NULL.
    Wrap,
    Null,
}

impl OnFailure {
    pub fn of(callee: &Callee) -> Self {
        if callee.settings.ansi() { Self::Error } else { Self::Wrap }
    }

    pub fn fail<T>(self, error: impl FnOnce() -> firesteel_plan::Error) -> Result<Option<T>> {
        if self == Self::Error { Err(error()) } else { Ok(None) }
    }
}

const SIGNED: Accepts =
    Accepts::OneOf(&[Accepts::Numeric, Accepts::DayTime, Accepts::YearMonth, Accepts::CalendarInterval]);

const OPERATOR: Function = Function {
    params: OPERANDS,
    overload: Some(other_meaning),
    nulls: Nulls::PropagateOrNullIf(|callee, args| !callee.settings.ansi() && operands::is_decimal(&args[0])),
    ..Function::DEFAULT
};

pub const ADD: Function = Function {
    names: &["+"],
    coerce: Some(|callee, args| coerce(callee, args, &SIGNED)),
    returns: Returns::With(|callee, args| Ok(result_type(Operator::Add, callee, args))),
    notation: Notation::Infix("+"),
    doc: "The sum of two numbers or intervals, or a date or time moved by an interval.",
    examples: &[("1 + 2", "3"), ("1.25 + 10.5", "11.75"), ("99999999999999999999.5 + 0.25", "99999999999999999999.75")],
    kernel: Kernel::Scalar(|call| kernel(Operator::Add, OnFailure::of(call), call)),
    ..OPERATOR
};

pub const SUBTRACT: Function = Function {
    names: &["-"],
    notation: Notation::Infix("-"),
    doc: "The difference of two numbers, intervals, dates or times, or a date or time moved back by an interval.",
    examples: &[("1 - 2.5", "-1.5")],
    kernel: Kernel::Scalar(|call| kernel(Operator::Subtract, OnFailure::of(call), call)),
    ..ADD
};

pub const MULTIPLY: Function = Function {
    names: &["*"],
    coerce: Some(|callee, args| coerce(callee, args, &Accepts::Numeric)),
    returns: Returns::With(|callee, args| Ok(result_type(Operator::Multiply, callee, args))),
    notation: Notation::Infix("*"),
    doc: "The product of two numbers, or of an interval and a number.",
    examples: &[
        ("10.3 * 3.0", "30.90"),
        ("10.300000000000000000 * 3.0000000000000000000", "30.9000000000000000000000000000000000"),
    ],
    kernel: Kernel::Scalar(|call| kernel(Operator::Multiply, OnFailure::of(call), call)),
    ..OPERATOR
};

pub const DIVIDE: Function = Function {
    names: &["/"],
    coerce: Some(|callee, args| {
        let mut args = promote(callee, args);
        let is_number = |arg: &Expr| arg.data_type().is_numeric() || *arg.data_type() == DataType::Null;
        if args.iter().all(is_number) && !operands::is_decimal(&args[0]) {
            args = coercion::cast_all(args, &DataType::Double, &callee.settings);
        }
        operands::unify(callee, args, &Accepts::OneOf(&[Accepts::Double, Accepts::Decimal]))
    }),
    returns: Returns::With(|callee, args| Ok(result_type(Operator::Divide, callee, args))),
    nulls: Nulls::PropagateOrNull,
    notation: Notation::Infix("/"),
    doc: "The quotient, as a decimal or a DOUBLE; or an interval divided by a number.",
    examples: &[
        ("3 / 2", "1.5"),
        ("2.0 / 3", "0.666667"),
        ("12345678912345.123456789123 / 0.000000012345678", "1000000073899961059796.725866332"),
    ],
    kernel: Kernel::Scalar(|call| kernel(Operator::Divide, OnFailure::of(call), call)),
    ..OPERATOR
};

pub const REMAINDER: Function = Function {
    names: &["%", "mod"],
    params: OPERANDS,
    coerce: MULTIPLY.coerce,
    returns: Returns::With(|callee, args| Ok(result_type(Operator::Remainder, callee, args))),
    nulls: Nulls::PropagateOrNull,
    notation: Notation::With(|call, args, style| match (call.name, style) {
        ("mod", Style::Name) => format!("mod({})", args.join(", ")),
        _ => format!("({})", args.join(" % ")),
    }),
    doc: "What is left after division, with the sign of `left`.",
    examples: &[("-7 % 2", "-1"), ("mod(2, 1.8)", "0.2")],
    kernel: Kernel::Scalar(|call| kernel(Operator::Remainder, OnFailure::of(call), call)),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    Function {
        names: &["pmod"],
        notation: Notation::Call,
        doc: "What is left after division, made positive if `right` is.",
        examples: &[("pmod(-7, 3)", "2"), ("pmod(-7.5, 2)", "0.5")],
        kernel: Kernel::Scalar(|call| kernel(Operator::Modulo, OnFailure::of(call), call)),
        ..REMAINDER
    },
    Function {
        names: &["div"],
        coerce: Some(|callee, args| {
            let widen = |arg: Expr| match arg.data_type().is_integral() {
                true => cast::implicit(arg, &DataType::Long, &callee.settings),
                false => arg,
            };
            let accepts = Accepts::OneOf(&[Accepts::Long, Accepts::Decimal, Accepts::YearMonth, Accepts::DayTime]);
            operands::unify(callee, promote(callee, args).into_iter().map(widen).collect(), &accepts)
        }),
        returns: Returns::Type(&DataType::Long),
        notation: Notation::Infix("div"),
        doc: "The quotient without its fraction, as a BIGINT.",
        examples: &[("-7 div 2", "-3"), ("7.5 div 0.2", "37"), ("INTERVAL 1 DAY div INTERVAL 5 HOUR", "4")],
        kernel: Kernel::Scalar(|call| kernel(Operator::Quotient, OnFailure::of(call), call)),
        ..REMAINDER
    },
    Function {
        names: &["negative", "$negative"],
        params: &[param("expr", SIGNED)],
        notation: Notation::With(|call, args, style| match style {
            Style::Plan => format!("-{}", args[0]),
            Style::Name if call.name == "negative" => format!("negative({})", args[0]),
            Style::Name => format!("(- {})", args[0]),
        }),
        doc: "`-expr`.",
        examples: &[("negative(1.5)", "-1.5"), ("-(1 + 1)", "-2")],
        kernel: Kernel::Scalar(|call| numbers::sign_kernel(call, false)),
        ..Function::DEFAULT
    },
    Function {
        names: &["positive", "$positive"],
        params: &[param("expr", SIGNED)],
        notation: Notation::With(|_, args, style| match style {
            Style::Plan => format!("positive({})", args[0]),
            Style::Name => format!("(+ {})", args[0]),
        }),
        doc: "`+expr`, which is `expr`.",
        examples: &[("positive('1')", "1.0")],
        kernel: Kernel::Rewrite(|_, args| Ok(args[0].clone())),
        ..Function::DEFAULT
    },
    Function {
        names: &["abs"],
        params: &[param("expr", Accepts::OneOf(&[Accepts::Numeric, Accepts::DayTime, Accepts::YearMonth]))],
        doc: "The magnitude of a number or an interval.",
        examples: &[("abs(-1.5)", "1.5"), ("abs(-0D)", "0.0")],
        kernel: Kernel::Scalar(|call| numbers::sign_kernel(call, true)),
        ..Function::DEFAULT
    },
];

fn other_meaning(callee: &Callee, args: &[Expr]) -> Result<Option<Expr>> {
    match args {
        [_] if callee.name == "-" => bind::call("$negative", args, &callee.settings).map(Some),
        [_] if callee.name == "+" => bind::call("$positive", args, &callee.settings).map(Some),
        [left, right] if args.iter().any(|arg| coercion::is_temporal(arg.data_type())) => {
            crate::datetime::arithmetic(callee, left, right)
        }
        _ => Ok(None),
    }
}

fn promote(callee: &Callee, args: Vec<Expr>) -> Vec<Expr> {
    operands::meet_decimal(operands::promote_for_arithmetic(args, &callee.settings), &callee.settings)
}

pub fn coerce(callee: &Callee, args: Vec<Expr>, accepts: &Accepts) -> Result<Vec<Expr>> {
    operands::unify(callee, promote(callee, args), accepts)
}

fn result_type(operator: Operator, callee: &Callee, args: &[Expr]) -> DataType {
    match (args[0].data_type(), args[1].data_type()) {
        (&DataType::Decimal(p1, s1), &DataType::Decimal(p2, s2)) => {
            decimals::result_type(operator, [p1, s1, p2, s2].map(i32::from), &callee.settings)
        }
        (other, _) => other.clone(),
    }
}

pub fn kernel(operator: Operator, on_failure: OnFailure, call: &Call) -> Result<ScalarKernel> {
    match call.arg_type(0) {
        DataType::Decimal(..) => decimals::kernel(operator, on_failure, call),
        _ => numbers::kernel(operator, on_failure, call.arg_type(0)),
    }
}
