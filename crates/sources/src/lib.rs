//! File listing, file formats and the commit protocol.
//!
//! Everything here is synchronous. It knows nothing of plans, of the catalog, or of how tasks are scheduled.

mod adapt;
mod avro;
mod binary;
mod cloud;
mod errors;
mod format;
mod handle;
mod listing;
mod orc;
mod parquet;
mod rebase;
mod relation;
mod scan;
mod schema;
mod text;
mod write;

use firesteel_plan::sources::{FileRelation, ReadRequest, Sources, Split, Statistics, WriteJob, WriteRequest};
use firesteel_plan::{Batch, Result, Settings};

pub use listing::local_path;
pub use scan::{ScanRequest, Scanner};
pub use write::TaskWriter;

/// Files on the local file system.
#[derive(Default)]
pub struct FileSources {
    writes: write::Writes,
    samples: scan::Samples,
}

impl FileSources {
    pub fn new() -> Self {
        Self::default()
    }
}

impl Sources for FileSources {
    fn resolve(&self, request: ReadRequest, settings: &Settings) -> Result<FileRelation> {
        relation::resolve(request, settings)
    }

    fn splits(&self, relation: &FileRelation, settings: &Settings) -> Result<Vec<Split>> {
        relation::splits(relation, settings)
    }

    fn statistics(&self, relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        relation::statistics(relation, splits)
    }

    fn sample(&self, relation: &FileRelation, splits: &[Split], positions: &[usize]) -> Result<Option<Batch>> {
        // A damaged file is for the scan to report, or to skip.
        Ok(self.samples.of(relation, splits, positions).ok().flatten())
    }

    fn begin_write(&self, request: WriteRequest, settings: &Settings) -> Result<Option<WriteJob>> {
        self.writes.begin(request, settings)
    }

    fn commit(&self, job: &WriteJob, messages: &[String]) -> Result<()> {
        self.writes.commit(job, messages)
    }

    fn abort(&self, job: &WriteJob) {
        self.writes.abort(job);
    }
}
