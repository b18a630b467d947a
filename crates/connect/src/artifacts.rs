//! What clients upload: the chunks of large local relations, and Python modules.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_plan::{Error, Result, error, fail};
use firesteel_proto::add_artifacts_request::{ArtifactChunk, Payload};
use firesteel_proto::add_artifacts_response::ArtifactSummary;
use firesteel_proto::artifact_statuses_response::ArtifactStatus;
use firesteel_proto::{AddArtifactsRequest, AddArtifactsResponse, ArtifactStatusesRequest, ArtifactStatusesResponse};
use firesteel_session::SparkSession;
use tempfile::TempDir;

use crate::client::Client;
use crate::failure::{decode, invalid, required};

const CACHE_PREFIX: &str = "cache/";
const PYTHON_PATH: &str = "spark.firesteel.python.path";

#[derive(Clone, Default)]
pub(crate) struct Artifacts {
    /// By hash.
    cached: HashMap<String, Bytes>,
    /// They are removed with the last session that has them.
    folders: Vec<Arc<TempDir>>,
}

impl Artifacts {
    pub fn cached(&self, hash: &str) -> Result<Bytes> {
        self.cached.get(hash).cloned().ok_or_else(|| invalid(format_args!("the data {hash} was never uploaded")))
    }

    fn store(&mut self, name: &str, data: Vec<u8>, spark: &SparkSession) -> Result<()> {
        match name.split_once('/') {
            Some(("cache", hash)) => _ = self.cached.insert(hash.to_owned(), data.into()),
            Some(("pyfiles", file)) => {
                let entry = self.store_module(file, &data)?;
                let path = spark.conf(PYTHON_PATH).map_or_else(|| entry.clone(), |path| format!("{entry}\n{path}"));
                spark.set_conf(PYTHON_PATH, &path)?;
            }
            _ => return Err(Error::not_built(format_args!("artifacts other than Python files, such as {name},"))),
        }
        Ok(())
    }

    /// Gives the entry of Python's module path through which it is found.
    fn store_module(&mut self, name: &str, data: &[u8]) -> Result<String> {
        if Path::new(name).file_name() != Some(name.as_ref()) || name.contains('\n') {
            fail!(Runtime, "INVALID_ARTIFACT_PATH", "An artifact's name cannot be a path, as {name} is.", name = name);
        }
        let cannot_store = |cause| error!(Spark, "", "The artifact {name} cannot be stored: {cause}.");
        let folder = tempfile::tempdir().map_err(cannot_store)?;
        let file = folder.path().join(name);
        std::fs::write(&file, data).map_err(cannot_store)?;
        let entry = if name.ends_with(".py") { folder.path() } else { &file }.display().to_string();
        self.folders.push(Arc::new(folder));
        Ok(entry)
    }
}

pub(crate) fn add(client: &Client, requests: &[Bytes]) -> Result<AddArtifactsResponse> {
    let mut uploads: Vec<(String, Vec<u8>)> = Vec::new();
    for request in requests {
        match required(decode::<AddArtifactsRequest>(request)?.payload, "payload")? {
            Payload::Batch(batch) => {
                for artifact in batch.artifacts {
                    uploads.push((artifact.name, verified(artifact.data)?.into()));
                }
            }
            Payload::BeginChunk(begin) => uploads.push((begin.name, verified(begin.initial_chunk)?.into())),
            Payload::Chunk(chunk) => {
                required(uploads.last_mut(), "first chunk")?.1.extend_from_slice(&verified(Some(chunk))?);
            }
        }
    }
    let mut response = respond!(client, AddArtifactsResponse {});
    for (name, data) in uploads {
        client.artifacts.lock().store(&name, data, &client.spark)?;
        response.artifacts.push(ArtifactSummary { name, is_crc_successful: true });
    }
    Ok(response)
}

/// PySpark does not look at `is_crc_successful`, so a damaged chunk has to fail the call.
fn verified(chunk: Option<ArtifactChunk>) -> Result<Bytes> {
    let chunk = required(chunk, "data")?;
    if i64::from(crc32fast::hash(&chunk.data)) == chunk.crc {
        Ok(chunk.data)
    } else {
        Err(invalid("a chunk is damaged"))
    }
}

pub(crate) fn statuses(client: &Client, request: ArtifactStatusesRequest) -> Result<ArtifactStatusesResponse> {
    let artifacts = client.artifacts.lock();
    let status = |name: String| {
        let exists = name.strip_prefix(CACHE_PREFIX).is_some_and(|hash| artifacts.cached.contains_key(hash));
        (name, ArtifactStatus { exists })
    };
    Ok(respond!(client, ArtifactStatusesResponse { statuses: request.names.into_iter().map(status).collect() }))
}
