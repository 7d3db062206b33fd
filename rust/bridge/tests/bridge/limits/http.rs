//! From clients over HTTP.

use serde_json::json;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    process::Child,
};

use super::{LITTLE, PLENTY, capped, messages, outcome, request, soon, wait};
use crate::web::{initialize_params, rest, status};

/// A bridge, and one session with it.
struct Bridge {
    host: String,
    session: String,
    _process: (Child, TempDir),
}

impl Bridge {
    async fn listening(mib: u32, folder: TempDir, flags: &str) -> Self {
        let mut child = capped(mib, &folder, &format!("serve sim --http 0{flags}"));
        let mut log = BufReader::new(child.stderr.as_mut().unwrap()).lines();
        let line = soon(log.next_line()).await.unwrap().unwrap();
        Self {
            host: line.split('/').nth(2).unwrap().into(),
            session: String::new(),
            _process: (child, folder),
        }
    }

    async fn start(mib: u32) -> Self {
        let mut bridge = Self::listening(mib, tempfile::tempdir().unwrap(), "").await;
        let params = initialize_params().to_string();
        let response = bridge.post(&request(0, "initialize", &params)).await;
        let session = response.lines().find(|line| line.starts_with("mcp-sess"));
        bridge.session = format!("{}\r\n", session.unwrap());
        let initialized = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
        bridge.post(initialized).await;
        bridge
    }

    async fn open(&self, method: &str, headers: &str, body: &str) -> TcpStream {
        let request = format!(
            "{method} /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{}{headers}\
             Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\
             Content-Length: {}\r\n\r\n{body}",
            self.session,
            body.len()
        );
        let mut stream = TcpStream::connect(&self.host).await.unwrap();
        // A refusal may close the connection under the rest of the request.
        let _ = soon(stream.write_all(request.as_bytes())).await;
        stream
    }

    async fn post(&self, body: &str) -> String {
        response(self.open("POST", "", body).await).await
    }

    /// Reads no more than the status and the first event's id, and drops the connection.
    async fn abandon(&self, body: &str) -> String {
        let mut lines = BufReader::new(self.open("POST", "", body).await).lines();
        let mut seen = String::new();
        while event_id(&seen).is_none()
            && let Some(line) = soon(lines.next_line()).await.unwrap()
        {
            seen += &format!("{line}\n");
        }
        seen
    }

    /// What followed the first event of `seen`.
    async fn resume(&self, seen: &str) -> String {
        let header = format!("Last-Event-ID: {}\r\n", event_id(seen).unwrap());
        response(self.open("GET", &header, "").await).await
    }
}

async fn response(mut stream: TcpStream) -> String {
    soon(rest(&mut stream)).await
}

fn event_id(response: &str) -> Option<&str> {
    response.lines().find_map(|line| line.strip_prefix("id: "))
}

#[tokio::test]
async fn a_message_at_a_limit_is_served_and_one_past_it_is_refused() {
    let bridge = Bridge::start(PLENTY).await;
    for (message, words) in messages() {
        let response = bridge.post(&message).await;
        let (status, words) = words.map_or(("2", r#""result":{}"#), |words| ("4", words));
        assert!(response[9..].starts_with(status) && response.contains(words));
    }
}

#[tokio::test]
async fn a_body_or_a_header_larger_than_all_the_memory_is_refused() {
    let bridge = Bridge::start(LITTLE).await;
    let huge = "x".repeat((LITTLE as usize + 8) << 20);
    assert!(bridge.post(&huge).await.starts_with("HTTP/1.1 413"));
    let header = format!("X: {huge}\r\n");
    let refused = response(bridge.open("POST", &header, "").await).await;
    assert!(refused.starts_with("HTTP/1.1 431"), "{refused}");
    assert!(bridge.post(&request(1, "ping", "{}")).await.contains("{}"));
}

#[tokio::test]
async fn connections_past_the_limit_are_closed() {
    let (bridge, mut held) = (Bridge::start(PLENTY).await, Vec::new());
    for _ in 0..512 {
        held.push(TcpStream::connect(&bridge.host).await.unwrap());
    }
    let ping = request(1, "ping", "{}");
    assert_eq!(bridge.post(&ping).await, "");
    drop(held);
    soon(async { while !bridge.post(&ping).await.contains("result") {} }).await;
}

#[tokio::test]
async fn requests_keep_their_room_when_their_connections_are_lost() {
    let (bridge, ballast) = (Bridge::start(PLENTY).await, "x".repeat(400_000).into());
    let mut id = 1;
    while (bridge.abandon(&wait(id, &ballast)).await).starts_with("HTTP/1.1 200") {
        id += 1;
        assert!(id < 50, "none is refused");
    }
    let refused = bridge.post(&wait(id, &ballast)).await;
    assert!(id > 30 && refused.starts_with("HTTP/1.1 503"), "{refused}");
}

#[tokio::test]
async fn a_lost_answer_can_be_resumed_and_delivered_ones_do_not_pile_up() {
    let bridge = Bridge::start(LITTLE).await;
    let call = |id, name, arguments| {
        let params = json!({"name": name, "arguments": arguments});
        request(id, "tools/call", &params.to_string())
    };
    let slow = call(1, "agentgatt_events", json!({"wait_ms": 2000}));
    let lost = bridge.abandon(&slow).await;
    let mut delivered = Vec::new();
    for id in 2..100 {
        let echo = call(id, "sys_echo", json!({"text": "hello"}));
        delivered.push(bridge.post(&echo).await);
    }
    assert!(bridge.resume(&lost).await.contains(r#""id":1,"result""#));
    assert!(bridge.resume(&delivered[90]).await.contains("hello"));
    assert!(!bridge.resume(&delivered[0]).await.contains("hello"));
}

#[tokio::test]
async fn a_token_past_its_limit_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(outcome(capped(LITTLE, &folder, "token key key")).await.0, 0);
    let bridge = Bridge::listening(LITTLE, folder, " --key-file key").await;
    for (length, words) in [(8189, "another key"), (8193, "not one that")] {
        let token = format!("v4.local.{}", "A".repeat(length - 9));
        let header = format!("Authorization: Bearer {token}\r\n");
        let refused = response(bridge.open("POST", &header, "").await).await;
        assert!(
            status(&refused) == "401" && refused.contains(words),
            "{refused}"
        );
    }
}
