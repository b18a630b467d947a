//! The entry point: statements in, DataFrames out.

use std::sync::Arc;

use firesteel_analyzer::Memo;
use firesteel_plan::backend::Cancel;
use firesteel_plan::{LocalRelation, Plan, Result, Settings};
use firesteel_syntax::{Parameters, Query, Statement};
use parking_lot::{Mutex, RwLock};

use crate::environment::{Locals, SessionNames};
use crate::{DataFrame, Engine, commands};

/// A handle on a session's settings and temporary names. Clones share them.
#[derive(Clone)]
pub struct SparkSession {
    pub(crate) state: Arc<State>,
    pub(crate) cancel: Cancel,
    /// The variables of the script that this handle runs.
    pub(crate) locals: Option<Arc<Locals>>,
    /// How many EXECUTE IMMEDIATEs enclose the statements that this handle runs.
    pub(crate) dynamic_depth: usize,
}

pub(crate) struct State {
    engine: Arc<Engine>,
    pub settings: RwLock<Settings>,
    pub names: RwLock<SessionNames>,
    /// With the engine's version for which it holds.
    memo: Mutex<(u64, Arc<Memo>)>,
}

impl SparkSession {
    pub fn new(engine: Arc<Engine>) -> Self {
        let settings = engine.settings.clone();
        Self::with_state(engine, settings, SessionNames::default())
    }

    fn with_state(engine: Arc<Engine>, settings: Settings, names: SessionNames) -> Self {
        let state = State { engine, settings: settings.into(), names: names.into(), memo: Mutex::default() };
        Self { state: Arc::new(state), cancel: Cancel::default(), locals: None, dynamic_depth: 0 }
    }

    /// A separate session that starts with this one's settings and temporary names.
    pub fn fork(&self) -> Self {
        Self::with_state(self.engine().clone(), self.settings(), self.state.names.read().clone())
    }

    /// A handle on the same session, whose work stops when `cancel` is requested.
    pub fn cancelled_by(&self, cancel: Cancel) -> Self {
        Self { cancel, ..self.clone() }
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.state.engine
    }

    pub(crate) fn memo(&self) -> Arc<Memo> {
        let (version, mut memo) = (self.engine().version(), self.state.memo.lock());
        if memo.0 != version {
            *memo = (version, Arc::default());
        }
        memo.1.clone()
    }

    /// Frees what is kept so that a plan with a plan id is analyzed only once.
    pub fn forget_analyzed_plans(&self) {
        self.state.memo.lock().1.clear();
    }

    /// Analyzes a query, which runs at each action; or runs a command now, once, and gives its result.
    pub fn sql(&self, text: &str) -> Result<DataFrame> {
        self.sql_with(text, &Parameters::default())
    }

    /// Like [`Self::sql`], with values for `:name` or `?` markers.
    pub fn sql_with(&self, text: &str, parameters: &Parameters) -> Result<DataFrame> {
        let frame = self.parse(text, parameters).and_then(|statement| match statement {
            Statement::Query(query) => self.frame(self.with_inline_tables(&query)?).checked(),
            command => Ok(self.create_data_frame(self.run(&command)?)),
        });
        frame.map_err(|error| error.in_sql(text))
    }

    /// Runs any statement now and gives its rows.
    pub fn run(&self, statement: &Statement) -> Result<LocalRelation> {
        if let Statement::Query(query) = statement {
            return self.frame(query.clone()).collect();
        }
        let result = commands::run(self, statement);
        self.engine().note_change();
        result
    }

    pub fn create_data_frame(&self, rows: LocalRelation) -> DataFrame {
        self.frame(Plan::from(rows).into())
    }

    /// The DataFrame of an unresolved plan.
    pub fn frame(&self, query: Query) -> DataFrame {
        DataFrame::new(self, query)
    }
}
