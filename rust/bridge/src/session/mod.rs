//! Requests and replies on one link.

mod driver;
mod exchange;
mod failure;
pub(crate) mod message;
mod window;

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{
    sync::{Notify, mpsc, oneshot},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

use self::exchange::{Caller, Exchange};
pub use self::failure::{Failure, Outcome};
use crate::{link::Link, meta::Meta};

/// Progress that a caller has not read is dropped past this many reports.
const PROGRESS_BACKLOG: usize = 64;

/// How far a call has come.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Progress {
    /// Rises with each report.
    pub progress: f64,
    /// What `progress` will reach, if known.
    pub total: Option<f64>,
    /// The device's words, cleaned.
    pub message: Option<String>,
}

/// A request that a device makes of the client during a call. Its text is not clean.
#[derive(Debug)]
pub struct Question {
    /// For [`Call::answer`].
    pub id: Value,
    /// Its `method` and `params`.
    pub request: Value,
}

/// What to ask of a device.
#[derive(Debug)]
pub struct Request {
    /// The JSON-RPC method.
    pub method: &'static str,
    /// An object, or null for none.
    pub params: Value,
    /// How long to wait to send it, and then for a reply or the next progress.
    pub timeout: Duration,
    /// Whether to ask for progress.
    pub progress: bool,
    /// Whether the device may send a [`Question`] about it.
    pub questions: bool,
    /// Withdraws the request, or asks the device to stop it.
    pub cancel: CancellationToken,
}

impl Request {
    /// With no progress and no way to cancel but dropping the call.
    pub fn new(method: &'static str, params: Value, timeout: Duration) -> Self {
        Self {
            method,
            params,
            timeout,
            progress: false,
            questions: false,
            cancel: CancellationToken::new(),
        }
    }
}

/// What happened to a call.
#[derive(Debug)]
pub enum Update {
    /// It is still running.
    Progress(Progress),
    /// It waits for [`Call::answer`].
    Question(Question),
    /// The last update.
    Done(Result<Value, Failure>),
}

/// A handle on one link. Once the link is gone, every request fails as not sent.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    exchange: Mutex<Exchange>,
    /// There may be something to write.
    writable: Notify,
    /// A deadline may have moved.
    rearm: Notify,
    lost: CancellationToken,
}

impl Session {
    /// A session, and the future that moves its messages. That ends with the reason why the link
    /// was lost, and hands each notification's method and parameters to `notified`.
    pub fn open(
        link: Link,
        notified: impl FnMut(&str, Value) + Send,
    ) -> (Self, impl Future<Output = String> + Send) {
        // A reply left over from another process's link must match nothing of ours. The range
        // leaves a billion ids that fit a device's 32-bit integer.
        let first_id = fastrand::u64(..1_000_000_000);
        let session = Self(Arc::new(Shared {
            exchange: Mutex::new(Exchange::new(first_id, link.lossy, Instant::now())),
            writable: Notify::new(),
            rearm: Notify::new(),
            lost: CancellationToken::new(),
        }));
        (session.clone(), driver::drive(session, link, notified))
    }

    fn exchange(&self) -> MutexGuard<'_, Exchange> {
        self.0
            .exchange
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Exchange, Instant) -> T) -> T {
        let result = change(&mut self.exchange(), Instant::now());
        self.0.writable.notify_one();
        self.0.rearm.notify_one();
        result
    }

    /// Adopts the device's limits.
    pub fn configure(&self, meta: &Meta) {
        self.change(|exchange, _| exchange.configure(meta));
    }

    /// Whether several requests may be in flight.
    pub fn is_pipelined(&self) -> bool {
        self.exchange().is_pipelined()
    }

    /// Sends a notification that has no parameters.
    pub fn notify(&self, method: &str) {
        self.change(|exchange, _| exchange.notify(method));
    }

    /// Cancels every call, after which the link ends.
    pub fn wind_down(&self) {
        self.change(|exchange, now| exchange.wind_down(driver::SHUT_DOWN, now));
    }

    /// Whether the link has ended, or is being ended.
    pub fn is_lost(&self) -> bool {
        self.exchange().is_closed()
    }

    /// Waits until the link has ended.
    pub async fn lost(&self) {
        self.0.lost.cancelled().await;
    }

    /// As [`Self::start`], for a request whose reply nobody needs.
    pub fn start_unheeded(&self, request: Request) {
        self.start(request).cancel = None;
    }

    /// Queues `request` behind those started before it.
    pub fn start(&self, request: Request) -> Call {
        let (reply, replied) = oneshot::channel();
        let (progress, progressed) = mpsc::channel(PROGRESS_BACKLOG);
        let (questions, asked) = mpsc::channel(1);
        let caller = Caller {
            reply,
            progress: request.progress.then_some(progress),
            questions: request.questions.then_some(questions),
            cancel: request.cancel.clone(),
            timeout: request.timeout,
        };
        Call {
            id: self.change(|exchange, now| {
                exchange.submit(request.method, request.params, caller, now)
            }),
            session: self.clone(),
            replied,
            progressed,
            asked,
            cancel: Some(request.cancel),
        }
    }
}

/// A request under way. Dropping it cancels it.
pub struct Call {
    id: u64,
    session: Session,
    replied: oneshot::Receiver<Result<Value, Failure>>,
    progressed: mpsc::Receiver<Progress>,
    asked: mpsc::Receiver<Question>,
    /// `None` once there is nothing left to cancel.
    cancel: Option<CancellationToken>,
}

impl Call {
    /// The next update, until [`Update::Done`]. After a cancellation, that tells how the call
    /// ended. Dropping this future loses nothing.
    pub async fn next(&mut self) -> Update {
        loop {
            tokio::select! {
                biased;
                Some(()) = async { self.cancel.as_ref()?.cancelled().await; Some(()) } => self.stop(),
                Some(progress) = self.progressed.recv() => return Update::Progress(progress),
                reply = &mut self.replied => {
                    self.cancel = None;
                    let lost = || Err(Failure::Unanswered(driver::SHUT_DOWN.into()));
                    return Update::Done(reply.unwrap_or_else(|_| lost()));
                }
                Some(question) = self.asked.recv() => return Update::Question(question),
            }
        }
    }

    /// Gives the device the `result` of its question `id`.
    pub fn answer(&self, id: &Value, result: Value) -> Result<(), Failure> {
        let response = message::response(id, result);
        (self.session).change(|exchange, now| exchange.respond(self.id, response, now))
    }

    /// Lets `token` cancel it, in place of its request's.
    pub fn cancel_by(&mut self, token: CancellationToken) {
        self.cancel = self.cancel.take().and(Some(token));
    }

    /// Waits for the end, passing over progress.
    pub async fn finish(mut self) -> Result<Value, Failure> {
        loop {
            if let Update::Done(outcome) = self.next().await {
                return outcome;
            }
        }
    }

    /// Cancels it, and tells whether that was before any of it was sent.
    pub fn abandon_unsent(mut self) -> bool {
        self.stop();
        matches!(self.replied.try_recv(), Ok(Err(failure)) if failure.is_unsent())
    }

    fn stop(&mut self) {
        if self.cancel.take().is_some() {
            self.session
                .change(|exchange, now| exchange.cancel(self.id, now));
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.stop();
    }
}
