//! KLL sketches, which estimate quantiles and ranks.

use datasketches::codec;
use datasketches::common::{NonNanFloat, SearchCriteria};
use datasketches::kll::KllSketch;
use firesteel_plan::function::{Accepts, Accumulator, Kernel, Param, Returns, ScalarKernel, param};
use firesteel_plan::text::{literal_in_plan, quote};
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Result, Value, fail};

use super::{AGGREGATE, BINARY, COMBINE, INT, Row, SKETCH, Sketch, aggregate, invalid_bytes, merge_into};
use crate::rows::{self, valid_rows};
use crate::strings::kernels::Arg;
use crate::{cast, coercion, eval, mismatch};

const DEFAULT_K: u16 = 200;

const K: Param = param("k", INT).optional().constant();

/// Calls the form of a generic function that the end of the SQL name asks for.
macro_rules! by_item {
    ($function:ident) => {
        |call| match item_type(call) {
            DataType::Long => $function::<i64>(call),
            DataType::Float => $function::<NonNanFloat<f32>>(call),
            _ => $function::<NonNanFloat<f64>>(call),
        }
    };
}

const VALUES: Function = Function {
    coerce: Some(check_k),
    doc: "A KLL sketch of the values. A greater `k`, from 8 to 65535, is more exact; the default is 200.",
    kernel: Kernel::Aggregate(by_item!(values_aggregate)),
    ..AGGREGATE
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["kll_sketch_agg_bigint"],
        params: &[param("expr", Accepts::Integral), K],
        examples: &[("kll_sketch_get_n_bigint(kll_sketch_agg_bigint(id, 8)) FROM range(100)", "100")],
        ..VALUES
    },
    Function {
        names: &["kll_sketch_agg_float"],
        params: &[param("expr", Accepts::Exactly(&Accepts::Float)), K],
        examples: &[("kll_sketch_get_n_float(kll_sketch_agg_float(float(id))) FROM range(3)", "3")],
        ..VALUES
    },
    Function {
        names: &["kll_sketch_agg_double"],
        params: &[param("expr", Accepts::Exactly(&Accepts::OneOf(&[Accepts::Float, Accepts::Double]))), K],
        examples: &[("kll_sketch_get_quantile_double(kll_sketch_agg_double(double(id)), 0.5) FROM range(3)", "1.0")],
        ..VALUES
    },
    Function {
        names: &["kll_merge_agg_bigint", "kll_merge_agg_float", "kll_merge_agg_double"],
        params: &[SKETCH, K],
        doc: "Merges KLL sketches into one with the given `k`, or else that of the first.",
        examples: &[(
            "kll_sketch_get_n_bigint(kll_merge_agg_bigint(s)) FROM (SELECT kll_sketch_agg_bigint(id) s FROM range(6) GROUP BY id % 2)",
            "6",
        )],
        ..VALUES
    },
    Function {
        names: &["kll_sketch_merge_bigint", "kll_sketch_merge_float", "kll_sketch_merge_double"],
        params: &[param("left", BINARY), param("right", BINARY)],
        doc: "Merges two KLL sketches.",
        examples: &[(
            "kll_sketch_get_n_bigint(kll_sketch_merge_bigint(s, s)) FROM (SELECT kll_sketch_agg_bigint(id) s FROM range(3))",
            "6",
        )],
        kernel: Kernel::Scalar(by_item!(merge)),
        ..COMBINE
    },
    Function {
        names: &["kll_sketch_get_n_bigint", "kll_sketch_get_n_float", "kll_sketch_get_n_double"],
        params: &[SKETCH],
        returns: Returns::Type(&DataType::Long),
        doc: "The number of values that went into a KLL sketch.",
        examples: &[("kll_sketch_get_n_bigint(x'02010F01C8000800')", "0")],
        kernel: Kernel::Scalar(by_item!(count)),
        ..Function::DEFAULT
    },
    Function {
        names: &["kll_sketch_to_string_bigint", "kll_sketch_to_string_float", "kll_sketch_to_string_double"],
        params: &[SKETCH],
        returns: Returns::Type(&DataType::STRING),
        doc: "A description of a KLL sketch.",
        examples: &[(
            "split(kll_sketch_to_string_bigint(kll_sketch_agg_bigint(id)), '\\n')[1] FROM range(3)",
            "### KllKllLongsSketch Summary:",
        )],
        kernel: Kernel::Scalar(by_item!(describe)),
        ..Function::DEFAULT
    },
    Function {
        names: &["kll_sketch_get_quantile_bigint", "kll_sketch_get_quantile_float", "kll_sketch_get_quantile_double"],
        params: &[SKETCH, param("rank", Accepts::Any).constant()],
        coerce: Some(|callee, args| one_or_many(callee, args, &DataType::Double)),
        returns: Returns::With(|callee, args| Ok(shaped_like(&args[1], item_type(callee).clone()))),
        doc: "The estimated value at a rank from 0 to 1, or the values at an array of ranks.",
        examples: &[(
            "kll_sketch_get_quantile_bigint(kll_sketch_agg_bigint(id), array(0.5, 1)) FROM range(1, 3)",
            "[1, 2]",
        )],
        kernel: Kernel::Scalar(by_item!(quantiles)),
        ..Function::DEFAULT
    },
    Function {
        names: &["kll_sketch_get_rank_bigint", "kll_sketch_get_rank_float", "kll_sketch_get_rank_double"],
        params: &[SKETCH, param("quantile", Accepts::Any).constant()],
        coerce: Some(|callee, args| one_or_many(callee, args, item_type(callee))),
        returns: Returns::With(|_, args| Ok(shaped_like(&args[1], DataType::Double))),
        doc: "The estimated share of the values that are at most `quantile`, or the shares for an array of those.",
        examples: &[("kll_sketch_get_rank_bigint(kll_sketch_agg_bigint(id), 1) FROM range(1, 3)", "0.5")],
        kernel: Kernel::Scalar(by_item!(ranks)),
        ..Function::DEFAULT
    },
];

fn item_type(callee: &Callee) -> &'static DataType {
    match callee.name.rsplit('_').next() {
        Some("bigint") => &DataType::Long,
        Some("float") => &DataType::Float,
        _ => &DataType::Double,
    }
}

trait Item: Copy + Ord + codec::Value + Send + 'static {
    /// As the names of the Java classes have it.
    const PLURAL: &str;

    /// `None` for NULL and NaN.
    fn from_value(value: &Value) -> Option<Self>;

    fn into_value(self) -> Value;
}

impl Item for i64 {
    const PLURAL: &str = "Longs";

    fn from_value(value: &Value) -> Option<Self> {
        value.as_i64()
    }

    fn into_value(self) -> Value {
        Value::Long(self)
    }
}

macro_rules! float_items {
    ($($float:ty => $variant:ident, $plural:literal;)*) => {$(
        impl Item for NonNanFloat<$float> {
            const PLURAL: &str = $plural;

            fn from_value(value: &Value) -> Option<Self> {
                Self::new(value.as_f64()? as $float).ok()
            }

            fn into_value(self) -> Value {
                Value::$variant(self.into_inner())
            }
        }
    )*};
}

float_items! {
    f32 => Float, "Floats";
    f64 => Double, "Doubles";
}

fn check_k(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    match args.get(1).map(eval::constant).transpose()?.flatten() {
        None | Some(Value::Int(8..=65535)) => Ok(args),
        Some(Value::Null) => Err(mismatch::unexpected_null(callee, &args, "k")),
        Some(_) => Err(mismatch::with_hint(callee, &args, "k must be from 8 to 65535")),
    }
}

/// `element`, or an array of it if `query` is an array.
fn shaped_like(query: &Expr, element: DataType) -> DataType {
    if matches!(query.data_type(), DataType::Array(..)) { DataType::array(element, false) } else { element }
}

fn one_or_many(callee: &Callee, mut args: Vec<Expr>, wanted: &'static DataType) -> Result<Vec<Expr>> {
    let given = if let DataType::Array(element, _) = args[1].data_type() { element } else { args[1].data_type() };
    if coercion::accepted_type(given, &Accepts::Type(wanted), &callee.settings).is_none() {
        return Err(mismatch::unexpected_type(
            callee,
            &args,
            1,
            format_args!("({} or \"ARRAY<{}>\")", wanted.quoted(), wanted.sql()),
        ));
    }
    args[1] = cast::implicit(args[1].clone(), &shaped_like(&args[1], wanted.clone()).as_nullable(), &callee.settings);
    Ok(args)
}

fn read<T: Item>(bytes: &[u8], function: &str) -> Result<KllSketch<T>> {
    KllSketch::deserialize(bytes).map_err(|_| invalid_bytes("KLL", function))
}

struct Kll<T> {
    function: &'static str,
    /// Of the aggregate's argument.
    input_type: DataType,
    /// Without a `k`, there is none until the first input.
    sketch: Option<KllSketch<T>>,
}

impl<T: Item> Kll<T> {
    fn sized(&mut self, k: u16) -> Result<&mut KllSketch<T>> {
        match &mut self.sketch {
            Some(sketch) => Ok(sketch),
            // A fixed seed makes a query repeatable.
            slot => Ok(slot.insert(KllSketch::new(k).map_err(Error::internal)?.with_random_seed(1))),
        }
    }
}

impl<T: Item> Sketch for Kll<T> {
    fn add(&mut self, row: Row) -> Result<()> {
        match Value::from_array(&row.args[0], row.index, &self.input_type) {
            Value::Bytes(bytes) => self.merge(&bytes),
            value => {
                T::from_value(&value).map_or(Ok(()), |item| self.sized(DEFAULT_K).map(|sketch| sketch.update(item)))
            }
        }
    }

    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        let other = read(bytes, self.function)?;
        self.sized(other.k()).map(|sketch| sketch.merge(&other))
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        Ok(self.sized(DEFAULT_K)?.serialize())
    }

    fn size(&self) -> usize {
        self.sketch.as_ref().map_or(0, KllSketch::estimated_size)
    }
}

fn values_aggregate<T: Item>(call: &Call) -> Result<Box<dyn Accumulator>> {
    let (function, input_type, k) = (call.name, call.arg_type(0).clone(), call.literal(1).and_then(Value::as_i64));
    aggregate(call, move || {
        let mut empty = Kll::<T> { function, input_type: input_type.clone(), sketch: None };
        k.map(|k| empty.sized(k as u16)).transpose()?;
        Ok(empty)
    })
}

fn merge<T: Item>(call: &Call) -> Result<ScalarKernel> {
    let function = call.name;
    rows::write(move |out: &mut Vec<u8>, left: &[u8], right: &[u8]| {
        merge_into(out, Kll::<T> { function, input_type: DataType::Binary, sketch: None }, [left, right])
    })
}

fn count<T: Item>(call: &Call) -> Result<ScalarKernel> {
    let function = call.name;
    rows::map(move |bytes: &[u8]| Ok(read::<T>(bytes, function)?.total_weight() as i64))
}

fn describe<T: Item>(call: &Call) -> Result<ScalarKernel> {
    let (function, item_type, zone) = (call.name, item_type(call), call.settings.time_zone().clone());
    rows::write(move |out: &mut String, bytes: &[u8]| {
        let sketch = read::<T>(bytes, function)?;
        let item =
            |item: Option<&T>| literal_in_plan(&item.map_or(Value::Null, |item| item.into_value()), item_type, &zone);
        let facts = [
            ("K", sketch.k().to_string()),
            ("Dynamic min K", sketch.min_k().to_string()),
            ("N", sketch.total_weight().to_string()),
            ("Epsilon", format!("{:.3}%", sketch.normalized_rank_error() * 100.0)),
            ("Epsilon PMF", format!("{:.3}%", sketch.normalized_pmf_error() * 100.0)),
            ("Empty", sketch.is_empty().to_string()),
            ("Estimation Mode", sketch.is_estimation_mode().to_string()),
            ("Retained Items", sketch.num_retained().to_string()),
            ("Compact Storage Bytes", bytes.len().to_string()),
            ("Min Item", item(sketch.min_item())),
            ("Max Item", item(sketch.max_item())),
        ];
        out.push_str(&format!("\n### KllKll{}Sketch Summary:\n", T::PLURAL));
        out.extend(facts.map(|(name, value)| format!("   {name:23}: {value}\n")));
        out.push_str("### End sketch summary\n");
        Ok(())
    })
}

/// Puts the constant second argument, or each of its elements, to each sketch. An empty sketch has no answer.
fn query<T: Item>(
    call: &Call,
    answer: fn(&KllSketch<T>, &Value, &str) -> Result<Option<Value>>,
) -> Result<ScalarKernel> {
    let (function, data_type, asked) =
        (call.name, call.data_type.clone(), eval::constant(&call.args[1])?.unwrap_or(Value::Null));
    let ask = move |bytes: &[u8]| {
        let sketch = read(bytes, function)?;
        let one = |value: &Value| answer(&sketch, value, function)?.ok_or_else(|| invalid_bytes("KLL", function));
        if let Value::List(values) = &asked {
            values.iter().map(one).collect::<Result<_>>().map(Value::List)
        } else {
            one(&asked)
        }
    };
    Ok(Box::new(move |args, rows| {
        let (valid, sketches) = (valid_rows(args, rows), Arg::<&[u8]>::new(args, 0));
        let answers = (0..rows).map(|row| {
            if valid.as_ref().is_none_or(|valid| valid.is_valid(row)) { ask(sketches.at(row)) } else { Ok(Value::Null) }
        });
        Ok(Value::array_of(&answers.collect::<Result<Vec<_>>>()?, &data_type))
    }))
}

fn quantiles<T: Item>(call: &Call) -> Result<ScalarKernel> {
    query::<T>(call, |sketch, rank, function| {
        match sketch.quantile(rank.as_f64().unwrap_or(0.0), SearchCriteria::Inclusive) {
            Ok(item) => Ok(item.map(T::into_value)),
            Err(_) => fail!(
                Runtime,
                "KLL_SKETCH_INVALID_QUANTILE_RANGE",
                "{functionName} takes ranks from 0 to 1.",
                functionName = quote(function)
            ),
        }
    })
}

fn ranks<T: Item>(call: &Call) -> Result<ScalarKernel> {
    query::<T>(call, |sketch, value, _| {
        Ok(T::from_value(value).and_then(|item| sketch.rank(&item, SearchCriteria::Inclusive)).map(Value::Double))
    })
}
