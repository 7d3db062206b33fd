//! Many requests at once on one stream of messages.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};
use futures::{
    Sink, SinkExt, StreamExt, TryStream, TryStreamExt,
    channel::{mpsc, oneshot},
};
use serde_json::Value;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_util::{
    bytes::Bytes,
    codec::{AnyDelimiterCodec, Framed, FramedRead, FramedWrite, LengthDelimitedCodec},
    task::AbortOnDropHandle,
};

#[derive(Default)]
struct Replies {
    awaited: HashMap<u64, oneshot::Sender<Value>>,
    strays: usize,
}

pub struct Stream {
    outgoing: mpsc::UnboundedSender<String>,
    replies: Arc<Mutex<Replies>>,
    _task: AbortOnDropHandle<()>,
}

impl Stream {
    pub fn lines(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        codec: fn() -> AnyDelimiterCodec,
    ) -> Self {
        Self::new(
            FramedRead::new(reader, codec()),
            FramedWrite::new(writer, codec()),
        )
    }

    pub fn frames(framed: Framed<TcpStream, LengthDelimitedCodec>) -> Self {
        let (sink, incoming) = framed.split::<Bytes>();
        let as_bytes = |text: String| futures::future::ok::<_, std::io::Error>(Bytes::from(text));
        Self::new(incoming, sink.with(as_bytes))
    }

    pub fn new(
        mut incoming: impl TryStream<Ok: AsRef<[u8]>> + Send + Unpin + 'static,
        sink: impl Sink<String, Error: Send> + Send + 'static,
    ) -> Self {
        let (outgoing, queued) = mpsc::unbounded();
        let replies = Arc::<Mutex<Replies>>::default();
        let shared = replies.clone();
        let task = tokio::spawn(async move {
            let read = async {
                while let Ok(Some(bytes)) = incoming.try_next().await {
                    shared.lock().unwrap().take(bytes.as_ref());
                }
            };
            tokio::select! {
                () = read => {}
                _ = queued.map(Ok).forward(sink) => {}
            }
            shared.lock().unwrap().awaited.clear();
        });
        Self {
            outgoing,
            replies,
            _task: AbortOnDropHandle::new(task),
        }
    }

    pub fn send(&self, message: &Value) -> Result<()> {
        let sent = self
            .outgoing
            .unbounded_send(serde_json::to_string(message)?);
        sent.context("the server has gone")
    }

    pub async fn ask(&self, id: u64, request: &Value) -> Result<Value> {
        let (reply, replied) = oneshot::channel();
        self.replies.lock().unwrap().awaited.insert(id, reply);
        self.send(request)?;
        replied.await.context("the server has gone")
    }

    pub fn strays(&self) -> usize {
        self.replies.lock().unwrap().strays
    }
}

impl Replies {
    fn take(&mut self, bytes: &[u8]) {
        let message: Value = serde_json::from_slice(bytes).unwrap_or_default();
        if super::is_reply(&message) {
            match (message["id"].as_u64()).and_then(|id| self.awaited.remove(&id)) {
                Some(waiter) => drop(waiter.send(message)),
                None => self.strays += 1,
            }
        }
    }
}
