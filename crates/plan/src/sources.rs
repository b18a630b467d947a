//! The contract for finding, describing and writing files.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;

use crate::{Batch, DataType, Error, Field, Result, Settings, Value, error};

pub trait Sources: Send + Sync {
    /// Finds the schema, by inference unless one is given, and the partition columns.
    fn resolve(&self, request: ReadRequest, settings: &Settings) -> Result<FileRelation>;

    /// The relation's files as they are now, cut into units of work, in reading order.
    fn splits(&self, relation: &FileRelation, settings: &Settings) -> Result<Vec<Split>>;

    /// Estimates from sizes and footers.
    fn statistics(&self, relation: &FileRelation, splits: &[Split]) -> Result<Statistics>;

    /// A few thousand rows of the fields at `positions`, if the format can give them cheaply. Only for estimates.
    fn sample(&self, relation: &FileRelation, splits: &[Split], positions: &[usize]) -> Result<Option<Batch>>;

    /// Checks the request and stages a write. `None` if the save mode says to do nothing.
    fn begin_write(&self, request: WriteRequest, settings: &Settings) -> Result<Option<WriteJob>>;

    /// Publishes what every task wrote, or nothing.
    fn commit(&self, job: &WriteJob, messages: &[String]) -> Result<()>;

    /// Removes what was staged.
    fn abort(&self, job: &WriteJob);
}

/// Reader and writer options. Keys are in lower case.
pub type Options = BTreeMap<String, String>;

/// Typed access to [`Options`], by names in any case.
pub trait OptionValues {
    fn text(&self, name: &str) -> Option<&str>;

    fn flag(&self, name: &str, default: bool) -> Result<bool> {
        let value = self.text(name).map(str::to_lowercase);
        value.map_or(Ok(default), |value| value.parse().map_err(|_| invalid_option(name, &value, "true or false")))
    }

    fn number<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.text(name).map(|value| value.parse().map_err(|_| invalid_option(name, value, "a number"))).transpose()
    }

    /// Fails if one of these options, which Spark has and Firesteel lacks, is set to anything but false.
    fn refuse(&self, names: &[&str]) -> Result<()> {
        let is_set = |name: &&&str| self.text(name).is_some_and(|value| !value.eq_ignore_ascii_case("false"));
        names.iter().find(is_set).map_or(Ok(()), |name| Err(Error::not_built(format_args!("the option {name}"))))
    }
}

impl OptionValues for Options {
    fn text(&self, name: &str) -> Option<&str> {
        self.get(&name.to_lowercase()).map(String::as_str)
    }
}

pub fn invalid_option(name: &str, value: &str, expected: &str) -> Error {
    error!(IllegalArgument, "", "The option {name} must be {expected}, not '{value}'.")
}

#[derive(Clone, Debug, Default)]
pub struct ReadRequest {
    pub format: String,
    pub paths: Vec<String>,
    pub options: Options,
    /// With the partition columns, if any.
    pub schema: Option<Vec<Field>>,
    /// For a catalog table: its qualified name and its partition columns. Its folder need not exist.
    pub table: Option<(String, Vec<String>)>,
}

#[derive(Clone, Debug)]
pub struct FileRelation {
    /// In lower case.
    pub format: String,
    pub paths: Vec<String>,
    pub options: Options,
    /// The columns in the files, then the partition columns.
    pub fields: Vec<Field>,
    pub partition_columns: usize,
    /// The qualified name, if this is a catalog table.
    pub table: Option<String>,
    pub settings: Settings,
}

/// In a field's metadata: the value, cast to STRING, that the column has in files that lack it.
pub const MISSING_VALUE: &str = "__missing_value";

/// Marks the field that describes each row's file.
const FILE_METADATA: &str = "__file_source_metadata_col";

impl FileRelation {
    /// The same relation with the hidden `_metadata` struct as its last data column, and that column's position.
    /// Its first field is the file's URL, which is what `input_file_name()` gives.
    pub fn with_metadata(&self) -> (Self, usize) {
        let mut parts = vec![
            ("file_path", DataType::STRING),
            ("file_name", DataType::STRING),
            ("file_size", DataType::Long),
            ("file_block_start", DataType::Long),
            ("file_block_length", DataType::Long),
            ("file_modification_time", DataType::Timestamp),
        ];
        parts.extend((self.format == "parquet").then_some(("row_index", DataType::Long)));
        let data_type = DataType::structure(parts.into_iter().map(|(name, part)| Field::new(name, part, false)));
        let (mut relation, position) = (self.clone(), self.data_fields().len());
        relation.fields.insert(position, Field::new("_metadata", data_type, false).with_metadata(FILE_METADATA, true));
        (relation, position)
    }

    /// The columns that the files hold.
    pub fn data_fields(&self) -> &[Field] {
        match &self.fields[..self.fields.len() - self.partition_columns] {
            [data @ .., last] if last.metadata.as_ref().is_some_and(|keys| keys.contains_key(FILE_METADATA)) => data,
            data => data,
        }
    }
}

/// A range of bytes in a file, to which the format assigns whole records or row groups.
#[derive(Clone, Debug)]
pub struct Split {
    pub file: Arc<DataFile>,
    pub range: std::ops::Range<u64>,
}

#[derive(Clone, Debug)]
pub struct DataFile {
    pub path: String,
    pub size: u64,
    pub modified_nanos: i128,
    pub partition_values: Vec<Value>,
    /// For a file in an object store, whose `path` is a URL.
    pub remote: Option<Arc<dyn RemoteFile>>,
}

impl DataFile {
    /// `local_prefix` is put before the path of a file on this machine.
    pub fn url(&self, local_prefix: &str) -> String {
        format!("{}{}", if self.remote.is_some() { "" } else { local_prefix }, self.path)
    }
}

/// An object as it was when it was listed, with the credentials to read it.
pub trait RemoteFile: std::fmt::Debug + Send + Sync {
    /// Changes whenever the content does.
    fn version(&self) -> Option<&str>;

    fn read(&self, range: std::ops::Range<u64>) -> std::io::Result<Vec<u8>>;
}

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub rows: f64,
    pub bytes: u64,
    /// One for each of the relation's fields, or none at all.
    pub columns: Vec<ColumnStatistics>,
}

#[derive(Clone, Debug, Default)]
pub struct ColumnStatistics {
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub nulls: Option<f64>,
    pub distinct: Option<f64>,
}

/// The keys of a join's build side, with which a scan drops rows early. It may let other values pass.
pub trait KeyFilter: Send + Sync {
    /// The least and greatest key, if keys are stored as integers.
    fn bounds(&self) -> Option<(i64, i64)>;

    /// Unset for each value that is certainly not a key, NULL included.
    fn may_contain(&self, values: &ArrayRef) -> BooleanBuffer;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveMode {
    ErrorIfExists,
    Ignore,
    Append,
    Overwrite,
}

#[derive(Clone, Debug)]
pub struct WriteRequest {
    pub format: String,
    pub path: String,
    pub options: Options,
    pub mode: SaveMode,
    /// The columns of the query, in its order.
    pub fields: Vec<Field>,
    pub partition_by: Vec<String>,
    /// What `Overwrite` replaces.
    pub replaces: Replaces,
}

#[derive(Clone, Debug, Default)]
pub enum Replaces {
    #[default]
    Everything,
    /// The partitions whose columns have these values, as text.
    Partitions(Vec<(String, Option<String>)>),
    /// The partitions that get rows: a dynamic overwrite.
    WrittenPartitions,
}

/// A write that has begun.
#[derive(Clone, Debug)]
pub struct WriteJob {
    pub request: WriteRequest,
    /// Where tasks put their files.
    pub staging: String,
    pub id: String,
    pub settings: Settings,
}
