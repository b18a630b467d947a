//! What names mean in a session: tables, views, functions and variables.

mod lookup;
mod objects;
mod stored_text;
mod variables;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use firesteel_analyzer::Analyzer;
use firesteel_catalog::SqliteCatalog;
use firesteel_plan::catalog::{Catalog, SqlRoutine};
use firesteel_plan::expr::Features;
use firesteel_plan::library::Task;
use firesteel_plan::python::PythonFunction;
use firesteel_plan::{Error, Expr, Node, Plan, Result, Settings, Value};
use firesteel_syntax::{Context, Parameters, Query, Statement, Step, Term, parse_statement};
pub(crate) use lookup::{Uses, current_user, sql_function};
pub(crate) use objects::{
    CATALOG, DEFAULT_DATABASE, Entry, GLOBAL_TEMP, QualifiedName, lower_keys, not_found, session_name,
};
use parking_lot::RwLock;
use regex::Regex;
pub(crate) use variables::{Locals, Slot, Variable};

use crate::SparkSession;

/// The names that every session of an engine sees.
pub struct SharedNames {
    catalog: Box<dyn Catalog>,
    pub(crate) global_views: RwLock<BTreeMap<String, Entry>>,
}

impl SharedNames {
    pub fn open(warehouse: &Path) -> Result<Self> {
        Ok(Self { catalog: Box::new(SqliteCatalog::new(warehouse)), global_views: RwLock::default() })
    }
}

/// The names that only one session sees. Keys are in lower case, unless the session is case-sensitive.
#[derive(Clone, Default)]
pub(crate) struct SessionNames {
    /// `None` for `default`.
    pub database: Option<String>,
    pub views: BTreeMap<String, Entry>,
    pub functions: BTreeMap<String, TemporaryFunction>,
    pub variables: BTreeMap<String, Variable>,
}

#[derive(Clone)]
pub(crate) enum TemporaryFunction {
    Sql(Arc<SqlRoutine>),
    Python(Arc<PythonFunction>),
}

impl SparkSession {
    pub fn parse(&self, text: &str, parameters: &Parameters) -> Result<Statement> {
        let (settings, identifier) = (self.settings(), |term: &Term| self.identifier(term));
        let context = Context { settings: &settings, parameters: Some(parameters), identifier: Some(&identifier) };
        if text.contains("${") && settings.flag("spark.sql.variable.substitute", true) {
            return parse_statement(&self.substitute(text)?, context);
        }
        parse_statement(text, context)
    }

    /// Makes each VALUES of literals a LocalRelation, which is how Spark's parsed plan shows it.
    pub(crate) fn with_inline_tables(&self, query: &Query) -> Result<Query> {
        match query.step() {
            Step::Values { rows, .. } if rows.iter().flatten().all(|value| value.as_literal().is_some()) => {
                Ok(self.analyze(query)?.into())
            }
            _ => query.try_map_inputs(&mut |input| self.with_inline_tables(input)),
        }
    }

    /// Replaces each `${key}` with the value of that setting.
    fn substitute(&self, text: &str) -> Result<String> {
        static REFERENCE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{(?:(\w+?):)?(\S+?)\}").expect("the pattern is valid"));
        if REFERENCE
            .captures_iter(text)
            .any(|found| found.get(1).is_some_and(|source| matches!(source.as_str(), "env" | "system")))
        {
            return Err(Error::not_built("${env:...} and ${system:...}"));
        }
        let value = |found: &regex::Captures| match found.get(1).map(|source| source.as_str()) {
            None | Some("spark" | "sparkconf" | "hivevar" | "hiveconf") => self.conf(&found[2]).unwrap_or_default(),
            _ => found[0].to_owned(),
        };
        Ok(REFERENCE.replace_all(text, value).into_owned())
    }

    pub(crate) fn identifier(&self, term: &Term) -> Result<String> {
        Ok(self.with_analyzer(|analyzer| analyzer.identifier(term))?.0)
    }

    pub fn analyze(&self, query: &Query) -> Result<Plan> {
        let (memo, lookup) = (self.memo(), lookup::Lookup { session: self, uses: Default::default() });
        Analyzer::new(&*self.engine().library, &lookup, &self.settings()).with_memo(&memo).query(query)
    }

    /// Resolves an expression that reads no column.
    pub(crate) fn resolve(&self, term: &Term) -> Result<Expr> {
        Ok(self.with_analyzer(|analyzer| analyzer.expr(term, &[]))?.0)
    }

    /// The value of an expression that reads no column.
    pub(crate) fn evaluate(&self, expr: &Expr) -> Result<Value> {
        if !expr.has(Features::SUBQUERY | Features::PYTHON) {
            return self.engine().library.evaluate(expr, Task::now());
        }
        let plan = Plan::leaf(Node::OneRow).project(vec![expr.alias("value")]);
        Ok(self.collect(&plan)?.row(plan.output(), 0).swap_remove(0))
    }

    /// Gives the result of `work`, and what it looked up.
    pub(crate) fn with_analyzer<T>(&self, work: impl FnOnce(&mut Analyzer) -> Result<T>) -> Result<(T, Uses)> {
        self.analyze_under(&self.settings(), work)
    }

    pub(crate) fn analyze_under<T>(
        &self,
        settings: &Settings,
        work: impl FnOnce(&mut Analyzer) -> Result<T>,
    ) -> Result<(T, Uses)> {
        let lookup = lookup::Lookup { session: self, uses: Default::default() };
        let result = work(&mut Analyzer::new(&*self.engine().library, &lookup, settings))?;
        Ok((result, lookup.uses.into_inner()))
    }

    pub fn register_python_function(&self, name: &str, function: Arc<PythonFunction>) {
        self.state.names.write().functions.insert(name.to_lowercase(), TemporaryFunction::Python(function));
        self.engine().note_change();
    }

    pub(crate) fn store(&self) -> &(dyn Catalog + 'static) {
        &*self.engine().names.catalog
    }
}
