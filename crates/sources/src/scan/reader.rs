//! How a scan pulls columns out of a format: a window of rows at a time, and only for the rows still wanted.

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::take;
use firesteel_plan::sources::Split;
use firesteel_plan::{Batch, Result};

use super::Condition;

pub trait Reader: Send {
    fn open(&mut self, split: &Split) -> Result<()>;

    /// Moves to the next rows, about `wanted` of them. It may pass over rows that fail one of `conditions`.
    fn advance(&mut self, wanted: usize, conditions: &[Condition]) -> Result<Option<Window>>;

    /// Whether every row of the window is known to meet the condition at this position.
    fn is_settled(&self, _condition: usize) -> bool {
        false
    }

    /// Some of the window's values of the reader's column `at`.
    fn column(&mut self, at: usize, rows: Rows) -> Result<Decoded>;
}

#[derive(Clone, Copy, Default)]
pub struct Window {
    pub rows: usize,
    /// The position of its first row in the file, if the format knows it.
    pub first_row: u64,
    /// How many rows, of this and other windows, share its dictionaries.
    pub group_rows: usize,
}

/// Which rows of a window.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    All(usize),
    /// In ascending order.
    At(&'a [u32]),
}

impl Rows<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::All(count) => count,
            Self::At(rows) => rows.len(),
        }
    }

    /// These rows of an array that has the whole window.
    pub fn of(self, array: &ArrayRef) -> Result<ArrayRef> {
        match self {
            Self::All(_) => Ok(array.clone()),
            Self::At(rows) => Ok(take(array, &UInt32Array::from(rows.to_vec()), None)?),
        }
    }
}

#[derive(Clone)]
pub enum Decoded {
    Values(ArrayRef),
    /// Every code, even one under a NULL, is a position in the dictionary.
    Codes {
        dictionary: ArrayRef,
        codes: UInt32Array,
    },
}

impl Decoded {
    pub fn into_values(self) -> Result<ArrayRef> {
        match self {
            Self::Values(values) => Ok(values),
            Self::Codes { dictionary, codes } => Ok(take(&dictionary, &codes, None)?),
        }
    }
}

pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

/// The reader of a format that decodes whole batches.
pub struct BatchReader<F> {
    open: F,
    batches: Batches,
    current: Batch,
}

impl<F: FnMut(&Split) -> Result<Batches> + Send + 'static> BatchReader<F> {
    pub fn boxed(open: F) -> Box<dyn Reader> {
        Box::new(Self { open, batches: Box::new(std::iter::empty()), current: Batch::one_row() })
    }
}

impl<F: FnMut(&Split) -> Result<Batches> + Send> Reader for BatchReader<F> {
    fn open(&mut self, split: &Split) -> Result<()> {
        self.batches = (self.open)(split)?;
        Ok(())
    }

    fn advance(&mut self, _: usize, _: &[Condition]) -> Result<Option<Window>> {
        let Some(batch) = self.batches.next().transpose()? else { return Ok(None) };
        self.current = batch;
        Ok(Some(Window { rows: self.current.rows, ..Window::default() }))
    }

    fn column(&mut self, at: usize, rows: Rows) -> Result<Decoded> {
        rows.of(&self.current.columns[at]).map(Decoded::Values)
    }
}
