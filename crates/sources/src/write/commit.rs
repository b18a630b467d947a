//! Putting staged files in their place.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use firesteel_plan::Result;
use firesteel_plan::sources::{Replaces, SaveMode, WriteJob};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::journal::{self, Journal, RESERVED, SUCCESS};
use super::{Layout, TaskWriter, already_exists, single};
use crate::errors::write_failure;
use firesteel_plan::partition::parse_folder;

/// `files` are relative to the staging folder.
pub fn publish(job: &WriteJob, mut files: Vec<PathBuf>) -> Result<()> {
    let (target, staging) = (Path::new(&job.request.path), Path::new(&job.staging));
    let failed = |reason| write_failure(target, reason);
    let layout = Layout::new(&job.request, &job.settings)?;
    if layout.is_single_file {
        return swap_in(job, &single::assemble(job, &layout.encoder, &files)?);
    }
    let is_new = staging.parent() != Some(target);
    if files.is_empty() && layout.partitions.is_empty() && (is_new || job.request.mode != SaveMode::Append) {
        files = TaskWriter::new(job, 0)?.write_empty_file()?;
    }
    if is_new {
        File::create(staging.join(SUCCESS)).and_then(|_| journal::sync_parents(staging, &files)).map_err(failed)?;
        // Writers that race to make the folder take turns, and the later ones join it.
        let _lock = journal::lock_for_writing(staging.parent().unwrap_or(staging)).map_err(failed)?;
        if !target.is_dir() || matches!(job.request.mode, SaveMode::ErrorIfExists | SaveMode::Ignore) {
            return swap_in(job, staging);
        }
    }
    merge(job, files).map_err(failed)
}

/// Makes `staged` the target in one step.
fn swap_in(job: &WriteJob, staged: &Path) -> Result<()> {
    let target = Path::new(&job.request.path);
    let moved = match (target.exists(), job.request.mode) {
        (true, SaveMode::Ignore) => return Ok(()),
        (true, SaveMode::ErrorIfExists | SaveMode::Append) => return Err(already_exists(&job.request.path)),
        (true, _) if target.is_dir() || staged.is_dir() => {
            let exchanged = renameat_with(CWD, staged, CWD, target, RenameFlags::EXCHANGE).map_err(io::Error::from);
            exchanged.and_then(|()| if staged.is_dir() { Ok(()) } else { fs::remove_file(staged) })
        }
        _ => fs::rename(staged, target),
    };
    moved
        .and_then(|()| journal::sync(target.parent().unwrap_or(target)))
        .map_err(|reason| write_failure(target, reason))
}

fn merge(job: &WriteJob, files: Vec<PathBuf>) -> io::Result<()> {
    let target = Path::new(&job.request.path);
    let _lock = journal::lock_for_writing(target)?;
    let journal = plan(job, files)?;
    let staging = target.join(&journal.staging);
    fs::rename(&job.staging, &staging)?;
    journal.steps().iter().try_for_each(|step| journal.run(target, step))?;
    fs::remove_dir_all(staging)
}

fn plan(job: &WriteJob, added: Vec<PathBuf>) -> io::Result<Journal> {
    let mut old = Vec::new();
    if job.request.mode == SaveMode::Overwrite {
        files_under(Path::new(&job.request.path), Path::new(""), &mut old)?;
    }
    let removed = replaced(job, old, &added);
    Ok(Journal { staging: Path::new(&job.staging).file_name().unwrap_or_default().into(), added, removed })
}

/// Those of the `old` files that go when the job adds these.
pub fn replaced(job: &WriteJob, mut old: Vec<PathBuf>, added: &[PathBuf]) -> Vec<PathBuf> {
    let written: BTreeSet<_> = added.iter().filter_map(|file| file.parent()).collect();
    old.retain(|file| match &job.request.replaces {
        _ if job.request.mode != SaveMode::Overwrite => false,
        Replaces::Partitions(values) => is_in_partition(file, values, job),
        Replaces::WrittenPartitions if !job.request.partition_by.is_empty() => {
            file.ancestors().any(|folder| written.contains(folder))
        }
        _ => true,
    });
    old
}

fn is_in_partition(file: &Path, values: &[(String, Option<String>)], job: &WriteJob) -> bool {
    let folders = file.parent().into_iter().flatten().filter_map(|name| parse_folder(&name.to_string_lossy()));
    let folders: Vec<_> = folders.collect();
    values.iter().all(|(column, value)| {
        let value = value.as_ref().filter(|value| !value.is_empty());
        folders.iter().any(|(name, held)| job.settings.same_name(name, column) && held.as_ref() == value)
    })
}

/// Links count as files, so that an overwrite never reaches outside its folder.
fn files_under(root: &Path, folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in root.join(folder).read_dir()? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        if entry.file_name().to_string_lossy().starts_with(RESERVED) || path == Path::new(SUCCESS) {
            continue;
        }
        if entry.file_type()?.is_dir() {
            files_under(root, &path, found)?;
        } else {
            found.push(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use firesteel_plan::sources::WriteRequest;
    use firesteel_plan::{Batch, Column, DataType, Settings, Value};
    use itertools::Itertools;

    use super::*;
    use crate::listing::Listing;
    use crate::write::Writes;

    /// Stages one file in each of these partitions.
    fn stage(
        writes: &Writes,
        folder: &Path,
        (mode, replaces): (SaveMode, Replaces),
        keys: &[i32],
    ) -> (WriteJob, String) {
        let columns = ["v", "k"].map(|name| Column::fresh(name, DataType::Int, true));
        let (format, path, partition_by) = ("csv".into(), folder.display().to_string(), vec!["k".into()]);
        let fields = columns.iter().map(|column| column.field.clone()).collect();
        let request = WriteRequest { format, path, options: Default::default(), mode, fields, partition_by, replaces };
        let job = writes.begin(request, &Settings::default()).unwrap().unwrap();
        let mut writer = TaskWriter::new(&job, 0).unwrap();
        writer
            .write(&Batch::from_rows(&columns, &keys.iter().map(|key| vec![Value::Int(*key); 2]).collect_vec()))
            .unwrap();
        (job, writer.finish().unwrap())
    }

    /// The partition of each file that a reader sees, marked with + if `new` wrote it.
    fn visible(folder: &Path, new: &WriteJob) -> String {
        let (options, settings) = (&new.request.options, &new.settings);
        let listing = Listing::new(&[folder.display().to_string()], options, settings, false).unwrap();
        let files = listing.files(&new.request.fields[1..], options, settings).unwrap();
        let mark = |path: &str| if path.contains(&new.id) { "+" } else { "" };
        files
            .iter()
            .map(|file| format!("{}{}", file.partition_values[0].as_i64().unwrap(), mark(&file.path)))
            .sorted()
            .join(" ")
    }

    #[test]
    fn a_crash_after_any_step_leaves_the_old_files_or_the_new() {
        let kinds = [
            (SaveMode::Append, Replaces::Everything, "1 2 2+ 3+"),
            (SaveMode::Overwrite, Replaces::Everything, "2+ 3+"),
            (SaveMode::Overwrite, Replaces::WrittenPartitions, "1 2+ 3+"),
            (SaveMode::Overwrite, Replaces::Partitions(vec![("K".into(), Some("1".into()))]), "2 2+ 3+"),
        ];
        for ((mode, replaces, after), done) in kinds.into_iter().cartesian_product(0..=7) {
            let (folder, writes) = (tempfile::tempdir().unwrap(), Writes::default());
            let (old, message) = stage(&writes, folder.path(), (SaveMode::Append, Replaces::Everything), &[1, 2]);
            writes.commit(&old, &[message]).unwrap();
            let (new, message) = stage(&writes, folder.path(), (mode, replaces), &[2, 3]);
            let journal = plan(&new, serde_json::from_str(&message).unwrap()).unwrap();
            journal.steps().iter().take(done).for_each(|step| journal.run(folder.path(), step).unwrap());
            // This releases the locks and cleans nothing up, as the death of the process would.
            drop(writes);
            assert_eq!(visible(folder.path(), &new), if done == 0 { "1 2" } else { after }, "after {done} steps");
            drop(journal::lock_for_writing(folder.path()).unwrap());
            let mut names = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name());
            assert!(!names.any(|name| name.to_string_lossy().starts_with(RESERVED)));
        }
    }

    #[test]
    fn a_journal_cannot_reach_outside_its_folder() {
        let root = tempfile::tempdir().unwrap();
        let (folder, outside) = (root.path().join("table"), root.path().join("kept"));
        fs::create_dir(&folder).and_then(|()| fs::write(&outside, "")).unwrap();
        std::os::unix::fs::symlink(root.path(), folder.join("link")).unwrap();
        for path in ["../kept".into(), "link/kept".into(), outside.clone()] {
            let journal = Journal { staging: "s".into(), added: Vec::new(), removed: vec![path] };
            fs::write(folder.join(journal::JOURNAL), serde_json::to_vec(&journal).unwrap()).unwrap();
            assert!(journal::lock_for_reading(&folder).is_err() && outside.exists());
        }
    }
}
