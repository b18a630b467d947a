//! Statements that run at once, on the driver.

mod alter;
mod analyze;
mod cache;
mod columns;
mod create;
mod database;
mod describe;
mod details;
mod drop;
mod explain;
mod function;
mod insert;
mod partitions;
mod settings;
mod show;
mod show_create;
mod variable;
mod view;
mod write;

pub(crate) use columns::{comment_of, declared_type, default_text};
pub(crate) use details::type_name;
use firesteel_plan::catalog::Table;
use firesteel_plan::{Error, ErrorClass, LocalRelation, Result, error};
use firesteel_syntax::{Command, Ident, Statement};
pub(crate) use function::{FunctionKind, ListedFunction};
pub(crate) use show::name_filter;
pub(crate) use view::viewed_schema_mode;

use crate::environment::QualifiedName;
use crate::{SparkSession, scripting};

/// Runs a command or a script.
pub(crate) fn run(session: &SparkSession, statement: &Statement) -> Result<LocalRelation> {
    match statement {
        Statement::Query(_) => session.run(statement),
        Statement::Command(command) => report(session, command),
        Statement::Script(script) => scripting::run(session, script),
    }
}

pub(crate) fn no_rows() -> LocalRelation {
    LocalRelation::empty(Vec::new())
}

/// Runs the commands that give rows, and passes on the others.
fn report(session: &SparkSession, command: &Command) -> Result<LocalRelation> {
    match command {
        Command::Explain { mode, statement } => explain::explain(session, *mode, statement),
        Command::Set { key, value } => settings::set(session, key.as_deref(), value.as_deref()),
        Command::SetTimeZone(zone) => settings::set_time_zone(session, zone),
        Command::ShowCatalogs { pattern } => show::catalogs(pattern.as_deref()),
        Command::ShowCurrentDatabase => show::current_database(session),
        Command::ShowDatabases { parent, pattern } => show::databases(session, parent, pattern.as_deref()),
        Command::ShowTables { database, pattern } => show::tables(session, database, pattern.as_deref(), false),
        Command::ShowViews { database, pattern } => show::tables(session, database, pattern.as_deref(), true),
        Command::ShowTableExtended { database, pattern, partition } => {
            show::extended(session, database, pattern, partition)
        }
        Command::ShowProperties { name, key } => show::properties(session, name, key.as_deref()),
        Command::ShowColumns { name, database } => show::columns(session, name, database),
        Command::ShowPartitions { name, partition } => partitions::show(session, name, partition),
        Command::ShowCreateTable { name, as_serde } => show_create::show(session, name, *as_serde),
        Command::ShowCollations { pattern } => show::collations(pattern.as_deref()),
        Command::ShowFunctions { database, user, system, pattern } => {
            function::show(session, database, *user, *system, pattern.as_deref())
        }
        Command::DescribeDatabase { name, extended } => database::describe(session, name, *extended),
        Command::DescribeTable { name, partition, as_json: true, .. } => describe::json(session, name, partition),
        Command::DescribeTable { name, extended, partition, .. } => {
            describe::table(session, name, *extended, partition)
        }
        Command::DescribeColumn { name, extended, column } => describe::column(session, name, *extended, column),
        Command::DescribeQuery(query) => describe::query(session, query),
        Command::DescribeFunction { name, extended } => function::describe(session, name, *extended),
        Command::ExecuteImmediate { text, into, arguments } => variable::execute(session, text, into, arguments),
        _ => change(session, command).map(|()| no_rows()),
    }
}

fn change(session: &SparkSession, command: &Command) -> Result<()> {
    match command {
        Command::Reset(key) => settings::reset(session, key.as_deref()),
        Command::Use(name) => database::use_database(session, name),
        Command::SetCatalog(name) => database::set_catalog(session, name),
        Command::CreateDatabase(create) => database::create(session, create),
        Command::AlterDatabase { name, change } => database::alter(session, name, change),
        Command::DropDatabase { name, if_exists, cascade } => drop::database(session, name, *if_exists, *cascade),
        Command::CreateTable(create) => create::table(session, create),
        Command::CreateTableLike { name, source, if_not_exists, spec } => {
            create::like(session, name, source, *if_not_exists, spec)
        }
        Command::AlterTable { name, is_view, change } => alter::alter(session, name, *is_view, change),
        Command::DropTable { name, if_exists } => drop::table(session, name, *if_exists, false),
        Command::DropView { name, if_exists } => drop::table(session, name, *if_exists, true),
        Command::Truncate { name, partition } => partitions::truncate(session, name, partition),
        Command::Repair { name, .. } => partitions::repair(session, name, "MSCK REPAIR TABLE"),
        Command::Analyze { name, partition, target } => analyze::table(session, name, partition, target),
        Command::AnalyzeTables { database, no_scan } => analyze::database(session, database, *no_scan),
        Command::CreateView(create) => view::create(session, create),
        Command::CreateViewUsing { name, kind, replace, columns, spec } => {
            view::of_files(session, name, *kind, *replace, columns, spec)
        }
        Command::Insert(inserts) => insert::run(session, inserts),
        Command::Save(save) => write::save(session, save),
        Command::SaveAsTable { name, mode, spec, query } => write::save_as_table(session, name, *mode, spec, query),
        Command::Delete { table, .. } => Err(no_row_changes(session, table, "DELETE", ErrorClass::Analysis)),
        Command::Update { table, .. } => Err(no_row_changes(session, table, "UPDATE TABLE", ErrorClass::Unsupported)),
        Command::Merge(merge) => {
            Err(no_row_changes(session, &merge.table, "MERGE INTO TABLE", ErrorClass::Unsupported))
        }
        Command::CreateFunction(create) => function::create(session, create),
        Command::CreateClassFunction { name, temporary, replace, if_not_exists, class } => {
            function::store(session, function::of_class(session, name, *temporary, class)?, *replace, *if_not_exists)
        }
        Command::DropFunction { name, temporary, if_exists } => function::drop(session, name, *temporary, *if_exists),
        Command::RefreshFunction(name) => session.described_function(name).map(|_| ()),
        Command::DeclareVariables(declare) => variable::declare(session, declare),
        Command::SetVariables { names, values } => variable::set(session, names, values),
        Command::DropVariable { name, if_exists } => variable::drop(session, name, *if_exists),
        Command::Cache { name, lazy, options, query } => cache::cache(session, name, *lazy, options, query.as_ref()),
        Command::Uncache { name, if_exists } => cache::uncache(session, name, *if_exists),
        Command::RefreshTable(name) => cache::refresh(session, name),
        Command::RefreshPath(path) => {
            session.engine().cache.refresh_path(path);
            Ok(())
        }
        Command::ClearCache => {
            session.engine().cache.clear();
            Ok(())
        }
        _ => Err(Error::internal("a command that gives rows was run for its effect")),
    }
}

/// For what Spark can do only to tables of other catalogs.
fn unsupported_on(table: &Table, operation: &str) -> Error {
    error!(
        Analysis,
        "UNSUPPORTED_FEATURE.TABLE_OPERATION",
        "{tableName} is a table of plain files, which does not support {operation}.",
        tableName = table.quoted(),
        operation = operation
    )
}

fn no_row_changes(session: &SparkSession, name: &[Ident], operation: &str, class: ErrorClass) -> Error {
    session.entry(name).map_or_else(
        |missing| missing,
        |entry| {
            let mut error = unsupported_on(&entry.table, operation);
            error.class = class;
            error
        },
    )
}

fn not_permanent(view: &Table, operation: &str) -> Error {
    let condition = "EXPECT_PERMANENT_VIEW_NOT_TEMP";
    error!(
        Analysis,
        condition,
        "{operation} cannot take the temporary view {viewName}.",
        operation = operation,
        viewName = view.quoted()
    )
}

fn already_exists(table: &Table) -> Error {
    error!(
        Analysis,
        "TABLE_OR_VIEW_ALREADY_EXISTS",
        "There is already a table or view {relationName}.",
        relationName = table.quoted()
    )
}

/// Names of tables and databases become names of folders, so they cannot have a dot or a slash.
fn check_name(name: &str) -> Result<()> {
    if !name.is_empty() && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(error!(
        Analysis,
        "INVALID_SCHEMA_OR_RELATION_NAME",
        "{name} cannot name a table or database: use only ASCII letters, digits and underscores.",
        name = firesteel_plan::text::quote(name)
    ))
}

fn io_error(path: &std::path::Path, cause: std::io::Error) -> Error {
    error!(Spark, "IO_ERROR", "Cannot change {path}: {cause}", path = path.display(), cause = cause)
}
