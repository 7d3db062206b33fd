//! From a client on stdio.

use std::{collections::HashSet, time::Duration};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout},
    time::timeout,
};

use super::{LITTLE, PLENTY, capped, large, messages, request, soon, wait};
use crate::agent::initialize_params;

const BUSY: &str = "too many requests are in progress";

struct Bridge {
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    _process: (Child, TempDir),
}

impl Bridge {
    async fn start(mib: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut child = capped(mib, &folder, "serve sim");
        let mut bridge = Self {
            input: child.stdin.take().unwrap(),
            output: BufReader::new(child.stdout.take().unwrap()).lines(),
            _process: (child, folder),
        };
        let params = initialize_params().to_string();
        bridge.ask(&request(0, "initialize", &params)).await;
        bridge
    }

    async fn send(&mut self, line: &str) {
        let line = format!("{line}\n");
        soon(self.input.write_all(line.as_bytes())).await.unwrap();
    }

    async fn ask(&mut self, line: &str) -> Value {
        self.send(line).await;
        next_reply(&mut self.output).await
    }
}

async fn next_reply(output: &mut Lines<BufReader<ChildStdout>>) -> Value {
    loop {
        let line = soon(output.next_line()).await.unwrap();
        let message: Value = serde_json::from_str(&line.expect("the bridge lives")).unwrap();
        if message["method"].is_null() {
            return message;
        }
    }
}

fn refusal(reply: &Value) -> &str {
    reply["error"]["message"].as_str().unwrap_or_default()
}

#[tokio::test]
async fn a_message_at_a_limit_is_served_and_one_past_it_is_refused_by_its_id() {
    let mut bridge = Bridge::start(PLENTY).await;
    for (id, (message, words)) in messages().into_iter().enumerate() {
        let reply = bridge.ask(&message).await;
        assert_eq!(reply["id"], id);
        match words {
            Some(words) => assert!(refusal(&reply).contains(words), "{reply}"),
            None => assert_eq!(reply["result"], json!({}), "{reply}"),
        }
    }
}

#[tokio::test]
async fn a_line_larger_than_all_the_memory_is_refused_and_the_next_is_served() {
    let mut bridge = Bridge::start(LITTLE).await;
    let reply = bridge.ask(&large(1, (LITTLE as usize + 8) << 20)).await;
    assert!(reply["id"] == 1 && refusal(&reply).contains("larger"));
    assert_eq!(bridge.ask(&large(2, 100)).await["result"], json!({}));
}

#[tokio::test]
async fn a_request_that_cannot_be_parsed_is_refused_and_such_a_notification_is_not() {
    let mut bridge = Bridge::start(LITTLE).await;
    bridge.send("\r\n\n{broken").await;
    bridge.send(r#"{"method":"x","params":[1e999]}"#).await;
    for params in [r#"{"x":1e999}"#, r#"{"x":"\ud800"}"#, "{x}"] {
        let reply = bridge.ask(&request(1, "ping", params)).await;
        assert!(reply["id"] == 1 && refusal(&reply).contains("Invalid request"));
    }
    let marked = format!("\u{feff}{}\r", request(2, "ping", "{}"));
    assert_eq!(bridge.ask(&marked).await["result"], json!({}));
}

#[tokio::test]
async fn requests_past_the_room_are_refused_and_a_cancellation_makes_room() {
    let small = (Value::Null, 3000..4096);
    let long = ("x".repeat(400_000).into(), 30..50);
    let crowded = (vec![json!({"a": 0}); 24_000].into(), 3..8);
    for (ballast, fit) in [small, long, crowded] {
        let mut bridge = Bridge::start(PLENTY).await;
        let flood = (1..=fit.end).map(|id| wait(id, &ballast) + "\n");
        let flood: String = flood.collect();
        let (written, first) = tokio::join!(bridge.input.write_all(flood.as_bytes()), async {
            let first = next_reply(&mut bridge.output).await;
            let mut last = first.clone();
            while last["id"] != fit.end {
                last = next_reply(&mut bridge.output).await;
            }
            first
        });
        written.unwrap();
        assert!(refusal(&first).contains(BUSY), "{first}");
        assert!(first["id"].as_u64().unwrap() > fit.start as u64, "{first}");

        let cancel = json!({
            "jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1},
        });
        bridge.send(&cancel.to_string()).await;
        assert_eq!(bridge.ask(&large(0, 99)).await["result"], json!({}));
        let again = bridge.ask(&large(2, 99)).await;
        assert!(refusal(&again).contains("still in progress"), "{again}");
    }
}

#[tokio::test]
async fn a_client_that_does_not_read_is_held_up_and_then_gets_every_answer() {
    for method in ["ping", "tools/list"] {
        let (mut bridge, mut sent) = (Bridge::start(PLENTY).await, 0);
        loop {
            // A pipe takes a short line whole or not at all.
            let line = request(sent, method, "{}") + "\n";
            let write = bridge.input.write_all(line.as_bytes());
            match timeout(Duration::from_secs(1), write).await {
                Ok(written) => written.unwrap(),
                Err(_) => break,
            }
            sent += 1;
            assert!(sent < 20_000, "it is never held up");
        }
        let mut unanswered: HashSet<_> = (0..sent as u64).collect();
        while !unanswered.is_empty() {
            let reply = next_reply(&mut bridge.output).await;
            assert!(unanswered.remove(&reply["id"].as_u64().unwrap()));
            assert!(reply["result"].is_object() || refusal(&reply).contains(BUSY));
        }
    }
}
