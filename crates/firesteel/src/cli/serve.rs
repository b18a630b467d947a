//! `firesteel serve`.

use std::net::SocketAddr;
use std::sync::Arc;

use firesteel_connect::{Service, serve};
use tokio::net::TcpListener;

use super::Outcome;
use crate::Builder;

/// PySpark reads its token from the same variable.
const TOKEN_VARIABLE: &str = "SPARK_CONNECT_AUTHENTICATE_TOKEN";

#[derive(clap::Args)]
pub(super) struct Serve {
    /// A loopback address. To reach the server from elsewhere, put a TLS proxy or an SSH tunnel in front of it.
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// 0 chooses a free one.
    #[arg(long, default_value_t = 15002)]
    port: u16,
    /// Lets every user of this machine connect. Otherwise the token is SPARK_CONNECT_AUTHENTICATE_TOKEN, or a new one.
    #[arg(long)]
    no_auth: bool,
    #[command(flatten)]
    engine: Builder,
}

impl Serve {
    pub fn run(self) -> Outcome {
        let service = Arc::new(Service::new(self.engine.engine()?)?);
        let given = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty());
        let token = (!self.no_auth).then(|| given.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string()));
        // Queries run on other threads, so one is enough for the sockets.
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let address = self.address().await?;
            let listener =
                TcpListener::bind(address).await.map_err(|cause| format!("Cannot listen on {address}: {cause}."))?;
            let stopped = stop_signal()?;
            println!("{}", url(listener.local_addr()?, token.as_deref()));
            serve(service, listener, token, stopped).await?;
            Ok(0)
        })
    }

    async fn address(&self) -> Result<SocketAddr, String> {
        let host = &self.host;
        let found = tokio::net::lookup_host((host.as_str(), self.port)).await.ok().and_then(Iterator::min);
        match found.ok_or_else(|| format!("{host} is not an address."))? {
            address if address.ip().is_loopback() => Ok(address),
            _ if self.no_auth => Err(format!("--no-auth is accepted on loopback only, and {host} is not loopback.")),
            _ => Err(format!(
                "{host} is not loopback, and the token would travel unencrypted: use a TLS proxy or a tunnel."
            )),
        }
    }
}

/// With a token, PySpark insists on TLS for any host but the word `localhost`.
fn url(address: SocketAddr, token: Option<&str>) -> String {
    match token {
        Some(token) => format!("sc://localhost:{}/;token={token}", address.port()),
        None => format!("sc://{address}"),
    }
}

/// Resolves at the first SIGINT or SIGTERM. A second one ends the process without waiting for its calls.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (stop, stopped) = tokio::sync::oneshot::channel();
    tokio::spawn(async move {
        let mut next = async || tokio::select! { _ = interrupt.recv() => (), _ = terminate.recv() => () };
        next().await;
        _ = stop.send(());
        next().await;
        std::process::exit(130);
    });
    Ok(async { _ = stopped.await })
}
