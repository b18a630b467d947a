//! Tests of file sources through their public interface.

#[cfg(feature = "cloud")]
mod cloud;
mod data;
mod parquet;
mod round_trip;
mod text;

use std::path::Path;
use std::sync::Arc;

use firesteel_plan::library::Task;
use firesteel_plan::sources::{Options, ReadRequest, SaveMode, Sources, WriteRequest};
use firesteel_plan::{Batch, Column, Expr, Field, Result, Settings, Value};
use firesteel_sources::{FileSources, ScanRequest, Scanner, TaskWriter};

type Rows = Vec<Vec<Value>>;

/// A path with its format, options and settings.
struct Table {
    request: ReadRequest,
    settings: Settings,
}

impl Table {
    fn new(format: &str, path: &Path, options: &[(&str, &str)]) -> Self {
        let options: Options = options.iter().map(|(key, value)| (key.to_lowercase(), value.to_string())).collect();
        let paths = vec![path.display().to_string()];
        let settings = Settings::default().with("spark.sql.session.timeZone", Some("Europe/Paris")).unwrap();
        Self { request: ReadRequest { format: format.into(), paths, options, ..ReadRequest::default() }, settings }
    }

    fn with_schema(mut self, fields: &[Field]) -> Self {
        self.request.schema = Some(fields.to_vec());
        self
    }

    /// Writes in two tasks.
    fn write(&self, fields: &[Field], rows: &[Vec<Value>], mode: SaveMode, partition_by: &[&str]) -> Result<()> {
        let request = WriteRequest {
            format: self.request.format.clone(),
            path: self.request.paths[0].clone(),
            options: self.request.options.clone(),
            mode,
            fields: fields.to_vec(),
            partition_by: partition_by.iter().map(|name| name.to_string()).collect(),
            replaces: Default::default(),
        };
        let sources = FileSources::new();
        let Some(job) = sources.begin_write(request, &self.settings)? else { return Ok(()) };
        let columns: Vec<Column> = fields.iter().cloned().map(Column::from).collect();
        let task = |(partition, batch): (usize, Batch)| {
            let mut writer = TaskWriter::new(&job, partition)?;
            batch.chunks(700).try_for_each(|batch| writer.write(&batch))?;
            writer.finish()
        };
        let batches = Batch::from_rows(&columns, rows).chunks(rows.len().div_ceil(2).max(1));
        sources.commit(&job, &batches.enumerate().map(task).collect::<Result<Vec<_>>>()?)
    }

    fn read(&self) -> Result<Rows> {
        self.scan(100, |_, _| {})
    }

    /// Reads every column, after `adjust` has added filters to the request.
    fn scan(&self, batch_rows: usize, adjust: impl FnOnce(&mut ScanRequest, &[Expr])) -> Result<Rows> {
        let sources = FileSources::new();
        let relation = Arc::new(sources.resolve(self.request.clone(), &self.settings)?);
        let splits = sources.splits(&relation, &self.settings)?;
        sources.statistics(&relation, &splits)?;
        let columns: Vec<Column> = relation.fields.iter().cloned().map(Column::from).collect();
        let mut request = ScanRequest {
            relation,
            columns: columns.iter().cloned().zip(0..).collect(),
            filters: Vec::new(),
            key_filters: Vec::new(),
            output: columns.iter().map(|column| column.id).collect(),
            batch_rows,
            task: Task::now(),
        };
        adjust(&mut request, &columns.iter().map(Column::expr).collect::<Vec<_>>());
        let (mut scanner, mut rows) = (Scanner::new(request)?, Vec::new());
        for split in &splits {
            scanner.open(split)?;
            while let Some(batch) = scanner.next_batch()? {
                assert!((1..=batch_rows).contains(&batch.rows));
                batch.columns.iter().for_each(|column| column.to_data().validate_full().unwrap());
                rows.extend((0..batch.rows).map(|row| batch.row(&columns, row)));
            }
        }
        Ok(rows)
    }
}

/// Rows in the order of their first column, which is an integer.
fn sorted(mut rows: Rows) -> Rows {
    rows.sort_by_key(|row| row[0].as_i64());
    rows
}
