//! What names mean in a session: tables, views, functions and variables.

use std::path::Path;

use firesteel_plan::{Error, Plan, Result};
use firesteel_syntax::{Context, Parameters, Query, Statement, parse_statement};

use crate::SparkSession;

/// The names that every session of an engine sees.
pub struct SharedNames {}

impl SharedNames {
    pub fn open(_warehouse: &Path) -> Result<Self> {
        Ok(Self {})
    }
}

/// The names that only one session sees.
#[derive(Clone, Default)]
pub(crate) struct SessionNames {}

impl SparkSession {
    pub fn parse(&self, text: &str, parameters: &Parameters) -> Result<Statement> {
        parse_statement(text, Context { settings: &self.settings(), parameters: Some(parameters), identifier: None })
    }

    pub fn analyze(&self, _query: &Query) -> Result<Plan> {
        Err(Error::not_built("analysis"))
    }
}
