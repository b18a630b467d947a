//! The catalog, as one SQLite file in the warehouse folder.
//!
//! It stores records by key and knows nothing of what they mean.

use std::cell::OnceCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use firesteel_plan::catalog::Catalog;
use firesteel_plan::{Error, Result, error};
use parking_lot::ReentrantMutex;
use rusqlite::{Connection, ErrorCode};

/// The dot keeps it apart from the folder of any table, and `.sqlite` from that of any database.
const FILE_NAME: &str = "_catalog.sqlite";

/// Kept in SQLite's `user_version`. Raise it when an older release would misread the records.
const FORMAT_VERSION: i64 = 1;

/// How long to wait for another process's transaction.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct SqliteCatalog {
    path: PathBuf,
    /// Reentrant, so that a transaction can read and write through the same catalog.
    connection: ReentrantMutex<OnceCell<Connection>>,
}

impl SqliteCatalog {
    /// Touches no file until the catalog is used, and makes none until it is written.
    pub fn new(warehouse: &Path) -> Self {
        Self { path: warehouse.join(FILE_NAME), connection: ReentrantMutex::default() }
    }

    fn failure(&self, cause: impl Display) -> Error {
        error!(
            Spark,
            "CATALOG_UNAVAILABLE",
            "Cannot use the catalog {path}: {cause}",
            path = self.path.display(),
            cause = cause
        )
    }

    fn connected<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let cell = self.connection.lock();
        if let Some(connection) = cell.get() {
            return work(connection);
        }
        let connection = self.open()?;
        work(cell.get_or_init(|| connection))
    }

    fn open(&self) -> Result<Connection> {
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(|cause| self.failure(cause))?;
        let connection = Connection::open(&self.path).map_err(|cause| self.failure(cause))?;
        let started = Instant::now();
        // SQLite does not wait for the lock that switches a new file to WAL.
        let version = loop {
            match prepare(&connection) {
                Err(cause)
                    if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && started.elapsed() < PATIENCE =>
                {
                    std::thread::sleep(Duration::from_millis(2));
                }
                version => break version.map_err(|cause| self.failure(cause))?,
            }
        };
        if version > FORMAT_VERSION {
            return Err(self.failure(format!("it has format {version}, and this release reads only {FORMAT_VERSION}")));
        }
        Ok(connection)
    }
}

/// Sets up a new file, and returns the file's format version.
fn prepare(connection: &Connection) -> rusqlite::Result<i64> {
    connection.busy_timeout(PATIENCE)?;
    // In WAL mode a kill loses nothing even without a sync at each commit.
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version == 0 {
        connection.execute_batch(&format!(
            "PRAGMA journal_mode = WAL;
             CREATE TABLE IF NOT EXISTS records (
                 kind TEXT NOT NULL, db TEXT NOT NULL, name TEXT NOT NULL, json TEXT NOT NULL,
                 PRIMARY KEY (kind, db, name)
             ) WITHOUT ROWID;
             PRAGMA user_version = {FORMAT_VERSION};"
        ))?;
    }
    Ok(version)
}

fn select(connection: &Connection, sql: &str, key: impl rusqlite::Params) -> rusqlite::Result<Vec<String>> {
    connection.prepare_cached(sql)?.query_map(key, |row| row.get(0))?.collect()
}

impl Catalog for SqliteCatalog {
    fn read(&self, kind: &str, database: &str, name: Option<&str>) -> Result<Vec<String>> {
        if self.connection.lock().get().is_none() && !self.path.exists() {
            return Ok(Vec::new());
        }
        self.connected(|connection| {
            let records = match name {
                Some(name) => select(
                    connection,
                    "SELECT json FROM records WHERE (kind, db, name) = (?, ?, ?)",
                    [kind, database, name],
                ),
                None => select(
                    connection,
                    "SELECT json FROM records WHERE (kind, db) = (?, ?) ORDER BY name",
                    [kind, database],
                ),
            };
            records.map_err(|cause| self.failure(cause))
        })
    }

    fn write(&self, kind: &str, database: &str, name: &str, json: Option<&str>) -> Result<()> {
        self.connected(|connection| {
            let written = match json {
                Some(json) => {
                    connection.execute("REPLACE INTO records VALUES (?, ?, ?, ?)", [kind, database, name, json])
                }
                None => {
                    connection.execute("DELETE FROM records WHERE (kind, db, name) = (?, ?, ?)", [kind, database, name])
                }
            };
            written.map(drop).map_err(|cause| self.failure(cause))
        })
    }

    fn transaction(&self, edit: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.connected(|connection| {
            if !connection.is_autocommit() {
                return edit();
            }
            let transaction =
                rusqlite::Transaction::new_unchecked(connection, rusqlite::TransactionBehavior::Immediate);
            let transaction = transaction.map_err(|cause| self.failure(cause))?;
            edit()?;
            transaction.commit().map_err(|cause| self.failure(cause))
        })
    }
}

#[cfg(test)]
mod tests {
    use firesteel_plan::catalog::{Database, Table};
    use firesteel_plan::{Collation, DataType, Field};

    use super::*;

    fn open(warehouse: &Path) -> Box<dyn Catalog> {
        Box::new(SqliteCatalog::new(warehouse))
    }

    #[test]
    fn is_made_by_the_first_write_and_survives_reopening() {
        let folder = tempfile::tempdir().unwrap();
        let warehouse = folder.path().join("warehouse");
        assert!(open(&warehouse).list::<Table>("default").unwrap().is_empty());
        assert!(!warehouse.exists());

        let code = Field::new("code", DataType::Char(3, Collation::BINARY), true).with_metadata("comment", "ISO");
        let table = Table { database: "default".into(), name: "t".into(), fields: vec![code], ..Default::default() };
        open(&warehouse).put(&table).unwrap();
        let found: Table = open(&warehouse).get("default", "t").unwrap().unwrap();
        assert_eq!((&found.fields, found.fields[0].metadata_text("comment")), (&table.fields, Some("ISO")));
    }

    #[test]
    fn a_failed_transaction_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let catalog = open(folder.path());
        let edit = || catalog.put(&Database::default()).and(Err(Error::internal("half-way")));
        assert!(catalog.atomically(edit).is_err());
        assert!(catalog.list::<Database>("").unwrap().is_empty());
    }

    #[test]
    fn separate_connections_lose_no_update() {
        let folder = tempfile::tempdir().unwrap();
        let count = || {
            let catalog = open(folder.path());
            let increment = || {
                let table: Table = catalog.get("", "")?.unwrap_or_default();
                catalog.put(&Table { created_micros: table.created_micros + 1, ..table })
            };
            (0..25).for_each(|_| catalog.atomically(increment).unwrap());
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(count))));
        assert_eq!(open(folder.path()).get::<Table>("", "").unwrap().unwrap().created_micros, 100);
    }

    #[test]
    fn refuses_a_newer_format() {
        let folder = tempfile::tempdir().unwrap();
        let file = Connection::open(folder.path().join(FILE_NAME)).unwrap();
        file.pragma_update(None, "user_version", FORMAT_VERSION + 1).unwrap();
        assert!(open(folder.path()).list::<Database>("").unwrap_err().message.contains("format 2"));
    }
}
