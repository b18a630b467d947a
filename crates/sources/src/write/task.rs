//! One task's share of a write.

use std::fs::{self, File};
use std::path::PathBuf;

use arrow::array::UInt32Array;
use arrow::row::{RowConverter, SortField};
use firesteel_plan::partition::partition_folder;
use firesteel_plan::sources::{OptionValues, WriteJob};
use firesteel_plan::{Batch, Error, ErrorClass, Result, TimeZone, Value, text};
use foldhash::HashMap;
use itertools::Itertools;

use super::{Layout, single};
use crate::errors::{damaged, write_failure};
use crate::format::FileWriter;
use crate::listing::time_zone;

/// Rows wait in memory, so that rows of many partitions in any order make few files with few open at once.
const MOST_WAITING_BYTES: usize = 128 << 20;
const ROWS_WORTH_A_FILE: usize = 16_384;
const MOST_OPEN_FILES: usize = 64;

/// Writes one partition's rows into the job's staging folder.
pub struct TaskWriter {
    job: WriteJob,
    partition: usize,
    layout: Layout,
    zone: TimeZone,
    rows_per_file: usize,
    folders: Vec<Folder>,
    /// The position in `folders` for each encoded row of partition values.
    by_key: HashMap<Box<[u8]>, usize>,
    /// The folders that have an open file, oldest first.
    open: Vec<usize>,
    waiting_bytes: usize,
    written: Vec<PathBuf>,
}

#[derive(Default)]
struct Folder {
    path: PathBuf,
    waiting: Vec<Batch>,
    waiting_rows: usize,
    waiting_bytes: usize,
    file: Option<OpenFile>,
}

struct OpenFile {
    handle: File,
    writer: Box<dyn FileWriter>,
    rows: usize,
}

impl TaskWriter {
    pub fn new(job: &WriteJob, partition: usize) -> Result<Self> {
        let (options, mut layout) = (&job.request.options, Layout::new(&job.request, &job.settings)?);
        let limit =
            options.number::<i64>("maxRecordsPerFile")?.or(job.settings.number("spark.sql.files.maxRecordsPerFile"));
        if layout.is_single_file {
            layout.encoder = single::staging_encoder(&job.request.fields);
        }
        let limit = limit.filter(|rows| *rows > 0 && !layout.is_single_file);
        Ok(Self {
            job: job.clone(),
            partition,
            zone: time_zone(options, &job.settings)?,
            rows_per_file: limit.map_or(usize::MAX, |rows| rows as usize),
            folders: Vec::from_iter(layout.partitions.is_empty().then(Folder::default)),
            layout,
            by_key: HashMap::default(),
            open: Vec::new(),
            waiting_bytes: 0,
            written: Vec::new(),
        })
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        let outcome = if self.layout.partitions.is_empty() { self.append(0, batch) } else { self.distribute(batch) };
        outcome.map_err(|error| self.failure(error))
    }

    /// Closes and syncs the files, and returns the commit message.
    pub fn finish(mut self) -> Result<String> {
        let closed = (0..self.folders.len()).try_for_each(|at| self.flush(at).and_then(|()| self.close(at)));
        closed.map_err(|error| self.failure(error))?;
        serde_json::to_string(&self.written).map_err(Error::internal)
    }

    /// A file of no rows keeps the schema of an empty result.
    pub(super) fn write_empty_file(mut self) -> Result<Vec<PathBuf>> {
        self.folders[0].file = Some(self.start_file(0).map_err(|error| self.failure(error))?);
        self.close(0).map_err(|error| self.failure(error))?;
        Ok(self.written)
    }

    fn failure(&self, error: Error) -> Error {
        if error.class == ErrorClass::Spark { write_failure(&self.job.request.path, &error.message) } else { error }
    }

    fn distribute(&mut self, batch: &Batch) -> Result<()> {
        let (keys, data) = (batch.select(&self.layout.partitions), batch.select(&self.layout.data));
        let fields = keys.columns.iter().map(|key| SortField::new(key.data_type().clone())).collect();
        let mut rows_by_folder: HashMap<usize, Vec<u32>> = HashMap::default();
        for (row, key) in RowConverter::new(fields)?.convert_columns(&keys.columns)?.iter().enumerate() {
            let folder =
                self.by_key.get(key.data()).copied().unwrap_or_else(|| self.add_folder(key.data(), batch, row));
            rows_by_folder.entry(folder).or_default().push(row as u32);
        }
        let row_bytes = data.memory_size().div_ceil(batch.rows.max(1));
        for (at, rows) in rows_by_folder.into_iter().sorted_by_key(|(at, _)| *at) {
            let folder = &mut self.folders[at];
            folder.waiting_rows += rows.len();
            folder.waiting_bytes += rows.len() * row_bytes;
            self.waiting_bytes += rows.len() * row_bytes;
            folder.waiting.push(data.take(&UInt32Array::from(rows))?);
            if folder.waiting_rows >= ROWS_WORTH_A_FILE && (folder.file.is_some() || self.open.len() < MOST_OPEN_FILES)
            {
                self.flush(at)?;
            }
        }
        if self.waiting_bytes > MOST_WAITING_BYTES {
            (0..self.folders.len()).try_for_each(|at| self.flush(at))?;
        }
        Ok(())
    }

    fn add_folder(&mut self, key: &[u8], batch: &Batch, row: usize) -> usize {
        let name = |at: &usize| {
            let field = &self.job.request.fields[*at];
            let (value, mut text) = (Value::from_array(&batch.columns[*at], row, &field.data_type), String::new());
            if !value.is_null() {
                text::write_atom(&mut text, &value, &field.data_type, &self.zone);
            }
            partition_folder(&field.name, Some(&text))
        };
        self.folders.push(Folder { path: self.layout.partitions.iter().map(name).collect(), ..Folder::default() });
        self.by_key.insert(key.into(), self.folders.len() - 1);
        self.folders.len() - 1
    }

    fn flush(&mut self, at: usize) -> Result<()> {
        let folder = &mut self.folders[at];
        self.waiting_bytes -= std::mem::take(&mut folder.waiting_bytes);
        folder.waiting_rows = 0;
        std::mem::take(&mut folder.waiting).iter().try_for_each(|batch| self.append(at, batch))
    }

    fn append(&mut self, at: usize, batch: &Batch) -> Result<()> {
        let mut done = 0;
        while done < batch.rows {
            let mut file = self.folders[at].file.take().map_or_else(|| self.start_file(at), Ok)?;
            let rows = (batch.rows - done).min(self.rows_per_file - file.rows);
            file.writer.write(&batch.slice(done, rows))?;
            file.rows += rows;
            done += rows;
            if self.folders[at].file.insert(file).rows == self.rows_per_file {
                self.close(at)?;
            }
        }
        Ok(())
    }

    fn start_file(&mut self, at: usize) -> Result<OpenFile> {
        if self.open.len() >= MOST_OPEN_FILES {
            self.close(self.open[0])?;
        }
        let (staging, folder) = (PathBuf::from(&self.job.staging), &self.folders[at].path);
        let Self { partition, job: WriteJob { id, .. }, .. } = &*self;
        let name = format!("part-{partition:05}-{id}-c{:03}{}", self.written.len(), self.layout.encoder.extension);
        // Not `create_dir_all` of the whole path, which would bring back the staging folder of an aborted job.
        for above in folder.ancestors().collect_vec().into_iter().rev().skip(1) {
            _ = fs::create_dir(staging.join(above));
        }
        let handle = File::create_new(staging.join(folder).join(&name)).map_err(damaged)?;
        let writer = (self.layout.encoder.start)(handle.try_clone().map_err(damaged)?)?;
        self.written.push(folder.join(name));
        self.open.push(at);
        Ok(OpenFile { handle, writer, rows: 0 })
    }

    fn close(&mut self, at: usize) -> Result<()> {
        let Some(file) = self.folders[at].file.take() else { return Ok(()) };
        self.open.retain(|open| *open != at);
        file.writer.finish()?;
        file.handle.sync_all().map_err(damaged)
    }
}
