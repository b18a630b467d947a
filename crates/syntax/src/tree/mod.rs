//! The unresolved tree: [`Term`]s (expressions), [`Query`]s (plans), [`Command`]s and scripts.

pub mod command;
mod operators;
mod query;
pub mod script;
mod term;

use std::sync::Arc;

pub use command::Command;
pub use query::{Cte, Generate, JoinCriteria, Pivot, Query, ResolvedPlan, Sample, Step, Unpivot, UnpivotColumns};
pub use term::{Alias, Bound, CallParts, Frame, FunctionCall, Grouping, Kind, Star, TableArgument, Term, Window};

/// One part of a name, without its quotes.
pub type Ident = Arc<str>;

/// The parts of a dotted name.
pub type Name = Vec<Ident>;

#[derive(Clone, Debug)]
pub enum Statement {
    Query(Query),
    Command(Box<Command>),
    Script(script::Block),
}

impl From<Command> for Statement {
    fn from(command: Command) -> Self {
        Self::Command(Box::new(command))
    }
}
