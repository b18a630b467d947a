//! Parquet's mix of repeated and bit-packed runs, which holds dictionary codes and definition levels.

use std::ops::Range;

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::{BooleanBuffer, Buffer};

use super::header::varint;
use super::unpack::{extract, unpack};

/// When more than one in this many values is wanted, unpacking all of them is faster than picking.
const DENSE: usize = 6;

/// Reads at any position, fastest when positions increase. Every method gives `None` if the data is damaged.
pub struct Hybrid {
    /// Padded beyond `bytes`.
    page: Buffer,
    bytes: Range<usize>,
    width: usize,
    run: Run,
}

#[derive(Clone, Copy)]
struct Run {
    /// The positions of its first value and of the next run's.
    first: usize,
    end: usize,
    /// Where its data and the next run's header start in the page.
    data: usize,
    next: usize,
    is_packed: bool,
}

impl Run {
    fn before(start: usize) -> Self {
        Self { first: 0, end: 0, data: start, next: start, is_packed: false }
    }
}

impl Hybrid {
    pub fn new(page: Buffer, bytes: Range<usize>, width: usize) -> Option<Self> {
        let is_sound = width <= 32 && bytes.start <= bytes.end && bytes.end + super::pages::PADDING <= page.len();
        is_sound.then(|| Self { page, run: Run::before(bytes.start), bytes, width })
    }

    #[inline]
    fn seek(&mut self, position: usize) -> Option<Run> {
        if position < self.run.first {
            self.run = Run::before(self.bytes.start);
        }
        while position >= self.run.end {
            let mut rest = self.page.get(self.run.next..self.bytes.end)?;
            let header = u32::try_from(varint(&mut rest)?).ok()? as usize;
            let (data, is_packed) = (self.bytes.end - rest.len(), header & 1 == 1);
            let (mut count, size) = match is_packed {
                true => (header / 2 * 8, header / 2 * self.width),
                false => (header / 2, self.width.div_ceil(8)),
            };
            // The last run may lack its padding.
            if size > rest.len() {
                count = if is_packed { rest.len() * 8 / self.width } else { 0 };
            }
            self.run = Run { first: self.run.end, end: self.run.end + count, data, next: data + size, is_packed };
        }
        Some(self.run)
    }

    /// Appends the values at `positions`.
    pub fn read(&mut self, positions: Range<usize>, values: &mut Vec<u32>) -> Option<()> {
        let (start, width) = (values.len(), self.width);
        // Groups of eight are written whole, so the last may overshoot.
        values.resize(start + positions.len() + 8, 0);
        let mut position = positions.start;
        while position < positions.end {
            let run = self.seek(position)?;
            let (data, slots) = (&self.page[run.data..], &mut values[start + position - positions.start..]);
            let (offset, mut count) = (position - run.first, run.end.min(positions.end) - position);
            if !run.is_packed {
                slots.as_chunks_mut().0[..count.div_ceil(8)].fill([extract(data, 0, width); 8]);
            } else if offset % 8 == 0 {
                unpack(&data[offset / 8 * width..], width, &mut slots.as_chunks_mut().0[..count.div_ceil(8)]);
            } else {
                count = count.min(8 - offset % 8);
                (0..count).for_each(|at| slots[at] = extract(data, (offset + at) * width, width));
            }
            position += count;
        }
        values.truncate(start + positions.len());
        Some(())
    }

    /// Appends the value at each of `rows` plus `shift`. The rows never decrease.
    pub fn pick(&mut self, rows: &[u32], shift: isize, values: &mut Vec<u32>, scratch: &mut Vec<u32>) -> Option<()> {
        let position = |row: &u32| (*row as usize).wrapping_add_signed(shift);
        let Some((first, last)) = rows.first().zip(rows.last()) else { return Some(()) };
        if rows.len() * DENSE > (last - first) as usize {
            scratch.clear();
            self.read(position(first)..position(last) + 1, scratch)?;
            let (unpacked, first) = (&scratch[..], *first);
            values.extend(rows.iter().map(|row| unpacked[(row - first) as usize]));
            return Some(());
        }
        values.reserve(rows.len());
        for row in rows {
            let run = self.seek(position(row))?;
            let offset = usize::from(run.is_packed) * (position(row) - run.first);
            values.push(extract(&self.page, run.data * 8 + offset * self.width, self.width));
        }
        Some(())
    }

    /// Whether the first `count` values are one run of ones.
    pub fn is_all_ones(&mut self, count: usize) -> bool {
        self.seek(0).is_some_and(|run| !run.is_packed && run.end >= count && self.page[run.data] == 1)
    }

    /// The first `count` values, of one bit each.
    pub fn bits(&mut self, count: usize) -> Option<BooleanBuffer> {
        let mut bits = BooleanBufferBuilder::new(count);
        while bits.len() < count {
            let run = self.seek(bits.len())?;
            let length = run.end.min(count) - run.first;
            match run.is_packed {
                true => bits.append_packed_range(0..length, &self.page[run.data..]),
                false => bits.append_n(length, self.page[run.data] & 1 == 1),
            }
        }
        Some(bits.finish())
    }
}
