//! ANALYZE TABLE.

use firesteel_plan::catalog::{Properties, Table, TableStatistics};
use firesteel_plan::text::quote;
use firesteel_plan::{DataType, Field, Result, fail};
use firesteel_syntax::tree::command::{AnalyzeTarget, PartitionSpec};
use firesteel_syntax::{Ident, Parameters};
use itertools::Itertools;

use super::partitions::Partitions;
use super::{alter, not_permanent};
use crate::SparkSession;
use crate::environment::QualifiedName;

/// What is found for each column, by the names that DESCRIBE shows.
pub const MEASURES: [&str; 6] = ["min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len"];

pub fn database(session: &SparkSession, database: &[Ident], no_scan: bool) -> Result<()> {
    let entries = session.entries(&session.database_name(database)?)?;
    let mut tables = entries.iter().filter(|entry| entry.table.storage().is_some());
    tables
        .try_for_each(|entry| table(session, &entry.table.full_name(), &Vec::new(), &AnalyzeTarget::Table { no_scan }))
}

pub fn table(session: &SparkSession, name: &[Ident], partition: &PartitionSpec, target: &AnalyzeTarget) -> Result<()> {
    match (session.entry(name)?, target) {
        (entry, AnalyzeTarget::Table { .. }) if entry.is_temporary() => {
            return Err(not_permanent(&entry.table, "ANALYZE TABLE"));
        }
        (entry, _) if entry.is_temporary() => {
            let condition = "UNSUPPORTED_FEATURE.ANALYZE_UNCACHED_TEMP_VIEW";
            fail!(
                Analysis,
                condition,
                "The temporary view {viewName} cannot be analyzed.",
                viewName = entry.table.quoted()
            )
        }
        (entry, _) if entry.table.view().is_some() => {
            fail!(Analysis, "UNSUPPORTED_FEATURE.ANALYZE_VIEW", "A view cannot be analyzed.")
        }
        _ => {}
    }
    let ((table, storage), settings) = (session.file_table(name, "ANALYZE TABLE")?, session.settings());
    if partition.iter().any(|(_, value)| value.is_some()) {
        Partitions::of(session, name, "ANALYZE TABLE")?.some(partition)?;
    }
    let splits = session.engine().sources.splits(&session.table_files(&table, &storage, &settings)?, &settings)?;
    let mut found = table.statistics.clone().unwrap_or_default();
    found.bytes = splits.iter().map(|split| split.range.end - split.range.start).sum();
    match target {
        AnalyzeTarget::Table { no_scan: true } => {}
        AnalyzeTarget::Table { no_scan: false } => scan(session, &table, &[], &mut found)?,
        AnalyzeTarget::AllColumns => scan(session, &table, &table.fields.iter().collect_vec(), &mut found)?,
        AnalyzeTarget::Columns(names) => {
            let field = |name: &Ident| match table.fields.iter().find(|field| settings.same_name(&field.name, name)) {
                Some(field) => Ok(field),
                None => fail!(Analysis, "COLUMN_NOT_FOUND", "There is no column {colName}.", colName = quote(name)),
            };
            scan(session, &table, &names.iter().map(field).collect::<Result<Vec<_>>>()?, &mut found)?;
        }
    }
    alter::update(session, &table, |table| {
        table.statistics = Some(found);
        Ok(())
    })
}

fn scan(session: &SparkSession, table: &Table, fields: &[&Field], found: &mut TableStatistics) -> Result<()> {
    let measures: Vec<_> = fields.iter().map(|field| measures_sql(table, field)).try_collect()?;
    let list = ["count(1)".to_owned()]
        .into_iter()
        .chain(measures.into_iter().flatten())
        .map(|measure| format!("string({measure})"));
    let sql = format!("SELECT {} FROM {}", list.format(", "), table.quoted());
    let row = session.run(&session.parse(&sql, &Parameters::default())?)?.rows().next().unwrap_or_default();
    let mut texts = row.iter().map(|value| value.as_str().map(str::to_owned));
    found.rows = texts.next().flatten().and_then(|rows| rows.parse().ok());
    for field in fields {
        let measured = MEASURES.iter().filter_map(|name| Some((name.to_string(), texts.next()??)));
        found.columns.insert(field.name.to_string(), measured.collect::<Properties>());
    }
    Ok(())
}

/// An aggregate for each of [`MEASURES`].
fn measures_sql(table: &Table, field: &Field) -> Result<[String; 6]> {
    let (column, size) = (quote(&field.name), field.data_type.default_size());
    let (nulls, distinct) = (format!("count(1) - count({column})"), format!("count(DISTINCT {column})"));
    if field.data_type.is_string() || field.data_type == DataType::Binary {
        let length = |aggregate: &str| format!("coalesce(ceil({aggregate}(length({column}))), {size})");
        return Ok(["NULL".to_owned(), "NULL".to_owned(), nulls, distinct, length("avg"), length("max")]);
    }
    if field.data_type.is_nested() || !field.data_type.is_orderable() {
        fail!(
            Analysis,
            "UNSUPPORTED_FEATURE.ANALYZE_UNSUPPORTED_COLUMN_TYPE",
            "The {columnType} column {columnName} of {tableName} cannot be analyzed.",
            columnType = field.data_type.quoted(),
            columnName = column,
            tableName = table.quoted()
        );
    }
    let bound = |aggregate: &str| match field.data_type {
        DataType::Timestamp => format!("date_format({aggregate}({column}), 'yyyy-MM-dd HH:mm:ss.SSSSSS Z')"),
        _ => format!("{aggregate}({column})"),
    };
    Ok([bound("min"), bound("max"), nulls, distinct, size.to_string(), size.to_string()])
}

/// For a table whose rows have changed.
pub fn forget_statistics(session: &SparkSession, table: &Table) -> Result<()> {
    if table.statistics.is_none() {
        return Ok(());
    }
    alter::update(session, table, |table| {
        table.statistics = None;
        Ok(())
    })
}
