//! The commands that change rows.

use firesteel_plan::sources::{Options, SaveMode};

use super::{PartitionSpec, TableSpec};
use crate::{Ident, Name, Query, Term};

#[derive(Clone, Debug)]
pub struct Insert {
    pub table: Name,
    pub query: Query,
    pub overwrite: bool,
    pub by_name: bool,
    pub columns: Vec<Ident>,
    pub partition: PartitionSpec,
    pub if_partition_not_exists: bool,
    pub replace_where: Option<Term>,
    pub options: Options,
}

impl Insert {
    /// Matches columns by position, as `DataFrameWriter.insertInto` does.
    pub fn new(table: Name, query: Query, overwrite: bool) -> Self {
        Self {
            table,
            query,
            overwrite,
            by_name: false,
            columns: Vec::new(),
            partition: Vec::new(),
            if_partition_not_exists: false,
            replace_where: None,
            options: Options::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Save {
    pub query: Query,
    pub mode: SaveMode,
    /// The path is its `location`, or else its `path` option.
    pub spec: TableSpec,
}

pub type Assignment = (Name, Term);

#[derive(Clone, Debug)]
pub struct Merge {
    pub table: Name,
    pub alias: Option<Ident>,
    pub source: Query,
    pub condition: Term,
    pub clauses: Vec<MergeClause>,
    pub evolves_schema: bool,
}

#[derive(Clone, Debug)]
pub struct MergeClause {
    pub case: MergeCase,
    pub condition: Option<Term>,
    pub action: MergeAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MergeCase {
    Matched,
    NotMatched,
    NotMatchedBySource,
}

/// Assignments of `None` stand for `*`.
#[derive(Clone, Debug)]
pub enum MergeAction {
    Delete,
    Update(Option<Vec<Assignment>>),
    Insert(Option<Vec<Assignment>>),
}
