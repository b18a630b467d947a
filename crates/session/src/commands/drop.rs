//! Dropping tables, views and databases.

use std::io::ErrorKind;
use std::path::Path;

use firesteel_plan::catalog::{Leftover, SqlRoutine, Table};
use firesteel_plan::text::{quote, quote_parts};
use firesteel_plan::{Result, fail};
use firesteel_syntax::Ident;

use super::{cache, io_error};
use crate::SparkSession;
use crate::environment::{CATALOG, DEFAULT_DATABASE, QualifiedName, not_found};

pub fn table(session: &SparkSession, name: &[Ident], if_exists: bool, wants_view: bool) -> Result<()> {
    let Some(entry) = session.find_entry(name)? else {
        let (database, name) = session.locate(name)?;
        return if if_exists {
            Ok(())
        } else {
            Err(not_found(&Table { database, name, ..Default::default() }.full_name()))
        };
    };
    cache::forget(session, name);
    if entry.is_temporary() {
        session.with_temporary_views(&entry.table.database, |views| views.remove(&entry.table.name));
        return Ok(());
    }
    if let Some(storage) = entry.table.storage().filter(|_| wants_view) {
        fail!(
            Analysis,
            "WRONG_COMMAND_FOR_OBJECT_TYPE",
            "{operation} needs a {requiredType}, and {objectName} is {foundType}. Use {alternative}.",
            operation = "DROP VIEW",
            requiredType = "VIEW or METRIC_VIEW",
            objectName = entry.table.full_name().join("."),
            foundType = if storage.external { "EXTERNAL" } else { "MANAGED" },
            alternative = "DROP TABLE"
        );
    }
    session.store().atomically(|| {
        // Read again, because another process may have replaced it with an external table.
        let current = session.store().get(&entry.table.database, &entry.table.name)?;
        current.iter().try_for_each(|table| discard(session, table))
    })?;
    sweep(session)
}

pub fn database(session: &SparkSession, name: &[Ident], if_exists: bool, cascade: bool) -> Result<()> {
    let (name, store) = (session.database_name(name)?, session.store());
    if name == DEFAULT_DATABASE {
        let database = quote_parts(&[CATALOG, &name]);
        fail!(Analysis, "UNSUPPORTED_FEATURE.DROP_DATABASE", "{database} cannot be dropped.", database = database);
    }
    if if_exists && session.find_database(&name)?.is_none() {
        return Ok(());
    }
    let database = session.database(&name)?;
    store.atomically(|| {
        let (tables, functions) = (store.list::<Table>(&name)?, store.list::<SqlRoutine>(&name)?);
        if !cascade && tables.len() + functions.len() > 0 {
            fail!(
                Analysis,
                "SCHEMA_NOT_EMPTY",
                "{schemaName} is not empty. CASCADE drops what is in it.",
                schemaName = quote(&name)
            );
        }
        tables.iter().try_for_each(|table| discard(session, table))?;
        functions.iter().try_for_each(|function| store.remove(function))?;
        store.remove(&database)
    })?;
    sweep(session)?;
    // This fails, rightly, if an external table or anything else keeps files there.
    _ = std::fs::remove_dir(session.path_of(&database.location));
    Ok(())
}

/// Removes a table from the catalog, and leaves a managed table's folder for [`sweep`].
pub fn discard(session: &SparkSession, table: &Table) -> Result<()> {
    if let Some(storage) = session.settled(table.clone()).storage().filter(|storage| !storage.external) {
        session.store().put(&Leftover { location: storage.location.clone() })?;
    }
    session.store().remove(table)
}

/// Deletes the folders of dropped tables.
pub fn sweep(session: &SparkSession) -> Result<()> {
    let store = session.store();
    if store.list::<Leftover>("")?.is_empty() {
        return Ok(());
    }
    store.atomically(|| {
        store.list::<Leftover>("")?.iter().try_for_each(|leftover| {
            let path = session.path_of(&leftover.location);
            session.engine().cache.remove_path(&path);
            match std::fs::remove_dir_all(&path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => Err(io_error(Path::new(&path), cause)),
                _ => store.remove(leftover),
            }
        })
    })
}
