//! HTTP sessions of the 2025 era, with a bound on the answers that are kept for resuming.
//!
//! rmcp keeps every answer for a minute, and looks through them all at each message. On its own,
//! a busy session would grow with its rate of calls, and slow down with the square of that.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::Poll,
};

use futures::{Stream, stream};
use rmcp::{
    model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, ServerJsonRpcMessage},
    transport::streamable_http_server::session::{
        ServerSseMessage, SessionId, SessionManager,
        local::{LocalSessionManager, LocalSessionManagerError as Error},
    },
};

/// Calls whose answer was written to its end, though the connection may have died unnoticed.
const KEPT_SENT: usize = 32;
/// Requests whose connection was lost first.
const KEPT_BROKEN: usize = 256;

/// One session's streams that have no reader, oldest first.
#[derive(Default)]
struct Ended {
    sent: VecDeque<u64>,
    broken: VecDeque<u64>,
    /// Sent, and not calls, so the client can simply ask again.
    repeatable: Vec<u64>,
}

impl Ended {
    fn take_surplus(&mut self) -> Vec<u64> {
        let mut surplus = std::mem::take(&mut self.repeatable);
        for (ids, kept) in [(&mut self.sent, KEPT_SENT), (&mut self.broken, KEPT_BROKEN)] {
            surplus.extend(ids.drain(..ids.len().saturating_sub(kept)));
        }
        surplus
    }
}

/// Files its stream as ended when it is dropped.
struct Reading {
    ended: Arc<Mutex<Ended>>,
    id: Option<u64>,
    is_call: bool,
    is_sent: bool,
}

impl Drop for Reading {
    fn drop(&mut self) {
        let mut ended = lock(&self.ended);
        match (self.is_sent, self.is_call) {
            (true, true) => ended.sent.extend(self.id),
            (true, false) => ended.repeatable.extend(self.id),
            (false, _) => ended.broken.extend(self.id),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
pub struct Sessions {
    local: LocalSessionManager,
    ended: Mutex<HashMap<SessionId, Arc<Mutex<Ended>>>>,
}

impl SessionManager for Sessions {
    type Error = Error;
    type Transport = <LocalSessionManager as SessionManager>::Transport;

    async fn create_session(&self) -> Result<(SessionId, Self::Transport), Error> {
        let (id, transport) = self.local.create_session().await?;
        lock(&self.ended).insert(id.clone(), Arc::default());
        Ok((id, transport))
    }

    async fn close_session(&self, id: &SessionId) -> Result<(), Error> {
        lock(&self.ended).remove(id);
        self.local.close_session(id).await
    }

    async fn create_stream(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + 'static, Error> {
        let session = self.local.sessions.read().await.get(id).cloned();
        let found = session.zip(lock(&self.ended).get(id).cloned());
        let (session, ended) = found.ok_or_else(|| Error::SessionNotFound(id.clone()))?;
        let surplus = lock(&ended).take_surplus();
        for stream in surplus {
            session.close_request_wise_channel(stream).await?;
        }

        let mut events = session.establish_request_wise_channel().await?;
        let mut reading = Reading {
            ended,
            id: events.http_request_id,
            is_call: matches!(&message, JsonRpcMessage::Request(request)
                if matches!(request.request, ClientRequest::CallToolRequest(_))),
            is_sent: false,
        };
        session.push_message(message, reading.id).await?;
        Ok(stream::poll_fn(move |context| {
            let (event, reading) = (events.inner.poll_recv(context), &mut reading);
            reading.is_sent |= matches!(event, Poll::Ready(None));
            event
        }))
    }

    async fn initialize_session(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<ServerJsonRpcMessage, Error> {
        self.local.initialize_session(id, message).await
    }

    async fn has_session(&self, id: &SessionId) -> Result<bool, Error> {
        self.local.has_session(id).await
    }

    fn is_session_gone(&self, error: &Error) -> bool {
        self.local.is_session_gone(error)
    }

    async fn accept_message(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<(), Error> {
        self.local.accept_message(id, message).await
    }

    async fn create_standalone_stream(
        &self,
        id: &SessionId,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + 'static, Error> {
        self.local.create_standalone_stream(id).await
    }

    async fn resume(
        &self,
        id: &SessionId,
        last_event_id: String,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + 'static, Error> {
        self.local.resume(id, last_event_id).await
    }
}
