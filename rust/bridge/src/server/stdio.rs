//! MCP as lines on a pair of pipes.

use std::{collections::HashSet, io, sync::Arc, time::Duration};

use futures::{
    FutureExt, TryFutureExt,
    future::{BoxFuture, Fuse, pending},
};
use rmcp::{
    RoleServer, ServiceExt,
    model::{
        ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
    },
    service::ServerInitializeError,
    transport::{Transport, async_rw::AsyncRwTransport},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{
    Client, Hub,
    repeats::{Lines, Verdict},
};

/// The largest message from a client, on any transport: room for a largest frame, escaped.
pub const MAX_MESSAGE: usize = 512 << 10;
/// With the 5 s that rmcp adds, how long requests may still run after the end of input.
const LINGER: Duration = Duration::from_secs(25);

/// Serves the client that started this process.
pub async fn serve_parent(client: impl Into<Client>) -> io::Result<()> {
    let (input, output) = rmcp::transport::io::stdio_pipes();
    let closed = stdout_closed().or_else(|_| pending::<io::Result<()>>());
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

/// Tells a client that has died from one that only has no more to ask, without writing to it.
#[cfg(unix)]
async fn stdout_closed() -> io::Result<()> {
    use std::os::fd::AsFd;

    use tokio::{io::Interest, net::unix::pipe::Sender};

    // Only its readiness is used, so it may be a socket, and it stays blocking.
    let stdout = Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    while !stdout.ready(Interest::WRITABLE).await?.is_write_closed() {
        // Forgets that it is writable, to wait for the next change.
        let _ = stdout.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}

#[cfg(not(unix))]
async fn stdout_closed() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

async fn run(
    client: Client,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    output_closed: BoxFuture<'static, ()>,
) -> io::Result<()> {
    let verdict = Verdict::default();
    let input = Lines::new(input, verdict.clone());
    let gone = CancellationToken::new();
    let transport = Lingering {
        inner: AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_MESSAGE),
        hub: client.hub.clone(),
        verdict,
        unanswered: HashSet::new(),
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
struct Lingering<T> {
    inner: T,
    hub: Arc<Hub>,
    verdict: Verdict,
    unanswered: HashSet<RequestId>,
    ended: Option<Instant>,
    leaving: CancellationToken,
    /// Nobody is reading: the client's calls must stop now.
    gone: CancellationToken,
    output_closed: Fuse<BoxFuture<'static, ()>>,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Lingering<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        answered.map(|id| self.unanswered.remove(id));
        let (send, gone) = (self.inner.send(message), self.gone.clone());
        async move { send.await.inspect_err(|_| gone.cancel()) }
    }

    /// rmcp drops this future to `send`, and then calls it again.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.ended.is_none()
            && let Some(message) = self.inner.receive().await
        {
            if let Some(ambiguous) = self.verdict.take() {
                let error = ambiguous.refuse(&self.hub);
                if matches!(message, JsonRpcMessage::Request(_)) {
                    tokio::spawn(self.send(error));
                }
                continue;
            }
            match &message {
                JsonRpcMessage::Request(request) => {
                    self.unanswered.insert(request.id.clone());
                }
                JsonRpcMessage::Notification(notice) => {
                    if let ClientNotification::CancelledNotification(cancelled) =
                        &notice.notification
                        && let Some(id) = &cancelled.params.request_id
                    {
                        self.unanswered.remove(id);
                    }
                }
                _ => {}
            }
            return Some(message);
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
        self.inner.close().await
    }
}
