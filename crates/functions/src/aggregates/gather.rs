//! The state of the aggregates that keep rows: lists, sets, exact percentiles and the like.

use std::hash::BuildHasher;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_empty_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::concat;
use firesteel_plan::batch::list_array;
use firesteel_plan::function::{Accumulator, Groups};
use firesteel_plan::{Batch, DataType, Field, Result, error};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::chosen::own_strings;
use crate::cast::nested::visible_items;
use crate::order;
use crate::rows::Output;
use crate::vectorized::Native;

/// Fewer rows than this are not worth reducing.
const SLACK: usize = 1 << 16;

/// Rows in no order of groups, and the group of each.
pub struct Rows {
    pub batch: Batch,
    pub groups: Vec<u32>,
}

impl Rows {
    pub fn new(columns: Vec<ArrayRef>, groups: &[u32]) -> Self {
        Self { batch: Batch::new(columns, groups.len()), groups: groups.to_vec() }
    }

    /// The elements of lists of equal lengths, each in its list's group.
    pub fn of_lists(lists: &[ArrayRef], groups: &[u32]) -> Result<Self> {
        let parts = lists.iter().map(|list| visible_items(list.as_list())).collect::<Result<Vec<_>>>()?;
        let groups: Vec<u32> =
            parts[0].0.lengths().zip(groups).flat_map(|(n, group)| std::iter::repeat_n(*group, n)).collect();
        Ok(Self { batch: Batch::new(parts.into_iter().map(|(_, items)| items).collect(), groups.len()), groups })
    }

    pub fn take(&self, rows: Vec<u32>) -> Result<Self> {
        let groups = rows.iter().map(|row| self.groups[*row as usize]).collect();
        Ok(Self { batch: self.batch.take(&rows.into())?, groups })
    }

    pub fn without_nulls_in(self, column: usize) -> Result<Self> {
        match self.batch.columns[column].nulls().filter(|valid| valid.null_count() > 0) {
            Some(valid) => self.take(valid.valid_indices().map(|row| row as u32).collect()),
            None => Ok(self),
        }
    }

    /// Keeps the first of the rows of a group that are equal in the first column. If there is a second column, it
    /// holds weights, which are added up.
    pub fn deduplicated(self, data_type: &DataType) -> Result<Self> {
        let keys = order::byte_keys(&self.batch.columns[0], data_type)?;
        let weights = self.batch.columns.get(1).map(|weights| i64::slice(weights));
        let (hasher, key) =
            (RandomState::default(), |row: u32| (self.groups[row as usize], keys.row(row as usize).data()));
        // The table holds places in `kept`.
        let mut table = HashTable::<u32>::with_capacity(self.groups.len());
        let (mut kept, mut totals) = (Vec::new(), Vec::<i64>::new());
        for row in 0..self.groups.len() as u32 {
            let (is_same, rehash) =
                (|at: &u32| key(kept[*at as usize]) == key(row), |at: &u32| hasher.hash_one(key(kept[*at as usize])));
            let place =
                *table.entry(hasher.hash_one(key(row)), is_same, rehash).or_insert(kept.len() as u32).get() as usize;
            if place == kept.len() {
                kept.push(row);
                totals.push(0);
            }
            totals[place] = totals[place].wrapping_add(weights.map_or(0, |weights| weights[row as usize]));
        }
        let mut rows = self.take(kept)?;
        if let Some(weights) = rows.batch.columns.get_mut(1) {
            *weights = i64::array(totals, None);
        }
        Ok(rows)
    }

    /// Brings each group's rows together, in the order in which they came.
    pub fn grouped(self, group_count: usize) -> Result<Grouped> {
        let mut lengths = vec![0; group_count];
        self.groups.iter().for_each(|group| lengths[*group as usize] += 1);
        if i32::try_from(self.groups.len()).is_err() {
            return Err(error!(Runtime, "", "An aggregate cannot collect more than 2147483647 values at once."));
        }
        let offsets = OffsetBuffer::from_lengths(lengths);
        if self.groups.is_sorted() {
            return Ok(Grouped { offsets, columns: self.batch.columns });
        }
        let (mut next, mut order) = (offsets.to_vec(), vec![0; self.groups.len()]);
        for (row, group) in self.groups.iter().enumerate() {
            order[next[*group as usize] as usize] = row as u32;
            next[*group as usize] += 1;
        }
        Ok(Grouped { offsets, columns: self.batch.take(&order.into())?.columns })
    }
}

/// Rows, group by group.
pub struct Grouped {
    pub offsets: OffsetBuffer<i32>,
    pub columns: Vec<ArrayRef>,
}

impl Grouped {
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// Lets `arrange` reorder and drop the rows of each group, which it is given as positions.
    pub fn arranged(&self, mut arrange: impl FnMut(&mut Vec<usize>)) -> Result<Self> {
        let (mut rows, mut kept, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
        for range in self.ranges() {
            rows.splice(.., range);
            arrange(&mut rows);
            kept.extend(rows.iter().map(|row| *row as u32));
            lengths.push(rows.len());
        }
        let batch = Batch::new(self.columns.clone(), self.columns[0].len()).take(&UInt32Array::from(kept))?;
        Ok(Self { offsets: OffsetBuffer::from_lengths(lengths), columns: batch.columns })
    }

    /// A column as one list for each group.
    pub fn lists(&self, column: usize, nulls: Option<NullBuffer>) -> ArrayRef {
        list_array(self.offsets.clone(), self.columns[column].clone(), nulls)
    }

    /// The groups that have rows.
    pub fn nonempty(&self) -> Option<NullBuffer> {
        Some(self.offsets.lengths().map(|length| length > 0).collect())
    }

    /// The first column's value in each group's first row, or NULL.
    pub fn firsts(&self) -> Result<ArrayRef> {
        let rows: UInt32Array = self.ranges().map(|mut range| range.next().map(|row| row as u32)).collect();
        Ok(arrow::compute::take(&self.columns[0], &rows, None)?)
    }

    pub fn into_rows(self) -> Rows {
        let groups = self.offsets.lengths().zip(0..).flat_map(|(length, group)| std::iter::repeat_n(group, length));
        Rows::new(self.columns.clone(), &groups.collect::<Vec<_>>())
    }
}

/// What an aggregate does with its rows.
pub trait Gathering: Send + 'static {
    /// Whether [`Self::reduce`] does anything.
    fn reduces(&self) -> bool {
        false
    }

    /// The rows to keep for a batch of arguments.
    fn select(&self, args: &[ArrayRef], groups: &[u32]) -> Result<Rows>;

    /// Fewer rows that give the same result.
    fn reduce(&self, rows: Rows, _group_count: usize) -> Result<Rows> {
        Ok(rows)
    }

    /// The results, from reduced rows.
    fn finish(&self, rows: Grouped) -> Result<ArrayRef>;
}

/// `types` are those of the columns of the kept rows.
pub fn gather(types: impl Into<Vec<DataType>>, gathering: impl Gathering) -> Result<Box<dyn Accumulator>> {
    let types = types.into();
    Ok(Box::new(Gather { types, gathering, batches: Vec::new(), groups: Vec::new(), reduced: 0, bytes: 0 }))
}

struct Gather<G> {
    types: Vec<DataType>,
    gathering: G,
    batches: Vec<Batch>,
    groups: Vec<u32>,
    /// The rows that the last reduction left. The next waits for four times as many, so few are looked at twice.
    reduced: usize,
    bytes: usize,
}

impl<G: Gathering> Gather<G> {
    fn push(&mut self, mut rows: Rows) {
        rows.batch.columns = rows.batch.columns.into_iter().map(own_strings).collect();
        self.bytes += rows.batch.memory_size();
        self.batches.push(rows.batch);
        self.groups.extend(rows.groups);
    }

    fn add(&mut self, rows: Rows, group_count: usize) -> Result<()> {
        self.push(rows);
        if self.gathering.reduces() && self.groups.len() > 4 * self.reduced + SLACK {
            let rows = self.take_reduced(group_count)?;
            self.reduced = rows.groups.len();
            self.push(rows);
        }
        Ok(())
    }

    fn take_reduced(&mut self, group_count: usize) -> Result<Rows> {
        let (batches, groups) = (std::mem::take(&mut self.batches), std::mem::take(&mut self.groups));
        (self.reduced, self.bytes) = (0, 0);
        let column = |(at, data_type): (usize, &DataType)| match &batches[..] {
            [] => Ok(new_empty_array(&data_type.to_arrow())),
            _ => concat(&batches.iter().map(|batch| &*batch.columns[at]).collect::<Vec<_>>()),
        };
        let columns = self.types.iter().enumerate().map(column).collect::<Result<_, _>>()?;
        self.gathering.reduce(Rows { batch: Batch::new(columns, groups.len()), groups }, group_count)
    }
}

impl<G: Gathering> Accumulator for Gather<G> {
    fn state_fields(&self) -> Vec<Field> {
        self.types.iter().map(|data_type| Field::new("buf", DataType::array(data_type.clone(), true), false)).collect()
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.add(self.gathering.select(args, groups.ids)?, groups.count)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        self.add(Rows::of_lists(states, groups.ids)?, groups.count)
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        let rows = self.take_reduced(group_count)?.grouped(group_count)?;
        Ok((0..self.types.len()).map(|column| rows.lists(column, None)).collect())
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        let rows = self.take_reduced(group_count)?.grouped(group_count)?;
        self.gathering.finish(rows)
    }

    fn size(&self) -> usize {
        self.bytes + 4 * self.groups.capacity()
    }
}
