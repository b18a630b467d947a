//! Columns of data in the engine's layouts.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, Datum, ListArray, StructArray, UInt32Array, new_empty_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{FilterBuilder, concat, take};

use crate::types::{list_field, struct_fields};
use crate::{Column, Result, Value};

/// Rows without a schema: the plan that produces them has it.
#[derive(Clone, Debug)]
pub struct Batch {
    pub columns: Vec<ArrayRef>,
    pub rows: usize,
}

impl Batch {
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Self { columns, rows }
    }

    pub fn empty(schema: &[Column]) -> Self {
        Self::new(schema.iter().map(|column| new_empty_array(&column.data_type.to_arrow())).collect(), 0)
    }

    /// One row of no columns: what a constant is evaluated over.
    pub fn one_row() -> Self {
        Self::new(Vec::new(), 1)
    }

    pub fn from_rows(schema: &[Column], rows: &[Vec<Value>]) -> Self {
        let array =
            |(at, column): (usize, &Column)| Value::array_of(rows.iter().map(|row| &row[at]), &column.data_type);
        Self::new(schema.iter().enumerate().map(array).collect(), rows.len())
    }

    pub fn concat(schema: &[Column], batches: &[Batch]) -> Result<Self> {
        match batches {
            [] => Ok(Self::empty(schema)),
            [only] => Ok(only.clone()),
            [first, ..] => {
                let column = |at: usize| concat(&batches.iter().map(|batch| &*batch.columns[at]).collect::<Vec<_>>());
                let columns = (0..first.columns.len()).map(column).collect::<Result<_, _>>()?;
                Ok(Self::new(columns, batches.iter().map(|batch| batch.rows).sum()))
            }
        }
    }

    pub fn row(&self, schema: &[Column], row: usize) -> Vec<Value> {
        self.columns
            .iter()
            .zip(schema)
            .map(|(array, column)| Value::from_array(array, row, &column.data_type))
            .collect()
    }

    pub fn slice(&self, offset: usize, rows: usize) -> Self {
        Self::new(self.columns.iter().map(|column| column.slice(offset, rows)).collect(), rows)
    }

    /// Consecutive slices of at most `rows` rows.
    pub fn chunks(self, rows: usize) -> impl Iterator<Item = Batch> {
        (0..self.rows).step_by(rows).map(move |start| self.slice(start, rows.min(self.rows - start)))
    }

    pub fn select(&self, positions: &[usize]) -> Self {
        Self::new(positions.iter().map(|at| self.columns[*at].clone()).collect(), self.rows)
    }

    /// The rows where `keep` is true, and not NULL.
    pub fn filter(&self, keep: &BooleanArray) -> Result<Self> {
        let builder = FilterBuilder::new(keep);
        let predicate = if self.columns.len() > 1 { builder.optimize().build() } else { builder.build() };
        let columns = self.columns.iter().map(|column| predicate.filter(column)).collect::<Result<_, _>>()?;
        Ok(Self::new(columns, predicate.count()))
    }

    /// The rows at `indices`; a NULL index gives a row of NULLs.
    pub fn take(&self, indices: &UInt32Array) -> Result<Self> {
        let columns = self.columns.iter().map(|column| take(column, indices, None)).collect::<Result<_, _>>()?;
        Ok(Self::new(columns, indices.len()))
    }

    pub fn memory_size(&self) -> usize {
        self.columns.iter().map(|column| column.get_array_memory_size()).sum()
    }
}

/// The value of an expression over a batch: an array, or one value that stands for every row.
#[derive(Clone, Debug)]
pub struct Vector {
    /// Of length one if `is_scalar`.
    pub array: ArrayRef,
    pub is_scalar: bool,
}

impl Vector {
    pub fn scalar(array: ArrayRef) -> Self {
        debug_assert_eq!(array.len(), 1);
        Self { array, is_scalar: true }
    }

    /// Where `row` of the batch is in `array`.
    #[inline]
    pub fn index(&self, row: usize) -> usize {
        if self.is_scalar { 0 } else { row }
    }

    pub fn to_array(&self, rows: usize) -> Result<ArrayRef> {
        if self.is_scalar && rows != 1 {
            crate::limits::check_copies(&self.array, std::iter::repeat_n(0, rows))?;
            return Ok(take(&self.array, &UInt32Array::from_value(0, rows), None)?);
        }
        Ok(self.array.clone())
    }
}

impl From<ArrayRef> for Vector {
    fn from(array: ArrayRef) -> Self {
        Self { array, is_scalar: false }
    }
}

impl Datum for Vector {
    fn get(&self) -> (&dyn Array, bool) {
        (&*self.array, self.is_scalar)
    }
}

/// An ARRAY or, if `items` is a struct of keys and values, a MAP.
pub fn list_array(offsets: OffsetBuffer<i32>, items: ArrayRef, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(ListArray::new(list_field(items.data_type().clone()), offsets, items, nulls))
}

pub fn struct_array(fields: Vec<ArrayRef>, nulls: Option<NullBuffer>, rows: usize) -> ArrayRef {
    if fields.is_empty() {
        return Arc::new(StructArray::new_empty_fields(rows, nulls));
    }
    Arc::new(StructArray::new(struct_fields(fields.iter().map(|field| field.data_type().clone())), fields, nulls))
}
