//! `agentgatt serve`

use std::{convert::Infallible, env, ffi::OsString, net::SocketAddr, path::PathBuf};

use agentgatt::{
    access::{
        Grant,
        secret::{KEYLESS, Kind},
    },
    address::Address,
    events::Events,
    server::{Client, Hub, Policy, http::Listener, stdio},
};
use clap::Args;

use super::{
    Exit, Options,
    connect::{Capturing, interruption},
    sim::socket_address,
    token::{read_key, read_token},
};

/// What a bridge offers.
#[derive(Args)]
pub struct Offer {
    #[arg(required = true, value_name = "DEVICE")]
    pub devices: Vec<Address>,
    /// Offer only the tools that are marked read-only
    #[arg(long)]
    pub read_only: bool,
    /// Offer the destructive tools that match; may be repeated, or hold commas
    #[arg(long, value_name = "GLOB", value_delimiter = ',', value_parser = trimmed)]
    pub allow: Vec<String>,
    /// Never offer the tools that match; may be repeated, or hold commas
    #[arg(long, value_name = "GLOB", value_delimiter = ',', value_parser = trimmed)]
    pub deny: Vec<String>,
    /// Let devices ask the client for its folders (MCP's roots)
    #[arg(long)]
    pub share_roots: bool,
    /// Holds the key from `agentgatt token key`; a client then gets only what its token allows
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// Holds the stdio client's token, or for --http with no key the secret that all clients must
    /// send [default: $AGENTGATT_TOKEN]
    #[arg(long, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    #[command(flatten)]
    pub capturing: Capturing,
}

pub fn trimmed(item: &str) -> Result<String, Infallible> {
    Ok(item.trim().into())
}

impl Offer {
    /// Fails if its files would keep a bridge on stdio from starting. Without `--token-file`, the
    /// token may come from the environment that the client gives the bridge.
    pub fn check_files(&self) -> Result<(), Exit> {
        match (&self.token_file, &self.key_file) {
            (Some(_), _) => self.grant(self.token()?.as_deref()).map(drop),
            (None, Some(key)) => read_key(key).map(drop),
            (None, None) => Ok(()),
        }
    }

    /// Never an argument, which other users can read.
    fn token(&self) -> Result<Option<String>, Exit> {
        let text = |token: OsString| token.to_string_lossy().trim().to_owned();
        match &self.token_file {
            Some(file) => read_token(file).map(Some),
            None => Ok(env::var_os("AGENTGATT_TOKEN").map(text)),
        }
    }

    /// What the client on stdio may do.
    fn grant(&self, token: Option<&str>) -> Result<Grant, Exit> {
        let is_minted = token.and_then(Kind::of).is_some();
        match (&self.key_file, token) {
            (Some(key), Some(token)) => {
                let claims = read_key(key)?.verify(token).map_err(Exit::usage)?;
                Ok(claims.into())
            }
            (Some(_), None) => Err(Exit::usage(
                "--key-file needs the client's token; pass --token-file, or set AGENTGATT_TOKEN",
            )),
            (None, _) if is_minted || self.token_file.is_some() => Err(Exit::usage(KEYLESS)),
            (None, _) => Ok(Grant::default()),
        }
    }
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
}

enum Way {
    Http(Listener),
    Stdio(Grant),
}

impl Serve {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let interrupted = interruption();
        let (offer, events) = (&self.offer, Events::default());
        let token = offer.token()?;
        let way = match self.http {
            Some(address) => Way::Http(self.listen(address, token.as_deref()).await?),
            None => Way::Stdio(offer.grant(token.as_deref())?),
        };
        let (devices, capture) = options.start_all(&offer.devices, &offer.capturing, &events)?;
        if let (Way::Http(_), None, Some(secret)) = (&way, &offer.key_file, token) {
            capture.conceal(secret);
        }
        let policy = Policy::new(offer.read_only, &offer.allow, &offer.deny)
            .sharing_roots(offer.share_roots);
        let hub = Hub::start(devices, events, policy, options.timeout, capture);
        let serve = async {
            match way {
                Way::Http(listener) => listener.serve(hub.clone()).await,
                Way::Stdio(grant) => {
                    stdio::serve_parent(Client::new(hub.clone()).within(grant)).await
                }
            }
        };
        let outcome = interrupted.run_until_cancelled(serve).await;
        hub.close().await;
        outcome.unwrap_or(Ok(())).map_err(Exit::usage)
    }

    async fn listen(&self, address: SocketAddr, token: Option<&str>) -> Result<Listener, Exit> {
        let (offer, hosts) = (&self.offer, &self.http_host);
        let listener = match &offer.key_file {
            Some(_) if offer.token_file.is_some() => {
                return Err(Exit::usage(
                    "with --http and --key-file each client sends its own token; drop --token-file",
                ));
            }
            Some(key) => Listener::bind_with_key(address, read_key(key)?, hosts).await,
            None => Listener::bind(address, token, hosts).await,
        };
        let listener = listener
            .map_err(|error| Exit::usage(format!("cannot listen on {address}: {error}")))?;
        tracing::info!("listening on http://{}/mcp", listener.address());
        Ok(listener)
    }
}
