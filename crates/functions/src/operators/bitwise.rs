//! Operations on the bits of whole numbers.

use firesteel_plan::function::{Accepts, Kernel, Notation, Returns, param};
use firesteel_plan::{DataType, Function, fail};

use super::{OPERANDS, arithmetic};
use crate::vectorized::{binary, total, with_native};
use crate::{mismatch, rows};

/// A kernel from an operation on a whole number of any width `T` and a second operand.
macro_rules! bits {
    ($native:ident, |$a:ident, $b:ident: $right:ty| $operation:expr) => {
        Kernel::Scalar(|call| {
            with_native!(call.data_type, $native in integers => Ok(Box::new(|args, rows| {
                binary(args, rows, |$a: $native, $b: $right| ($operation, false), |_, _| Ok(None))
            })))
        })
    };
}

const LOGICAL: Function = Function {
    params: OPERANDS,
    coerce: Some(|callee, args| arithmetic::coerce(callee, args, &Accepts::Integral)),
    ..Function::DEFAULT
};

const SHIFT: Function = Function {
    params: &[param("base", Accepts::OneOf(&[Accepts::Int, Accepts::Long])), param("bits", Accepts::Int)],
    notation: Notation::With(|call, args, _| match call.name.starts_with(['<', '>']) {
        true => format!("({})", args.join(&format!(" {} ", call.name))),
        false => format!("{}({})", call.name, args.join(", ")),
    }),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["&"],
        notation: Notation::Infix("&"),
        doc: "The bits that are set in both.",
        examples: &[("3 & 5", "1")],
        kernel: bits!(T, |a, b: T| a & b),
        ..LOGICAL
    },
    Function {
        names: &["|"],
        notation: Notation::Infix("|"),
        doc: "The bits that are set in either.",
        examples: &[("3 | 5", "7")],
        kernel: bits!(T, |a, b: T| a | b),
        ..LOGICAL
    },
    Function {
        names: &["^"],
        notation: Notation::Infix("^"),
        doc: "The bits that are set in just one.",
        examples: &[("3 ^ 5", "6")],
        kernel: bits!(T, |a, b: T| a ^ b),
        ..LOGICAL
    },
    Function {
        names: &["~"],
        params: &[param("expr", Accepts::Integral)],
        notation: Notation::With(|_, args, _| format!("~{}", args[0])),
        doc: "Flips every bit.",
        examples: &[("~0", "-1")],
        kernel: Kernel::Scalar(
            |call| with_native!(call.data_type, T in integers => Ok(Box::new(|args, rows| total(&args[0], rows, |x: T| !x)))),
        ),
        ..Function::DEFAULT
    },
    Function {
        names: &["shiftleft", "<<"],
        doc: "Shifts the bits to the left. The count is taken modulo the width.",
        examples: &[("shiftleft(1, 33)", "2")],
        kernel: bits!(T, |base, count: i32| base.wrapping_shl(count as u32)),
        ..SHIFT
    },
    Function {
        names: &["shiftright", ">>"],
        doc: "Shifts the bits to the right, and keeps the sign.",
        examples: &[("-4 >> 1", "-2")],
        kernel: bits!(T, |base, count: i32| base.wrapping_shr(count as u32)),
        ..SHIFT
    },
    Function {
        names: &["shiftrightunsigned", ">>>"],
        doc: "Shifts the bits to the right, and fills with zeros.",
        examples: &[("-4 >>> 1", "2147483646")],
        kernel: bits!(T, |base, count: i32| base.cast_unsigned().wrapping_shr(count as u32).cast_signed()),
        ..SHIFT
    },
    Function {
        names: &["bit_count"],
        params: &[param("expr", Accepts::Exactly(&Accepts::OneOf(&[Accepts::Integral, Accepts::Boolean])))],
        returns: Returns::Type(&DataType::Int),
        doc: "How many bits are set, in the value as a BIGINT.",
        examples: &[("bit_count(7)", "3"), ("bit_count(-1)", "64")],
        kernel: Kernel::Scalar(|call| {
            with_native!(call.arg_type(0), T in integers => rows::map(|x: T| Ok(Into::<i64>::into(x).count_ones() as i32)), else {
                rows::map(|flag: bool| Ok(i32::from(flag)))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["bit_get", "getbit"],
        params: &[param("expr", Accepts::Integral), param("pos", Accepts::Int)],
        returns: Returns::Type(&DataType::Byte),
        doc: "The bit at `pos`, counted from zero at the right.",
        examples: &[("bit_get(11, 2)", "0")],
        kernel: Kernel::Scalar(|call| {
            let name = mismatch::function_name(call);
            with_native!(call.arg_type(0), T in integers => rows::map(move |x: T, position: i32| {
                let Some(shifted) = x.checked_shr(position as u32) else {
                    fail!(
                        IllegalArgument,
                        "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE",
                        "{parameter} of {functionName} must be from 0 to below {upper}, not {invalidValue}.",
                        parameter = "`pos`",
                        functionName = name,
                        upper = T::BITS,
                        invalidValue = position,
                    );
                };
                Ok(i8::from(shifted & 1 == 1))
            }))
        }),
        ..Function::DEFAULT
    },
];
