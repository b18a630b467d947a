//! What each file format provides.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use firesteel_plan::sources::{DataFile, FileRelation, Options, Split, Statistics};
use firesteel_plan::{Batch, DataType, Error, Field, Result, Settings, error, fail, text};

use crate::scan::Reader;

pub trait Format: Sync {
    /// As error messages spell it.
    fn name(&self) -> &'static str;

    /// Whether a column of this type can be stored.
    fn supports(&self, data_type: &DataType) -> bool;

    /// `None` if the files do not tell.
    fn infer(&self, files: &[Arc<DataFile>], options: &Options, settings: &Settings) -> Result<Option<Vec<Field>>>;

    /// The byte ranges that can be read independently.
    fn cut(&self, file: &DataFile, _: &FileRelation) -> Result<Vec<Range<u64>>> {
        Ok(whole(file))
    }

    /// The rows, and perhaps the statistics of the data fields.
    fn statistics(&self, relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        let row_bytes: u64 = relation.data_fields().iter().map(|field| field.data_type.default_size()).sum();
        Ok(Statistics { rows: total_bytes(splits) as f64 / row_bytes.max(1) as f64, ..Statistics::default() })
    }

    /// Whether a few rows from all over a split cost much less than all of them.
    fn is_cheap_to_sample(&self) -> bool {
        false
    }

    /// A reader of the data fields at `positions`.
    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], batch_rows: usize) -> Result<Box<dyn Reader>>;

    fn encoder(&self, fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder>;

    fn check_types(&self, fields: &[Field]) -> Result<()> {
        if let Some(field) = fields.iter().find(|field| field.data_type.has_nanos()) {
            let column = text::quote(&field.name);
            return Err(firesteel_plan::Error::not_built(format_args!("nanosecond timestamps in files ({column})")));
        }
        if let Some(field) = fields.iter().find(|field| !self.supports(&field.data_type)) {
            fail!(
                Analysis,
                "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
                "{format} files cannot hold the column {columnName}, of type {columnType}.",
                format = self.name(),
                columnName = text::quote(&field.name),
                columnType = field.data_type.quoted()
            );
        }
        Ok(())
    }
}

/// Starts files of one schema.
pub struct Encoder {
    /// With its leading dot.
    pub extension: String,
    pub start: Box<dyn Fn(File) -> Result<Box<dyn FileWriter>> + Send>,
}

pub trait FileWriter: Send {
    fn write(&mut self, batch: &Batch) -> Result<()>;

    /// Hands every byte to the file.
    fn finish(self: Box<Self>) -> Result<()>;
}

pub fn whole(file: &DataFile) -> Vec<Range<u64>> {
    std::iter::once(0..file.size).collect()
}

pub fn total_bytes(splits: &[Split]) -> u64 {
    splits.iter().map(|split| split.range.end - split.range.start).sum()
}

/// The format with this short name or Spark class name.
pub fn find(name: &str) -> Result<&'static dyn Format> {
    let lower = name.to_lowercase();
    let is_class = lower.starts_with("org.apache.spark.sql.") || lower.starts_with("com.databricks.spark.");
    let short = if is_class { lower.rsplit('.').next().unwrap_or_default() } else { &lower };
    Ok(match short.trim_end_matches(if is_class { "fileformat" } else { "" }) {
        "parquet" => &crate::parquet::Parquet,
        "orc" => &crate::orc::Orc,
        "avro" => &crate::avro::Avro,
        "csv" => &crate::text::Csv,
        "json" => &crate::text::Json,
        "text" => &crate::text::Text,
        "binaryfile" => &crate::binary::BinaryFile,
        "xml" => &crate::text::Xml,
        "delta" | "jdbc" | "hive" | "image" | "libsvm" => {
            return Err(Error::not_built(format_args!("the data source {short}")));
        }
        _ => {
            return Err(error!(Spark, "DATA_SOURCE_NOT_FOUND", "There is no data source {provider}.", provider = name));
        }
    })
}
