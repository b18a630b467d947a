//! Branch-free loops over fixed-width values, for the operations that big queries spend their time in.
//!
//! The loops also run over NULL rows, whose stored values are arbitrary, so an operation must not panic on any input.
//! It reports instead that its result cannot be trusted, and those rows alone are looked at again.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use firesteel_plan::{Result, Value, Vector};

use crate::rows::{Input, Output, add_nulls, valid_rows};

/// A number as an array stores it.
pub trait Native: Copy + Default + PartialOrd + Output<Stored = Self> + Send + Sync + 'static {
    fn slice(array: &dyn Array) -> &[Self];

    fn into_value(self) -> Value;
}

macro_rules! natives {
    ($($native:ty => $variant:ident),*) => {$(
        impl Native for $native {
            fn slice(array: &dyn Array) -> &[Self] {
                <$native as Input>::reader(Some(array))
            }

            fn into_value(self) -> Value {
                Value::$variant(self)
            }
        }
    )*};
}

natives!(i8 => Byte, i16 => Short, i32 => Int, i64 => Long, i128 => Decimal, f32 => Float, f64 => Double);

/// Evaluates `$body` with `$native` as the Rust type that stores `$data_type`, whose layout should be among those
/// listed; any other layout gives `$otherwise`.
macro_rules! with_native {
    ($data_type:expr, $native:ident in integers => $($rest:tt)*) => {
        with_native!($data_type, $native in [I8 i8, I16 i16, I32 i32, I64 i64] => $($rest)*)
    };
    ($data_type:expr, $native:ident in floats => $($rest:tt)*) => {
        with_native!($data_type, $native in [F32 f32, F64 f64] => $($rest)*)
    };
    ($data_type:expr, $native:ident in decimals => $($rest:tt)*) => {
        with_native!($data_type, $native in [I64 i64, I128 i128] => $($rest)*)
    };
    ($data_type:expr, $native:ident in numbers => $($rest:tt)*) => {
        with_native!($data_type, $native in [I8 i8, I16 i16, I32 i32, I64 i64, I128 i128, F32 f32, F64 f64] => $($rest)*)
    };
    ($data_type:expr, $native:ident in [$($layout:ident $rust:ty),*] => $body:expr) => {
        with_native!($data_type, $native in [$($layout $rust),*] => $body, else {
            Err(firesteel_plan::Error::internal(format_args!("No kernel for {}.", $data_type)))
        })
    };
    ($data_type:expr, $native:ident in [$($layout:ident $rust:ty),*] => $body:expr, else $otherwise:expr) => {
        match $data_type.layout() {
            $(firesteel_plan::types::Layout::$layout => {
                type $native = $rust;
                $body
            })*
            _ => $otherwise,
        }
    };
}

pub(crate) use with_native;

/// Runs `work`, compiled for the widest vector instructions that this processor has. With AVX2, comparing
/// 64-bit values is four times as fast as with the baseline SSE2.
#[inline(always)]
fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor was just found to have AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}

#[inline(always)]
fn fill<T, R>(out: &mut [R], inputs: impl Iterator<Item = T>, fast: impl Fn(T) -> (R, bool)) -> bool {
    let mut any_doubt = false;
    for (slot, input) in out.iter_mut().zip(inputs) {
        let (value, doubt) = fast(input);
        *slot = value;
        any_doubt |= doubt;
    }
    any_doubt
}

/// Builds the array, after letting `review` replace the value of each valid row, or make it NULL.
fn finish<R: Native>(
    mut values: Vec<R>,
    valid: Option<NullBuffer>,
    review: Option<&dyn Fn(usize) -> Result<Option<R>>>,
) -> Result<ArrayRef> {
    let Some(review) = review else { return Ok(R::array(values, valid)) };
    let mut nulls = Vec::new();
    for (row, slot) in values.iter_mut().enumerate() {
        if valid.as_ref().is_none_or(|valid| valid.is_valid(row)) {
            match review(row)? {
                Some(value) => *slot = value,
                None => nulls.push(row),
            }
        }
    }
    let valid = add_nulls(valid, &nulls, values.len());
    Ok(R::array(values, valid))
}

/// Applies `fast` to every row, and `careful` to the valid rows where `fast` gives `true` beside its result.
pub fn unary<A: Native, R: Native>(
    arg: &Vector,
    rows: usize,
    fast: impl Fn(A) -> (R, bool),
    careful: impl Fn(A) -> Result<Option<R>>,
) -> Result<ArrayRef> {
    let array = arg.to_array(rows)?;
    let (inputs, mut values) = (A::slice(&array), vec![R::default(); rows]);
    let any_doubt = widest(
        #[inline(always)]
        || fill(&mut values, inputs.iter().copied(), &fast),
    );
    let review = |row: usize| match fast(inputs[row]) {
        (value, false) => Ok(Some(value)),
        _ => careful(inputs[row]),
    };
    finish(values, array.nulls().cloned(), any_doubt.then_some(&review))
}

/// [`unary`] for an operation that cannot fail.
pub fn total<A: Native, R: Native>(arg: &Vector, rows: usize, operation: impl Fn(A) -> R) -> Result<ArrayRef> {
    unary(arg, rows, |value| (operation(value), false), |_| Ok(None))
}

/// [`unary`] for two arguments.
pub fn binary<A: Native, B: Native, R: Native>(
    args: &[Vector],
    rows: usize,
    fast: impl Fn(A, B) -> (R, bool),
    careful: impl Fn(A, B) -> Result<Option<R>>,
) -> Result<ArrayRef> {
    let (left, right, mut values) = (A::slice(&args[0].array), B::slice(&args[1].array), vec![R::default(); rows]);
    let any_doubt = widest(
        #[inline(always)]
        || match (left, right) {
            (&[a], &[b]) => fill(&mut values, std::iter::repeat(()), |()| fast(a, b)),
            (&[a], _) => fill(&mut values, right.iter(), |b| fast(a, *b)),
            (_, &[b]) => fill(&mut values, left.iter(), |a| fast(*a, b)),
            _ => fill(&mut values, left.iter().zip(right), |(a, b)| fast(*a, *b)),
        },
    );
    let review = |row: usize| {
        let (a, b) = (left[args[0].index(row)], right[args[1].index(row)]);
        match fast(a, b) {
            (value, false) => Ok(Some(value)),
            _ => careful(a, b),
        }
    };
    finish(values, valid_rows(args, rows), any_doubt.then_some(&review))
}

/// One bit for each of at most 64 answers.
#[inline(always)]
fn pack(answers: impl Iterator<Item = bool>) -> u64 {
    answers.enumerate().fold(0, |word, (at, answer)| word | u64::from(answer) << at)
}

/// Whether `test` holds for each value.
pub fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    test_pairs(values, values, |value, _| test(value))
}

/// Whether `test` holds for each pair of two equally long slices.
pub fn test_pairs<T: Copy>(left: &[T], right: &[T], test: impl Fn(T, T) -> bool) -> BooleanBuffer {
    let ((left_blocks, left_rest), (right_blocks, right_rest)) = (left.as_chunks::<64>(), right.as_chunks::<64>());
    let mut words = vec![0u64; left_blocks.len() + 1];
    widest(
        #[inline(always)]
        || {
            for (word, (left, right)) in words.iter_mut().zip(left_blocks.iter().zip(right_blocks)) {
                *word = pack(left.iter().zip(right).map(|(a, b)| test(*a, *b))).to_le();
            }
        },
    );
    words[left_blocks.len()] = pack(left_rest.iter().zip(right_rest).map(|(a, b)| test(*a, *b))).to_le();
    BooleanBuffer::new(Buffer::from_vec(words), 0, left.len())
}
