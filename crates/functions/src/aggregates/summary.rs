//! The state of the aggregates that keep one object for each group, such as a sketch, and export it as bytes.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType as ArrowType;
use firesteel_plan::function::{Accumulator, Groups};
use firesteel_plan::{DataType, Field, Result, Settings};

use crate::cast::Conversion;
use crate::rows::{Buffer, Output};
use crate::vectorized::{total, with_native};

pub trait Summary: Send + 'static {
    type State: Send;

    fn start(&self) -> Result<Self::State>;

    /// Adds the rows of a batch, through [`States::each`].
    fn update(&self, args: &[ArrayRef], states: States<Self::State>) -> Result<()>;

    fn export(&self, state: Self::State) -> Result<Vec<u8>>;

    fn merge(&self, state: &mut Self::State, exported: &[u8]) -> Result<()>;

    /// By default, the exported states.
    fn finish(&self, states: Vec<Self::State>) -> Result<ArrayRef> {
        export_all(self, states)
    }

    /// The bytes that a state holds.
    fn size(&self, state: &Self::State) -> usize;
}

/// The states that the rows of a batch belong to.
pub struct States<'a, S> {
    states: &'a mut [S],
    groups: &'a [u32],
}

impl<S> States<'_, S> {
    /// Calls `add` with the state and the position of each row in which `values` is not NULL.
    #[inline]
    pub fn each(self, values: &dyn Array, mut add: impl FnMut(&mut S, usize) -> Result<()>) -> Result<()> {
        let (nulls, rows) = (values.nulls(), self.groups.iter().enumerate());
        let mut rows = rows.filter(|(row, _)| nulls.is_none_or(|nulls| nulls.is_valid(*row)));
        rows.try_for_each(|(row, group)| add(&mut self.states[*group as usize], row))
    }
}

pub fn summarize(summary: impl Summary) -> Result<Box<dyn Accumulator>> {
    Ok(Box::new(Summaries { summary, states: Vec::new() }))
}

fn export_all<S: Summary + ?Sized>(summary: &S, states: Vec<S::State>) -> Result<ArrayRef> {
    let mut states = states.into_iter();
    Vec::<u8>::collect(states.len(), None, &mut |out, _| {
        out.extend(states.next().map(|state| summary.export(state)).transpose()?.unwrap_or_default());
        Ok(true)
    })
}

struct Summaries<S: Summary> {
    summary: S,
    states: Vec<S::State>,
}

impl<S: Summary> Summaries<S> {
    fn grow(&mut self, group_count: usize) -> Result<()> {
        (self.states.len()..group_count).try_for_each(|_| self.summary.start().map(|state| self.states.push(state)))
    }
}

impl<S: Summary> Accumulator for Summaries<S> {
    fn state_fields(&self) -> Vec<Field> {
        vec![Field::new("buf", DataType::Binary, false)]
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.grow(groups.count)?;
        self.summary.update(args, States { states: &mut self.states, groups: groups.ids })
    }

    fn merge(&mut self, exported: &[ArrayRef], groups: Groups) -> Result<()> {
        self.grow(groups.count)?;
        let (bytes, states) = (exported[0].as_binary_view(), States { states: &mut self.states, groups: groups.ids });
        states.each(bytes, |state, row| self.summary.merge(state, bytes.value(row)))
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        self.grow(group_count)?;
        Ok(vec![export_all(&self.summary, std::mem::take(&mut self.states))?])
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        self.grow(group_count)?;
        self.summary.finish(std::mem::take(&mut self.states))
    }

    /// From a sample of the states, since it is asked after every batch.
    fn size(&self) -> usize {
        let stride = self.states.len().div_ceil(64).max(1);
        self.states
            .iter()
            .step_by(stride)
            .map(|state| stride * (size_of::<S::State>() + self.summary.size(state)))
            .sum()
    }
}

/// Numbers as doubles, with the one NaN that sorts last. A date, time or interval counts as the number that stores it.
pub fn doubles(values: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    if let DataType::Decimal(..) = data_type {
        let mut kernel = Conversion::new(data_type, &DataType::Double, &Settings::default()).kernel()?;
        return kernel(&[values.clone().into()], values.len());
    }
    let doubles = arrow::compute::cast(values, &ArrowType::Float64)?;
    total(&doubles.into(), values.len(), |value: f64| if value.is_nan() { f64::NAN } else { value })
}

/// The reverse of [`doubles`]. A whole number loses its fraction.
pub fn from_doubles(values: Vec<f64>, data_type: &DataType) -> Result<ArrayRef> {
    let (rows, values) = (values.len(), f64::array(values, None).into());
    if let DataType::Decimal(..) = data_type {
        return Conversion::new(&DataType::Double, data_type, &Settings::default().with_ansi(false)).kernel()?(
            &[values],
            rows,
        );
    }
    with_native!(data_type, T in numbers => total(&values, rows, <f64 as num_traits::AsPrimitive<T>>::as_))
}

/// Words in the byte order in which states are exported.
pub fn to_bytes(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words.into_iter().flat_map(u64::to_be_bytes).collect()
}

pub fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes)
}
