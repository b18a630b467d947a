//! Listing an object store, whose folders are only the prefixes of keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firesteel_plan::Result;
use firesteel_plan::sources::DataFile;

use super::{Walk, is_hidden, path, unlistable};
use crate::cloud::{Bucket, Location};

impl Walk {
    /// Adds what a URL or a pattern names, and returns the folders below which partitions start.
    pub(super) fn remote(
        &mut self,
        location: &Location,
        bucket: &dyn Bucket,
        is_literal: bool,
    ) -> Result<Vec<PathBuf>> {
        let wildcard = location.key.find(['*', '?', '[', '{']).filter(|_| !is_literal);
        let prefix =
            wildcard.map_or(location.key, |at| location.key[..at].rsplit_once('/').map_or("", |(prefix, _)| prefix));
        let matcher = wildcard.map(|_| path::matcher(location.key)).transpose()?;
        let is_root = |key: &&Path| matcher.as_ref().map_or(*key == Path::new(prefix), |matcher| matcher.is_match(key));
        let url = |key: &Path| PathBuf::from(location.url(&key.to_string_lossy()));
        let (mut folders, mut bases) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for file in bucket.find(prefix).map_err(|reason| unlistable(&url(prefix.as_ref()), reason))? {
            let key = PathBuf::from(&file.path);
            let Some((root, folder)) = key.ancestors().find(is_root).zip(key.parent()) else { continue };
            bases.push(url(if root == key { folder } else { root }));
            let mut names = key.strip_prefix(prefix).unwrap_or(&key).iter().chain(key.file_name());
            if file.size > 0 && !names.any(|name| is_hidden(&name.to_string_lossy())) && self.wants(&file) {
                let is_direct = self.is_recursive || root == key || root == folder;
                folders
                    .entry((url(folder), is_direct))
                    .or_default()
                    .push(DataFile { path: location.url(&file.path), ..file });
            }
        }
        folders.into_iter().for_each(|((folder, is_direct), files)| self.add(&folder, files, is_direct));
        bases.dedup();
        Ok(bases)
    }
}
