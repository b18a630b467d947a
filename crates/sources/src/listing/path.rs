//! Paths, URLs and glob patterns.

use std::path::{Path, PathBuf};

use firesteel_plan::{Error, Result, error, fail};
use globset::{GlobBuilder, GlobMatcher};

use crate::cloud::Location;

/// An object store's URL, or else an absolute path.
pub fn absolute(location: &str) -> Result<String> {
    Ok(match Location::parse(location)? {
        Some(remote) => remote.url(remote.key),
        None => local_path(location)?.to_string_lossy().into_owned(),
    })
}

/// The absolute path that a path or `file:` URL names.
pub fn local_path(location: &str) -> Result<PathBuf> {
    let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    let path = match location.split_once(':') {
        Some(("file", rest)) => rest.strip_prefix("//localhost").unwrap_or(rest),
        Some((scheme, rest)) if rest.starts_with('/') && is_scheme(scheme) => {
            return Err(Error::not_built(format_args!("paths that start with {scheme}:")));
        }
        _ => location,
    };
    match std::path::absolute(path) {
        Ok(absolute) => Ok(absolute.components().collect()),
        Err(reason) => fail!(IllegalArgument, "", "'{location}' is not a usable path: {reason}."),
    }
}

pub fn matcher(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern)
        .literal_separator(true)
        .build()
        .map_err(|reason| error!(IllegalArgument, "", "Bad glob pattern: {reason}."))?;
    Ok(glob.compile_matcher())
}

/// The existing paths that `pattern` names, in order.
pub fn expand(pattern: &Path) -> Result<Vec<PathBuf>> {
    if pattern.exists() {
        return Ok(vec![pattern.to_owned()]);
    }
    let mut found = vec![PathBuf::from("/")];
    for step in steps(&pattern.to_string_lossy()) {
        if !step.contains(['*', '?', '[', '{', '\\']) {
            found = found.iter().map(|folder| folder.join(step)).filter(|path| path.exists()).collect();
        } else if let Some(choices) = step.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'))
            && choices.contains('/')
            && !choices.contains('{')
        {
            let paths = found.iter().flat_map(|folder| choices.split(',').map(|choice| folder.join(choice)));
            found = paths.map(|path| expand(&path)).collect::<Result<Vec<_>>>()?.concat();
        } else {
            let matcher = matcher(step)?;
            let entries = found.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
            let visible = entries.filter(|entry| !super::is_hidden(&entry.file_name().to_string_lossy()));
            found = visible.filter(|entry| matcher.is_match(entry.file_name())).map(|entry| entry.path()).collect();
        }
    }
    found.sort();
    Ok(found)
}

/// The parts of a pattern between slashes that are outside braces.
fn steps(pattern: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_boundary = move |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '/' && depth <= 0
    };
    pattern.split(is_boundary).filter(|step| !step.is_empty())
}
