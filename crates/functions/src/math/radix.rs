//! Numbers and bytes in other bases.

use std::fmt::Write;

use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, param};
use firesteel_plan::{DataType, Function, Result};

use crate::operators::overflow;
use crate::rows;

const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["bin"],
        params: &[param("expr", Accepts::Long)],
        returns: Returns::Type(&DataType::STRING),
        doc: "A BIGINT in base 2, in two's complement if it is negative.",
        examples: &[("bin(25)", "11001")],
        kernel: Kernel::Scalar(|_| rows::write(|out: &mut String, value: i64| Ok(write!(out, "{value:b}").ok()))),
        ..Function::DEFAULT
    },
    Function {
        names: &["hex"],
        params: &[param("expr", Accepts::OneOf(&[Accepts::Long, Accepts::Binary, Accepts::String]))],
        returns: Returns::Type(&DataType::STRING),
        doc: "A BIGINT, or the bytes of a string or binary value, in hexadecimal.",
        examples: &[("hex(-1)", "FFFFFFFFFFFFFFFF"), ("hex('az')", "617A")],
        kernel: Kernel::Scalar(|call| match call.arg_type(0) {
            DataType::Long => rows::write(|out: &mut String, value: i64| Ok(write!(out, "{value:X}").ok())),
            _ => rows::write(|out: &mut String, bytes: &[u8]| {
                out.extend(
                    bytes
                        .iter()
                        .flat_map(|byte| [byte >> 4, byte & 15])
                        .map(|half| char::from(DIGITS[usize::from(half)])),
                );
                Ok(())
            }),
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["unhex"],
        params: &[param("expr", Accepts::String)],
        returns: Returns::Type(&DataType::Binary),
        nulls: Nulls::PropagateOrNull,
        doc: "The bytes that hexadecimal digits spell, or NULL if there is any other character.",
        examples: &[("unhex('617A')", "az"), ("hex(unhex('abc'))", "0ABC"), ("unhex('-1')", "NULL")],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut Vec<u8>, text: &[u8]| {
                let add = |byte: u8, digit: &u8| Some(byte * 16 + char::from(*digit).to_digit(16)? as u8);
                Ok(text.rchunks(2).rev().try_for_each(|pair| pair.iter().try_fold(0, add).map(|byte| out.push(byte))))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["conv"],
        params: &[param("num", Accepts::String), param("fromBase", Accepts::Int), param("toBase", Accepts::Int)],
        nulls: Nulls::PropagateOrNull,
        doc: "Rewrites a 64-bit number in another base: unsigned, or signed if `toBase` is negative.",
        examples: &[
            ("conv('100', 2, 10)", "4"),
            ("conv(-10, 16, -10)", "-16"),
            ("conv('-1', 10, 16)", "FFFFFFFFFFFFFFFF"),
        ],
        kernel: Kernel::Scalar(|call| {
            let checks = call.settings.ansi();
            rows::write(move |out: &mut String, text: &str, from: i32, to: i32| {
                convert(out, text.trim_matches(' '), from, to, checks)
            })
        }),
        ..Function::DEFAULT
    },
];

fn convert(out: &mut String, text: &str, from: i32, to: i32, checks_overflow: bool) -> Result<bool> {
    if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&to.unsigned_abs()) {
        return Ok(false);
    }
    let has_minus = text.starts_with('-');
    let mut digits = text[usize::from(has_minus)..].chars().map_while(|digit| digit.to_digit(from as u32));
    let mut value =
        match digits.try_fold(0u64, |value, digit| value.checked_mul(from as u64)?.checked_add(digit.into())) {
            None if checks_overflow => return Err(overflow("Overflow in function conv()", None)),
            value => value.unwrap_or(u64::MAX),
        };
    let has_top_bit = (value as i64) < 0;
    if to < 0 && (has_minus || has_top_bit) {
        out.push('-');
        value = (value as i64).unsigned_abs();
    } else if has_minus {
        value = if has_top_bit { u64::MAX } else { value.wrapping_neg() };
    }
    let base = u64::from(to.unsigned_abs());
    let powers =
        std::iter::successors(Some(base.pow(value.max(1).ilog(base))), |power| (*power > 1).then(|| power / base));
    out.extend(powers.map(|power| char::from(DIGITS[(value / power % base) as usize])));
    Ok(true)
}
