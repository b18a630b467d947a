//! Compression of whole files, which their extension announces.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, Read, Write};

use firesteel_plan::Result;
use firesteel_plan::sources::{OptionValues, Options};

use crate::errors::unknown_codec;
use crate::handle::Handle;

/// Hadoop reads a block into a buffer of 256 KiB, which must also hold its worst compression.
const HADOOP_BLOCK: usize = 128 << 10;
const LARGEST_HADOOP_BLOCK: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    None,
    Gzip,
    Bzip2,
    Deflate,
    Zstd,
    Snappy,
    Lz4,
}

/// Each with its name and its extension.
const CODECS: [(Codec, &str, &str); 9] = [
    (Codec::Gzip, "gzip", ".gz"),
    (Codec::Bzip2, "bzip2", ".bz2"),
    (Codec::Deflate, "deflate", ".deflate"),
    (Codec::Zstd, "zstd", ".zst"),
    (Codec::Zstd, "zstandard", ".zstd"),
    (Codec::Snappy, "snappy", ".snappy"),
    (Codec::Lz4, "lz4", ".lz4"),
    (Codec::None, "none", ""),
    (Codec::None, "uncompressed", ""),
];

/// A stream that must be told where it ends.
pub trait Sink: Write + Send {
    fn close(self: Box<Self>) -> io::Result<()>;
}

impl Codec {
    pub fn of_file(path: &str) -> Self {
        CODECS.iter().find(|(_, _, extension)| path.ends_with(extension)).map_or(Self::None, |(codec, ..)| *codec)
    }

    /// The codec that the options name, by its short name or its Hadoop class, and its extension.
    pub fn chosen(options: &Options) -> Result<(Self, &'static str)> {
        let written = options.text("compression").or(options.text("codec")).unwrap_or("none");
        let name = written.trim_start_matches("org.apache.hadoop.io.compress.").trim_end_matches("Codec");
        let known = CODECS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name));
        let unknown = || unknown_codec(written, "bzip2, deflate, gzip, lz4, none, snappy, uncompressed, zstd");
        known.map(|(codec, _, extension)| (*codec, *extension)).ok_or_else(unknown)
    }

    pub fn reader(self, file: Handle) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::None => Box::new(file),
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(file)),
            Self::Deflate => Box::new(flate2::read::ZlibDecoder::new(file)),
            Self::Zstd => Box::new(zstd::Decoder::new(file)?),
            Self::Snappy | Self::Lz4 => {
                Box::new(HadoopReader { codec: self, file: BufReader::new(file), owed: 0, chunk: Cursor::default() })
            }
        })
    }

    pub fn writer(self, file: File) -> io::Result<Box<dyn Sink>> {
        Ok(match self {
            Self::None => Box::new(BufWriter::new(file)),
            Self::Gzip => Box::new(flate2::write::GzEncoder::new(file, flate2::Compression::default())),
            Self::Bzip2 => Box::new(bzip2::write::BzEncoder::new(file, bzip2::Compression::default())),
            Self::Deflate => Box::new(flate2::write::ZlibEncoder::new(file, flate2::Compression::default())),
            Self::Zstd => Box::new(zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?),
            Self::Snappy | Self::Lz4 => Box::new(BufWriter::with_capacity(HADOOP_BLOCK, HadoopWriter(self, file))),
        })
    }
}

impl<W: Write + Send> Sink for BufWriter<W> {
    fn close(mut self: Box<Self>) -> io::Result<()> {
        self.flush()
    }
}

macro_rules! finishing_sinks {
    ($($encoder:ty),*) => {$(
        impl Sink for $encoder {
            fn close(self: Box<Self>) -> io::Result<()> {
                self.finish().map(drop)
            }
        }
    )*};
}

finishing_sinks!(
    flate2::write::GzEncoder<File>,
    flate2::write::ZlibEncoder<File>,
    bzip2::write::BzEncoder<File>,
    zstd::Encoder<'static, File>
);

/// Hadoop's framing: each block's size, and then compressed chunks, each after its own size, until the block is full.
struct HadoopReader {
    codec: Codec,
    file: BufReader<Handle>,
    /// What is still to come of the current block.
    owed: usize,
    chunk: Cursor<Vec<u8>>,
}

impl HadoopReader {
    fn size(&mut self) -> io::Result<usize> {
        let mut size = [0; 4];
        self.file.read_exact(&mut size)?;
        let size = Some(u32::from_be_bytes(size) as usize).filter(|size| *size <= LARGEST_HADOOP_BLOCK);
        size.ok_or_else(|| io::Error::other("It is not in Hadoop's block format."))
    }
}

impl Read for HadoopReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.fill_buf()?.is_empty() {
            if self.owed == 0 {
                if self.file.fill_buf()?.is_empty() {
                    break;
                }
                self.owed = self.size()?;
                continue;
            }
            let (mut stored, mut chunk) = (vec![0; self.size()?], vec![0; self.owed]);
            self.file.read_exact(&mut stored)?;
            let size = match self.codec {
                Codec::Snappy => snap::raw::Decoder::new().decompress(&stored, &mut chunk)?,
                _ => lz4_flex::decompress_into(&stored, &mut chunk).map_err(io::Error::other)?,
            };
            chunk.truncate(size);
            (self.owed, self.chunk) = (self.owed - size, Cursor::new(chunk));
        }
        self.chunk.read(buffer)
    }
}

struct HadoopWriter(Codec, File);

impl Write for HadoopWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let block = &bytes[..bytes.len().min(HADOOP_BLOCK)];
        let stored = match self.0 {
            Codec::Snappy => snap::raw::Encoder::new().compress_vec(block)?,
            _ => lz4_flex::compress(block),
        };
        self.1.write_all([block.len(), stored.len()].map(|size| (size as u32).to_be_bytes()).as_flattened())?;
        self.1.write_all(&stored).map(|()| block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
