//! A device whose every word a test chooses.

use std::time::Duration;

use agentgatt::link::{Connector, Heard, Link, Unreachable, framing, stream};
use futures::{StreamExt, future::BoxFuture, stream::BoxStream};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    sync::mpsc,
    time::timeout,
};
use tokio_util::io::ReaderStream;

/// The device's end of one link. Dropping it ends the link.
pub struct Puppet {
    heard: BoxStream<'static, std::io::Result<Heard>>,
    writer: Box<dyn AsyncWrite + Send + Sync + Unpin>,
}

impl Puppet {
    pub fn link() -> (Self, Link) {
        let (ours, theirs) = tokio::io::duplex(1 << 20);
        (Self::on(ours), stream::link(theirs))
    }

    pub fn on(stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        Self {
            heard: framing::messages(ReaderStream::new(reader)).boxed(),
            writer: Box::new(writer),
        }
    }

    /// The next message within `patience`; `None` also if the bridge has dropped the link.
    pub async fn hear_within(&mut self, patience: Duration) -> Option<Value> {
        loop {
            if let Heard::Message(message) =
                timeout(patience, self.heard.next()).await.ok()??.unwrap()
            {
                return Some(serde_json::from_slice(&message).unwrap());
            }
        }
    }

    /// All that the bridge sends before any timer of its own runs out.
    pub async fn hear_all(&mut self) -> Vec<Value> {
        let mut messages = Vec::new();
        while let Some(message) = self.hear_within(Duration::from_millis(1)).await {
            messages.push(message);
        }
        messages
    }

    pub async fn expect(&mut self, method: &str) -> Value {
        let message = self.hear_within(Duration::from_secs(600)).await;
        let message = message.unwrap_or_else(|| panic!("no {method} came"));
        assert_eq!(message["method"], method, "{message}");
        message
    }

    pub async fn write(&mut self, bytes: &[u8]) {
        self.writer.write_all(bytes).await.unwrap();
    }

    pub async fn say(&mut self, message: Value) {
        self.write(&framing::frame(message.to_string().as_bytes()).unwrap())
            .await;
    }

    pub async fn notify(&mut self, method: &str, params: Value) {
        self.say(json!({"jsonrpc": "2.0", "method": method, "params": params}))
            .await;
    }

    pub async fn reply(&mut self, request: &Value, result: Value) {
        self.say(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
            .await;
    }

    pub async fn refuse(&mut self, request: &Value, code: i32) {
        let error = json!({"code": code, "message": "refused"});
        self.say(json!({"jsonrpc": "2.0", "id": request["id"], "error": error}))
            .await;
    }

    /// Expects `method`, answers it, and returns its parameters.
    pub async fn answer(&mut self, method: &str, result: Value) -> Value {
        let request = self.expect(method).await;
        self.reply(&request, result).await;
        request["params"].clone()
    }

    /// Answers `initialize` as a device with a window and the catalogue `hash`.
    pub async fn greet(&mut self, name: &str, hash: &str, capabilities: Value) {
        let meta = json!({
            "protocol": "agentgatt", "name": name, "maxMessageSize": 1024, "window": 1280, "catalog": hash,
        });
        let result = json!({"capabilities": capabilities, "_meta": {"agentgatt/meta": meta}});
        self.answer("initialize", result).await;
        self.expect("notifications/initialized").await;
    }
}

pub fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// A tool that acts, and is not destructive.
pub fn tool(name: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"level": {}}});
    json!({"name": name, "inputSchema": schema, "annotations": {"destructiveHint": false}})
}

/// Decides when a device is in range. Until then, its connector waits.
pub struct Range(mpsc::UnboundedSender<Result<Link, Unreachable>>);

struct Waiting(mpsc::UnboundedReceiver<Result<Link, Unreachable>>);

impl Connector for Waiting {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(async { self.0.recv().await.unwrap_or(Err(Unreachable::new("gone"))) })
    }
}

impl Range {
    pub fn new() -> (Self, Box<dyn Connector>) {
        let (range, links) = mpsc::unbounded_channel();
        (Self(range), Box::new(Waiting(links)))
    }

    pub fn enter(&self) -> Puppet {
        let (puppet, link) = Puppet::link();
        assert!(self.0.send(Ok(link)).is_ok());
        puppet
    }

    /// Enters as a device that has only `tools`, whose hash is their checksum.
    pub async fn enter_with(&self, name: &str, tools: &[Value]) -> Puppet {
        let (mut puppet, tools) = (self.enter(), json!({"tools": tools}));
        let hash = crc32fast::hash(tools.to_string().as_bytes()).to_string();
        puppet.greet(name, &hash, json!({"tools": {}})).await;
        puppet.answer("tools/list", tools).await;
        assert_eq!(puppet.hear_all().await, [Value::Null; 0]);
        puppet
    }
}
