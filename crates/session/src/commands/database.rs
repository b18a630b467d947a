//! Creating, choosing, changing and describing databases.

use firesteel_plan::catalog::Database;
use firesteel_plan::text::quote;
use firesteel_plan::{LocalRelation, Result, fail};
use firesteel_syntax::tree::command::{CreateDatabase, DatabaseChange};
use firesteel_syntax::{Ident, Term};
use itertools::Itertools;

use super::check_name;
use super::settings::redacted;
use crate::SparkSession;
use crate::environment::{CATALOG, GLOBAL_TEMP, current_user};

pub fn create(session: &SparkSession, create: &CreateDatabase) -> Result<()> {
    let name = session.database_name(&create.name)?;
    check_name(&name)?;
    if name == GLOBAL_TEMP {
        fail!(
            Analysis,
            "RESERVED_DATABASE_NAME",
            "The name {database} is kept for global views.",
            database = quote(&name)
        );
    }
    let database = Database {
        location: create.location.as_deref().map_or_else(|| Ok(format!("{name}.db")), given_location)?,
        name,
        comment: create.comment.clone(),
        collation: create.collation.clone(),
        properties: create.properties.iter().cloned().collect(),
    };
    session.store().atomically(|| match session.find_database(&database.name)? {
        None => session.store().put(&database),
        Some(_) if create.if_not_exists => Ok(()),
        Some(_) => fail!(
            Analysis,
            "SCHEMA_ALREADY_EXISTS",
            "There is already a database {schemaName}.",
            schemaName = quote(&database.name)
        ),
    })
}

pub fn given_location(location: &str) -> Result<String> {
    if location.is_empty() {
        fail!(IllegalArgument, "INVALID_EMPTY_LOCATION", "A location cannot be empty{location}.", location = "");
    }
    Ok(location.to_owned())
}

pub fn alter(session: &SparkSession, name: &[Ident], change: &DatabaseChange) -> Result<()> {
    session.store().atomically(|| {
        let mut database = session.database(&session.database_name(name)?)?;
        match change {
            DatabaseChange::SetProperties(properties) => database.properties.extend(properties.iter().cloned()),
            DatabaseChange::UnsetProperties(keys) => database.properties.retain(|key, _| !keys.contains(key)),
            DatabaseChange::SetLocation(location) => database.location = given_location(location)?,
            DatabaseChange::SetCollation(collation) => database.collation = Some(collation.clone()),
            DatabaseChange::SetComment(comment) => database.comment.clone_from(comment),
        }
        session.store().put(&database)
    })
}

pub fn use_database(session: &SparkSession, name: &[Ident]) -> Result<()> {
    let database = session.database(&session.database_name(name)?)?;
    session.state.names.write().database = Some(database.name);
    Ok(())
}

pub fn set_catalog(session: &SparkSession, name: &Term) -> Result<()> {
    let name = match name.as_attribute() {
        Some(parts) if session.find_variable(parts, true).is_none() => parts.join("."),
        _ => session.identifier(name)?,
    };
    if !name.eq_ignore_ascii_case(CATALOG) {
        fail!(
            Spark,
            "CATALOG_NOT_FOUND",
            "There is no catalog {catalogName}, only {CATALOG}.",
            catalogName = quote(&name)
        );
    }
    Ok(())
}

pub fn describe(session: &SparkSession, name: &[Ident], extended: bool) -> Result<LocalRelation> {
    let database = session.database(&session.database_name(name)?)?;
    let mut rows = vec![
        ("Catalog Name", CATALOG.to_owned()),
        ("Namespace Name", database.name),
        ("Comment", database.comment.unwrap_or_default()),
        ("Location", session.url_of(&database.location)),
        ("Owner", current_user()),
    ];
    rows.extend(database.collation.map(|collation| ("Collation", collation)));
    if extended {
        let pairs =
            database.properties.iter().map(|(key, value)| format!("({key},{})", redacted(key, value))).join(", ");
        rows.push(("Properties", if pairs.is_empty() { pairs } else { format!("({pairs})") }));
    }
    LocalRelation::from_tuples(&["info_name", "info_value"], rows.into_iter().map(|(name, value)| (name, Some(value))))
}
