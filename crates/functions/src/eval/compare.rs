//! Comparisons of two vectors of one type.

use std::sync::Arc;

use arrow::array::{AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp;
use firesteel_plan::expr::Comparison;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{DataType, Result, Vector};

use crate::order;
use crate::rows::valid_rows;
use crate::vectorized::{Native, test_each, test_pairs, with_native};

/// The longest string that a view holds in itself.
const INLINE_BYTES: u32 = 12;

pub fn kernel(comparison: Comparison, data_type: &DataType) -> ScalarKernel {
    let data_type = data_type.clone();
    Box::new(move |args, rows| {
        let (left, right) = (&args[0], &args[1]);
        let bits = match comparison {
            Comparison::Equal | Comparison::NullSafeEqual => equal(left, right, &data_type)?,
            Comparison::Less => less(left, right, &data_type)?,
            Comparison::Greater => less(right, left, &data_type)?,
            Comparison::LessOrEqual => !&less(right, left, &data_type)?,
            Comparison::GreaterOrEqual => !&less(left, right, &data_type)?,
        };
        Ok(Arc::new(match valid_rows(args, rows) {
            Some(both_valid) if comparison == Comparison::NullSafeEqual => {
                let nulls =
                    |arg| valid_rows([arg], rows).map_or_else(|| BooleanBuffer::new_unset(rows), |v| !v.inner());
                (&(&bits & both_valid.inner()) | &(&nulls(left) & &nulls(right))).into()
            }
            valid => BooleanArray::new(bits, valid),
        }))
    })
}

/// Always false for whole numbers, and then optimized away.
#[inline(always)]
fn is_nan<T: PartialOrd>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

#[inline(always)]
pub fn is_less<T: Native>(a: T, b: T) -> bool {
    (a < b) | (is_nan(b) & !is_nan(a))
}

fn test_numbers<T: Native>(left: &Vector, right: &Vector, test: impl Fn(T, T) -> bool) -> BooleanBuffer {
    match (T::slice(&left.array), T::slice(&right.array)) {
        (left, &[b]) => test_each(left, |a| test(a, b)),
        (&[a], right) => test_each(right, |b| test(a, b)),
        (left, right) => test_pairs(left, right, test),
    }
}

fn keys(vector: &Vector, data_type: &DataType) -> Result<Vector> {
    Ok(Vector { array: order::keys(&vector.array, data_type)?, is_scalar: vector.is_scalar })
}

/// Arbitrary where either is NULL.
pub fn equal(left: &Vector, right: &Vector, data_type: &DataType) -> Result<BooleanBuffer> {
    with_native!(data_type, T in numbers => Ok(test_numbers::<T>(left, right, |a, b| (a == b) | (is_nan(a) & is_nan(b)))), else {
        let (many, one) = if left.is_scalar { (right, left) } else { (left, right) };
        let (many, one) = (keys(many, data_type)?, keys(one, data_type)?);
        match many.array.as_string_view_opt().zip(one.array.as_string_view_opt().map(|text| &text.views()[..])) {
            Some((texts, &[short])) if short as u32 <= INLINE_BYTES => Ok(test_each(texts.views(), |view| view == short)),
            _ => Ok(cmp::eq(&many, &one)?.into_parts().0),
        }
    })
}

fn less(left: &Vector, right: &Vector, data_type: &DataType) -> Result<BooleanBuffer> {
    with_native!(data_type, T in numbers => Ok(test_numbers::<T>(left, right, is_less)), else {
        Ok(cmp::lt(&keys(left, data_type)?, &keys(right, data_type)?)?.into_parts().0)
    })
}
