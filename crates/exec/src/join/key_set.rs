//! Sets of join keys: exact for integers that lie close together, and a Bloom filter for the rest.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Int32Type, Int64Type};
use firesteel_plan::Result;
use firesteel_plan::sources::KeyFilter;

use crate::keys::{ABSENT, hash_rows, integers, mix};

/// A bitmap may have this many bits for each key, and this many in any case.
const BITS_FOR_EACH_KEY: u64 = 512;
const BITS_IN_ANY_CASE: u64 = 1 << 16;
/// With fewer bits than this, a bitmap is worth clearing for any join that is not tiny.
const BITS_IN_CACHE: u64 = 1 << 25;

/// The integers of a key that are not NULL.
fn present_integers(key: &ArrayRef) -> Option<arrow::buffer::ScalarBuffer<i64>> {
    let values = integers(key)?;
    Some(match key.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => nulls.valid_indices().map(|row| values[row]).collect(),
        None => values,
    })
}

fn bounds_of(values: &[i64]) -> Option<(i64, i64)> {
    let first = *values.first()?;
    Some(values.iter().fold((first, first), |(least, most), value| (least.min(*value), most.max(*value))))
}

fn without_nulls(found: BooleanBuffer, values: &ArrayRef) -> BooleanBuffer {
    values.nulls().map_or(found.clone(), |nulls| &found & nulls.inner())
}

/// Tests each integer of `values`, without widening the common ones first.
#[inline]
fn test_integers(values: &ArrayRef, test: impl Fn(i64) -> bool) -> Option<BooleanBuffer> {
    #[inline]
    fn bits<T: Copy + Into<i64>>(values: &[T], test: impl Fn(i64) -> bool) -> BooleanBuffer {
        let word =
            |chunk: &[T]| chunk.iter().rev().fold(0, |word: u64, value| word << 1 | u64::from(test((*value).into())));
        BooleanBuffer::new(
            values.chunks(64).map(|chunk| word(chunk).to_le()).collect::<Vec<_>>().into(),
            0,
            values.len(),
        )
    }
    let found = match (values.as_primitive_opt::<Int64Type>(), values.as_primitive_opt::<Int32Type>()) {
        (Some(longs), _) => bits(longs.values(), test),
        (_, Some(ints)) => bits(ints.values(), test),
        _ => bits(&integers(values)?, test),
    };
    Some(without_nulls(found, values))
}

/// A bitmap over a range of integers. With the count of keys before each word, it also numbers them without hashing.
pub struct DenseSet {
    least: i64,
    most: i64,
    /// Ends with a word of zeros, to which every value outside the range is sent.
    words: Vec<u64>,
    ranks: Vec<u32>,
}

impl DenseSet {
    /// `None` unless the key is of integers that lie close enough together.
    pub fn new(key: &ArrayRef) -> Option<Self> {
        let values = present_integers(key)?;
        let (least, most) = bounds_of(&values).unwrap_or_default();
        let count = values.len() as u64;
        let affordable = (count * BITS_FOR_EACH_KEY).max((count << 14).min(BITS_IN_CACHE)).max(BITS_IN_ANY_CASE);
        let span = Some(most.abs_diff(least)).filter(|span| *span < affordable.min(1 << 32))?;
        let mut words = vec![0u64; (span / 64 + 2) as usize];
        for value in &values {
            let bit = value.abs_diff(least);
            words[(bit / 64) as usize] |= 1 << (bit % 64);
        }
        let ranks = words.iter().scan(0, |seen, word| Some(std::mem::replace(seen, *seen + word.count_ones())));
        Some(Self { least, most, ranks: ranks.collect(), words })
    }

    pub fn len(&self) -> usize {
        self.ranks.last().map_or(0, |count| *count as usize)
    }

    pub fn size(&self) -> usize {
        12 * self.words.len()
    }

    /// The word that would hold `value`, and its bit there.
    #[inline]
    fn place(&self, value: i64) -> (usize, u32) {
        let bit = value.wrapping_sub(self.least) as u64;
        ((bit / 64).min(self.words.len() as u64 - 1) as usize, (bit % 64) as u32)
    }

    /// The number of each value among the keys, in their order, or [`ABSENT`].
    pub fn ids(&self, values: &ArrayRef) -> Vec<u32> {
        let integers = integers(values).unwrap_or_else(|| vec![0; values.len()].into());
        let (count, is_full) = (self.len() as u64, self.len() as u64 == self.most.abs_diff(self.least) + 1);
        let mut ids: Vec<u32> = if is_full {
            let id = |value: &i64| Some(value.wrapping_sub(self.least) as u64).filter(|id| *id < count);
            integers.iter().map(|value| id(value).map_or(ABSENT, |id| id as u32)).collect()
        } else {
            let id = |value: &i64| {
                let (at, bit) = self.place(*value);
                let up_to_bit = self.words[at] << (63 - bit);
                // An absent value gives all ones, with no branch to mispredict.
                (self.ranks[at] + up_to_bit.count_ones()).wrapping_sub(1) | ((up_to_bit >> 63) as u32).wrapping_sub(1)
            };
            integers.iter().map(id).collect()
        };
        if let Some(nulls) = values.nulls().filter(|nulls| nulls.null_count() > 0) {
            (!nulls.inner()).set_indices().for_each(|row| ids[row] = ABSENT);
        }
        ids
    }
}

impl KeyFilter for DenseSet {
    fn bounds(&self) -> Option<(i64, i64)> {
        Some((self.least, self.most))
    }

    fn may_contain(&self, values: &ArrayRef) -> BooleanBuffer {
        let contains = |value: i64| {
            let (at, bit) = self.place(value);
            self.words[at] >> bit & 1 == 1
        };
        test_integers(values, contains).unwrap_or_else(|| BooleanBuffer::new_set(values.len()))
    }
}

/// A Bloom filter that keeps each key's bits in one word, so that a test reads memory once.
pub struct BloomFilter {
    bounds: Option<(i64, i64)>,
    words: Vec<u64>,
}

impl BloomFilter {
    const BITS_FOR_EACH_KEY: usize = 16;

    pub fn new(key: &ArrayRef) -> Result<Self> {
        let integers = present_integers(key);
        let hashes = match &integers {
            Some(values) => values.iter().map(|value| Self::hash(*value)).collect(),
            None => hash_rows(std::slice::from_ref(key), key.len())?,
        };
        let words = vec![0; (hashes.len() * Self::BITS_FOR_EACH_KEY).div_ceil(64).max(1)];
        let mut filter = Self { bounds: integers.and_then(|values| bounds_of(&values)), words };
        for hash in hashes {
            let (at, bits) = filter.place(hash);
            filter.words[at] |= bits;
        }
        Ok(filter)
    }

    #[inline]
    fn hash(value: i64) -> u64 {
        mix(mix(0, value as u64), 0)
    }

    #[inline]
    fn place(&self, hash: u64) -> (usize, u64) {
        let at = ((hash >> 32) * self.words.len() as u64) >> 32;
        (at as usize, 1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63))
    }

    #[inline]
    fn contains(&self, hash: u64) -> bool {
        let (at, bits) = self.place(hash);
        self.words[at] & bits == bits
    }
}

impl KeyFilter for BloomFilter {
    fn bounds(&self) -> Option<(i64, i64)> {
        self.bounds
    }

    fn may_contain(&self, values: &ArrayRef) -> BooleanBuffer {
        test_integers(values, |value| self.contains(Self::hash(value))).unwrap_or_else(|| {
            match hash_rows(std::slice::from_ref(values), values.len()) {
                Ok(hashes) => {
                    without_nulls(BooleanBuffer::collect_bool(hashes.len(), |row| self.contains(hashes[row])), values)
                }
                Err(_) => BooleanBuffer::new_set(values.len()),
            }
        })
    }
}
