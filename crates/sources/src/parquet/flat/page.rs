//! A decompressed data page, from which any rows can be taken.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, NullBufferBuilder};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};

use super::header::{PLAIN, PageHeader, PageKind, RLE};
use super::hybrid::Hybrid;
use super::plain::Plain;

pub struct Page {
    /// Absent if no row is NULL.
    validity: Option<Validity>,
    pub values: Values,
}

/// Only rows that are not NULL have a value.
pub enum Values {
    Codes(Hybrid),
    Plain(ArrayRef),
}

struct Validity {
    bits: BooleanBuffer,
    /// For each row, how many values come before it, or the last value's position if that is less.
    positions: Vec<u32>,
    values: usize,
}

/// Some rows of a page.
#[derive(Clone)]
pub enum Part<'a> {
    Range(Range<usize>),
    /// Ascending rows of a window, and what to add to them.
    At(&'a [u32], isize),
}

impl Part<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Range(rows) => rows.len(),
            Self::At(rows, _) => rows.len(),
        }
    }

    pub fn append_to(&self, positions: &mut Vec<u32>) {
        match self {
            Self::Range(rows) => positions.extend(rows.start as u32..rows.end as u32),
            Self::At(rows, shift) => positions.extend(rows.iter().map(|row| row.wrapping_add(*shift as u32))),
        }
    }
}

impl Page {
    /// `None` if the page is damaged.
    pub fn parse(header: &PageHeader, bytes: Buffer, is_optional: bool, plain: &Plain) -> Option<Self> {
        let prefixed = |at: usize| {
            let end = at + 4 + u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize;
            Some(at + 4..end)
        };
        let [repetition, definition] = header.level_sizes;
        let levels = match header.kind {
            PageKind::DataV2 => repetition..repetition + definition,
            _ if is_optional => prefixed(0).filter(|_| header.level_encoding == RLE)?,
            _ => 0..0,
        };
        let (start, mut levels) = (levels.end, Hybrid::new(bytes.clone(), levels, 1)?);
        let has_nulls = is_optional && !levels.is_all_ones(header.values);
        let validity = if has_nulls { Validity::new(levels.bits(header.values)?) } else { None };
        let count = validity.as_ref().map_or(header.values, |validity| validity.values);
        let values = match (header.encoding, plain) {
            _ if header.has_codes() => {
                let codes = (start + 1).min(header.size)..header.size;
                Values::Codes(Hybrid::new(bytes.clone(), codes, bytes[start].into())?)
            }
            (PLAIN, _) => Values::Plain(plain.decode(&bytes, start..header.size, count)?),
            (RLE, Plain::Boolean) => {
                let bits = if count == 0 {
                    BooleanBuffer::new_unset(0)
                } else {
                    Hybrid::new(bytes.clone(), prefixed(start)?, 1)?.bits(count)?
                };
                Values::Plain(Arc::new(BooleanArray::from(bits)))
            }
            _ => return None,
        };
        Some(Self { validity, values })
    }

    /// Which values belong to the rows of `part`; a NULL row gets a neighbour's. `None` if there are no values.
    pub fn locate<'a>(
        &self,
        part: Part<'a>,
        nulls: &mut NullBufferBuilder,
        positions: &'a mut Vec<u32>,
    ) -> Option<Part<'a>> {
        let Some(validity) = &self.validity else {
            nulls.append_n_non_nulls(part.count());
            return Some(part);
        };
        positions.clear();
        let bits = match part {
            Part::Range(rows) => {
                positions.extend_from_slice(&validity.positions[rows.clone()]);
                validity.bits.slice(rows.start, rows.len())
            }
            Part::At(rows, shift) => {
                let row = |at: usize| (rows[at] as usize).wrapping_add_signed(shift);
                positions.extend((0..rows.len()).map(|at| validity.positions[row(at)]));
                BooleanBuffer::collect_bool(rows.len(), |at| validity.bits.value(row(at)))
            }
        };
        nulls.append_buffer(&NullBuffer::new(bits));
        (validity.values > 0).then_some(Part::At(positions, 0))
    }
}

/// For each byte, how many of its bits below each position are set.
const BITS_BEFORE: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        table[at / 8][at % 8] = ((at / 8) as u32 & ((1 << (at % 8)) - 1)).count_ones();
        at += 1;
    }
    table
};

impl Validity {
    /// `None` if every bit is set.
    fn new(bits: BooleanBuffer) -> Option<Self> {
        let values = Some(bits.count_set_bits()).filter(|values| *values < bits.len())?;
        let (table, mut before) = (&BITS_BEFORE, 0);
        let groups = bits.values().iter().map(|byte| {
            let within = &table[usize::from(*byte)];
            let group = within.map(|count| before + count);
            before += within[7] + u32::from(byte >> 7);
            group
        });
        let mut positions = groups.collect::<Vec<_>>().into_flattened();
        let last = values.saturating_sub(1) as u32;
        positions.iter_mut().rev().take_while(|position| **position > last).for_each(|position| *position = last);
        Some(Self { bits, positions, values })
    }
}
