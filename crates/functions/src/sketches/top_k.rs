//! The most frequent values, estimated with a frequent-items sketch.

use std::hash::{Hash, Hasher};

use arrow::array::{Array, AsArray};
use datasketches::codec::{self, BytesReader, BytesWriter};
use datasketches::frequencies::{ErrorType, FrequentItemsSketch};
use firesteel_plan::function::{Accepts, Kernel, Param, Returns, param};
use firesteel_plan::text::quote;
use firesteel_plan::types::Layout;
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Field, Function, Result, Value, error, fail};

use super::{AGGREGATE, Finisher, Row, Sketch, aggregate_then};
use crate::{eval, mismatch};

const DEFAULT_TRACKED: i32 = 10_000;
const MOST_TRACKED: i32 = 1_000_000;
/// As many as the sketches that are combined.
const UNSPECIFIED: i32 = -1;

const EXPR: Param = param("expr", Accepts::Any);
const STATE: Param = param("state", Accepts::Struct);
const K: Param = param("k", Accepts::Int).or(|| Expr::of(5));
const TRACKED: Param = param("maxItemsTracked", Accepts::Int).or(|| Expr::of(DEFAULT_TRACKED));

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["approx_top_k"],
        params: &[EXPR, K, TRACKED],
        coerce: Some(check_arguments),
        returns: Returns::With(|_, args| Ok(counts_type(args[0].data_type()))),
        doc: "The `k` most frequent values with their estimated counts, most frequent first.",
        examples: &[("approx_top_k(v, 2) FROM VALUES (1), (NULL), (NULL), (2), (2), (2) t(v)", "[{2, 3}, {null, 2}]")],
        kernel: Kernel::Aggregate(|call| {
            let (k, tracked, item_type) = (positive(call, 1)?, tracked(call, 2)?, call.arg_type(0).clone());
            check_k(k, tracked)?;
            let then = estimates(item_type.clone(), k);
            aggregate_then(call, move || Ok(Counts::new(&item_type, Some(tracked))), Some(then))
        }),
        ..AGGREGATE
    },
    Function {
        names: &["approx_top_k_accumulate"],
        params: &[EXPR, TRACKED],
        coerce: Some(check_arguments),
        returns: Returns::With(|_, args| Ok(state_type(args[0].data_type()))),
        doc: "A sketch of the frequent values, for `approx_top_k_combine` and `approx_top_k_estimate`.",
        examples: &[("approx_top_k_accumulate(id, 10).maxItemsTracked FROM range(3)", "10")],
        kernel: Kernel::Aggregate(|call| {
            let (tracked, item_type) = (tracked(call, 1)?, call.arg_type(0).clone());
            let then = states(item_type.clone());
            aggregate_then(call, move || Ok(Counts::new(&item_type, Some(tracked))), Some(then))
        }),
        ..AGGREGATE
    },
    Function {
        names: &["approx_top_k_combine"],
        params: &[STATE, TRACKED.or(|| Expr::of(UNSPECIFIED))],
        coerce: Some(check_arguments),
        returns: Returns::With(|_, args| Ok(state_type(item_type(&args[0]).unwrap_or(&DataType::Null)))),
        doc: "Merges sketches of frequent values. Without `maxItemsTracked`, they must agree on it.",
        examples: &[(
            "approx_top_k_estimate(approx_top_k_combine(s), 1) FROM (SELECT approx_top_k_accumulate(least(id, 1)) s FROM range(4) GROUP BY id)",
            "[{1, 3}]",
        )],
        kernel: Kernel::Aggregate(|call| {
            let tracked = (call.literal(1) != Some(&Value::Int(UNSPECIFIED))).then(|| tracked(call, 1)).transpose()?;
            let (input_type, then) = (call.arg_type(0).clone(), item_type(&call.args[0]).cloned().map(states));
            aggregate_then(call, move || Ok(Counts::new(&input_type, tracked)), then)
        }),
        ..AGGREGATE
    },
    Function {
        names: &["approx_top_k_estimate"],
        params: &[STATE, K],
        coerce: Some(check_arguments),
        returns: Returns::With(|_, args| Ok(counts_type(item_type(&args[0]).unwrap_or(&DataType::Null)))),
        doc: "The `k` most frequent values in a sketch from `approx_top_k_accumulate`.",
        examples: &[(
            "approx_top_k_estimate(approx_top_k_accumulate(v), 1) FROM VALUES ('a'), ('b'), ('b') t(v)",
            "[{b, 2}]",
        )],
        kernel: Kernel::Scalar(|call| {
            let estimates = estimates(item_type(&call.args[0]).cloned().unwrap_or(DataType::Null), positive(call, 1)?);
            Ok(Box::new(move |args, rows| {
                let (_, fields) = args[0].to_array(rows)?.as_struct().flatten();
                estimates(&fields[0])
            }))
        }),
        ..Function::DEFAULT
    },
];

fn counts_type(item: &DataType) -> DataType {
    DataType::array(
        DataType::structure([Field::new("item", item.clone(), true), Field::new("count", DataType::Long, false)]),
        false,
    )
}

fn state_type(item: &DataType) -> DataType {
    DataType::structure([
        Field::new("sketch", DataType::Binary, false),
        Field::new("maxItemsTracked", DataType::Int, false),
        Field::new("itemDataType", item.clone(), true),
        Field::new("itemDataTypeDDL", DataType::STRING, false),
    ])
}

/// The type of the values in a state.
fn item_type(state: &Expr) -> Option<&DataType> {
    let DataType::Struct(fields) = state.data_type() else { return None };
    let item = &fields.get(2)?.data_type;
    state_type(item).is_same(state.data_type()).then_some(item)
}

fn check_arguments(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let item =
        if callee.function.params[0].name == STATE.name { item_type(&args[0]) } else { Some(args[0].data_type()) };
    let is_supported = |item: &DataType| {
        item.is_numeric()
            || item.is_string()
            || item.is_timestamp()
            || matches!(item, DataType::Boolean | DataType::Date | DataType::Time(_))
    };
    let reason = match item {
        None => "the state must come from approx_top_k_accumulate",
        Some(item) if !is_supported(item) => "values of this type are not supported",
        _ if !args[1..].iter().all(Expr::is_constant) => "k and maxItemsTracked must be constants",
        _ => return Ok(args),
    };
    Err(mismatch::with_hint(callee, &args, reason))
}

fn positive(call: &Call, position: usize) -> Result<i32> {
    let name = quote(call.function.params[position].name);
    match eval::constant(&call.args[position])? {
        Some(Value::Int(value @ 1..)) => Ok(value),
        Some(Value::Int(value)) => fail!(
            Runtime,
            "APPROX_TOP_K_NON_POSITIVE_ARG",
            "{argName} must be positive, not {argValue}.",
            argName = name,
            argValue = value
        ),
        _ => fail!(Runtime, "APPROX_TOP_K_NULL_ARG", "{argName} cannot be NULL.", argName = name),
    }
}

fn tracked(call: &Call, position: usize) -> Result<i32> {
    match positive(call, position)? {
        tracked @ ..=MOST_TRACKED => Ok(tracked),
        tracked => fail!(
            Runtime,
            "APPROX_TOP_K_MAX_ITEMS_TRACKED_EXCEEDS_LIMIT",
            "A sketch tracks at most {limit} values, not {maxItemsTracked}.",
            limit = MOST_TRACKED,
            maxItemsTracked = tracked,
        ),
    }
}

fn check_k(k: i32, tracked: i32) -> Result<()> {
    if tracked < k {
        fail!(
            Runtime,
            "APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K",
            "A sketch that tracks {maxItemsTracked} values cannot give the top {k}.",
            maxItemsTracked = tracked,
            k = k,
        );
    }
    Ok(())
}

/// A value as text, or the bits of one that has a fixed width. NULL has neither.
#[derive(Clone)]
struct Item {
    /// What tells values apart: the collation key of a string, or else `bytes`.
    key: Vec<u8>,
    bytes: Vec<u8>,
}

impl Item {
    fn new(value: &Value, collation_key: Option<&[u8]>) -> Self {
        let bits = value
            .as_i128()
            .or(value.as_bool().map(i128::from))
            .or(value.as_f64().map(|number| number.to_bits().into()));
        let present = |bytes: &[u8]| [&[1], bytes].concat();
        let bytes = value
            .as_str()
            .map(|text| present(text.as_bytes()))
            .or(bits.map(|bits| present(&bits.to_le_bytes())))
            .unwrap_or_default();
        Self { key: collation_key.map_or_else(|| bytes.clone(), present), bytes }
    }

    fn to_value(&self, data_type: &DataType) -> Value {
        let Some(bytes) = self.bytes.get(1..) else { return Value::Null };
        let bits = bytes.try_into().map_or(0, i128::from_le_bytes);
        match data_type.layout() {
            _ if matches!(data_type, DataType::Decimal(..)) => Value::Decimal(bits),
            Layout::Boolean => Value::Boolean(bits != 0),
            Layout::I8 => Value::Byte(bits as i8),
            Layout::I16 => Value::Short(bits as i16),
            Layout::I32 => Value::Int(bits as i32),
            Layout::I64 => Value::Long(bits as i64),
            Layout::F32 => Value::Float(f64::from_bits(bits as u64) as f32),
            Layout::F64 => Value::Double(f64::from_bits(bits as u64)),
            _ => Value::Text(String::from_utf8_lossy(bytes).into()),
        }
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Item {}

impl Hash for Item {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.key);
    }
}

impl codec::Value for Item {
    fn encode(&self, writer: &mut BytesWriter) {
        for part in [&self.key, &self.bytes] {
            writer.write_u32_le(part.len() as u32);
            writer.write_slice(part);
        }
    }

    fn decode(reader: &mut BytesReader) -> Result<Self, datasketches::error::Error> {
        let mut part =
            || reader.read_u32_le().and_then(|length| reader.read_slice(length as usize)).map(<[u8]>::to_vec);
        Ok(Self { key: part()?, bytes: part()? })
    }
}

/// The number of values tracked, and the sketch.
type Tracked = (i32, FrequentItemsSketch<Item>);

fn read(bytes: &[u8]) -> Result<Tracked> {
    let parsed = bytes.split_first_chunk().and_then(|(tracked, rest)| {
        Some((
            Some(i32::from_le_bytes(*tracked)).filter(|tracked| (1..=MOST_TRACKED).contains(tracked))?,
            FrequentItemsSketch::deserialize(rest).ok()?,
        ))
    });
    parsed.ok_or_else(|| {
        error!(Runtime, "", "The state is damaged, or was not made by Firesteel's approx_top_k_accumulate.")
    })
}

struct Counts {
    /// A state, or the type of the values.
    input_type: DataType,
    wanted: Option<i32>,
    state: Option<Tracked>,
}

impl Counts {
    fn new(input_type: &DataType, wanted: Option<i32>) -> Self {
        Self { input_type: input_type.clone(), wanted, state: None }
    }

    fn sized(&mut self, otherwise: i32) -> Result<&mut Tracked> {
        let tracked = self.wanted.unwrap_or(otherwise);
        match &mut self.state {
            Some(state) => Ok(state),
            // The sketch fills three quarters of its slots.
            slot => Ok(slot.insert((
                tracked,
                FrequentItemsSketch::new((tracked as usize * 4).div_ceil(3).next_power_of_two().max(8))
                    .map_err(Error::internal)?,
            ))),
        }
    }
}

impl Sketch for Counts {
    fn add(&mut self, row: Row) -> Result<()> {
        let value = Value::from_array(&row.args[0], row.index, &self.input_type);
        if self.input_type.is_nested() {
            return value.items().first().and_then(Value::as_bytes).map_or(Ok(()), |bytes| self.merge(bytes));
        }
        let collation_key =
            row.keys.as_binary_view_opt().filter(|keys| keys.is_valid(row.index)).map(|keys| keys.value(row.index));
        self.sized(DEFAULT_TRACKED).map(|(_, sketch)| sketch.update(Item::new(&value, collation_key)))
    }

    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        let ((theirs, other), must_agree) = (read(bytes)?, self.wanted.is_none());
        let (ours, sketch) = self.sized(theirs)?;
        if must_agree && *ours != theirs {
            fail!(
                Runtime,
                "APPROX_TOP_K_SKETCH_SIZE_NOT_MATCH",
                "The sketches track {size1} and {size2} values. Give maxItemsTracked to combine them.",
                size1 = *ours,
                size2 = theirs,
            );
        }
        sketch.merge(&other);
        Ok(())
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        self.sized(DEFAULT_TRACKED).map(|(tracked, sketch)| [&tracked.to_le_bytes()[..], &sketch.serialize()].concat())
    }

    fn size(&self) -> usize {
        self.state.as_ref().map_or(0, |(_, sketch)| sketch.estimated_size())
    }

    fn sees_nulls(&self) -> bool {
        true
    }
}

/// From the bytes of sketches to values of `data_type`.
fn from_sketches(data_type: DataType, value: impl Fn(&[u8], Tracked) -> Result<Value> + Send + 'static) -> Finisher {
    Box::new(move |sketches| {
        let values = sketches
            .as_binary_view()
            .iter()
            .map(|bytes| bytes.map_or(Ok(Value::Null), |bytes| value(bytes, read(bytes)?)));
        Ok(Value::array_of(&values.collect::<Result<Vec<_>>>()?, &data_type))
    })
}

fn states(item_type: DataType) -> Finisher {
    let declaration = Value::Text(format!("item {} NOT NULL", item_type.sql()).into());
    from_sketches(state_type(&item_type), move |bytes, (tracked, _)| {
        Ok(Value::Struct([Value::Bytes(bytes.into()), Value::Int(tracked), Value::Null, declaration.clone()].into()))
    })
}

fn estimates(item_type: DataType, k: i32) -> Finisher {
    from_sketches(counts_type(&item_type), move |_, (tracked, sketch)| {
        check_k(k, tracked)?;
        let counts = sketch.frequent_items(ErrorType::NoFalsePositives).into_iter().take(k as usize);
        Ok(Value::List(
            counts
                .map(|row| Value::Struct([row.item().to_value(&item_type), Value::Long(row.estimate() as i64)].into()))
                .collect(),
        ))
    })
}
