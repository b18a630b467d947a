//! Nested columns and rare encodings, read by the `parquet` crate.

use std::collections::VecDeque;
use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use arrow::compute::concat;
use arrow::datatypes::{DataType as Arrow, FieldRef};
use firesteel_plan::text::equals_ignoring_case;
use firesteel_plan::{DataType, Result, deep};
use itertools::Itertools;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};

use super::footer::Footer;
use super::reader::Wanted;
use crate::errors::{damaged, guarded};
use crate::handle::Handle;

const BATCH_ROWS: usize = 8192;

pub struct GeneralColumn {
    batches: ParquetRecordBatchReader,
    wanted: Wanted,
    /// The decoded rows that may still be asked for, each part with its first row. They end at `next_row`.
    parts: VecDeque<(usize, ArrayRef)>,
    next_row: usize,
}

impl GeneralColumn {
    pub fn metadata(footer: &Footer) -> Result<ArrowReaderMetadata> {
        let options = ArrowReaderOptions::new().with_schema(footer.schema.clone());
        guarded(|| ArrowReaderMetadata::try_new(footer.metadata.clone(), options))
    }

    pub fn new(
        file: Handle,
        metadata: &ArrowReaderMetadata,
        (group, root): (usize, usize),
        first_row: usize,
        wanted: Wanted,
    ) -> Result<Self> {
        let schema = metadata.parquet_schema();
        let mut is_needed = Vec::new();
        mark_leaves(metadata.schema().field(root).data_type(), Some(&wanted.field.data_type), &mut is_needed);
        let leaves = (0..schema.num_columns()).filter(|leaf| schema.get_column_root_idx(*leaf) == root);
        let leaves = leaves.zip(is_needed).filter_map(|(leaf, is_needed)| is_needed.then_some(leaf));
        let projection = ProjectionMask::leaves(schema, leaves);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone());
        let builder = builder.with_row_groups(vec![group]).with_projection(projection).with_batch_size(BATCH_ROWS);
        let builder = if first_row > 0 { builder.with_offset(first_row) } else { builder };
        Ok(Self { batches: guarded(|| builder.build())?, wanted, parts: VecDeque::new(), next_row: first_row })
    }

    pub fn read(&mut self, window: Range<usize>) -> Result<ArrayRef> {
        self.parts.retain(|(start, part)| start + part.len() > window.start);
        while self.next_row < window.end {
            let batch = guarded(|| self.batches.next().transpose())?;
            let batch = batch.ok_or_else(|| damaged("A column has fewer rows than its row group."))?;
            if self.next_row + batch.num_rows() > window.start {
                self.parts.push_back((self.next_row, self.wanted.adapt(batch.column(0))?));
            }
            self.next_row += batch.num_rows();
        }
        let inside = self.parts.iter().map(|(start, part)| {
            let skipped = window.start.saturating_sub(*start);
            part.slice(skipped, part.len().min(window.end - start) - skipped)
        });
        Ok(concat(&inside.collect_vec().iter().map(AsRef::as_ref).collect_vec())?)
    }
}

/// Appends, for each leaf of `stored`, whether it is needed to give `wanted`.
fn mark_leaves(stored: &Arrow, wanted: Option<&DataType>, is_needed: &mut Vec<bool>) {
    let first = is_needed.len();
    let mut mark = |part: &FieldRef, wanted| deep(|| mark_leaves(part.data_type(), wanted, is_needed));
    match (stored, wanted) {
        (Arrow::Struct(parts), Some(DataType::Struct(fields))) => {
            let find = |name: &str| fields.iter().find(|field| equals_ignoring_case(&field.name, name));
            parts.iter().for_each(|part| mark(part, find(part.name()).map(|field| &field.data_type)));
        }
        (Arrow::List(item), Some(DataType::Array(element, _))) => mark(item, Some(element)),
        // Any other wanted type is not a struct's, and so takes every leaf.
        (Arrow::Struct(parts), _) => parts.iter().for_each(|part| mark(part, wanted)),
        (Arrow::List(part) | Arrow::Map(part, _), _) => mark(part, wanted.map(|_| &DataType::Null)),
        _ => is_needed.push(wanted.is_some()),
    }
    // Some leaf must tell which rows are NULL.
    if wanted.is_some() && is_needed.len() > first && !is_needed[first..].contains(&true) {
        let mut fallback = Vec::new();
        if let Arrow::Struct(parts) = stored {
            deep(|| mark_leaves(parts[0].data_type(), Some(&DataType::Null), &mut fallback));
        }
        is_needed[first..first + fallback.len()].fill(true);
    }
}
