//! Turns a resolved plan into the physical plan that runs: rewrite rules, estimates, join order and strategies.
//!
//! It knows functions only through [`firesteel_plan::Library`] and files only through
//! [`firesteel_plan::sources::Sources`], and nothing of SQL text or of how an operator works.

mod aggregates;
mod batches;
mod driver;
mod estimate;
mod explain;
mod files;
mod join_order;
mod physical;
mod plans;
mod predicates;
mod rules;
mod subquery;
mod trace;
mod validate;

use std::cell::Cell;
use std::sync::Arc;

pub use batches::rule_names;
pub use driver::{Rewrite, Rule};
pub use explain::{ExplainMode, Stages, explain_profile};
use firesteel_plan::library::Task;
use firesteel_plan::sources::{Sources, WriteJob};
use firesteel_plan::{Expr, Library, PhysicalPlan, Plan, Result, Settings};

/// Plans one run of one query. It remembers the files that it has listed, so make a new one for the next run.
pub struct Optimizer<'a> {
    pub library: &'a dyn Library,
    pub sources: &'a dyn Sources,
    pub settings: &'a Settings,
    pub task: Task,
    /// How many tasks can run at once.
    pub parallelism: usize,
    /// The user's own rules. They run to a fixed point together with the built-in operator rules.
    pub extra_rules: Vec<Rule>,
    files: files::Cache,
    estimates: estimate::Cache,
    trace: trace::Trace,
    /// Whether some constant could not be folded because it fails.
    saw_failing_constant: Cell<bool>,
}

impl<'a> Optimizer<'a> {
    pub fn new(
        library: &'a dyn Library,
        sources: &'a dyn Sources,
        settings: &'a Settings,
        task: Task,
        parallelism: usize,
    ) -> Self {
        Self {
            library,
            sources,
            settings,
            task,
            parallelism: parallelism.max(1),
            extra_rules: Vec::new(),
            files: files::Cache::default(),
            estimates: estimate::Cache::default(),
            trace: trace::Trace::default(),
            saw_failing_constant: Cell::new(false),
        }
    }

    /// An equivalent plan, whose output columns correspond by position.
    pub fn optimize(&self, analyzed: &Plan) -> Result<Plan> {
        batches::run_all(analyzed, self)
    }

    /// Chooses operators for the result of [`Self::optimize`].
    pub fn physical(&self, optimized: &Plan) -> Result<PhysicalPlan> {
        physical::plan_query(optimized, self)
    }

    /// Like [`Self::physical`], under a `WriteFiles` that gives one commit message for each task.
    pub fn write(&self, optimized: &Plan, job: Arc<WriteJob>) -> Result<PhysicalPlan> {
        Ok(physical::plan_write(self.physical(optimized)?, job))
    }

    /// Binds a built-in function.
    pub fn call(&self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        self.library.call(name, args, self.settings)
    }

    /// The literal that a constant expression evaluates to.
    pub fn fold(&self, constant: &Expr) -> Result<Expr> {
        Ok(Expr::literal(self.library.evaluate(constant, self.task)?, constant.data_type().clone()))
    }
}
