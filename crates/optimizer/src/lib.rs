//! Turns a resolved plan into the physical plan that runs: rewrite rules, estimates, join order and strategies.
//!
//! It knows functions only through [`firesteel_plan::Library`] and files only through
//! [`firesteel_plan::sources::Sources`], and nothing of SQL text or of how an operator works.

mod explain;

use std::sync::Arc;

pub use explain::{ExplainMode, Stages};
use firesteel_plan::library::Task;
use firesteel_plan::sources::{Sources, WriteJob};
use firesteel_plan::{Error, Library, PhysicalPlan, Plan, Result, Settings};

/// Plans one run of one query. It remembers the files that it has listed, so make a new one for the next run.
pub struct Optimizer<'a> {
    pub library: &'a dyn Library,
    pub sources: &'a dyn Sources,
    pub settings: &'a Settings,
    pub task: Task,
    /// How many tasks can run at once.
    pub parallelism: usize,
}

impl<'a> Optimizer<'a> {
    pub fn new(
        library: &'a dyn Library,
        sources: &'a dyn Sources,
        settings: &'a Settings,
        task: Task,
        parallelism: usize,
    ) -> Self {
        Self { library, sources, settings, task, parallelism }
    }

    /// An equivalent plan with the same output columns.
    pub fn optimize(&self, analyzed: &Plan) -> Result<Plan> {
        Ok(analyzed.clone())
    }

    /// Chooses operators for the result of [`Self::optimize`].
    pub fn physical(&self, _optimized: &Plan) -> Result<PhysicalPlan> {
        Err(Error::not_built("physical planning"))
    }

    /// Like [`Self::physical`], under a `WriteFiles` that gives one commit message for each task.
    pub fn write(&self, optimized: &Plan, _job: Arc<WriteJob>) -> Result<PhysicalPlan> {
        self.physical(optimized)
    }
}
