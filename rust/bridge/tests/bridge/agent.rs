//! A bridge on stdio, and an MCP client whose every word a test chooses.

use std::{collections::VecDeque, path::Path, sync::Arc, time::Duration};

use agentgatt::{
    address::Address,
    capture::Capture,
    device::Device,
    events::Events,
    server::{Client, Hub, Policy, stdio},
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, Lines},
    time::timeout,
};

pub use crate::web::initialize_params;
use crate::{puppet::Range, web::meta_of_2026};

pub const TIMEOUT: Duration = Duration::from_secs(120);

/// A hub of `N` devices, none of them in range yet.
pub fn hub<const N: usize>(policy: Policy, cache: Option<&Path>) -> (Arc<Hub>, [Range; N]) {
    let (events, mut devices) = (Events::default(), Vec::new());
    let ranges = std::array::from_fn(|index| {
        let (range, connector) = Range::new();
        let address = Address::Tcp(format!("puppet:{index}"));
        devices.push(Device::start(address, connector, cache, events.clone()));
        range
    });
    (
        Hub::start(devices, events, policy, TIMEOUT, Capture::default()),
        ranges,
    )
}

pub struct Agent {
    pub input: Box<dyn AsyncWrite + Send + Unpin>,
    pub output: Lines<BufReader<Box<dyn AsyncRead + Send + Unpin>>>,
    /// What came while we waited for something else.
    passed: VecDeque<Value>,
    /// What a client of the 2026 era puts in each request.
    meta: Option<Value>,
    last_id: u64,
}

impl Agent {
    fn new(client: impl Into<Client>, meta: Option<Value>) -> Self {
        let (input, its_input) = tokio::io::duplex(1 << 20);
        let (output, its_output) = tokio::io::duplex(1 << 20);
        tokio::spawn(stdio::serve(client.into(), its_input, its_output));
        Self::on(Box::new(input), Box::new(output), meta)
    }

    /// Of the 2026 era if it has `meta`; otherwise it has yet to `initialize`.
    pub fn on(
        input: Box<dyn AsyncWrite + Send + Unpin>,
        output: Box<dyn AsyncRead + Send + Unpin>,
        meta: Option<Value>,
    ) -> Self {
        Self {
            input,
            output: BufReader::new(output).lines(),
            passed: VecDeque::new(),
            meta,
            last_id: 0,
        }
    }

    pub async fn of_2025(client: impl Into<Client>) -> Self {
        Self::of_2025_with(client, json!({})).await
    }

    pub async fn of_2025_with(client: impl Into<Client>, capabilities: Value) -> Self {
        Self::new(client, None).initialize(capabilities).await
    }

    pub async fn initialize(mut self, capabilities: Value) -> Self {
        let mut params = initialize_params();
        params["capabilities"] = capabilities;
        self.ask("initialize", params).await;
        self.send(json!({"method": "notifications/initialized"}))
            .await;
        self
    }

    pub fn of_2026(client: impl Into<Client>) -> Self {
        Self::of_2026_with(client, json!({}))
    }

    pub fn of_2026_with(client: impl Into<Client>, capabilities: Value) -> Self {
        Self::new(client, Some(meta_of_2026(capabilities)))
    }

    pub async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.input
            .write_all(format!("{message}\n").as_bytes())
            .await
            .unwrap();
    }

    /// Sends a request, and returns its id.
    pub async fn start(&mut self, method: &str, mut params: Value) -> Value {
        for (key, value) in self.meta.iter().flat_map(|meta| meta.as_object().unwrap()) {
            params["_meta"][key] = value.clone();
        }
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}))
            .await;
        self.last_id.into()
    }

    pub async fn start_call(&mut self, tool: &str) -> Value {
        self.start("tools/call", json!({"name": tool})).await
    }

    pub async fn cancel(&mut self, id: &Value) {
        self.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}))
            .await;
    }

    /// The first message whose member `key` is `value`, if one ever comes.
    pub async fn find(&mut self, key: &str, value: &Value) -> Option<Value> {
        loop {
            if let Some(index) = self
                .passed
                .iter()
                .position(|message| message[key] == *value)
            {
                return self.passed.remove(index);
            }
            let line = timeout(2 * TIMEOUT, self.output.next_line())
                .await
                .ok()?
                .unwrap()?;
            self.passed.push_back(serde_json::from_str(&line).unwrap());
        }
    }

    pub async fn reply(&mut self, id: &Value) -> Value {
        self.find("id", id).await.expect("a reply")
    }

    /// A request of the bridge's.
    pub async fn question(&mut self, method: &str) -> Value {
        self.find("method", &method.into())
            .await
            .expect("a question")
    }

    pub async fn notification(&mut self, method: &str) -> Option<Value> {
        self.find("method", &format!("notifications/{method}").into())
            .await
    }

    pub async fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.start(method, params).await;
        self.reply(&id).await
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))
            .await
    }

    /// The names of the devices' tools.
    pub async fn tools(&mut self) -> Vec<String> {
        let reply = self.ask("tools/list", json!({})).await;
        let tools = reply["result"]["tools"].as_array().unwrap().iter();
        let names = tools.map(|tool| tool["name"].as_str().unwrap().to_owned());
        names
            .filter(|name| !name.starts_with("agentgatt_"))
            .collect()
    }

    pub async fn status(&mut self) -> Value {
        self.call("agentgatt_status", json!({})).await["result"]["structuredContent"].take()
    }
}

pub fn text_of(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"]
        .as_str()
        .unwrap_or_else(|| panic!("{reply}"))
}

/// What the bridge says of a failed call's effect.
pub fn outcome_of(reply: &Value) -> &str {
    assert_eq!(reply["result"]["isError"], true, "{reply}");
    reply["result"]["_meta"]["agentgatt/outcome"]
        .as_str()
        .unwrap()
}
