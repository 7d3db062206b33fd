//! MCP's Streamable HTTP transport, at `/mcp`.

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService,
    streamable_http_server::session::local::LocalSessionManager,
};
use subtle::ConstantTimeEq;
use tokio::{net::TcpListener, sync::Semaphore};

use super::{Client, Hub, stdio::MAX_MESSAGE};

/// Sessions of the 2025 era. A client of the 2026 era has only its connections.
pub const MAX_SESSIONS: usize = 64;
const MAX_CONNECTIONS: usize = 512;
/// A connection that sends no request for this long gives its place up.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const MIN_TOKEN: usize = 16;

/// A socket that is safe to serve on.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    token: Option<Arc<str>>,
    hosts: Vec<String>,
}

impl Listener {
    /// Every request must bear `token`, if there is one; beyond loopback there must be. `hosts` are
    /// the names, besides loopback's and `address`, by which clients may reach us.
    pub async fn bind(
        address: SocketAddr,
        token: Option<&str>,
        hosts: &[String],
    ) -> io::Result<Self> {
        let refuse = |why: String| Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        match token {
            None if !address.ip().is_loopback() => {
                return refuse(
                    "beyond loopback a bearer token is needed; set AGENTGATT_TOKEN or pass --token-file"
                        .into(),
                );
            }
            Some(token)
                if token.len() < MIN_TOKEN || !token.bytes().all(|b| b.is_ascii_graphic()) =>
            {
                return refuse(format!(
                    "the bearer token must be at least {MIN_TOKEN} ASCII characters, with no spaces"
                ));
            }
            _ => {}
        }
        let mut hosts = hosts.to_vec();
        if address.ip().is_unspecified() && hosts.is_empty() {
            tracing::warn!(
                "other computers are refused until --http-host gives the name that they use"
            );
        }
        hosts.extend(["localhost", "127.0.0.1", "[::1]"].map(String::from));
        hosts.push(match address {
            SocketAddr::V4(address) => address.ip().to_string(),
            SocketAddr::V6(address) => format!("[{}]", address.ip()),
        });
        let socket = TcpListener::bind(address).await?;
        Ok(Self {
            address: socket.local_addr()?,
            token: token.map(Arc::from),
            socket,
            hosts,
        })
    }

    /// With the port that was really bound.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    fn router(&self, hub: Arc<Hub>) -> Router {
        // Only our own origin, which serves no page: no web page can call a tool.
        let origins =
            (self.hosts.iter()).map(|host| format!("http://{host}:{}", self.address.port()));
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(&self.hosts)
            .with_allowed_origins(origins)
            .with_max_request_body_bytes(MAX_MESSAGE);
        let seats = Arc::new(Semaphore::new(MAX_SESSIONS));
        let client = move || Ok(Client::seated(hub.clone(), seats.clone()));
        let mcp = StreamableHttpService::new(client, Arc::<LocalSessionManager>::default(), config);
        Router::new()
            .route_service("/mcp", mcp)
            .layer(middleware::from_fn_with_state(
                self.token.clone(),
                authorize,
            ))
    }

    /// Serves until it is dropped.
    pub async fn serve(mut self, hub: Arc<Hub>) -> Infallible {
        let service = TowerToHyperService::new(self.router(hub));
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        // `axum::serve` limits neither the connections nor how long one may stay silent.
        loop {
            let (stream, _) = axum::serve::Listener::accept(&mut self.socket).await;
            let Ok(place) = places.clone().try_acquire_owned() else {
                continue;
            };
            let _ = stream.set_nodelay(true);
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(HEADER_TIMEOUT)
                .serve_connection(TokioIo::new(stream), service.clone());
            tokio::spawn(async move {
                let _ = connection.await;
                drop(place);
            });
        }
    }
}

async fn authorize(
    State(token): State<Option<Arc<str>>>,
    request: Request,
    next: Next,
) -> Response {
    let borne = (request.headers().get(header::AUTHORIZATION))
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token);
    if token.is_some_and(|token| token.as_bytes().ct_ne(borne.as_bytes()).into()) {
        let challenge = [
            (header::WWW_AUTHENTICATE, "Bearer"),
            (header::CONNECTION, "close"),
        ];
        let why = "Unauthorized: send the bridge's token as `Authorization: Bearer TOKEN`\n";
        return (StatusCode::UNAUTHORIZED, challenge, why).into_response();
    }
    next.run(request).await
}
