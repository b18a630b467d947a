//! A stable sort of rows by several keys.
//!
//! Each key is read as a sequence of 64-bit words that sort as the key does. All rows are sorted by the first word,
//! and only the runs that tie go on to the next, so comparisons are of integers and later keys are rarely read.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, UInt32Array};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::datatypes::{DataType as ArrowType, Decimal128Type, Float32Type, Float64Type};
use firesteel_plan::expr::Direction;
use firesteel_plan::{Error, Result};

use crate::keys::{byte_views, integers};

/// A word of a string holds this many of its bytes, and then how many are left, up to one more than this.
const BYTES_IN_WORD: usize = 7;

enum Words {
    Signed(ScalarBuffer<i64>),
    Bytes(BinaryViewArray),
    Validity(NullBuffer),
}

struct Level {
    words: Words,
    /// All ones to reverse the order.
    flip: u64,
    /// Rows that are NULL tie, whatever lies under them.
    nulls: Option<NullBuffer>,
}

impl Level {
    fn fill(&self, entries: &mut [(u64, u32)], depth: usize) {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(entries[0].1 as usize)) {
            return entries.iter_mut().for_each(|entry| entry.0 = self.flip);
        }
        let mut fill = |word: &dyn Fn(usize) -> u64| {
            entries.iter_mut().for_each(|entry| entry.0 = word(entry.1 as usize) ^ self.flip);
        };
        match &self.words {
            Words::Validity(valid) => fill(&|row| valid.is_valid(row).into()),
            Words::Bytes(values) => fill(&|row| {
                let rest = &values.value(row)[depth * BYTES_IN_WORD..];
                let (mut word, taken) = ([0; 8], rest.len().min(BYTES_IN_WORD));
                word[..taken].copy_from_slice(&rest[..taken]);
                word[BYTES_IN_WORD] = rest.len().min(BYTES_IN_WORD + 1) as u8;
                u64::from_be_bytes(word)
            }),
            Words::Signed(values) => {
                let flip = self.flip ^ 1 << 63;
                entries.iter_mut().for_each(|entry| entry.0 = values[entry.1 as usize] as u64 ^ flip);
            }
        }
    }

    fn continues_after(&self, word: u64) -> bool {
        matches!(self.words, Words::Bytes(_)) && usize::from((word ^ self.flip) as u8) > BYTES_IN_WORD
    }
}

/// The bits of a float as an integer in the same order.
fn float_order(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

fn words_of(key: &ArrayRef) -> Result<Vec<Words>> {
    let signed = |values: &mut dyn Iterator<Item = i64>| Words::Signed(values.collect());
    Ok(match key.data_type() {
        ArrowType::Float64 => {
            vec![signed(&mut key.as_primitive::<Float64Type>().values().iter().map(|v| float_order(*v)))]
        }
        ArrowType::Float32 => {
            vec![signed(&mut key.as_primitive::<Float32Type>().values().iter().map(|v| float_order((*v).into())))]
        }
        ArrowType::Decimal128(..) => {
            let values = key.as_primitive::<Decimal128Type>().values();
            if values.iter().all(|value| i64::try_from(*value).is_ok()) {
                return Ok(vec![signed(&mut values.iter().map(|value| *value as i64))]);
            }
            let high = signed(&mut values.iter().map(|value| (value >> 64) as i64));
            vec![high, signed(&mut values.iter().map(|value| *value as i64 ^ i64::MIN))]
        }
        other => {
            let words = integers(key).map(Words::Signed).or_else(|| byte_views(key).map(Words::Bytes));
            vec![words.ok_or_else(|| Error::internal(format!("cannot sort by {other}")))?]
        }
    })
}

/// The first `limit` rows in the order of `keys`, which are comparison keys. Ties keep their order.
pub fn sorted_rows(keys: &[ArrayRef], directions: &[Direction], rows: usize, limit: usize) -> Result<UInt32Array> {
    let mut levels = Vec::new();
    for (key, direction) in keys.iter().zip(directions) {
        let flip = |reverse: bool| if reverse { u64::MAX } else { 0 };
        let nulls = key.nulls().filter(|nulls| nulls.null_count() > 0).cloned();
        let validity = nulls.clone().map(Words::Validity);
        levels.extend(validity.map(|words| Level { words, flip: flip(!direction.nulls_first), nulls: None }));
        let level = |words| Level { words, flip: flip(direction.descending), nulls: nulls.clone() };
        levels.extend(words_of(key)?.into_iter().map(level));
    }
    let mut entries: Vec<(u64, u32)> = (0..rows as u32).map(|row| (0, row)).collect();
    let mut ties: Vec<(Range<usize>, usize, usize)> = if rows > 1 { vec![(0..rows, 0, 0)] } else { Vec::new() };
    while let Some((range, at, depth)) = ties.pop() {
        let Some(level) = levels.get(at) else { continue };
        let tied = &mut entries[range.clone()];
        level.fill(tied, depth);
        tied.sort_by_key(|entry| entry.0);
        let mut start = range.start;
        for run in tied.chunk_by(|a, b| a.0 == b.0) {
            let (at, depth) = if level.continues_after(run[0].0) { (at, depth + 1) } else { (at + 1, 0) };
            if run.len() > 1 && start < limit && at < levels.len() {
                ties.push((start..start + run.len(), at, depth));
            }
            start += run.len();
        }
    }
    Ok(UInt32Array::from_iter_values(entries.iter().take(limit).map(|entry| entry.1)))
}
