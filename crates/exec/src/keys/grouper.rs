//! Numbering the distinct keys of rows.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType as ArrowType;
use firesteel_plan::Expr;
use firesteel_plan::types::Layout;

use super::interner::Interner;
use super::table::WordTable;
use super::{ABSENT, byte_views};

/// Packs each row's keys into machine words and numbers the distinct ones from zero. NULL is a key like any other.
pub struct Grouper {
    places: Vec<Place>,
    /// The words that hold values. Words of NULL flags are added when the first NULL comes, as most keys have none.
    value_words: usize,
    table: WordTable,
    strings: Interner,
}

/// Where a key lies in the words.
#[derive(Clone, Copy)]
struct Place {
    word: usize,
    shift: u32,
    bits: u32,
}

/// What [`Grouper::insert`] found.
#[derive(Default)]
pub struct Grouped {
    /// The id of each row.
    pub ids: Vec<u32>,
    /// The rows whose keys are new, in the order of their ids.
    pub new_rows: Vec<u32>,
}

impl Grouper {
    pub fn new(keys: &[Expr]) -> Self {
        let mut used: Vec<u32> = Vec::new();
        let mut place = |key: &Expr| {
            let bits = match key.data_type().layout() {
                Layout::Boolean | Layout::I8 => 8,
                Layout::I16 => 16,
                Layout::I32 | Layout::F32 => 32,
                Layout::I128 | Layout::Interval => 128,
                _ => 64,
            };
            let word = used.iter().position(|used| used + bits <= 64).unwrap_or_else(|| {
                used.push(0);
                used.len() - 1
            });
            let place = Place { word, shift: used[word], bits };
            used[word] += bits.min(64);
            used.extend((bits == 128).then_some(64));
            place
        };
        let places = keys.iter().map(&mut place).collect();
        let value_words = used.len().max(1);
        Self { places, value_words, table: WordTable::new(value_words), strings: Interner::default() }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn size(&self) -> usize {
        self.table.size() + self.strings.size()
    }

    /// See [`WordTable::is_bounded`].
    pub fn is_bounded(&self) -> bool {
        self.table.is_bounded()
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.strings.clear();
    }

    pub fn reserve(&mut self, keys: usize) {
        self.table.reserve(keys);
    }

    pub fn insert(&mut self, keys: &[ArrayRef], rows: usize) -> Grouped {
        if self.table.width() == self.value_words && keys.iter().any(|key| key.null_count() > 0) {
            self.table.widen(self.value_words + keys.len().div_ceil(64));
        }
        let width = self.table.width();
        let mut words = vec![0; rows * width];
        for (key, place) in keys.iter().zip(&self.places) {
            match byte_views(key) {
                Some(values) => self.strings.intern(&values, |row, word| words[row * width + place.word] = word),
                None => pack(key, *place, &mut words, width),
            }
        }
        self.flag_nulls(keys, &mut words);
        let mut grouped = Grouped { ids: Vec::with_capacity(rows), new_rows: Vec::new() };
        self.table.insert(&words, &mut grouped.ids, &mut grouped.new_rows);
        grouped
    }

    /// The id of each row's key, or [`ABSENT`].
    pub fn find(&self, keys: &[ArrayRef], rows: usize) -> Vec<u32> {
        let width = self.table.width();
        let mut words = vec![0; rows * width];
        for (key, place) in keys.iter().zip(&self.places) {
            match byte_views(key) {
                Some(values) => self.strings.look_up(&values, |row, word| words[row * width + place.word] = word),
                None => pack(key, *place, &mut words, width),
            }
        }
        if width > self.value_words {
            self.flag_nulls(keys, &mut words);
            return self.table.find(&words);
        }
        let mut ids = self.table.find(&words);
        keys.iter().flat_map(null_rows).for_each(|row| ids[row] = ABSENT);
        ids
    }

    /// Clears whatever lay under each NULL, and sets its flag.
    fn flag_nulls(&self, keys: &[ArrayRef], words: &mut [u64]) {
        for (position, (key, place)) in keys.iter().zip(&self.places).enumerate() {
            let mask = u64::MAX >> (64 - place.bits.min(64)) << place.shift;
            for row in null_rows(key) {
                let words = &mut words[row * self.table.width()..];
                words[place.word..][..place.bits.div_ceil(64) as usize].iter_mut().for_each(|word| *word &= !mask);
                words[self.value_words + position / 64] |= 1 << (position % 64);
            }
        }
    }
}

fn null_rows(key: &ArrayRef) -> Vec<usize> {
    let nulls = key.nulls().filter(|nulls| nulls.null_count() > 0);
    nulls.map(|nulls| (!nulls.inner()).set_indices().collect()).unwrap_or_default()
}

/// Writes a fixed-width key into each row's words.
fn pack(key: &ArrayRef, place: Place, words: &mut [u64], width: usize) {
    #[inline]
    fn write(words: &mut [u64], width: usize, place: Place, values: impl Iterator<Item = u64>) {
        if width == 1 {
            words.iter_mut().zip(values).for_each(|(word, value)| *word |= value << place.shift);
        } else {
            words.chunks_exact_mut(width).zip(values).for_each(|(row, value)| row[place.word] |= value << place.shift);
        }
    }
    if key.data_type() == &ArrowType::Boolean {
        return write(words, width, place, key.as_boolean().values().iter().map(u64::from));
    }
    let data = key.to_data();
    match place.bits {
        8 => write(words, width, place, data.buffer::<u8>(0).iter().map(|value| u64::from(*value))),
        16 => write(words, width, place, data.buffer::<u16>(0).iter().map(|value| u64::from(*value))),
        32 => write(words, width, place, data.buffer::<u32>(0).iter().map(|value| u64::from(*value))),
        64 => write(words, width, place, data.buffer::<u64>(0).iter().copied()),
        _ => {
            let halves = &data.buffers()[0].typed_data::<u64>()[2 * data.offset()..];
            write(words, width, place, halves.iter().step_by(2).copied());
            write(words, width, Place { word: place.word + 1, ..place }, halves.iter().skip(1).step_by(2).copied());
        }
    }
}
