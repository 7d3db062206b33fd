//! Who may speak to the HTTP server, and how much.

use std::{io, net::SocketAddr};

use agentgatt::server::{
    Policy,
    http::{Listener, MAX_SESSIONS},
};

use crate::{
    agent::hub,
    web::{initialize, send, status},
};

const TOKEN: &str = "0123456789abcdef";

pub async fn serve(token: Option<&str>) -> SocketAddr {
    let address = "127.0.0.1:0".parse().unwrap();
    let listener = Listener::bind(address, token, &["bench.test".into()])
        .await
        .unwrap();
    let address = listener.address();
    tokio::spawn(listener.serve(hub::<1>(Policy::default(), None).0));
    address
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
