//! Reading splits: filters first, and then the other columns for the rows that are left.

mod columns;
mod condition;
mod filters;
mod reader;
mod sample;
mod stage;

use std::collections::VecDeque;
use std::sync::Arc;

use firesteel_plan::library::Task;
use firesteel_plan::sources::{DataFile, FileRelation, KeyFilter, Split};
use firesteel_plan::{Batch, Column, ColumnId, Error, Expr, Result};

use crate::errors::Tolerance;
use columns::Columns;
pub use condition::{Bound, Condition, Summary, Verdict};
use filters::{Failure, Filters};
pub use reader::{BatchReader, Batches, Decoded, Reader, Rows, Window};
pub use sample::Samples;

/// Under a selective filter a window grows, up to this many batches, so that what is left of it fills one.
const WIDEST_WINDOW: usize = 4;

#[derive(Clone)]
pub struct ScanRequest {
    pub relation: Arc<FileRelation>,
    /// The columns that the output and the filters need, each with its position in the relation's fields.
    pub columns: Vec<(Column, usize)>,
    /// Conjuncts over `columns`. Every row that comes out passes all of them.
    pub filters: Vec<Expr>,
    /// Applied only where they pay.
    pub key_filters: Vec<(ColumnId, Arc<dyn KeyFilter>)>,
    /// Some of `columns`.
    pub output: Vec<ColumnId>,
    pub batch_rows: usize,
    pub task: Task,
}

impl ScanRequest {
    fn position(&self, id: ColumnId) -> Result<usize> {
        let position = self.columns.iter().position(|(column, _)| column.id == id);
        position.ok_or_else(|| Error::internal("A scan was asked for a column that it does not read."))
    }
}

/// Reads splits, one after another, for one partition.
pub struct Scanner {
    columns: Columns,
    filters: Filters,
    output: Vec<usize>,
    batch_rows: usize,
    window_rows: usize,
    tolerance: Tolerance,
    /// The file of the open split, until it has been read.
    file: Option<Arc<DataFile>>,
    ready: VecDeque<Batch>,
}

impl Scanner {
    pub fn new(request: ScanRequest) -> Result<Self> {
        let ScanRequest { relation, batch_rows, .. } = &request;
        let positions: Vec<_> = request.columns.iter().map(|(_, position)| *position).collect();
        let columns = Columns::new(relation, &positions, *batch_rows)?;
        Ok(Self {
            filters: Filters::new(&request, &columns)?,
            columns,
            output: request.output.iter().map(|id| request.position(*id)).collect::<Result<_>>()?,
            batch_rows: *batch_rows,
            window_rows: *batch_rows,
            tolerance: Tolerance::new(&relation.options, &relation.settings)?,
            file: None,
            ready: VecDeque::new(),
        })
    }

    pub fn open(&mut self, split: &Split) -> Result<()> {
        self.ready.clear();
        self.filters.refresh(&self.columns);
        self.file = self.tolerance.apply(&split.file.path, self.columns.open(split))?.map(|()| split.file.clone());
        Ok(())
    }

    /// The open split's next rows: at least one and at most `batch_rows`.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        if self.ready.is_empty() {
            self.fill()?;
        }
        Ok(self.ready.pop_front())
    }

    fn fill(&mut self) -> Result<()> {
        let (mut parts, mut rows) = (Vec::new(), 0);
        while rows < self.batch_rows.div_ceil(4)
            && let Some(file) = self.file.clone()
        {
            let outcome = match self.next_window() {
                Err(Failure::Filtering(error)) => return Err(error),
                Err(Failure::Reading(error)) => Err(error),
                Ok(batch) => Ok(batch),
            };
            match self.tolerance.apply(&file.path, outcome)?.flatten() {
                Some(batch) if batch.rows == 0 => {}
                Some(batch) => {
                    rows += batch.rows;
                    parts.push(batch);
                }
                None => self.file = None,
            }
        }
        if rows > 0 {
            self.ready.extend(Batch::concat(&[], &parts)?.chunks(rows.div_ceil(rows.div_ceil(self.batch_rows))));
        }
        Ok(())
    }

    fn next_window(&mut self) -> Result<Option<Batch>, Failure> {
        if !self.columns.advance(self.window_rows, &self.filters.conditions).map_err(Failure::Reading)? {
            return Ok(None);
        }
        let rows = self.filters.select(&mut self.columns)?;
        let reduction = self.columns.window.rows / (rows.count() + rows.count() / 16 + 1);
        self.window_rows = self.batch_rows.saturating_mul(reduction.clamp(1, WIDEST_WINDOW));
        if rows.count() == 0 {
            return Ok(Some(Batch::new(Vec::new(), 0)));
        }
        let columns = self.output.iter().map(|at| self.columns.values(*at, rows)).collect::<Result<_>>();
        Ok(Some(Batch::new(columns.map_err(Failure::Reading)?, rows.count())))
    }
}
