//! The decoder of flat columns. It decompresses only pages that have a wanted row, decodes only those rows, and
//! leaves dictionary codes as they are, so that a filter can be evaluated once for each entry.

mod header;
mod hybrid;
mod page;
mod pages;
mod plain;
mod snappy;
mod unpack;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, NullBufferBuilder, UInt32Array, new_null_array};
use arrow::compute::{concat, take};
use arrow::datatypes::DataType as Arrow;
use firesteel_plan::{Error, Result};
use itertools::Itertools;
use parquet::basic::Encoding;
use parquet::file::metadata::ColumnChunkMetaData;

use super::reader::Wanted;
use crate::errors::damaged;
use crate::handle::Handle;
use crate::scan::{Decoded, Rows};
use header::PageKind;
pub use header::hide_foreign_fields;
use page::{Page, Part, Values};
use pages::{Pages, StoredPage};
use plain::Plain;
pub use plain::big_endian;

/// Strings are copied out of a page if fewer than one in this many is kept, so that the page can be freed.
const SPARSE: usize = 8;

/// One column of one row group.
pub struct FlatColumn {
    pages: Pages,
    plain: Plain,
    is_optional: bool,
    wanted: Wanted,
    stored_dictionary: Option<StoredPage>,
    dictionary: Option<ArrayRef>,
    /// The data pages that overlap the window.
    found: VecDeque<Found>,
    next_row: usize,
    scratch: [Vec<u32>; 2],
}

struct Found {
    rows: Range<usize>,
    stored: StoredPage,
    page: Option<Page>,
}

impl FlatColumn {
    pub fn can_read(chunk: &ColumnChunkMetaData, stored: &Arrow) -> bool {
        use Encoding::{BYTE_STREAM_SPLIT, DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY, RLE};
        let has = |encoding| chunk.encodings_mask().is_set(encoding);
        Plain::of(chunk.column_descr(), stored).is_some()
            && Pages::can_decompress(chunk.compression_codec())
            && ![DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY, BYTE_STREAM_SPLIT].into_iter().any(has)
            && (chunk.column_descr().max_def_level() == 0 || has(RLE))
    }

    pub fn new(file: Handle, chunk: &ColumnChunkMetaData, stored: &Arrow, wanted: Wanted) -> Self {
        Self {
            pages: Pages::new(file, chunk),
            plain: Plain::of(chunk.column_descr(), stored).unwrap_or(Plain::Bytes),
            is_optional: chunk.column_descr().max_def_level() > 0,
            wanted,
            stored_dictionary: None,
            dictionary: None,
            found: VecDeque::new(),
            next_row: 0,
            scratch: Default::default(),
        }
    }

    /// Some rows of `window`, which is the same as in the last call or comes after it.
    pub fn read(&mut self, window: Range<usize>, rows: Rows) -> Result<Decoded> {
        self.find_pages(&window)?;
        let parts = self.found.iter().map(|found| part_of(&found.rows, &window, rows)).enumerate();
        let parts = parts.filter(|(_, part)| part.count() > 0).collect_vec();
        if !parts.is_empty() && parts.iter().all(|(at, _)| self.found[*at].stored.header.has_codes()) {
            return self.codes(parts, rows.count());
        }
        let pieces = parts.into_iter().map(|(at, part)| self.values(at, part)).collect::<Result<Vec<_>>>()?;
        Ok(Decoded::Values(match &pieces[..] {
            [] => self.nulls(0),
            _ => concat(&pieces.iter().map(AsRef::as_ref).collect_vec())?,
        }))
    }

    fn find_pages(&mut self, window: &Range<usize>) -> Result<()> {
        self.found.retain(|found| found.rows.end > window.start);
        while self.next_row < window.end {
            let stored = self.pages.next_page()?;
            match stored.header.kind {
                PageKind::Dictionary => self.stored_dictionary = Some(stored),
                PageKind::Other => {}
                PageKind::Data | PageKind::DataV2 => {
                    let rows = self.next_row..self.next_row + stored.header.values;
                    self.next_row = rows.end;
                    self.found.extend((rows.end > window.start).then_some(Found { rows, stored, page: None }));
                }
            }
        }
        Ok(())
    }

    fn load(&mut self, at: usize) -> Result<Page> {
        let Found { stored, page, .. } = &mut self.found[at];
        if let Some(page) = page.take() {
            return Ok(page);
        }
        let page = Page::parse(&stored.header, self.pages.load(stored)?, self.is_optional, &self.plain);
        let mut page = page.ok_or_else(damaged_page)?;
        if let Values::Plain(values) = &mut page.values {
            *values = self.wanted.adapt(values)?;
        }
        Ok(page)
    }

    fn dictionary(&mut self) -> Result<ArrayRef> {
        if let Some(dictionary) = &self.dictionary {
            return Ok(dictionary.clone());
        }
        let stored = self.stored_dictionary.ok_or_else(damaged_page)?;
        let entries = self.plain.decode(&self.pages.load(&stored)?, 0..stored.header.size, stored.header.values);
        Ok(self.dictionary.insert(self.wanted.adapt(&entries.ok_or_else(damaged_page)?)?).clone())
    }

    fn codes(&mut self, parts: Vec<(usize, Part)>, count: usize) -> Result<Decoded> {
        let (mut codes, mut nulls) = (Vec::with_capacity(count + 8), NullBufferBuilder::new(count));
        for (at, part) in parts {
            let (mut page, [positions, scratch]) = (self.load(at)?, &mut self.scratch);
            let absent = std::iter::repeat_n(0, part.count());
            let outcome = match (page.locate(part, &mut nulls, positions), &mut page.values) {
                (Some(Part::Range(range)), Values::Codes(stored)) => stored.read(range, &mut codes),
                (Some(Part::At(rows, shift)), Values::Codes(stored)) => stored.pick(rows, shift, &mut codes, scratch),
                _ => {
                    codes.extend(absent);
                    Some(())
                }
            };
            outcome.ok_or_else(damaged_page)?;
            self.found[at].page = Some(page);
        }
        let nulls = nulls.finish().filter(|nulls| nulls.null_count() > 0);
        if nulls.as_ref().is_some_and(|nulls| nulls.null_count() == count) {
            return Ok(Decoded::Values(self.nulls(count)));
        }
        let dictionary = self.dictionary()?;
        let entries = dictionary.len() as u32;
        if codes.iter().fold(false, |is_outside, code| is_outside | (*code >= entries)) {
            return Err(damaged_page());
        }
        Ok(Decoded::Codes { dictionary, codes: UInt32Array::new(codes.into(), nulls) })
    }

    fn values(&mut self, at: usize, part: Part) -> Result<ArrayRef> {
        let count = part.count();
        if self.found[at].stored.header.has_codes() {
            return self.codes(vec![(at, part)], count)?.into_values();
        }
        let (page, mut nulls, mut positions) = (self.load(at)?, NullBufferBuilder::new(count), Vec::new());
        let values = match (page.locate(part, &mut nulls, &mut positions), &page.values) {
            (Some(Part::Range(range)), Values::Plain(values)) => values.slice(range.start, range.len()),
            (Some(part), Values::Plain(values)) => {
                let mut indices = Vec::with_capacity(count);
                part.append_to(&mut indices);
                let is_sparse = count * SPARSE < (indices[count - 1] - indices[0]) as usize;
                let taken = take(values, &UInt32Array::new(indices.into(), nulls.finish()), None)?;
                taken
                    .as_string_view_opt()
                    .filter(|_| is_sparse)
                    .map_or_else(|| taken.clone(), |text| Arc::new(text.gc()))
            }
            _ => self.nulls(count),
        };
        self.found[at].page = Some(page);
        Ok(values)
    }

    fn nulls(&self, count: usize) -> ArrayRef {
        new_null_array(&self.wanted.field.data_type.to_arrow(), count)
    }
}

/// Which of a window's `rows` are in `page`. Both ranges count from the start of the row group.
fn part_of<'a>(page: &Range<usize>, window: &Range<usize>, rows: Rows<'a>) -> Part<'a> {
    match rows {
        Rows::All(_) => Part::Range(window.start.max(page.start) - page.start..window.end.min(page.end) - page.start),
        Rows::At(rows) => {
            let before = |end: usize| rows.partition_point(|row| window.start + (*row as usize) < end);
            Part::At(&rows[before(page.start)..before(page.end)], window.start as isize - page.start as isize)
        }
    }
}

/// The entries and bytes of the chunk's dictionary.
pub fn dictionary_size(file: Handle, chunk: &ColumnChunkMetaData) -> Option<(usize, usize)> {
    let header = Pages::new(file, chunk).next_page().ok()?.header;
    (header.kind == PageKind::Dictionary).then_some((header.values, header.size))
}

fn damaged_page() -> Error {
    damaged("A page is damaged.")
}
