//! Passing over row groups and pages whose statistics rule out a filter.

use std::ops::Range;

use arrow::datatypes::{DataType as Arrow, TimeUnit};
use firesteel_plan::DataType;
use itertools::Itertools;
use parquet::basic::{SortOrder, Type as Physical};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::page_index::column_index::ColumnIndexMetaData as PageStatistics;
use parquet::file::statistics::Statistics;

use super::flat::big_endian;
use super::footer::{Footer, group_rows};
use crate::adapt::Adapter;
use crate::rebase::Rebase;
use crate::scan::{Bound, Condition, Summary, Verdict};

/// A flat column whose statistics can be read.
#[derive(Clone, Copy)]
pub struct Described {
    pub leaf: usize,
    /// Whether the stored bounds are the very values that the query sees.
    has_bounds: bool,
    is_decimal: bool,
}

impl Described {
    pub fn new(footer: &Footer, root: usize, target: &DataType, adapter: &Adapter) -> Option<Self> {
        let leaf = footer.flat_leaves[root].filter(|_| *target != DataType::Null)?;
        let file = footer.metadata.file_metadata();
        let is_as_stored = matches!(adapter.rebase, Rebase::AsStored);
        let has_bounds = match (footer.schema.field(root).data_type(), target) {
            (Arrow::Int8 | Arrow::Int16 | Arrow::Int32 | Arrow::Int64, _) => target.is_integral(),
            (Arrow::Float32 | Arrow::Float64, _) => target.is_floating(),
            (Arrow::Decimal64(_, stored) | Arrow::Decimal128(_, stored), DataType::Decimal(_, scale)) => {
                *stored == *scale as i8
            }
            (Arrow::Date32, DataType::Date) => is_as_stored,
            (Arrow::Timestamp(TimeUnit::Microsecond, _), _) => is_as_stored && target.is_timestamp(),
            (Arrow::Utf8View, _) => file.column_order(leaf).sort_order() == SortOrder::UNSIGNED,
            _ => false,
        };
        let has_bounds = has_bounds && file.schema_descr().column(leaf).physical_type() != Physical::INT96;
        Some(Self { leaf, has_bounds, is_decimal: matches!(target, DataType::Decimal(..)) })
    }

    pub fn chunk(self, chunk: &ColumnChunkMetaData) -> Summary<'_> {
        let bounds = match chunk.statistics() {
            Some(Statistics::Int32(values)) => integers(values.min_opt(), values.max_opt()),
            Some(Statistics::Int64(values)) => integers(values.min_opt(), values.max_opt()),
            Some(Statistics::Float(values)) => reals(values.min_opt(), values.max_opt()),
            Some(Statistics::Double(values)) => reals(values.min_opt(), values.max_opt()),
            // Old writers ordered bytes as signed numbers.
            Some(other) if !other.is_min_max_deprecated() => self.bytes(other.min_bytes_opt(), other.max_bytes_opt()),
            _ => None,
        };
        let nulls = chunk.statistics().and_then(Statistics::null_count_opt);
        let has_no_null = nulls == Some(0) || chunk.column_descr().max_def_level() == 0;
        self.summary(bounds, has_no_null, !has_no_null && nulls == Some(chunk.num_values() as u64))
    }

    fn page(self, pages: &PageStatistics, at: usize) -> Summary<'_> {
        let bounds = match pages {
            PageStatistics::INT32(pages) => integers(pages.min_value(at), pages.max_value(at)),
            PageStatistics::INT64(pages) => integers(pages.min_value(at), pages.max_value(at)),
            PageStatistics::FLOAT(pages) => reals(pages.min_value(at), pages.max_value(at)),
            PageStatistics::DOUBLE(pages) => reals(pages.min_value(at), pages.max_value(at)),
            PageStatistics::BYTE_ARRAY(pages) | PageStatistics::FIXED_LEN_BYTE_ARRAY(pages) => {
                self.bytes(pages.min_value(at), pages.max_value(at))
            }
            _ => None,
        };
        self.summary(bounds, false, false)
    }

    fn bytes<'a>(self, min: Option<&'a [u8]>, max: Option<&'a [u8]>) -> Bounds<'a> {
        let bound = |bytes| if self.is_decimal { Bound::Integer(big_endian(bytes)) } else { Bound::Bytes(bytes) };
        Some((bound(min?), bound(max?)))
    }

    fn summary(self, bounds: Bounds, has_no_null: bool, has_only_nulls: bool) -> Summary {
        // A NaN bound fails this test too.
        let (min, max) = bounds.filter(|(min, max)| self.has_bounds && min <= max).unzip();
        Summary { min, max, has_no_null, has_only_nulls }
    }
}

type Bounds<'a> = Option<(Bound<'a>, Bound<'a>)>;

fn integers<T: Copy + Into<i128>>(min: Option<&T>, max: Option<&T>) -> Bounds<'static> {
    Some((Bound::Integer((*min?).into()), Bound::Integer((*max?).into())))
}

fn reals<T: Copy + Into<f64>>(min: Option<&T>, max: Option<&T>) -> Bounds<'static> {
    Some((Bound::Real((*min?).into()), Bound::Real((*max?).into())))
}

/// The rows of a row group that lie in pages where every condition may hold. `columns` are the reader's.
pub fn candidate_rows(
    metadata: &ParquetMetaData,
    group: usize,
    columns: &[Option<Described>],
    conditions: &[&Condition],
) -> Option<Vec<Range<usize>>> {
    let (statistics, places) = (metadata.column_index()?.get(group)?, metadata.offset_index()?.get(group)?);
    let rows = group_rows(metadata.row_group(group));
    let mut compared = Vec::new();
    conditions.iter().for_each(|condition| condition.compared_columns(&mut compared));
    let paged = |at: usize| {
        let column = columns[at].filter(|column| column.has_bounds && compared.contains(&at))?;
        let (pages, places) = (statistics.get(column.leaf)?, places.get(column.leaf)?.page_locations());
        let starts = places.iter().map(|place| place.first_row_index as usize).collect_vec();
        let is_sound = !matches!(pages, PageStatistics::NONE)
            && pages.num_pages() == starts.len() as u64
            && starts.first() == Some(&0)
            && starts.iter().chain([&rows]).is_sorted();
        is_sound.then_some((column, pages, starts))
    };
    let paged = (0..columns.len()).map(paged).collect_vec();
    let starts = paged.iter().flatten().flat_map(|(_, _, starts)| starts.iter().copied());
    let pieces = starts.chain([0, rows]).sorted().dedup().tuple_windows().map(|(start, end)| start..end);
    let kept = pieces.filter(|piece| {
        let summary = |at: usize| match &paged[at] {
            Some((column, pages, starts)) => column.page(pages, starts.partition_point(|row| *row <= piece.start) - 1),
            None => Summary::default(),
        };
        conditions.iter().all(|condition| condition.judge(&summary) != Verdict::Never)
    });
    Some(kept.coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) }).collect())
}
