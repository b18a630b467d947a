//! Strings as single words.

use std::hash::BuildHasher;

use arrow::array::BinaryViewArray;
use hashbrown::HashTable;

/// Strings of up to this many bytes are their own word, with their length in the lowest byte.
const INLINE: u32 = 7;
/// The lowest byte of the word of a longer string. The rest is its number.
const NUMBERED: u64 = 0xFF;
/// The word of a string that was never interned.
const UNKNOWN: u64 = 0xFE;

#[derive(Default)]
pub struct Interner {
    entries: HashTable<Entry>,
    bytes: Vec<u8>,
    hasher: foldhash::fast::RandomState,
}

struct Entry {
    hash: u32,
    length: u32,
    /// Where it is in `bytes`, which is also its number.
    start: usize,
}

/// `hashbrown` takes its tag from the top bits and its position from the bottom ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Calls `store` with each row's word, which `number` supplies for long strings.
#[inline]
fn encode(values: &BinaryViewArray, mut store: impl FnMut(usize, u64), mut number: impl FnMut(&[u8]) -> u64) {
    let (mut last_view, mut last_word) = (0, 0);
    for (row, view) in values.views().iter().enumerate() {
        let length = *view as u32;
        if length <= INLINE {
            store(row, ((view >> 32) as u64) << 8 | u64::from(length));
            continue;
        }
        // After a join, the same string often fills many rows on end.
        if *view != last_view {
            (last_view, last_word) = (*view, number(values.value(row)));
        }
        store(row, last_word);
    }
}

impl Interner {
    fn find(&self, value: &[u8]) -> Result<u64, u32> {
        let hash = self.hasher.hash_one(value) as u32;
        let is_same =
            |entry: &Entry| entry.hash == hash && self.bytes[entry.start..][..entry.length as usize] == *value;
        self.entries.find(spread(hash), is_same).map(|entry| (entry.start as u64) << 8 | NUMBERED).ok_or(hash)
    }

    pub fn intern(&mut self, values: &BinaryViewArray, store: impl FnMut(usize, u64)) {
        encode(values, store, |value| {
            self.find(value).unwrap_or_else(|hash| {
                let start = self.bytes.len();
                self.bytes.extend_from_slice(value);
                let entry = Entry { hash, length: value.len() as u32, start };
                self.entries.insert_unique(spread(hash), entry, |entry| spread(entry.hash));
                (start as u64) << 8 | NUMBERED
            })
        });
    }

    /// Like [`Self::intern`], but a new string gets a word that equals no interned one.
    pub fn look_up(&self, values: &BinaryViewArray, store: impl FnMut(usize, u64)) {
        encode(values, store, |value| self.find(value).unwrap_or(UNKNOWN));
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.bytes.clear();
    }

    pub fn size(&self) -> usize {
        self.bytes.capacity() + self.entries.capacity() * size_of::<Entry>()
    }
}
