use firesteel_plan::sources::WriteJob;
use firesteel_plan::{Batch, Error, Result};

/// Writes one partition's rows into the job's staging folder.
pub struct TaskWriter(WriteJob);

impl TaskWriter {
    pub fn new(job: &WriteJob, _partition: usize) -> Result<Self> {
        Ok(Self(job.clone()))
    }

    pub fn write(&mut self, _: &Batch) -> Result<()> {
        Err(Error::not_built(&self.0.request.format))
    }

    /// Closes and syncs the files, and returns the commit message.
    pub fn finish(self) -> Result<String> {
        Err(Error::not_built(&self.0.request.format))
    }
}
