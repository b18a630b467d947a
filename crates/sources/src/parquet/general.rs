//! Nested columns and rare encodings, read by the `parquet` crate.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::compute::concat;
use bytes::Bytes;
use firesteel_plan::Result;
use itertools::Itertools;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::footer::Footer;
use super::reader::Wanted;
use crate::errors::{damaged, guarded};

const BATCH_ROWS: usize = 8192;

pub struct GeneralColumn {
    batches: ParquetRecordBatchReader,
    wanted: Wanted,
    /// The decoded rows that may still be asked for, each part with its first row. They end at `next_row`.
    parts: VecDeque<(usize, ArrayRef)>,
    next_row: usize,
}

impl GeneralColumn {
    pub fn metadata(footer: &Footer) -> Result<ArrowReaderMetadata> {
        let options = ArrowReaderOptions::new().with_schema(footer.schema.clone());
        guarded(|| ArrowReaderMetadata::try_new(footer.metadata.clone(), options))
    }

    pub fn new(
        file: Arc<File>,
        metadata: &ArrowReaderMetadata,
        (group, root): (usize, usize),
        first_row: usize,
        wanted: Wanted,
    ) -> Result<Self> {
        let projection = ProjectionMask::roots(metadata.parquet_schema(), [root]);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(Positioned { file, at: 0 }, metadata.clone());
        let builder = builder.with_row_groups(vec![group]).with_projection(projection).with_batch_size(BATCH_ROWS);
        let builder = if first_row > 0 { builder.with_offset(first_row) } else { builder };
        Ok(Self { batches: guarded(|| builder.build())?, wanted, parts: VecDeque::new(), next_row: first_row })
    }

    pub fn read(&mut self, window: Range<usize>) -> Result<ArrayRef> {
        self.parts.retain(|(start, part)| start + part.len() > window.start);
        while self.next_row < window.end {
            let batch = guarded(|| self.batches.next().transpose())?;
            let batch = batch.ok_or_else(|| damaged("A column has fewer rows than its row group."))?;
            if self.next_row + batch.num_rows() > window.start {
                self.parts.push_back((self.next_row, self.wanted.adapt(batch.column(0))?));
            }
            self.next_row += batch.num_rows();
        }
        let inside = self.parts.iter().map(|(start, part)| {
            let skipped = window.start.saturating_sub(*start);
            part.slice(skipped, part.len().min(window.end - start) - skipped)
        });
        Ok(concat(&inside.collect_vec().iter().map(AsRef::as_ref).collect_vec())?)
    }
}

/// A file that is read without moving its shared cursor.
struct Positioned {
    file: Arc<File>,
    at: u64,
}

impl Read for Positioned {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.at).inspect(|read| self.at += *read as u64)
    }
}

impl Length for Positioned {
    fn len(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }
}

impl ChunkReader for Positioned {
    type T = BufReader<Self>;

    fn get_read(&self, at: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(1024, Self { file: self.file.clone(), at }))
    }

    fn get_bytes(&self, at: u64, length: usize) -> Result<Bytes, ParquetError> {
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, at)?;
        Ok(bytes.into())
    }
}
