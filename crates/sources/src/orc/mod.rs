//! ORC. The `orc-rust` crate decodes it. It cannot write decimals or nested types, so the writer is ours.

mod runs;
mod schema;
mod streams;
mod write;

use std::ops::Range;
use std::sync::Arc;

use firesteel_plan::sources::{DataFile, FileRelation, OptionValues, Options, Split, Statistics};
use firesteel_plan::{DataType, Field, Result, Settings, TimeZone};
use itertools::Itertools;
use orc_rust::ArrowReaderBuilder;
use orc_rust::projection::ProjectionMask;
use orc_rust::proto::CalendarKind;
use orc_rust::schema::TimestampPrecision;

use crate::adapt::Adapter;
use crate::errors::guarded;
use crate::format::{Encoder, Format, total_bytes};
use crate::handle::Handle;
use crate::rebase::Rebase;
use crate::scan::{BatchReader, Batches, Reader};
use crate::schema::stored_schema;

/// A stripe belongs to the split that has its first byte.
const SPLIT_BYTES: u64 = 16 << 20;

pub struct Orc;

impl Format for Orc {
    fn name(&self) -> &'static str {
        "ORC"
    }

    fn supports(&self, data_type: &DataType) -> bool {
        use DataType::{CalendarInterval, Geography, Geometry, Null, Variant};
        !data_type.any(&|part| matches!(part, Null | CalendarInterval | Variant | Geometry(_) | Geography(_)))
    }

    fn infer(&self, files: &[Arc<DataFile>], options: &Options, settings: &Settings) -> Result<Option<Vec<Field>>> {
        let merge = options.flag("mergeSchema", settings.flag("spark.sql.orc.mergeSchema", false))?;
        stored_schema(files, merge, (options, settings), |file| schema::fields(&schema::footer(file)?))
    }

    fn cut(&self, file: &DataFile, _: &FileRelation) -> Result<Vec<Range<u64>>> {
        Ok((0..file.size)
            .step_by(SPLIT_BYTES as usize)
            .map(|start| start..file.size.min(start + SPLIT_BYTES))
            .collect())
    }

    fn statistics(&self, _: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        let Some(Split { file, .. }) = splits.first() else { return Ok(Statistics::default()) };
        let rows = schema::footer(file)?.number_of_rows() as f64 * total_bytes(splits) as f64 / file.size as f64;
        Ok(Statistics { rows, ..Statistics::default() })
    }

    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], batch_rows: usize) -> Result<Box<dyn Reader>> {
        let (relation, positions) = (relation.clone(), positions.to_vec());
        Ok(BatchReader::boxed(move |split: &Split| read(split, &relation, &positions, batch_rows)))
    }

    fn encoder(&self, fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder> {
        write::encoder(fields, options, settings)
    }
}

fn read(split: &Split, relation: &FileRelation, positions: &[usize], batch_rows: usize) -> Result<Batches> {
    let is_proleptic = schema::footer(&split.file)?.calendar() == CalendarKind::ProlepticGregorian;
    let adapter = Adapter {
        case_sensitive: relation.settings.case_sensitive(),
        rebase: if is_proleptic { Rebase::AsStored } else { Rebase::FromHybrid(TimeZone::utc()) },
        wall_clock_zone: Some(TimeZone::system()),
        ..Adapter::default()
    };
    let file = Handle::open(&split.file)?;
    let builder = guarded(|| ArrowReaderBuilder::try_new(file))?;
    let root = builder.file_metadata().root_data_type();
    // Old versions of Hive did not store the names of columns.
    let is_positional = root.children().iter().all(|column| column.name().starts_with("_col"));
    let stored_name = |at: usize| match root.children().get(at).filter(|_| is_positional) {
        Some(column) => Field { name: column.name().into(), ..relation.fields[at].clone() },
        None => relation.fields[at].clone(),
    };
    let fields = positions.iter().copied().map(stored_name).collect_vec();
    let names = root.children().iter().map(|column| column.name());
    let names = names.filter(|name| fields.iter().any(|field| relation.settings.same_name(name, &field.name)));
    let projection = ProjectionMask::named_roots(root, &names.collect_vec());
    let builder = builder.with_projection(projection).with_timestamp_precision(TimestampPrecision::Microsecond);
    let builder =
        builder.with_batch_size(batch_rows).with_file_byte_range(split.range.start as usize..split.range.end as usize);
    Ok(adapter.batches(builder.build(), fields, relation.settings.clone()))
}
