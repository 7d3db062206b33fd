//! A link to the simulated device, for unit tests.

use std::io;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::task::JoinHandle;

use crate::Firmware;

/// Makes one request at a time. Dropping it is a lost link, which cancels its pending calls.
pub struct Client {
    stream: DuplexStream,
    server: Option<JoinHandle<io::Result<()>>>,
    id: u64,
}

impl Firmware {
    /// Opens a link. Call it inside a tokio runtime.
    pub fn client(&'static self) -> Client {
        let (stream, theirs) = tokio::io::duplex(4096);
        Client {
            stream,
            server: Some(tokio::spawn(self.serve(theirs))),
            id: 0,
        }
    }
}

impl Client {
    /// Calls a tool, and gives its result, which may have `isError`.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> io::Result<Value> {
        let params = json!({"name": tool, "arguments": arguments});
        self.request("tools/call", params).await
    }

    /// Gives a request's result, passing over notifications. A JSON-RPC error is an `Err`, and so
    /// is a definition that the library refused.
    pub async fn request(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.id += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.id, "method": method, "params": params});
        let request = request.to_string();
        let len = u16::try_from(request.len()).map_err(io::Error::other)?;
        let mut response = match self.exchange(len, &request).await {
            Ok(response) => response,
            Err(lost) => {
                self.stream.shutdown().await?;
                if let Some(server) = self.server.take() {
                    server.await??;
                }
                return Err(lost);
            }
        };
        match response.get("error") {
            Some(error) => Err(io::Error::other(error.to_string())),
            None => Ok(response["result"].take()),
        }
    }

    async fn exchange(&mut self, len: u16, request: &str) -> io::Result<Value> {
        self.stream.write_u16_le(len).await?;
        self.stream.write_all(request.as_bytes()).await?;
        loop {
            let mut payload = vec![0; self.stream.read_u16_le().await?.into()];
            self.stream.read_exact(&mut payload).await?;
            let message: Value = serde_json::from_slice(&payload)?;
            // The device may not have found the id of a request that was too large.
            let is_ours = message["id"] == self.id || message["id"].is_null();
            if is_ours && message.get("method").is_none() {
                return Ok(message);
            }
        }
    }
}
