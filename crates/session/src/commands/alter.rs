//! ALTER TABLE and ALTER VIEW.

use std::path::{Path, PathBuf};

use firesteel_plan::catalog::{Content, Storage, Table};
use firesteel_plan::sources::MISSING_VALUE;
use firesteel_plan::text::quote;
use firesteel_plan::{DataType, Error, Field, Result, error, fail};
use firesteel_syntax::tree::command::{ColumnAction, ColumnChange, NewColumn, TableChange};
use firesteel_syntax::{Ident, Kind, Term};

use super::columns::{
    DEFAULT, check_default, check_unique_fields, comment_of, default_term, default_text, defined_field, find_field,
    table_field, with_collation, without_metadata,
};
use super::database::given_location;
use super::partitions::{self, Partitions};
use super::{already_exists, check_name, create, io_error, not_permanent, unsupported_on, view};
use crate::SparkSession;
use crate::environment::{Entry, QualifiedName, not_found};

pub fn alter(session: &SparkSession, name: &[Ident], is_view: bool, change: &TableChange) -> Result<()> {
    let entry = session.entry(name)?;
    check_kind(&entry, is_view, change)?;
    let partitions = || Partitions::of(session, name, "ALTER TABLE");
    match change {
        TableChange::Rename(to) if entry.is_temporary() => view::rename_temporary(session, entry, to),
        TableChange::Rename(to) => rename(session, &entry.table, to),
        TableChange::SetQuery(query) => view::set_query(session, entry, query),
        TableChange::SetSchemaMode(mode) => view::set_schema_mode(session, &entry, *mode),
        TableChange::AddColumns(columns) => add_columns(session, &entry.table, columns),
        TableChange::AddPartitions { partitions: added, if_not_exists } => partitions()?.add(added, *if_not_exists),
        TableChange::DropPartitions { partitions: dropped, if_exists } => partitions()?.drop(dropped, *if_exists),
        TableChange::RenamePartition { from, to } => partitions()?.rename(from, to),
        TableChange::RecoverPartitions => partitions::repair(session, name, "ALTER TABLE RECOVER PARTITIONS"),
        _ => update(session, &entry.table, |table| edit(session, table, change)),
    }
}

fn check_kind(entry: &Entry, wants_view: bool, change: &TableChange) -> Result<()> {
    let is_shared = matches!(change, TableChange::SetProperties(_) | TableChange::UnsetProperties { .. });
    let is_rename = matches!(change, TableChange::Rename(_));
    let name = entry.table.quoted();
    match (entry.table.view().is_some(), wants_view) {
        (true, false) if !is_rename => {
            let condition =
                format!("EXPECT_TABLE_NOT_VIEW.{}", if is_shared { "USE_ALTER_VIEW" } else { "NO_ALTERNATIVE" });
            fail!(
                Analysis,
                &condition,
                "{operation} needs a table, and {viewName} is a view.",
                operation = "ALTER TABLE",
                viewName = name
            )
        }
        (false, true) => {
            let hint = if is_shared || is_rename { "USE_ALTER_TABLE" } else { "NO_ALTERNATIVE" };
            let condition = format!("EXPECT_VIEW_NOT_TABLE.{hint}");
            fail!(
                Analysis,
                &condition,
                "{operation} needs a view, and {tableName} is a table.",
                operation = "ALTER VIEW",
                tableName = name
            )
        }
        _ if is_shared && entry.is_temporary() => Err(not_permanent(&entry.table, "ALTER VIEW ... SET TBLPROPERTIES")),
        _ => Ok(()),
    }
}

/// Changes the stored record as it is now, so that no other process's change is lost.
pub fn update(session: &SparkSession, table: &Table, edit: impl FnOnce(&mut Table) -> Result<()>) -> Result<()> {
    let store = session.store();
    store.atomically(|| {
        let mut current =
            session.stored_table(&table.database, &table.name)?.ok_or_else(|| not_found(&table.full_name()))?;
        edit(&mut current)?;
        store.put(&current)
    })
}

fn edit(session: &SparkSession, table: &mut Table, change: &TableChange) -> Result<()> {
    match change {
        TableChange::SetProperties(properties) => {
            table.properties.extend(properties.iter().cloned());
            table.comment = table.properties.remove("comment").or(table.comment.take());
        }
        TableChange::UnsetProperties { keys, .. } => {
            table.properties.retain(|key, _| !keys.contains(key));
            table.comment.take_if(|_| keys.iter().any(|key| key == "comment"));
        }
        TableChange::SetComment(comment) => table.comment.clone_from(comment),
        TableChange::SetCollation(collation) => table.collation = Some(collation.clone()),
        TableChange::AlterColumns(changes) => {
            changes.iter().try_for_each(|change| change_column(session, table, change))?
        }
        TableChange::ChangeColumn { name, to } => {
            if !session.settings().same_name(&name.join("."), &to.field.name) {
                return Err(unsupported_on(table, "RENAME COLUMN"));
            }
            let comment = comment_of(&to.field).map(|comment| ColumnAction::SetComment(comment.to_owned()));
            for action in [ColumnAction::SetType(to.field.data_type.clone())].into_iter().chain(comment) {
                change_column(session, table, &ColumnChange { name: name.clone(), action })?;
            }
        }
        TableChange::RenameColumn { .. } => return Err(unsupported_on(table, "RENAME COLUMN")),
        TableChange::DropColumns { .. } => return Err(unsupported_on(table, "DROP COLUMN")),
        TableChange::ReplaceColumns(_) => return Err(unsupported_on(table, "REPLACE COLUMNS")),
        TableChange::Constraint => return Err(unsupported_on(table, "CONSTRAINT")),
        _ => {
            let name = table.quoted();
            if let Content::Files(storage) = &mut table.content {
                edit_storage(session, storage, &name, change)?;
            }
        }
    }
    Ok(())
}

fn edit_storage(session: &SparkSession, storage: &mut Storage, name: &str, change: &TableChange) -> Result<()> {
    match change {
        TableChange::SetLocation { partition, location } if partition.is_empty() => {
            let database = session.database(&session.current_database())?;
            storage.location = create::location_in(&database, &given_location(location)?);
            // The engine did not make that folder, so it must never delete it.
            storage.external = true;
        }
        TableChange::SetSerde { partition, class: None, properties } if partition.is_empty() => {
            storage.options.extend(properties.iter().cloned());
        }
        TableChange::SetSerde { .. } => {
            let condition = "UNSUPPORTED_FEATURE.ALTER_TABLE_SERDE_FOR_DATASOURCE_TABLE";
            fail!(Analysis, condition, "{tableName} is not a Hive table, so it has no SerDe.", tableName = name);
        }
        TableChange::ClusterBy(columns) => {
            storage.cluster_by =
                columns.iter().map(|name| name.iter().map(|part| part.to_string()).collect()).collect();
        }
        _ => return Err(Error::not_built("a partition with a LOCATION of its own")),
    }
    Ok(())
}

/// Whether the types differ at most in their collations, which do not change what files hold.
fn is_stored_alike(a: &DataType, b: &DataType) -> Result<bool> {
    let plain = |data_type: &DataType| with_collation(&data_type.as_nullable(), Some("UTF8_BINARY"));
    Ok(plain(a)? == plain(b)?)
}

fn change_column(session: &SparkSession, table: &mut Table, change: &ColumnChange) -> Result<()> {
    let (position, field) = find_field(&table.fields, &change.name[0], &session.settings())?;
    if change.name.len() > 1 {
        return Err(unsupported_on(table, "ALTER COLUMN with qualified column"));
    }
    let field = field.clone();
    if table.partition_fields().contains(&field) {
        let (table, column) = (table.quoted(), quote(&field.name));
        fail!(
            Analysis,
            "CANNOT_ALTER_PARTITION_COLUMN",
            "{columnName} partitions {tableName}, so it cannot change.",
            columnName = column,
            tableName = table
        );
    }
    table.fields[position] = match &change.action {
        ColumnAction::SetType(to) if is_stored_alike(to, &field.data_type)? => {
            Field { data_type: to.as_nullable(), ..field }
        }
        ColumnAction::SetType(to) => {
            let error = error!(
                Analysis,
                "NOT_SUPPORTED_CHANGE_COLUMN",
                "The column {originName} of {table} cannot change from {originType} to {newType}.",
                originName = quote(&field.name),
                table = table.quoted(),
                originType = field.data_type.quoted(),
                newType = to.quoted()
            );
            return Err(error.with("newName", quote(&field.name)));
        }
        ColumnAction::SetComment(comment) => field.with_metadata("comment", comment.as_str()),
        ColumnAction::SetNullable(_) => return Err(unsupported_on(table, "ALTER COLUMN ... NOT NULL")),
        ColumnAction::SetDefault(Some(default)) => {
            check_default(session, &field, default, "ALTER TABLE ALTER COLUMN")?;
            field.with_metadata(DEFAULT, default.text.as_str())
        }
        ColumnAction::SetDefault(None) => without_metadata(field, DEFAULT),
        ColumnAction::Move => return Err(unsupported_on(table, "ALTER COLUMN ... FIRST | AFTER")),
    };
    Ok(())
}

fn add_columns(session: &SparkSession, table: &Table, columns: &[NewColumn]) -> Result<()> {
    let mut added = Vec::new();
    for NewColumn { parent, definition, is_positioned } in columns {
        if !parent.is_empty() || *is_positioned {
            return Err(unsupported_on(table, "ADD COLUMN with qualified column or position"));
        }
        if !definition.field.nullable {
            fail!(Analysis, "_LEGACY_ERROR_TEMP_1052", "A column that is added cannot be NOT NULL.");
        }
        let field = table_field(&defined_field(definition, table.collation.as_deref())?);
        definition
            .default
            .iter()
            .try_for_each(|default| check_default(session, &field, default, "ALTER TABLE ADD COLUMNS"))?;
        added.push(if definition.default.is_some() { with_missing_value(session, field)? } else { field });
    }
    update(session, table, |table| {
        let end = table.fields.len() - table.partition_fields().len();
        table.fields.splice(end..end, added);
        check_unique_fields(&table.fields, session)
    })
}

/// Records, as text, the value that a new column has in the table's old rows.
fn with_missing_value(session: &SparkSession, field: Field) -> Result<Field> {
    let default = default_term(default_text(&field), &field.data_type, &session.settings())?;
    let value_of = |term: &Term| session.evaluate(&session.resolve(term)?);
    let value = value_of(&default)?;
    let text =
        value_of(&Term::leaf(Kind::Literal(value.clone(), field.data_type.without_char())).cast(DataType::STRING))?;
    let Some(text) = text.as_str() else { return Ok(field) };
    if field.data_type == DataType::Binary && value.as_bytes() != Some(text.as_bytes()) || field.data_type.is_nested() {
        return Err(Error::not_built(format!("adding a {} column with this DEFAULT", field.data_type)));
    }
    Ok(field.with_metadata(MISSING_VALUE, text))
}

/// A managed table's folder moves with it. The move is recorded first, so that a crash cannot separate the two.
fn rename(session: &SparkSession, table: &Table, to: &[Ident]) -> Result<()> {
    let (store, (database, name)) = (session.store(), session.locate_from(to, &table.database)?);
    check_name(&name)?;
    if database != table.database {
        let condition = "RENAME_TABLE_SOURCE_DESTINATION_DATABASE_MISMATCH";
        fail!(Analysis, condition, "A table cannot be renamed into another database.");
    }
    let location = create::location_in(&session.database(&database)?, &name);
    let check_target = |table: &Table| {
        let renamed = Table { name: name.clone(), ..table.clone() };
        match (session.stored_table(&database, &name)?, table.storage()) {
            (Some(_), _) => Err(already_exists(&renamed)),
            (_, Some(storage)) if !storage.external && storage.location != location => {
                create::claim_folder(session, &renamed, &location)
            }
            _ => Ok(()),
        }
    };
    update(session, table, |table| {
        check_target(table)?;
        if let Content::Files(storage @ Storage { external: false, .. }) = &mut table.content {
            storage.moving_to = Path::new(&session.path_of(&storage.location)).exists().then(|| location.clone());
        }
        Ok(())
    })?;
    store.atomically(|| {
        let mut table = session.stored_table(&database, &table.name)?.ok_or_else(|| not_found(&table.full_name()))?;
        check_target(&table)?;
        store.remove(&table)?;
        table.name.clone_from(&name);
        let Content::Files(storage @ Storage { external: false, .. }) = &mut table.content else {
            return store.put(&table);
        };
        let from = PathBuf::from(session.path_of(&std::mem::replace(&mut storage.location, location.clone())));
        store.put(&table)?;
        session.engine().cache.remove_path(&from.to_string_lossy());
        if from.exists() {
            std::fs::rename(&from, session.path_of(&location)).map_err(|cause| io_error(&from, cause))
        } else {
            Ok(())
        }
    })
}
