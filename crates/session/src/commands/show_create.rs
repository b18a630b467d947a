//! SHOW CREATE TABLE.

use firesteel_plan::catalog::{Content, Properties, Storage, Table, View};
use firesteel_plan::text::{quote_if_needed, quote_string};
use firesteel_plan::{DataType, Field, LocalRelation, Result, fail};
use firesteel_syntax::Ident;
use itertools::Itertools;

use super::columns::{comment_of, default_text};
use super::details::mode_name;
use super::not_permanent;
use super::settings::redacted;
use super::view::shown_schema_mode;
use crate::SparkSession;
use crate::environment::{CATALOG, QualifiedName};

pub fn show(session: &SparkSession, name: &[Ident], as_serde: bool) -> Result<LocalRelation> {
    let entry = session.entry(name)?;
    let table = &entry.table;
    if entry.is_temporary() {
        return Err(not_permanent(table, "SHOW CREATE TABLE"));
    }
    let lines = match &table.content {
        Content::Files(_) if as_serde => {
            let condition = "UNSUPPORTED_SHOW_CREATE_TABLE.ON_DATA_SOURCE_TABLE_WITH_AS_SERDE";
            fail!(
                Analysis,
                condition,
                "{tableName} is not a Hive table, so leave out AS SERDE.",
                tableName = table.quoted()
            );
        }
        Content::Files(storage) => table_lines(session, table, storage),
        Content::View(view) => view_lines(session, table, view),
    };
    LocalRelation::from_tuples(&["createtab_stmt"], [(lines.into_iter().flatten().map(|line| line + "\n").join(""),)])
}

fn table_lines(session: &SparkSession, table: &Table, storage: &Storage) -> Vec<Option<String>> {
    let columns = table.fields.iter().map(|field| {
        let default = default_text(field).map(|text| format!(" DEFAULT {text}")).unwrap_or_default();
        format!("{} {}{default}{}", quote_if_needed(&field.name), type_text(&field.data_type), comment(field))
    });
    let buckets = storage.buckets.as_ref();
    vec![
        Some(format!("CREATE TABLE {CATALOG}.{}.{} {}", table.database, table.name, indented(columns))),
        Some(format!("USING {}", storage.format)),
        properties("OPTIONS", &storage.options),
        names("PARTITIONED BY", &storage.partition_by),
        names("CLUSTER BY", &storage.cluster_by.iter().map(|name| name.join(".")).collect_vec()),
        buckets.and_then(|buckets| names("CLUSTERED BY", &buckets.columns)),
        buckets.and_then(|buckets| names("SORTED BY", &buckets.sorted_by)),
        buckets.map(|buckets| format!("INTO {} BUCKETS", buckets.count)),
        table.comment.as_ref().map(|comment| format!("COMMENT {}", quote_string(comment))),
        table.collation.as_ref().map(|collation| format!("DEFAULT COLLATION {collation}")),
        storage.external.then(|| format!("LOCATION {}", quote_string(&session.url_of(&storage.location)))),
        properties("TBLPROPERTIES", &table.properties),
    ]
}

fn view_lines(session: &SparkSession, table: &Table, view: &View) -> Vec<Option<String>> {
    let columns = table.fields.iter().map(|field| format!("{}{}", quote_if_needed(&field.name), comment(field)));
    vec![
        Some(format!("CREATE VIEW {}.{} {}", table.database, table.name, indented(columns))),
        table.comment.as_ref().map(|comment| format!("COMMENT {}", quote_string(comment))),
        table.collation.as_ref().map(|collation| format!("DEFAULT COLLATION {collation}")),
        properties("TBLPROPERTIES", &table.properties),
        shown_schema_mode(view.schema_mode, &session.settings()).map(|mode| format!("WITH SCHEMA {}", mode_name(mode))),
        Some(format!("AS {}", view.query.text)),
    ]
}

/// Every string type shows its collation, so that the text means the same under any default.
fn type_text(data_type: &DataType) -> String {
    match data_type {
        DataType::Array(element, _) => format!("ARRAY<{}>", type_text(element)),
        DataType::Map(key, value, _) => format!("MAP<{}, {}>", type_text(key), type_text(value)),
        DataType::Struct(fields) => {
            let field = |field: &Field| {
                format!("{}: {}{}", quote_if_needed(&field.name), type_text(&field.data_type), comment(field))
            };
            format!("STRUCT<{}>", fields.iter().map(field).format(", "))
        }
        DataType::String(collation) => format!("STRING COLLATE {}", collation.0),
        DataType::Char(length, collation) => format!("CHAR({length}) COLLATE {}", collation.0),
        DataType::Varchar(length, collation) => format!("VARCHAR({length}) COLLATE {}", collation.0),
        other => other.sql(),
    }
}

fn comment(field: &Field) -> String {
    comment_of(field).map(|comment| format!(" COMMENT {}", quote_string(comment))).unwrap_or_default()
}

fn indented(items: impl Iterator<Item = String>) -> String {
    format!("(\n  {})", items.format(",\n  "))
}

fn names(clause: &str, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("{clause} ({})", names.iter().map(|name| quote_if_needed(name)).format(", ")))
}

fn properties(clause: &str, properties: &Properties) -> Option<String> {
    let pairs =
        properties.iter().map(|(key, value)| format!("{} = {}", quote_string(key), quote_string(redacted(key, value))));
    (!properties.is_empty()).then(|| format!("{clause} {}", indented(pairs)))
}
