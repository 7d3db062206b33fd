//! An HTTP client whose every byte a test chooses.

use std::net::SocketAddr;

use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

/// What a client of the 2026 era puts in each request.
pub fn meta_of_2026(capabilities: Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "0"},
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    })
}

pub fn initialize_params() -> Value {
    let client = json!({"name": "test", "version": "0"});
    json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
}

/// Sends a request, on a connection of its own.
pub async fn open(server: SocketAddr, method: &str, headers: &str, body: &str) -> TcpStream {
    let request = format!(
        "{method} /mcp HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = TcpStream::connect(server).await.unwrap();
    // A refusal may close the connection under the rest of the request.
    let _ = stream.write_all(request.as_bytes()).await;
    stream
}

/// The whole response, as text.
pub async fn rest(stream: &mut TcpStream) -> String {
    let mut response = Vec::new();
    let _ = stream.read_to_end(&mut response).await;
    String::from_utf8(response).unwrap()
}

pub async fn send(server: SocketAddr, method: &str, headers: &str, body: &str) -> String {
    rest(&mut open(server, method, headers, body).await).await
}

pub async fn initialize(server: SocketAddr, headers: &str) -> String {
    let request =
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": initialize_params()});
    send(server, "POST", headers, &request.to_string()).await
}

/// Begins a session of the 2025 era, and gives the header that names it.
pub async fn session(server: SocketAddr, headers: &str) -> String {
    let response = initialize(server, headers).await;
    let mut lines = response.lines();
    let session = lines.find(|line| line.starts_with("mcp-session-id"));
    let session = session.unwrap_or_else(|| panic!("{response}"));
    let done = json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string();
    send(server, "POST", &format!("{headers}\r\n{session}"), &done).await;
    session.to_owned()
}

pub fn bearing(token: &str) -> String {
    format!("Host: localhost\r\nAuthorization: Bearer {token}")
}

/// The headers that mirror a request of the 2026 era.
pub fn mirroring(method: &str, name: &str) -> String {
    format!("MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: {method}\r\nMcp-Name: {name}")
}

pub fn status(response: &str) -> &str {
    response.split(' ').nth(1).unwrap()
}

/// The last message in a response, whether that is JSON or a stream of events.
pub fn last_message(response: &str) -> Option<Value> {
    let mut lines = response.lines().rev();
    lines.find_map(|line| {
        let message = serde_json::from_str(line.trim_start_matches("data:")).ok();
        message.filter(Value::is_object)
    })
}
