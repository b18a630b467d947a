//! What the analyzer asks of the session: the meaning of every name that a query does not define itself.

use std::sync::Arc;

pub use firesteel_plan::catalog::SchemaMode;
use firesteel_plan::python::PythonFunction;
use firesteel_plan::sources::{FileRelation, ReadRequest};
use firesteel_plan::{Batch, Collation, DataType, Expr, Field, Plan, Result, Settings};
use firesteel_syntax::{Ident, Name};

pub trait Environment {
    /// The table or view with this name, or `None` if there is none. Paths such as ``parquet.`/data` `` are tried
    /// by the analyzer afterwards.
    fn relation(&self, name: &[Ident], origin: &Origin) -> Result<Option<Relation>>;

    fn read(&self, request: ReadRequest, settings: &Settings) -> Result<FileRelation>;

    /// The value, as a literal, of the session or script variable with exactly this name.
    fn variable(&self, name: &[Ident], origin: &Origin) -> Result<Option<Expr>>;

    /// The user's function with this name. An unqualified name is looked for among the built-in functions first.
    fn function(&self, name: &[Ident], origin: &Origin) -> Result<Option<Routine>>;

    fn current_catalog(&self) -> String;

    fn current_database(&self) -> String;

    fn current_user(&self) -> String;

    /// Runs a query and gathers its rows, for the values of a DataFrame's `pivot`.
    fn collect(&self, plan: &Plan) -> Result<Batch>;
}

/// Where a name was written: in the statement itself, or in the stored text of a view or function.
#[derive(Clone)]
pub struct Origin {
    pub settings: Settings,
    /// The database of unqualified names.
    pub database: String,
    /// False within a permanent view or function, which sees no temporary views, functions or variables.
    pub sees_temporary: bool,
    /// How many views and functions enclose the name. Zero in the statement itself.
    pub depth: usize,
}

pub enum Relation {
    /// The fields of `files` may have CHAR and VARCHAR types.
    Table {
        name: Name,
        files: Arc<FileRelation>,
    },
    View(View),
    /// A temporary view made from a DataFrame. The analyzer gives each use fresh ids.
    Plan {
        name: Name,
        plan: Plan,
    },
}

/// The text of a view or function, with what was captured when it was made.
#[derive(Clone)]
pub struct Definition {
    /// Fully qualified, as in `spark_catalog.db.v`, `global_temp.v` or just `v`.
    pub name: Name,
    pub text: String,
    /// The settings to analyze the text under: the session's, overridden by the captured ones.
    pub settings: Settings,
    pub database: String,
    pub is_temporary: bool,
    /// The collation of string literals in the text, if it is not the default.
    pub collation: Option<Collation>,
}

#[derive(Clone)]
pub struct View {
    pub definition: Definition,
    /// The recorded schema.
    pub fields: Vec<Field>,
    /// For each field, the name that its column had in the query's output.
    pub query_columns: Vec<String>,
    pub schema_mode: SchemaMode,
}

#[derive(Clone)]
pub enum Routine {
    Sql(Arc<SqlFunction>),
    Python(Arc<PythonFunction>),
}

#[derive(Clone)]
pub struct SqlFunction {
    /// The text is what follows RETURN: a query, or for a scalar function also an expression.
    pub definition: Definition,
    pub params: Vec<SqlParam>,
    pub returns: Returns,
}

#[derive(Clone)]
pub struct SqlParam {
    pub field: Field,
    /// The text of the DEFAULT expression.
    pub default: Option<String>,
}

/// The declared result. It is `None` only while a function is being created, to have it inferred.
#[derive(Clone)]
pub enum Returns {
    Scalar(Option<DataType>),
    Table(Option<Vec<Field>>),
}
