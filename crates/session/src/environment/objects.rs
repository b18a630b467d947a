//! Finding databases, tables, views and functions by name.

use std::path::Path;

use firesteel_plan::catalog::{Content, Database, SqlRoutine, Storage, Table};
use firesteel_plan::sources::{FileRelation, Options, ReadRequest};
use firesteel_plan::text::quote_parts;
use firesteel_plan::{Error, Plan, Result, Settings, error, fail};
use firesteel_syntax::{Ident, Name};

use super::TemporaryFunction;
use crate::SparkSession;

pub const CATALOG: &str = "spark_catalog";
pub const DEFAULT_DATABASE: &str = "default";
pub const GLOBAL_TEMP: &str = "global_temp";

/// A table or a view of any kind. The database of a temporary view is empty or `global_temp`.
#[derive(Clone)]
pub struct Entry {
    pub table: Table,
    /// The body of a temporary view that has no text.
    pub plan: Option<Plan>,
}

impl Entry {
    pub fn is_temporary(&self) -> bool {
        self.table.database.is_empty() || self.table.database == GLOBAL_TEMP
    }
}

/// Something that lives in a database, or is temporary.
pub trait QualifiedName {
    fn database_and_name(&self) -> (&str, &str);

    /// `spark_catalog.db.t`, `global_temp.v` or `v`.
    fn full_name(&self) -> Name {
        match self.database_and_name() {
            ("", name) => vec![name.into()],
            (GLOBAL_TEMP, name) => vec![GLOBAL_TEMP.into(), name.into()],
            (database, name) => vec![CATALOG.into(), database.into(), name.into()],
        }
    }

    /// The form of error messages.
    fn quoted(&self) -> String {
        quote_parts(&self.full_name())
    }
}

impl<R: firesteel_plan::catalog::Record> QualifiedName for R {
    fn database_and_name(&self) -> (&str, &str) {
        self.key()
    }
}

/// The last part of `x`, `session.x` or `system.session.x`, which are the names that a temporary object has.
pub fn session_name(name: &[Ident]) -> Option<&Ident> {
    let (last, qualifier) = name.split_last()?;
    let expected = ["system", "session"].get(2usize.checked_sub(qualifier.len())?..)?;
    qualifier.iter().zip(expected).all(|(part, expected)| part.eq_ignore_ascii_case(expected)).then_some(last)
}

pub fn not_found(name: &[Ident]) -> Error {
    error!(
        Analysis,
        "TABLE_OR_VIEW_NOT_FOUND",
        "There is no table or view {relationName}.",
        relationName = quote_parts(name)
    )
}

fn too_many_parts(name: &[Ident]) -> Error {
    error!(
        Analysis,
        "REQUIRES_SINGLE_PART_NAMESPACE",
        "{identifier} has too many parts: databases in {sessionCatalog} do not nest.",
        identifier = quote_parts(name),
        sessionCatalog = CATALOG
    )
}

impl SparkSession {
    /// The form in which a name is stored.
    pub(crate) fn fold(&self, name: &str) -> String {
        if self.settings().case_sensitive() { name.to_owned() } else { name.to_lowercase() }
    }

    pub fn current_database(&self) -> String {
        self.state.names.read().database.clone().unwrap_or_else(|| DEFAULT_DATABASE.to_owned())
    }

    /// The database and the name of a stored object. An unqualified one is in `database`.
    pub(crate) fn locate_from(&self, name: &[Ident], database: &str) -> Result<(String, String)> {
        match name {
            [only] => Ok((database.to_owned(), self.fold(only))),
            [qualifier @ .., last] if let Ok(database) = self.database_name(qualifier) => {
                Ok((database, self.fold(last)))
            }
            _ => Err(too_many_parts(name)),
        }
    }

    pub(crate) fn locate(&self, name: &[Ident]) -> Result<(String, String)> {
        self.locate_from(name, &self.current_database())
    }

    /// No name, or just the catalog's, means the current database.
    pub(crate) fn database_name(&self, name: &[Ident]) -> Result<String> {
        let in_catalog = name.first().is_some_and(|first| first.eq_ignore_ascii_case(CATALOG));
        match &name[usize::from(in_catalog)..] {
            [] => Ok(self.current_database()),
            [database] => Ok(self.fold(database)),
            _ => Err(too_many_parts(name)),
        }
    }

    pub(crate) fn find_database(&self, name: &str) -> Result<Option<Database>> {
        let built_in =
            || Database { name: name.to_owned(), comment: Some("default database".to_owned()), ..Default::default() };
        Ok(self.store().get("", name)?.or_else(|| (name == DEFAULT_DATABASE).then(built_in)))
    }

    pub(crate) fn database(&self, name: &str) -> Result<Database> {
        match self.find_database(name)? {
            Some(database) => Ok(database),
            None => fail!(
                Analysis,
                "SCHEMA_NOT_FOUND",
                "There is no database {schemaName}.",
                schemaName = quote_parts(&[CATALOG, name])
            ),
        }
    }

    pub(crate) fn databases(&self) -> Result<Vec<Database>> {
        let mut databases = self.store().list::<Database>("")?;
        if let Err(at) = databases.binary_search_by(|database| database.name.as_str().cmp(DEFAULT_DATABASE)) {
            databases.insert(at, self.database(DEFAULT_DATABASE)?);
        }
        Ok(databases)
    }

    pub(crate) fn find_temporary_view(&self, name: &[Ident]) -> Option<Entry> {
        match name {
            [database, view] if self.fold(database) == GLOBAL_TEMP => {
                self.engine().names.global_views.read().get(&self.fold(view)).cloned()
            }
            _ => {
                let key = self.fold(session_name(name)?);
                self.state.names.read().views.get(&key).cloned()
            }
        }
    }

    pub(crate) fn find_entry(&self, name: &[Ident]) -> Result<Option<Entry>> {
        if let Some(view) = self.find_temporary_view(name) {
            return Ok(Some(view));
        }
        let (database, name) = self.locate(name)?;
        Ok(self.stored_table(&database, &name)?.map(|table| Entry { table, plan: None }))
    }

    pub(crate) fn stored_table(&self, database: &str, name: &str) -> Result<Option<Table>> {
        Ok(self.store().get(database, name)?.map(|table| self.settled(table)))
    }

    /// The table with the location that its folder really has after an interrupted rename.
    pub(crate) fn settled(&self, mut table: Table) -> Table {
        if let Content::Files(storage) = &mut table.content
            && let Some(target) = storage.moving_to.take()
            && !Path::new(&self.path_of(&storage.location)).exists()
        {
            storage.location = target;
        }
        table
    }

    pub(crate) fn entry(&self, name: &[Ident]) -> Result<Entry> {
        self.find_entry(name)?.ok_or_else(|| not_found(name))
    }

    /// A table of files, for an `operation` that a view cannot take.
    pub(crate) fn file_table(&self, name: &[Ident], operation: &str) -> Result<(Table, Storage)> {
        let table = self.entry(name)?.table;
        match table.storage().cloned() {
            Some(storage) => Ok((table, storage)),
            None => fail!(
                Analysis,
                "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE",
                "{operation} needs a table, and {viewName} is a view.",
                operation = operation,
                viewName = table.quoted()
            ),
        }
    }

    /// The tables and views of a database, and then the session's temporary views.
    pub(crate) fn entries(&self, database: &str) -> Result<Vec<Entry>> {
        let mut entries: Vec<_> = if database == GLOBAL_TEMP {
            self.engine().names.global_views.read().values().cloned().collect()
        } else {
            self.database(database)?;
            self.store().list(database)?.into_iter().map(|table| Entry { table, plan: None }).collect()
        };
        entries.extend(self.state.names.read().views.values().cloned());
        Ok(entries)
    }

    pub(crate) fn find_temporary_function(&self, name: &[Ident]) -> Option<TemporaryFunction> {
        self.state.names.read().functions.get(&session_name(name)?.to_lowercase()).cloned()
    }

    pub(crate) fn find_stored_function(&self, name: &[Ident], database: &str) -> Result<Option<SqlRoutine>> {
        let (database, name) = self.locate_from(name, database)?;
        self.store().get(&database, &name.to_lowercase())
    }

    /// The path or URL of a stored location.
    pub(crate) fn path_of(&self, location: &str) -> String {
        match location.strip_prefix("file://").or(location.strip_prefix("file:")).unwrap_or(location) {
            "" => self.engine().warehouse.display().to_string(),
            url if url.contains("://") => url.to_owned(),
            path => self.engine().warehouse.join(path).display().to_string(),
        }
    }

    /// The form that DESCRIBE shows.
    pub(crate) fn url_of(&self, location: &str) -> String {
        let path = self.path_of(location);
        if Path::new(&path).is_absolute() { format!("file:{path}") } else { path }
    }

    /// The files of a table. Without fields, the schema is inferred from them.
    pub(crate) fn table_files(&self, table: &Table, storage: &Storage, settings: &Settings) -> Result<FileRelation> {
        let has_schema = !table.fields.is_empty();
        let request = ReadRequest {
            format: storage.format.clone(),
            paths: vec![self.path_of(&storage.location)],
            options: lower_keys(&storage.options),
            schema: has_schema.then(|| table.fields.clone()),
            table: has_schema.then(|| (table.full_name().join("."), storage.partition_by.clone())),
        };
        self.engine().sources.resolve(request, settings)
    }
}

pub fn lower_keys<'a>(options: impl IntoIterator<Item = (&'a String, &'a String)>) -> Options {
    options.into_iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect()
}
