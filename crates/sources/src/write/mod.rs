//! Writes, which are staged and then committed as a whole.

mod commit;
mod journal;
mod single;
mod task;
mod upload;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use firesteel_plan::sources::{OptionValues, SaveMode, WriteJob, WriteRequest};
use firesteel_plan::{DataType, Error, Field, Result, Settings, error, fail, text};
use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;

use crate::cloud::Location;
use crate::errors::write_failure;
use crate::format::{self, Encoder};
use crate::listing::{absolute, url};
use crate::schema::{check_distinct_names, position_of};
pub use journal::{JOURNAL, lock_for_reading};
pub use task::TaskWriter;

/// The writes under way. Each holds the lock on its staging folder, which tells others that it is alive.
#[derive(Default)]
pub struct Writes(Mutex<HashMap<String, File>>);

impl Writes {
    pub fn begin(&self, mut request: WriteRequest, settings: &Settings) -> Result<Option<WriteJob>> {
        let layout = Layout::new(&request, settings)?;
        request.path = absolute(&request.path)?;
        let Target { exists, is_folder, home } = Target::find(&request, &layout, settings)?;
        match request.mode {
            SaveMode::ErrorIfExists if exists => return Err(already_exists(&request.path)),
            SaveMode::Ignore if exists => return Ok(None),
            SaveMode::Append if exists && (layout.is_single_file || !is_folder) => {
                return Err(write_failure(&request.path, "rows cannot be appended to a single file"));
            }
            _ => {}
        }
        let id = new_id();
        let staging = home.join(format!("{}{id}", journal::STAGING));
        let lock = create_staging(&staging).map_err(|reason| write_failure(&request.path, reason))?;
        self.0.lock().insert(id.clone(), lock);
        Ok(Some(WriteJob { request, staging: staging.to_string_lossy().into_owned(), id, settings: settings.clone() }))
    }

    pub fn commit(&self, job: &WriteJob, messages: &[String]) -> Result<()> {
        let files = messages.iter().map(|message| serde_json::from_str::<Vec<PathBuf>>(message)).flatten_ok();
        let outcome =
            files.try_collect().map_err(Error::internal).and_then(|files| match Location::parse(&job.request.path)? {
                Some(location) => upload::publish(job, &location, files),
                None => commit::publish(job, files),
            });
        self.abort(job);
        outcome
    }

    pub fn abort(&self, job: &WriteJob) {
        // A commit that failed after its journal was recorded will be finished later, from the staged files.
        if !Path::new(&job.request.path).join(JOURNAL).exists() {
            _ = fs::remove_dir_all(&job.staging);
        }
        self.0.lock().remove(&job.id);
    }
}

/// What is at the path that a write is for.
struct Target {
    exists: bool,
    is_folder: bool,
    /// The local folder in which to stage the write.
    home: PathBuf,
}

impl Target {
    fn find(request: &WriteRequest, layout: &Layout, settings: &Settings) -> Result<Self> {
        let path = Path::new(&request.path);
        let Some(location) = Location::parse(&request.path)? else {
            let home = if path.is_dir() && !layout.is_single_file { path } else { path.parent().unwrap_or(path) };
            return Ok(Self { exists: path.exists(), is_folder: path.is_dir(), home: home.to_owned() });
        };
        let found = location.connect(&request.options, settings)?.find(location.key);
        let found = found.map_err(|reason| write_failure(path, reason))?;
        let is_folder = found.iter().all(|file| file.path != location.key);
        Ok(Self { exists: !found.is_empty(), is_folder, home: std::env::temp_dir() })
    }
}

/// A UUID that sorts by time, so that files are read in the order in which they were added.
fn new_id() -> String {
    let nanos = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    uuid::Uuid::from_u64_pair(nanos as u64, uuid::Uuid::new_v4().as_u64_pair().1).to_string()
}

fn create_staging(staging: &Path) -> io::Result<File> {
    let home = staging.parent().unwrap_or(staging);
    fs::create_dir_all(home)?;
    let _home_lock = journal::lock_for_writing(home)?;
    fs::create_dir(staging)?;
    let lock = File::open(staging)?;
    lock.lock()?;
    Ok(lock)
}

fn already_exists(path: &str) -> Error {
    error!(
        Analysis,
        "PATH_ALREADY_EXISTS",
        "{outputPath} exists already. To replace it, write in the mode \"overwrite\".",
        outputPath = url(path)
    )
}

/// How a write's columns are divided between files and folder names.
struct Layout {
    data: Vec<usize>,
    partitions: Vec<usize>,
    encoder: Encoder,
    is_single_file: bool,
}

impl Layout {
    fn new(request: &WriteRequest, settings: &Settings) -> Result<Self> {
        let WriteRequest { fields, options, .. } = request;
        let format = format::find(&request.format)?;
        check_distinct_names(fields, settings)?;
        let partitions = request.partition_by.iter().map(|name| partition_position(fields, name, settings));
        let partitions: Vec<usize> = partitions.try_collect()?;
        check_distinct_names(&partitions.iter().map(|at| fields[*at].clone()).collect_vec(), settings)?;
        let data = (0..fields.len()).filter(|at| !partitions.contains(at)).collect_vec();
        if data.is_empty() && !partitions.is_empty() {
            fail!(Analysis, "ALL_PARTITION_COLUMNS_NOT_ALLOWED", "At least one column must be left for the files.");
        }
        let data_fields = data.iter().map(|at| fields[*at].clone()).collect_vec();
        let is_empty_struct = |part: &DataType| matches!(part, DataType::Struct(fields) if fields.is_empty());
        if DataType::structure(data_fields.clone()).any(&is_empty_struct) {
            let condition = "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE";
            fail!(
                Analysis,
                condition,
                "{format} files cannot hold a row or struct of no fields.",
                format = format.name()
            );
        }
        format.check_types(&data_fields)?;
        let is_single_file = options.flag("singleFile", false)?;
        if is_single_file && !partitions.is_empty() {
            fail!(Analysis, "", "The option singleFile cannot be combined with partitionBy.");
        }
        Ok(Self { data, partitions, encoder: format.encoder(&data_fields, options, settings)?, is_single_file })
    }
}

fn partition_position(fields: &[Field], name: &str, settings: &Settings) -> Result<usize> {
    let Some(position) = position_of(fields, name, settings) else {
        fail!(
            Analysis,
            "PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA",
            "The partition column {column} is not in {schema}.",
            column = text::quote(name),
            schema = DataType::structure(fields.to_vec())
        );
    };
    let data_type = &fields[position].data_type;
    if !data_type.child_types().is_empty() || *data_type == DataType::CalendarInterval {
        let name = data_type.quoted();
        let error = error!(Analysis, "INVALID_PARTITION_COLUMN_DATA_TYPE", "A {name} cannot name a partition.");
        return Err(error.with("type", name));
    }
    Ok(position)
}
