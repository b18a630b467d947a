//! Estimates from footers and from the sizes of dictionaries.

use std::sync::Arc;

use firesteel_plan::sources::{ColumnStatistics, DataFile, FileRelation, Split, Statistics};
use firesteel_plan::types::Layout;
use firesteel_plan::{DataType, Field, Result, Value};
use itertools::Itertools;
use parquet::basic::Encoding;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use rayon::prelude::*;

use super::flat::dictionary_size;
use super::footer::{Footer, group_rows};
use super::skipping::Described;
use crate::format::total_bytes;
use crate::handle::Handle;
use crate::scan::{Bound, Summary};

/// The other files are assumed to be like these.
const EXAMINED_FILES: usize = 64;
/// Writers stop adding to a dictionary at about this size, which is 1 MiB, and store the rest plainly.
const FULL_DICTIONARY_BYTES: usize = 1_000_000;

pub fn estimate(relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
    let files = splits.iter().map(|split| &split.file).dedup_by(|a, b| Arc::ptr_eq(a, b)).collect_vec();
    let examined = files.iter().step_by(files.len().div_ceil(EXAMINED_FILES).max(1)).collect_vec();
    let footers = examined.par_iter().with_min_len(8).map(|file| Ok((&****file, Footer::of(file)?)));
    let footers: Vec<(&DataFile, Arc<Footer>)> = footers.collect::<Result<_>>()?;
    let scale = total_bytes(splits) as f64 / footers.iter().map(|(file, _)| file.size).sum::<u64>().max(1) as f64;
    let rows = scale * footers.iter().map(|(_, footer)| footer.metadata.file_metadata().num_rows() as f64).sum::<f64>();
    let column = |field| column(relation, field, &footers, rows, scale).unwrap_or_default();
    Ok(Statistics { rows, bytes: 0, columns: relation.data_fields().iter().map(column).collect() })
}

fn column(
    relation: &FileRelation,
    field: &Field,
    footers: &[(&DataFile, Arc<Footer>)],
    rows: f64,
    scale: f64,
) -> Option<ColumnStatistics> {
    let (mut chunks, mut nulls, mut first) = (Vec::new(), Some(0.0), None);
    for (file, footer) in footers {
        let adapter = footer.adapter(relation).ok()?;
        let described = Described::new(footer, footer.find(&field.name, &adapter).ok()??, &field.data_type, &adapter)?;
        first.get_or_insert((file, footer, described.leaf));
        for chunk in footer.metadata.row_groups().iter().map(|group| group.column(described.leaf)) {
            let summary = described.chunk(chunk);
            nulls = nulls.zip(if summary.has_no_null { Some(0.0) } else { null_count(chunk) }).map(|(a, b)| a + b);
            chunks.extend((!summary.has_only_nulls).then_some(summary));
        }
    }
    let nulls = nulls.map(|nulls| nulls * scale);
    let values = (rows - nulls.unwrap_or(0.0)).max(1.0);
    let min = chunks.iter().map(|chunk| chunk.min).reduce(|a, b| a.zip(b).map(|(a, b)| if b < a { b } else { a }))?;
    let max = chunks.iter().map(|chunk| chunk.max).reduce(|a, b| a.zip(b).map(|(a, b)| if b > a { b } else { a }))?;
    let span = match (min, max) {
        (Some(Bound::Integer(min)), Some(Bound::Integer(max))) => Some(max as f64 - min as f64 + 1.0),
        _ => None,
    };
    let (file, footer, leaf) = first?;
    let group = footer.metadata.row_groups().first()?;
    let in_group = *footer.distinct[leaf].get_or_init(|| distinct_in_group(file, group, leaf));
    let drawn = group_rows(group) as f64 - null_count(group.column(leaf)).unwrap_or(0.0);
    let distinct = match (in_group, span) {
        (Some(distinct), _) if drawn >= values => Some(distinct),
        (Some(distinct), _) if is_clustered(&chunks) => Some(distinct * values / drawn.max(1.0)),
        (Some(distinct), _) => Some(dense_keys(population(distinct, drawn, values), span, values, &field.data_type)),
        (None, span) => span,
    };
    let value = |bound: Option<Bound>| value_of(bound?, &field.data_type);
    let distinct = distinct.map(|distinct| distinct.min(values).min(span.unwrap_or(values)).round());
    Some(ColumnStatistics { min: value(min), max: value(max), nulls, distinct })
}

fn null_count(chunk: &ColumnChunkMetaData) -> Option<f64> {
    Some(chunk.statistics()?.null_count_opt()? as f64)
}

fn distinct_in_group(file: &DataFile, group: &RowGroupMetaData, leaf: usize) -> Option<f64> {
    let chunk = group.column(leaf);
    if let Some(distinct) = chunk.statistics().and_then(|statistics| statistics.distinct_count_opt()) {
        return Some(distinct as f64);
    }
    let (entries, bytes) = dictionary_size(Handle::open(file).ok()?, chunk)?;
    let has_plain_pages = chunk.page_encoding_stats_mask().map(|data_pages| data_pages.is_set(Encoding::PLAIN));
    Some(if has_plain_pages.unwrap_or(bytes >= FULL_DICTIONARY_BYTES) { group_rows(group) } else { entries } as f64)
}

/// Whether row groups hold mostly separate ranges of values.
fn is_clustered(chunks: &[Summary]) -> bool {
    let follows = |pair: &&[Summary]| pair[0].max.is_some() && pair[0].max <= pair[1].min && pair[0].min < pair[1].max;
    chunks.len() > 1 && 2 * chunks.windows(2).filter(follows).count() >= chunks.len()
}

/// How many equally likely values there are, up to `most`, if `drawn` draws gave `seen` different ones.
fn population(seen: f64, drawn: f64, most: f64) -> f64 {
    let (mut low, mut high) = (seen.max(1.0), most.max(seen));
    for _ in 0..24 {
        let middle = (low * high).sqrt();
        if middle * -(-drawn / middle).exp_m1() < seen { low = middle } else { high = middle }
    }
    low
}

/// Keys that repeat in neighbouring rows look like far fewer than they are. Their range is then the better guide.
fn dense_keys(estimate: f64, span: Option<f64>, values: f64, data_type: &DataType) -> f64 {
    let is_key = |span: &f64| data_type.is_integral() && estimate > 1000.0 && (3.0 * estimate..values).contains(span);
    span.filter(is_key).unwrap_or(estimate)
}

fn value_of(bound: Bound, data_type: &DataType) -> Option<Value> {
    Some(match (bound, data_type.layout()) {
        (Bound::Integer(value), _) if matches!(data_type, DataType::Decimal(..)) => Value::Decimal(value),
        (Bound::Integer(value), Layout::I8) => Value::Byte(value.try_into().ok()?),
        (Bound::Integer(value), Layout::I16) => Value::Short(value.try_into().ok()?),
        (Bound::Integer(value), Layout::I32) => Value::Int(value.try_into().ok()?),
        (Bound::Integer(value), Layout::I64) => Value::Long(value.try_into().ok()?),
        (Bound::Real(value), Layout::F32) => Value::Float(value as f32),
        (Bound::Real(value), Layout::F64) => Value::Double(value),
        (Bound::Bytes(bytes), Layout::Text) => std::str::from_utf8(bytes).ok()?.into(),
        _ => return None,
    })
}
