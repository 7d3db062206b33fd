//! MCP's Streamable HTTP transport, at `/mcp`.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::any,
};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use rmcp::{
    ErrorData,
    model::{RequestId, ServerJsonRpcMessage},
    transport::StreamableHttpServerConfig,
};
use serde_json::json;
use tokio::{net::TcpListener, sync::Semaphore, time::timeout};

use super::{
    Hub,
    gate::Gate,
    intake::{Intake, MAX_MESSAGE, Refusal},
    repeats,
    services::Services,
};
use crate::{
    access::{Claims, Key},
    outline::Outline,
};

/// Sessions of the 2025 era. A client of the 2026 era has only its connections.
pub const MAX_SESSIONS: usize = 64;
const MAX_CONNECTIONS: usize = 512;
/// A connection that sends no request for this long gives its place up.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// For a request's line and headers: several times the longest token.
const MAX_HEAD: usize = 64 << 10;

/// A socket that is safe to serve on.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    gate: Arc<Gate>,
    hosts: Vec<String>,
}

impl Listener {
    /// Every request must bear `token`, if there is one; beyond loopback there must be. With none,
    /// only this user's programs are served. `hosts` are the names, besides loopback's and
    /// `address`, by which clients may reach us.
    pub async fn bind(
        address: SocketAddr,
        token: Option<&str>,
        hosts: &[String],
    ) -> io::Result<Self> {
        Self::behind(Gate::keyless(address, token)?, address, hosts).await
    }

    /// The same, where every request must bear a token of `key`, and gets what that allows.
    pub async fn bind_with_key(
        address: SocketAddr,
        key: Key,
        hosts: &[String],
    ) -> io::Result<Self> {
        Self::behind(Some(Gate::Key(key)), address, hosts).await
    }

    async fn behind(gate: Option<Gate>, address: SocketAddr, hosts: &[String]) -> io::Result<Self> {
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
        let address = socket.local_addr()?;
        let gate = gate.map_or_else(|| Gate::own_user(address), Ok)?;
        Ok(Self {
            address,
            gate: Arc::new(gate),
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
        let services = Arc::new(Services::new(hub.clone(), config));
        Router::new()
            .route("/mcp", any(dispatch).with_state(services))
            .layer(middleware::from_fn_with_state(
                (Intake::default(), hub.clone()),
                take_in,
            ))
            .layer(middleware::from_fn_with_state(
                (self.gate.clone(), hub),
                authorize,
            ))
    }

    /// Serves until it is dropped.
    pub async fn serve(mut self, hub: Arc<Hub>) -> ! {
        let for_strangers = Router::new().fallback(bar).with_state(hub.clone());
        let router = self.router(hub);
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        // `axum::serve` limits neither the connections nor how long one may stay silent.
        loop {
            let (stream, client) = axum::serve::Listener::accept(&mut self.socket).await;
            let Ok(place) = places.clone().try_acquire_owned() else {
                continue;
            };
            let _ = stream.set_nodelay(true);
            let router = match self.gate.bars(client, self.address) {
                true => for_strangers.clone(),
                false => router.clone(),
            };
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(HEADER_TIMEOUT)
                .max_buf_size(MAX_HEAD)
                .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
            tokio::spawn(async move {
                let _ = connection.await;
                drop(place);
            });
        }
    }
}

fn turn_away(hub: &Hub, why: &str) -> Response {
    hub.capture.turned_away(why);
    let challenge = [
        (header::WWW_AUTHENTICATE, "Bearer"),
        (header::CONNECTION, "close"),
    ];
    let text = format!("Unauthorized: {why}; a client sends `Authorization: Bearer TOKEN`\n");
    (StatusCode::UNAUTHORIZED, challenge, text).into_response()
}

async fn bar(State(hub): State<Arc<Hub>>) -> Response {
    let why = "a bridge with no --key-file or --token-file serves only the user who started it";
    turn_away(&hub, why)
}

async fn authorize(
    State((gate, hub)): State<(Arc<Gate>, Arc<Hub>)>,
    mut request: Request,
    next: Next,
) -> Response {
    match gate.admit(request.headers()) {
        Ok(claims) => {
            // What follows has no use for the token, and so cannot log it.
            request.headers_mut().remove(header::AUTHORIZATION);
            claims.map(|claims| request.extensions_mut().insert(claims));
            next.run(request).await
        }
        Err(why) => turn_away(&hub, &why),
    }
}

/// Reads the body, and passes it on if it is within the limits and has one meaning.
async fn take_in(
    State((intake, hub)): State<(Intake, Arc<Hub>)>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let body = match timeout(HEADER_TIMEOUT, to_bytes(body, MAX_MESSAGE)).await {
        Ok(Ok(body)) => body,
        Ok(Err(_)) => return refuse(StatusCode::PAYLOAD_TOO_LARGE, Refusal::Large.into(), None),
        Err(_) => return StatusCode::REQUEST_TIMEOUT.into_response(),
    };
    // A request with no message opens a stream or ends a session, and needs no room.
    if !body.is_empty() {
        let mut outline = Outline::default();
        outline.read(&body);
        let envelope = outline.envelope();
        // rmcp hands the head to the handler, so the ticket lasts though the connection is lost.
        match intake.admit(&outline, &envelope) {
            Ok(ticket) => head.extensions.insert(ticket),
            Err(busy @ Refusal::Busy) => {
                return refuse(StatusCode::SERVICE_UNAVAILABLE, busy.into(), envelope.id);
            }
            Err(refusal) => return refuse(StatusCode::BAD_REQUEST, refusal.into(), envelope.id),
        };
        if let Err(ambiguous) = repeats::check(&body) {
            return refuse(StatusCode::BAD_REQUEST, ambiguous.refuse(&hub), envelope.id);
        }
    }
    next.run(Request::from_parts(head, Body::from(body))).await
}

fn refuse(status: StatusCode, error: ErrorData, id: Option<RequestId>) -> Response {
    let kind = [(header::CONTENT_TYPE, "application/json")];
    let error = json!(ServerJsonRpcMessage::error(error, id));
    (status, kind, error.to_string()).into_response()
}

async fn dispatch(State(services): State<Arc<Services>>, mut request: Request) -> Response {
    let service = services.get(request.extensions_mut().remove::<Claims>());
    service.handle(request).await.into_response()
}
