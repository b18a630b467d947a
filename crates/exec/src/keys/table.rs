//! A hash table that numbers keys of a fixed count of words, in order of first appearance.

use super::direct::DirectTable;
use super::{ABSENT, mix};

const FIRST_SLOTS: usize = 256;
/// Keys are hashed, and their slots fetched, this many at a time.
const KEYS_AT_ONCE: usize = 256;
/// The slots of up to this many keys stay in the nearest caches.
const CACHED_KEYS: usize = 4096;

pub struct WordTable {
    /// Words in a key.
    width: usize,
    /// The key of each id.
    keys: Vec<u64>,
    /// Open addressing. A slot is zero, or the top half of a hash beside an id plus one. Positions come from the top
    /// bits of the hash, so that growing needs no key and moves through memory in order.
    slots: Vec<u64>,
    /// Used instead of the slots for as long as the keys allow.
    direct: Option<DirectTable>,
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
        Self { width, keys: Vec::new(), slots: vec![0; FIRST_SLOTS], direct: (width == 1).then(DirectTable::default) }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.keys.len() / self.width
    }

    pub fn size(&self) -> usize {
        8 * (self.keys.capacity() + self.slots.len()) + self.direct.as_ref().map_or(0, DirectTable::size)
    }

    /// Whether new keys only fill gaps between known ones, so that their number has a modest limit.
    pub fn is_bounded(&self) -> bool {
        self.direct.as_ref().is_some_and(|direct| direct.has_settled)
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        if self.direct.is_none() {
            self.slots.fill(0);
        }
        self.direct = (self.width == 1).then(DirectTable::default);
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
        if let Some(direct) = &mut self.direct {
            if direct.cover(words) {
                return direct.insert(words, &mut self.keys, ids, new_rows);
            }
            self.direct = None;
            let known = std::mem::take(&mut self.keys);
            self.insert(&known, &mut Vec::new(), &mut Vec::new());
        }
        by_width!(self.insert_keys(words, ids, new_rows));
    }

    /// The id of each key in `words`, or [`ABSENT`].
    pub fn find(&self, words: &[u64]) -> Vec<u32> {
        self.direct.as_ref().map_or_else(|| by_width!(self.find_keys(words)), |direct| direct.find(words))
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

    /// Hashes some keys. It also reads their slots, so that the cache misses overlap instead of following each other.
    #[inline(always)]
    fn tags(&self, words: &[u64], width: usize, tags: &mut [u64; KEYS_AT_ONCE]) {
        tags.iter_mut().zip(words.chunks_exact(width)).for_each(|(tag, key)| *tag = tag_of(key));
        if self.keys.len() > CACHED_KEYS * width {
            let slots = tags[..words.len() / width].iter().map(|tag| self.slots[home(*tag, self.slots.len())]);
            let first_word = |slot: u64| self.keys[(slot as u32).saturating_sub(1) as usize * width];
            std::hint::black_box(slots.fold(0, |all, slot| all ^ first_word(slot)));
        }
    }

    fn insert_keys<const WIDTH: usize>(&mut self, words: &[u64], ids: &mut Vec<u32>, new_rows: &mut Vec<u32>) {
        let width = if WIDTH == 0 { self.width } else { WIDTH };
        let (mut next_id, mut tags) = (self.len() as u32, [0; KEYS_AT_ONCE]);
        for (words, first_row) in words.chunks(KEYS_AT_ONCE * width).zip((0..).step_by(KEYS_AT_ONCE)) {
            // A small table is kept sparse, so that a few frequent keys do not collide.
            self.reserve(KEYS_AT_ONCE.max(3 * self.len().min(CACHED_KEYS)));
            self.tags(words, width, &mut tags);
            ids.extend(words.chunks_exact(width).zip(&tags).zip(first_row..).map(|((key, tag), row)| {
                self.probe(key, *tag).unwrap_or_else(|free| {
                    next_id += 1;
                    self.slots[free] = tag << 32 | u64::from(next_id);
                    self.keys.extend_from_slice(key);
                    new_rows.push(row);
                    next_id - 1
                })
            }));
        }
    }

    fn find_keys<const WIDTH: usize>(&self, words: &[u64]) -> Vec<u32> {
        let width = if WIDTH == 0 { self.width } else { WIDTH };
        let (mut ids, mut tags) = (Vec::with_capacity(words.len() / width), [0; KEYS_AT_ONCE]);
        for words in words.chunks(KEYS_AT_ONCE * width) {
            self.tags(words, width, &mut tags);
            ids.extend(words.chunks_exact(width).zip(&tags).map(|(key, tag)| self.probe(key, *tag).unwrap_or(ABSENT)));
        }
        ids
    }
}
