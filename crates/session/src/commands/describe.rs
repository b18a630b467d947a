//! DESCRIBE of tables, columns and queries.

use firesteel_plan::catalog::Properties;
use firesteel_plan::text::quote_parts;
use firesteel_plan::{DataType, Field, LocalRelation, Result, error, fail};
use firesteel_syntax::tree::command::PartitionSpec;
use firesteel_syntax::{Ident, Query};
use serde_json::{Map, Value as Json, json};

use super::analyze::MEASURES;
use super::columns::{comment_of, declared_type, default_text, find_field};
use super::details::{self, Details};
use super::settings::redacted;
use crate::SparkSession;
use crate::environment::{CATALOG, Entry, QualifiedName};

/// The rows of DESCRIBE TABLE.
#[derive(Default)]
struct Description(Vec<(String, String, Option<String>)>);

impl Description {
    fn fields(&mut self, fields: &[Field]) {
        let row = |field: &Field| {
            (field.name.to_string(), declared_type(field).to_string(), comment_of(field).map(str::to_owned))
        };
        self.0.extend(fields.iter().map(row));
    }

    fn line(&mut self, name: &str, value: &str, comment: &str) {
        self.0.push((name.to_owned(), value.to_owned(), Some(comment.to_owned())));
    }

    fn key_columns(&mut self, title: &str, fields: &[Field]) {
        if !fields.is_empty() {
            self.line(title, "", "");
            self.line("# col_name", "data_type", "comment");
            self.fields(fields);
        }
    }

    fn section(&mut self, title: &str, details: Details) {
        self.line("", "", "");
        self.line(title, "", "");
        details.iter().for_each(|(name, value)| self.line(name, value, ""));
    }

    fn defaults(&mut self, fields: &[Field]) {
        if fields.iter().any(|field| default_text(field).is_some()) {
            self.section("# Column Default Values", Details::new());
        }
        for (field, default) in fields.iter().filter_map(|field| Some((field, default_text(field)?))) {
            self.line(&field.name, &field.data_type.to_string(), default);
        }
    }

    fn finish(self) -> Result<LocalRelation> {
        LocalRelation::from_tuples(&["col_name", "data_type", "comment"], self.0)
    }
}

fn partition_details(session: &SparkSession, entry: &Entry, spec: &PartitionSpec) -> Result<Option<Details>> {
    if !spec.is_empty() && entry.table.view().is_some() {
        fail!(
            Analysis,
            "FORBIDDEN_OPERATION",
            "{statement} is not allowed on the {objectType} {objectName}.",
            statement = "DESC PARTITION",
            objectType = if entry.is_temporary() { "TEMPORARY VIEW" } else { "VIEW" },
            objectName = entry.table.quoted()
        );
    }
    (!spec.is_empty()).then(|| details::of_partition(session, &entry.table.full_name(), spec)).transpose()
}

pub fn table(
    session: &SparkSession,
    name: &[Ident],
    extended: bool,
    partition: &PartitionSpec,
) -> Result<LocalRelation> {
    let entry = session.entry(name)?;
    let (table, partition) = (&entry.table, partition_details(session, &entry, partition)?);
    let mut description = Description::default();
    description.fields(&session.current_fields(&entry));
    description.key_columns("# Partition Information", table.partition_fields());
    let is_clustered = |field: &&Field| {
        table.storage().is_some_and(|storage| storage.cluster_by.iter().any(|name| name[0] == *field.name))
    };
    description.key_columns(
        "# Clustering Information",
        &table.fields.iter().filter(is_clustered).cloned().collect::<Vec<_>>(),
    );
    match (partition, table.storage()) {
        _ if !extended || entry.is_temporary() => {}
        (Some(partition), Some(storage)) => {
            let names = vec![("Database", table.database.clone()), ("Table", table.name.clone())];
            description.section("# Detailed Partition Information", [names, partition].concat());
            description.section(
                "# Storage Information",
                [details::of_buckets(storage), details::of_location(session, storage)].concat(),
            );
        }
        _ => description.section("# Detailed Table Information", details::of_table(session, &entry)),
    }
    if table.storage().is_some() {
        description.defaults(&table.fields);
    }
    description.finish()
}

pub fn query(session: &SparkSession, query: &Query) -> Result<LocalRelation> {
    let mut description = Description::default();
    description.fields(&session.analyze(query)?.output().iter().map(|column| column.field.clone()).collect::<Vec<_>>());
    description.finish()
}

pub fn column(session: &SparkSession, name: &[Ident], extended: bool, column: &[Ident]) -> Result<LocalRelation> {
    let (entry, settings) = (session.entry(name)?, session.settings());
    let fields = session.current_fields(&entry);
    if column.len() > 1 && find_field(&fields, &column[0], &settings).is_ok() {
        fail!(
            Analysis,
            "_LEGACY_ERROR_TEMP_1060",
            "{column} is nested, so it cannot be described.",
            column = quote_parts(column)
        );
    }
    let missing =
        |_| error!(Analysis, "COLUMN_NOT_FOUND", "There is no column {colName}.", colName = quote_parts(column));
    let (_, field) = find_field(&fields, &column[column.len() - 1], &settings).map_err(missing)?;
    let data_type = declared_type(field).to_string();
    let mut rows =
        vec![("col_name", &*field.name), ("data_type", &data_type), ("comment", comment_of(field).unwrap_or("NULL"))];
    if extended {
        let found = entry.table.statistics.as_ref().and_then(|statistics| statistics.columns.get(&*field.name));
        let measure = |name| (name, found.and_then(|found| found.get(name)).map_or("NULL", String::as_str));
        rows.extend(MEASURES.into_iter().chain(["histogram"]).map(measure));
        rows.extend(default_text(field).map(|default| ("default", default)));
    }
    LocalRelation::from_tuples(&["info_name", "info_value"], rows)
}

pub fn json(session: &SparkSession, name: &[Ident], partition: &PartitionSpec) -> Result<LocalRelation> {
    let entry = session.entry(name)?;
    let table = &entry.table;
    let columns: Vec<_> = session.current_fields(&entry).iter().map(field_json).collect();
    let mut facts = Map::from_iter([("table_name".to_owned(), json!(table.name))]);
    if !entry.is_temporary() {
        let place = [
            ("catalog_name", json!(CATALOG)),
            ("namespace", json!([table.database])),
            ("schema_name", json!(table.database)),
        ];
        facts.extend(place.map(|(key, value)| (key.to_owned(), value)));
    }
    facts.insert("columns".to_owned(), columns.into());
    let details =
        [details::of_table(session, &entry), partition_details(session, &entry, partition)?.unwrap_or_default()]
            .concat();
    for (title, text) in details.into_iter().filter(|(title, _)| !matches!(*title, "Catalog" | "Database" | "Table")) {
        facts.insert(title.to_lowercase().replace(' ', "_"), structured(&entry, title).unwrap_or(text.into()));
    }
    facts.extend(structured(&entry, "Partition Columns").map(|names| ("partition_columns".to_owned(), names)));
    LocalRelation::from_tuples(&["json_metadata"], [(Json::from(facts).to_string(),)])
}

/// The details that are more than text in JSON.
fn structured(entry: &Entry, title: &str) -> Option<Json> {
    let table = &entry.table;
    let object =
        |pairs: &Properties| pairs.iter().map(|(key, value)| (key.clone(), json!(redacted(key, value)))).collect();
    Some(match title {
        "Created Time" => json!(jiff::Timestamp::from_second(table.created_micros / 1_000_000).ok()?.to_string()),
        "Table Properties" => object(&table.properties),
        "Storage Properties" => object(&table.storage()?.options),
        "Num Buckets" => json!(table.storage()?.buckets.as_ref()?.count),
        "Bucket Columns" => json!(table.storage()?.buckets.as_ref()?.columns),
        "Sort Columns" => json!(table.storage()?.buckets.as_ref()?.sorted_by),
        "Partition Columns" => json!(Some(&table.storage()?.partition_by).filter(|names| !names.is_empty())?),
        "View Query Output Columns" => json!(table.view()?.query_columns),
        "Statistics" => {
            json!({"size_in_bytes": table.statistics.as_ref()?.bytes, "num_rows": table.statistics.as_ref()?.rows})
        }
        _ => return None,
    })
}

fn field_json(field: &Field) -> Json {
    let mut json = json!({"name": *field.name, "type": type_json(&declared_type(field)), "nullable": field.nullable});
    for (key, text) in [("comment", comment_of(field)), ("default", default_text(field))] {
        if let Some(text) = text {
            json[key] = text.into();
        }
    }
    json
}

fn type_json(data_type: &DataType) -> Json {
    match data_type {
        DataType::Array(element, nullable) => {
            json!({"name": "array", "element_type": type_json(element), "element_nullable": nullable})
        }
        DataType::Map(key, value, nullable) => {
            json!({"name": "map", "key_type": type_json(key), "value_type": type_json(value), "value_nullable": nullable})
        }
        DataType::Struct(fields) => json!({"name": "struct", "fields": Json::from_iter(fields.iter().map(field_json))}),
        DataType::Decimal(precision, scale) => json!({"name": "decimal", "precision": precision, "scale": scale}),
        DataType::String(collation) => json!({"name": "string", "collation": collation.0}),
        DataType::Char(length, _) => json!({"name": "char", "length": length}),
        DataType::Varchar(length, _) => json!({"name": "varchar", "length": length}),
        DataType::YearMonth(first, last) | DataType::DayTime(first, last) => {
            json!({"name": "interval", "start_unit": first.name(), "end_unit": last.name()})
        }
        DataType::Timestamp => json!({"name": "timestamp_ltz"}),
        other => json!({"name": other.to_string()}),
    }
}
