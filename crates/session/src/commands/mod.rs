//! Statements that run at once, on the driver.

use firesteel_plan::{Error, LocalRelation, Result};
use firesteel_syntax::Statement;

use crate::SparkSession;

/// Runs a command or a script.
pub(crate) fn run(_session: &SparkSession, _statement: &Statement) -> Result<LocalRelation> {
    Err(Error::not_built("commands"))
}
