//! Tokens on HTTP, and the headers that mirror a request's body.

use std::{
    net::SocketAddr,
    time::{Duration, SystemTime},
};

use agentgatt::{
    access::Key,
    server::{Policy, http::Listener},
};
use serde_json::{Value, json};

use crate::{
    access::scoped,
    agent::{hub, text_of},
    puppet::{Range, text, tool},
    web::{self, bearing, last_message, mirroring, status},
};

struct Site {
    key: Key,
    server: SocketAddr,
    range: Range,
}

fn tools() -> [Value; 2] {
    let mut lamp = scoped(tool("led.set"), "led.write");
    lamp["inputSchema"]["properties"]["level"] =
        json!({"type": "integer", "x-mcp-header": "Level"});
    [lamp, scoped(tool("move"), "motor.write")]
}

fn request(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": params}).to_string()
}

fn call_of_2026(name: &str) -> String {
    let meta = web::meta_of_2026(json!({}));
    request(
        "tools/call",
        json!({"name": name, "arguments": {"level": 5}, "_meta": meta}),
    )
}

impl Site {
    async fn open() -> Self {
        let (key, address) = (Key::generate(), "127.0.0.1:0".parse().unwrap());
        let listener = Listener::bind_with_key(address, key.reveal().parse().unwrap(), &[]);
        let (listener, (hub, [range])) = (listener.await.unwrap(), hub(Policy::default(), None));
        let server = listener.address();
        tokio::spawn(listener.serve(hub));
        Self { key, server, range }
    }

    fn bearer(&self, scope: &str, seconds: u64) -> String {
        let expires = SystemTime::now() + Duration::from_secs(seconds);
        bearing(&self.key.mint(&[scope.into()], expires).unwrap())
    }

    async fn post(&self, headers: &[&str], body: &str) -> String {
        web::send(self.server, "POST", &headers.join("\r\n"), body).await
    }
}

#[tokio::test]
async fn a_session_belongs_to_the_token_that_began_it() {
    let site = Site::open().await;
    let _device = site.range.enter_with("arm", &tools()).await;
    let (strong, weak) = (site.bearer("*", 3600), site.bearer("led.write", 3600));
    let session = web::session(site.server, &strong).await;
    let list = request("tools/list", json!({}));
    for (bearer, expected) in [(&*weak, "404"), ("Host: localhost", "401")] {
        let headers = format!("{bearer}\r\n{session}");
        for (method, body) in [("POST", &*list), ("GET", ""), ("DELETE", "")] {
            let response = web::send(site.server, method, &headers, body).await;
            // Ending a session that does not exist is no error.
            assert!(
                status(&response) == expected || method == "DELETE",
                "{response}"
            );
        }
    }
    assert!(
        site.post(&[&strong, &session], &list)
            .await
            .contains("motor.write")
    );
}

#[tokio::test]
async fn open_streams_end_when_their_token_expires() {
    let site = Site::open().await;
    let bearer = site.bearer("*", 3600);
    let headers = format!("{bearer}\r\n{}", web::session(site.server, &bearer).await);
    let filter = json!({"toolsListChanged": true});
    let listen = json!({"notifications": filter, "_meta": web::meta_of_2026(json!({}))});
    let (listen, mirror) = (
        request("subscriptions/listen", listen),
        mirroring("subscriptions/listen", "-"),
    );
    let of_2026 = format!("{bearer}\r\n{mirror}");
    let mut streams = [
        web::open(site.server, "GET", &headers, "").await,
        web::open(site.server, "POST", &of_2026, &listen).await,
    ];
    for stream in &streams {
        stream.peek(&mut [0]).await.unwrap();
    }
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(3600)).await;
    tokio::time::resume();
    let (old, new) = (
        web::rest(&mut streams[0]).await,
        web::rest(&mut streams[1]).await,
    );
    assert_eq!((status(&old), status(&new)), ("200", "200"));
    let why = last_message(&new).unwrap()["error"]["message"].take();
    assert!(why.as_str().unwrap().contains("the token expired at"));
}

#[tokio::test]
async fn a_header_that_differs_from_the_body_gets_round_no_check() {
    let site = Site::open().await;
    let mut device = site.range.enter_with("arm", &tools()).await;
    let (bearer, lamp) = (
        site.bearer("led.write", 3600),
        mirroring("tools/call", "led_set"),
    );
    let cases = [
        ("move", lamp.clone()),
        ("move", mirroring("tools/list", "move")),
        ("move", mirroring("tools/call", "=?base64?bGVkX3NldA==?=")),
        ("move", format!("{lamp}\r\nMcp-Name: move")),
        ("move", "MCP-Protocol-Version: 2026-07-28".into()),
        ("move", lamp.replace("2026-07-28", "2025-11-25")),
        ("led_set", lamp.clone()),
        ("led_set", format!("{lamp}\r\nMcp-Param-Level: 4")),
        (
            "led_set",
            format!("{lamp}\r\nMcp-Param-Level: 5\r\nMcp-Param-Level: 4"),
        ),
        (
            "led.set",
            format!(
                "{}\r\nMcp-Param-Level: 4",
                mirroring("tools/call", "led.set")
            ),
        ),
    ];
    for (name, headers) in cases {
        let response = site.post(&[&bearer, &headers], &call_of_2026(name)).await;
        assert_eq!(status(&response), "400", "{headers}: {response}");
        assert_eq!(last_message(&response).unwrap()["error"]["code"], -32020);
    }
    // A session of the 2025 era has no such headers, and its body alone is judged.
    let session = web::session(site.server, &bearer).await;
    let call = request("tools/call", json!({"name": "move"}));
    let response = site
        .post(
            &[&bearer, &session, "Mcp-Method: ping\r\nMcp-Name: led_set"],
            &call,
        )
        .await;
    assert!(text_of(&last_message(&response).unwrap()).contains("needs the scope"));
    assert_eq!(device.hear_all().await, [Value::Null; 0]);

    let (headers, call) = (
        [&bearer, &lamp, "Mcp-Param-Level: 5"],
        call_of_2026("led_set"),
    );
    let (response, _) = tokio::join!(
        site.post(&headers, &call),
        device.answer("tools/call", text("lit"))
    );
    assert_eq!(text_of(&last_message(&response).unwrap()), "lit");
}

#[tokio::test]
async fn a_call_that_comes_before_its_schema_does_not_escape_the_comparison() {
    let site = Site::open().await;
    let (bearer, mirror) = (site.bearer("*", 3600), mirroring("tools/call", "led_set"));
    let headers = format!("{bearer}\r\n{mirror}\r\nMcp-Param-Level: 4");
    let mut early = web::open(site.server, "POST", &headers, &call_of_2026("led_set")).await;
    // By the end of a later request, the bridge has read that one.
    web::initialize(site.server, &bearer).await;
    let mut device = site.range.enter_with("arm", &tools()).await;
    let response = web::rest(&mut early).await;
    assert_eq!(last_message(&response).unwrap()["error"]["code"], -32020);
    assert_eq!(device.hear_all().await, [Value::Null; 0]);
}
