//! Unscaled decimal values: rounding, rescaling, parsing, and the two storage widths.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{Decimal128Type, Int64Type};
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::text::{write_decimal, write_double};
use firesteel_plan::types::Layout;
use firesteel_plan::{DataType, Error, error};

/// `10^exponent`, for an exponent of at most 38.
#[inline]
pub fn power_of_ten(exponent: u8) -> i128 {
    static POWERS: [i128; 39] = {
        let (mut powers, mut at) = ([1; 39], 1);
        while at < powers.len() {
            powers[at] = powers[at - 1] * 10;
            at += 1;
        }
        powers
    };
    POWERS[usize::from(exponent)]
}

/// The precision and scale of the narrowest decimal that Spark takes to hold every value of a numeric type.
pub fn digits_of(data_type: &DataType) -> Option<(u8, u8)> {
    Some(match data_type {
        DataType::Decimal(precision, scale) => (*precision, *scale),
        DataType::Byte => (3, 0),
        DataType::Short => (5, 0),
        DataType::Int => (10, 0),
        DataType::Long => (20, 0),
        DataType::Float => (14, 7),
        DataType::Double => (30, 15),
        _ => return None,
    })
}

/// The decimal type with the [`digits_of`] a numeric type.
pub fn type_for(data_type: &DataType) -> Option<DataType> {
    digits_of(data_type).map(|(precision, scale)| DataType::Decimal(precision, scale))
}

/// A decimal type whose precision and scale are cut to the limit.
pub fn bounded(precision: i32, scale: i32) -> DataType {
    let limit = DataType::MAX_PRECISION.into();
    DataType::Decimal(precision.clamp(1, limit) as u8, scale.clamp(0, limit) as u8)
}

#[inline]
pub fn fits(unscaled: i128, precision: u8) -> bool {
    unscaled.unsigned_abs() < power_of_ten(precision).unsigned_abs()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    HalfUp,
    HalfEven,
    Ceiling,
    Floor,
}

impl Rounding {
    /// Whether an inexact value moves away from zero, given how the dropped part compares with one half.
    #[inline]
    fn moves_away(self, against_half: Ordering, is_negative: bool, is_odd: bool) -> bool {
        match self {
            Self::HalfUp => against_half.is_ge(),
            Self::HalfEven => against_half.is_gt() || (against_half.is_eq() && is_odd),
            Self::Ceiling => !is_negative,
            Self::Floor => is_negative,
        }
    }

    /// `divisor` is not zero.
    #[inline]
    pub fn divide(self, dividend: i128, divisor: i128) -> i128 {
        let (top, bottom, is_negative) = (dividend.unsigned_abs(), divisor.unsigned_abs(), (dividend ^ divisor) < 0);
        // Dividing machine words is several times faster.
        let quotient = if (top | bottom) >> 64 == 0 { u128::from(top as u64 / bottom as u64) } else { top / bottom };
        let rest = top - quotient * bottom;
        let away = rest != 0 && self.moves_away(rest.cmp(&(bottom - rest)), is_negative, quotient % 2 == 1);
        let magnitude = (quotient + u128::from(away)) as i128;
        if is_negative { magnitude.wrapping_neg() } else { magnitude }
    }

    /// Divides by `10^digits`.
    #[inline]
    pub fn drop_digits(self, unscaled: i128, digits: u32) -> i128 {
        match digits {
            0..=38 => self.divide(unscaled, power_of_ten(digits as u8)),
            _ => self.divide(unscaled.signum(), 10),
        }
    }
}

/// Moves a value from one scale to another, rounding half up. `None` if it then needs more than `precision` digits.
#[inline]
pub fn rescale(unscaled: i128, from_scale: u8, precision: u8, scale: u8) -> Option<i128> {
    let moved = match scale.checked_sub(from_scale) {
        Some(added) => unscaled.checked_mul(power_of_ten(added))?,
        None => Rounding::HalfUp.drop_digits(unscaled, (from_scale - scale).into()),
    };
    fits(moved, precision).then_some(moved)
}

pub fn to_text(unscaled: i128, scale: u8) -> String {
    let mut text = String::new();
    write_decimal(&mut text, unscaled, scale);
    text
}

/// The double nearest to a decimal.
#[inline]
pub fn to_double(unscaled: i128, scale: u8) -> f64 {
    // Both operands are exact, so the quotient is rounded once.
    if unscaled.unsigned_abs() < 1 << 53 && scale <= 18 {
        return unscaled as i64 as f64 / power_of_ten(scale) as i64 as f64;
    }
    to_text(unscaled, scale).parse().unwrap_or(f64::NAN)
}

#[cold]
pub fn out_of_range(value: impl std::fmt::Display, precision: u8, scale: u8) -> Error {
    error!(
        Arithmetic,
        "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
        "{value} does not fit in DECIMAL({precision}, {scale}). With {config} off, the result would be NULL.",
        value = value,
        precision = precision,
        scale = scale,
        config = crate::ANSI_SETTING,
    )
}

/// Stores an array of `i128` in the layout of `data_type`.
pub fn stored(wide: ArrayRef, data_type: &DataType) -> ArrayRef {
    if data_type.layout() == Layout::I128 {
        return wide;
    }
    Arc::new(wide.as_primitive::<Decimal128Type>().unary::<_, Int64Type>(|unscaled| unscaled as i64))
}

/// Makes a kernel that returns `i128` return the layout of `data_type`.
pub fn storing(mut kernel: ScalarKernel, data_type: &DataType) -> ScalarKernel {
    let data_type = data_type.clone();
    Box::new(move |args, rows| Ok(stored(kernel(args, rows)?, &data_type)))
}

/// A number in decimal notation, with any count of digits.
pub struct DecimalText<'a> {
    is_negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

impl<'a> DecimalText<'a> {
    /// Reads `[sign] digits [. digits] [e exponent]`, with a digit on at least one side of the point.
    pub fn parse(text: &'a str) -> Option<Self> {
        let split_digits = |bytes: &'a [u8]| bytes.split_at(bytes.iter().take_while(|b| b.is_ascii_digit()).count());
        let (whole, rest) = split_digits(text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes());
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse::<i32>().ok()?.into(),
            _ => return None,
        };
        (whole.len() + fraction.len() > 0).then(|| Self {
            is_negative: text.starts_with('-'),
            whole,
            fraction,
            exponent,
        })
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.iter().chain(self.fraction).map(|digit| digit - b'0')
    }

    /// How many significant digits stand before the point; negative if zeros follow it.
    pub fn whole_digits(&self) -> i64 {
        let zeros =
            self.digits().take_while(|digit| *digit == 0).count().min(self.whole.len() + self.fraction.len() - 1);
        self.whole.len() as i64 - zeros as i64 + self.exponent
    }

    /// The value times `10^scale`, rounded to a whole number, if that fits.
    pub fn scaled(&self, scale: i32, rounding: Rounding) -> Option<i128> {
        let kept = self.whole.len() as i64 + self.exponent + i64::from(scale);
        let (mut digits, mut magnitude) = (self.digits(), 0i128);
        for digit in digits.by_ref().take(kept.max(0) as usize) {
            magnitude = if magnitude < 1 << 120 { magnitude * 10 } else { magnitude.checked_mul(10)? };
            magnitude = magnitude.checked_add(digit.into())?;
        }
        let missing = kept - (self.whole.len() + self.fraction.len()) as i64;
        if missing > 0 && magnitude != 0 {
            magnitude = magnitude.checked_mul(10i128.checked_pow(missing.try_into().ok()?)?)?;
        }
        let first_dropped = if kept < 0 { 0 } else { digits.next().unwrap_or(0) };
        let dropped = (first_dropped, digits.any(|digit| digit != 0));
        let away = dropped != (0, false)
            && rounding.moves_away(dropped.cmp(&(5, false)), self.is_negative, magnitude % 2 == 1);
        let magnitude = magnitude.checked_add(away.into())?;
        Some(if self.is_negative { -magnitude } else { magnitude })
    }
}

/// The decimal that the finite `value` prints as, times `10^scale` and rounded.
pub fn scale_double(value: f64, scale: i32, rounding: Rounding) -> Option<i128> {
    if (0..=18).contains(&scale) && matches!(rounding, Rounding::HalfUp | Rounding::HalfEven) {
        // Far from a tie, the product's own rounding error cannot change the answer.
        let product = value * power_of_ten(scale as u8) as i64 as f64;
        let nearest = (product + 0.5f64.copysign(product)) as i64;
        if product.abs() < 1e12 && (product - nearest as f64).abs() < 0.499 {
            return Some(nearest.into());
        }
    }
    if value.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64 {
        let mut text = String::new();
        write_double(&mut text, value);
        return DecimalText::parse(&text)?.scaled(scale, rounding);
    }
    DecimalText::parse(ryu::Buffer::new().format(value))?.scaled(scale, rounding)
}
