//! Statements that run at once instead of describing rows.

mod table;
mod write;

pub use firesteel_plan::catalog::SchemaMode;
use firesteel_plan::sources::SaveMode;
use firesteel_plan::{DataType, Field};
pub use table::{
    AnalyzeTarget, Buckets, ColumnAction, ColumnChange, ColumnDefinition, CreateTable, NewColumn, TableChange,
    TableSpec,
};
pub use write::{Assignment, Insert, Merge, MergeAction, MergeCase, MergeClause, Save};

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
