//! An MCP client that costs little, so that the time measured is the server's.

mod http;
mod serial;
mod stream;

use std::{cell::Cell, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::timeout,
};
use tokio_util::codec::{AnyDelimiterCodec, LengthDelimitedCodec};

use self::{http::Http, stream::Stream};

/// A request with no answer in this time has none.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Era {
    #[value(name = "2025")]
    Of2025,
    #[value(name = "2026")]
    Of2026,
}

impl Era {
    fn revision(self) -> &'static str {
        match self {
            Self::Of2025 => "2025-11-25",
            Self::Of2026 => "2026-07-28",
        }
    }
}

enum Wire {
    Stream(Stream),
    Http(Http),
}

pub struct Client {
    wire: Wire,
    era: Era,
    last_id: Cell<u64>,
}

impl Client {
    fn new(wire: Wire, era: Era) -> Self {
        let last_id = Cell::new(0);
        Self { wire, era, last_id }
    }

    pub fn on_lines(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        era: Era,
    ) -> Self {
        let lines = || AnyDelimiterCodec::new(b"\n".into(), b"\n".into());
        Self::new(Wire::Stream(Stream::lines(reader, writer, lines)), era)
    }

    pub fn on_http(url: &str, era: Era, token: Option<&str>) -> Result<Self> {
        let http = Http::new(url, era.revision(), token)?;
        Ok(Self::new(Wire::Http(http), era))
    }

    /// Straight to a device, with no bridge between.
    pub async fn of_device(address: &str) -> Result<Self> {
        let stream = match address.split_once(':') {
            Some(("serial", path)) => {
                let (sink, incoming) = serial::open(path).await?.split();
                Stream::new(incoming, sink)
            }
            Some(("tcp", socket)) => {
                let stream = TcpStream::connect(socket).await?;
                stream.set_nodelay(true)?;
                let mut frames = LengthDelimitedCodec::builder();
                frames.length_field_type::<u16>().little_endian();
                Stream::frames(frames.new_framed(stream))
            }
            _ => bail!("{address} is no address"),
        };
        Ok(Self::new(Wire::Stream(stream), Era::Of2025))
    }

    pub async fn greet(&mut self) -> Result<()> {
        if self.era == Era::Of2026 {
            return self.ask("server/discover", json!({})).await.map(drop);
        }
        let params = json!({
            "protocolVersion": self.era.revision(),
            "capabilities": {},
            "clientInfo": {"name": "load", "version": "0"},
        });
        self.ask("initialize", params).await?;
        let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        match &self.wire {
            Wire::Stream(stream) => stream.send(&initialized),
            Wire::Http(http) => http.post(&initialized).await.map(drop),
        }
    }

    /// The result. An error in its place fails, as does silence.
    pub async fn ask(&self, method: &str, mut params: Value) -> Result<Value> {
        if self.era == Era::Of2026 {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = self.era.revision().into();
            meta["io.modelcontextprotocol/clientInfo"] = json!({"name": "load", "version": "0"});
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        let mut request = json!({"jsonrpc": "2.0", "id": id, "method": method});
        request["params"] = params;
        let reply = timeout(PATIENCE, async {
            match &self.wire {
                Wire::Stream(stream) => stream.ask(id, &request).await,
                Wire::Http(http) => http.ask(&request).await,
            }
        });
        let mut reply = reply.await.context("no answer came")??;
        ensure!(
            reply["id"] == id && reply["result"].is_object(),
            "{method} got {reply}"
        );
        Ok(reply["result"].take())
    }

    /// Those that it holds open, for each of which the server has a file.
    pub fn connections(&self) -> usize {
        match &self.wire {
            Wire::Stream(_) => 0,
            Wire::Http(http) => http.connections(),
        }
    }

    /// Replies that nobody was waiting for. Over HTTP, such a one fails its request.
    pub fn strays(&self) -> usize {
        match &self.wire {
            Wire::Stream(stream) => stream.strays(),
            Wire::Http(_) => 0,
        }
    }
}

fn is_reply(message: &Value) -> bool {
    message.get("method").is_none()
}
