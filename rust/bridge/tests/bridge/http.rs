//! Who may speak to the HTTP server, and how much.

use std::{io, net::SocketAddr};

use agentgatt::server::{
    Policy,
    http::{Listener, MAX_SESSIONS},
};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::agent::{hub, initialize_params};

const TOKEN: &str = "0123456789abcdef";

async fn serve(token: Option<&str>) -> SocketAddr {
    let address = "127.0.0.1:0".parse().unwrap();
    let listener = Listener::bind(address, token, &["bench.test".into()])
        .await
        .unwrap();
    let address = listener.address();
    tokio::spawn(listener.serve(hub::<1>(Policy::default(), None).0));
    address
}

/// The whole response, as text.
async fn send(server: SocketAddr, method: &str, headers: &str, body: &str) -> String {
    let request = format!(
        "{method} /mcp HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = TcpStream::connect(server).await.unwrap();
    // A refusal may close the connection under the rest of the request.
    let _ = stream.write_all(request.as_bytes()).await;
    let mut response = Vec::new();
    let _ = stream.read_to_end(&mut response).await;
    String::from_utf8(response).unwrap()
}

async fn initialize(server: SocketAddr, headers: &str) -> String {
    let request =
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": initialize_params()});
    send(server, "POST", headers, &request.to_string()).await
}

fn status(response: &str) -> &str {
    response.split(' ').nth(1).unwrap()
}

#[tokio::test]
async fn only_our_own_hosts_and_origins_are_served() {
    let server = serve(None).await;
    let cases = [
        (format!("Host: {server}"), "200"),
        (format!("Host: [::1]:{}", server.port()), "200"),
        ("Host: bench.test".into(), "200"),
        (format!("Host: {server}\r\nOrigin: http://{server}"), "200"),
        ("Host: rebound.test".into(), "403"),
        (format!("Host: {server}\r\nOrigin: http://page.test"), "403"),
        (
            format!("Host: {server}\r\nOrigin: http://localhost:1"),
            "403",
        ),
        (format!("Host: {server}\r\nOrigin: null"), "403"),
    ];
    for (headers, expected) in cases {
        assert_eq!(
            status(&initialize(server, &headers).await),
            expected,
            "{headers}"
        );
    }
}

#[tokio::test]
async fn a_token_is_checked_on_every_request() {
    let server = serve(Some(TOKEN)).await;
    for (borne, expected) in [(TOKEN, "200"), (&TOKEN[1..], "401"), ("", "401")] {
        let headers = format!("Host: localhost\r\nAuthorization: Bearer {borne}");
        assert_eq!(status(&initialize(server, &headers).await), expected);
    }
    for method in ["GET", "POST", "DELETE"] {
        assert_eq!(
            status(&send(server, method, "Host: localhost", "").await),
            "401"
        );
    }
}

#[tokio::test]
async fn it_does_not_listen_beyond_loopback_without_a_token_nor_with_a_weak_one() {
    for (address, token) in [
        ("0.0.0.0:0", None),
        ("[::]:0", None),
        ("127.0.0.1:0", Some("")),
    ] {
        let refusal = Listener::bind(address.parse().unwrap(), token, &[])
            .await
            .err()
            .unwrap();
        assert_eq!(refusal.kind(), io::ErrorKind::InvalidInput);
    }
}

#[tokio::test]
async fn a_body_past_the_limit_is_refused() {
    let body = " ".repeat((512 << 10) + 1);
    assert_eq!(
        status(&send(serve(None).await, "POST", "Host: localhost", &body).await),
        "413"
    );
}

#[tokio::test]
async fn sessions_are_limited_and_one_that_ends_frees_its_seat() {
    let server = serve(None).await;
    let mut last = String::new();
    for _ in 0..MAX_SESSIONS {
        last = initialize(server, "Host: localhost").await;
        assert!(last.contains("serverInfo"));
    }
    assert!(
        initialize(server, "Host: localhost")
            .await
            .contains("too many clients")
    );

    let session = last
        .lines()
        .find(|line| line.starts_with("mcp-session-id"))
        .unwrap();
    send(
        server,
        "DELETE",
        &format!("Host: localhost\r\n{session}"),
        "",
    )
    .await;
    for _ in 0..1000 {
        if initialize(server, "Host: localhost")
            .await
            .contains("serverInfo")
        {
            return;
        }
    }
    panic!("the seat was not freed");
}
