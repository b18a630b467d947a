//! Casts from STRING to numbers, booleans, BINARY, CHAR and VARCHAR.

use std::str::FromStr;
use std::sync::Arc;

use arrow::array::AsArray;
use firesteel_plan::expr::CastMode;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::text::trim_blanks;
use firesteel_plan::{DataType, Result, error, fail};
use num_traits::Float;

use super::Conversion;
use crate::decimal::{self, DecimalText, Rounding};
use crate::rows;
use crate::vectorized::with_native;

pub fn kernel(cast: &Conversion) -> Result<ScalarKernel> {
    let (to, cast) = (&cast.to, cast.clone());
    match *to {
        DataType::Binary => {
            Ok(Box::new(|args, rows| Ok(Arc::new(args[0].to_array(rows)?.as_string_view().clone().to_binary_view()))))
        }
        DataType::Char(length, _) => fit_length(length as usize, true),
        DataType::Varchar(length, _) => fit_length(length as usize, false),
        DataType::Boolean => rows::map(move |text: &str| cast.or_fail(parse_boolean(text), || cast.invalid(text))),
        DataType::Decimal(precision, scale) => {
            Ok(decimal::storing(rows::map(move |text: &str| to_decimal(&cast, text, precision, scale))?, to))
        }
        DataType::Float | DataType::Double => with_native!(to, R in floats => {
            rows::map(move |text: &str| cast.or_fail(parse_float::<R>(text), || cast.invalid(text)))
        }),
        _ => with_native!(to, R in integers => rows::map(move |text: &str| {
            let parsed = parse_integer(text, cast.mode == CastMode::Legacy).and_then(num_traits::cast::<_, R>);
            cast.or_fail(parsed, || cast.invalid(text))
        })),
    }
}

pub fn parse_boolean(text: &str) -> Option<bool> {
    let text = trim_blanks(text);
    let is_among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else {
        is_among(["false", "f", "no", "n", "0"]).then_some(false)
    }
}

/// With `drops_fraction`, digits may follow a point, and are ignored.
pub fn parse_integer(text: &str, drops_fraction: bool) -> Option<i64> {
    text.parse().ok().or_else(|| match trim_blanks(text).split_once('.') {
        None => trim_blanks(text).parse().ok(),
        Some((_, fraction)) if !drops_fraction || !fraction.bytes().all(|byte| byte.is_ascii_digit()) => None,
        Some(("" | "+" | "-", _)) => Some(0),
        Some((whole, _)) => whole.parse().ok(),
    })
}

fn trim_controls(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Java's notations, and `inf`, `infinity` and `nan` in any case.
pub fn parse_float<T: Float + FromStr>(text: &str) -> Option<T> {
    let text = trim_controls(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if unsigned.starts_with(['n', 'N']) {
        return (unsigned == "NaN" || text.eq_ignore_ascii_case("nan")).then(T::nan);
    }
    text.parse().ok().or_else(|| {
        let digits = unsigned.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(unsigned);
        let magnitude = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => T::from(parse_hexadecimal(&digits[2..])?)?,
            [b'0'..=b'9' | b'.', ..] => digits.parse().ok()?,
            _ => return None,
        };
        Some(if text.starts_with('-') { -magnitude } else { magnitude })
    })
}

/// `1.8p3`.
fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = Some([whole, fraction].concat()).filter(|digits| !digits.starts_with('+'))?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * i32::try_from(fraction.len().min(1 << 20)).ok()?)?;
    Some(libm::scalbn(u128::from_str_radix(&digits, 16).ok()? as f64, exponent))
}

fn to_decimal(cast: &Conversion, text: &str, precision: u8, scale: u8) -> Result<Option<i128>> {
    let Some(number) = DecimalText::parse(trim_controls(text)) else {
        return cast.or_fail(None, || cast.invalid(text));
    };
    let unscaled = number.scaled(scale.into(), Rounding::HalfUp).filter(|value| decimal::fits(*value, precision));
    cast.or_fail(unscaled, || {
        if number.whole_digits() <= DataType::MAX_PRECISION.into() {
            return decimal::out_of_range(trim_controls(text), precision, scale);
        }
        error!(Arithmetic, "NUMERIC_OUT_OF_SUPPORTED_RANGE", "{value} has more than 38 digits.", value = text)
    })
}

/// Drops the spaces beyond `limit` characters, and refuses anything else there.
fn fit_length(limit: usize, pads: bool) -> Result<ScalarKernel> {
    rows::write(move |out: &mut String, text: &str| {
        let (kept, excess) = text.split_at(text.char_indices().nth(limit).map_or(text.len(), |(at, _)| at));
        if excess.bytes().any(|byte| byte != b' ') {
            fail!(
                Runtime,
                "EXCEED_LIMIT_LENGTH",
                "A string is longer than its column's {limit} characters.",
                limit = limit
            );
        }
        out.push_str(kept);
        if pads {
            out.extend(std::iter::repeat_n(' ', limit - kept.chars().count()));
        }
        Ok(())
    })
}
