//! Writing Parquet as Spark lays it out.

use std::fs::File;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, RecordBatch, StructArray};
use arrow::compute::nullif;
use arrow::datatypes::{
    DataType as Arrow, Decimal64Type, Field as ArrowField, Int64Type, Schema, SchemaRef, Time64MicrosecondType,
    TimeUnit, TimestampMillisecondType,
};
use firesteel_plan::interchange::{export, export_type, reachable_items};
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::types::Layout;
use firesteel_plan::{Batch, DataType, Error, Field, Result, Settings, deep};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{BrotliLevel, Compression, GzipLevel, LogicalType, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::schema::SPARK_SCHEMA;
use crate::errors::{damaged, unknown_codec};
use crate::format::{Encoder, FileWriter};
use crate::rebase::{Rebase, SPARK_VERSION};

/// Row groups are the unit of parallel reading, and what a writer holds in memory.
const ROW_GROUP_ROWS: usize = 1 << 19;
const ROW_GROUP_BYTES: usize = 64 << 20;

/// Marks the fields of a variant, which are stored in the other order than the engine holds them.
const VARIANT_PART: &str = "variant";

pub fn encoder(fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder> {
    let codec = options.text("compression").or(options.text("parquet.compression"));
    let (compression, suffix) =
        compression(codec.or(settings.get("spark.sql.parquet.compression.codec")).unwrap_or("snappy"))?;
    for (option, setting) in
        [("datetimeRebaseMode", "datetimeRebaseModeInWrite"), ("int96RebaseMode", "int96RebaseModeInWrite")]
    {
        Rebase::refuse_for_writing(option, &format!("spark.sql.parquet.{setting}"), options, settings)?;
    }
    if settings.flag("spark.sql.parquet.writeLegacyFormat", false) {
        return Err(Error::not_built("the setting spark.sql.parquet.writeLegacyFormat"));
    }
    let unit = match settings.get("spark.sql.parquet.outputTimestampType").map(str::to_uppercase).as_deref() {
        Some("INT96") => return Err(Error::not_built("INT96 as spark.sql.parquet.outputTimestampType")),
        Some("TIMESTAMP_MILLIS") => TimeUnit::Millisecond,
        _ => TimeUnit::Microsecond,
    };
    let schema = Arc::new(Schema::new(fields.iter().map(|field| stored_field(field, unit)).collect::<Vec<_>>()));
    let described = DataType::structure(fields.to_vec()).to_json().to_string();
    let notes = [(SPARK_SCHEMA, described), (SPARK_VERSION.0, SPARK_VERSION.1.to_owned())];
    let mut properties = WriterProperties::builder()
        .set_compression(compression)
        .set_dictionary_enabled(options.flag("parquet.enable.dictionary", true)?)
        .set_max_row_group_row_count(Some(ROW_GROUP_ROWS))
        .set_max_row_group_bytes(Some(options.number("parquet.block.size")?.unwrap_or(ROW_GROUP_BYTES).max(1)))
        .set_key_value_metadata(Some(notes.map(|(key, value)| KeyValue::new(key.to_owned(), value)).into()));
    if let Some(rows) = options.number::<usize>("parquet.page.row.count.limit")? {
        properties = properties.set_data_page_row_count_limit(rows.max(1)).set_write_batch_size(rows.clamp(1, 1024));
    }
    let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    let converted = ArrowSchemaConverter::new().schema_root("spark_schema").convert(&schema).map_err(damaged)?;
    let root = with_variants_marked(&converted.root_schema_ptr(), &DataType::structure(fields.to_vec()))?;
    let options = options.with_parquet_schema(SchemaDescriptor::new(root));
    let start = move |file| {
        let writer = ArrowWriter::try_new_with_options(file, schema.clone(), options.clone()).map_err(damaged)?;
        Ok(Box::new(Writer { writer, schema: schema.clone() }) as Box<dyn FileWriter>)
    };
    Ok(Encoder { extension: format!("{suffix}.parquet"), start: Box::new(start) })
}

fn compression(name: &str) -> Result<(Compression, &'static str)> {
    Ok(match name.to_lowercase().as_str() {
        "none" | "uncompressed" => (Compression::UNCOMPRESSED, ""),
        "snappy" => (Compression::SNAPPY, ".snappy"),
        "gzip" => (Compression::GZIP(GzipLevel::default()), ".gz"),
        "zstd" => (Compression::ZSTD(ZstdLevel::default()), ".zstd"),
        "lz4" => (Compression::LZ4, ".lz4hadoop"),
        "lz4_raw" => (Compression::LZ4_RAW, ".lz4raw"),
        "brotli" => (Compression::BROTLI(BrotliLevel::default()), ".br"),
        _ => return Err(unknown_codec(name, "brotli, gzip, lz4, lz4_raw, none, snappy, uncompressed, zstd")),
    })
}

fn stored_field(field: &Field, unit: TimeUnit) -> ArrowField {
    let child = |name: &str, data_type: &DataType, nullable| {
        deep(|| stored_field(&Field::new(name, data_type.clone(), nullable), unit))
    };
    let data_type = match &field.data_type {
        DataType::Array(element, nullable) => Arrow::List(child("element", element, *nullable).into()),
        map @ DataType::Map(..) => Arrow::Map(child("key_value", &map.child_types()[0], false).into(), false),
        DataType::Struct(fields) => {
            Arrow::Struct(deep(|| fields.iter().map(|field| stored_field(field, unit)).collect()))
        }
        DataType::Variant => {
            let parts = ["metadata", "value"].map(|name| child(name, &DataType::Binary, false));
            Arrow::Struct(
                parts.map(|part| part.with_metadata([(VARIANT_PART.into(), String::new())].into())).to_vec().into(),
            )
        }
        DataType::Geometry(_) | DataType::Geography(_) => Arrow::BinaryView,
        DataType::Timestamp => Arrow::Timestamp(unit, Some("UTC".into())),
        DataType::Time(..=6) => Arrow::Time64(TimeUnit::Microsecond),
        DataType::Decimal(precision @ 2..=18, scale) => Arrow::Decimal64(*precision, *scale as i8),
        other if other.is_ansi_interval() || matches!(other.layout(), Layout::Text | Layout::Bytes) => other.to_arrow(),
        other => export_type(other, "UTC"),
    };
    let nullable = field.nullable || data_type == Arrow::Null;
    ArrowField::new(&*field.name, data_type, nullable)
}

/// Other engines know a variant from a struct only by the logical type of its group.
fn with_variants_marked(group: &TypePtr, data_type: &DataType) -> Result<TypePtr> {
    if !data_type.any(&|part| *part == DataType::Variant) {
        return Ok(group.clone());
    }
    let info = group.get_basic_info();
    let (parts, logical) = match data_type {
        DataType::Variant => (data_type.child_types(), Some(LogicalType::variant(Some(1)))),
        DataType::Array(element, _) => {
            (vec![DataType::structure([Field::new("element", (**element).clone(), true)])], Some(LogicalType::List))
        }
        _ => (data_type.child_types(), info.logical_type_ref().cloned()),
    };
    let fields = group.get_fields().iter().zip(&parts).map(|(field, part)| deep(|| with_variants_marked(field, part)));
    let marked =
        Type::group_type_builder(group.name()).with_logical_type(logical).with_fields(fields.collect::<Result<_>>()?);
    let marked = if info.has_repetition() { marked.with_repetition(info.repetition()) } else { marked };
    marked.build().map(Arc::new).map_err(damaged)
}

fn stored_array(array: &ArrayRef, target: &Arrow) -> Result<ArrayRef> {
    let child = |array: &ArrayRef, field: &ArrowField| deep(|| stored_array(array, field.data_type()));
    let (longs, nulls) = (|| array.as_primitive::<Int64Type>(), array.nulls().cloned());
    Ok(match target {
        Arrow::List(field) => {
            let (offsets, items) = reachable_items(array.as_list())?;
            Arc::new(ListArray::try_new(field.clone(), offsets, child(&items, field)?, nulls)?)
        }
        Arrow::Map(field, _) => {
            let (offsets, items) = reachable_items(array.as_list())?;
            Arc::new(MapArray::try_new(
                field.clone(),
                offsets,
                child(&items, field)?.as_struct().clone(),
                nulls,
                false,
            )?)
        }
        Arrow::Struct(fields) => {
            // The fields of a NULL struct may hold anything, even a NULL where the type allows none.
            let absent = arrow::compute::is_null(array)?;
            let mut parts = array.as_struct().columns().to_vec();
            if fields.first().is_some_and(|field| field.metadata().contains_key(VARIANT_PART)) {
                parts.reverse();
            }
            let children = parts.iter().zip(fields);
            let children = children.map(|(part, field)| child(&nullif(part, &absent)?, field));
            Arc::new(StructArray::try_new(fields.clone(), children.collect::<Result<_>>()?, nulls)?)
        }
        Arrow::BinaryView if array.data_type().is_nested() => {
            nullif(array.as_struct().column(1), &arrow::compute::is_null(array)?)?
        }
        Arrow::Decimal64(..) => Arc::new(longs().reinterpret_cast::<Decimal64Type>().with_data_type(target.clone())),
        Arrow::Time64(TimeUnit::Microsecond) => {
            Arc::new(longs().unary::<_, Time64MicrosecondType>(|nanos| nanos / 1000))
        }
        Arrow::Timestamp(TimeUnit::Millisecond, _) => {
            let millis = longs().unary::<_, TimestampMillisecondType>(|micros| micros.div_euclid(1000));
            Arc::new(millis.with_data_type(target.clone()))
        }
        _ => export(array, target)?,
    })
}

struct Writer {
    writer: ArrowWriter<File>,
    schema: SchemaRef,
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let columns =
            batch.columns.iter().zip(self.schema.fields()).map(|(array, field)| stored_array(array, field.data_type()));
        self.writer.write(&RecordBatch::try_new(self.schema.clone(), columns.collect::<Result<_>>()?)?).map_err(damaged)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.writer.close().map(drop).map_err(damaged)
    }
}
