//! `agentgatt serve`

use std::{env, fs, net::SocketAddr, path::PathBuf};

use agentgatt::{
    address::Address,
    events::Events,
    server::{Hub, Policy, http::Listener, stdio},
};
use clap::Args;

use super::{
    Exit, Options,
    connect::{Capturing, interruption},
    sim::socket_address,
};

/// What a bridge offers.
#[derive(Args)]
pub struct Offer {
    #[arg(required = true, value_name = "DEVICE")]
    pub devices: Vec<Address>,
    /// Offer only the tools that are marked read-only
    #[arg(long)]
    pub read_only: bool,
    /// Offer the destructive tools that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub allow: Vec<String>,
    /// Never offer the tools that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub deny: Vec<String>,
    #[command(flatten)]
    pub capturing: Capturing,
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    offer: Offer,
    /// Serve Streamable HTTP at /mcp, on HOST:PORT or on a PORT of loopback
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    http: Option<SocketAddr>,
    /// Another name or IP address by which clients reach this computer; may be repeated
    #[arg(long, value_name = "HOST", requires = "http")]
    http_host: Vec<String>,
    /// Holds the bearer token that clients must send [default: $AGENTGATT_TOKEN]
    #[arg(long, value_name = "FILE", requires = "http")]
    token_file: Option<PathBuf>,
}

impl Serve {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let interrupted = interruption();
        let listener = match self.http {
            Some(address) => Some(self.listen(address).await?),
            None => None,
        };
        let (offer, events) = (&self.offer, Events::default());
        let (devices, capture) = options.start_all(&offer.devices, &offer.capturing, &events)?;
        let policy = Policy::new(offer.read_only, &offer.allow, &offer.deny);
        let hub = Hub::start(devices, events, policy, options.timeout, capture);
        let serve = async {
            match listener {
                Some(listener) => match listener.serve(hub.clone()).await {},
                None => stdio::serve_parent(hub.clone()).await,
            }
        };
        let outcome = interrupted.run_until_cancelled(serve).await;
        hub.close().await;
        outcome.unwrap_or(Ok(())).map_err(Exit::usage)
    }

    async fn listen(&self, address: SocketAddr) -> Result<Listener, Exit> {
        // Never an argument, which other users can read.
        let token = match &self.token_file {
            Some(path) => Some(fs::read_to_string(path).map_err(|error| {
                Exit::usage(format!(
                    "cannot read the token in {}: {error}",
                    path.display()
                ))
            })?),
            None => env::var_os("AGENTGATT_TOKEN").map(|token| token.to_string_lossy().into()),
        };
        // Some editors begin a file with a byte order mark.
        let token = (token.as_deref()).map(|token| token.trim_start_matches('\u{feff}').trim());
        let listener = Listener::bind(address, token, &self.http_host)
            .await
            .map_err(|error| Exit::usage(format!("cannot listen on {address}: {error}")))?;
        tracing::info!("listening on http://{}/mcp", listener.address());
        Ok(listener)
    }
}
