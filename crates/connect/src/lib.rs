//! The Spark Connect protocol: messages to the unresolved tree, and results and errors back.
//!
//! [`Service`] takes and gives encoded messages, so the same code answers a client in this process and, through
//! [`serve`], one on a socket. It knows nothing of how a query is analyzed or run.

/// A response that carries the ids of the client's session.
macro_rules! respond {
    ($client:expr, $message:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let (session_id, server_side_session_id) = ($client.id.clone(), $client.server_id.clone());
        #[allow(clippy::needless_update, reason = "some responses have no other field")]
        let response = $message { session_id, server_side_session_id, $($field $(: $value)?,)* ..Default::default() };
        response
    }};
}

mod analyze;
mod artifacts;
mod client;
mod config;
mod convert;
mod execute;
mod failure;
mod operation;
mod results;
mod server;
mod service;

pub use failure::Failure;
pub use operation::Reply;
pub use server::serve;
pub use service::{Replies, Service, Transport};

/// The release whose behaviour the engine has.
pub const SPARK_VERSION: &str = "4.3.0";

/// The most that one request may hold, also after decompression.
const MAX_MESSAGE_BYTES: usize = 128 << 20;
