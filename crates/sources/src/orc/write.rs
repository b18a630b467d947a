//! Laying out an ORC file: stripes, then the footer, then the postscript.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};

use firesteel_plan::batch::struct_array;
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{Batch, DataType, Field, Result, Settings, TimeZone};
use orc_prost::Message;
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::{
    CalendarKind, ColumnEncoding, CompressionKind, Footer, PostScript, Stream, StripeFooter, StripeInformation,
};

use super::schema::add_type;
use super::streams::ColumnStreams;
use crate::errors::{damaged, unknown_codec};
use crate::format::{Encoder, FileWriter};

const MAGIC: &str = "ORC";
const STRIPE_BYTES: usize = 64 << 20;
const BLOCK_BYTES: usize = 256 << 10;
/// Tells readers that the file has none of the faults of early writers.
const WRITER_VERSION: u32 = 9;

pub fn encoder(fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder> {
    let codec = options.text("compression").or(options.text("orc.compress"));
    let codec = codec.or(settings.get("spark.sql.orc.compression.codec")).unwrap_or("zstd");
    let (codec, suffix) = match codec.to_lowercase().as_str() {
        "none" | "uncompressed" => (CompressionKind::None, ""),
        "snappy" => (CompressionKind::Snappy, ".snappy"),
        "zlib" => (CompressionKind::Zlib, ".zlib"),
        "zstd" => (CompressionKind::Zstd, ".zstd"),
        "lz4" => (CompressionKind::Lz4, ".lz4"),
        _ => return Err(unknown_codec(codec, "lz4, none, snappy, uncompressed, zlib, zstd")),
    };
    let row = DataType::structure(fields.to_vec());
    let start = move |file| {
        let (file, stripe, zone) = (BufWriter::new(file), ColumnStreams::new(&row), TimeZone::system());
        let mut writer =
            Writer { file, codec, position: 0, row: row.clone(), stripe, rows: 0, stripes: Vec::new(), zone };
        writer.put(MAGIC.as_bytes()).map_err(damaged)?;
        Ok(Box::new(writer) as Box<dyn FileWriter>)
    };
    Ok(Encoder { extension: format!("{suffix}.orc"), start: Box::new(start) })
}

struct Writer {
    file: BufWriter<File>,
    codec: CompressionKind,
    position: u64,
    row: DataType,
    stripe: ColumnStreams,
    rows: u64,
    stripes: Vec<StripeInformation>,
    zone: TimeZone,
}

impl Writer {
    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.position += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    /// Writes a stream in compressed blocks, and returns its stored length.
    fn put_stream(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let start = self.position;
        for block in bytes.chunks(BLOCK_BYTES) {
            let mut packed = Vec::new();
            match self.codec {
                CompressionKind::Snappy => packed = snap::raw::Encoder::new().compress_vec(block)?,
                CompressionKind::Zstd => packed = zstd::bulk::compress(block, 1)?,
                CompressionKind::Lz4 => packed = lz4_flex::compress(block),
                CompressionKind::Zlib => {
                    _ = flate2::bufread::DeflateEncoder::new(block, Default::default()).read_to_end(&mut packed)?
                }
                _ => return self.put(bytes).map(|()| bytes.len() as u64),
            }
            let is_original = packed.len() >= block.len();
            let stored = if is_original { block } else { &packed };
            self.put(&(stored.len() * 2 + usize::from(is_original)).to_le_bytes()[..3])?;
            self.put(stored)?;
        }
        Ok(self.position - start)
    }

    fn end_stripe(&mut self) -> io::Result<()> {
        let (offset, mut columns) = (self.position, Vec::new());
        std::mem::replace(&mut self.stripe, ColumnStreams::new(&self.row)).finish(&mut columns);
        let mut footer = StripeFooter { writer_timezone: Some("UTC".into()), ..StripeFooter::default() };
        for (column, streams) in columns.into_iter().enumerate() {
            footer.columns.push(ColumnEncoding { kind: Some(Encoding::Direct.into()), ..ColumnEncoding::default() });
            for (kind, bytes) in streams {
                let length = Some(self.put_stream(&bytes)?);
                footer.streams.push(Stream { kind: Some(kind.into()), column: Some(column as u32), length });
            }
        }
        let stripe = StripeInformation {
            offset: Some(offset),
            index_length: Some(0),
            data_length: Some(self.position - offset),
            footer_length: Some(self.put_stream(&footer.encode_to_vec())?),
            number_of_rows: Some(std::mem::take(&mut self.rows)),
            ..StripeInformation::default()
        };
        self.stripes.push(stripe);
        Ok(())
    }

    fn end_file(&mut self) -> io::Result<()> {
        if self.rows > 0 {
            self.end_stripe()?;
        }
        let mut footer = Footer {
            header_length: Some(MAGIC.len() as u64),
            content_length: Some(self.position),
            number_of_rows: Some(self.stripes.iter().map(StripeInformation::number_of_rows).sum()),
            stripes: std::mem::take(&mut self.stripes),
            row_index_stride: Some(0),
            calendar: Some(CalendarKind::ProlepticGregorian.into()),
            ..Footer::default()
        };
        add_type(&self.row, &mut footer.types);
        footer.statistics = vec![Default::default(); footer.types.len()];
        let script = PostScript {
            footer_length: Some(self.put_stream(&footer.encode_to_vec())?),
            compression: Some(self.codec.into()),
            compression_block_size: Some(BLOCK_BYTES as u64),
            version: vec![0, 12],
            metadata_length: Some(0),
            writer_version: Some(WRITER_VERSION),
            magic: Some(MAGIC.into()),
            ..PostScript::default()
        };
        let script = script.encode_to_vec();
        self.put(&script)?;
        self.put(&[script.len() as u8])?;
        self.file.flush()
    }
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.stripe.append(&struct_array(batch.columns.clone(), None, batch.rows), &self.zone)?;
        self.rows += batch.rows as u64;
        if self.stripe.size() < STRIPE_BYTES { Ok(()) } else { self.end_stripe().map_err(damaged) }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.end_file().map_err(damaged)
    }
}
