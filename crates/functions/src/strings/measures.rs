//! Lengths, distances and other values computed from strings.

use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::{Call, DataType, Function, Result};

use super::kernels::Units;
use super::{PLAIN_STRING, STRING_OR_BINARY, is_binary};
use crate::rows;

const LENGTH: Function = Function {
    params: &[param("expr", STRING_OR_BINARY)],
    returns: Returns::Type(&DataType::Int),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["length", "len", "char_length", "character_length"],
        doc: "The number of characters in a string, or of bytes in a binary.",
        examples: &[("length('Späck ')", "6"), ("len(x'c3a4')", "2")],
        kernel: Kernel::Scalar(|call| {
            if is_binary(&call.args[0]) { octet_length(call) } else { rows::map(|text: &str| Ok(text.units() as i32)) }
        }),
        ..LENGTH
    },
    Function {
        names: &["octet_length"],
        doc: "The number of bytes in `expr`.",
        examples: &[("octet_length('Späck')", "6")],
        kernel: Kernel::Scalar(octet_length),
        ..LENGTH
    },
    Function {
        names: &["bit_length"],
        doc: "The number of bits in `expr`.",
        examples: &[("bit_length('Spark SQL')", "72")],
        kernel: Kernel::Scalar(|_| rows::map(|bytes: &[u8]| Ok((bytes.len() as i32).wrapping_mul(8)))),
        ..LENGTH
    },
    Function {
        names: &["ascii"],
        params: &[param("str", Accepts::String)],
        doc: "The code point of the first character of `str`, or 0 if it is empty.",
        examples: &[("ascii('é2')", "233"), ("ascii('')", "0")],
        kernel: Kernel::Scalar(|_| rows::map(|text: &str| Ok(text.chars().next().map_or(0, |c| c as i32)))),
        ..LENGTH
    },
    Function {
        names: &["levenshtein"],
        params: &[
            param("str1", Accepts::String),
            param("str2", Accepts::String),
            param("threshold", Accepts::Int).optional(),
        ],
        returns: Returns::Type(&DataType::Int),
        doc: "The edit distance between two strings, or -1 if it exceeds `threshold`.",
        examples: &[("levenshtein('kitten', 'sitting')", "3"), ("levenshtein('kitten', 'sitting', 2)", "-1")],
        kernel: Kernel::Scalar(|call| {
            if call.args.len() == 2 {
                return rows::map(|a: &str, b: &str| Ok(strsim::levenshtein(a, b) as i32));
            }
            rows::map(|a: &str, b: &str, threshold: i32| {
                let may_be_near = a.units().abs_diff(b.units()) as i32 <= threshold;
                Ok(may_be_near
                    .then(|| strsim::levenshtein(a, b) as i32)
                    .filter(|edits| *edits <= threshold)
                    .unwrap_or(-1))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["jaro_winkler_similarity"],
        params: &[param("str1", Accepts::String), param("str2", Accepts::String)],
        returns: Returns::Type(&DataType::Double),
        nulls: Nulls::PropagateOrNull,
        doc: "How alike two strings are, from 0 to 1, with extra weight on a common prefix.",
        examples: &[
            ("jaro_winkler_similarity('MARTHA', 'MARHTA')", "0.9611111111111111"),
            ("jaro_winkler_similarity('abcdef', 'bcadef')", "0.9166666666666666"),
        ],
        kernel: Kernel::Scalar(|_| rows::map(|a: &str, b: &str| Ok(jaro_winkler(a, b)))),
        ..Function::DEFAULT
    },
    Function {
        names: &["soundex"],
        params: &[param("str", Accepts::Exactly(&Accepts::String))],
        returns: PLAIN_STRING,
        doc: "The Soundex code of `str`, or `str` itself if it does not start with an ASCII letter.",
        examples: &[("soundex('Tymczak')", "T522"), ("soundex('Ashcraft')", "A261"), ("soundex('é')", "é")],
        kernel: Kernel::Scalar(|_| rows::write(soundex)),
        ..Function::DEFAULT
    },
    Function {
        names: &["luhn_check"],
        params: &[param("str", Accepts::String)],
        returns: Returns::Type(&DataType::Boolean),
        nulls: Nulls::PropagateOrNull,
        doc: "Whether `str` is all digits and ends in the right Luhn check digit.",
        examples: &[("luhn_check('4111111111111111')", "true"), ("luhn_check('6011000000000005')", "false")],
        kernel: Kernel::Scalar(|_| rows::map(|text: &str| Ok(!text.is_empty() && luhn_sum(text) == Some(0)))),
        ..Function::DEFAULT
    },
];

fn octet_length(_: &Call) -> Result<ScalarKernel> {
    rows::map(|bytes: &[u8]| Ok(bytes.len() as i32))
}

/// Unlike `strsim`'s, it works on UTF-16 units, keeps half transpositions, and rewards a prefix at any similarity.
fn jaro_winkler(a: &str, b: &str) -> f64 {
    if a == b {
        return 1.0;
    }
    let (a, b): (Vec<u16>, Vec<u16>) = (a.encode_utf16().collect(), b.encode_utf16().collect());
    let (short, long) = if a.len() > b.len() { (&b, &a) } else { (&a, &b) };
    let (reach, mut taken) = ((long.len() / 2).saturating_sub(1), vec![false; long.len()]);
    let mut matched = Vec::new();
    for (at, unit) in short.iter().enumerate() {
        let mut nearby = at.saturating_sub(reach)..(at + reach + 1).min(long.len());
        if let Some(other) = nearby.find(|other| !taken[*other] && long[*other] == *unit) {
            taken[other] = true;
            matched.push(unit);
        }
    }
    if matched.is_empty() {
        return 0.0;
    }
    let in_long = long.iter().zip(taken).filter_map(|(unit, is_taken)| is_taken.then_some(unit));
    let misplaced = in_long.zip(&matched).filter(|(a, b)| a != *b).count() as f64;
    let count = matched.len() as f64;
    let jaro = (count / a.len() as f64 + count / b.len() as f64 + (count - misplaced / 2.0) / count) / 3.0;
    let prefix = a.iter().zip(&b).take(4).take_while(|(a, b)| a == b).count() as f64;
    jaro + 0.1 * prefix * (1.0 - jaro)
}

fn soundex(out: &mut String, text: &str) -> Result<()> {
    // By letter. A vowel (0) parts two equal codes, and H and W (-) do not.
    const CODES: &[u8; 26] = b"0123012-02245501262301-202";
    let code =
        |c: char| if c.is_ascii_alphabetic() { CODES[usize::from(c.to_ascii_uppercase() as u8 - b'A')] } else { b'0' };
    let Some(first) = text.chars().next().filter(char::is_ascii_alphabetic) else {
        out.push_str(text);
        return Ok(());
    };
    let mut last = code(first);
    let codes = text.chars().skip(1).map(code).filter(|code| *code != b'-');
    let sounds = codes.filter(|code| std::mem::replace(&mut last, *code) != *code && *code != b'0');
    out.push(first.to_ascii_uppercase());
    out.extend(sounds.chain([b'0'; 3]).take(3).map(char::from));
    Ok(())
}

/// Modulo 10; `None` unless `text` is all digits.
fn luhn_sum(text: &str) -> Option<u32> {
    text.chars().rev().enumerate().try_fold(0, |sum, (place, c)| {
        let weighted = c.to_digit(10)? << (place % 2);
        Some((sum + weighted / 10 + weighted % 10) % 10)
    })
}
