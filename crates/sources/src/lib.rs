//! File listing, file formats and the commit protocol.
//!
//! Everything here is synchronous. It knows nothing of plans, of the catalog, or of how tasks are scheduled.

mod scan;
mod write;

use firesteel_plan::sources::{FileRelation, ReadRequest, Sources, Split, Statistics, WriteJob, WriteRequest};
use firesteel_plan::{Batch, Error, Result, Settings};

pub use scan::{ScanRequest, Scanner};
pub use write::TaskWriter;

/// Files on the local file system.
#[derive(Default)]
pub struct FileSources;

impl FileSources {
    pub fn new() -> Self {
        Self
    }
}

impl Sources for FileSources {
    fn resolve(&self, request: ReadRequest, _: &Settings) -> Result<FileRelation> {
        Err(Error::not_built(request.format))
    }

    fn splits(&self, relation: &FileRelation, _: &Settings) -> Result<Vec<Split>> {
        Err(Error::not_built(&relation.format))
    }

    fn statistics(&self, relation: &FileRelation, _: &[Split]) -> Result<Statistics> {
        Err(Error::not_built(&relation.format))
    }

    fn sample(&self, _: &FileRelation, _: &[Split], _: &[usize]) -> Result<Option<Batch>> {
        Ok(None)
    }

    fn begin_write(&self, request: WriteRequest, _: &Settings) -> Result<Option<WriteJob>> {
        Err(Error::not_built(request.format))
    }

    fn commit(&self, job: &WriteJob, _: &[String]) -> Result<()> {
        Err(Error::not_built(&job.request.format))
    }

    fn abort(&self, _: &WriteJob) {}
}
