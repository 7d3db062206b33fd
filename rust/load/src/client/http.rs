//! Streamable HTTP, on connections that are kept open.
//!
//! Hyper's client would be a feature of the bridge's own hyper, and so change what is measured.

use std::{
    cell::{OnceCell, RefCell},
    collections::VecDeque,
    rc::Rc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

/// Uvicorn closes a connection after 5 s of silence.
const KEEP: Duration = Duration::from_secs(3);

type Connection = BufReader<TcpStream>;

pub struct Http {
    host: String,
    revision: &'static str,
    authorization: Option<String>,
    session: OnceCell<String>,
    idle: RefCell<VecDeque<(Connection, Instant)>>,
    /// Has a clone for each connection that is in use.
    busy: Rc<()>,
}

impl Http {
    pub fn new(url: &str, revision: &'static str, token: Option<&str>) -> Result<Self> {
        let host = url.strip_circumfix("http://", "/mcp");
        Ok(Self {
            host: host.with_context(|| format!("{url} is no URL"))?.into(),
            revision,
            authorization: token.map(|token| format!("Bearer {token}")),
            session: OnceCell::new(),
            idle: RefCell::default(),
            busy: Rc::default(),
        })
    }

    pub fn connections(&self) -> usize {
        self.idle.borrow().len() + Rc::strong_count(&self.busy) - 1
    }

    /// The one reply in the response, whether that is JSON or a stream of events.
    pub async fn ask(&self, request: &Value) -> Result<Value> {
        let body = self.post(request).await?;
        if body.starts_with('{') {
            return Ok(serde_json::from_str(&body)?);
        }
        let events = body.lines().filter_map(|line| line.strip_prefix("data:"));
        let messages = (events.filter(|data| !data.trim().is_empty())).map(serde_json::from_str);
        let mut replies = messages.collect::<Result<Vec<Value>, _>>()?;
        replies.retain(super::is_reply);
        ensure!(replies.len() == 1, "there is not one reply in {body:?}");
        Ok(replies.remove(0))
    }

    /// The body of the response.
    pub async fn post(&self, message: &Value) -> Result<String> {
        let (mut connection, _busy) = (self.connection().await?, self.busy.clone());
        let request = self.request(message)?;
        connection.write_all(request.as_bytes()).await?;
        let mut body = Vec::new();
        match self.read_head(&mut connection).await? {
            Some(length) => read_exactly(&mut connection, length, &mut body).await?,
            None => read_chunks(&mut connection, &mut body).await?,
        }
        (self.idle.borrow_mut()).push_back((connection, Instant::now()));
        Ok(String::from_utf8(body)?)
    }

    async fn connection(&self) -> Result<Connection> {
        let kept = {
            let mut idle = self.idle.borrow_mut();
            idle.retain(|(_, since)| since.elapsed() < KEEP);
            idle.pop_back()
        };
        if let Some((connection, _)) = kept {
            return Ok(connection);
        }
        let stream = TcpStream::connect(&self.host).await?;
        stream.set_nodelay(true)?;
        Ok(BufReader::with_capacity(1 << 16, stream))
    }

    fn request(&self, message: &Value) -> Result<String> {
        let body = serde_json::to_string(message)?;
        let length = body.len().to_string();
        let headers = [
            ("Host", Some(&*self.host)),
            ("Authorization", self.authorization.as_deref()),
            ("Accept", Some("application/json, text/event-stream")),
            ("Content-Type", Some("application/json")),
            ("Content-Length", Some(&*length)),
            ("MCP-Protocol-Version", Some(self.revision)),
            ("Mcp-Session-Id", self.session.get().map(String::as_str)),
            ("Mcp-Method", message["method"].as_str()),
            ("Mcp-Name", message["params"]["name"].as_str()),
        ];
        let mut request = "POST /mcp HTTP/1.1\r\n".to_owned();
        for (name, value) in headers {
            request.extend(value.into_iter().flat_map(|v| [name, ": ", v, "\r\n"]));
        }
        Ok(request + "\r\n" + &body)
    }

    /// Gives the length of the body, unless that comes in chunks.
    async fn read_head(&self, connection: &mut Connection) -> Result<Option<u64>> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            let read = connection.read_until(b'\n', &mut head).await?;
            ensure!(read > 0, "the server has gone");
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut response = httparse::Response::new(&mut headers);
        response.parse(&head)?;
        ensure!(
            matches!(response.code, Some(200 | 202)),
            "the response is {}",
            String::from_utf8_lossy(&head)
        );
        let header = |name: &str| {
            let found = (response.headers.iter()).find(|h| h.name.eq_ignore_ascii_case(name));
            str::from_utf8(found?.value).ok()
        };
        if let Some(session) = header("mcp-session-id") {
            self.session.get_or_init(|| session.into());
        }
        Ok(header("content-length").map(str::parse).transpose()?)
    }
}

async fn read_exactly(connection: &mut Connection, length: u64, body: &mut Vec<u8>) -> Result<()> {
    let start = body.len();
    body.resize(start + usize::try_from(length)?, 0);
    connection.read_exact(&mut body[start..]).await?;
    Ok(())
}

async fn read_chunks(connection: &mut Connection, body: &mut Vec<u8>) -> Result<()> {
    loop {
        let mut line = Vec::new();
        connection.read_until(b'\n', &mut line).await?;
        let Ok(httparse::Status::Complete((_, length))) = httparse::parse_chunk_size(&line) else {
            bail!("the response was cut short");
        };
        read_exactly(connection, length, body).await?;
        connection.read_exact(&mut [0; 2]).await?;
        if length == 0 {
            return Ok(());
        }
    }
}
