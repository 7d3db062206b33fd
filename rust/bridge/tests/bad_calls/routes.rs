//! The ways by which a call reaches the bridge.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, SystemTime},
};

use agentgatt::{
    access::{Grant, Key},
    server::{Client, Hub, http::Listener, stdio},
};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::{cases::Call, web};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Http2025,
    Http2026,
    Stdio2025,
    Stdio2026,
}

pub const ROUTES: [Route; 4] = [
    Route::Http2025,
    Route::Http2026,
    Route::Stdio2025,
    Route::Stdio2026,
];

impl Route {
    pub fn is_http(self) -> bool {
        matches!(self, Self::Http2025 | Self::Http2026)
    }
}

pub struct Routes {
    hub: Arc<Hub>,
    key: Key,
    server: SocketAddr,
}

fn request(call: &Call, meta: Value) -> String {
    let member = |(name, value): &(String, String)| format!("\"{name}\":{value}");
    let arguments: Vec<_> = call.arguments.iter().map(member).collect();
    let params = json!({"name": call.tool, "arguments": "@", "_meta": meta});
    let request = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params});
    (request.to_string()).replace("\"@\"", &format!("{{{}}}", arguments.join(",")))
}

impl Routes {
    pub async fn open(hub: &Arc<Hub>) -> Self {
        let (key, address) = (Key::generate(), "127.0.0.1:0".parse().unwrap());
        let listener = Listener::bind_with_key(address, key.reveal().parse().unwrap(), &[]);
        let listener = listener.await.unwrap();
        let (hub, server) = (hub.clone(), listener.address());
        tokio::spawn(listener.serve(hub.clone()));
        Self { hub, key, server }
    }

    fn mint(&self, scopes: &[String], life: i64) -> String {
        let (now, span) = (SystemTime::now(), Duration::from_secs(life.unsigned_abs()));
        let expires = if life > 0 { now + span } else { now - span };
        self.key.mint(scopes, expires).unwrap()
    }

    /// The reply, with the text of an HTTP refusal as an error's message.
    pub async fn send(&self, route: Route, call: &Call) -> Value {
        let mut token = self.mint(&call.scopes, call.life);
        if let Some(at) = call.alteration.map(|at| at % token.len()) {
            token.replace_range(at..=at, if &token[at..=at] == "A" { "B" } else { "A" });
        }
        let (of_2025, of_2026) = (
            request(call, json!({})),
            request(call, web::meta_of_2026(json!({}))),
        );
        let response = match route {
            Route::Http2025 => self.in_session(call, &token, &of_2025).await,
            Route::Http2026 => {
                let mirror = web::mirroring("tools/call", &call.tool);
                let headers = format!("{}\r\n{mirror}", web::bearing(&token));
                web::send(self.server, "POST", &headers, &of_2026).await
            }
            Route::Stdio2025 => {
                let params = web::initialize_params();
                let first =
                    json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
                return self.on_pipes(&token, format!("{first}\n{of_2025}\n")).await;
            }
            Route::Stdio2026 => return self.on_pipes(&token, of_2026 + "\n").await,
        };
        web::last_message(&response).unwrap_or_else(|| {
            assert_eq!(web::status(&response), "401", "{response}");
            json!({"error": {"message": response}})
        })
    }

    /// A token that cannot begin a session tries one that a good token began.
    async fn in_session(&self, call: &Call, token: &str, body: &str) -> String {
        let founder = match self.key.verify(token) {
            Ok(_) => web::bearing(token),
            Err(_) => web::bearing(&self.mint(&call.scopes, 3600)),
        };
        let session = web::session(self.server, &founder).await;
        let headers = format!("{}\r\n{session}", web::bearing(token));
        let response = web::send(self.server, "POST", &headers, body).await;
        web::send(
            self.server,
            "DELETE",
            &format!("{founder}\r\n{session}"),
            "",
        )
        .await;
        response
    }

    /// The reply to the call, or the error that ended the client's start.
    async fn on_pipes(&self, token: &str, lines: String) -> Value {
        // As if the bridge had started while the token was still good.
        let grant = Grant::from(self.key.open(token).unwrap());
        let (mut input, its_input) = tokio::io::duplex(1 << 16);
        let (output, its_output) = tokio::io::duplex(1 << 16);
        let client = Client::new(self.hub.clone()).within(grant);
        tokio::spawn(stdio::serve(client, its_input, its_output));
        input.write_all(lines.as_bytes()).await.unwrap();
        let mut replies = BufReader::new(output).lines();
        loop {
            let line = replies.next_line().await.unwrap().unwrap();
            let reply: Value = serde_json::from_str(&line).unwrap();
            if reply["id"] == 2 || reply["error"].is_object() {
                return reply;
            }
        }
    }
}
