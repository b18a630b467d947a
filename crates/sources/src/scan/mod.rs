use std::sync::Arc;

use firesteel_plan::library::Task;
use firesteel_plan::sources::{FileRelation, KeyFilter, Split};
use firesteel_plan::{Batch, Column, ColumnId, Error, Expr, Result};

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

/// Reads splits, one after another, for one partition.
pub struct Scanner(ScanRequest);

impl Scanner {
    pub fn new(request: ScanRequest) -> Result<Self> {
        Ok(Self(request))
    }

    pub fn open(&mut self, _: &Split) -> Result<()> {
        Err(Error::not_built(&self.0.relation.format))
    }

    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        Err(Error::not_built(&self.0.relation.format))
    }
}
