//! Numbering one-word keys that lie close together, by their place in an array.

use super::ABSENT;

/// The array has at most this many places, and this many for each row seen.
const MOST_PLACES: u64 = 1 << 22;
const PLACES_FOR_EACH_ROW: u64 = 256;

#[derive(Default)]
pub struct DirectTable {
    /// The key of the first place.
    first: i64,
    ids: Vec<u32>,
    /// The least and the greatest key so far.
    bounds: Option<(i64, i64)>,
    rows: u64,
    /// Whether the last keys hardly widened the bounds.
    pub has_settled: bool,
}

impl DirectTable {
    pub fn size(&self) -> usize {
        4 * self.ids.capacity()
    }

    /// Makes room for `keys`, unless they lie too far from each other or from those before.
    pub fn cover(&mut self, keys: &[u64]) -> bool {
        let Some(first) = keys.first().map(|key| *key as i64) else { return true };
        let before = self.bounds.unwrap_or((first, first));
        let (least, most) =
            keys.iter().fold(before, |(least, most), key| (least.min(*key as i64), most.max(*key as i64)));
        self.rows += keys.len() as u64;
        let span = most.abs_diff(least);
        if span >= MOST_PLACES.min(self.rows * PLACES_FOR_EACH_ROW) {
            return false;
        }
        self.has_settled = span - before.1.abs_diff(before.0) <= span / 1024;
        if self.bounds.replace((least, most)).is_none() {
            self.first = least;
        }
        if least < self.first {
            // With room to spare, so that falling keys do not move the array for every batch.
            let first = least.saturating_sub(span as i64 / 4);
            self.ids.splice(..0, std::iter::repeat_n(ABSENT, self.first.abs_diff(first) as usize));
            self.first = first;
        }
        self.ids.resize(self.ids.len().max(most.abs_diff(self.first) as usize + 1), ABSENT);
        true
    }

    /// Like [`super::table::WordTable::insert`], for covered keys. `known` has the key of each id.
    pub fn insert(&mut self, keys: &[u64], known: &mut Vec<u64>, ids: &mut Vec<u32>, new_rows: &mut Vec<u32>) {
        let (places, first, first_new) = (&mut self.ids[..], self.first as u64, known.len() as u32);
        // Whether a key is new is hard to predict, so nothing here branches on it.
        let (mut rows, mut new) = (vec![0; keys.len()], 0);
        ids.extend(keys.iter().zip(0..).map(|(key, row)| {
            let place = &mut places[key.wrapping_sub(first) as usize];
            let is_new = *place == ABSENT;
            *place = (*place).min(first_new + new);
            rows[new as usize] = row;
            new += u32::from(is_new);
            *place
        }));
        rows.truncate(new as usize);
        known.extend(rows.iter().map(|row| keys[*row as usize]));
        new_rows.append(&mut rows);
    }

    pub fn find(&self, keys: &[u64]) -> Vec<u32> {
        keys.iter()
            .map(|key| self.ids.get(key.wrapping_sub(self.first as u64) as usize).map_or(ABSENT, |id| *id))
            .collect()
    }
}
