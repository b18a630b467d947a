//! The facts about a table or a partition that DESCRIBE EXTENDED and SHOW TABLE EXTENDED list.

use firesteel_plan::Result;
use firesteel_plan::catalog::{Content, Properties, SchemaMode, Storage, Table};
use firesteel_plan::text::quote;
use firesteel_syntax::Ident;
use firesteel_syntax::tree::command::PartitionSpec;
use itertools::Itertools;

use super::partitions::Partitions;
use super::settings::redacted;
use crate::SparkSession;
use crate::dataframe::schema_tree;
use crate::environment::{CATALOG, Entry};

pub type Details = Vec<(&'static str, String)>;

pub fn time_text(session: &SparkSession, micros: i64) -> String {
    let instant = jiff::Timestamp::from_microsecond(micros).unwrap_or_default();
    instant
        .to_zoned_datetime(session.settings().time_zone().rules().clone())
        .strftime("%a %b %d %H:%M:%S %Z %Y")
        .to_string()
}

pub fn mode_name(mode: SchemaMode) -> &'static str {
    ["BINDING", "COMPENSATION", "TYPE EVOLUTION", "EVOLUTION"][mode as usize]
}

pub fn type_name(table: &Table) -> &'static str {
    table.storage().map_or("VIEW", |storage| if storage.external { "EXTERNAL" } else { "MANAGED" })
}

fn names(names: &[String]) -> String {
    format!("[{}]", names.iter().map(|name| quote(name)).format(", "))
}

fn pairs(title: &'static str, properties: &Properties) -> Option<(&'static str, String)> {
    let pairs = properties.iter().map(|(key, value)| format!("{key}={}", redacted(key, value))).join(", ");
    (!pairs.is_empty()).then(|| (title, format!("[{pairs}]")))
}

pub fn of_table(session: &SparkSession, entry: &Entry) -> Details {
    let table = &entry.table;
    let mut details = Details::new();
    details.extend((!entry.is_temporary()).then(|| ("Catalog", CATALOG.to_owned())));
    details.extend((!table.database.is_empty()).then(|| ("Database", table.database.clone())));
    details.extend([
        ("Table", table.name.clone()),
        ("Created Time", time_text(session, table.created_micros)),
        ("Last Access", "UNKNOWN".to_owned()),
        ("Created By", "Firesteel".to_owned()),
        ("Type", type_name(table).to_owned()),
    ]);
    if let Some(storage) = table.storage() {
        details.push(("Provider", storage.format.clone()));
        details.extend(of_buckets(storage));
    }
    details.extend(table.comment.clone().map(|comment| ("Comment", comment)));
    details.extend(table.collation.clone().map(|collation| ("Collation", collation)));
    if let Content::View(view) = &table.content {
        details.extend(["View Text", "View Original Text"].map(|title| (title, view.query.text.clone())));
        details.extend(view.schema_mode.map(|mode| ("View Schema Mode", mode_name(mode).to_owned())));
        details.push(("View Catalog and Namespace", format!("{CATALOG}.{}", view.query.database)));
        details.push(("View Query Output Columns", names(&view.query_columns)));
    }
    details.extend(pairs("Table Properties", &table.properties));
    details.extend(table.statistics.as_ref().map(|found| {
        (
            "Statistics",
            format!("{} bytes{}", found.bytes, found.rows.map(|rows| format!(", {rows} rows")).unwrap_or_default()),
        )
    }));
    if let Some(storage) = table.storage() {
        details.extend(of_location(session, storage));
        details.extend((!storage.partition_by.is_empty()).then(|| ("Partition Provider", "Catalog".to_owned())));
    }
    details
}

pub fn of_buckets(storage: &Storage) -> Details {
    let Some(buckets) = &storage.buckets else { return Details::new() };
    vec![
        ("Num Buckets", buckets.count.to_string()),
        ("Bucket Columns", names(&buckets.columns)),
        ("Sort Columns", names(&buckets.sorted_by)),
    ]
}

pub fn of_location(session: &SparkSession, storage: &Storage) -> Details {
    [("Location", session.url_of(&storage.location))]
        .into_iter()
        .chain(pairs("Storage Properties", &storage.options))
        .collect()
}

pub fn of_schema(table: &Table) -> Details {
    let partitioned = table.storage().filter(|storage| !storage.partition_by.is_empty());
    let schema = ("Schema", schema_tree(&table.fields, None));
    partitioned.map(|storage| ("Partition Columns", names(&storage.partition_by))).into_iter().chain([schema]).collect()
}

pub fn of_partition(session: &SparkSession, name: &[Ident], spec: &PartitionSpec) -> Result<Details> {
    let (partition, folder) = Partitions::of(session, name, "DESC PARTITION")?.existing(spec)?;
    let values =
        partition.iter().map(|(name, value)| format!("{name}={}", value.as_deref().unwrap_or("null"))).join(", ");
    Ok(vec![("Partition Values", format!("[{values}]")), ("Location", format!("file:{}", folder.display()))])
}
