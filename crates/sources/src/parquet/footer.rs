//! Parsed footers, kept for as long as their files stay the same.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use arrow::datatypes::SchemaRef;
use firesteel_plan::sources::{DataFile, FileRelation};
use firesteel_plan::{Result, error};
use foldhash::HashMap;
use parking_lot::Mutex;
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, FooterTail, PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};

use crate::adapt::Adapter;
use crate::errors::{guarded, io_failure};
use crate::handle::Handle;
use crate::rebase::Rebase;

const MOST_KEPT_BYTES: usize = 128 << 20;

static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Kept {
    by_path: HashMap<String, Arc<Footer>>,
    bytes: usize,
}

/// A file's size, its time and its object store's tag.
type Version = (u64, i128, Option<String>);

pub struct Footer {
    pub metadata: Arc<ParquetMetaData>,
    /// The arrays that decoding gives, one field for each top-level column.
    pub schema: SchemaRef,
    /// For each top-level column, its leaf if it is flat.
    pub flat_leaves: Vec<Option<usize>>,
    /// For each leaf, the estimate of its distinct values.
    pub distinct: Vec<OnceLock<Option<f64>>>,
    with_page_index: OnceLock<Option<ParquetMetaData>>,
    version: Version,
}

impl Footer {
    pub fn of(file: &DataFile) -> Result<Arc<Self>> {
        let tag = file.remote.as_ref().and_then(|remote| remote.version()).map(str::to_owned);
        let version = (file.size, file.modified_nanos, tag);
        if let Some(footer) = KEPT.lock().by_path.get(&file.path).filter(|footer| footer.version == version) {
            return Ok(footer.clone());
        }
        let handle = Handle::open(file)?;
        let tail = handle.bytes_at(file.size.saturating_sub(8), file.size.min(8)).map_err(io_failure)?;
        let metadata = guarded(|| parse(&handle, &tail)).map_err(|error| {
            let reason = &error.message;
            error!(Spark, "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", "It is not Parquet, or is cut short: {reason}")
        })?;
        let footer = Arc::new(Self::new(metadata, version)?);
        let mut kept = KEPT.lock();
        if kept.bytes > MOST_KEPT_BYTES {
            *kept = Kept::default();
        }
        kept.bytes += footer.metadata.memory_size();
        kept.by_path.insert(file.path.clone(), footer.clone());
        Ok(footer)
    }

    fn new(metadata: ParquetMetaData, version: Version) -> Result<Self> {
        let leaves = metadata.file_metadata().schema_descr();
        let schema = super::schema::decoded_schema(leaves)?;
        let mut flat_leaves = vec![None; schema.fields().len()];
        for (at, leaf) in leaves.columns().iter().enumerate() {
            let is_flat = leaf.path().parts().len() == 1 && leaf.max_rep_level() == 0;
            if let Some(slot) = flat_leaves.get_mut(leaves.get_column_root_idx(at)) {
                *slot = is_flat.then_some(at);
            }
        }
        let distinct = vec![OnceLock::new(); leaves.num_columns()];
        Ok(Self {
            metadata: Arc::new(metadata),
            schema,
            flat_leaves,
            distinct,
            with_page_index: OnceLock::new(),
            version,
        })
    }

    pub fn property(&self, key: &str) -> Option<&str> {
        let pairs = self.metadata.file_metadata().key_value_metadata()?;
        pairs.iter().find(|pair| pair.key == key).map(|pair| pair.value.as_deref().unwrap_or_default())
    }

    /// The same metadata with the statistics and places of pages, if the file has them.
    pub fn page_index(&self, file: &Handle) -> Option<&ParquetMetaData> {
        let read = || {
            let reader = ParquetMetaDataReader::new_with_metadata(ParquetMetaData::clone(&self.metadata));
            let mut reader = reader.with_page_index_policy(PageIndexPolicy::Optional);
            reader.read_page_indexes(file).and_then(|()| reader.finish())
        };
        self.with_page_index.get_or_init(|| guarded(read).ok()).as_ref()
    }

    pub fn adapter(&self, relation: &FileRelation) -> Result<Adapter> {
        let FileRelation { options, settings, .. } = relation;
        let rebase = |option: &str, marks| match Rebase::of_file(|key| self.property(key), marks, settings) {
            Some(rebase) => Ok(rebase),
            None => Rebase::configured(option, &format!("spark.sql.parquet.{option}InRead"), options, settings),
        };
        Ok(Adapter {
            case_sensitive: settings.case_sensitive(),
            rebase: rebase("datetimeRebaseMode", ("org.apache.spark.legacyDateTime", "3.0.0"))?,
            int96_rebase: rebase("int96RebaseMode", ("org.apache.spark.legacyINT96", "3.1.0"))?,
            wall_clock_zone: None,
        })
    }

    /// The top-level column with this name.
    pub fn find(&self, name: &str, adapter: &Adapter) -> Result<Option<usize>> {
        adapter.find(self.schema.fields().iter().map(|field| field.name().as_str()), name)
    }
}

/// `tail` is the last eight bytes of the file.
fn parse(file: &Handle, tail: &[u8]) -> parquet::errors::Result<ParquetMetaData> {
    let tail = FooterTail::try_from(tail)?;
    if tail.is_encrypted_footer() {
        return Err(ParquetError::NYI("encrypted files".to_owned()));
    }
    let length = tail.metadata_length() as u64;
    let mut bytes = file.bytes_at(file.size.checked_sub(8 + length).unwrap_or(file.size), length)?;
    ParquetMetaDataReader::decode_metadata(&bytes).or_else(|error| {
        super::flat::hide_foreign_fields(&mut bytes).ok_or(error)?;
        ParquetMetaDataReader::decode_metadata(&bytes)
    })
}

pub fn chunk_range(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let data = chunk.data_page_offset();
    // Some writers give zero for a page that is absent.
    let dictionary = chunk.dictionary_page_offset().filter(|offset| *offset > 0 && (*offset < data || data == 0));
    let start = dictionary.unwrap_or(data).max(0) as u64;
    start..start + chunk.compressed_size().max(0) as u64
}

/// A row group belongs to the split that has this byte.
pub fn group_start(group: &RowGroupMetaData) -> u64 {
    group.columns().first().map_or(0, |chunk| chunk_range(chunk).start)
}

pub fn group_rows(group: &RowGroupMetaData) -> usize {
    group.num_rows().max(0) as usize
}
