//! Streaming one partition past a built table.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow::array::{Array, ArrayRef, BooleanArray, UInt32Array, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take;
use firesteel_plan::backend::Batches;
use firesteel_plan::{Batch, Column, Expr, Result};
use itertools::Itertools;

use super::build::{Built, Matches};
use super::{Alone, Origin, Shape};
use crate::expressions::Projector;
use crate::keys::ABSENT;
use crate::lower::too_many_rows;
use crate::node::{self, Node};

pub struct Probe {
    pub shape: Arc<Shape>,
    pub keys: Vec<Expr>,
}

struct Prober {
    shape: Arc<Shape>,
    built: Arc<Built>,
    matches: Arc<Matches>,
    input: Option<Batches>,
    keys: Projector,
    condition: Option<Projector>,
    current: Option<Probing>,
    /// The build rows still to be considered on their own, once this is the last partition to end.
    build_rows: std::ops::Range<usize>,
    batch_rows: usize,
}

/// A probe batch, and how far its matches have been listed.
struct Probing {
    batch: Batch,
    ids: Vec<u32>,
    matched: Vec<bool>,
    row: usize,
    /// How many of that row's matches have been listed.
    listed: u32,
}

/// Rows that go together, ordered by the probe row.
#[derive(Default)]
struct Pairs {
    probe: Vec<u32>,
    /// [`ABSENT`] for a probe row that is padded with NULLs.
    build: Vec<u32>,
}

impl Pairs {
    fn retain(&mut self, keep: &BooleanArray) {
        let keep = keep.nulls().map_or(keep.values().clone(), |nulls| keep.values() & nulls.inner());
        for list in [&mut self.probe, &mut self.build] {
            *list = keep.set_indices().map(|at| list[at]).collect();
        }
    }
}

/// One side's part of a result batch.
enum Rows<'a> {
    All(&'a Batch),
    At(&'a Batch, UInt32Array),
    Null,
}

fn assemble(
    columns: &[(Column, Origin)],
    probe: Rows,
    build: Rows,
    mark: Option<ArrayRef>,
    rows: usize,
) -> Result<Batch> {
    let column = |(column, origin): &(Column, Origin)| {
        let (side, position) = match origin {
            Origin::Probe(position) => (&probe, *position),
            Origin::Build(position) => (&build, *position),
            Origin::Mark => (&Rows::Null, 0),
        };
        Ok(match (side, &mark) {
            (Rows::All(batch), _) => batch.columns[position].clone(),
            (Rows::At(batch, rows), _) => take(&batch.columns[position], rows, None)?,
            (Rows::Null, Some(mark)) if matches!(origin, Origin::Mark) => mark.clone(),
            (Rows::Null, _) => new_null_array(&column.data_type.to_arrow(), rows),
        })
    };
    Ok(Batch::new(columns.iter().map(column).collect::<Result<_>>()?, rows))
}

/// The rows of one side that are emitted on their own, and the existence column if there is one.
fn rows_alone(batch: &Batch, matched: BooleanBuffer, which: Alone) -> (Rows<'_>, Option<ArrayRef>, usize) {
    let wanted = match which {
        Alone::Marked => return (Rows::All(batch), Some(Arc::new(BooleanArray::new(matched, None))), batch.rows),
        Alone::Matched => matched,
        Alone::Unmatched | Alone::None => !&matched,
    };
    match wanted.count_set_bits() {
        count if count == batch.rows => (Rows::All(batch), None, count),
        count => (Rows::At(batch, UInt32Array::from_iter_values(wanted.set_indices_u32())), None, count),
    }
}

impl Probe {
    /// Joins the batches that `open` gives, which are of `input`'s columns. It is not called if they cannot matter.
    pub fn run(
        &self,
        built: Arc<Built>,
        matches: Arc<Matches>,
        input: &Node,
        partition: usize,
        open: impl FnOnce() -> Result<Batches>,
    ) -> Result<Batches> {
        let needs_probe_rows = matches!(self.shape.probe_alone, Alone::Unmatched | Alone::Marked);
        if (built.data.rows == 0 && !needs_probe_rows) || (self.shape.null_aware && built.has_null_key) {
            return Ok(node::stream_of([]));
        }
        let condition = self.shape.condition.as_ref().map(|(condition, columns)| {
            let ids = columns.iter().map(|(column, _)| column.id).collect();
            Projector::over(std::slice::from_ref(condition), ids, &input.context, partition)
        });
        let mut prober = Prober {
            input: Some(node::coalesce(open()?, input)),
            keys: Projector::new(&self.keys, input, partition)?,
            condition: condition.transpose()?,
            current: None,
            build_rows: 0..0,
            batch_rows: input.context.batch_rows,
            shape: self.shape.clone(),
            built,
            matches,
        };
        Ok(node::stream(move || prober.next_batch()))
    }
}

impl Prober {
    /// The batch may be empty, so that a long search for matches can be cancelled.
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        if let Some(probing) = self.current.take() {
            return self.advance(probing).map(Some);
        }
        let Some(input) = &mut self.input else { return self.next_build_rows() };
        let Some(batch) = input.next().transpose()? else {
            self.input = None;
            if self.matches.probing.fetch_sub(1, Ordering::AcqRel) == 1 {
                self.build_rows = 0..self.matches.rows.len();
            }
            return self.next_build_rows();
        };
        let keys = self.keys.arrays(&batch)?;
        let ids = self.built.index.look_up(&keys, batch.rows);
        if !self.shape.emits_pairs && self.condition.is_none() {
            return self.match_by_key(&batch, &keys, &ids).map(Some);
        }
        let matched = vec![false; if self.shape.probe_alone == Alone::None { 0 } else { batch.rows }];
        self.advance(Probing { batch, ids, matched, row: 0, listed: 0 }).map(Some)
    }

    /// A semi, anti or existence join with no condition needs no pairs.
    fn match_by_key(&self, batch: &Batch, keys: &[ArrayRef], ids: &[u32]) -> Result<Batch> {
        let (Built { index, data, .. }, matched) = (&*self.built, &self.matches.rows);
        if self.shape.tracks_build_rows() {
            for places in ids.iter().filter(|id| **id != ABSENT).map(|id| index.places(*id)) {
                // A key's rows are marked together, so the first speaks for them all.
                if !matched[index.row_at(places.start) as usize].load(Ordering::Relaxed) {
                    places.for_each(|place| matched[index.row_at(place) as usize].store(true, Ordering::Relaxed));
                }
            }
            return Ok(nothing());
        }
        let mut found = BooleanBuffer::collect_bool(ids.len(), |row| ids[row] != ABSENT);
        if let Some(nulls) = keys.first().and_then(|key| key.nulls()).filter(|_| self.shape.null_aware && data.rows > 0)
        {
            found = &found | &!nulls.inner();
        }
        self.probe_rows_alone(batch, found)
    }

    fn probe_rows_alone(&self, batch: &Batch, matched: BooleanBuffer) -> Result<Batch> {
        let (rows, mark, count) = rows_alone(batch, matched, self.shape.probe_alone);
        assemble(&self.shape.output, rows, Rows::Null, mark, count)
    }

    fn next_build_rows(&mut self) -> Result<Option<Batch>> {
        let (start, rows) = (self.build_rows.start, self.build_rows.len().min(self.batch_rows));
        if rows == 0 {
            return Ok(None);
        }
        self.build_rows.start += rows;
        let matched = BooleanBuffer::collect_bool(rows, |row| self.matches.rows[start + row].load(Ordering::Relaxed));
        let batch = self.built.data.slice(start, rows);
        let (rows, mark, count) = rows_alone(&batch, matched, self.shape.build_alone);
        assemble(&self.shape.output, Rows::Null, rows, mark, count).map(Some)
    }

    /// Handles the next batch of pairs, and keeps `probing` if it has more.
    fn advance(&mut self, mut probing: Probing) -> Result<Batch> {
        let first_row = probing.row;
        let mut pairs = self.list_pairs(&mut probing);
        if let (Some(condition), Some((_, columns))) = (&mut self.condition, &self.shape.condition)
            && !pairs.probe.is_empty()
        {
            let candidates = Pairs { probe: pairs.probe.clone(), build: pairs.build.clone() };
            pairs.retain(&condition.test(&paired(columns, &probing.batch, &self.built, candidates, false)?)?);
        }
        self.record_matches(&pairs, &mut probing.matched)?;
        let is_done = probing.row == probing.batch.rows;
        let result = if self.shape.emits_pairs {
            let pads = self.shape.probe_alone == Alone::Unmatched;
            let pairs = if pads { with_unmatched(pairs, &probing.matched, first_row..probing.row) } else { pairs };
            paired(&self.shape.output, &probing.batch, &self.built, pairs, pads)?
        } else if is_done && self.shape.probe_alone != Alone::None {
            self.probe_rows_alone(&probing.batch, probing.matched.as_slice().into())?
        } else {
            nothing()
        };
        self.current = (!is_done).then_some(probing);
        Ok(result)
    }

    fn list_pairs(&self, probing: &mut Probing) -> Pairs {
        let index = &self.built.index;
        let mut pairs = if index.is_unique() {
            probing.row = probing.ids.len();
            present(std::mem::take(&mut probing.ids))
        } else {
            let limit = self.batch_rows.max(probing.ids.len());
            let mut pairs = Pairs { probe: Vec::with_capacity(limit), build: Vec::with_capacity(limit) };
            // One match settles a semi, anti or existence join for that probe row.
            let stops_at_match = !self.shape.emits_pairs && self.shape.probe_alone != Alone::None;
            while let Some(&id) = probing.ids.get(probing.row) {
                if id != ABSENT && !(stops_at_match && probing.matched[probing.row]) {
                    let places = index.places(id);
                    let start = places.start + probing.listed;
                    let end = places.end.min(start + (limit - pairs.build.len()) as u32);
                    for place in start..end {
                        pairs.probe.push(probing.row as u32);
                        pairs.build.push(place);
                    }
                    if end < places.end {
                        probing.listed = end - places.start;
                        break;
                    }
                }
                (probing.row, probing.listed) = (probing.row + 1, 0);
            }
            pairs
        };
        index.rows_at(&mut pairs.build);
        pairs
    }

    fn record_matches(&self, pairs: &Pairs, probe_matched: &mut [bool]) -> Result<()> {
        let mut left_matched_twice = false;
        if self.shape.probe_alone != Alone::None {
            for row in &pairs.probe {
                left_matched_twice |= std::mem::replace(&mut probe_matched[*row as usize], true);
            }
        }
        if self.shape.tracks_build_rows() {
            for matched in pairs.build.iter().map(|row| &self.matches.rows[*row as usize]) {
                if self.shape.is_single {
                    left_matched_twice |= matched.swap(true, Ordering::Relaxed);
                } else if !matched.load(Ordering::Relaxed) {
                    // Reading first keeps the cores from fighting over a line that is set already.
                    matched.store(true, Ordering::Relaxed);
                }
            }
        }
        if self.shape.is_single && left_matched_twice { Err(too_many_rows()) } else { Ok(()) }
    }
}

fn nothing() -> Batch {
    Batch::new(Vec::new(), 0)
}

/// The rows that have an id, with those ids.
fn present(mut ids: Vec<u32>) -> Pairs {
    let (mut probe, mut count) = (vec![0; ids.len()], 0);
    for row in 0..ids.len() {
        let id = ids[row];
        (probe[count], ids[count]) = (row as u32, id);
        count += usize::from(id != ABSENT);
    }
    probe.truncate(count);
    ids.truncate(count);
    Pairs { probe, build: ids }
}

/// Adds the `finished` probe rows that have no match, in their places.
fn with_unmatched(pairs: Pairs, matched: &[bool], finished: std::ops::Range<usize>) -> Pairs {
    let mut unmatched = finished.filter(|row| !matched[*row]).map(|row| (row as u32, ABSENT)).peekable();
    if unmatched.peek().is_none() {
        return pairs;
    }
    let (probe, build) = pairs.probe.into_iter().zip(pairs.build).merge_by(unmatched, |a, b| a.0 <= b.0).unzip();
    Pairs { probe, build }
}

fn paired(columns: &[(Column, Origin)], probe: &Batch, built: &Built, pairs: Pairs, may_pad: bool) -> Result<Batch> {
    let rows = pairs.probe.len();
    let is_every_row_once = rows == probe.rows && (0..).zip(&pairs.probe).all(|(row, listed)| row == *listed);
    let probe = if is_every_row_once { Rows::All(probe) } else { Rows::At(probe, pairs.probe.into()) };
    let mut build = pairs.build;
    let nulls = may_pad.then(|| BooleanBuffer::collect_bool(rows, |at| build[at] != ABSENT).into());
    if may_pad {
        build.iter_mut().filter(|row| **row == ABSENT).for_each(|row| *row = 0);
    }
    let build =
        if built.data.rows == 0 { Rows::Null } else { Rows::At(&built.data, UInt32Array::new(build.into(), nulls)) };
    assemble(columns, probe, build, None, rows)
}
