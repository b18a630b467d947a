//! `spark.catalog`: the catalog's contents as rows, in the columns that PySpark reads.

use firesteel_plan::catalog::Database;
use firesteel_plan::{DataType, Field, LocalRelation, Result, Value};
use firesteel_syntax::{Command, Ident};

use crate::SparkSession;
use crate::commands::{FunctionKind, ListedFunction, comment_of, declared_type, name_filter, type_name};
use crate::environment::{CATALOG, Entry, GLOBAL_TEMP};

/// An empty database name means the current one. Patterns are those of SHOW TABLES.
#[derive(Clone, Copy)]
pub struct SessionCatalog<'a>(&'a SparkSession);

impl SparkSession {
    pub fn catalog(&self) -> SessionCatalog<'_> {
        SessionCatalog(self)
    }
}

impl SessionCatalog<'_> {
    pub fn current_database(self) -> String {
        self.0.current_database()
    }

    pub fn databases(self, pattern: Option<&str>) -> Result<LocalRelation> {
        let matches = name_filter(pattern);
        self.database_rows(self.0.databases()?.into_iter().filter(|database| matches(&database.name)))
    }

    pub fn database(self, name: &[Ident]) -> Result<LocalRelation> {
        self.database_rows([self.0.database(&self.0.database_name(name)?)?])
    }

    pub fn database_exists(self, name: &[Ident]) -> Result<bool> {
        Ok(self.0.find_database(&self.0.database_name(name)?)?.is_some())
    }

    fn database_rows(self, databases: impl IntoIterator<Item = Database>) -> Result<LocalRelation> {
        let row = |found: Database| {
            (found.name, CATALOG, Some(found.comment.unwrap_or_default()), self.0.url_of(&found.location))
        };
        LocalRelation::from_tuples(&["name", "catalog", "description", "locationUri"], databases.into_iter().map(row))
    }

    pub fn tables(self, database: &[Ident], pattern: Option<&str>) -> Result<LocalRelation> {
        let (entries, matches) = (self.0.entries(&self.0.database_name(database)?)?, name_filter(pattern));
        object_rows("tableType", entries.iter().filter(|entry| matches(&entry.table.name)).map(table_row))
    }

    pub fn table(self, name: &[Ident]) -> Result<LocalRelation> {
        object_rows("tableType", [table_row(&self.0.entry(name)?)])
    }

    pub fn table_exists(self, name: &[Ident]) -> Result<bool> {
        Ok(self.0.find_entry(name)?.is_some())
    }

    pub fn columns(self, name: &[Ident]) -> Result<LocalRelation> {
        let entry = self.0.entry(name)?;
        let storage = entry.table.storage().cloned().unwrap_or_default();
        let row = |field: &Field| {
            let is_in = |names: &[String]| names.iter().any(|name| **name == *field.name);
            (
                field.name.to_string(),
                comment_of(field).map(str::to_owned),
                declared_type(field).to_string(),
                field.nullable,
                is_in(&storage.partition_by),
                storage.buckets.as_ref().is_some_and(|buckets| is_in(&buckets.columns)),
                storage.cluster_by.iter().any(|name| is_in(&name[..1])),
            )
        };
        let names = ["name", "description", "dataType", "nullable", "isPartition", "isBucket", "isCluster"];
        LocalRelation::from_tuples(&names, self.0.current_fields(&entry).iter().map(row))
    }

    pub fn functions(self, database: &[Ident], pattern: Option<&str>) -> Result<LocalRelation> {
        object_rows("className", self.0.listed_functions(database, pattern)?.iter().map(function_row))
    }

    pub fn function(self, name: &[Ident]) -> Result<LocalRelation> {
        object_rows("className", [function_row(&self.0.described_function(name)?)])
    }

    pub fn function_exists(self, name: &[Ident]) -> Result<bool> {
        match self.0.described_function(name) {
            Err(error) if error.condition == "UNRESOLVED_ROUTINE" => Ok(false),
            found => found.map(|_| true),
        }
    }

    /// Whether there was one.
    pub fn drop_temp_view(self, name: &str, global: bool) -> Result<bool> {
        let name: Vec<Ident> = global.then_some(GLOBAL_TEMP).into_iter().chain([name]).map(Ident::from).collect();
        let exists = self.0.find_temporary_view(&name).is_some();
        if exists {
            self.0.run(&Command::DropView { name, if_exists: true }.into())?;
        }
        Ok(exists)
    }
}

fn namespace(database: &str) -> Value {
    Value::List((!database.is_empty()).then(|| database.into()).into_iter().collect())
}

fn table_row(entry: &Entry) -> Vec<Value> {
    let (table, is_temporary) = (&entry.table, entry.is_temporary());
    let kind = if is_temporary { "TEMPORARY" } else { type_name(table) };
    let catalog = (!is_temporary).then_some(CATALOG);
    vec![
        table.name.as_str().into(),
        catalog.into(),
        namespace(&table.database),
        table.comment.clone().into(),
        kind.into(),
        is_temporary.into(),
    ]
}

fn function_row(function: &ListedFunction) -> Vec<Value> {
    let (name, database, description) = match &function.kind {
        FunctionKind::BuiltIn(built_in) => (function.name.as_str(), "", Some(built_in.doc)),
        FunctionKind::Sql(routine) => (routine.name.as_str(), routine.database.as_str(), routine.comment.as_deref()),
        FunctionKind::Python => (function.name.as_str(), "", Some("N/A.")),
    };
    let is_temporary = database.is_empty();
    let (catalog, namespace) =
        if is_temporary { (Value::Null, Value::Null) } else { (CATALOG.into(), namespace(database)) };
    vec![name.into(), catalog, namespace, description.into(), Value::Null, is_temporary.into()]
}

/// Tables and functions differ only in the name of the fifth column.
fn object_rows(kind_column: &str, rows: impl IntoIterator<Item = Vec<Value>>) -> Result<LocalRelation> {
    let text = |name: &str| Field::new(name, DataType::STRING, true);
    let namespace = Field::new("namespace", DataType::array(DataType::STRING, true), true);
    let is_temporary = Field::new("isTemporary", DataType::Boolean, false);
    let fields = [text("name"), text("catalog"), namespace, text("description"), text(kind_column), is_temporary];
    LocalRelation::from_rows(fields, &rows.into_iter().collect::<Vec<_>>())
}
