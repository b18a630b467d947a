//! Avro container files, through the `arrow-avro` crate.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use arrow_avro::compression::CompressionCodec as Codec;
use arrow_avro::reader::{Reader as AvroReader, ReaderBuilder};
use arrow_avro::writer::format::AvroOcfFormat;
use arrow_avro::writer::{AvroWriter, WriterBuilder};
use firesteel_plan::interchange::{export_batch, export_field, import_field};
use firesteel_plan::sources::{DataFile, FileRelation, OptionValues, Options, Split};
use firesteel_plan::{Batch, DataType, Error, Field, Result, Settings};

use crate::adapt::Adapter;
use crate::errors::{damaged, guarded, unknown_codec};
use crate::format::{Encoder, FileWriter, Format};
use crate::handle::Handle;
use crate::rebase::Rebase;
use crate::scan::{BatchReader, Reader};
use crate::schema::stored_schema;

const UNBUILT_OPTIONS: [&str; 6] = [
    "avroSchema",
    "avroSchemaUrl",
    "positionalFieldMatching",
    "recordName",
    "recordNamespace",
    "recursiveFieldMaxDepth",
];

pub struct Avro;

fn open(file: &DataFile, builder: ReaderBuilder) -> Result<AvroReader<BufReader<Handle>>> {
    let handle = BufReader::with_capacity(256 << 10, Handle::open(file)?);
    guarded(|| builder.build(handle))
}

impl Format for Avro {
    fn name(&self) -> &'static str {
        "Avro"
    }

    fn supports(&self, data_type: &DataType) -> bool {
        !data_type.any(&|part| match part {
            DataType::Map(key, ..) => !key.is_string(),
            other => matches!(
                other,
                DataType::CalendarInterval | DataType::Variant | DataType::Geometry(_) | DataType::Geography(_)
            ),
        })
    }

    fn infer(&self, files: &[Arc<DataFile>], options: &Options, settings: &Settings) -> Result<Option<Vec<Field>>> {
        options.refuse(&UNBUILT_OPTIONS)?;
        let fields = |file: &DataFile| {
            open(file, ReaderBuilder::new())?.schema().fields().iter().map(|field| import_field(field)).collect()
        };
        stored_schema(files, false, (options, settings), fields)
    }

    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], batch_rows: usize) -> Result<Box<dyn Reader>> {
        let FileRelation { options, settings, .. } = &**relation;
        options.refuse(&UNBUILT_OPTIONS)?;
        let configured =
            Rebase::configured("datetimeRebaseMode", "spark.sql.avro.datetimeRebaseModeInRead", options, settings)?;
        let (fields, settings): (Vec<_>, _) =
            (positions.iter().map(|at| relation.fields[*at].clone()).collect(), settings.clone());
        Ok(BatchReader::boxed(move |split: &Split| {
            let batches = open(&split.file, ReaderBuilder::new().with_batch_size(batch_rows))?;
            let property = |key: &str| str::from_utf8(batches.avro_header().get(key)?).ok();
            let rebase = Rebase::of_file(property, ("org.apache.spark.legacyDateTime", "3.0.0"), &settings);
            let rebase = rebase.unwrap_or_else(|| configured.clone());
            let adapter = Adapter { case_sensitive: settings.case_sensitive(), rebase, ..Adapter::default() };
            Ok(adapter.batches(batches, fields.clone(), settings.clone()))
        }))
    }

    fn encoder(&self, fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder> {
        options.refuse(&UNBUILT_OPTIONS)?;
        if fields.iter().any(|field| field.data_type.any(&DataType::is_ansi_interval)) {
            return Err(Error::not_built("writing intervals to Avro"));
        }
        let name = options.text("compression").or(settings.get("spark.sql.avro.compression.codec")).unwrap_or("snappy");
        let (codec, suffix) = match name.to_lowercase().as_str() {
            "none" | "uncompressed" => (None, ""),
            "snappy" => (Some(Codec::Snappy), ".snappy"),
            "deflate" => (Some(Codec::Deflate), ".deflate"),
            "bzip2" => (Some(Codec::Bzip2), ".bzip2"),
            "xz" => (Some(Codec::Xz), ".xz"),
            "zstandard" => (Some(Codec::ZStandard), ".zstandard"),
            _ => return Err(unknown_codec(name, "bzip2, deflate, snappy, uncompressed, xz, zstandard")),
        };
        let schema =
            Arc::new(Schema::new(fields.iter().map(|field| export_field(field, "+00:00")).collect::<Vec<_>>()));
        let start = move |file| {
            let builder = WriterBuilder::new(Schema::clone(&schema)).with_compression(codec);
            let writer = builder.build::<_, AvroOcfFormat>(BufWriter::new(file)).map_err(damaged)?;
            Ok(Box::new(Writer { writer, schema: schema.clone() }) as Box<dyn FileWriter>)
        };
        Ok(Encoder { extension: format!("{suffix}.avro"), start: Box::new(start) })
    }
}

struct Writer {
    writer: AvroWriter<BufWriter<File>>,
    schema: SchemaRef,
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.writer.write(&export_batch(batch, &self.schema)?).map_err(damaged)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.writer.finish().map_err(damaged)?;
        self.writer.into_inner().flush().map_err(damaged)
    }
}
