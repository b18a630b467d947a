//! Committing to an object store, which cannot rename: every new file is uploaded before any old one is deleted.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use firesteel_plan::Result;
use firesteel_plan::sources::{SaveMode, WriteJob};
use rayon::prelude::*;

use super::commit::replaced;
use super::journal::SUCCESS;
use super::{Layout, TaskWriter, already_exists, single};
use crate::cloud::{Bucket, Location};
use crate::errors::write_failure;

/// `files` are relative to the staging folder, which is on this machine.
pub fn publish(job: &WriteJob, location: &Location, mut files: Vec<PathBuf>) -> Result<()> {
    let failed = |reason| write_failure(&job.request.path, reason);
    let bucket = location.connect(&job.request.options, &job.settings)?;
    let layout = Layout::new(&job.request, &job.settings)?;
    let old: Vec<PathBuf> =
        bucket.find(location.key).map_err(failed)?.into_iter().map(|file| file.path.into()).collect();
    match job.request.mode {
        SaveMode::ErrorIfExists if !old.is_empty() => return Err(already_exists(&job.request.path)),
        SaveMode::Ignore if !old.is_empty() => return Ok(()),
        _ => {}
    }
    let mut old: Vec<PathBuf> =
        old.iter().filter_map(|key| Some(key.strip_prefix(location.key).ok()?.into())).collect();
    let key = |file: &PathBuf| Path::new(location.key).join(file).to_string_lossy().trim_end_matches('/').to_owned();
    if layout.is_single_file {
        bucket.upload(&single::assemble(job, &layout.encoder, &files)?, location.key).map_err(failed)?;
        old.retain(|file| !file.as_os_str().is_empty());
        return bucket.delete(old.iter().map(key).collect()).map_err(failed);
    }
    if files.is_empty() && layout.partitions.is_empty() && (old.is_empty() || job.request.mode != SaveMode::Append) {
        files = TaskWriter::new(job, 0)?.write_empty_file()?;
    }
    old.retain(|file| file != Path::new(SUCCESS));
    let old = replaced(job, old, &files);
    replace(&*bucket, Path::new(&job.staging), &files, &old, &key).map_err(failed)
}

/// The marker is absent for as long as the folder may hold a mixture.
fn replace(
    bucket: &dyn Bucket,
    staging: &Path,
    new: &[PathBuf],
    old: &[PathBuf],
    key: &(dyn Fn(&PathBuf) -> String + Sync),
) -> io::Result<()> {
    let marker = key(&SUCCESS.into());
    File::create(staging.join(SUCCESS))?;
    if !old.is_empty() {
        bucket.delete(vec![marker.clone()])?;
    }
    let uploaded = new.par_iter().try_for_each(|file| bucket.upload(&staging.join(file), &key(file)));
    uploaded.inspect_err(|_| _ = bucket.delete(new.iter().map(key).collect()))?;
    bucket.delete(old.iter().map(key).collect())?;
    bucket.upload(&staging.join(SUCCESS), &marker)
}

#[cfg(test)]
mod tests {
    use firesteel_plan::sources::DataFile;
    use parking_lot::Mutex;

    use super::*;

    /// Holds keys, and refuses one upload.
    struct Flaky(Mutex<Vec<String>>, &'static str);

    impl Bucket for Flaky {
        fn find(&self, _: &str) -> io::Result<Vec<DataFile>> {
            Err(io::ErrorKind::Unsupported.into())
        }

        fn upload(&self, _: &Path, key: &str) -> io::Result<()> {
            (key != self.1).then(|| self.0.lock().push(key.to_owned())).ok_or(io::ErrorKind::TimedOut.into())
        }

        fn delete(&self, keys: Vec<String>) -> io::Result<()> {
            self.0.lock().retain(|key| !keys.contains(key));
            Ok(())
        }
    }

    #[test]
    fn old_files_go_only_when_every_new_one_is_in_place() {
        let staging = tempfile::tempdir().unwrap();
        for (refused, expected) in [("a", &["old"][..]), ("b", &["old"]), ("", &["_SUCCESS", "a", "b"])] {
            let bucket = Flaky(Mutex::new(vec!["old".to_owned()]), refused);
            let key = |file: &PathBuf| file.display().to_string();
            let outcome = replace(&bucket, staging.path(), &["a".into(), "b".into()], &["old".into()], &key);
            let mut left = bucket.0.into_inner();
            left.sort();
            assert_eq!(left, expected);
            assert_eq!(outcome.is_ok(), refused.is_empty());
        }
    }
}
