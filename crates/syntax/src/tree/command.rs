//! Statements that run at once instead of describing rows.

pub use firesteel_plan::catalog::SchemaMode;
use firesteel_plan::sources::{Options, SaveMode};
use firesteel_plan::{DataType, Field};

use super::{Ident, Name, Query, Statement, Term};

/// Keys and values in the order written.
pub type Properties = Vec<(String, String)>;

/// Partition columns with their values as text. `None` is a column named without a value.
pub type PartitionSpec = Vec<(Ident, Option<PartitionValue>)>;

/// `None` is NULL.
pub type PartitionValue = Option<String>;

#[derive(Clone, Debug)]
pub enum Command {
    Explain {
        mode: ExplainMode,
        statement: Statement,
    },

    /// `SET`, `SET -v`, `SET key` or `SET key=value`.
    Set {
        key: Option<String>,
        value: Option<String>,
    },
    Reset(Option<String>),
    SetTimeZone(Term),
    Use(Name),
    SetCatalog(Term),
    ShowCatalogs {
        pattern: Option<String>,
    },
    ShowCurrentDatabase,

    CreateDatabase(CreateDatabase),
    AlterDatabase {
        name: Name,
        change: DatabaseChange,
    },
    DropDatabase {
        name: Name,
        if_exists: bool,
        cascade: bool,
    },
    ShowDatabases {
        parent: Name,
        pattern: Option<String>,
    },
    DescribeDatabase {
        name: Name,
        extended: bool,
    },

    CreateTable(CreateTable),
    CreateTableLike {
        name: Name,
        source: Name,
        if_not_exists: bool,
        spec: TableSpec,
    },
    /// `is_view` if written as ALTER VIEW.
    AlterTable {
        name: Name,
        is_view: bool,
        change: TableChange,
    },
    DropTable {
        name: Name,
        if_exists: bool,
    },
    Truncate {
        name: Name,
        partition: PartitionSpec,
    },
    Repair {
        name: Name,
        add: bool,
        drop: bool,
    },
    Analyze {
        name: Name,
        partition: PartitionSpec,
        target: AnalyzeTarget,
    },
    AnalyzeTables {
        database: Name,
        no_scan: bool,
    },
    ShowTables {
        database: Name,
        pattern: Option<String>,
    },
    ShowTableExtended {
        database: Name,
        pattern: String,
        partition: PartitionSpec,
    },
    ShowProperties {
        name: Name,
        key: Option<String>,
    },
    ShowColumns {
        name: Name,
        database: Name,
    },
    ShowPartitions {
        name: Name,
        partition: PartitionSpec,
    },
    ShowCreateTable {
        name: Name,
        as_serde: bool,
    },
    DescribeTable {
        name: Name,
        extended: bool,
        partition: PartitionSpec,
        as_json: bool,
    },
    DescribeColumn {
        name: Name,
        extended: bool,
        column: Name,
    },
    DescribeQuery(Query),

    CreateView(CreateView),
    /// `CREATE TEMPORARY VIEW ... USING format`.
    CreateViewUsing {
        name: Name,
        kind: ViewKind,
        replace: bool,
        columns: Option<Vec<Field>>,
        spec: TableSpec,
    },
    DropView {
        name: Name,
        if_exists: bool,
    },
    ShowViews {
        database: Name,
        pattern: Option<String>,
    },

    /// One for each INSERT of a `FROM ... INSERT ... INSERT ...` statement.
    Insert(Vec<Insert>),
    /// `DataFrameWriter.save` and INSERT OVERWRITE DIRECTORY.
    Save(Save),
    /// `DataFrameWriter.saveAsTable`.
    SaveAsTable {
        name: Name,
        mode: SaveMode,
        spec: TableSpec,
        query: Query,
    },
    Delete {
        table: Name,
        alias: Option<Ident>,
        condition: Option<Term>,
    },
    Update {
        table: Name,
        alias: Option<Ident>,
        assignments: Vec<Assignment>,
        condition: Option<Term>,
    },
    Merge(Merge),

    /// With a query, the name becomes a temporary view of it.
    Cache {
        name: Name,
        lazy: bool,
        options: Properties,
        query: Option<Written<Query>>,
    },
    Uncache {
        name: Name,
        if_exists: bool,
    },
    ClearCache,
    RefreshTable(Name),
    RefreshFunction(Name),
    RefreshPath(String),

    CreateFunction(CreateFunction),
    /// `CREATE FUNCTION name AS 'class'`.
    CreateClassFunction {
        name: Name,
        temporary: bool,
        replace: bool,
        if_not_exists: bool,
        class: String,
    },
    DropFunction {
        name: Name,
        temporary: bool,
        if_exists: bool,
    },
    ShowFunctions {
        database: Name,
        user: bool,
        system: bool,
        pattern: Option<String>,
    },
    DescribeFunction {
        name: Name,
        extended: bool,
    },
    ShowCollations {
        pattern: Option<String>,
    },

    DeclareVariables(DeclareVariables),
    /// The query has a column for each name. A `DEFAULT` value is an attribute of that name.
    SetVariables {
        names: Vec<Name>,
        values: Query,
    },
    DropVariable {
        name: Name,
        if_exists: bool,
    },
    ExecuteImmediate {
        text: Term,
        into: Vec<Name>,
        arguments: Vec<Term>,
    },
}

/// A parsed piece together with its text, which is what the catalog stores.
#[derive(Clone, Debug)]
pub struct Written<T> {
    pub parsed: T,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Simple,
    Extended,
    Codegen,
    Cost,
    Formatted,
    /// Not in Spark.
    Rules,
    /// Not in Spark.
    Analyze,
}

#[derive(Clone, Debug, Default)]
pub struct CreateDatabase {
    pub name: Name,
    pub if_not_exists: bool,
    pub comment: Option<String>,
    pub location: Option<String>,
    pub collation: Option<String>,
    pub properties: Properties,
}

#[derive(Clone, Debug)]
pub enum DatabaseChange {
    SetProperties(Properties),
    UnsetProperties(Vec<String>),
    SetLocation(String),
    SetCollation(String),
    SetComment(Option<String>),
}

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ViewKind {
    #[default]
    Stored,
    Temporary,
    GlobalTemporary,
}

#[derive(Clone, Debug)]
pub struct CreateView {
    pub name: Name,
    pub kind: ViewKind,
    pub replace: bool,
    pub query: Query,
    /// Empty for the view of a DataFrame.
    pub clauses: ViewClauses,
}

/// What only SQL can say about a view.
#[derive(Clone, Debug, Default)]
pub struct ViewClauses {
    pub text: Option<String>,
    pub if_not_exists: bool,
    /// Names and comments.
    pub columns: Vec<(Ident, Option<String>)>,
    pub comment: Option<String>,
    pub collation: Option<String>,
    pub schema_mode: Option<SchemaMode>,
    pub properties: Properties,
}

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

#[derive(Clone, Debug)]
pub struct CreateFunction {
    pub name: Name,
    pub temporary: bool,
    pub replace: bool,
    pub if_not_exists: bool,
    pub parameters: Vec<ColumnDefinition>,
    pub returns: Returns,
    pub body: Written<FunctionBody>,
    pub comment: Option<String>,
    pub collation: Option<String>,
    pub deterministic: Option<bool>,
    /// `Some(true)` for READS SQL DATA, and `Some(false)` for CONTAINS SQL.
    pub reads_data: Option<bool>,
}

/// `None` leaves the type or the columns to the body.
#[derive(Clone, Debug)]
pub enum Returns {
    Scalar(Option<DataType>),
    Table(Option<Vec<ColumnDefinition>>),
}

#[derive(Clone, Debug)]
pub enum FunctionBody {
    Expression(Term),
    Query(Query),
}

#[derive(Clone, Debug)]
pub struct DeclareVariables {
    pub names: Vec<Name>,
    pub replace: bool,
    pub data_type: Option<DataType>,
    pub default: Option<Written<Term>>,
}
