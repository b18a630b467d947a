//! What clients upload: the chunks of large local relations.

use std::collections::HashMap;

use bytes::Bytes;
use firesteel_plan::{Error, Result};
use firesteel_proto::add_artifacts_request::{ArtifactChunk, Payload};
use firesteel_proto::add_artifacts_response::ArtifactSummary;
use firesteel_proto::artifact_statuses_response::ArtifactStatus;
use firesteel_proto::{AddArtifactsRequest, AddArtifactsResponse, ArtifactStatusesRequest, ArtifactStatusesResponse};

use crate::client::Client;
use crate::failure::{decode, invalid, required};

const CACHE_PREFIX: &str = "cache/";

#[derive(Clone, Default)]
pub(crate) struct Artifacts {
    /// By hash.
    cached: HashMap<String, Bytes>,
}

impl Artifacts {
    pub fn cached(&self, hash: &str) -> Result<Bytes> {
        self.cached.get(hash).cloned().ok_or_else(|| invalid(format_args!("the data {hash} was never uploaded")))
    }

    fn store(&mut self, name: &str, data: Vec<u8>) -> Result<()> {
        let hash =
            name.strip_prefix(CACHE_PREFIX).ok_or_else(|| Error::not_built(format_args!("the artifact {name}")))?;
        self.cached.insert(hash.to_owned(), data.into());
        Ok(())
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
        client.artifacts.lock().store(&name, data)?;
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
