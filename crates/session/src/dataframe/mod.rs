//! A query under construction, and the actions that run it.

use std::sync::Arc;

use firesteel_plan::backend::Batches;
use firesteel_plan::{Column, LocalRelation, Plan, Result};
use firesteel_syntax::Query;

use crate::{QueryExecution, SparkSession};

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
}
