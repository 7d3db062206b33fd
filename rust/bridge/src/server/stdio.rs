//! MCP as lines on a pair of pipes.

use std::{collections::HashMap, io, sync::Arc, time::Duration};

use futures::{
    FutureExt, TryFutureExt,
    future::{BoxFuture, Fuse, pending},
};
use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{
        ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
    },
    service::ServerInitializeError,
    transport::{Transport, async_rw::AsyncRwTransport},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, Empty},
    task::JoinHandle,
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;

pub use super::intake::MAX_MESSAGE;
use super::{
    Client, Hub,
    intake::{Intake, Ticket},
    lines::{Line, Lines},
    parent, repeats,
};
use crate::outline::Envelope;

/// With the 5 s that rmcp adds, how long requests may still run after the end of input.
const LINGER: Duration = Duration::from_secs(25);

/// Serves the client that started this process.
pub async fn serve_parent(client: impl Into<Client>) -> io::Result<()> {
    let (input, output) = parent::streams();
    let closed = parent::stdout_closed().or_else(|_| pending::<io::Result<()>>());
    run(client.into(), input, output, closed.map(drop).boxed()).await
}

/// Serves one client until its input ends and its requests are answered, or its output breaks.
pub async fn serve(
    client: impl Into<Client>,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> io::Result<()> {
    run(client.into(), input, output, Box::pin(pending())).await
}

async fn run(
    client: Client,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    output_closed: BoxFuture<'static, ()>,
) -> io::Result<()> {
    let gone = CancellationToken::new();
    let transport = Lingering {
        input: Lines::new(input),
        output: AsyncRwTransport::new_server(tokio::io::empty(), output),
        hub: client.hub.clone(),
        intake: Intake::default(),
        refusing: None,
        unanswered: HashMap::new(),
        ended: None,
        leaving: client.leaving.clone(),
        gone: gone.clone(),
        output_closed: output_closed.fuse(),
    };
    match client.serve_with_ct(transport, gone).await {
        Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
        // A client may only probe for our revision, and then start us afresh.
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
            Ok(())
        }
        Err(error) => Err(io::Error::other(error)),
    }
}

/// Hides the end of input while requests are unanswered, since rmcp gives them only 5 s.
struct Lingering<R, W: AsyncWrite> {
    input: Lines<R>,
    /// rmcp's reader would pass over a request that is too large or deep without a word.
    output: AsyncRwTransport<RoleServer, Empty, W>,
    hub: Arc<Hub>,
    intake: Intake,
    /// No more is read until a refusal is written, so a client that does not read is held up.
    refusing: Option<JoinHandle<io::Result<()>>>,
    unanswered: HashMap<RequestId, Ticket>,
    ended: Option<Instant>,
    leaving: CancellationToken,
    /// Nobody is reading: the client's calls must stop now.
    gone: CancellationToken,
    output_closed: Fuse<BoxFuture<'static, ()>>,
}

impl<R, W: AsyncWrite + Send + Unpin + 'static> Lingering<R, W> {
    /// The message for rmcp, if there is one. A request that cannot be taken is answered here.
    fn take(&mut self, line: &Line) -> Option<ClientJsonRpcMessage> {
        let envelope = line.outline.envelope();
        let error = match self.admit(line, &envelope) {
            Ok(message) => return message,
            Err(error) => error,
        };
        if envelope.is_response() {
            return Some(JsonRpcMessage::error(error, envelope.id));
        }
        if !envelope.is_notification() {
            let refusal = self.output.send(JsonRpcMessage::error(error, envelope.id));
            self.refusing = Some(tokio::spawn(refusal));
        }
        None
    }

    fn admit(
        &mut self,
        Line { text, outline }: &Line,
        envelope: &Envelope,
    ) -> Result<Option<ClientJsonRpcMessage>, ErrorData> {
        let ticket = self.intake.admit(outline, envelope)?;
        let text = text.trim_prefix("\u{feff}".as_bytes());
        repeats::check(text).map_err(|ambiguous| ambiguous.refuse(&self.hub))?;
        let message = match serde_json::from_slice(text) {
            Ok(message) => message,
            // To answer any text at all could start an endless exchange of errors.
            Err(error) if !error.is_data() && envelope.id.is_none() => return Ok(None),
            Err(error) => {
                let why = format!("Invalid request: {error}");
                return Err(ErrorData::invalid_request(why, None));
            }
        };
        match &message {
            JsonRpcMessage::Request(request) if self.unanswered.contains_key(&request.id) => {
                let why = "an earlier request with this id is still in progress";
                return Err(ErrorData::invalid_request(why, None));
            }
            JsonRpcMessage::Request(request) => {
                self.unanswered.insert(request.id.clone(), ticket);
            }
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            _ => {}
        }
        Ok(Some(message))
    }
}

impl<R, W> Transport<RoleServer> for Lingering<R, W>
where
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let ticket = answered.and_then(|id| self.unanswered.remove(id));
        let (send, gone) = (self.output.send(message), self.gone.clone());
        async move {
            let _ticket = ticket;
            send.await.inspect_err(|_| gone.cancel())
        }
    }

    /// rmcp drops this future to `send`, and then calls it again.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.ended.is_none() {
            if let Some(refusing) = &mut self.refusing {
                if !matches!(refusing.await, Ok(Ok(()))) {
                    self.gone.cancel();
                }
                self.refusing = None;
            }
            let Some(line) = self.input.next().await else {
                break;
            };
            if let Some(message) = self.take(&line) {
                return Some(message);
            }
        }
        let ended = *self.ended.get_or_insert_with(Instant::now);
        self.leaving.cancel();
        if !self.unanswered.is_empty()
            && timeout_at(ended + LINGER, &mut self.output_closed)
                .await
                .is_ok()
        {
            self.gone.cancel();
        }
        None
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.output.close().await
    }
}
