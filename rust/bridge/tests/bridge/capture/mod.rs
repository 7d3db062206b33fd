//! Captures: how they are written, read, replayed and compared.

mod comparing;
mod reading;
mod replaying;
mod writing;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    agent::initialize_params,
    command::{Run, next_line, start},
};

/// As the first release wrote it. Users keep such files, so this one never changes.
const VERSION_1: &str = include_str!("version-1.jsonl");

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}

fn rows(path: &str) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    let parse = |line| serde_json::from_str(line).unwrap();
    text.lines().map(parse).collect()
}

fn of_kind(path: &str, kind: &str) -> Vec<Value> {
    let mut rows = rows(path);
    rows.retain(|row| row["kind"] == kind);
    rows
}

async fn run(line: String) -> (i32, String, String) {
    start(&line).finish().await
}

/// An MCP client of `serve`, which keeps all that it hears.
struct Client {
    serve: Run,
    heard: Vec<Value>,
    last_id: u32,
}

impl Client {
    async fn new(arguments: String) -> Self {
        let mut client = Self {
            serve: start(&format!("serve {arguments}")),
            heard: Vec::new(),
            last_id: 0,
        };
        client.ask("initialize", initialize_params()).await;
        client.notify("initialized", json!({})).await;
        client
    }

    async fn notify(&mut self, what: &str, params: Value) {
        let method = format!("notifications/{what}");
        self.serve
            .say(json!({"method": method, "params": params}))
            .await;
    }

    async fn start(&mut self, method: &str, params: Value) -> u32 {
        self.last_id += 1;
        self.serve.ask(self.last_id, method, params).await;
        self.last_id
    }

    async fn hear(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        while !self.heard.iter().any(&is_it) {
            let line = next_line(&mut self.serve.0.stdout).await;
            self.heard.push(serde_json::from_str(&line).unwrap());
        }
        self.heard.iter().find(|one| is_it(one)).unwrap().clone()
    }

    async fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.start(method, params).await;
        self.hear(|message| message["id"] == id).await
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let params = json!({"name": tool, "arguments": arguments});
        self.ask("tools/call", params).await
    }

    async fn leave(self) -> Vec<Value> {
        assert_eq!(self.serve.finish().await.0, 0);
        self.heard
    }
}

/// A move with progress and an event, a move that is cancelled, a refusal and a read.
async fn exchange(device: &str, capture: &str) -> Vec<Value> {
    let mut client = Client::new(format!("{device} --capture {capture}")).await;
    let turn = |steps: u32| {
        let meta = json!({"progressToken": steps});
        json!({"name": "motor_step_move", "arguments": {"steps": steps}, "_meta": meta})
    };
    let says = |text: &'static str| {
        move |message: &Value| {
            message["method"] == "notifications/message" && message.to_string().contains(text)
        }
    };
    client.ask("tools/call", turn(250)).await;
    client.hear(says("Moved 250")).await;
    let id = client.start("tools/call", turn(100_000)).await;
    client
        .hear(|message| message["params"]["progressToken"] == 100_000)
        .await;
    client.notify("cancelled", json!({"requestId": id})).await;
    client.hear(says("Stopped at")).await;
    client.call("sys_reboot", json!({})).await;
    client
        .ask("resources/read", json!({"uri": "agentgatt:///motor/state"}))
        .await;
    client.leave().await
}

#[tokio::test]
async fn the_manual_s_example_prints_what_it_says() {
    let folder = Folder::new();
    for example in include_str!("example.txt").split("$ agentgatt ").skip(1) {
        let (line, expected) = example.split_once('\n').unwrap();
        let mut line = line.to_owned();
        for name in ["lamp.jsonl", "again.jsonl", "other.jsonl"] {
            line = line.replace(name, &folder.path(name));
        }
        let (_, output, error) = run(line).await;
        assert_eq!((output + &error).replace(&folder.path(""), ""), expected);
    }
}
