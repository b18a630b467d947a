//! The contract for storing databases, tables, views and functions, and the records that it stores.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{DataType, Error, Field, Result};

/// A durable map from keys to JSON. The typed methods of `dyn Catalog` are the way to use it.
pub trait Catalog: Send + Sync {
    /// The records of a kind in a database, in the order of their names; or just the one with `name`.
    fn read(&self, kind: &str, database: &str, name: Option<&str>) -> Result<Vec<String>>;

    /// Stores a record, or deletes it if `json` is `None`.
    fn write(&self, kind: &str, database: &str, name: &str, json: Option<&str>) -> Result<()>;

    /// Runs `edit` while no other thread or process can write, and keeps its writes only if it succeeds.
    fn transaction(&self, edit: &mut dyn FnMut() -> Result<()>) -> Result<()>;
}

pub trait Record: Serialize + DeserializeOwned {
    const KIND: &str;

    /// Its database, which is empty for a record outside any, and its name.
    fn key(&self) -> (&str, &str);
}

impl dyn Catalog {
    pub fn get<R: Record>(&self, database: &str, name: &str) -> Result<Option<R>> {
        self.read(R::KIND, database, Some(name))?.first().map(|json| decode(json)).transpose()
    }

    pub fn list<R: Record>(&self, database: &str) -> Result<Vec<R>> {
        self.read(R::KIND, database, None)?.iter().map(|json| decode(json)).collect()
    }

    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        let (database, name) = record.key();
        let json = serde_json::to_string(record).map_err(Error::internal)?;
        // The JSON reader limits nesting, and a record that it refused could never be dropped.
        decode::<R>(&json).map_err(|_| Error::not_built("storing a type that nests this deep"))?;
        self.write(R::KIND, database, name, Some(&json))
    }

    pub fn remove<R: Record>(&self, record: &R) -> Result<()> {
        let (database, name) = record.key();
        self.write(R::KIND, database, name, None)
    }

    pub fn atomically(&self, edit: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut edit = Some(edit);
        self.transaction(&mut || edit.take().map_or(Ok(()), |edit| edit()))
    }
}

fn decode<R: Record>(json: &str) -> Result<R> {
    serde_json::from_str(json)
        .map_err(|cause| Error::internal(format!("A {} in the catalog is damaged: {cause}", R::KIND)))
}

pub type Properties = BTreeMap<String, String>;

/// A location is a URL, an absolute path, or a path relative to the warehouse.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Database {
    pub name: String,
    pub location: String,
    pub comment: Option<String>,
    pub collation: Option<String>,
    pub properties: Properties,
}

/// A table or a view.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    pub database: String,
    pub name: String,
    /// With the partition columns last.
    pub fields: Vec<Field>,
    pub content: Content,
    pub comment: Option<String>,
    pub collation: Option<String>,
    pub properties: Properties,
    pub created_micros: i64,
    pub statistics: Option<TableStatistics>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Files(Storage),
    View(View),
}

impl Default for Content {
    fn default() -> Self {
        Self::View(View::default())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Storage {
    pub format: String,
    pub location: String,
    /// Where a rename is about to move the folder. If it was interrupted, the folder may be there already.
    pub moving_to: Option<String>,
    /// Whether the files outlive the table.
    pub external: bool,
    pub options: Properties,
    pub partition_by: Vec<String>,
    pub buckets: Option<Buckets>,
    pub cluster_by: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buckets {
    pub count: i32,
    pub columns: Vec<String>,
    pub sorted_by: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    pub query: StoredText,
    /// For each field, the name that its column had in the query's output.
    pub query_columns: Vec<String>,
    pub schema_mode: Option<SchemaMode>,
}

/// What a view does when its query no longer gives the recorded schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SchemaMode {
    /// Allows only casts that lose nothing. Temporary views work this way.
    Binding,
    /// Casts to the recorded types.
    Compensation,
    /// Takes the query's types.
    TypeEvolution,
    /// Takes the query's columns.
    Evolution,
}

/// SQL, with the current database and the settings that it was written under.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredText {
    pub text: String,
    pub database: String,
    pub settings: Properties,
}

/// What ANALYZE found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TableStatistics {
    pub bytes: u64,
    pub rows: Option<u64>,
    /// By column, each measure as text.
    pub columns: BTreeMap<String, Properties>,
}

/// A function that CREATE FUNCTION made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SqlRoutine {
    pub database: String,
    pub name: String,
    pub parameters: Vec<Field>,
    /// The columns of a table function, or one for the value of a scalar function.
    pub returns: Vec<Field>,
    pub returns_table: bool,
    pub body: StoredText,
    /// Instead of a body, the Java class that Spark would call. Such a function can be listed but not called.
    pub class: Option<String>,
    pub comment: Option<String>,
    pub collation: Option<String>,
    pub deterministic: bool,
    pub reads_data: bool,
    pub created_micros: i64,
}

/// The folder of a dropped table. It is recorded with the drop, so that a crash cannot leave it behind for good.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leftover {
    pub location: String,
}

macro_rules! records {
    ($($record:ty: $kind:literal, |$this:ident| $key:expr;)*) => {$(
        impl Record for $record {
            const KIND: &str = $kind;

            fn key(&self) -> (&str, &str) {
                let $this = self;
                $key
            }
        }
    )*};
}

records! {
    Database: "database", |database| ("", &database.name);
    Table: "table", |table| (&table.database, &table.name);
    SqlRoutine: "function", |function| (&function.database, &function.name);
    Leftover: "leftover", |leftover| ("", &leftover.location);
}

impl Table {
    pub fn storage(&self) -> Option<&Storage> {
        if let Content::Files(storage) = &self.content { Some(storage) } else { None }
    }

    pub fn view(&self) -> Option<&View> {
        if let Content::View(view) = &self.content { Some(view) } else { None }
    }

    pub fn partition_fields(&self) -> &[Field] {
        &self.fields[self.fields.len().saturating_sub(self.storage().map_or(0, |storage| storage.partition_by.len()))..]
    }
}

/// As in Spark's JSON schemas.
impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        DataType::structure([self.clone()]).to_json()["fields"][0].serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Field {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = serde_json::json!({"type": "struct", "fields": [serde_json::Value::deserialize(deserializer)?]});
        match DataType::from_json(&json).map_err(serde::de::Error::custom)? {
            DataType::Struct(fields) if fields.len() == 1 => Ok(fields[0].clone()),
            _ => Err(serde::de::Error::custom("not a field")),
        }
    }
}
