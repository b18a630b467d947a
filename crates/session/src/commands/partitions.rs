//! Partitions. The folders of a table are its partitions: the catalog keeps no list of them.

use std::path::{Path, PathBuf};

use firesteel_plan::catalog::{Storage, Table};
use firesteel_plan::expr::CastMode;
use firesteel_plan::partition::{Partition, parse_folder, partition_folder};
use firesteel_plan::sources::{Replaces, SaveMode};
use firesteel_plan::text::quote;
use firesteel_plan::{Column, DataType, Error, Expr, Field, LocalRelation, Plan, Result, error, fail};
use firesteel_syntax::Ident;
use firesteel_syntax::tree::command::PartitionSpec;
use itertools::Itertools;

use super::{analyze, io_error, write};
use crate::SparkSession;
use crate::environment::QualifiedName;

/// The columns that have values, in the table's order and spelling, with each value as a write would spell it.
pub fn normalize(session: &SparkSession, table: &Table, spec: &PartitionSpec) -> Result<Partition> {
    let (settings, fields) = (session.settings(), table.partition_fields());
    let is_named = |field: &Field, name: &str| settings.same_name(&field.name, name);
    if let Some((name, _)) = spec.iter().find(|(name, _)| !fields.iter().any(|field| is_named(field, name))) {
        return Err(not_found(table, &quote(name)));
    }
    let given = fields
        .iter()
        .filter_map(|field| Some((field, spec.iter().find(|(name, _)| is_named(field, name))?.1.clone()?)));
    given.map(|(field, value)| Ok((field.name.to_string(), canonical(session, field, value)?))).collect()
}

fn canonical(session: &SparkSession, field: &Field, value: Option<String>) -> Result<Option<String>> {
    let (library, settings) = (&session.engine().library, session.settings());
    let typed = library.cast(Expr::of(value), &field.data_type.without_char(), CastMode::Ansi, &settings)?;
    let text = library.cast(library.assign(typed, field, &settings)?, &DataType::STRING, CastMode::Ansi, &settings)?;
    Ok(session.evaluate(&text)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned))
}

fn not_found(table: &Table, partitions: &str) -> Error {
    error!(
        Analysis,
        "PARTITIONS_NOT_FOUND",
        "{tableName} has no partition {partitionList}.",
        tableName = table.quoted(),
        partitionList = partitions
    )
}

fn quoted(partition: &Partition) -> String {
    let pairs =
        partition.iter().map(|(name, value)| format!("{} = {}", quote(name), value.as_deref().unwrap_or("null")));
    format!("PARTITION ({})", pairs.format(", "))
}

/// `a=1/b=2`.
fn relative_path(partition: &Partition) -> String {
    partition.iter().map(|(name, value)| partition_folder(name, value.as_deref())).join("/")
}

pub fn folder(table_path: &str, partition: &Partition) -> PathBuf {
    Path::new(table_path).join(relative_path(partition))
}

pub fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|cause| io_error(folder, cause))
}

/// Removes the partition folders that hold nothing, down to `levels` below `folder`.
pub fn remove_empty(folder: &Path, levels: usize) {
    for entry in folder.read_dir().into_iter().flatten().flatten().filter(|_| levels > 0) {
        if entry.file_name().to_str().and_then(parse_folder).is_some() {
            remove_empty(&entry.path(), levels - 1);
            _ = std::fs::remove_dir(entry.path());
        }
    }
}

/// The partitions of one table.
pub struct Partitions<'a> {
    session: &'a SparkSession,
    table: Table,
    storage: Storage,
    path: String,
}

impl<'a> Partitions<'a> {
    pub fn of(session: &'a SparkSession, name: &[Ident], operation: &str) -> Result<Self> {
        let (table, storage) = session.file_table(name, operation)?;
        if session.path_of(&storage.location).contains("://") {
            return Err(firesteel_plan::Error::not_built(format_args!("{operation} on a table in an object store")));
        }
        // Listing the files finishes or undoes a write that was interrupted.
        session
            .engine()
            .sources
            .splits(&session.table_files(&table, &storage, &session.settings())?, &session.settings())?;
        Ok(Self { session, path: session.path_of(&storage.location), table, storage })
    }

    /// Those that have the values of `wanted`, by name.
    fn matching(&self, wanted: &Partition) -> Vec<Partition> {
        let descend = |partition: Partition| {
            let entries = folder(&self.path, &partition).read_dir().into_iter().flatten().flatten();
            let parts = entries
                .filter(|entry| entry.path().is_dir())
                .filter_map(|entry| parse_folder(entry.file_name().to_str()?));
            parts.map(move |part| [&partition[..], &[part]].concat())
        };
        let mut found = vec![Partition::new()];
        for column in &self.storage.partition_by {
            let is_column =
                |partition: &Partition| partition.last().is_some_and(|(name, _)| name.eq_ignore_ascii_case(column));
            found = found.into_iter().flat_map(descend).filter(is_column).collect();
        }
        found.retain(|partition| wanted.iter().all(|part| partition.contains(part)));
        found.sort_by_cached_key(relative_path);
        found
    }

    /// The spec, which must give every partition column a value.
    fn whole(&self, spec: &PartitionSpec) -> Result<Partition> {
        let partition = normalize(self.session, &self.table, spec)?;
        if partition.len() < self.storage.partition_by.len() {
            let details = format!("it must give a value for each of {}", self.storage.partition_by.join(", "));
            fail!(Analysis, "INVALID_PARTITION_SPEC", "The partition is not valid: {details}.", details = details);
        }
        Ok(partition)
    }

    /// One partition that exists, and its folder.
    pub fn existing(&self, spec: &PartitionSpec) -> Result<(Partition, PathBuf)> {
        let partition = self.whole(spec)?;
        let folder = folder(&self.path, &partition);
        if folder.is_dir() { Ok((partition, folder)) } else { Err(not_found(&self.table, &quoted(&partition))) }
    }

    /// At least one partition that has the values of `spec`.
    pub fn some(&self, spec: &PartitionSpec) -> Result<Vec<Partition>> {
        let wanted = normalize(self.session, &self.table, spec)?;
        Some(self.matching(&wanted))
            .filter(|found| !found.is_empty())
            .ok_or_else(|| not_found(&self.table, &quoted(&wanted)))
    }

    fn vacant(&self, spec: &PartitionSpec) -> Result<PathBuf> {
        let partition = self.whole(spec)?;
        let folder = folder(&self.path, &partition);
        if folder.exists() {
            let (table, list) = (self.table.quoted(), quoted(&partition));
            fail!(
                Analysis,
                "PARTITIONS_ALREADY_EXIST",
                "{tableName} already has {partitionList}.",
                tableName = table,
                partitionList = list
            );
        }
        Ok(folder)
    }

    pub fn add(&self, partitions: &[(PartitionSpec, Option<String>)], if_not_exists: bool) -> Result<()> {
        for (spec, location) in partitions {
            let own = folder(&self.path, &self.whole(spec)?);
            let given =
                location.as_ref().map(|location| Path::new(&self.path).join(location.trim_start_matches("file:")));
            if given.is_some_and(|given| given != own) {
                return Err(Error::not_built("a partition with a LOCATION of its own"));
            }
        }
        // An external table's folder is its partition before anyone says so, and then saying so is no error.
        let if_not_exists = if_not_exists || self.storage.external;
        let target = |spec| if if_not_exists { Ok(folder(&self.path, &self.whole(spec)?)) } else { self.vacant(spec) };
        let folders: Vec<_> = partitions.iter().map(|(spec, _)| target(spec)).try_collect()?;
        folders.iter().try_for_each(|folder| make_folder(folder))
    }

    pub fn drop(&self, specs: &[PartitionSpec], if_exists: bool) -> Result<()> {
        self.check_managed("DROP PARTITION")?;
        if !if_exists {
            specs.iter().try_for_each(|spec| self.some(spec).map(|_| ()))?;
        }
        for spec in specs {
            let wanted = normalize(self.session, &self.table, spec)?;
            self.clear(Replaces::Partitions(wanted.clone()))?;
            for folder in self.matching(&wanted).iter().map(|partition| folder(&self.path, partition)) {
                std::fs::remove_dir_all(&folder).map_err(|cause| io_error(&folder, cause))?;
            }
        }
        Ok(())
    }

    pub fn rename(&self, from: &PartitionSpec, to: &PartitionSpec) -> Result<()> {
        self.check_managed("RENAME PARTITION")?;
        let ((_, from), to) = (self.existing(from)?, self.vacant(to)?);
        self.session.engine().cache.refresh_path(&self.path);
        to.parent().map_or(Ok(()), make_folder)?;
        std::fs::rename(&from, to).map_err(|cause| io_error(&from, cause))
    }

    /// Spark would only edit its list of an external table's partitions, and leave the files alone.
    fn check_managed(&self, operation: &str) -> Result<()> {
        if self.storage.external { Err(Error::not_built(format!("{operation} on an external table"))) } else { Ok(()) }
    }

    /// Overwrites with no rows, which removes the files all at once.
    fn clear(&self, replaces: Replaces) -> Result<()> {
        let columns = self
            .table
            .fields
            .iter()
            .map(|field| Column::fresh(field.name.clone(), field.data_type.without_char(), true));
        let nothing = Plan::from(LocalRelation::empty(columns.collect()));
        let request = write::table_request(self.session, &self.storage, &nothing, SaveMode::Overwrite, replaces);
        let sources = &self.session.engine().sources;
        if let Some(job) = sources.begin_write(request, &self.session.settings())? {
            sources.commit(&job, &[]).inspect_err(|_| sources.abort(&job))?;
        }
        self.session.engine().cache.refresh_path(&self.path);
        analyze::forget_statistics(self.session, &self.table)
    }
}

pub fn truncate(session: &SparkSession, name: &[Ident], spec: &PartitionSpec) -> Result<()> {
    let partitions = Partitions::of(session, name, "TRUNCATE TABLE")?;
    if partitions.storage.external {
        fail!(
            Analysis,
            "_LEGACY_ERROR_TEMP_1266",
            "The external table {name} cannot be truncated.",
            name = partitions.table.quoted()
        );
    }
    let wanted = normalize(session, &partitions.table, spec)?;
    let is_one = !wanted.is_empty() && wanted.len() == partitions.storage.partition_by.len();
    let kept = if is_one { partitions.some(spec)? } else { partitions.matching(&wanted) };
    partitions.clear(if spec.is_empty() { Replaces::Everything } else { Replaces::Partitions(wanted) })?;
    kept.iter().try_for_each(|partition| make_folder(&folder(&partitions.path, partition)))
}

pub fn show(session: &SparkSession, name: &[Ident], spec: &PartitionSpec) -> Result<LocalRelation> {
    let partitions = Partitions::of(session, name, "SHOW PARTITIONS")?;
    if partitions.storage.partition_by.is_empty() {
        let condition = "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY";
        fail!(Analysis, condition, "{name} is not partitioned.", name = partitions.table.quoted());
    }
    let found = partitions.matching(&normalize(session, &partitions.table, spec)?);
    LocalRelation::from_tuples(&["partition"], found.iter().map(|partition| (relative_path(partition),)))
}

/// There is no list to bring up to date, so this only checks the table.
pub fn repair(session: &SparkSession, name: &[Ident], operation: &str) -> Result<()> {
    let (table, storage) = session.file_table(name, operation)?;
    if storage.partition_by.is_empty() {
        fail!(
            Analysis,
            "NOT_A_PARTITIONED_TABLE",
            "{operation} needs a partitioned table, which {tableIdentWithDB} is not.",
            operation = operation,
            tableIdentWithDB = table.quoted()
        );
    }
    Ok(())
}
