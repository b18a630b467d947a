//! A query under construction, and the actions that run it.

mod joins;
mod missing;
mod reader;
mod reshape;
mod schema;
mod show;
mod statistics;
mod transform;

use std::sync::Arc;

use firesteel_plan::backend::Batches;
use firesteel_plan::{Column, LocalRelation, Node, Plan, Result, Tree, Value};
use firesteel_syntax::{Query, Term};
pub use joins::{AsOfJoin, NearestJoin};
pub use reader::Reader;
pub(crate) use schema::schema_tree;
pub use schema::{attribute_name, schema_ddl};
pub use show::Show;
pub use transform::GroupedData;

use crate::{ExplainMode, QueryExecution, SparkSession};

/// Transformations only build a plan. Its errors show at the first action or look at its schema.
#[derive(Clone)]
pub struct DataFrame(Arc<QueryExecution>);

impl DataFrame {
    pub(crate) fn new(session: &SparkSession, query: Query) -> Self {
        Self(Arc::new(QueryExecution::new(session, query)))
    }

    pub fn session(&self) -> &SparkSession {
        &self.0.session
    }

    pub fn query_execution(&self) -> &QueryExecution {
        &self.0
    }

    /// The unresolved plan.
    pub fn query(&self) -> Query {
        self.0.parsed().clone()
    }

    pub fn analyzed(&self) -> Result<&Plan> {
        self.0.analyzed()
    }

    /// Analyzes it now.
    pub fn checked(self) -> Result<Self> {
        self.analyzed()?;
        Ok(self)
    }

    pub fn schema(&self) -> Result<&[Column]> {
        Ok(self.analyzed()?.output())
    }

    /// Runs the query, and gives its rows as they are made.
    pub fn batches(&self) -> Result<Batches> {
        self.session().execute(self.analyzed()?)
    }

    pub fn collect(&self) -> Result<LocalRelation> {
        Ok(LocalRelation::new(self.schema()?.to_vec(), self.session().collect(self.analyzed()?)?))
    }

    /// Computes the rows now, and gives a plan that only holds them.
    pub fn checkpoint(&self) -> Result<Plan> {
        let mut rows = self.collect()?;
        rows.is_cached = true;
        Ok(rows.into())
    }

    /// The first `rows` rows.
    pub fn take(&self, rows: usize) -> Result<LocalRelation> {
        self.limit(rows).collect()
    }

    pub fn count(&self) -> Result<i64> {
        let counted = self.group_by([]).agg([Term::call("count", vec![Term::literal(1)])]).collect()?;
        Ok(counted.rows().flatten().next().as_ref().and_then(Value::as_i64).unwrap_or(0))
    }

    /// Prints the physical plan, or with [`ExplainMode::Extended`] all four.
    pub fn explain(&self, mode: ExplainMode) -> Result<()> {
        println!("{}", self.0.explain(mode)?);
        Ok(())
    }

    /// Whether it holds its own rows, so that collecting them starts no job.
    pub fn is_local(&self) -> Result<bool> {
        Ok(matches!(self.analyzed()?.node(), Node::Local(rows) if !rows.is_cached))
    }

    pub fn is_streaming(&self) -> Result<bool> {
        Ok(self.analyzed()?.walk().iter().any(|plan| matches!(plan.node(), Node::Local(rows) if rows.is_streaming)))
    }

    /// The URLs of the files that it would read.
    pub fn input_files(&self) -> Result<Vec<String>> {
        let (sources, settings) = (&self.session().engine().sources, self.session().settings());
        let mut files = std::collections::BTreeSet::new();
        for plan in self.analyzed()?.walk() {
            if let Node::Relation { relation, .. } = plan.node() {
                files.extend(
                    sources.splits(relation, &settings)?.iter().map(|split| format!("file://{}", split.file.path)),
                );
            }
        }
        Ok(files.into_iter().collect())
    }
}
