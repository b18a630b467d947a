//! The SHOW commands that list names and properties.

use firesteel_plan::text::quote_parts;
use firesteel_plan::{Collation, LocalRelation, Result, fail};
use firesteel_syntax::Ident;
use firesteel_syntax::tree::command::PartitionSpec;
use itertools::Itertools;
use regex::RegexBuilder;

use super::details::{self, Details};
use super::settings::redacted;
use crate::SparkSession;
use crate::environment::{CATALOG, Entry, QualifiedName};

/// A pattern is regular expressions with `|` between them, in which `*` stands for any text.
pub fn name_filter(pattern: Option<&str>) -> impl Fn(&str) -> bool + use<> {
    let compile = |choice: &str| {
        RegexBuilder::new(&format!("^(?:{})$", choice.replace('*', ".*"))).case_insensitive(true).build()
    };
    let choices =
        pattern.map(|pattern| pattern.trim().split('|').filter_map(|choice| compile(choice).ok()).collect_vec());
    move |name| choices.as_ref().is_none_or(|choices| choices.iter().any(|choice| choice.is_match(name)))
}

pub fn catalogs(pattern: Option<&str>) -> Result<LocalRelation> {
    LocalRelation::from_tuples(&["catalog"], name_filter(pattern)(CATALOG).then_some((CATALOG,)))
}

pub fn current_database(session: &SparkSession) -> Result<LocalRelation> {
    LocalRelation::from_tuples(&["catalog", "namespace"], [(CATALOG, session.current_database())])
}

pub fn databases(session: &SparkSession, parent: &[Ident], pattern: Option<&str>) -> Result<LocalRelation> {
    let is_top = parent.iter().all(|part| part.eq_ignore_ascii_case(CATALOG));
    let databases = if is_top {
        session.databases()?
    } else {
        session.database(&session.database_name(parent)?).map(|_| Vec::new())?
    };
    let matches = name_filter(pattern);
    LocalRelation::from_tuples(
        &["namespace"],
        databases.into_iter().filter(|database| matches(&database.name)).map(|database| (database.name,)),
    )
}

fn matching(session: &SparkSession, database: &[Ident], pattern: Option<&str>) -> Result<Vec<Entry>> {
    let (mut entries, matches) = (session.entries(&session.database_name(database)?)?, name_filter(pattern));
    entries.retain(|entry| matches(&entry.table.name));
    Ok(entries)
}

pub fn tables(
    session: &SparkSession,
    database: &[Ident],
    pattern: Option<&str>,
    only_views: bool,
) -> Result<LocalRelation> {
    let entries = matching(session, database, pattern)?;
    let shown = entries.iter().filter(|entry| !only_views || entry.table.view().is_some());
    let rows = shown.map(|entry| (entry.table.database.as_str(), entry.table.name.as_str(), entry.is_temporary()));
    LocalRelation::from_tuples(&["namespace", if only_views { "viewName" } else { "tableName" }, "isTemporary"], rows)
}

pub fn extended(
    session: &SparkSession,
    database: &[Ident],
    pattern: &str,
    partition: &PartitionSpec,
) -> Result<LocalRelation> {
    let row = |entry: Entry, details: Details| {
        let information = details.iter().map(|(name, value)| format!("{name}: {value}\n")).join("");
        (entry.table.database.clone(), entry.table.name.clone(), entry.is_temporary(), information)
    };
    let rows = if partition.is_empty() {
        let describe = |entry: Entry| {
            let details = [details::of_table(session, &entry), details::of_schema(&entry.table)].concat();
            row(entry, details)
        };
        matching(session, database, Some(pattern))?.into_iter().map(describe).collect()
    } else {
        let name = [session.database_name(database)?.into(), pattern.into()];
        vec![row(session.entry(&name)?, details::of_partition(session, &name, partition)?)]
    };
    LocalRelation::from_tuples(&["namespace", "tableName", "isTemporary", "information"], rows)
}

pub fn properties(session: &SparkSession, name: &[Ident], key: Option<&str>) -> Result<LocalRelation> {
    let entry = session.entry(name)?;
    let mut properties = entry.table.properties.clone();
    let options = entry.table.storage().into_iter().flat_map(|storage| &storage.options);
    properties.extend(options.map(|(key, value)| (format!("option.{key}"), value.clone())));
    let missing =
        format!("Table {} does not have property: {}", entry.table.full_name().join("."), key.unwrap_or_default());
    let rows = match key {
        _ if entry.is_temporary() => Vec::new(),
        Some(key) => vec![(key, properties.get(key).map_or(missing.as_str(), |value| redacted(key, value)))],
        None => properties.iter().map(|(key, value)| (key.as_str(), redacted(key, value))).collect(),
    };
    LocalRelation::from_tuples(&["key", "value"], rows)
}

pub fn columns(session: &SparkSession, name: &[Ident], database: &[Ident]) -> Result<LocalRelation> {
    let entry = session.entry(&if name.len() == 1 { [database, name].concat() } else { name.to_vec() })?;
    if !database.is_empty() && session.database_name(database)? != entry.table.database {
        fail!(
            Analysis,
            "SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE",
            "The table is said to be both in {namespaceA} and in {namespaceB}.",
            namespaceA = quote_parts(database),
            namespaceB = quote_parts(&[&entry.table.database])
        );
    }
    LocalRelation::from_tuples(&["col_name"], session.current_fields(&entry).iter().map(|field| (&*field.name,)))
}

pub fn collations(pattern: Option<&str>) -> Result<LocalRelation> {
    let matches = name_filter(pattern);
    let row = |collation: Collation| {
        (
            collation.0,
            None::<&str>,
            None::<&str>,
            if collation.ignores_accents() { "ACCENT_INSENSITIVE" } else { "ACCENT_SENSITIVE" },
            if collation.ignores_case() { "CASE_INSENSITIVE" } else { "CASE_SENSITIVE" },
            if collation.ignores_trailing_spaces() { "RTRIM" } else { "NO_PAD" },
            None::<&str>,
        )
    };
    let names =
        ["NAME", "LANGUAGE", "COUNTRY", "ACCENT_SENSITIVITY", "CASE_SENSITIVITY", "PAD_ATTRIBUTE", "ICU_VERSION"];
    LocalRelation::from_tuples(&names, Collation::all().filter(|collation| matches(collation.0)).map(row))
}
