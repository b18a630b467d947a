//! Sketches: small summaries of a column, kept as BINARY values that can be stored, merged and queried.

mod count_min;
mod hll;
mod kll;
mod theta;
mod top_k;
mod tuple;

use std::hash::{Hash, Hasher};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{DataType as ArrowType, Float32Type, Float64Type, Int32Type, Int64Type};
use firesteel_plan::function::{Accepts, Accumulator, Nulls, Param, Returns, param};
use firesteel_plan::text::quote;
use firesteel_plan::{Call, DataType, Error, Function, Result, error, fail};

use crate::aggregates::summary::{States, Summary, summarize};
use crate::order;
use crate::rows::Buffer;

pub static FAMILY: crate::Family =
    &[count_min::FUNCTIONS, hll::FUNCTIONS, kll::FUNCTIONS, theta::FUNCTIONS, top_k::FUNCTIONS, tuple::FUNCTIONS];

const BINARY: Accepts = Accepts::Exactly(&Accepts::Binary);
const INT: Accepts = Accepts::Exactly(&Accepts::Int);
const SKETCH: Param = param("child", BINARY);

const COMBINE: Function = Function { returns: Returns::Type(&DataType::Binary), ..Function::DEFAULT };
const AGGREGATE: Function = Function { nulls: Nulls::Never, ..COMBINE };

/// One group's state.
pub trait Sketch: Send {
    /// Takes in a row. For an aggregate over sketches, that is to merge its first argument.
    fn add(&mut self, row: Row) -> Result<()> {
        self.merge(row.args[0].as_binary_view().value(row.index))
    }

    /// Takes in what [`Self::to_bytes`] gave, here or in Spark. The bytes may be damaged.
    fn merge(&mut self, bytes: &[u8]) -> Result<()>;

    fn to_bytes(&mut self) -> Result<Vec<u8>>;

    fn size(&self) -> usize;

    fn sees_nulls(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub args: &'a [ArrayRef],
    /// The first argument in a form in which equal values have equal bytes.
    keys: &'a dyn Array,
    pub index: usize,
}

impl Row<'_> {
    /// `None` for an empty string, binary or array, which DataSketches does not count.
    fn key(&self) -> Option<Key<'_>> {
        let is_empty = match self.keys.data_type() {
            ArrowType::Utf8View => self.keys.as_string_view().value(self.index).is_empty(),
            ArrowType::BinaryView => self.keys.as_binary_view().value(self.index).is_empty(),
            _ => self.keys.as_list_opt::<i32>().is_some_and(|lists| lists.value_length(self.index) == 0),
        };
        (!is_empty).then_some(Key(self.keys, self.index))
    }
}

/// Hashes the same bytes as DataSketches does in Java.
struct Key<'a>(&'a dyn Array, usize);

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self(array, row) = *self;
        match array.data_type() {
            ArrowType::Int32 => state.write(&i64::from(array.as_primitive::<Int32Type>().value(row)).to_le_bytes()),
            ArrowType::Int64 => state.write(&array.as_primitive::<Int64Type>().value(row).to_le_bytes()),
            ArrowType::Float32 => state.write(&f64::from(array.as_primitive::<Float32Type>().value(row)).to_le_bytes()),
            ArrowType::Float64 => state.write(&array.as_primitive::<Float64Type>().value(row).to_le_bytes()),
            ArrowType::Utf8View => state.write(array.as_string_view().value(row).as_bytes()),
            ArrowType::BinaryView => state.write(array.as_binary_view().value(row)),
            _ => {
                // A NULL element counts as zero.
                let items = array.as_list::<i32>().value(row);
                match items.as_primitive_opt::<Int32Type>() {
                    Some(ints) => ints.iter().for_each(|item| state.write(&item.unwrap_or(0).to_le_bytes())),
                    None => items
                        .as_primitive::<Int64Type>()
                        .iter()
                        .for_each(|item| state.write(&item.unwrap_or(0).to_le_bytes())),
                }
            }
        }
    }
}

/// An aggregate whose state is a [`Sketch`] for each group that has a row. Rows with a NULL argument are skipped.
struct Sketches<S> {
    empty: Box<dyn Fn() -> Result<S> + Send>,
    key_type: DataType,
    sees_nulls: bool,
    then: Option<Finisher>,
}

/// Makes the results from the bytes of the sketches.
pub type Finisher = Box<dyn Fn(&ArrayRef) -> Result<ArrayRef> + Send>;

pub fn aggregate<S: Sketch + 'static>(
    call: &Call,
    empty: impl Fn() -> Result<S> + Send + 'static,
) -> Result<Box<dyn Accumulator>> {
    aggregate_then(call, empty, None)
}

pub fn aggregate_then<S: Sketch + 'static>(
    call: &Call,
    empty: impl Fn() -> Result<S> + Send + 'static,
    then: Option<Finisher>,
) -> Result<Box<dyn Accumulator>> {
    let (sees_nulls, key_type) = (empty()?.sees_nulls(), call.arg_type(0).clone());
    summarize(Sketches { empty: Box::new(empty), key_type, sees_nulls, then })
}

impl<S> Sketches<S> {
    fn started<'a>(&self, state: &'a mut Option<S>) -> Result<&'a mut S> {
        match state {
            Some(sketch) => Ok(sketch),
            None => Ok(state.insert((self.empty)()?)),
        }
    }
}

impl<S: Sketch + 'static> Summary for Sketches<S> {
    type State = Option<S>;

    fn start(&self) -> Result<Option<S>> {
        Ok(None)
    }

    fn update(&self, args: &[ArrayRef], states: States<Option<S>>) -> Result<()> {
        let keys = order::normalize(&args[0], &self.key_type)?;
        let valid = args
            .iter()
            .filter(|_| !self.sees_nulls)
            .fold(None, |valid, arg| NullBuffer::union(valid.as_ref(), arg.nulls()));
        let rows = BooleanArray::new(BooleanBuffer::new_unset(keys.len()), valid);
        states.each(&rows, |state, index| self.started(state)?.add(Row { args, keys: &keys, index }))
    }

    /// No bytes at all for a group with no row, since an empty sketch would empty an intersection.
    fn export(&self, state: Option<S>) -> Result<Vec<u8>> {
        state.map_or(Ok(Vec::new()), |mut sketch| sketch.to_bytes())
    }

    fn merge(&self, state: &mut Option<S>, exported: &[u8]) -> Result<()> {
        if exported.is_empty() { Ok(()) } else { self.started(state)?.merge(exported) }
    }

    fn finish(&self, mut states: Vec<Option<S>>) -> Result<ArrayRef> {
        let sketches = Vec::collect(states.len(), None, &mut |out, group| {
            *out = self.started(&mut states[group].take())?.to_bytes()?;
            Ok(true)
        })?;
        self.then.as_ref().map_or_else(|| Ok(sketches.clone()), |then| then(&sketches))
    }

    fn size(&self, state: &Option<S>) -> usize {
        state.as_ref().map_or(0, S::size)
    }
}

/// Writes the result of merging `inputs` into `sketch`.
fn merge_into(out: &mut Vec<u8>, mut sketch: impl Sketch, inputs: [&[u8]; 2]) -> Result<()> {
    inputs.into_iter().try_for_each(|bytes| sketch.merge(bytes))?;
    *out = sketch.to_bytes()?;
    Ok(())
}

/// `family` is `HLL`, `THETA`, `TUPLE` or `KLL`.
fn invalid_bytes(family: &str, function: &str) -> Error {
    error!(
        Runtime,
        &format!("{family}_INVALID_INPUT_SKETCH_BUFFER"),
        "{function} was given bytes that are not a sketch of its kind.",
        function = quote(function),
    )
}

/// Checks the base-2 logarithm of a sketch's size.
fn log_size(value: i64, max: u8, condition: &str, function: &str) -> Result<u8> {
    if !(4..=max.into()).contains(&value) {
        fail!(
            Runtime,
            condition,
            "{function} takes a logarithm of the size from {min} to {max}, not {value}.",
            function = quote(function),
            min = 4,
            max = max,
            value = value,
        );
    }
    Ok(value as u8)
}

/// The argument at `position`, which must be a constant. NULL reads as zero.
fn constant_size(call: &Call, position: usize, condition: &str) -> Result<i64> {
    let Some(value) = call.literal(position) else {
        fail!(
            Runtime,
            condition,
            "The size of the sketch in {function} must be a constant.",
            function = quote(call.name)
        );
    };
    Ok(value.as_i64().unwrap_or(0))
}
