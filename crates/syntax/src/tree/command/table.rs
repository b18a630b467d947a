//! What commands say about tables and their columns.

use firesteel_plan::{DataType, Field};

use super::{PartitionSpec, Properties, SchemaMode, Written};
use crate::{Ident, Name, Query, Term};

#[derive(Clone, Debug)]
pub struct ColumnDefinition {
    /// With the comment, if any, in its metadata.
    pub field: Field,
    pub default: Option<Written<Term>>,
    /// GENERATED ALWAYS AS, or an identity column.
    pub is_generated: bool,
    /// Whether a STRING in the type was written without COLLATE, and so takes the table's default collation.
    pub inherits_collation: bool,
}

impl From<Field> for ColumnDefinition {
    fn from(field: Field) -> Self {
        Self { field, default: None, is_generated: false, inherits_collation: false }
    }
}

/// The clauses that say how a table is stored.
#[derive(Clone, Debug, Default)]
pub struct TableSpec {
    pub format: Option<String>,
    pub options: Properties,
    pub partition_by: Vec<Ident>,
    pub buckets: Option<Buckets>,
    pub cluster_by: Vec<Name>,
    pub location: Option<String>,
    pub comment: Option<String>,
    pub collation: Option<String>,
    pub properties: Properties,
}

#[derive(Clone, Debug)]
pub struct Buckets {
    pub count: i32,
    pub columns: Vec<Ident>,
    pub sorted_by: Vec<Ident>,
}

#[derive(Clone, Debug, Default)]
pub struct CreateTable {
    pub name: Name,
    pub if_not_exists: bool,
    /// `Some(true)` for CREATE OR REPLACE, and `Some(false)` for REPLACE.
    pub replace: Option<bool>,
    pub external: bool,
    pub has_constraints: bool,
    pub columns: Vec<ColumnDefinition>,
    pub spec: TableSpec,
    pub query: Option<Query>,
}

#[derive(Clone, Debug)]
pub enum TableChange {
    Rename(Name),
    SetProperties(Properties),
    UnsetProperties {
        keys: Vec<String>,
        if_exists: bool,
    },
    SetComment(Option<String>),
    SetCollation(String),
    SetLocation {
        partition: PartitionSpec,
        location: String,
    },
    SetSerde {
        partition: PartitionSpec,
        class: Option<String>,
        properties: Properties,
    },
    ClusterBy(Vec<Name>),
    AddColumns(Vec<NewColumn>),
    AlterColumns(Vec<ColumnChange>),
    /// Hive's `CHANGE COLUMN old new type`.
    ChangeColumn {
        name: Name,
        to: ColumnDefinition,
    },
    RenameColumn {
        name: Name,
        to: Ident,
    },
    DropColumns {
        names: Vec<Name>,
        if_exists: bool,
    },
    ReplaceColumns(Vec<NewColumn>),
    /// ADD or DROP CONSTRAINT.
    Constraint,
    /// Each with its location, if one is given.
    AddPartitions {
        partitions: Vec<(PartitionSpec, Option<String>)>,
        if_not_exists: bool,
    },
    DropPartitions {
        partitions: Vec<PartitionSpec>,
        if_exists: bool,
    },
    RenamePartition {
        from: PartitionSpec,
        to: PartitionSpec,
    },
    RecoverPartitions,
    SetQuery(Written<Query>),
    SetSchemaMode(SchemaMode),
}

#[derive(Clone, Debug)]
pub struct NewColumn {
    /// The struct that gets the field. Empty for a column.
    pub parent: Name,
    pub definition: ColumnDefinition,
    /// FIRST or AFTER.
    pub is_positioned: bool,
}

#[derive(Clone, Debug)]
pub struct ColumnChange {
    pub name: Name,
    pub action: ColumnAction,
}

#[derive(Clone, Debug)]
pub enum ColumnAction {
    SetType(DataType),
    SetComment(String),
    SetNullable(bool),
    SetDefault(Option<Written<Term>>),
    /// FIRST or AFTER.
    Move,
}

#[derive(Clone, Debug)]
pub enum AnalyzeTarget {
    Table { no_scan: bool },
    Columns(Vec<Ident>),
    AllColumns,
}
