//! Publishing many files in a folder as one change.
//!
//! A commit happens at the moment when its journal appears in the folder. Carrying the journal out can be repeated
//! safely, and whoever next locks the folder finishes one that was left by a crash.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Names that start with this belong to the protocol. Readers skip them, as they do all hidden files.
pub const RESERVED: &str = ".firesteel-";
pub const JOURNAL: &str = ".firesteel-journal";
pub const STAGING: &str = ".firesteel-staging-";
pub const SUCCESS: &str = "_SUCCESS";

/// All paths are relative to the folder.
#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub staging: PathBuf,
    /// Each is also under `staging` until it has been moved.
    pub added: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
}

pub enum Step<'a> {
    Record,
    Add(&'a Path),
    Remove(&'a Path),
    Sync,
    Forget,
}

impl Journal {
    pub fn steps(&self) -> Vec<Step<'_>> {
        // One rename needs no journal to be atomic.
        let is_atomic = self.added.len() <= 1 && self.removed.is_empty();
        let mut steps = Vec::from_iter((!is_atomic).then_some(Step::Record));
        steps.extend(self.added.iter().map(|path| Step::Add(path)));
        steps.extend(self.removed.iter().map(|path| Step::Remove(path)));
        steps.push(Step::Sync);
        steps.extend((!is_atomic).then_some(Step::Forget));
        steps
    }

    /// The caller holds the folder's exclusive lock.
    pub fn run(&self, folder: &Path, step: &Step) -> io::Result<()> {
        let staging = folder.join(&self.staging);
        match step {
            Step::Record => {
                sync_parents(&staging, &self.added)?;
                let mut draft = File::create(staging.join(JOURNAL))?;
                draft.write_all(&serde_json::to_vec(self)?)?;
                draft.sync_all()?;
                fs::rename(staging.join(JOURNAL), folder.join(JOURNAL))?;
                sync(folder)
            }
            Step::Add(path) => {
                fs::create_dir_all(folder.join(path).parent().unwrap_or(folder))?;
                match fs::rename(staging.join(path), folder.join(path)) {
                    Err(error) if error.kind() == ErrorKind::NotFound && folder.join(path).exists() => Ok(()),
                    outcome => outcome,
                }
            }
            Step::Remove(path) => remove(folder, path),
            Step::Sync => {
                File::create(folder.join(SUCCESS))?;
                sync_parents(folder, self.added.iter().chain(&self.removed))
            }
            Step::Forget => fs::remove_file(folder.join(JOURNAL)),
        }
    }

    /// Whether it touches nothing outside `folder`. A journal on disk may have come from anywhere.
    fn stays_inside(&self, folder: &Path) -> io::Result<bool> {
        let root = folder.canonicalize()?;
        let sources = self.added.iter().map(|path| self.staging.join(path));
        Ok(sources.chain(self.added.iter().chain(&self.removed).cloned()).all(|path| {
            let parent = folder.join(&path).ancestors().skip(1).find_map(|above| above.canonicalize().ok());
            path.components().all(|part| matches!(part, Component::Normal(_)))
                && parent.is_some_and(|parent| parent.starts_with(&root))
        }))
    }
}

/// Removes a file, and the folders below `folder` that this leaves empty.
fn remove(folder: &Path, path: &Path) -> io::Result<()> {
    unless_missing(fs::remove_file(folder.join(path)))?;
    let parents = path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
    parents.for_each(|parent| _ = fs::remove_dir(folder.join(parent)));
    Ok(())
}

fn unless_missing(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Syncs `root` and each folder between it and one of `files`.
pub fn sync_parents<'a>(root: &Path, files: impl IntoIterator<Item = &'a PathBuf>) -> io::Result<()> {
    let parents = files.into_iter().flat_map(|file| file.ancestors().skip(1));
    let parents: BTreeSet<&Path> = parents.chain([Path::new("")]).collect();
    parents.into_iter().try_for_each(|parent| unless_missing(sync(&root.join(parent))))
}

/// Keeps commits out of `folder` for as long as the result lives.
pub fn lock_for_reading(folder: &Path) -> io::Result<File> {
    let lock = File::open(folder)?;
    // Some network file systems have no locks. Reading from them is still right unless it races with a commit.
    _ = lock.lock_shared();
    if folder.join(JOURNAL).exists() {
        drop(lock);
        return lock_for_writing(folder);
    }
    Ok(lock)
}

/// Keeps everyone else out of `folder`, after finishing or removing what crashed writers left in it.
pub fn lock_for_writing(folder: &Path) -> io::Result<File> {
    let lock = File::open(folder)?;
    lock.lock()?;
    if let Ok(text) = fs::read(folder.join(JOURNAL)) {
        let journal: Journal = serde_json::from_slice(&text)?;
        if !journal.stays_inside(folder)? {
            return Err(io::Error::other(format!("{JOURNAL} names files outside its folder")));
        }
        let mut steps = journal.steps();
        steps.retain(|step| !matches!(step, Step::Record | Step::Forget));
        steps.iter().chain([&Step::Forget]).try_for_each(|step| journal.run(folder, step))?;
    }
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let is_staging = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(STAGING.as_bytes()));
        // A writer that is alive holds the lock on its staging folder.
        if is_staging && File::open(&path).is_ok_and(|staging| staging.try_lock().is_ok()) {
            _ = fs::remove_dir_all(path);
        }
    }
    Ok(lock)
}
