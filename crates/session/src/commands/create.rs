//! CREATE TABLE in all its forms.

use std::path::Path;
use std::sync::Arc;

use firesteel_plan::catalog::{Buckets, Content, Database, Properties, Storage, Table};
use firesteel_plan::sources::{Replaces, SaveMode};
use firesteel_plan::text::{now_micros, quote};
use firesteel_plan::{Collation, DataType, Field, Plan, Result, error, fail};
use firesteel_syntax::Ident;
use firesteel_syntax::tree::command::{CreateTable, TableSpec};
use itertools::Itertools;

use super::columns::{
    DEFAULT, check_default, check_unique, check_unique_fields, defined_field, quoted_names, table_field,
    without_metadata,
};
use super::database::given_location;
use super::{already_exists, check_name, drop, unsupported_on, write};
use crate::SparkSession;
use crate::environment::QualifiedName;

pub fn table(session: &SparkSession, create: &CreateTable) -> Result<()> {
    let mut table = new_table(session, &create.name, &create.spec)?;
    if create.replace.is_some() {
        return Err(unsupported_on(
            &table,
            if create.query.is_some() { "REPLACE TABLE AS SELECT" } else { "REPLACE TABLE" },
        ));
    } else if create.has_constraints {
        return Err(unsupported_on(&table, "CONSTRAINT"));
    } else if create.columns.iter().any(|column| column.is_generated) {
        return Err(unsupported_on(&table, "generated columns"));
    } else if create.external && !table.storage().is_some_and(|storage| storage.external) {
        fail!(Analysis, "CREATE_EXTERNAL_TABLE_WITHOUT_LOCATION", "An external table needs a LOCATION.");
    }
    let mode = if create.if_not_exists { SaveMode::Ignore } else { SaveMode::ErrorIfExists };
    if let Some(query) = &create.query {
        return from_query(session, table, &session.analyze(query)?, mode);
    }
    for column in &create.columns {
        let field = table_field(&defined_field(column, table.collation.as_deref())?);
        column.default.iter().try_for_each(|default| check_default(session, &field, default, "CREATE TABLE"))?;
        table.fields.push(field);
    }
    register(session, table, mode)
}

pub fn like(
    session: &SparkSession,
    name: &[Ident],
    source: &[Ident],
    if_not_exists: bool,
    spec: &TableSpec,
) -> Result<()> {
    let source = session.entry(source)?.table;
    let format = spec.format.clone().or_else(|| Some(source.storage()?.format.clone()));
    let mut table = new_table(session, name, &TableSpec { format, ..spec.clone() })?;
    if let (Content::Files(storage), Some(model)) = (&mut table.content, source.storage()) {
        let Storage { format, location, external, .. } = std::mem::take(storage);
        *storage = Storage { format, location, external, moving_to: None, ..model.clone() };
    }
    table.fields = source.fields.iter().map(table_field).collect();
    table.collation = source.collation;
    register(session, table, if if_not_exists { SaveMode::Ignore } else { SaveMode::ErrorIfExists })
}

/// The folder `name` in a database's folder; or `name` itself if that is absolute.
pub fn location_in(database: &Database, name: &str) -> String {
    let is_absolute = name.starts_with('/') || name.contains(":/");
    if is_absolute || database.location.is_empty() {
        name.to_owned()
    } else {
        format!("{}/{name}", database.location.trim_end_matches('/'))
    }
}

/// A table without its columns.
pub fn new_table(session: &SparkSession, name: &[Ident], spec: &TableSpec) -> Result<Table> {
    let (database, name) = session.locate(name)?;
    check_name(&name)?;
    let database = session.database(&database)?;
    let given = write::path_in(spec)?.map(given_location).transpose()?;
    let strings = |names: &[Ident]| names.iter().map(|name| name.to_string()).collect();
    let storage = Storage {
        format: write::format_in(session, spec),
        location: location_in(&database, given.as_deref().unwrap_or(&name)),
        moving_to: None,
        external: given.is_some(),
        options: spec.options.iter().filter(|(key, _)| !key.eq_ignore_ascii_case("path")).cloned().collect(),
        partition_by: strings(&spec.partition_by),
        buckets: spec.buckets.as_ref().map(|buckets| Buckets {
            count: buckets.count,
            columns: strings(&buckets.columns),
            sorted_by: strings(&buckets.sorted_by),
        }),
        cluster_by: spec.cluster_by.iter().map(|name| strings(name)).collect(),
    };
    let mut properties: Properties = spec.properties.iter().cloned().collect();
    Ok(Table {
        name,
        content: Content::Files(storage),
        comment: properties.remove("comment").or(spec.comment.clone()),
        collation: spec.collation.clone().or(database.collation),
        database: database.name,
        properties,
        created_micros: now_micros(),
        ..Default::default()
    })
}

/// Checks the columns that the storage clauses name, and moves the partition columns to the end.
fn arrange(session: &SparkSession, table: &mut Table) -> Result<()> {
    check_unique_fields(&table.fields, session)?;
    let (settings, quoted) = (session.settings(), table.quoted());
    let Table { fields, content: Content::Files(storage), .. } = table else { return Ok(()) };
    let respell =
        |name: &mut String, role: &str| match fields.iter().find(|field| settings.same_name(&field.name, name)) {
            Some(field) => {
                *name = field.name.to_string();
                Ok(())
            }
            None => fail!(
                Analysis,
                "COLUMN_NOT_DEFINED_IN_TABLE",
                "The {colType} column {colName} is not one of those of {tableName}: {tableCols}.",
                colType = role,
                colName = quote(name),
                tableName = quoted,
                tableCols = quoted_names(&*fields)
            ),
        };
    storage.partition_by.iter_mut().try_for_each(|name| respell(name, "partition"))?;
    storage.cluster_by.iter_mut().try_for_each(|name| respell(&mut name[0], "clustering"))?;
    if let Some(buckets) = &mut storage.buckets {
        buckets.columns.iter_mut().try_for_each(|name| respell(name, "bucket"))?;
        buckets.sorted_by.iter_mut().try_for_each(|name| respell(name, "sort"))?;
        if buckets.columns.iter().chain(&buckets.sorted_by).any(|name| storage.partition_by.contains(name)) {
            fail!(Analysis, "_LEGACY_ERROR_TEMP_1166", "A partition column cannot also choose or sort buckets.");
        }
        if !(1..=100_000).contains(&buckets.count) {
            fail!(
                Analysis,
                "INVALID_BUCKET_COUNT",
                "A table has 1 to 100000 buckets, not {numBuckets}.",
                numBuckets = buckets.count
            );
        }
    }
    check_unique(storage.partition_by.iter().map(String::as_str), session)?;
    if storage.partition_by.len() == fields.len() {
        fail!(Analysis, "ALL_PARTITION_COLUMNS_NOT_ALLOWED", "A table needs a column that is not a partition column.");
    }
    fields.sort_by_key(|field| storage.partition_by.iter().position(|name| **name == *field.name));
    check_types(table)
}

fn check_types(table: &Table) -> Result<()> {
    let is_collated =
        |data_type: &DataType| data_type.any(&|part| part.collation().is_some_and(|it| it != Collation::BINARY));
    let unfit = |role: &str, field: &Field| {
        let condition = format!("INVALID_{}_COLUMN_DATA_TYPE", role.to_uppercase());
        let (name, data_type) = (quote(&field.name), field.data_type.quoted());
        Err(error!(Analysis, &condition, "{name} cannot be a {role} column, being {data_type}.")
            .with("type", &data_type))
    };
    let bucket_columns =
        table.storage().and_then(|storage| storage.buckets.as_ref()).map_or(&[][..], |buckets| &buckets.columns);
    for field in &table.fields {
        let data_type = &field.data_type;
        let has_no_text = data_type.is_nested() || matches!(data_type, DataType::Variant | DataType::Null);
        if table.partition_fields().contains(field) && (has_no_text || is_collated(data_type)) {
            return unfit("partition", field);
        } else if bucket_columns.iter().any(|name| **name == *field.name) && is_collated(data_type) {
            return unfit("bucket", field);
        } else if data_type.any(&|part| matches!(part, DataType::Map(key, ..) if is_collated(key))) {
            fail!(
                Analysis,
                "UNSUPPORTED_FEATURE.COLLATIONS_IN_MAP_KEYS",
                "A table's map keys cannot have a collation."
            );
        }
    }
    Ok(())
}

/// Whether to go on, given what already has the table's name.
fn is_vacant(session: &SparkSession, table: &Table, mode: SaveMode) -> Result<bool> {
    session.database(&table.database)?;
    match (session.store().get::<Table>(&table.database, &table.name)?, mode) {
        (None, _) | (_, SaveMode::Overwrite) => Ok(true),
        (_, SaveMode::Ignore) => Ok(false),
        _ => Err(already_exists(table)),
    }
}

fn is_occupied(session: &SparkSession, location: &str) -> bool {
    Path::new(&session.path_of(location)).read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

/// A managed table owns its folder and deletes it in the end, so it cannot take over files that are there already.
pub fn claim_folder(session: &SparkSession, table: &Table, location: &str) -> Result<()> {
    drop::sweep(session)?;
    if is_occupied(session, location) {
        fail!(
            Runtime,
            "LOCATION_ALREADY_EXISTS",
            "{identifier} cannot be kept in {location}, which is not empty. Remove the folder, or give it as LOCATION.",
            identifier = table.quoted(),
            location = format!("'{}'", session.url_of(location))
        );
    }
    Ok(())
}

/// Stores a table that has no rows yet, or whose files exist.
fn register(session: &SparkSession, mut table: Table, mode: SaveMode) -> Result<()> {
    let Some(mut storage) = table.storage().cloned() else { return Ok(()) };
    if !is_vacant(session, &table, mode)? {
        return Ok(());
    }
    if table.fields.is_empty() {
        if !storage.external {
            fail!(
                Analysis,
                "UNABLE_TO_INFER_SCHEMA",
                "A {format} table without a LOCATION needs its columns.",
                format = storage.format
            );
        }
        let files = session.table_files(&table, &storage, &session.settings())?;
        storage.partition_by =
            files.fields[files.data_fields().len()..].iter().map(|field| field.name.to_string()).collect();
        (table.fields, table.content) = (files.fields, Content::Files(storage.clone()));
    }
    arrange(session, &mut table)?;
    table.storage().map(|storage| session.table_files(&table, storage, &session.settings())).transpose()?;
    session.store().atomically(|| {
        if !is_vacant(session, &table, mode)? {
            return Ok(());
        }
        if !storage.external {
            claim_folder(session, &table, &storage.location)?;
        }
        session.store().put(&table)
    })
}

/// Writes the rows first, and then publishes the files and the table together. `Overwrite` replaces a table.
pub fn from_query(session: &SparkSession, mut table: Table, rows: &Plan, mode: SaveMode) -> Result<()> {
    table.fields = rows.output().iter().map(|column| without_metadata(table_field(column), DEFAULT)).collect();
    arrange(session, &mut table)?;
    let Some(storage) = table.storage() else { return Ok(()) };
    if !is_vacant(session, &table, mode)? {
        return Ok(());
    }
    let replaced = session.stored_table(&table.database, &table.name)?;
    let old_storage = replaced.as_ref().and_then(Table::storage);
    let keeps_folder = old_storage.is_some_and(|old| old.location == storage.location);
    if !storage.external && !keeps_folder {
        claim_folder(session, &table, &storage.location)?;
    } else if mode != SaveMode::Overwrite && is_occupied(session, &storage.location) {
        fail!(
            Analysis,
            "_LEGACY_ERROR_TEMP_1241",
            "The folder {tablePath} is not empty.",
            tablePath = storage.location
        );
    }
    let columns = table.fields.iter().filter_map(|field| rows.output().iter().find(|column| column.name == field.name));
    let rows = rows.select(columns.collect_vec());
    let request = write::table_request(session, storage, &rows, SaveMode::Overwrite, Replaces::Everything);
    let sources = &session.engine().sources;
    let Some(job) = sources.begin_write(request, &session.settings())?.map(Arc::new) else { return Ok(()) };
    let published = session.write_tasks(&rows, job.clone()).and_then(|messages| {
        session.store().atomically(|| {
            is_vacant(session, &table, if mode == SaveMode::Ignore { SaveMode::ErrorIfExists } else { mode })?;
            replaced.iter().filter(|_| !keeps_folder).try_for_each(|old| drop::discard(session, old))?;
            session.store().put(&table)?;
            sources.commit(&job, &messages)
        })
    });
    session.engine().cache.refresh_path(&job.request.path);
    published.inspect_err(|_| sources.abort(&job)).and_then(|()| drop::sweep(session))
}
