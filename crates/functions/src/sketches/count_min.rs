//! Count-min sketches, in the format of Spark's `CountMinSketch` class.

use firesteel_plan::function::{Accepts, Accumulator, Kernel, Param, param};
use firesteel_plan::text::literal_sql;
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Result, Value};

use super::{AGGREGATE, Row, Sketch, aggregate};
use crate::misc::generators::{Bits, Congruential};
use crate::misc::hash::{Hasher, Murmur3};
use crate::strings::kernels::check_size;
use crate::{eval, mismatch};

const VERSION: i32 = 1;

const fn fraction(name: &'static str) -> Param {
    param(name, Accepts::Exactly(&Accepts::Double)).constant()
}

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["count_min_sketch"],
    params: &[
        param("column", Accepts::Exactly(&Accepts::OneOf(&[Accepts::Integral, Accepts::String, Accepts::Binary]))),
        fraction("epsilon"),
        fraction("confidence"),
        param("seed", Accepts::Exactly(&Accepts::OneOf(&[Accepts::Int, Accepts::Long]))).constant(),
    ],
    coerce: Some(check_arguments),
    doc: "A count-min sketch of the values, whose relative error is within `epsilon` with the given `confidence`.",
    examples: &[(
        "hex(count_min_sketch(v, 0.5D, 0.5D, 1)) FROM VALUES (1), (2), (1) t(v)",
        "0000000100000000000000030000000100000004000000005D8D6AB9\
         0000000000000000000000000000000200000000000000010000000000000000",
    )],
    kernel: Kernel::Aggregate(prepare),
    ..AGGREGATE
}];

fn check_arguments(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    for (arg, name) in args[1..].iter().zip(["eps", "confidence", "seed"]) {
        let value = eval::constant(arg)?
            .filter(|value| !value.is_null())
            .ok_or_else(|| mismatch::unexpected_null(callee, &args, name))?;
        let range = match (name, value.as_f64().unwrap_or(0.0)) {
            ("eps", epsilon) if epsilon <= 0.0 || epsilon.is_nan() => "(0.0, 1.7976931348623157E308]",
            ("confidence", confidence) if !(confidence > 0.0 && confidence < 1.0) => "(0.0, 1.0]",
            _ => continue,
        };
        return Err(mismatch::out_of_range(
            callee,
            &args,
            name,
            range,
            literal_sql(&value, &DataType::Double, callee.settings.time_zone()),
        ));
    }
    Ok(args)
}

fn prepare(call: &Call) -> Result<Box<dyn Accumulator>> {
    let [epsilon, confidence] = [1, 2].map(|position| call.literal(position).and_then(Value::as_f64).unwrap_or(0.5));
    let (width, depth) =
        (((2.0 / epsilon).ceil() as usize).max(1), (-(-confidence).ln_1p() / 2f64.ln()).ceil() as usize);
    check_size(width.saturating_mul(depth * 8))?;
    let mut random = Congruential::new((call.literal(3).and_then(Value::as_i64).unwrap_or(0) as i32).into());
    let multipliers = (0..depth).map(|_| random.below(i32::MAX as u32).into()).collect();
    let empty =
        CountMin { input_type: call.arg_type(0).clone(), multipliers, width, total: 0, counts: vec![0; width * depth] };
    aggregate(call, move || Ok(empty.clone()))
}

#[derive(Clone)]
struct CountMin {
    input_type: DataType,
    /// One for each line of `counts`.
    multipliers: Vec<i64>,
    width: usize,
    total: i64,
    counts: Vec<i64>,
}

impl Sketch for CountMin {
    fn add(&mut self, row: Row) -> Result<()> {
        let value = Value::from_array(&row.args[0], row.index, &self.input_type);
        let hashes = value.as_bytes().map(|bytes| {
            let first = Murmur3::bytes(bytes, 0);
            (first as i32, Murmur3::bytes(bytes, first) as i32)
        });
        for (line, (counts, multiplier)) in self.counts.chunks_mut(self.width).zip(&self.multipliers).enumerate() {
            let product = multiplier.wrapping_mul(value.as_i64().unwrap_or(0));
            let hash = match hashes {
                Some((first, second)) => first.wrapping_add(second.wrapping_mul(line as i32)),
                None => product.wrapping_add(product >> 32) as i32 & i32::MAX,
            };
            counts[hash.unsigned_abs() as usize % self.width] += 1;
        }
        self.total += 1;
        Ok(())
    }

    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        let total = bytes
            .get(4..)
            .and_then(<[u8]>::first_chunk)
            .ok_or_else(|| Error::internal("A count-min state is cut short."))?;
        self.total += i64::from_be_bytes(*total);
        let theirs = bytes.as_rchunks().1.iter().rev();
        self.counts.iter_mut().rev().zip(theirs).for_each(|(count, other)| *count += i64::from_be_bytes(*other));
        Ok(())
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        let shape = [self.multipliers.len(), self.width].map(|size| (size as i32).to_be_bytes());
        let mut bytes = [&VERSION.to_be_bytes()[..], &self.total.to_be_bytes(), shape.as_flattened()].concat();
        bytes.extend(self.multipliers.iter().chain(&self.counts).flat_map(|number| number.to_be_bytes()));
        Ok(bytes)
    }

    fn size(&self) -> usize {
        size_of_val(&self.counts[..])
    }
}
