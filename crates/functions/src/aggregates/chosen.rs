//! One value of any type for each group.

use arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow::compute::{interleave, take};
use firesteel_plan::{DataType, Result};

/// A group with no value points at the NULL that is the first chunk.
const NOTHING: (usize, usize) = (0, 0);

/// Values are chosen from a batch with [`Chosen::choose`], and then copied out of it by [`Chosen::keep`].
pub struct Chosen {
    chunks: Vec<ArrayRef>,
    /// The chunk and the row of each group's value. The batch being read counts as the next chunk.
    places: Vec<(usize, usize)>,
    changed: Vec<usize>,
    rows_held: usize,
}

impl Chosen {
    pub fn new(data_type: &DataType) -> Self {
        Self {
            chunks: vec![new_null_array(&data_type.to_arrow(), 1)],
            places: Vec::new(),
            changed: Vec::new(),
            rows_held: 0,
        }
    }

    pub fn resize(&mut self, group_count: usize) {
        self.places.resize(group_count, NOTHING);
    }

    pub fn has_value(&self, group: usize) -> bool {
        self.places[group] != NOTHING
    }

    #[inline]
    pub fn choose(&mut self, group: usize, row: usize) {
        if std::mem::replace(&mut self.places[group], (self.chunks.len(), row)).0 != self.chunks.len() {
            self.changed.push(group);
        }
    }

    pub fn keep(&mut self, batch: &ArrayRef) -> Result<()> {
        const SLACK: usize = 1024;
        if self.changed.is_empty() {
            return Ok(());
        }
        let renumber = |(at, group): (usize, usize)| std::mem::replace(&mut self.places[group].1, at) as u32;
        let rows = UInt32Array::from_iter_values(self.changed.drain(..).enumerate().map(renumber));
        self.chunks.push(own_strings(take(batch, &rows, None)?));
        self.rows_held += rows.len();
        if self.rows_held > 2 * self.places.len() + SLACK {
            let current = own_strings(self.values()?);
            self.chunks.splice(1.., [current]);
            self.places
                .iter_mut()
                .enumerate()
                .filter(|(_, place)| **place != NOTHING)
                .for_each(|(row, place)| *place = (1, row));
            self.rows_held = self.places.len();
        }
        Ok(())
    }

    fn values(&self) -> Result<ArrayRef> {
        Ok(interleave(&self.chunks.iter().map(|chunk| &**chunk).collect::<Vec<_>>(), &self.places)?)
    }

    /// Each group's value or NULL, after which it starts afresh.
    pub fn take(&mut self, group_count: usize) -> Result<ArrayRef> {
        self.resize(group_count);
        let values = self.values();
        self.chunks.truncate(1);
        (self.places, self.rows_held) = (Vec::new(), 0);
        values
    }

    pub fn size(&self) -> usize {
        16 * self.places.capacity() + self.chunks.iter().map(|chunk| chunk.get_buffer_memory_size()).sum::<usize>()
    }
}

/// Lets go of the rest of the batch that strings were taken from.
pub fn own_strings(values: ArrayRef) -> ArrayRef {
    use arrow::array::AsArray;
    match (values.as_string_view_opt(), values.as_binary_view_opt()) {
        (Some(text), _) => std::sync::Arc::new(text.gc()),
        (_, Some(bytes)) => std::sync::Arc::new(bytes.gc()),
        _ => values,
    }
}
