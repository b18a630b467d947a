//! Tuple sketches: theta sketches that keep a DOUBLE or INT summary with each key.

use arrow::array::{Array, AsArray};
use arrow::datatypes::{Float64Type, Int32Type};
use datasketches::codec::{self, BytesReader, BytesWriter};
use datasketches::theta::CompactThetaSketch;
use datasketches::tuple::{
    CompactTupleSketch, TupleANotB, TupleIntersection, TupleSketch, TupleSketchBuilder, TupleUnion, TupleUnionBuilder,
};
use firesteel_plan::function::{Accepts, Accumulator, Kernel, Param, Returns, ScalarKernel, param};
use firesteel_plan::text::quote;
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Result, Value, error, fail};

use super::theta::{self, FIRST, KEY, LOG_SIZE, SECOND, checked_size};
use super::{AGGREGATE, COMBINE, Row, SKETCH, Sketch, aggregate, invalid_bytes};
use crate::rows::{self, Output};
use crate::{eval, mismatch};

const MODE: Param = param("mode", Accepts::String).or(|| Expr::of("sum"));

/// The family's number, which is the third byte of a sketch.
const TUPLE_FAMILY: u8 = 9;

/// Calls the form of a generic function that the end of the SQL name asks for.
macro_rules! by_summary {
    ($function:ident) => {
        |call| if call.name.ends_with("_double") { $function::<f64>(call) } else { $function::<i32>(call) }
    };
}

const VALUES: Function = Function {
    coerce: Some(check_mode),
    doc: "A tuple sketch of the keys, with the `sum`, `min` or `max` of each key's `summary`, or `alwaysone`.",
    kernel: Kernel::Aggregate(by_summary!(values_aggregate)),
    ..AGGREGATE
};

const SUMMARY: Function = Function {
    params: &[SKETCH, MODE],
    doc: "The `sum`, `min` or `max` of the summaries that a tuple sketch holds, or for `alwaysone` their number.",
    kernel: Kernel::Scalar(by_summary!(summary)),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["tuple_sketch_agg_double"],
        params: &[param("key", KEY), param("summary", Accepts::Double), LOG_SIZE.constant(), MODE.constant()],
        examples: &[(
            "tuple_sketch_summary_double(tuple_sketch_agg_double(id % 2, id, 12, 'max')) FROM range(4)",
            "5.0",
        )],
        ..VALUES
    },
    Function {
        names: &["tuple_sketch_agg_integer"],
        params: &[param("key", KEY), param("summary", Accepts::Int), LOG_SIZE.constant(), MODE.constant()],
        examples: &[("tuple_sketch_estimate_integer(tuple_sketch_agg_integer(id % 2, 1)) FROM range(4)", "2.0")],
        ..VALUES
    },
    Function {
        names: &["tuple_union_agg_double", "tuple_union_agg_integer"],
        params: &[SKETCH, LOG_SIZE.constant(), MODE.constant()],
        doc: "The union of tuple sketches, with the summaries of a key combined by `mode`.",
        examples: &[(
            "tuple_sketch_summary_integer(tuple_union_agg_integer(s)) FROM (SELECT tuple_sketch_agg_integer(1, 2) s FROM range(3) GROUP BY id)",
            "6",
        )],
        kernel: Kernel::Aggregate(by_summary!(union_aggregate)),
        ..VALUES
    },
    Function {
        names: &["tuple_intersection_agg_double", "tuple_intersection_agg_integer"],
        params: &[SKETCH, MODE.constant()],
        doc: "The intersection of tuple sketches, with the summaries of a key combined by `mode`.",
        examples: &[(
            "tuple_sketch_estimate_double(tuple_intersection_agg_double(s)) FROM VALUES (CAST(NULL AS BINARY)) t(s)",
            "0.0",
        )],
        kernel: Kernel::Aggregate(by_summary!(intersection_aggregate)),
        ..VALUES
    },
    Function {
        names: &["tuple_union_double", "tuple_union_integer", "tuple_union_theta_double", "tuple_union_theta_integer"],
        params: &[FIRST, SECOND, LOG_SIZE, MODE],
        doc: "The union of a tuple sketch and another, or a theta sketch.",
        examples: &[(
            "tuple_sketch_estimate_double(tuple_union_theta_double(tuple_sketch_agg_double(id, 1), theta_sketch_agg(id + 1))) FROM range(3)",
            "4.0",
        )],
        kernel: Kernel::Scalar(by_summary!(union)),
        ..COMBINE
    },
    Function {
        names: &[
            "tuple_intersection_double",
            "tuple_intersection_integer",
            "tuple_intersection_theta_double",
            "tuple_intersection_theta_integer",
        ],
        params: &[FIRST, SECOND, MODE],
        doc: "The intersection of a tuple sketch and another, or a theta sketch.",
        examples: &[(
            "tuple_sketch_summary_double(tuple_intersection_double(s, s)) FROM (SELECT tuple_sketch_agg_double(id, 6) s FROM range(2))",
            "24.0",
        )],
        kernel: Kernel::Scalar(by_summary!(intersection)),
        ..COMBINE
    },
    Function {
        names: &[
            "tuple_difference_double",
            "tuple_difference_integer",
            "tuple_difference_theta_double",
            "tuple_difference_theta_integer",
        ],
        params: &[FIRST, SECOND],
        doc: "A tuple sketch without the keys of another, or of a theta sketch.",
        examples: &[(
            "tuple_sketch_estimate_double(tuple_difference_theta_double(tuple_sketch_agg_double(id, 1), theta_sketch_agg(id + 1))) FROM range(3)",
            "1.0",
        )],
        kernel: Kernel::Scalar(by_summary!(difference)),
        ..COMBINE
    },
    Function {
        names: &["tuple_sketch_estimate_double", "tuple_sketch_estimate_integer"],
        params: &[SKETCH],
        returns: Returns::Type(&DataType::Double),
        doc: "The estimated number of distinct keys in a tuple sketch.",
        examples: &[(
            "tuple_sketch_estimate_integer(x'02030901000ACC93020000000000000015F97DCBBD86A1050100000000C397FC1281709D1E0100000000')",
            "2.0",
        )],
        kernel: Kernel::Scalar(by_summary!(estimate)),
        ..Function::DEFAULT
    },
    Function {
        names: &["tuple_sketch_theta_double", "tuple_sketch_theta_integer"],
        params: &[SKETCH],
        returns: Returns::Type(&DataType::Double),
        doc: "The share of the keys that a tuple sketch has kept.",
        examples: &[("tuple_sketch_theta_double(tuple_sketch_agg_double(id, 1)) FROM range(3)", "1.0")],
        kernel: Kernel::Scalar(by_summary!(sampling_rate)),
        ..Function::DEFAULT
    },
    Function {
        names: &["tuple_sketch_summary_double"],
        returns: Returns::Type(&DataType::Double),
        examples: &[("tuple_sketch_summary_double(tuple_sketch_agg_double(id, 5), 'alwaysone') FROM range(2)", "2.0")],
        ..SUMMARY
    },
    Function {
        names: &["tuple_sketch_summary_integer"],
        returns: Returns::Type(&DataType::Long),
        examples: &[("tuple_sketch_summary_integer(tuple_sketch_agg_integer(id % 2, 2)) FROM range(3)", "6")],
        ..SUMMARY
    },
];

trait Number: Copy + PartialOrd + From<u8> + codec::Value + Send + 'static {
    /// Holds a sum of many.
    type Total: Copy + PartialOrd + From<Self> + From<u8> + std::ops::Add<Output = Self::Total> + Output;

    const LEAST: Self;
    const GREATEST: Self;

    fn plus(self, other: Self) -> Self;

    fn at(array: &dyn Array, row: usize) -> Self;
}

impl Number for f64 {
    type Total = Self;

    const LEAST: Self = Self::NEG_INFINITY;
    const GREATEST: Self = Self::INFINITY;

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn at(array: &dyn Array, row: usize) -> Self {
        array.as_primitive::<Float64Type>().value(row)
    }
}

impl Number for i32 {
    type Total = i64;

    const LEAST: Self = Self::MIN;
    const GREATEST: Self = Self::MAX;

    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    fn at(array: &dyn Array, row: usize) -> Self {
        array.as_primitive::<Int32Type>().value(row)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Sum,
    Min,
    Max,
    AlwaysOne,
}

impl Mode {
    fn parse(name: &str, function: &str) -> Result<Self> {
        Ok(match &*name.to_lowercase() {
            "sum" => Self::Sum,
            "min" => Self::Min,
            "max" => Self::Max,
            "alwaysone" => Self::AlwaysOne,
            _ => fail!(
                Runtime,
                "TUPLE_INVALID_SKETCH_MODE",
                "The mode of {function} is one of {validModes}, not '{mode}'",
                function = quote(function),
                validModes = "sum, min, max, alwaysone",
                mode = name,
            ),
        })
    }

    /// From a call's last argument.
    fn of(function: &str, args: &[Expr]) -> Result<Self> {
        let name = args.last().map(eval::constant).transpose()?.flatten();
        Self::parse(name.as_ref().and_then(Value::as_str).unwrap_or("null"), function)
    }

    fn neutral<N: Number>(self) -> Summary<N> {
        Summary { value: [0.into(), N::GREATEST, N::LEAST, 1.into()][self as usize], mode: self as u8 }
    }

    fn combine<N: Number>(self, a: N, b: N) -> N {
        match self {
            Self::Sum => a.plus(b),
            Self::Min if b < a => b,
            Self::Max if b > a => b,
            Self::Min | Self::Max => a,
            Self::AlwaysOne => 1.into(),
        }
    }

    fn combiner<N: Number>(self) -> Combiner<N> {
        Box::new(move |into, other| *into = Summary { value: self.combine(into.value, other.value), mode: self as u8 })
    }
}

fn check_mode(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    Mode::of(callee.name, &args).map_err(|error| mismatch::with_hint(callee, &args, &error.message))?;
    Ok(args)
}

#[derive(Clone, Copy)]
struct Summary<N> {
    value: N,
    mode: u8,
}

impl<N: Number> codec::Value for Summary<N> {
    fn encode(&self, writer: &mut BytesWriter) {
        self.value.encode(writer);
        writer.write_u8(self.mode);
    }

    fn decode(reader: &mut BytesReader) -> Result<Self, datasketches::error::Error> {
        Ok(Self { value: N::decode(reader)?, mode: reader.read_u8()? })
    }
}

type Compact<N> = CompactTupleSketch<Summary<N>>;
type Combiner<N> = Box<dyn Fn(&mut Summary<N>, &Summary<N>) + Send>;

fn read<N: Number>(bytes: &[u8], function: &str) -> Result<Compact<N>> {
    Compact::deserialize(bytes).map_err(|_| match theta::read(bytes, function) {
        Ok(_) => error!(
            Runtime,
            "TUPLE_INVALID_INPUT_SKETCH_BUFFER_FAMILY",
            "{function} takes a {expectedFamily} sketch, and was given a {actualFamily} one.",
            function = quote(function),
            expectedFamily = "TUPLE",
            actualFamily = "COMPACT",
        ),
        Err(_) => invalid_bytes("TUPLE", function),
    })
}

/// Reads both operands. The second is a theta sketch if the function's name says so.
fn read_pair<N: Number>(first: &[u8], second: &[u8], function: &str, mode: Mode) -> Result<[Compact<N>; 2]> {
    let first = read(first, function)?;
    Ok([
        first,
        if function.contains("_theta_") {
            with_summaries(&theta::read(second, function)?, mode)?
        } else {
            read(second, function)?
        },
    ])
}

/// The library has no such conversion, so it goes through the serialized form.
fn with_summaries<N: Number>(sketch: &CompactThetaSketch, mode: Mode) -> Result<Compact<N>> {
    if sketch.is_empty() {
        return Ok(Union::new("", 12, mode)?.1.to_sketch(true));
    }
    let mut writer = BytesWriter::new();
    // Three words of preamble, format version 3, a compact and unordered sketch.
    writer.write_slice(&[3, 3, TUPLE_FAMILY, 1, 0, 0x0A]);
    writer.write_u16_le(sketch.seed_hash());
    writer.write_u64_le(sketch.num_retained() as u64);
    writer.write_u64_le(sketch.theta64());
    for entry in sketch.iter() {
        writer.write_u64_le(entry.hash());
        codec::Value::encode(&mode.neutral::<N>(), &mut writer);
    }
    Compact::deserialize(writer.as_slice()).map_err(Error::internal)
}

/// The function's name, and the state.
struct Union<N>(&'static str, TupleUnion<Summary<N>, Combiner<N>>);

impl<N: Number> Union<N> {
    fn new(function: &'static str, log_size: u8, mode: Mode) -> Result<Self> {
        Ok(Self(
            function,
            TupleUnionBuilder::default().lg_k(log_size).build_with(mode.combiner()).map_err(Error::internal)?,
        ))
    }
}

impl<N: Number> Sketch for Union<N> {
    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        self.1.update(&read(bytes, self.0)?).map_err(Error::internal)
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        Ok(self.1.serialize(true))
    }

    fn size(&self) -> usize {
        self.1.estimated_size()
    }
}

/// The function's name, and the state.
struct Intersection<N>(&'static str, TupleIntersection<Summary<N>, Combiner<N>>);

impl<N: Number> Intersection<N> {
    fn new(function: &'static str, mode: Mode) -> Self {
        Self(function, TupleIntersection::new(mode.combiner()))
    }

    fn update(&mut self, sketch: &Compact<N>) -> Result<()> {
        self.1.update(sketch).map_err(|_| invalid_bytes("TUPLE", self.0))
    }
}

impl<N: Number> Sketch for Intersection<N> {
    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        self.update(&read(bytes, self.0)?)
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        self.1
            .to_sketch(true)
            .map_or_else(|| Union::<N>::new(self.0, 12, Mode::Sum)?.to_bytes(), |sketch| Ok(sketch.serialize()))
    }

    fn size(&self) -> usize {
        self.1.estimated_size()
    }
}

struct Values<N, Start, Update> {
    values: TupleSketch<Summary<N>, Start, Update>,
    merged: Union<N>,
}

impl<N: Number, Start: Fn() -> Summary<N> + Send, Update: Fn(&mut Summary<N>, N) + Send> Sketch
    for Values<N, Start, Update>
{
    fn add(&mut self, row: Row) -> Result<()> {
        row.key().into_iter().for_each(|key| self.values.update(key, N::at(&row.args[1], row.index)));
        Ok(())
    }

    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        self.merged.merge(bytes)
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        self.merged.1.update(&self.values).map_err(Error::internal)?;
        self.merged.to_bytes()
    }

    fn size(&self) -> usize {
        self.values.estimated_size() + self.merged.size()
    }
}

/// The function's name, and its last two arguments.
fn size_and_mode(call: &Call) -> Result<(&'static str, u8, Mode)> {
    let size = call.literal(call.args.len() - 2).and_then(Value::as_i64).unwrap_or(0);
    Ok((call.name, checked_size(size, call.name)?, Mode::of(call.name, call.args)?))
}

fn values_aggregate<N: Number>(call: &Call) -> Result<Box<dyn Accumulator>> {
    let (function, size, mode) = size_and_mode(call)?;
    aggregate(call, move || {
        let update = move |summary: &mut Summary<N>, value: N| summary.value = mode.combine(summary.value, value);
        let values = TupleSketchBuilder::default().lg_k(size).build_with(move || mode.neutral(), update);
        Ok(Values { values: values.map_err(Error::internal)?, merged: Union::new(function, size, mode)? })
    })
}

fn union_aggregate<N: Number>(call: &Call) -> Result<Box<dyn Accumulator>> {
    let (function, size, mode) = size_and_mode(call)?;
    aggregate(call, move || Union::<N>::new(function, size, mode))
}

fn intersection_aggregate<N: Number>(call: &Call) -> Result<Box<dyn Accumulator>> {
    let (function, mode) = (call.name, Mode::of(call.name, call.args)?);
    aggregate(call, move || Ok(Intersection::<N>::new(function, mode)))
}

fn union<N: Number>(call: &Call) -> Result<ScalarKernel> {
    let function = call.name;
    rows::write(move |out: &mut Vec<u8>, first: &[u8], second: &[u8], size: i32, mode: &str| {
        let mode = Mode::parse(mode, function)?;
        let mut union = Union::<N>::new(function, checked_size(size.into(), function)?, mode)?;
        read_pair(first, second, function, mode)?
            .iter()
            .try_for_each(|sketch| union.1.update(sketch))
            .map_err(Error::internal)?;
        union.to_bytes().map(|bytes| *out = bytes)
    })
}

fn intersection<N: Number>(call: &Call) -> Result<ScalarKernel> {
    let function = call.name;
    rows::write(move |out: &mut Vec<u8>, first: &[u8], second: &[u8], mode: &str| {
        let mode = Mode::parse(mode, function)?;
        let mut intersection = Intersection::<N>::new(function, mode);
        read_pair(first, second, function, mode)?.iter().try_for_each(|sketch| intersection.update(sketch))?;
        intersection.to_bytes().map(|bytes| *out = bytes)
    })
}

fn difference<N: Number>(call: &Call) -> Result<ScalarKernel> {
    let function = call.name;
    rows::write(move |out: &mut Vec<u8>, first: &[u8], second: &[u8]| {
        let [first, second] = read_pair::<N>(first, second, function, Mode::Sum)?;
        *out = TupleANotB::new().compute(&first, &second, true).map_err(Error::internal)?.serialize();
        Ok(())
    })
}

fn estimate<N: Number>(call: &Call) -> Result<ScalarKernel> {
    let function = call.name;
    rows::map(move |bytes: &[u8]| Ok(read::<N>(bytes, function)?.estimate()))
}

fn sampling_rate<N: Number>(call: &Call) -> Result<ScalarKernel> {
    let function = call.name;
    rows::map(move |bytes: &[u8]| Ok(read::<N>(bytes, function)?.theta()))
}

fn summary<N: Number>(call: &Call) -> Result<ScalarKernel> {
    let function = call.name;
    rows::map(move |bytes: &[u8], mode: &str| {
        let (mode, sketch) = (Mode::parse(mode, function)?, read::<N>(bytes, function)?);
        let values = sketch.iter().map(|entry| if mode == Mode::AlwaysOne { 1.into() } else { entry.summary().value });
        let total = match mode {
            Mode::Min | Mode::Max => values.reduce(|a, b| mode.combine(a, b)).map(N::Total::from),
            Mode::Sum | Mode::AlwaysOne => values.map(N::Total::from).reduce(|a, b| a + b),
        };
        Ok(total.unwrap_or(N::Total::from(0u8)))
    })
}
