//! Parquet. Flat columns in the usual encodings have a decoder of their own, and the `parquet` crate reads the rest.

mod flat;
mod footer;
mod general;
mod reader;
mod schema;
mod skipping;
mod statistics;
mod write;

use std::ops::Range;
use std::sync::Arc;

use firesteel_plan::sources::{DataFile, FileRelation, OptionValues, Options, Split, Statistics};
use firesteel_plan::{DataType, Field, Result, Settings};

use crate::format::{Encoder, Format, whole};
use crate::scan::Reader;
use crate::schema::stored_schema;
use footer::{Footer, group_start};

/// Small row groups share a split until it has this many bytes.
const SMALLEST_SPLIT: u64 = 1 << 20;

pub struct Parquet;

impl Format for Parquet {
    fn name(&self) -> &'static str {
        "Parquet"
    }

    fn supports(&self, data_type: &DataType) -> bool {
        !data_type.any(&|part| {
            matches!(part, DataType::CalendarInterval | DataType::Geometry(None) | DataType::Geography(None))
        })
    }

    fn infer(&self, files: &[Arc<DataFile>], options: &Options, settings: &Settings) -> Result<Option<Vec<Field>>> {
        let merge = options.flag("mergeSchema", settings.flag("spark.sql.parquet.mergeSchema", false))?;
        stored_schema(files, merge, (options, settings), |file| schema::fields(&*Footer::of(file)?, settings))
    }

    fn cut(&self, file: &DataFile, _: &FileRelation) -> Result<Vec<Range<u64>>> {
        if file.size < 2 * SMALLEST_SPLIT {
            return Ok(if file.size == 0 { Vec::new() } else { whole(file) });
        }
        let mut starts = vec![0];
        for start in Footer::of(file)?.metadata.row_groups().iter().map(group_start) {
            if (starts[starts.len() - 1] + SMALLEST_SPLIT..file.size).contains(&start) {
                starts.push(start);
            }
        }
        starts.push(file.size);
        Ok(starts.windows(2).map(|pair| pair[0]..pair[1]).collect())
    }

    fn statistics(&self, relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        statistics::estimate(relation, splits)
    }

    fn is_cheap_to_sample(&self) -> bool {
        true
    }

    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], _: usize) -> Result<Box<dyn Reader>> {
        Ok(Box::new(reader::ParquetReader::new(relation, positions)?))
    }

    fn encoder(&self, fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder> {
        write::encoder(fields, options, settings)
    }
}
