//! Buckets through the `object_store` crate, behind blocking calls.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use firesteel_plan::sources::{DataFile, RemoteFile};
use firesteel_plan::{Result, error};
use foldhash::HashMap;
use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path as Key;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, WriteMultipart};
use parking_lot::Mutex;
use tokio::runtime::Runtime;

use super::Bucket;
use super::configuration::{Configuration, Service};

const PART_BYTES: u64 = 16 << 20;
const PARTS_IN_FLIGHT: usize = 4;
const KEPT_CLIENTS: usize = 64;

/// Requests have a runtime of their own, so that any thread may wait for them, even another runtime's.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).thread_name("firesteel-cloud").enable_all().build()
});
/// Credentials are part of the key, so sessions share a client only if they have the same.
static CLIENTS: LazyLock<Mutex<HashMap<Configuration, Arc<dyn Bucket>>>> = LazyLock::new(Mutex::default);

pub fn connect(configuration: Configuration) -> Result<Arc<dyn Bucket>> {
    let mut clients = CLIENTS.lock();
    if let Some(client) = clients.get(&configuration) {
        return Ok(client.clone());
    }
    let store = build(&configuration).map_err(|reason| {
        error!(IllegalArgument, "", "Bad object store settings: {reason}", reason = failure(reason))
    })?;
    if clients.len() >= KEPT_CLIENTS {
        clients.clear();
    }
    Ok(clients.entry(configuration).or_insert(Arc::new(Store(store))).clone())
}

/// The environment supplies what the settings do not.
fn build(Configuration { service, values }: &Configuration) -> object_store::Result<Arc<dyn ObjectStore>> {
    macro_rules! configured {
        ($builder:expr) => {
            Arc::new(
                values
                    .iter()
                    .try_fold($builder, |builder, (key, value)| key.parse().map(|key| builder.with_config(key, value)))?
                    .build()?,
            )
        };
    }
    Ok(match service {
        // A session token in the environment belongs to other keys.
        Service::S3 if values.contains_key("access_key_id") => {
            let inherited = [AmazonS3ConfigKey::Region, AmazonS3ConfigKey::DefaultRegion];
            let region = inherited.iter().find_map(|key| AmazonS3Builder::from_env().get_config_value(key));
            configured!(region.into_iter().fold(AmazonS3Builder::new(), AmazonS3Builder::with_region))
        }
        Service::S3 => configured!(AmazonS3Builder::from_env()),
        Service::Google => configured!(GoogleCloudStorageBuilder::from_env()),
        Service::Azure => configured!(MicrosoftAzureBuilder::from_env()),
    })
}

fn wait<T: Send + 'static>(request: impl Future<Output = object_store::Result<T>> + Send + 'static) -> io::Result<T> {
    let (sender, receiver) = std::sync::mpsc::channel();
    RUNTIME.as_ref().map_err(io::Error::other)?.spawn(async move { sender.send(request.await).is_ok() });
    receiver.recv().map_err(io::Error::other)?.map_err(failure)
}

/// Drops the queries of URLs, which may hold a signature, and the server's reply, which may repeat a token.
fn failure(error: object_store::Error) -> io::Error {
    let is_gone = matches!(error, object_store::Error::NotFound { .. } | object_store::Error::Precondition { .. });
    let text = error.to_string();
    let (summary, reply) = text.split_once('<').unwrap_or((&text, ""));
    let code = reply.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
    let words = summary.split_whitespace().map(|word| word.split('?').next().unwrap_or_default()).chain(code);
    io::Error::new(if is_gone { ErrorKind::NotFound } else { ErrorKind::Other }, words.collect::<Vec<_>>().join(" "))
}

struct Store(Arc<dyn ObjectStore>);

impl Bucket for Store {
    fn find(&self, key: &str) -> io::Result<Vec<DataFile>> {
        let (store, key) = (self.0.clone(), Key::parse(key).map_err(io::Error::other)?);
        let found = wait(async move {
            // Whoever may read one object need not be allowed to list, and the other way round.
            let object = if key.as_ref().is_empty() { None } else { store.head(&key).await.ok() };
            match object {
                Some(object) if object.size > 0 => Ok(vec![object]),
                // Some tools mark a folder with an empty object.
                _ => {
                    let mut below: Vec<_> = store.list(Some(&key)).try_collect().await?;
                    below.retain(|found| found.location != key);
                    Ok(if below.is_empty() { Vec::from_iter(object) } else { below })
                }
            }
        })?;
        let file = |object: ObjectMeta| DataFile {
            path: object.location.to_string(),
            size: object.size,
            modified_nanos: i128::from(object.last_modified.timestamp_micros()) * 1000,
            partition_values: Vec::new(),
            remote: Some(Arc::new(Object { store: self.0.clone(), key: object.location, tag: object.e_tag })),
        };
        Ok(found.into_iter().map(file).collect())
    }

    fn upload(&self, file: &std::path::Path, key: &str) -> io::Result<()> {
        let (store, key, mut file) = (self.0.clone(), Key::parse(key).map_err(io::Error::other)?, File::open(file)?);
        let mut next_part = move || {
            let mut part = Vec::new();
            (&mut file).take(PART_BYTES).read_to_end(&mut part).map(|_| part)
        };
        let mut part = next_part()?;
        if (part.len() as u64) < PART_BYTES {
            return wait(async move { store.put(&key, part.into()).await.map(drop) });
        }
        let mut upload = wait(async move {
            Ok(WriteMultipart::new_with_chunk_size(store.put_multipart(&key).await?, PART_BYTES as usize))
        })?;
        while !part.is_empty() {
            upload = wait(async move {
                if let Err(error) = upload.wait_for_capacity(PARTS_IN_FLIGHT).await {
                    return upload.abort().await.and(Err(error));
                }
                upload.put(part.into());
                Ok(upload)
            })?;
            part = next_part()?;
        }
        wait(async move { upload.finish().await.map(drop) })
    }

    fn delete(&self, keys: Vec<String>) -> io::Result<()> {
        let store = self.0.clone();
        let keys = futures::stream::iter(keys).map(|key| Ok(Key::parse(key)?)).boxed();
        let unless_gone = |outcome| async move {
            match outcome {
                Ok(_) | Err(object_store::Error::NotFound { .. }) => Ok(()),
                Err(error) => Err(error),
            }
        };
        wait(async move { store.delete_stream(keys).then(unless_gone).try_collect().await })
    }
}

struct Object {
    store: Arc<dyn ObjectStore>,
    key: Key,
    tag: Option<String>,
}

/// The store's own form would show its credentials.
impl std::fmt::Debug for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.key.fmt(f)
    }
}

impl RemoteFile for Object {
    fn version(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let (store, key) = (self.store.clone(), self.key.clone());
        let options = GetOptions { range: Some(range.into()), if_match: self.tag.clone(), ..GetOptions::default() };
        wait(async move { Ok(store.get_opts(&key, options).await?.bytes().await?.into()) })
    }
}
