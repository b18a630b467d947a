//! Spark's `hash` and `xxhash64`, bit for bit.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::IntervalMonthDayNano;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, Style, param};
use firesteel_plan::types::Layout;
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, deep};
use twox_hash::XxHash64;

use crate::mismatch;
use crate::rows::{Input, Output};
use crate::vectorized::Native;

pub const SEED: u8 = 42;

const HASH: Function = Function {
    params: &[param("expr", Accepts::Any), param("more", Accepts::Any).repeated()],
    coerce: Some(hashable),
    nulls: Nulls::Never,
    notation: Notation::With(|call, args, style| {
        format!("{}({}{})", call.name, args.join(", "), if style == Style::Plan { ", 42" } else { "" })
    }),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["hash"],
        returns: Returns::Type(&DataType::Int),
        doc: "A 32-bit Murmur3 hash of the arguments.",
        examples: &[
            ("hash('abcde')", "814637928"),
            ("hash(array(1, NULL, 2))", "-222940379"),
            ("hash(1.5D, 2.5F, true)", "-14197733"),
            ("hash(CAST(-1.5 AS DECIMAL(30, 2)))", "-690534446"),
            ("hash(make_interval(1, 2, 3, 4, 5))", "58902042"),
        ],
        kernel: Kernel::Scalar(|call| Ok(kernel::<Murmur3, _>(call, u32::cast_signed))),
        ..HASH
    },
    Function {
        names: &["xxhash64"],
        returns: Returns::Type(&DataType::Long),
        doc: "A 64-bit xxHash of the arguments.",
        examples: &[("xxhash64('Spark', array(123), 2)", "5602566077635097486")],
        kernel: Kernel::Scalar(|call| Ok(kernel::<XxHash, _>(call, u64::cast_signed))),
        ..HASH
    },
];

fn hashable(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let (holds, name) = (
        |test: fn(&DataType) -> bool| args.iter().any(|arg| arg.data_type().any(&test)),
        mismatch::function_name(callee),
    );
    if holds(|part| matches!(part, DataType::Map(..)))
        && !callee.settings.flag("spark.sql.legacy.allowHashOnMapType", false)
    {
        return Err(mismatch!(
            callee,
            &args,
            "HASH_MAP_TYPE",
            "{functionName} cannot hash a MAP.",
            functionName = name
        ));
    }
    if holds(|part| *part == DataType::Variant) {
        return Err(mismatch!(
            callee,
            &args,
            "HASH_VARIANT_TYPE",
            "{functionName} cannot hash a VARIANT.",
            functionName = name
        ));
    }
    Ok(args)
}

pub trait Hasher: 'static {
    type Hash: Copy + From<u8> + 'static;

    fn bytes(bytes: &[u8], seed: Self::Hash) -> Self::Hash;
}

/// Murmur3, except that each byte after the last whole word is mixed in as a word of its own.
pub struct Murmur3;

impl Hasher for Murmur3 {
    type Hash = u32;

    #[inline]
    fn bytes(bytes: &[u8], seed: u32) -> u32 {
        let mix = |hash: u32, word: u32| {
            let scrambled = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
            (hash ^ scrambled).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
        };
        let (words, tail) = bytes.as_chunks::<4>();
        let hash = words.iter().fold(seed, |hash, word| mix(hash, u32::from_le_bytes(*word)));
        let hash = tail.iter().fold(hash, |hash, byte| mix(hash, *byte as i8 as u32)) ^ bytes.len() as u32;
        let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
        let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
        hash ^ hash >> 16
    }
}

pub struct XxHash;

impl Hasher for XxHash {
    type Hash = u64;

    #[inline]
    fn bytes(bytes: &[u8], seed: u64) -> u64 {
        XxHash64::oneshot(seed, bytes)
    }
}

fn kernel<H: Hasher, R: Native>(call: &Call, signed: fn(H::Hash) -> R) -> ScalarKernel {
    let types: Vec<DataType> = call.args.iter().map(|arg| arg.data_type().clone()).collect();
    Box::new(move |args, rows| {
        let mut hashes = vec![SEED.into(); rows];
        for (arg, data_type) in args.iter().zip(&types) {
            let mix = mixer::<H>(&arg.array, data_type);
            hashes.iter_mut().enumerate().for_each(|(row, hash)| *hash = mix(arg.index(row), *hash));
        }
        Ok(<R as Output>::array(hashes.into_iter().map(signed).collect(), None))
    })
}

/// From a position in an array and the hash so far, the next hash.
pub type Mixer<'a, H> = Box<dyn Fn(usize, <H as Hasher>::Hash) -> <H as Hasher>::Hash + 'a>;

fn flat<'a, H: Hasher, T: Input>(
    array: &'a dyn Array,
    mix: impl Fn(T::Item<'a>, H::Hash) -> H::Hash + 'a,
) -> Mixer<'a, H>
where
    T::Reader<'a>: 'a,
{
    let (reader, nulls) = (T::reader(Some(array)), array.nulls());
    Box::new(
        move |at, seed| {
            if nulls.is_some_and(|nulls| nulls.is_null(at)) { seed } else { mix(T::read(&reader, at), seed) }
        },
    )
}

/// NULL leaves the hash as it is.
pub fn mixer<'a, H: Hasher>(array: &'a ArrayRef, data_type: &DataType) -> Mixer<'a, H> {
    let int = |value: i32, seed| H::bytes(&value.to_le_bytes(), seed);
    let long = |value: i64, seed| H::bytes(&value.to_le_bytes(), seed);
    match data_type.layout() {
        Layout::Boolean => flat::<H, bool>(array, move |value, seed| int(value.into(), seed)),
        Layout::I8 => flat::<H, i8>(array, move |value, seed| int(value.into(), seed)),
        Layout::I16 => flat::<H, i16>(array, move |value, seed| int(value.into(), seed)),
        Layout::I32 => flat::<H, i32>(array, int),
        Layout::I64 => flat::<H, i64>(array, long),
        Layout::I128 if data_type.has_nanos() => flat::<H, i128>(array, move |nanos, seed| {
            let (micros, rest) = firesteel_plan::calendar::split_nanos(nanos);
            int(rest as i32, long(micros, seed))
        }),
        Layout::I128 => flat::<H, i128>(array, |value, seed| {
            let sign_bits = if value < 0 { value.leading_ones() } else { value.leading_zeros() };
            H::bytes(&value.to_be_bytes()[(sign_bits as usize - 1) / 8..], seed)
        }),
        Layout::F32 => flat::<H, f32>(array, move |x, seed| {
            int(if x.is_nan() { f32::NAN } else { x + 0.0 }.to_bits() as i32, seed)
        }),
        Layout::F64 => flat::<H, f64>(array, move |x, seed| {
            long(if x.is_nan() { f64::NAN } else { x + 0.0 }.to_bits() as i64, seed)
        }),
        Layout::Text | Layout::Bytes => flat::<H, &[u8]>(array, H::bytes),
        Layout::Interval => flat::<H, IntervalMonthDayNano>(array, move |value, seed| {
            int(value.months, int(value.days, long(value.nanoseconds, seed)))
        }),
        Layout::List => {
            let list = array.as_list::<i32>();
            let mix = deep(|| mixer::<H>(list.values(), &data_type.child_types()[0]));
            let range =
                |at: usize| list.offsets()[at] as usize..list.offsets()[at + usize::from(list.is_valid(at))] as usize;
            Box::new(move |at, seed| range(at).fold(seed, |hash, item| mix(item, hash)))
        }
        Layout::Struct => {
            let fields = array.as_struct().columns().iter().zip(data_type.child_types());
            let mixers: Vec<_> = deep(|| fields.map(|(field, data_type)| mixer::<H>(field, &data_type)).collect());
            Box::new(
                move |at, seed| {
                    if array.is_null(at) { seed } else { mixers.iter().fold(seed, |hash, mix| mix(at, hash)) }
                },
            )
        }
    }
}
