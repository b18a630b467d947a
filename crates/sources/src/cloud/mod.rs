//! Object stores: S3, Google Cloud Storage and Azure.

#[cfg(feature = "cloud")]
mod configuration;
#[cfg(feature = "cloud")]
mod store;

use std::io;
use std::path::Path;
use std::sync::Arc;

use firesteel_plan::sources::{DataFile, Options};
use firesteel_plan::{Result, Settings, fail};

/// A bucket or container. Keys have no slash at either end.
pub trait Bucket: Send + Sync {
    /// The object with this key, or else those below it, each with its key as its path.
    fn find(&self, key: &str) -> io::Result<Vec<DataFile>>;

    fn upload(&self, file: &Path, key: &str) -> io::Result<()>;

    fn delete(&self, keys: Vec<String>) -> io::Result<()>;
}

/// A URL, taken apart.
pub struct Location<'a> {
    pub scheme: &'a str,
    pub authority: &'a str,
    pub key: &'a str,
}

impl<'a> Location<'a> {
    /// `None` unless it is an object store's URL.
    pub fn parse(url: &'a str) -> Result<Option<Self>> {
        let Some((scheme @ ("s3" | "s3a" | "s3n" | "gs" | "abfs" | "abfss" | "wasb" | "wasbs"), rest)) =
            url.split_once("://")
        else {
            return Ok(None);
        };
        let (authority, key) = rest.split_once('/').unwrap_or((rest, ""));
        if authority.is_empty() || authority.contains(':') {
            fail!(
                IllegalArgument,
                "",
                "A {scheme} URL must start with a bucket. Ports and credentials go in settings."
            );
        }
        Ok(Some(Self { scheme, authority, key: key.trim_matches('/') }))
    }

    /// The URL of another key in the same bucket.
    pub fn url(&self, key: &str) -> String {
        format!("{}://{}/{key}", self.scheme, self.authority)
    }

    #[cfg(feature = "cloud")]
    pub fn connect(&self, options: &Options, settings: &Settings) -> Result<Arc<dyn Bucket>> {
        store::connect(configuration::of(self, options, settings)?)
    }

    #[cfg(not(feature = "cloud"))]
    pub fn connect(&self, _: &Options, _: &Settings) -> Result<Arc<dyn Bucket>> {
        fail!(Unsupported, "NOT_IMPLEMENTED", "This build of Firesteel lacks the cargo feature `cloud`.")
    }
}
