//! Arithmetic on decimals.
//!
//! Nearly all real values fit in a machine word whatever their type says, so the loops assume that they do. The other
//! rows are computed again in 128 bits, and in 256 only if that overflows.

use arrow::datatypes::i256;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::types::Layout;
use firesteel_plan::{Call, DataType, Result, Settings};

use super::arithmetic::{OnFailure, Operator};
use super::numbers::by_zero;
use crate::decimal::{self, Rounding, power_of_ten};
use crate::vectorized::{Native, binary, with_native};

const LIMIT: i32 = DataType::MAX_PRECISION as i32;
/// The digits after the point that are kept, however many are needed before it.
const LEAST_SCALE: i32 = 6;
/// The most zeros that a factor of one machine word can add.
const WORD_DIGITS: u8 = 18;

pub fn result_type(operator: Operator, [p1, s1, p2, s2]: [i32; 4], settings: &Settings) -> DataType {
    let may_round = settings.flag("spark.sql.decimalOperations.allowPrecisionLoss", true);
    let (whole, scale) = match operator {
        Operator::Add | Operator::Subtract => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
        Operator::Multiply => (p1 - s1 + p2 - s2 + 1, s1 + s2),
        Operator::Remainder | Operator::Modulo => ((p1 - s1).min(p2 - s2), s1.max(s2)),
        Operator::Divide | Operator::Quotient => (p1 - s1 + s2, LEAST_SCALE.max(s1 + p2 + 1)),
    };
    if may_round {
        return decimal::bounded(whole + scale, scale.min((LIMIT - whole).max(LEAST_SCALE)));
    }
    let excess = whole.min(LIMIT) + scale.min(LIMIT) - LIMIT;
    let shares_the_loss = operator == Operator::Divide && excess > 0;
    decimal::bounded(whole + scale, if shares_the_loss { scale.min(LIMIT) - excess / 2 - 1 } else { scale })
}

/// An operation between two scales, and the precision and scale of its result.
#[derive(Clone, Copy)]
struct Operation {
    operator: Operator,
    on_failure: OnFailure,
    left_scale: u8,
    right_scale: u8,
    precision: u8,
    scale: u8,
}

pub fn kernel(operator: Operator, on_failure: OnFailure, call: &Call) -> Result<ScalarKernel> {
    let (left, right, result) = (call.arg_type(0), call.arg_type(1), call.data_type);
    let [(_, left_scale), (_, right_scale), (precision, scale)] =
        [left, right, result].map(|data_type| decimal::digits_of(data_type).unwrap_or_default());
    let operation = Operation { operator, on_failure, left_scale, right_scale, precision, scale };
    if result.layout() == Layout::I64 && matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply) {
        return Ok(operation.narrow());
    }
    let wide = with_native!(left, A in decimals => with_native!(right, B in decimals => Ok(operation.wide::<A, B>())));
    Ok(decimal::storing(wide?, result))
}

impl Operation {
    /// The zeros that each operand needs to reach the scale of the other.
    fn alignment(self) -> (u8, u8) {
        (self.right_scale.saturating_sub(self.left_scale), self.left_scale.saturating_sub(self.right_scale))
    }

    /// For a result of at most 18 digits, whose precision proves that nothing overflows.
    fn narrow(self) -> ScalarKernel {
        let (left_zeros, right_zeros) = self.alignment();
        let (left_factor, right_factor) = (power_of_ten(left_zeros) as i64, power_of_ten(right_zeros) as i64);
        let right_factor = if self.operator == Operator::Subtract { -right_factor } else { right_factor };
        let sum = move |a: i64, b: i64| a.wrapping_mul(left_factor).wrapping_add(b.wrapping_mul(right_factor));
        Box::new(move |args, rows| {
            let unreachable = |_: i64, _: i64| Ok(None::<i64>);
            match (self.operator, right_factor) {
                (Operator::Multiply, _) => binary(args, rows, |a, b| (a.wrapping_mul(b), false), unreachable),
                (_, 1) => binary(args, rows, |a, b| (a.wrapping_mul(left_factor).wrapping_add(b), false), unreachable),
                (_, -1) => binary(args, rows, |a, b| (a.wrapping_mul(left_factor).wrapping_sub(b), false), unreachable),
                _ => binary(args, rows, |a, b| (sum(a, b), false), unreachable),
            }
        })
    }

    fn wide<A: Native + Into<i128>, B: Native + Into<i128>>(self) -> ScalarKernel {
        // A product of two words is below 10^38, so it fits a result whose precision was cut to the limit.
        let word = |value: i128| i128::from(value as i64);
        let not_words = move |a: A, b: B| (word(a.into()) != a.into()) | (word(b.into()) != b.into());
        let (left_zeros, right_zeros) = self.alignment();
        let (left_factor, right_factor) = (power_of_ten(left_zeros), power_of_ten(right_zeros));
        let right_factor = if self.operator == Operator::Subtract { -right_factor } else { right_factor };
        let adds_exactly = self.scale == self.left_scale + left_zeros && left_zeros.max(right_zeros) <= WORD_DIGITS;
        Box::new(move |args, rows| {
            let careful = |a: A, b: B| self.apply(a.into(), b.into());
            match self.operator {
                Operator::Multiply if self.scale == self.left_scale + self.right_scale => {
                    binary(args, rows, |a: A, b: B| (word(a.into()) * word(b.into()), not_words(a, b)), careful)
                }
                Operator::Add | Operator::Subtract if adds_exactly => {
                    let sum = |a: A, b: B| word(a.into()) * word(left_factor) + word(b.into()) * word(right_factor);
                    binary(args, rows, |a, b| (sum(a, b), not_words(a, b)), careful)
                }
                _ => binary(args, rows, |_, _| (0, true), careful),
            }
        })
    }

    fn apply(self, a: i128, b: i128) -> Result<Option<i128>> {
        if b == 0 && !matches!(self.operator, Operator::Add | Operator::Subtract | Operator::Multiply) {
            return self.on_failure.fail(|| by_zero(self.operator));
        }
        let exact = self.compute::<i128>(a, b).map(i256::from_i128).or_else(|| self.compute::<i256>(a, b));
        match exact.and_then(i256::to_i128) {
            // Spark keeps the low bits of a quotient that is too large, even in ANSI mode.
            _ if self.operator == Operator::Quotient => Ok(exact.map(i256::as_i128)),
            Some(result) if decimal::fits(result, self.precision) => Ok(Some(result)),
            _ => self.on_failure.fail(|| {
                let shown = exact.map_or_else(|| "The result".to_owned(), |exact| with_point(exact, self.scale));
                decimal::out_of_range(shown, self.precision, self.scale)
            }),
        }
    }

    /// The result at its scale, or `None` if a step overflows `W`.
    fn compute<W: Wide>(self, a: i128, b: i128) -> Option<W> {
        let (a, b, (left_zeros, right_zeros)) = (W::of(a), W::of(b), self.alignment());
        let aligned = || a.shifted(left_zeros).zip(b.shifted(right_zeros));
        let common_scale = self.left_scale + left_zeros;
        let (exact, scale) = match self.operator {
            Operator::Add => (aligned().and_then(|(a, b)| a.checked_add(&b))?, common_scale),
            Operator::Subtract => (aligned().and_then(|(a, b)| a.checked_sub(&b))?, common_scale),
            Operator::Multiply => (a.checked_mul(&b)?, self.left_scale + self.right_scale),
            Operator::Quotient => return aligned().map(|(a, b)| a / b),
            Operator::Remainder => (aligned().map(|(a, b)| a % b)?, common_scale),
            Operator::Modulo => match aligned().map(|(a, b)| (a % b, b))? {
                (rest, b) if rest < W::of(0) => (rest.checked_add(&b)? % b, common_scale),
                (rest, _) => (rest, common_scale),
            },
            Operator::Divide => {
                let (wanted, given) = (self.scale + self.right_scale, self.left_scale);
                return Some(
                    a.shifted(wanted.saturating_sub(given))?.divide_half_up(b.shifted(given.saturating_sub(wanted))?),
                );
            }
        };
        Some(if scale == self.scale { exact } else { exact.divide_half_up(W::of(1).shifted(scale - self.scale)?) })
    }
}

fn with_point(unscaled: i256, scale: u8) -> String {
    let mut text = unscaled.to_string();
    if scale > 0 && text.len() > usize::from(scale) {
        text.insert(text.len() - usize::from(scale), '.');
    }
    text
}

/// An integer in which a decimal operation is carried out.
trait Wide:
    Copy
    + Ord
    + std::ops::Div<Output = Self>
    + std::ops::Rem<Output = Self>
    + num_traits::CheckedAdd
    + num_traits::CheckedSub
    + num_traits::CheckedMul
{
    fn of(value: i128) -> Self;

    fn divide_half_up(self, divisor: Self) -> Self;

    /// Times `10^zeros`.
    fn shifted(self, zeros: u8) -> Option<Self> {
        match zeros {
            0 => Some(self),
            _ => self.checked_mul(&Self::of(power_of_ten(zeros.min(38))))?.shifted(zeros.saturating_sub(38)),
        }
    }
}

impl Wide for i128 {
    fn of(value: i128) -> Self {
        value
    }

    fn divide_half_up(self, divisor: Self) -> Self {
        Rounding::HalfUp.divide(self, divisor)
    }
}

impl Wide for i256 {
    fn of(value: i128) -> Self {
        Self::from_i128(value)
    }

    fn divide_half_up(self, divisor: Self) -> Self {
        let rest = (self % divisor).wrapping_abs();
        let step = if rest >= divisor.wrapping_abs() - rest { self.signum() * divisor.signum() } else { Self::ZERO };
        self / divisor + step
    }
}
