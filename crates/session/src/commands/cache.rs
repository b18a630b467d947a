//! CACHE, UNCACHE and REFRESH.

use firesteel_plan::Result;
use firesteel_plan::sources::invalid_option;
use firesteel_syntax::tree::command::{CreateView, Properties, ViewClauses, ViewKind, Written};
use firesteel_syntax::{Ident, Query};

use super::view;
use crate::cache::paths;
use crate::{DataFrame, SparkSession, StorageLevel};

fn frame(session: &SparkSession, name: &[Ident]) -> DataFrame {
    session.frame(Query::table(name.to_vec()))
}

pub fn cache(
    session: &SparkSession,
    name: &[Ident],
    lazy: bool,
    options: &Properties,
    query: Option<&Written<Query>>,
) -> Result<()> {
    let level =
        options.iter().find(|(key, _)| key.eq_ignore_ascii_case("storageLevel")).map(|(_, level)| level.clone());
    let level =
        storage_level(&level.or_else(|| session.conf("spark.sql.defaultCacheStorageLevel")).unwrap_or_default())?;
    if let Some(Written { parsed, text }) = query {
        let clauses = ViewClauses { text: Some(text.clone()), ..Default::default() };
        let (name, query) = (name.to_vec(), parsed.clone());
        view::create(session, &CreateView { name, kind: ViewKind::Temporary, replace: false, query, clauses })?;
    }
    let rows = frame(session, name);
    rows.persist(level)?;
    if lazy { Ok(()) } else { session.with_cached_parts(rows.analyzed()?).map(|_| ()) }
}

fn storage_level(name: &str) -> Result<StorageLevel> {
    let name = name.to_ascii_uppercase();
    let (base, replication) = [("_2", 2), ("_3", 3)]
        .iter()
        .find_map(|(end, copies)| Some((name.strip_suffix(end)?, *copies)))
        .unwrap_or((&name, 1));
    let (use_disk, use_memory) = match base.trim_end_matches("_SER") {
        "NONE" => (false, false),
        "DISK_ONLY" => (true, false),
        "MEMORY_ONLY" => (false, true),
        "MEMORY_AND_DISK" | "OFF_HEAP" => (true, true),
        _ => return Err(invalid_option("storageLevel", &name, "a level such as MEMORY_AND_DISK")),
    };
    let deserialized = base.starts_with("MEMORY") && !base.ends_with("_SER");
    Ok(StorageLevel { use_disk, use_memory, use_off_heap: base == "OFF_HEAP", deserialized, replication })
}

pub fn uncache(session: &SparkSession, name: &[Ident], if_exists: bool) -> Result<()> {
    if if_exists && session.find_entry(name)?.is_none() { Ok(()) } else { frame(session, name).unpersist() }
}

/// For a table or view that is going away. One that no longer analyzes has nothing in the cache to find.
pub fn forget(session: &SparkSession, name: &[Ident]) {
    if !session.engine().cache.is_empty() {
        _ = frame(session, name).unpersist();
    }
}

pub fn refresh(session: &SparkSession, name: &[Ident]) -> Result<()> {
    paths(frame(session, name).analyzed()?).iter().for_each(|path| session.engine().cache.refresh_path(path));
    Ok(())
}
