//! `agentgatt sim`

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use axum::serve::Listener;
use clap::Args;
use serde_json::json;
use tokio::net::TcpListener;

use super::{Exit, Options, connect::interruption};

#[derive(Args)]
pub struct Sim {
    /// HOST:PORT, or a PORT of loopback; 0 picks a free one
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    listen: SocketAddr,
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
        if !self.listen.ip().is_loopback() && !self.public {
            return Err(Exit::usage(
                "a TCP link has no authentication; listen on loopback, or pass --public",
            ));
        }
        let interrupted = interruption();
        let refused = |error| Exit::usage(format!("cannot listen on {}: {error}", self.listen));
        let mut listener = TcpListener::bind(self.listen).await.map_err(refused)?;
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
