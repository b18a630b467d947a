//! Writing a query's rows to files, and `DataFrameWriter`'s commands.

use firesteel_plan::catalog::{Storage, Table};
use firesteel_plan::sources::{Options, Replaces, SaveMode, WriteRequest};
use firesteel_plan::{Plan, Result, error, fail};
use firesteel_syntax::tree::command::{Insert, Save, TableSpec};
use firesteel_syntax::{Ident, Query};

use super::{create, insert};
use crate::SparkSession;
use crate::environment::{QualifiedName, lower_keys};

pub fn format_in(session: &SparkSession, spec: &TableSpec) -> String {
    spec.format.clone().or_else(|| session.conf("spark.sql.sources.default")).unwrap_or_default()
}

/// The location, or the option `path`.
pub fn path_in(spec: &TableSpec) -> Result<Option<&str>> {
    let option = spec.options.iter().find(|(key, _)| key.eq_ignore_ascii_case("path")).map(|(_, path)| path.as_str());
    match (spec.location.as_deref(), option) {
        (Some(_), Some(_)) => {
            fail!(Analysis, "_LEGACY_ERROR_TEMP_0032", "Give either a location or the option `path`.")
        }
        (location, option) => Ok(location.or(option)),
    }
}

/// Without `path`.
pub fn options_in(spec: &TableSpec) -> Options {
    let mut options = lower_keys(spec.options.iter().map(|(key, value)| (key, value)));
    options.remove("path");
    options
}

pub fn overwrites_dynamically(session: &SparkSession, options: &Options) -> bool {
    let mode = options.get("partitionoverwritemode").cloned();
    mode.or_else(|| session.conf("spark.sql.sources.partitionOverwriteMode"))
        .is_some_and(|mode| mode.eq_ignore_ascii_case("dynamic"))
}

pub fn table_request(
    session: &SparkSession,
    storage: &Storage,
    rows: &Plan,
    mode: SaveMode,
    replaces: Replaces,
) -> WriteRequest {
    WriteRequest {
        format: storage.format.clone(),
        path: session.path_of(&storage.location),
        options: lower_keys(&storage.options),
        mode,
        fields: rows.output().iter().map(|column| column.field.clone()).collect(),
        partition_by: storage.partition_by.clone(),
        replaces,
    }
}

pub fn run(session: &SparkSession, rows: &Plan, request: WriteRequest) -> Result<()> {
    let job = session.engine().sources.begin_write(request, &session.settings())?;
    job.map_or(Ok(()), |job| session.write(rows, job))
}

pub fn save(session: &SparkSession, save: &Save) -> Result<()> {
    let (rows, spec) = (session.analyze(&save.query)?, &save.spec);
    let (format, options) = (format_in(session, spec), options_in(spec));
    if format.eq_ignore_ascii_case("noop") {
        return session.execute(&rows)?.try_for_each(|batch| batch.map(|_| ()));
    }
    if spec.buckets.is_some() {
        fail!(Analysis, "_LEGACY_ERROR_TEMP_1312", "Only saveAsTable can write buckets.");
    }
    let Some(path) = path_in(spec)? else {
        fail!(IllegalArgument, "_LEGACY_ERROR_TEMP_2047", "A write in the format {format} needs a path.");
    };
    let is_dynamic = !spec.partition_by.is_empty() && overwrites_dynamically(session, &options);
    let request = WriteRequest {
        format,
        path: path.to_owned(),
        options,
        mode: save.mode,
        fields: rows.output().iter().map(|column| column.field.clone()).collect(),
        partition_by: spec.partition_by.iter().map(|name| name.to_string()).collect(),
        replaces: if is_dynamic { Replaces::WrittenPartitions } else { Replaces::Everything },
    };
    run(session, &rows, request)
}

pub fn save_as_table(
    session: &SparkSession,
    name: &[Ident],
    mode: SaveMode,
    spec: &TableSpec,
    query: &Query,
) -> Result<()> {
    let (table, rows) = (create::new_table(session, name, spec)?, session.analyze(query)?);
    match (session.store().get::<Table>(&table.database, &table.name)?, mode) {
        (Some(existing), SaveMode::Append) => {
            check_appendable(session, &existing, spec, &rows)?;
            let append = Insert {
                by_name: true,
                options: options_in(spec),
                ..Insert::new(existing.full_name(), rows.into(), false)
            };
            insert::run(session, &[append])
        }
        _ => create::from_query(session, table, &rows, mode),
    }
}

fn check_appendable(session: &SparkSession, table: &Table, spec: &TableSpec, rows: &Plan) -> Result<()> {
    let mismatch = |number: u32, what: &str| {
        let condition = format!("_LEGACY_ERROR_TEMP_{number}");
        Err(error!(
            Analysis,
            &condition,
            "The rows and {tableName} differ in their {what}.",
            tableName = table.quoted()
        ))
    };
    let (Some(storage), settings) = (table.storage(), session.settings()) else { return Ok(()) };
    let same_partitions = spec.partition_by.len() == storage.partition_by.len()
        && spec.partition_by.iter().zip(&storage.partition_by).all(|(given, stored)| settings.same_name(given, stored));
    if !format_in(session, spec).eq_ignore_ascii_case(&storage.format) {
        mismatch(1159, "format")
    } else if rows.output().len() != table.fields.len() {
        mismatch(1161, "number of columns")
    } else if !same_partitions {
        mismatch(1163, "partition columns")
    } else {
        Ok(())
    }
}
