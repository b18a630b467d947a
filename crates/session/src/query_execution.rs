//! The stages of a query, and running the last of them.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use firesteel_optimizer::{ExplainMode, Optimizer, Stages, explain_profile};
use firesteel_plan::backend::{Batches, Job};
use firesteel_plan::library::Task;
use firesteel_plan::profile::Profile;
use firesteel_plan::sources::WriteJob;
use firesteel_plan::{Batch, DataType, Operator, PhysicalPlan, Plan, Result, Settings, Tree, Value};
use firesteel_syntax::{Query, Step};

use crate::SparkSession;

/// A query's four plans, each made when it is first asked for.
pub struct QueryExecution {
    pub(crate) session: SparkSession,
    parsed: Query,
    analyzed: OnceLock<Result<Plan>>,
    planned: OnceLock<Result<(Plan, PhysicalPlan)>>,
}

impl QueryExecution {
    pub(crate) fn new(session: &SparkSession, parsed: Query) -> Self {
        Self { session: session.clone(), parsed, analyzed: OnceLock::new(), planned: OnceLock::new() }
    }

    pub fn parsed(&self) -> &Query {
        &self.parsed
    }

    pub fn analyzed(&self) -> Result<&Plan> {
        self.analyzed.get_or_init(|| self.session.analyze(&self.parsed)).as_ref().map_err(Clone::clone)
    }

    pub fn optimized(&self) -> Result<&Plan> {
        Ok(&self.planned()?.0)
    }

    pub fn physical(&self) -> Result<&PhysicalPlan> {
        Ok(&self.planned()?.1)
    }

    pub fn explain(&self, mode: ExplainMode) -> Result<String> {
        // Spark reads the schemas of files and evaluates VALUES before it analyzes, and its parsed plans show that.
        let resolved = (mode == ExplainMode::Extended).then(|| self.with_resolved_leaves(&self.parsed));
        let shown = resolved.map(|parsed| Self::new(&self.session, parsed)).filter(|shown| shown.analyzed().is_ok());
        shown.as_ref().unwrap_or(self).describe(mode)
    }

    /// Runs the query, drops its rows, and shows what each operator did.
    pub fn profile(&self) -> Result<String> {
        let mut run = self.session.new_run();
        let (_, physical) = run.plan(&self.session.with_cached_parts(self.analyzed()?)?)?;
        let profile = Arc::new(Profile::new(&physical));
        run.profile = Some(profile.clone());
        run.start(&physical)?.try_for_each(|batch| batch.map(drop))?;
        Ok(explain_profile(&physical, &profile))
    }

    fn with_resolved_leaves(&self, query: &Query) -> Query {
        if let Step::Read(_) | Step::Values { .. } = query.step()
            && let Ok(plan) = self.session.analyze(query)
        {
            return Query::from(plan).with_plan_id(query.plan_id());
        }
        let Ok(query) = query.try_map_inputs::<Infallible>(&mut |input| Ok(self.with_resolved_leaves(input)));
        query
    }

    fn describe(&self, mode: ExplainMode) -> Result<String> {
        let parsed = if mode == ExplainMode::Extended { self.parsed.tree_string() } else { String::new() };
        let (analyzed, (optimized, physical)) = (self.analyzed()?, self.planned()?);
        self.session.new_run().optimizer().explain(mode, &Stages { parsed: &parsed, analyzed, optimized, physical })
    }

    fn planned(&self) -> Result<&(Plan, PhysicalPlan)> {
        let plan = || self.session.new_run().plan(&self.session.with_cached_parts_marked(self.analyzed()?)?);
        self.planned.get_or_init(plan).as_ref().map_err(Clone::clone)
    }
}

/// One run of a query. Each is planned afresh, so that it sees the files and the time of its own start.
pub(crate) struct Run<'a> {
    session: &'a SparkSession,
    settings: Settings,
    task: Task,
    profile: Option<Arc<Profile>>,
}

impl Run<'_> {
    pub fn optimizer(&self) -> Optimizer<'_> {
        let engine = self.session.engine();
        let mut optimizer =
            Optimizer::new(&*engine.library, &*engine.sources, &self.settings, self.task, engine.parallelism());
        optimizer.extra_rules = engine.rules.lock().clone();
        optimizer
    }

    /// The optimized and the physical plan.
    pub fn plan(&self, analyzed: &Plan) -> Result<(Plan, PhysicalPlan)> {
        let optimizer = self.optimizer();
        let optimized = optimizer.optimize(analyzed)?;
        let physical = optimizer.physical(&optimized)?;
        Ok((optimized, physical))
    }

    pub fn start(&self, plan: &PhysicalPlan) -> Result<Batches> {
        let cancel = self.session.cancel.clone();
        cancel.check()?;
        match &plan.operator {
            Operator::LocalTableScan(rows) => Ok(Box::new(std::iter::once(Ok(rows.data().clone())))),
            _ => self.session.engine().start_job(
                plan,
                &Job { settings: self.settings.clone(), task: self.task, cancel, profile: self.profile.clone() },
            ),
        }
    }
}

impl SparkSession {
    pub(crate) fn new_run(&self) -> Run<'_> {
        Run { session: self, settings: self.settings(), task: Task::now(), profile: None }
    }

    /// Plans an analyzed query and starts it.
    pub fn execute(&self, analyzed: &Plan) -> Result<Batches> {
        self.execute_uncached(&self.with_cached_parts(analyzed)?)
    }

    fn execute_uncached(&self, analyzed: &Plan) -> Result<Batches> {
        let run = self.new_run();
        run.start(&run.plan(analyzed)?.1)
    }

    /// All the rows of an analyzed query.
    pub fn collect(&self, analyzed: &Plan) -> Result<Batch> {
        self.collect_uncached(&self.with_cached_parts(analyzed)?)
    }

    pub(crate) fn collect_uncached(&self, analyzed: &Plan) -> Result<Batch> {
        Batch::concat(analyzed.output(), &self.execute_uncached(analyzed)?.collect::<Result<Vec<_>>>()?)
    }

    /// Runs the job of a write that has begun, and commits what every task wrote, or else nothing.
    pub fn write(&self, analyzed: &Plan, job: WriteJob) -> Result<()> {
        let (job, sources) = (Arc::new(job), &self.engine().sources);
        let written = self.write_tasks(analyzed, job.clone()).and_then(|messages| sources.commit(&job, &messages));
        self.engine().cache.refresh_path(&job.request.path);
        written.inspect_err(|_| sources.abort(&job))
    }

    /// Gives each task's commit message.
    pub(crate) fn write_tasks(&self, analyzed: &Plan, job: Arc<WriteJob>) -> Result<Vec<String>> {
        let run = self.new_run();
        let optimizer = run.optimizer();
        let (optimized, mut messages) = (optimizer.optimize(&self.with_cached_parts(analyzed)?)?, Vec::new());
        for batch in run.start(&optimizer.write(&optimized, job)?)? {
            let batch = batch?;
            let values = (0..batch.rows).map(|row| Value::from_array(&batch.columns[0], row, &DataType::STRING));
            messages.extend(values.filter_map(|value| value.as_str().map(str::to_owned)));
        }
        self.cancel.check()?;
        Ok(messages)
    }
}
