//! Bytes as text: base 64, base 32 and hexadecimal.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::quote_string;
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value, error, fail};

use super::PLAIN_STRING;
use crate::{eval, mismatch, rows};

const BASE32_ALPHABET: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

const ENCODER: Function =
    Function { params: &[param("bin", Accepts::Binary)], returns: PLAIN_STRING, ..Function::DEFAULT };

const DECODER: Function = Function {
    params: &[param("str", Accepts::String)],
    returns: Returns::Type(&DataType::Binary),
    ..Function::DEFAULT
};

const TO_BINARY: Function = Function {
    params: &[param("str", Accepts::String), param("fmt", Accepts::String).optional().constant()],
    kernel: Kernel::Scalar(to_binary),
    ..DECODER
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["base64"],
        doc: "`bin` in base 64, in lines of 76 characters unless `spark.sql.chunkBase64String.enabled` is off.",
        examples: &[("base64('Spark SQL')", "U3BhcmsgU1FM"), ("length(base64(repeat('a', 100)))", "138")],
        kernel: Kernel::Scalar(|call| {
            let line_bytes =
                if call.settings.flag("spark.sql.chunkBase64String.enabled", true) { 57 } else { usize::MAX };
            rows::write(move |out: &mut String, bytes: &[u8]| {
                for line in bytes.chunks(line_bytes) {
                    out.push_str(if out.is_empty() { "" } else { "\r\n" });
                    STANDARD.encode_string(line, out);
                }
                Ok(())
            })
        }),
        ..ENCODER
    },
    Function {
        names: &["unbase64"],
        doc: "The bytes that `str` gives in base 64. Characters outside that alphabet are skipped.",
        examples: &[("unbase64('U3Bhcmsg U1FM')", "Spark SQL"), ("unbase64('YQ')", "a")],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut Vec<u8>, text: &str| {
                decode_base64(out, text).ok_or_else(|| {
                    error!(
                        IllegalArgument,
                        "",
                        "The base 64 text {text} has a malformed ending.",
                        text = quote_string(text)
                    )
                })
            })
        }),
        ..DECODER
    },
    Function {
        names: &["to_base32"],
        doc: "`bin` in base 32.",
        examples: &[("to_base32('foobar')", "MZXW6YTBOI======")],
        kernel: Kernel::Scalar(|_| rows::write(encode_base32)),
        ..ENCODER
    },
    Function {
        names: &["from_base32"],
        doc: "The bytes that `str` gives in base 32. Characters outside that alphabet are skipped.",
        examples: &[("from_base32('MZXW6YTBOI======')", "foobar"), ("from_base32('m e')", "a")],
        kernel: Kernel::Scalar(|_| rows::write(decode_base32)),
        ..DECODER
    },
    Function {
        names: &["to_binary"],
        coerce: Some(check_format),
        nulls: Nulls::With(|_, args| {
            args.iter().any(Expr::nullable) || !matches!(format_of(args), Ok(Some(Format::Base64)))
        }),
        doc: "The bytes that `str` gives in `fmt`: `hex` (the default), `base64` or `utf-8`.",
        examples: &[
            ("to_binary('616')", "\u{6}\u{16}"),
            ("to_binary(' YW I=', 'Base64')", "ab"),
            ("to_binary('é', 'utf8')", "é"),
        ],
        ..TO_BINARY
    },
    Function {
        names: &["try_to_binary"],
        nulls: Nulls::PropagateOrNull,
        doc: "Like `to_binary`, but NULL if `str` is malformed or `fmt` unknown.",
        examples: &[("try_to_binary('GG')", "NULL"), ("try_to_binary('a?', 'base64')", "NULL")],
        ..TO_BINARY
    },
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Hex,
    Base64,
    Utf8,
}

/// `None` if the format is NULL or unknown.
fn format_of(args: &[Expr]) -> Result<Option<Format>> {
    let Some(format) = args.get(1) else { return Ok(Some(Format::Hex)) };
    Ok(match eval::constant(format)?.as_ref().and_then(Value::as_str).map(str::to_lowercase).as_deref() {
        Some("hex") => Some(Format::Hex),
        Some("base64") => Some(Format::Base64),
        Some("utf-8" | "utf8") => Some(Format::Utf8),
        _ => None,
    })
}

fn check_format(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    if format_of(&args)?.is_none()
        && let Some(Value::Text(format)) = eval::constant(&args[1])?
    {
        return Err(mismatch!(
            callee,
            &args,
            "INVALID_ARG_VALUE",
            "{inputName} must be a {requireType} among {validValues}, not {inputValue}.",
            inputName = "fmt",
            requireType = "case-insensitive \"STRING\"",
            validValues = "'hex', 'utf-8', 'utf8', or 'base64'",
            inputValue = quote_string(&format),
        ));
    }
    Ok(args)
}

fn to_binary(call: &Call) -> Result<ScalarKernel> {
    let (format, is_try) = (format_of(call.args)?, call.name == "try_to_binary");
    rows::write(move |out: &mut Vec<u8>, text: &str| {
        let decoded = match format {
            None => return Ok(None),
            Some(Format::Utf8) => {
                out.extend_from_slice(text.as_bytes());
                Some(())
            }
            Some(Format::Hex) => decode_hex(out, text),
            Some(Format::Base64) => is_strict_base64(text).then(|| decode_base64(out, text)).flatten(),
        };
        if decoded.is_none() && !is_try {
            fail!(
                IllegalArgument,
                "CONVERSION_INVALID_INPUT",
                "{str} is not valid {fmt}, so it has no {targetType} value. {suggestion} gives NULL for such text.",
                str = quote_string(text),
                fmt = if format == Some(Format::Hex) { "'HEX'" } else { "'BASE64'" },
                targetType = "\"BINARY\"",
                suggestion = "`try_to_binary`",
            );
        }
        Ok(decoded)
    })
}

/// With an odd number of digits, the first is a byte by itself.
fn decode_hex(out: &mut Vec<u8>, text: &str) -> Option<()> {
    for pair in text.as_bytes().rchunks(2).rev() {
        out.push(pair.iter().try_fold(0, |byte, digit| Some(byte << 4 | char::from(*digit).to_digit(16)? as u8))?);
    }
    Some(())
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Whether `text` has nothing but white space outside the alphabet, and no more padding than it needs.
fn is_strict_base64(text: &str) -> bool {
    let (data, padding) = text.split_at(text.find('=').unwrap_or(text.len()));
    let symbols = data.bytes().filter(|byte| is_base64(*byte)).count();
    text.bytes().all(|byte| is_base64(byte) || byte.is_ascii_whitespace())
        && padding.matches('=').count() <= (4 - symbols % 4) % 4
}

fn decode_base64(out: &mut Vec<u8>, text: &str) -> Option<()> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::RequireNone),
    );
    let (data, padding) = text.split_at(text.find('=').unwrap_or(text.len()));
    if LENIENT.decode_vec(data, out).is_err() {
        out.clear();
        LENIENT.decode_vec(data.bytes().filter(|byte| is_base64(*byte)).collect::<Vec<_>>(), out).ok()?;
    }
    let needed = ["", "==", "="][out.len() % 3];
    let has_data = |rest: &str| rest.bytes().any(|byte| is_base64(byte) && byte != b'=');
    (padding.is_empty() || (!needed.is_empty() && !has_data(padding.strip_prefix(needed)?))).then_some(())
}

fn encode_base32(out: &mut String, bytes: &[u8]) -> Result<()> {
    for chunk in bytes.chunks(5) {
        let bits = chunk.iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte)) << (8 * (5 - chunk.len()));
        let symbols = (0..8).rev().map(|place| char::from(BASE32_ALPHABET[(bits >> (5 * place)) as usize & 31]));
        out.extend(symbols.take((chunk.len() * 8).div_ceil(5)).chain(['='; 6]).take(8));
    }
    Ok(())
}

fn decode_base32(out: &mut Vec<u8>, text: &str) -> Result<()> {
    let symbols = text.bytes().take_while(|byte| *byte != b'=');
    let (mut bits, mut held, mut count) = (0u32, 0, 0);
    for value in
        symbols.filter_map(|symbol| BASE32_ALPHABET.iter().position(|known| known.eq_ignore_ascii_case(&symbol)))
    {
        (bits, held, count) = (bits << 5 | value as u32, held + 5, count + 1);
        if held >= 8 {
            held -= 8;
            out.push((bits >> held) as u8);
        }
    }
    // Spark's decoder makes a byte even of a lone last symbol.
    out.extend((count % 8 == 1).then_some((bits & 31) as u8 >> 2));
    Ok(())
}
