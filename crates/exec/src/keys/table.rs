//! A hash table that numbers keys of a fixed count of words, in order of first appearance.

use super::{ABSENT, mix};

const FIRST_SLOTS: usize = 256;

pub struct WordTable {
    /// Words in a key.
    width: usize,
    /// The key of each id.
    keys: Vec<u64>,
    /// Open addressing. A slot is zero, or the top half of a hash beside an id plus one. Positions come from the top
    /// bits of the hash, so that growing needs no key and moves through memory in order.
    slots: Vec<u64>,
}

/// Runs a method with its width as a constant for the common widths, and as zero, meaning `self.width`, for others.
macro_rules! by_width {
    ($table:ident.$method:ident($($arg:expr),*)) => {
        match $table.width {
            1 => $table.$method::<1>($($arg),*),
            2 => $table.$method::<2>($($arg),*),
            3 => $table.$method::<3>($($arg),*),
            4 => $table.$method::<4>($($arg),*),
            _ => $table.$method::<0>($($arg),*),
        }
    };
}

#[inline]
fn tag_of(key: &[u64]) -> u64 {
    mix(key.iter().fold(0x243F_6A88_85A3_08D3, |hash, word| mix(hash, *word)), 0) >> 32
}

#[inline]
fn home(tag: u64, slots: usize) -> usize {
    ((tag * slots as u64) >> 32) as usize
}

impl WordTable {
    pub fn new(width: usize) -> Self {
        Self { width, keys: Vec::new(), slots: vec![0; FIRST_SLOTS] }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.keys.len() / self.width
    }

    pub fn size(&self) -> usize {
        8 * (self.keys.capacity() + self.slots.len())
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.slots.fill(0);
    }

    /// Appends zero words to every key.
    pub fn widen(&mut self, width: usize) {
        let narrow = std::mem::replace(self, Self::new(width));
        let padded = narrow
            .keys
            .chunks(narrow.width)
            .flat_map(|key| key.iter().copied().chain(std::iter::repeat(0)).take(width));
        self.insert(&padded.collect::<Vec<_>>(), &mut Vec::new(), &mut Vec::new());
    }

    /// Makes room for `keys` more keys.
    pub fn reserve(&mut self, keys: usize) {
        let wanted = (2 * (self.len() + keys)).next_power_of_two();
        if wanted <= self.slots.len() {
            return;
        }
        for slot in std::mem::replace(&mut self.slots, vec![0; wanted]).into_iter().filter(|slot| *slot != 0) {
            let mut at = home(slot >> 32, wanted);
            while self.slots[at] != 0 {
                at = (at + 1) & (wanted - 1);
            }
            self.slots[at] = slot;
        }
    }

    /// Appends the id of each key in `words` to `ids`, and the position of each new key to `new_rows`.
    pub fn insert(&mut self, words: &[u64], ids: &mut Vec<u32>, new_rows: &mut Vec<u32>) {
        self.reserve(words.len() / self.width);
        by_width!(self.insert_keys(words, ids, new_rows));
    }

    /// The id of each key in `words`, or [`ABSENT`].
    pub fn find(&self, words: &[u64]) -> Vec<u32> {
        by_width!(self.find_keys(words))
    }

    /// The key's id, or else the free slot where it belongs.
    #[inline(always)]
    fn probe(&self, key: &[u64], tag: u64) -> Result<u32, usize> {
        let mut at = home(tag, self.slots.len());
        loop {
            let slot = self.slots[at];
            if slot == 0 {
                return Err(at);
            }
            let id = slot as u32 - 1;
            if slot >> 32 == tag
                && self.keys[id as usize * key.len()..][..key.len()].iter().zip(key).all(|(a, b)| a == b)
            {
                return Ok(id);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    fn insert_keys<const WIDTH: usize>(&mut self, words: &[u64], ids: &mut Vec<u32>, new_rows: &mut Vec<u32>) {
        let width = if WIDTH == 0 { self.width } else { WIDTH };
        let mut next_id = self.len() as u32;
        ids.extend(words.chunks_exact(width).enumerate().map(|(row, key)| {
            let tag = tag_of(key);
            self.probe(key, tag).unwrap_or_else(|free| {
                next_id += 1;
                self.slots[free] = tag << 32 | u64::from(next_id);
                self.keys.extend_from_slice(key);
                new_rows.push(row as u32);
                next_id - 1
            })
        }));
    }

    fn find_keys<const WIDTH: usize>(&self, words: &[u64]) -> Vec<u32> {
        let width = if WIDTH == 0 { self.width } else { WIDTH };
        words.chunks_exact(width).map(|key| self.probe(key, tag_of(key)).unwrap_or(ABSENT)).collect()
    }
}
