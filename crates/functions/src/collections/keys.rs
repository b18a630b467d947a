//! Compares the items of lists by SQL's rules, whatever their type.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{ArrowPrimitiveType, DataType as ArrowType, Float32Type, Float64Type, Int32Type, Int64Type};
use firesteel_plan::{Collation, DataType, Result, Vector};
use foldhash::HashMap;

use crate::order;

/// Equal and ordered as the item is in SQL, except that NULL equals NULL and comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key<'a> {
    Null,
    Word(i64),
    Bytes(&'a [u8]),
}

pub struct Keys {
    stored: Stored,
    nulls: Option<NullBuffer>,
}

enum Stored {
    Words(arrow::buffer::ScalarBuffer<i64>),
    Bytes(BinaryViewArray),
    Rows(arrow::row::Rows),
}

impl Keys {
    pub fn new(items: &ArrayRef, data_type: &DataType) -> Result<Self> {
        fn words<T: ArrowPrimitiveType>(items: &ArrayRef, word: impl Fn(T::Native) -> i64) -> Stored {
            Stored::Words(items.as_primitive::<T>().values().iter().map(|value| word(*value)).collect())
        }
        let ordered_bits = |number: f64| {
            let bits = if number.is_nan() { f64::NAN } else { number + 0.0 }.to_bits() as i64;
            if bits < 0 { bits ^ i64::MAX } else { bits }
        };
        let stored = match items.data_type() {
            ArrowType::Int64 => Stored::Words(items.as_primitive::<Int64Type>().values().clone()),
            ArrowType::Int32 => words::<Int32Type>(items, i64::from),
            ArrowType::Float32 => words::<Float32Type>(items, |number| ordered_bits(number.into())),
            ArrowType::Float64 => words::<Float64Type>(items, ordered_bits),
            ArrowType::Utf8View if order::is_plain(data_type) => {
                Stored::Bytes(items.as_string_view().clone().to_binary_view())
            }
            _ => Stored::Rows(order::byte_keys(items, data_type)?),
        };
        Ok(Self { stored, nulls: items.nulls().filter(|nulls| nulls.null_count() > 0).cloned() })
    }

    #[inline]
    pub fn get(&self, position: u32) -> Key<'_> {
        let at = position as usize;
        match &self.stored {
            _ if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(at)) => Key::Null,
            Stored::Words(words) => Key::Word(words[at]),
            Stored::Bytes(bytes) => Key::Bytes(bytes.value(at)),
            Stored::Rows(rows) => Key::Bytes(rows.row(at).data()),
        }
    }

    /// For keys made from `arg`, the one of a row.
    #[inline]
    pub fn of_row(&self, arg: &Vector, row: usize) -> Key<'_> {
        self.get(arg.index(row) as u32)
    }

    pub fn has_null(&self, mut positions: Range<u32>) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| positions.any(|at| nulls.is_null(at as usize)))
    }

    /// The first of `positions` that is not NULL and that no other is `better` than.
    #[inline]
    pub fn best(&self, positions: Range<u32>, better: Ordering) -> Option<u32> {
        fn best_by<K: Ord>(keyed: impl Iterator<Item = (K, u32)>, better: Ordering) -> Option<u32> {
            keyed.reduce(|best, next| if next.0.cmp(&best.0) == better { next } else { best }).map(|(_, at)| at)
        }
        match (&self.stored, &self.nulls) {
            (Stored::Words(words), None) => best_by(positions.map(|at| (words[at as usize], at)), better),
            _ => best_by(positions.map(|at| (self.get(at), at)).filter(|(key, _)| *key != Key::Null), better),
        }
    }

    /// The first of `positions` that holds `wanted`.
    #[inline]
    pub fn find(&self, mut positions: Range<u32>, wanted: Key) -> Option<u32> {
        match (&self.stored, wanted, &self.nulls) {
            (Stored::Words(words), Key::Word(wanted), None) => positions.find(|at| words[*at as usize] == wanted),
            _ => positions.find(|at| self.get(*at) == wanted),
        }
    }
}

/// The keys of one row, numbered in the order in which they first came. It scans a few, and hashes many.
#[derive(Default)]
pub struct KeySet<'a> {
    few: Vec<Key<'a>>,
    many: HashMap<Key<'a>, usize>,
}

impl<'a> KeySet<'a> {
    const FEW: usize = 12;

    pub fn clear(&mut self) {
        self.few.clear();
        self.many.clear();
    }

    #[inline]
    pub fn number_of(&self, key: Key<'a>) -> Option<usize> {
        let found = self.few.iter().position(|seen| *seen == key);
        found.or_else(|| if self.many.is_empty() { None } else { self.many.get(&key).copied() })
    }

    /// Adds a key, or gives its number if it is there already.
    #[inline]
    pub fn insert(&mut self, key: Key<'a>) -> Option<usize> {
        let known = self.number_of(key);
        if known.is_none() && self.few.len() < Self::FEW {
            self.few.push(key);
        } else if known.is_none() {
            self.many.insert(key, Self::FEW + self.many.len());
        }
        known
    }

    /// Holds just the keys at `positions`.
    pub fn reset(&mut self, keys: &'a Keys, positions: Range<u32>) {
        self.clear();
        positions.for_each(|at| _ = self.insert(keys.get(at)));
    }
}

/// The values with one zero and one NaN, as sets and map keys hold them.
pub fn with_plain_floats(items: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    let uncollated =
        data_type.transform(&|part| if part.is_string() { DataType::String(Collation::BINARY) } else { part });
    order::normalize(items, &uncollated)
}
