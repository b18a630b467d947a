//! Evaluates an expression for some rows of a batch, and puts such partial results together.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, UInt32Array, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::{interleave, take};
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::types::Layout;
use firesteel_plan::{Batch, DataType, Error, Expr, Op, Result, Vector, deep};
use itertools::Itertools;

use crate::vectorized::{Native, with_native};

/// Below one row in this many, picking the rows out costs less than even a cheap expression over all of them.
const SPARSE: usize = 16;

pub struct Branch {
    program: Box<dyn Program>,
    /// The columns that it reads, which are the only ones to filter.
    columns: Vec<usize>,
    /// Whether to try it on the whole batch. If that fails, the failure may be in a row that was not asked for.
    speculates: bool,
}

fn is_cheap(expr: &Expr) -> bool {
    match expr.op() {
        _ if expr.is_constant() => true,
        Op::Cast(_) => expr.data_type().is_numeric() && expr.args()[0].data_type().is_numeric(),
        Op::Call(callee) => matches!(callee.function.name(), "+" | "-" | "*" | "negative" | "coalesce" | "if"),
        _ => true,
    }
}

impl Branch {
    pub fn new(expr: &Expr, scope: &Scope) -> Result<Self> {
        let (mut read, mut speculates) = (Vec::new(), true);
        expr.visit(&mut |part| {
            read.extend(super::column_read(part));
            speculates &= is_cheap(part);
            !part.is_constant()
        });
        let columns: Vec<usize> =
            read.iter().unique().filter_map(|id| scope.columns.iter().position(|column| column == id)).collect();
        let ids: Vec<_> = columns.iter().map(|at| scope.columns[*at]).collect();
        Ok(Self { program: super::compile(expr, &Scope { columns: &ids, ..*scope })?, columns, speculates })
    }

    pub fn all(exprs: &[Expr], scope: &Scope) -> Result<Vec<Self>> {
        exprs.iter().map(|expr| Self::new(expr, scope)).collect()
    }

    pub fn run(&mut self, batch: &Batch, rows: &BooleanBuffer) -> Result<Part> {
        let (input, count, rows) = (batch.select(&self.columns), rows.count_set_bits(), rows.clone());
        let program = &mut self.program;
        if count == batch.rows || (self.speculates && count * SPARSE >= batch.rows) {
            match deep(|| program.run(&input)) {
                Ok(values) => return Ok(Part { values, rows, is_packed: false }),
                Err(error) if count == batch.rows => return Err(error),
                Err(_) => self.speculates = false,
            }
        }
        let values = deep(|| program.run(&input.filter(&rows.clone().into())?))?;
        Ok(Part { is_packed: !values.is_scalar, values, rows })
    }
}

impl Drop for Branch {
    fn drop(&mut self) {
        deep(|| self.program = Box::new(|_: &Batch| Err(Error::internal("The program was dropped."))));
    }
}

/// The values of some rows of a batch.
pub struct Part {
    values: Vector,
    rows: BooleanBuffer,
    /// Whether `values` holds those rows alone.
    is_packed: bool,
}

impl Part {
    /// Those of its rows whose bit is set, given one bit for each of `values`.
    fn rows_where(&self, bits: &BooleanBuffer) -> BooleanBuffer {
        if self.values.is_scalar {
            return if bits.value(0) { self.rows.clone() } else { BooleanBuffer::new_unset(self.rows.len()) };
        }
        if !self.is_packed {
            return &self.rows & bits;
        }
        let mut spread = BooleanBufferBuilder::new(self.rows.len());
        spread.append_n(self.rows.len(), false);
        self.rows.set_indices().zip(bits).for_each(|(row, bit)| spread.set_bit(row, bit));
        spread.finish()
    }

    /// Those of its rows that are not NULL.
    pub fn valid_rows(&self) -> BooleanBuffer {
        self.values.array.nulls().map_or_else(|| self.rows.clone(), |valid| self.rows_where(valid.inner()))
    }

    /// Those of its rows in which a condition has this value.
    pub fn rows_equal_to(&self, wanted: bool) -> BooleanBuffer {
        let condition = self.values.array.as_boolean();
        let bits = if wanted { condition.values().clone() } else { !condition.values() };
        self.rows_where(&condition.nulls().map_or_else(|| bits.clone(), |valid| &bits & valid.inner()))
    }

    pub fn has_nulls(&self) -> bool {
        self.values.array.null_count() > 0
    }

    /// A value for every row of the batch, arbitrary outside its own.
    pub fn unpacked(&self) -> Result<Vector> {
        Ok(if self.is_packed { scatter(&self.values, &self.rows)?.into() } else { self.values.clone() })
    }

    /// Each of its rows, and where that row's value is.
    fn positions(&self) -> impl Iterator<Item = (usize, usize)> {
        self.rows
            .set_indices()
            .enumerate()
            .map(|(at, row)| (row, if self.is_packed { at } else { self.values.index(row) }))
    }
}

/// Puts `values` in the given rows, in order, and NULL in the others.
pub fn scatter(values: &Vector, rows: &BooleanBuffer) -> Result<ArrayRef> {
    let mut indices = vec![0; rows.len()];
    rows.set_indices().enumerate().for_each(|(at, row)| indices[row] = values.index(at) as u32);
    if values.array.is_empty() {
        return Ok(new_null_array(values.array.data_type(), rows.len()));
    }
    Ok(take(&values.array, &UInt32Array::new(indices.into(), Some(rows.clone().into())), None)?)
}

/// One vector from parts, of which a later one takes a row only if it is NULL in the earlier ones. A row that is in
/// none is NULL.
pub fn merge(parts: &[Part], data_type: &DataType, rows: usize) -> Result<Vector> {
    let union =
        |bits: &dyn Fn(&Part) -> BooleanBuffer| parts[1..].iter().fold(bits(&parts[0]), |all, part| &all | &bits(part));
    match parts {
        [] => return Ok(Vector::scalar(new_null_array(&data_type.to_arrow(), 1))),
        [only] if only.rows.count_set_bits() == rows => return Ok(only.values.clone()),
        _ => {}
    }
    let nulls = || Some(NullBuffer::new(union(&Part::valid_rows))).filter(|nulls| nulls.null_count() > 0);
    let array: ArrayRef = with_native!(data_type, T in numbers => merge_numbers::<T>(parts, nulls(), rows), else {
        match data_type.layout() {
            Layout::Boolean => Arc::new(BooleanArray::new(union(&|part| part.rows_equal_to(true)), nulls())),
            _ => merge_any(parts, data_type, rows)?,
        }
    });
    Ok(array.into())
}

fn merge_numbers<T: Native>(parts: &[Part], nulls: Option<NullBuffer>, rows: usize) -> ArrayRef {
    let mut merged = vec![T::default(); rows];
    for (position, part) in parts.iter().enumerate() {
        match T::slice(&part.values.array) {
            // The first may write outside its rows, since the others come after it.
            &[value] if position == 0 => merged.fill(value),
            values if position == 0 && !part.is_packed => merged.copy_from_slice(values),
            values => part.positions().for_each(|(row, at)| merged[row] = values[at]),
        }
    }
    T::array(merged, nulls)
}

fn merge_any(parts: &[Part], data_type: &DataType, rows: usize) -> Result<ArrayRef> {
    let null = new_null_array(&data_type.to_arrow(), 1);
    let mut sources = vec![(parts.len(), 0); rows];
    for (position, part) in parts.iter().enumerate() {
        part.positions().for_each(|(row, at)| sources[row] = (position, at));
    }
    let arrays: Vec<&dyn Array> = parts.iter().map(|part| &*part.values.array).chain([&*null]).collect();
    Ok(interleave(&arrays, &sources)?)
}
