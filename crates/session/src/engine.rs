//! What the sessions of one warehouse share.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use firesteel_optimizer::Rule;
use firesteel_plan::backend::{Backend, Batches, Job};
use firesteel_plan::sources::Sources;
use firesteel_plan::{Library, PhysicalPlan, Result, Settings};

use crate::cache::Cache;
use crate::environment::SharedNames;

pub struct Engine {
    pub library: Arc<dyn Library>,
    pub sources: Arc<dyn Sources>,
    backend: Arc<dyn Backend>,
    /// An absolute path. The folder is made when something is first stored in it.
    pub warehouse: PathBuf,
    /// What a new session starts with.
    pub(crate) settings: Settings,
    pub names: SharedNames,
    pub(crate) cache: Cache,
    pub(crate) rules: parking_lot::Mutex<Vec<Rule>>,
    jobs: AtomicU64,
    version: AtomicU64,
}

impl Engine {
    pub fn new(
        library: Arc<dyn Library>,
        sources: Arc<dyn Sources>,
        backend: Arc<dyn Backend>,
        warehouse: PathBuf,
    ) -> Result<Arc<Self>> {
        let names = SharedNames::open(&warehouse)?;
        let (settings, cache, rules, jobs, version) = Default::default();
        Ok(Arc::new(Self { library, sources, backend, warehouse, settings, names, cache, rules, jobs, version }))
    }

    /// Makes the optimizer run `rule` with its own, in every session.
    pub fn add_rule(&self, rule: Rule) {
        self.rules.lock().push(rule);
    }

    /// How many jobs have been given to the backend.
    pub fn jobs_started(&self) -> u64 {
        self.jobs.load(Ordering::Relaxed)
    }

    pub(crate) fn start_job(&self, plan: &PhysicalPlan, job: &Job) -> Result<Batches> {
        self.jobs.fetch_add(1, Ordering::Relaxed);
        self.backend.run(plan, job)
    }

    pub fn parallelism(&self) -> usize {
        self.backend.parallelism()
    }

    /// Changes whenever a name or a setting may have come to mean something else, which makes analyzed plans stale.
    pub fn version(&self) -> u64 {
        self.version.load(Ordering::Acquire)
    }

    pub(crate) fn note_change(&self) {
        self.version.fetch_add(1, Ordering::AcqRel);
    }
}
