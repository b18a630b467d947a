//! The service on a TCP port.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::{Buf, BufMut, Bytes};
use futures::{FutureExt, StreamExt, TryStreamExt};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tonic::body::Body;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::{BoxFuture, http};
use tonic::server::{Grpc, NamedService};
use tonic::service::Routes;
use tonic::transport::server::{Server, TcpIncoming};
use tonic::{Code, Request, Response, Status, Streaming};

use crate::{Failure, MAX_MESSAGE_BYTES, Service, Transport};

/// The most that one call may upload, in all its messages.
const MAX_UPLOAD_BYTES: usize = 2 << 30;
const HEALTH_CHECK: &str = "/grpc.health.v1.Health/Check";
/// A `HealthCheckResponse` whose status is SERVING.
const SERVING: Bytes = Bytes::from_static(&[8, 1]);
const DRAIN_GRACE: Duration = Duration::from_secs(1);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(30);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(60);

/// Answers calls until `shutdown` resolves, and then lets those under way finish. Each must bear `token`, if given.
pub async fn serve(
    service: Arc<Service>,
    listener: TcpListener,
    token: Option<String>,
    shutdown: impl Future<Output = ()>,
) -> Result<(), tonic::transport::Error> {
    let endpoint = Endpoint {
        service: service.clone(),
        authorization: token.map(|token| format!("Bearer {token}").into()),
        is_draining: Arc::default(),
    };
    let shutdown = endpoint.clone().drain_after(shutdown);
    let serving = Server::builder()
        .http2_keepalive_interval(Some(KEEPALIVE_INTERVAL))
        .add_routes(Routes::new(endpoint.clone()).add_service(Health(endpoint)))
        .serve_with_incoming_shutdown(TcpIncoming::from(listener).with_nodelay(Some(true)), shutdown);
    let mut serving = std::pin::pin!(serving);
    loop {
        match tokio::time::timeout(EXPIRY_INTERVAL, &mut serving).await {
            Ok(outcome) => return outcome,
            Err(_) => service.expire(),
        }
    }
}

#[derive(Clone)]
struct Endpoint {
    service: Arc<Service>,
    authorization: Option<Arc<str>>,
    is_draining: Arc<AtomicBool>,
}

impl Endpoint {
    /// Refuses new queries and waits for the running ones. Their clients still need other calls to finish an action.
    async fn drain_after(self, shutdown: impl Future<Output = ()>) {
        shutdown.await;
        self.is_draining.store(true, Ordering::Relaxed);
        let mut busy_at = None;
        loop {
            busy_at = self.service.is_busy().then(Instant::now).or(busy_at);
            if busy_at.is_none_or(|at| at.elapsed() > DRAIN_GRACE) {
                return;
            }
            tokio::time::sleep(DRAIN_GRACE / 10).await;
        }
    }

    fn admits(&self, headers: &http::HeaderMap) -> bool {
        let given = headers.get(http::header::AUTHORIZATION).map_or(&[][..], |value| value.as_bytes());
        self.authorization.as_ref().is_none_or(|expected| expected.as_bytes().ct_eq(given).into())
    }
}

impl NamedService for Endpoint {
    const NAME: &str = "spark.connect.SparkConnectService";
}

impl tonic::codegen::Service<http::Request<Body>> for Endpoint {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        if !self.admits(request.headers()) {
            let refusal = Status::unauthenticated("This server needs its token: add `;token=...` to the URL.");
            return futures::future::ok(refusal.into_http()).boxed();
        }
        let path = request.uri().path();
        if self.is_draining.load(Ordering::Relaxed) && (path.ends_with("/ExecutePlan") || path == HEALTH_CHECK) {
            return futures::future::ok(Status::unavailable("The server is shutting down.").into_http()).boxed();
        }
        let call = Call { service: self.service.clone(), path: path.to_owned() };
        let mut grpc = Grpc::new(Encoded).max_decoding_message_size(MAX_MESSAGE_BYTES);
        // On the wire, every kind of call is a stream each way.
        async move { Ok(grpc.streaming(call, request).await) }.boxed()
    }
}

/// `grpc.health.v1`, behind the same token.
#[derive(Clone)]
struct Health(Endpoint);

impl NamedService for Health {
    const NAME: &str = "grpc.health.v1.Health";
}

impl tonic::codegen::Service<http::Request<Body>> for Health {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), Infallible>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        self.0.call(request)
    }
}

struct Call {
    service: Arc<Service>,
    path: String,
}

impl tonic::server::StreamingService<Bytes> for Call {
    type Response = Bytes;
    type ResponseStream = futures::stream::BoxStream<'static, Result<Bytes, Status>>;
    type Future = BoxFuture<Response<Self::ResponseStream>, Status>;

    fn call(&mut self, request: Request<Streaming<Bytes>>) -> Self::Future {
        let (service, path) = (self.service.clone(), self.path.clone());
        Box::pin(async move {
            let requests = receive(request.into_inner()).await?;
            if path == HEALTH_CHECK {
                return Ok(Response::new(futures::stream::iter([Ok(SERVING)]).boxed()));
            }
            let replies = service.call(&path, &requests, Transport::Socket);
            let status = |failure: Failure| Status::with_details(Code::Internal, failure.message, failure.details);
            Ok(Response::new(replies.map_ok(|reply| reply.message).map_err(status).boxed()))
        })
    }
}

async fn receive(mut stream: Streaming<Bytes>) -> Result<Vec<Bytes>, Status> {
    let (mut messages, mut size) = (Vec::new(), 0);
    while let Some(message) = stream.message().await? {
        size += message.len() + size_of::<Bytes>();
        if size > MAX_UPLOAD_BYTES {
            return Err(Status::invalid_argument(format!("A call may upload at most {MAX_UPLOAD_BYTES} bytes.")));
        }
        messages.push(message);
    }
    Ok(messages)
}

/// Leaves messages as they are, for [`Service`] to decode.
struct Encoded;

impl Codec for Encoded {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Encoded {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, out: &mut EncodeBuf) -> Result<(), Status> {
        out.put(message);
        Ok(())
    }
}

impl Decoder for Encoded {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf) -> Result<Option<Bytes>, Status> {
        Ok(Some(input.copy_to_bytes(input.remaining())))
    }
}
