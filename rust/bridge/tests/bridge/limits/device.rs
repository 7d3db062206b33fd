//! From a device.

use agentgatt::link::framing;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, net::TcpListener, process::Child};

use super::{LITTLE, PLENTY, capped, outcome, soon};
use crate::{
    agent::TIMEOUT,
    puppet::{Puppet, text, tool},
};

/// The command `line`, with `DEVICE` for a puppet that has been greeted.
async fn meet(mib: u32, line: &str) -> (Child, Puppet, TempDir) {
    meet_with(mib, line, json!({"tools": {}})).await
}

pub async fn meet_with(mib: u32, line: &str, capabilities: Value) -> (Child, Puppet, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("tcp:{}", listener.local_addr().unwrap());
    let child = capped(mib, &folder, &line.replace("DEVICE", &address));
    let stream = soon(listener.accept()).await.unwrap().0;
    let mut puppet = Puppet::on(stream);
    puppet.greet("flood", "1", capabilities).await;
    (child, puppet, folder)
}

#[tokio::test]
async fn lists_without_end_stop_at_each_limit() {
    let padded = |padding: Value| json!([{"name": "a", "padding": padding}]);
    let cases = [
        (vec![tool("a"); 100].into(), "4096 entries"),
        (padded("x".repeat(60_000).into()), "2 MiB"),
        (padded(vec![json!({"a": 0}); 8000].into()), "200000 values"),
        (json!([]), "number over 1024"),
    ];
    for (tools, words) in cases {
        let (child, mut puppet, _folder) = meet(PLENTY, "list DEVICE").await;
        let mut pages = 0;
        while let Some(request) = puppet.hear_within(TIMEOUT).await {
            pages += 1;
            let page = json!({"tools": tools, "nextCursor": pages.to_string()});
            puppet.reply(&request, page).await;
        }
        let (status, said) = outcome(child).await;
        assert!(status == 3 && said.contains(words), "{said}");
    }
}

#[tokio::test]
async fn a_message_that_is_too_deep_ends_the_link() {
    for depth in [129, 32_000] {
        let (child, mut puppet, _folder) = meet(LITTLE, "list DEVICE").await;
        let deep = "[".repeat(depth) + &"]".repeat(depth);
        let frame = framing::frame(deep.as_bytes()).unwrap();
        puppet.write(&frame).await;
        let (status, said) = outcome(child).await;
        assert!(status == 3 && said.contains("recursion limit"), "{said}");
    }
}

#[tokio::test]
async fn floods_larger_than_all_the_memory_do_not_keep_a_call_from_its_result() {
    let (child, mut puppet, _folder) = meet(LITTLE, "call DEVICE a --json").await;
    let tools = json!({"tools": [tool("a")]});
    puppet.answer("tools/list", tools).await;
    let call = puppet.expect("tools/call").await;
    let (token, padding) = (&call["params"]["_meta"]["progressToken"], "x".repeat(9000));
    let flood = async {
        for count in 0..1000 {
            let progress = json!({"progressToken": token, "progress": count, "message": padding});
            puppet.notify("notifications/progress", progress).await;
            let event = json!({"data": padding});
            puppet.notify("notifications/message", event).await;
            let ping = json!({"id": padding, "method": "ping"});
            puppet.say(ping).await;
            puppet.reply(&json!({"id": 0}), text(&padding)).await;
        }
        puppet.reply(&call, text("done")).await;
    };
    let ((), (status, said)) = tokio::join!(soon(flood), outcome(child));
    assert!(status == 0 && said.contains("done"), "{said:.300}");
}

#[tokio::test]
async fn a_typed_answer_without_end_dismisses_the_question() {
    let (mut child, mut puppet, _folder) = meet(LITTLE, "call DEVICE a --ask").await;
    let tools = json!({"tools": [tool("a")]});
    puppet.answer("tools/list", tools).await;
    let call = puppet.expect("tools/call").await;
    let schema = json!({"type": "object", "properties": {}});
    let form = json!({"message": "Sure?", "requestedSchema": schema});
    let question = json!({"id": "q", "method": "elicitation/create", "params": form});
    puppet.say(question).await;
    let mut input = child.stdin.take().unwrap();
    tokio::spawn(async move { while input.write_all(&[b'y'; 4096]).await.is_ok() {} });
    let answer = puppet.hear_within(TIMEOUT).await.unwrap();
    assert_eq!(answer["result"]["action"], "cancel", "{answer}");
    puppet.reply(&call, text("dismissed")).await;
    assert!(outcome(child).await.1.contains("at most 64 KiB"));
}
