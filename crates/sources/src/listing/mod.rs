//! Finding a relation's files.

mod partitions;
mod path;
mod remote;

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use firesteel_plan::sources::{DataFile, OptionValues, Options, invalid_option};
use firesteel_plan::{DataType, Error, Field, Result, Settings, TimeZone, error, fail, text};
use globset::GlobMatcher;
use itertools::Itertools;

use crate::cloud::Location;
use crate::schema::position_of;
use crate::write::{JOURNAL, lock_for_reading};
use firesteel_plan::partition::Partition;
pub use partitions::parse_value;
pub use path::{absolute, local_path};

/// The files under some paths, at one moment.
pub struct Listing {
    folders: Vec<Folder>,
}

struct Folder {
    path: PathBuf,
    files: Vec<DataFile>,
    /// Whether its files are read when there are no partitions.
    is_direct: bool,
    partition: Partition,
}

impl Listing {
    pub fn new(paths: &[String], options: &Options, settings: &Settings, is_table: bool) -> Result<Self> {
        let mut walk = Walk::new(options, settings)?;
        let mut bases = Vec::new();
        for pattern in paths {
            let roots = match Location::parse(pattern)? {
                Some(location) => walk.remote(&location, &*location.connect(options, settings)?, is_table)?,
                None => walk.local(Path::new(pattern), is_table)?,
            };
            if roots.is_empty() && !is_table {
                fail!(Analysis, "PATH_NOT_FOUND", "Nothing exists at {path}.", path = url(pattern));
            }
            bases.extend(roots);
        }
        if let Some(base) = options.text("basePath") {
            let path = PathBuf::from(absolute(base)?);
            if !bases.iter().all(|root| root.starts_with(&path)) {
                return Err(invalid_option("basePath", base, "a folder that contains every path"));
            }
            bases = vec![path];
        }
        let mut listing = Self { folders: walk.folders };
        if !walk.is_recursive {
            let ignores_strays = settings.flag("spark.sql.files.ignoreInvalidPartitionPaths", false);
            listing
                .find_partitions(&bases, is_table || options.flag("ignoreInvalidPartitionPaths", ignores_strays)?)?;
        }
        Ok(listing)
    }

    fn find_partitions(&mut self, bases: &[PathBuf], ignores_strays: bool) -> Result<()> {
        let mut roots = Vec::new();
        for folder in &mut self.folders {
            let (partition, root) = partitions::parse_path(&folder.path, bases)?;
            if ignores_strays && !bases.iter().any(|base| base == root) {
                continue;
            }
            roots.push(if partition.is_empty() { &folder.path } else { root }.display().to_string());
            folder.partition = partition;
        }
        let is_partitioned = self.folders.iter().any(|folder| !folder.partition.is_empty());
        if is_partitioned && !ignores_strays && !roots.iter().all_equal() {
            fail!(
                Runtime,
                "CONFLICTING_DIRECTORY_STRUCTURES",
                "The partition folders start from several places: {discoveredBasePaths}. \
                 Name one root with the option basePath, or read each by itself.",
                discoveredBasePaths = roots.iter().unique().join(", ")
            );
        }
        Ok(())
    }

    /// The partition columns, with the types of `declared` where it has them.
    pub fn partition_fields(&self, declared: &[Field], settings: &Settings) -> Result<Vec<Field>> {
        let partitioned = self.folders.iter().filter(|folder| !folder.partition.is_empty()).collect_vec();
        let names = |folder: &Folder| folder.partition.iter().map(|(name, _)| name).join(", ");
        let layouts = partitioned.iter().unique_by(|folder| names(folder).to_lowercase()).collect_vec();
        if layouts.len() > 1 {
            fail!(
                Runtime,
                "CONFLICTING_PARTITION_COLUMN_NAMES",
                "The folders {suspiciousPaths} have different partition columns: {distinctPartColLists}.",
                suspiciousPaths = layouts.iter().map(|folder| folder.path.display()).join(" and "),
                distinctPartColLists = layouts.iter().map(|folder| names(folder)).join("; ")
            );
        }
        let infers = settings.flag("spark.sql.sources.partitionColumnTypeInference.enabled", true);
        let field = |(at, (name, _)): (usize, &(String, _))| match position_of(declared, name, settings) {
            Some(position) => declared[position].clone(),
            None if infers => {
                let values = partitioned.iter().filter_map(|folder| folder.partition[at].1.as_deref());
                Field::new(name.as_str(), partitions::infer_type(values, settings), true)
            }
            None => Field::new(name.as_str(), DataType::STRING, true),
        };
        Ok(partitioned.first().iter().flat_map(|first| first.partition.iter().enumerate()).map(field).collect())
    }

    /// The files with their values of `partitions`, in Spark's reading order: the largest first.
    pub fn files(self, partitions: &[Field], options: &Options, settings: &Settings) -> Result<Vec<Arc<DataFile>>> {
        let zoned = settings.with(firesteel_plan::settings::TIME_ZONE, Some(time_zone(options, settings)?.name()))?;
        let mut files = Vec::new();
        for folder in self.folders {
            let find = |field: &Field| folder.partition.iter().find(|(name, _)| settings.same_name(name, &field.name));
            let Some(texts) = partitions.iter().map(find).collect::<Option<Vec<_>>>() else { continue };
            if partitions.is_empty() && !folder.is_direct {
                continue;
            }
            let values =
                texts.iter().zip(partitions).map(|((_, text), field)| parse_value(text.as_deref(), field, &zoned));
            let values = values.collect::<Result<Vec<_>>>()?;
            let with_values = |file| Arc::new(DataFile { partition_values: values.clone(), ..file });
            files.extend(folder.files.into_iter().map(with_values));
        }
        files.sort_by(|a, b| b.size.cmp(&a.size).then_with(|| a.path.cmp(&b.path)));
        Ok(files)
    }
}

pub fn time_zone(options: &Options, settings: &Settings) -> Result<TimeZone> {
    options.text("timeZone").map_or_else(|| Ok(settings.time_zone().clone()), TimeZone::parse)
}

/// An absolute path as messages show it.
pub fn url(path: &str) -> String {
    if path.starts_with('/') { format!("file:{path}") } else { path.to_owned() }
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) || name.ends_with("._COPYING_")
}

fn unlistable(path: &Path, reason: std::io::Error) -> Error {
    error!(Spark, "FAILED_READ_FILE.NO_HINT", "Could not list {path}: {reason}.", path = path.display())
}

struct Walk {
    is_recursive: bool,
    name_filter: Option<GlobMatcher>,
    /// Both exclusive, in microseconds.
    modified: (i128, i128),
    folders: Vec<Folder>,
}

impl Walk {
    fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse(&["ignoredPathSegmentRegex"])?;
        let instant = |name: &str, default: i128| match options.text(name) {
            None => Ok(default),
            Some(value) => {
                text::parse_timestamp(value, &time_zone(options, settings)?).map(i128::from).ok_or_else(|| {
                    error!(Analysis, "", "The option {name} must be a time such as 2024-06-01T13:00:00, not '{value}'.")
                })
            }
        };
        Ok(Self {
            is_recursive: options.flag("recursiveFileLookup", false)?,
            name_filter: options.text("pathGlobFilter").map(path::matcher).transpose()?,
            modified: (instant("modifiedAfter", i128::MIN)?, instant("modifiedBefore", i128::MAX)?),
            folders: Vec::new(),
        })
    }

    /// Adds what a path or a pattern names, and returns the folders below which partitions start.
    fn local(&mut self, pattern: &Path, is_literal: bool) -> Result<Vec<PathBuf>> {
        let roots =
            if is_literal { Vec::from_iter(pattern.exists().then(|| pattern.into())) } else { path::expand(pattern)? };
        roots.iter().map(|root| self.root(root).map_err(|reason| unlistable(root, reason))).collect()
    }

    /// Adds a file or a tree, and returns the folder below which partitions start.
    fn root(&mut self, root: &Path) -> std::io::Result<PathBuf> {
        let metadata = root.metadata()?;
        if !metadata.is_dir() {
            let parent = root.parent().unwrap_or(root);
            let is_visible = !is_hidden(&root.file_name().unwrap_or_default().to_string_lossy());
            self.add(parent, Vec::from_iter(self.file(root, &metadata).filter(|_| is_visible)), true);
            return Ok(parent.to_owned());
        }
        let is_partition = |path: &&Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().contains(&b'='));
        let _lock = lock_for_reading(root.ancestors().find(|path| !is_partition(path)).unwrap_or(root))?;
        self.tree(root, &mut vec![(metadata.dev(), metadata.ino())])?;
        Ok(root.to_owned())
    }

    /// `above` identifies this folder and those that it is in, so that a cycle of links ends.
    fn tree(&mut self, folder: &Path, above: &mut Vec<(u64, u64)>) -> std::io::Result<()> {
        let is_being_written = above.len() > 1 && folder.join(JOURNAL).exists();
        let _lock = is_being_written.then(|| lock_for_reading(folder)).transpose()?;
        let mut files = Vec::new();
        for entry in folder.read_dir()?.collect::<Result<Vec<_>, _>>()?.into_iter().sorted_by_key(|entry| entry.path())
        {
            if is_hidden(&entry.file_name().to_string_lossy()) {
                continue;
            }
            let path = entry.path();
            let metadata = match path.metadata() {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                other => other?,
            };
            let identity = (metadata.dev(), metadata.ino());
            if !metadata.is_dir() {
                files.extend(self.file(&path, &metadata));
            } else if !above.contains(&identity) {
                above.push(identity);
                self.tree(&path, above)?;
                above.pop();
            }
        }
        self.add(folder, files, above.len() == 1 || self.is_recursive);
        Ok(())
    }

    fn file(&self, path: &Path, metadata: &Metadata) -> Option<DataFile> {
        let modified_nanos = i128::from(metadata.mtime()) * 1_000_000_000 + i128::from(metadata.mtime_nsec());
        let path = path.to_string_lossy().into_owned();
        let file = DataFile { path, size: metadata.len(), modified_nanos, partition_values: Vec::new(), remote: None };
        (metadata.is_file() && self.wants(&file)).then_some(file)
    }

    fn wants(&self, file: &DataFile) -> bool {
        let name = file.path.rsplit('/').next().unwrap_or_default();
        (self.modified.0 + 1..self.modified.1).contains(&(file.modified_nanos / 1000))
            && self.name_filter.as_ref().is_none_or(|filter| filter.is_match(name))
    }

    fn add(&mut self, path: &Path, files: Vec<DataFile>, is_direct: bool) {
        if !files.is_empty() {
            self.folders.push(Folder { path: path.to_owned(), files, is_direct, partition: Partition::new() });
        }
    }
}
