//! From a key to the build rows that have it.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use firesteel_plan::{Batch, Expr};

use super::key_set::DenseSet;
use crate::keys::{ABSENT, Grouper};

/// How keys become ids, which count from zero.
enum Numbering {
    /// A nested loop: every row has the same, empty key.
    NoKey,
    Dense(Arc<DenseSet>),
    Hashed(Box<Grouper>),
}

pub struct Index {
    numbering: Numbering,
    /// For each key, whether NULL matches NULL.
    null_safe: Vec<bool>,
    /// Where each id's rows start in `rows`, and then its length. `None` if each id has one row.
    starts: Option<Vec<u32>>,
    /// The build rows, ordered by id. `None` if they are in that order already.
    rows: Option<Vec<u32>>,
}

impl Index {
    pub fn new(keys: &Batch, exprs: &[Expr], null_safe: Vec<bool>) -> Self {
        const ROWS_AT_ONCE: usize = 8192;
        let dense = match (&keys.columns[..], &null_safe[..]) {
            ([key], [safe]) if !safe || key.null_count() == 0 => DenseSet::new(key),
            _ => None,
        };
        let (ids, count, numbering) = match dense {
            Some(set) => (set.ids(&keys.columns[0]), set.len(), Numbering::Dense(set.into())),
            None if exprs.is_empty() => (vec![0; keys.rows], 1, Numbering::NoKey),
            None => {
                let mut grouper = Grouper::new(exprs);
                grouper.reserve(keys.rows);
                let chunks = keys.clone().chunks(ROWS_AT_ONCE);
                let ids = chunks.flat_map(|chunk| grouper.insert(&chunk.columns, chunk.rows).ids).collect();
                (ids, grouper.len(), Numbering::Hashed(grouper.into()))
            }
        };
        let (starts, rows) = group_rows(&ids, count);
        Self { numbering, null_safe, starts, rows }
    }

    /// The set of the only key, if that is how the index works.
    pub fn dense_set(&self) -> Option<&Arc<DenseSet>> {
        if let Numbering::Dense(set) = &self.numbering { Some(set) } else { None }
    }

    pub fn size(&self) -> usize {
        let numbering = match &self.numbering {
            Numbering::NoKey => 0,
            Numbering::Dense(set) => set.size(),
            Numbering::Hashed(grouper) => grouper.size(),
        };
        numbering + [&self.starts, &self.rows].into_iter().flatten().map(|list| 4 * list.len()).sum::<usize>()
    }

    /// The id of each row's key, or [`ABSENT`].
    pub fn look_up(&self, keys: &[ArrayRef], rows: usize) -> Vec<u32> {
        match &self.numbering {
            Numbering::NoKey => vec![if self.places(0).is_empty() { ABSENT } else { 0 }; rows],
            Numbering::Dense(set) => set.ids(&keys[0]),
            Numbering::Hashed(grouper) => {
                let mut ids = grouper.find(keys, rows);
                let strict = keys.iter().zip(&self.null_safe).filter(|(_, null_safe)| !**null_safe);
                for nulls in strict.filter_map(|(key, _)| key.nulls()) {
                    (!nulls.inner()).set_indices().for_each(|row| ids[row] = ABSENT);
                }
                ids
            }
        }
    }

    pub fn is_unique(&self) -> bool {
        self.starts.is_none()
    }

    /// Where the rows with this id are, for [`Self::rows_at`].
    #[inline]
    pub fn places(&self, id: u32) -> Range<u32> {
        match &self.starts {
            Some(starts) => starts[id as usize]..starts[id as usize + 1],
            None => id..id + 1,
        }
    }

    #[inline]
    pub fn row_at(&self, place: u32) -> u32 {
        self.rows.as_ref().map_or(place, |rows| rows[place as usize])
    }

    /// Turns places into build rows.
    pub fn rows_at(&self, places: &mut [u32]) {
        if let Some(rows) = &self.rows {
            places.iter_mut().for_each(|place| *place = rows[*place as usize]);
        }
    }
}

/// A counting sort of the rows by id, which leaves out whichever list would say nothing.
fn group_rows(ids: &[u32], count: usize) -> (Option<Vec<u32>>, Option<Vec<u32>>) {
    let present = || (0..).zip(ids).filter(|(_, id)| **id != ABSENT).map(|(row, id)| (row, *id as usize));
    let (total, is_ordered) = (present().count(), ids.is_sorted());
    if total == count && count > 0 {
        let scattered = (!is_ordered).then(|| {
            let mut rows = vec![0; count];
            present().for_each(|(row, id)| rows[id] = row);
            rows
        });
        return (None, scattered);
    }
    let mut starts = vec![0; count + 2];
    present().for_each(|(_, id)| starts[id + 2] += 1);
    (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    if is_ordered {
        starts.remove(0);
        return (Some(starts), None);
    }
    let mut rows = vec![0; total];
    for (row, id) in present() {
        rows[starts[id + 1] as usize] = row;
        starts[id + 1] += 1;
    }
    (Some(starts), Some(rows))
}
