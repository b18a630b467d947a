//! A few thousand rows from all over a relation, for the optimizer's estimates.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, new_empty_array};
use arrow::compute::concat;
use firesteel_plan::sources::{FileRelation, Split};
use firesteel_plan::{Batch, Result};
use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;

use super::columns::Columns;
use super::reader::Rows;
use crate::format;

const SAMPLE_ROWS: usize = 4096;
const SAMPLED_SPLITS: usize = 4;
/// Only so many rows from the start of a split are drawn from.
const WINDOW_ROWS: usize = 1 << 17;
const KEPT_COLUMNS: usize = 1024;

/// Every column of the same splits is sampled at the same rows, so columns are kept one by one.
#[derive(Default)]
pub struct Samples(Mutex<HashMap<u64, ArrayRef>>);

impl Samples {
    pub fn of(&self, relation: &FileRelation, splits: &[Split], positions: &[usize]) -> Result<Option<Batch>> {
        if splits.is_empty() || !format::find(&relation.format)?.is_cheap_to_sample() {
            return Ok(None);
        }
        let count = splits.len().min(SAMPLED_SPLITS);
        let chosen = (0..count).map(|at| &splits[(2 * at + 1) * splits.len() / (2 * count)]).collect_vec();
        let identity = chosen.iter().map(|Split { file, range }| (&file.path, file.size, file.modified_nanos, range));
        let identity = identity.collect_vec();
        let column = |position: &usize| {
            let key = foldhash::quality::FixedState::default().hash_one((&identity, &relation.fields[*position]));
            if let Some(known) = self.0.lock().get(&key) {
                return Ok(known.clone());
            }
            let column = draw(relation, &chosen, *position)?;
            let mut kept = self.0.lock();
            if kept.len() >= KEPT_COLUMNS {
                kept.clear();
            }
            kept.insert(key, column.clone());
            Ok(column)
        };
        let columns: Vec<ArrayRef> = positions.iter().map(column).collect::<Result<_>>()?;
        Ok(columns.first().map(Array::len).filter(|rows| *rows > 0).map(|rows| Batch::new(columns, rows)))
    }
}

fn draw(relation: &FileRelation, splits: &[&Split], position: usize) -> Result<ArrayRef> {
    let mut columns = Columns::new(&Arc::new(relation.clone()), &[position], WINDOW_ROWS)?;
    let mut random = fastrand::Rng::with_seed(0);
    let mut parts = vec![new_empty_array(&relation.fields[position].data_type.to_arrow())];
    for split in splits {
        columns.open(split)?;
        if columns.advance(WINDOW_ROWS, &[])? {
            let (total, count) = (columns.window.rows, columns.window.rows.min(SAMPLE_ROWS / splits.len()));
            let rows = (0..count).map(|at| random.usize(at * total / count..(at + 1) * total / count) as u32);
            parts.push(columns.values(0, Rows::At(&rows.collect_vec()))?);
        }
    }
    let sample = concat(&parts.iter().map(AsRef::as_ref).collect_vec())?;
    Ok(sample.as_string_view_opt().map_or_else(|| sample.clone(), |views| Arc::new(views.gc())))
}
