//! Reading a column chunk's pages from the file, and decompressing those that are asked for.

use std::cell::RefCell;
use std::io::Read;
use std::ops::Range;

use arrow::buffer::Buffer;
use firesteel_plan::Result;
use parquet::basic::{CompressionCodec as Codec, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;

use super::header::PageHeader;
use super::snappy;
use crate::errors::{damaged, io_failure};
use crate::handle::Handle;
use crate::parquet::footer::chunk_range;

/// Readable bytes after the end of every page, so that decoders can load whole words.
pub const PADDING: usize = 64;
/// A chunk of up to this size is read at once. A larger one is read page by page, so that skipped pages are not.
const SMALL_CHUNK: u64 = 128 << 10;
const USUAL_HEADER: usize = 256;

thread_local! {
    /// Compressed bytes. One buffer for all columns stays in the processor's cache.
    static STORED: RefCell<Vec<u8>> = RefCell::default();
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

pub struct Pages {
    file: Handle,
    codec: Codec,
    /// Whether the values are of 64 bits.
    has_words: bool,
    chunk: Range<u64>,
    /// Where the next header is.
    next: u64,
    /// The whole chunk, if it is small and has been read.
    whole: Vec<u8>,
}

/// A page that has been found but not read.
#[derive(Clone, Copy)]
pub struct StoredPage {
    pub header: PageHeader,
    offset: u64,
}

impl Pages {
    pub fn new(file: Handle, chunk: &ColumnChunkMetaData) -> Self {
        let Range { start, end } = chunk_range(chunk);
        let range = start.min(file.size)..end.min(file.size);
        let has_words = matches!(chunk.column_type(), Physical::INT64 | Physical::DOUBLE);
        Self { file, codec: chunk.compression_codec(), has_words, next: range.start, chunk: range, whole: Vec::new() }
    }

    pub fn can_decompress(codec: Codec) -> bool {
        matches!(codec, Codec::UNCOMPRESSED | Codec::SNAPPY | Codec::ZSTD | Codec::GZIP | Codec::LZ4_RAW)
    }

    pub fn next_page(&mut self) -> Result<StoredPage> {
        let (left, mut length) = (self.chunk.end.saturating_sub(self.next) as usize, USUAL_HEADER);
        loop {
            match self.with_bytes(self.next, length.min(left), PageHeader::parse)? {
                Some((header, used)) if header.stored_size <= left - used => {
                    let offset = self.next + used as u64;
                    self.next = offset + header.stored_size as u64;
                    return Ok(StoredPage { header, offset });
                }
                None if length < left => length *= 16,
                _ => return Err(damaged("A page header is damaged or missing.")),
            }
        }
    }

    /// The page's bytes, followed by [`PADDING`].
    pub fn load(&mut self, StoredPage { header, offset }: &StoredPage) -> Result<Buffer> {
        let codec = if header.is_uncompressed { Codec::UNCOMPRESSED } else { self.codec };
        let has_words = self.has_words;
        let decode = |stored: &[u8]| {
            let (levels, body) = stored.split_at_checked(header.level_sizes[0] + header.level_sizes[1])?;
            let mut page = Vec::new();
            page.try_reserve_exact(header.size + PADDING).ok()?;
            page.extend_from_slice(levels);
            if header.size > levels.len() {
                decompress((codec, has_words), body, header.size - levels.len(), &mut page)?;
            }
            (page.len() == header.size).then_some(page)
        };
        let page = self.with_bytes(*offset, header.stored_size, decode)?;
        let mut page = page.ok_or_else(|| damaged("A page does not decompress to the size that its header gives."))?;
        page.resize(header.size + PADDING, 0);
        Ok(Buffer::from_vec(page))
    }

    /// The range must be inside the chunk.
    fn with_bytes<T>(&mut self, offset: u64, length: usize, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let chunk_length = self.chunk.end - self.chunk.start;
        if chunk_length > SMALL_CHUNK {
            return STORED.with_borrow_mut(|stored| {
                stored.resize(stored.len().max(length), 0);
                self.file.read_exact_at(&mut stored[..length], offset).map_err(io_failure)?;
                Ok(read(&stored[..length]))
            });
        }
        if self.whole.is_empty() {
            self.whole.resize(chunk_length as usize, 0);
            self.file.read_exact_at(&mut self.whole, self.chunk.start).map_err(io_failure)?;
        }
        Ok(read(&self.whole[(offset - self.chunk.start) as usize..][..length]))
    }
}

/// Appends to `page`, which has room for `size` more bytes and the padding.
fn decompress((codec, has_words): (Codec, bool), stored: &[u8], size: usize, page: &mut Vec<u8>) -> Option<()> {
    let start = page.len();
    match codec {
        Codec::SNAPPY => {
            page.resize(start + size, 0);
            snappy::decompress(stored, &mut page[start..], has_words)?;
        }
        Codec::ZSTD => {
            let mut cursor = std::io::Cursor::new(page);
            cursor.set_position(start as u64);
            ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(stored, &mut cursor)).ok()?;
        }
        Codec::GZIP => _ = flate2::bufread::MultiGzDecoder::new(stored).take(size as u64).read_to_end(page).ok()?,
        Codec::LZ4_RAW => {
            page.resize(start + size, 0);
            let written = lz4_flex::decompress_into(stored, &mut page[start..]).ok()?;
            page.truncate(start + written);
        }
        _ => page.extend_from_slice(stored),
    }
    Some(())
}
