//! `agentgatt sim`

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use axum::serve::Listener;
use clap::{ArgGroup, Args};
use serde_json::json;
use tokio::net::TcpListener;

use super::{Exit, Options, connect::interruption};

#[derive(Args)]
#[command(group = ArgGroup::new("link").required(true))]
pub struct Sim {
    /// HOST:PORT, or a PORT of loopback; 0 picks a free one
    #[arg(long, value_name = "ADDR", value_parser = socket_address, group = "link")]
    listen: Option<SocketAddr>,
    /// Serve on a new pseudo-terminal, as a serial device
    #[arg(long, group = "link", conflicts_with = "public")]
    pty: bool,
    /// Listen beyond loopback, though the link has no authentication
    #[arg(long)]
    public: bool,
}

pub fn socket_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text
        .to_socket_addrs()
        .map_err(|error| format!("expected HOST:PORT or PORT ({error})"))?;
    found.min().ok_or("the host has no address".into())
}

impl Sim {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let Some(listen) = self.listen else {
            return on_pty(options).await;
        };
        if !listen.ip().is_loopback() && !self.public {
            return Err(Exit::usage(
                "a TCP link has no authentication; listen on loopback, or pass --public",
            ));
        }
        let interrupted = interruption();
        let refused = |error| Exit::usage(format!("cannot listen on {listen}: {error}"));
        let mut listener = TcpListener::bind(listen).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        options.show(
            &json!({"address": address}),
            &format!("listening on {address}"),
        )?;
        while let Some((stream, peer)) = interrupted
            .run_until_cancelled(Listener::accept(&mut listener))
            .await
        {
            let _ = stream.set_nodelay(true);
            tokio::spawn(async move {
                if let Err(error) = agentgatt_sim::serve(stream).await {
                    tracing::info!("{peer}: {error}");
                }
            });
        }
        Ok(())
    }
}

#[cfg(unix)]
async fn on_pty(options: &Options) -> Result<(), Exit> {
    use tokio_serial::{SerialPort, SerialStream};
    const HOST_TIMEOUT_MS: u32 = 3000;

    let interrupted = interruption();
    let failed = |error| Exit::usage(format!("cannot serve on a pseudo-terminal: {error}"));
    // The host's end stays open here too, so that the line outlasts each host.
    let (ours, theirs) = SerialStream::pair().map_err(|error| failed(error.into()))?;
    let address = format!("serial:{}", theirs.name().unwrap_or_default());
    let text = format!("listening on {address}");
    options.show(&json!({"address": address}), &text)?;
    let serve = agentgatt_sim::serve_serial(ours, HOST_TIMEOUT_MS);
    let served = interrupted.run_until_cancelled(serve).await;
    served.unwrap_or(Ok(())).map_err(failed)
}

#[cfg(not(unix))]
async fn on_pty(_: &Options) -> Result<(), Exit> {
    Err(Exit::usage(
        "this system has no pseudo-terminals; use --listen",
    ))
}
