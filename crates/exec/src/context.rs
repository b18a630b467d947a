//! What the operators of one job share.

use std::sync::Arc;

use firesteel_plan::backend::{Cancel, Job};
use firesteel_plan::library::Task;
use firesteel_plan::profile::Profile;
use firesteel_plan::{Library, Result, Settings};

use crate::memory::Memory;

pub struct Context {
    pub library: Arc<dyn Library>,
    pub memory: Memory,
    pub threads: usize,
    pub batch_rows: usize,
    job: Job,
    /// Set when nobody wants the job's result any more.
    abandoned: Cancel,
}

/// Stops the job's remaining tasks when dropped.
pub struct Running(Cancel);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.request();
    }
}

impl Context {
    pub fn new(library: Arc<dyn Library>, memory: Memory, threads: usize, job: Job) -> Arc<Self> {
        let batch_rows = job.settings.batch_rows();
        Arc::new(Self { library, memory, threads, batch_rows, job, abandoned: Cancel::default() })
    }

    pub fn running(&self) -> Running {
        Running(self.abandoned.clone())
    }

    pub fn settings(&self) -> &Settings {
        &self.job.settings
    }

    pub fn profile(&self) -> Option<Arc<Profile>> {
        self.job.profile.clone()
    }

    pub fn task(&self, partition: usize) -> Task {
        Task { partition, ..self.job.task }
    }

    pub fn cancel(&self) -> &Cancel {
        &self.job.cancel
    }

    pub fn check_cancelled(&self) -> Result<()> {
        self.job.cancel.check()?;
        self.abandoned.check()
    }
}
