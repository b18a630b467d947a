//! Sketches: small summaries of a column, kept as BINARY values that can be stored, merged and queried.

mod hll;
mod kll;
mod theta;
mod top_k;
mod tuple;

use std::hash::{Hash, Hasher};

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType as ArrowType, Float32Type, Float64Type, Int32Type, Int64Type};
use firesteel_plan::function::{Accepts, Accumulator, Groups, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::text::quote;
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Field, Function, Result, error, fail};

use crate::rows::Buffer;
use crate::{mismatch, order};

pub static FAMILY: crate::Family =
    &[hll::FUNCTIONS, kll::FUNCTIONS, theta::FUNCTIONS, top_k::FUNCTIONS, tuple::FUNCTIONS];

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

/// An aggregate whose state is a [`Sketch`] for each group. Rows with a NULL argument are skipped.
pub struct Sketches<S> {
    empty: Box<dyn Fn() -> Result<S> + Send>,
    /// `None` until a group has a row.
    groups: Vec<Option<S>>,
    key_type: DataType,
    sees_nulls: bool,
    /// Makes the results from the sketches' bytes.
    then: Option<ScalarKernel>,
}

pub fn aggregate<S: Sketch + 'static>(
    call: &Call,
    empty: impl Fn() -> Result<S> + Send + 'static,
) -> Result<Box<dyn Accumulator>> {
    aggregate_then(call, empty, None)
}

pub fn aggregate_then<S: Sketch + 'static>(
    call: &Call,
    empty: impl Fn() -> Result<S> + Send + 'static,
    then: Option<ScalarKernel>,
) -> Result<Box<dyn Accumulator>> {
    let (sees_nulls, key_type) = (empty()?.sees_nulls(), call.arg_type(0).clone());
    Ok(Box::new(Sketches { empty: Box::new(empty), groups: Vec::new(), key_type, sees_nulls, then }))
}

impl<S: Sketch> Sketches<S> {
    fn sketch(&mut self, groups: Groups, row: usize) -> Result<&mut S> {
        self.groups.resize_with(groups.count.max(self.groups.len()), || None);
        let slot = &mut self.groups[if groups.count == 1 { 0 } else { groups.ids[row] as usize }];
        match slot {
            Some(sketch) => Ok(sketch),
            None => Ok(slot.insert((self.empty)()?)),
        }
    }

    fn take(&mut self, count: usize, untouched: Option<Vec<u8>>) -> Result<ArrayRef> {
        let mut groups = std::mem::take(&mut self.groups).into_iter();
        Vec::collect(count, None, &mut |out, _| {
            let bytes = groups.next().flatten().map(|mut sketch| sketch.to_bytes()).transpose()?;
            Ok(bytes.or_else(|| untouched.clone()).map(|bytes| *out = bytes).is_some())
        })
    }
}

impl<S: Sketch> Accumulator for Sketches<S> {
    fn state_fields(&self) -> Vec<Field> {
        vec![Field::new("buf", DataType::Binary, true)]
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        let keys = order::normalize(&args[0], &self.key_type)?;
        for index in 0..keys.len() {
            if self.sees_nulls || args.iter().all(|arg| arg.is_valid(index)) {
                self.sketch(groups, index)?.add(Row { args, keys: &keys, index })?;
            }
        }
        Ok(())
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        let mut states = states[0].as_binary_view().iter().enumerate();
        states.try_for_each(|(row, bytes)| bytes.map_or(Ok(()), |bytes| self.sketch(groups, row)?.merge(bytes)))
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.take(group_count, None)?])
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        let empty = (self.empty)()?.to_bytes()?;
        let sketches = self.take(group_count, Some(empty))?;
        match &mut self.then {
            Some(then) => then(&[sketches.into()], group_count),
            None => Ok(sketches),
        }
    }

    fn size(&self) -> usize {
        self.groups.iter().flatten().map(S::size).sum::<usize>() + size_of_val(&self.groups[..])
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

fn type_check_failure(callee: &Callee, args: &[Expr], reason: &str) -> Error {
    mismatch!(callee, args, "TYPE_CHECK_FAILURE_WITH_HINT", "{msg}.", msg = reason).with("hint", "")
}
