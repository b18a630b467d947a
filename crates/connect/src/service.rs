//! The calls of the protocol, and the sessions that they name.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use firesteel_plan::{Error, Result, error, fail};
use firesteel_proto::execute_plan_request::request_option::RequestOption;
use firesteel_proto::get_status_response::OperationStatus;
use firesteel_proto::get_status_response::operation_status::OperationState;
use firesteel_proto::interrupt_request::{Interrupt, InterruptType};
use firesteel_proto::release_execute_request::Release;
use firesteel_proto::{
    AddArtifactsRequest, AnalyzePlanRequest, ArtifactStatusesRequest, CloneSessionRequest, CloneSessionResponse,
    ConfigRequest, ExecutePlanRequest, FetchErrorDetailsRequest, FetchErrorDetailsResponse, GetStatusRequest,
    GetStatusResponse, InterruptRequest, InterruptResponse, ReattachExecuteRequest, ReattachOptions,
    ReleaseExecuteRequest, ReleaseExecuteResponse, ReleaseSessionRequest, ReleaseSessionResponse, UserContext,
};
use firesteel_session::{Engine, SparkSession};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use parking_lot::Mutex;
use prost::Message;
use tokio::runtime::{Builder, Runtime};
use uuid::Uuid;

use crate::client::Client;
use crate::failure::{contain, decode, describe, encode, invalid, required};
use crate::operation::Operation;
use crate::results::Responder;
use crate::{Failure, Reply, analyze, artifacts, config, execute};

const IDLE_SESSION_LIFE: Duration = Duration::from_secs(60 * 60);
/// How many closed sessions are remembered, so that a late call fails instead of finding an empty session.
const MAX_CLOSED_SESSIONS: usize = 1000;
/// Only the pages that are touched take memory.
const WORKER_STACK_BYTES: usize = 64 << 20;

/// The responses to a call. Dropping them cancels it, unless the client has asked to be able to reattach.
pub type Replies = BoxStream<'static, Result<Reply, Failure>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Socket,
    /// Large results are handed over as they are, in [`Reply::rows`].
    InProcess,
}

pub struct Service {
    engine: Arc<Engine>,
    sessions: Mutex<Sessions>,
    /// Only its pool of blocking threads is used. It is `None` while the service is dropped.
    workers: Option<Runtime>,
}

/// A user's name and a session id.
type SessionKey = (String, String);

#[derive(Default)]
struct Sessions {
    open: HashMap<SessionKey, Arc<Client>>,
    closed: VecDeque<SessionKey>,
}

impl Sessions {
    fn close(&mut self, key: SessionKey, allows_reconnect: bool) -> Option<Arc<Client>> {
        let client = self.open.remove(&key)?;
        client.interrupt(|_| true);
        if !allows_reconnect {
            self.closed.truncate(MAX_CLOSED_SESSIONS);
            self.closed.push_front(key);
        }
        Some(client)
    }
}

fn session_key(user: &Option<UserContext>, session_id: &str) -> SessionKey {
    (user.as_ref().map(|user| user.user_id.clone()).unwrap_or_default(), session_id.to_owned())
}

/// Decodes a request and finds its session.
macro_rules! open {
    ($service:expr, $bytes:expr, $message:ident) => {{
        let request: $message = decode($bytes)?;
        let key = session_key(&request.user_context, &request.session_id);
        ($service.client(key, request.client_observed_server_side_session_id.as_deref())?, request)
    }};
}

impl Service {
    pub fn new(engine: Arc<Engine>) -> Result<Self> {
        let workers =
            Builder::new_current_thread().thread_name("firesteel").thread_stack_size(WORKER_STACK_BYTES).build();
        Ok(Self { engine, sessions: Mutex::default(), workers: Some(workers.map_err(Error::internal)?) })
    }

    /// Starts the call with this gRPC path. It returns at once: what takes time happens on another thread.
    pub fn call(&self, path: &str, requests: &[Bytes], transport: Transport) -> Replies {
        let method = path.rsplit('/').next().unwrap_or_default();
        contain(|| self.dispatch(method, requests, transport))
            .unwrap_or_else(|error| stream::iter([Err(error.into())]).boxed())
    }

    /// Whether any query or command is running.
    pub fn is_busy(&self) -> bool {
        self.sessions.lock().open.values().flat_map(|client| client.operations()).any(|it| it.succeeded().is_none())
    }

    /// Ends the sessions and the results that clients have walked away from.
    pub fn expire(&self) {
        let mut sessions = self.sessions.lock();
        let idle = sessions.open.iter().filter(|(_, client)| client.sweep() > IDLE_SESSION_LIFE);
        for key in idle.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            sessions.close(key, false);
        }
    }

    fn dispatch(&self, method: &str, requests: &[Bytes], transport: Transport) -> Result<Replies> {
        let bytes = required(requests.first(), "message")?;
        match method {
            "ExecutePlan" => self.execute(open!(self, bytes, ExecutePlanRequest), transport),
            "AnalyzePlan" => {
                let (client, request) = open!(self, bytes, AnalyzePlanRequest);
                self.start(client, Arc::default(), move |client, operation| {
                    let spark = client.spark.cancelled_by(operation.cancel.clone());
                    operation.send(encode(&analyze::analyze(client, &spark, request)?).into())
                })
            }
            "Config" => single(open!(self, bytes, ConfigRequest), config::config),
            "AddArtifacts" => {
                single(open!(self, bytes, AddArtifactsRequest), |client, _| artifacts::add(client, requests))
            }
            "ArtifactStatus" => single(open!(self, bytes, ArtifactStatusesRequest), artifacts::statuses),
            "Interrupt" => single(open!(self, bytes, InterruptRequest), interrupt),
            "ReattachExecute" => reattach(open!(self, bytes, ReattachExecuteRequest)),
            "ReleaseExecute" => single(open!(self, bytes, ReleaseExecuteRequest), release),
            "FetchErrorDetails" => single(open!(self, bytes, FetchErrorDetailsRequest), error_details),
            "GetStatus" => single(open!(self, bytes, GetStatusRequest), status),
            "CloneSession" => {
                single(open!(self, bytes, CloneSessionRequest), |client, request| self.fork(client, request))
            }
            "ReleaseSession" => Ok(only(&self.release_session(decode(bytes)?))),
            other => Err(Error::not_built(format_args!("the call {other}"))),
        }
    }

    /// A session begins with its first call. `observed` is the server's id for it, as the client last saw that.
    fn client(&self, key: SessionKey, observed: Option<&str>) -> Result<Arc<Client>> {
        let (mut sessions, id) = (self.sessions.lock(), &key.1);
        let client = match sessions.open.get(&key) {
            Some(client) => client.clone(),
            None if sessions.closed.contains(&key) => {
                fail!(Spark, "INVALID_HANDLE.SESSION_CLOSED", "Session {handle} has been closed.", handle = id)
            }
            None if Uuid::try_parse(id).is_err() => {
                fail!(Spark, "INVALID_HANDLE.FORMAT", "The session id {handle} is not a UUID.", handle = id)
            }
            None => {
                let client = Arc::new(Client::new(id.clone(), SparkSession::new(self.engine.clone())));
                sessions.open.insert(key.clone(), client.clone());
                client
            }
        };
        if observed.is_some_and(|observed| observed != client.server_id) {
            fail!(Spark, "INVALID_HANDLE.SESSION_CHANGED", "Session {handle} was lost: start a new one.", handle = id);
        }
        client.touch();
        Ok(client)
    }

    fn execute(&self, (client, request): (Arc<Client>, ExecutePlanRequest), transport: Transport) -> Result<Replies> {
        let is_reattachable = request.request_options.iter().any(|option| {
            matches!(
                option.request_option,
                Some(RequestOption::ReattachOptions(ReattachOptions { reattachable: true }))
            )
        });
        let plan = required(request.plan, "plan")?;
        let id = request.operation_id.unwrap_or_else(|| Uuid::new_v4().to_string());
        let operation = Arc::new(Operation::new(id, request.tags, is_reattachable));
        client.add_operation(&operation)?;
        self.start(client, operation, move |client, operation| {
            let spark = client.spark.cancelled_by(operation.cancel.clone());
            execute::execute(client, &spark, plan, Responder::new(client, operation, transport))
        })
    }

    fn start(
        &self,
        client: Arc<Client>,
        operation: Arc<Operation>,
        work: impl FnOnce(&Client, &Operation) -> Result<()> + Send + 'static,
    ) -> Result<Replies> {
        let reader = operation.attach(0)?;
        required(self.workers.as_ref(), "service")?.spawn_blocking(move || {
            operation.finish(contain(|| work(&client, &operation)).map_err(|error| client.failure(error)));
        });
        Ok(reader.boxed())
    }

    fn fork(&self, client: &Client, request: CloneSessionRequest) -> Result<CloneSessionResponse> {
        let id = request.new_session_id.unwrap_or_else(|| Uuid::new_v4().to_string());
        let (mut sessions, key) = (self.sessions.lock(), session_key(&request.user_context, &id));
        if sessions.open.contains_key(&key) || sessions.closed.contains(&key) {
            let condition = "INVALID_CLONE_SESSION_REQUEST.TARGET_SESSION_ID_ALREADY_EXISTS";
            return Err(error!(Spark, condition, "The session id {targetSessionId} is taken.", targetSessionId = id));
        }
        let fork = Client::new(id.clone(), client.spark.fork());
        fork.artifacts.lock().clone_from(&client.artifacts.lock());
        let new_server_side_session_id = fork.server_id.clone();
        sessions.open.insert(key, Arc::new(fork));
        Ok(respond!(client, CloneSessionResponse { new_session_id: id, new_server_side_session_id }))
    }

    fn release_session(&self, request: ReleaseSessionRequest) -> ReleaseSessionResponse {
        let key = session_key(&request.user_context, &request.session_id);
        let closed = self.sessions.lock().close(key, request.allow_reconnect);
        let server_side_session_id = closed.map(|client| client.server_id.clone()).unwrap_or_default();
        ReleaseSessionResponse { session_id: request.session_id, server_side_session_id }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        for client in self.sessions.get_mut().open.values() {
            client.interrupt(|_| true);
        }
        if let Some(workers) = self.workers.take() {
            workers.shutdown_background();
        }
    }
}

fn only(response: &impl Message) -> Replies {
    stream::iter([Ok(encode(response).into())]).boxed()
}

/// A call that is quick enough to answer on the caller's thread.
fn single<Q, R: Message>(
    (client, request): (Arc<Client>, Q),
    answer: impl FnOnce(&Client, Q) -> Result<R>,
) -> Result<Replies> {
    Ok(only(&answer(&client, request)?))
}

fn response_number(response_id: &str) -> Result<usize> {
    response_id.parse().map_err(|_| invalid(format_args!("no response has the id {response_id}")))
}

fn reattach((client, request): (Arc<Client>, ReattachExecuteRequest)) -> Result<Replies> {
    let operation = client.operation(&request.operation_id)?;
    if !operation.is_reattachable {
        fail!(Spark, "INVALID_CURSOR.NOT_REATTACHABLE", "This operation was started without `reattachable`.");
    }
    let last = request.last_response_id.as_deref().map(response_number).transpose()?;
    Ok(operation.attach(last.map_or(0, |last| last.saturating_add(1)))?.boxed())
}

fn release(client: &Client, request: ReleaseExecuteRequest) -> Result<ReleaseExecuteResponse> {
    match (required(request.release, "kind of release")?, client.operation(&request.operation_id)) {
        (Release::ReleaseUntil(until), Ok(operation)) => {
            operation.release_through(response_number(&until.response_id)?)
        }
        _ => client.release_operation(&request.operation_id),
    }
    Ok(respond!(client, ReleaseExecuteResponse { operation_id: Some(request.operation_id) }))
}

fn interrupt(client: &Client, request: InterruptRequest) -> Result<InterruptResponse> {
    let interrupted_ids = match (request.interrupt_type(), &request.interrupt) {
        (InterruptType::All, _) => client.interrupt(|_| true),
        (_, Some(Interrupt::OperationTag(tag))) => client.interrupt(|operation| operation.tags.contains(tag)),
        (_, Some(Interrupt::OperationId(id))) => client.interrupt(|operation| operation.id == *id),
        (_, None) => return Err(invalid("it names nothing to interrupt")),
    };
    Ok(respond!(client, InterruptResponse { interrupted_ids }))
}

fn error_details(client: &Client, request: FetchErrorDetailsRequest) -> Result<FetchErrorDetailsResponse> {
    let errors: Vec<_> = client.error(&request.error_id).iter().map(describe).collect();
    let root_error_idx = (!errors.is_empty()).then_some(0);
    Ok(respond!(client, FetchErrorDetailsResponse { root_error_idx, errors }))
}

fn status(client: &Client, request: GetStatusRequest) -> Result<GetStatusResponse> {
    let ids = match request.operation_status {
        Some(asked) if asked.operation_ids.is_empty() => client.operations().iter().map(|it| it.id.clone()).collect(),
        asked => asked.unwrap_or_default().operation_ids,
    };
    let status = |operation_id: String| {
        let state = client.operation(&operation_id).map_or(OperationState::Unknown, |operation| {
            match (operation.succeeded(), operation.cancel.check()) {
                (None, _) => OperationState::Running,
                (Some(true), _) => OperationState::Succeeded,
                (Some(false), Ok(())) => OperationState::Failed,
                (Some(false), Err(_)) => OperationState::Cancelled,
            }
        });
        OperationStatus { operation_id, state: state.into(), extensions: Vec::new() }
    };
    Ok(respond!(client, GetStatusResponse { operation_statuses: ids.into_iter().map(status).collect() }))
}
