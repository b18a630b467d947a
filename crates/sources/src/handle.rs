//! An open file, on this machine or in an object store.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_plan::Result;
use firesteel_plan::sources::{DataFile, RemoteFile};
use parking_lot::Mutex;
use parquet::errors::ParquetError;

use crate::errors::io_failure;

/// A request costs as much as a megabyte or two, so none is smaller. Reading on doubles the size.
const SMALLEST_FETCH: u64 = 1 << 20;
const LARGEST_FETCH: u64 = 16 << 20;
const MOST_FETCHED_BYTES: usize = 64 << 20;

/// Clones share the file, and each has its own position.
#[derive(Clone)]
pub struct Handle {
    source: Arc<Source>,
    pub size: u64,
    position: u64,
}

enum Source {
    Local(File),
    /// With the ranges that were last fetched, each with its offset.
    Remote(Arc<dyn RemoteFile>, Mutex<VecDeque<(u64, Bytes)>>),
}

impl Handle {
    pub fn open(file: &DataFile) -> Result<Self> {
        let source = match &file.remote {
            Some(remote) => Source::Remote(remote.clone(), Mutex::default()),
            None => Source::Local(File::open(&file.path).map_err(io_failure)?),
        };
        Ok(Self { source: Arc::new(source), size: file.size, position: 0 })
    }

    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    pub fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.at(offset).read_exact(buffer)
    }

    /// Allocates nothing for a range that a damaged file claims and does not have.
    pub fn bytes_at(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        if length > self.size.saturating_sub(offset) {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; length as usize];
        self.read_exact_at(&mut bytes, offset).map(|()| bytes)
    }

    /// Bytes from the position on, of which there is at least one.
    fn fetch(&self, remote: &dyn RemoteFile, kept: &mut VecDeque<(u64, Bytes)>, wanted: u64) -> io::Result<Bytes> {
        let end = |(start, bytes): &(u64, Bytes)| start + bytes.len() as u64;
        if let Some((start, bytes)) = kept.iter().find(|range| (range.0..end(range)).contains(&self.position)) {
            return Ok(bytes.slice((self.position - start) as usize..));
        }
        let previous = kept.iter().find(|range| end(range) == self.position).map_or(0, |(_, bytes)| bytes.len() as u64);
        let length = wanted.max(2 * previous).clamp(SMALLEST_FETCH, LARGEST_FETCH);
        let bytes = Bytes::from(remote.read(self.position..self.size.min(self.position + length))?);
        while kept.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() + bytes.len() > MOST_FETCHED_BYTES
            && kept.pop_front().is_some()
        {}
        kept.push_back((self.position, bytes.clone()));
        Ok(bytes)
    }
}

impl Read for Handle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &*self.source {
            Source::Local(file) => file.read_at(buffer, self.position)?,
            Source::Remote(..) if self.position >= self.size => 0,
            Source::Remote(remote, kept) => {
                (&self.fetch(&**remote, &mut kept.lock(), buffer.len() as u64)?[..]).read(buffer)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Handle {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl parquet::file::reader::Length for Handle {
    fn len(&self) -> u64 {
        self.size
    }
}

impl parquet::file::reader::ChunkReader for Handle {
    type T = BufReader<Self>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(1024, self.at(offset)))
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes, ParquetError> {
        Ok(self.bytes_at(offset, length as u64)?.into())
    }
}

impl orc_rust::reader::ChunkReader for Handle {
    type T = Self;

    fn len(&self) -> u64 {
        self.size
    }

    fn get_read(&self, offset: u64) -> io::Result<Self> {
        Ok(self.at(offset))
    }

    fn get_bytes(&self, offset: u64, length: u64) -> io::Result<Bytes> {
        Ok(self.bytes_at(offset, length)?.into())
    }
}
