//! The requests of one link, as a state machine with no I/O and no clock.
//!
//! A request is in `waiting` or in `sent`, and only ever moves from the first to the second. That
//! is why none is sent twice, and why we can tell "not run" from "unknown".

mod receive;
mod timers;
mod transmit;

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use serde_json::Value;
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

use super::{Failure, Progress, Question, message, window::Window};
use crate::{meta::Meta, rate::Rate};

const MAX_WAITING: usize = 1024;
/// Longer than the 2 s that our devices give a tool to stop.
const CANCEL_GRACE: Duration = Duration::from_secs(3);

/// Whoever is waiting for a request.
pub struct Caller {
    pub reply: oneshot::Sender<Result<Value, Failure>>,
    pub progress: Option<mpsc::Sender<Progress>>,
    pub questions: Option<mpsc::Sender<Question>>,
    pub cancel: CancellationToken,
    pub timeout: Duration,
}

impl Caller {
    fn finish(self, outcome: Result<Value, Failure>) {
        let _ = self.reply.send(outcome);
    }

    fn timed_out(&self) -> Failure {
        let waited = humantime::format_duration(self.timeout);
        Failure::Unanswered(format!(
            "the device gave no answer in {waited}, and was told to stop"
        ))
    }

    fn refuse(self, why: impl Into<String>) {
        self.finish(Err(Failure::NotSent(why.into())));
    }
}

struct Waiting {
    id: u64,
    message: Vec<u8>,
    caller: Caller,
    deadline: Instant,
}

struct Sent {
    end: u64,
    caller: Caller,
    deadline: Instant,
    progress: f64,
    stopping: Option<Stop>,
}

#[derive(Clone, Copy)]
enum Stop {
    Asked,
    TimedOut,
}

struct Ping {
    id: u64,
    end: u64,
    at: Instant,
}

pub struct Exchange {
    next_id: u64,
    window: Window,
    lossy: bool,
    waiting: VecDeque<Waiting>,
    /// Messages that get no reply, cancellations above all. They overtake `waiting`.
    notices: VecDeque<Vec<u8>>,
    sent: BTreeMap<u64, Sent>,
    ping: Option<Ping>,
    last_sent: Instant,
    last_heard: Instant,
    mid_frame: bool,
    progress_rate: Rate,
    closed: Option<String>,
}

impl Exchange {
    pub fn new(first_id: u64, lossy: bool, now: Instant) -> Self {
        Self {
            next_id: first_id,
            window: Window::default(),
            lossy,
            waiting: VecDeque::new(),
            notices: VecDeque::new(),
            sent: BTreeMap::new(),
            ping: None,
            last_sent: now,
            last_heard: now,
            mid_frame: false,
            progress_rate: Rate::default(),
            closed: None,
        }
    }

    pub fn configure(&mut self, meta: &Meta) {
        self.window.configure(meta);
    }

    /// On a lossy link, the head of one reply and the tail of the next could pass for a frame.
    pub fn is_pipelined(&self) -> bool {
        self.window.is_stated() && !self.lossy
    }

    fn take_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    pub fn submit(&mut self, method: &str, mut params: Value, caller: Caller, now: Instant) -> u64 {
        let id = self.take_id();
        if caller.progress.is_some() {
            params["_meta"]["progressToken"] = id.into();
        }
        let message = message::encode(Some(id), method, &params);
        let (size, max) = (message.len(), self.window.max_message());
        if let Some(why) = &self.closed {
            caller.refuse(why);
        } else if size > max {
            caller.finish(Err(Failure::TooLarge { size, max }));
        } else if self.waiting.len() >= MAX_WAITING {
            caller.refuse(format!(
                "{MAX_WAITING} requests are already waiting for the device"
            ));
        } else {
            let deadline = now + caller.timeout;
            self.waiting.push_back(Waiting {
                id,
                message,
                caller,
                deadline,
            });
        }
        id
    }

    pub fn notify(&mut self, method: &str) {
        self.notices
            .push_back(message::encode(None, method, &Value::Null));
    }

    /// Sends the response to a question of the call `id`, unless that has ended or is ending.
    pub fn respond(&mut self, id: u64, response: Vec<u8>, now: Instant) -> Result<(), Failure> {
        let (size, max) = (response.len(), self.window.max_message());
        if size > max {
            return Err(Failure::TooLarge { size, max });
        }
        if let Some(sent) = self
            .sent
            .get_mut(&id)
            .filter(|sent| sent.stopping.is_none())
        {
            sent.deadline = now + sent.caller.timeout;
            self.notices.push_back(response);
        }
        Ok(())
    }

    pub fn cancel(&mut self, id: u64, now: Instant) {
        if self.sent.contains_key(&id) {
            self.stop(id, Stop::Asked, now);
        } else if let Ok(index) = self.waiting.binary_search_by_key(&id, |waiting| waiting.id)
            && let Some(waiting) = self.waiting.remove(index)
        {
            waiting.caller.refuse("it was cancelled before it was sent");
        }
    }

    fn stop(&mut self, id: u64, why: Stop, now: Instant) {
        if let Some(sent) = self
            .sent
            .get_mut(&id)
            .filter(|sent| sent.stopping.is_none())
        {
            sent.stopping = Some(why);
            sent.deadline = now + CANCEL_GRACE;
            self.notices.push_back(message::cancellation(id));
        }
    }

    /// Takes no more requests, and asks the device to stop those that it has.
    pub fn wind_down(&mut self, why: &str, now: Instant) {
        self.refuse_all(why);
        for id in self.sent.keys().copied().collect::<Vec<_>>() {
            self.stop(id, Stop::Asked, now);
        }
    }

    pub fn is_closed(&self) -> bool {
        self.closed.is_some()
    }

    pub fn is_finished(&self) -> bool {
        self.closed.is_some() && self.sent.is_empty()
    }

    /// The link is gone: every request fails.
    pub fn close(&mut self, why: &str) {
        self.refuse_all(why);
        for sent in std::mem::take(&mut self.sent).into_values() {
            sent.caller.finish(Err(Failure::Unanswered(why.into())));
        }
    }

    fn refuse_all(&mut self, why: &str) {
        self.closed.get_or_insert_with(|| why.into());
        for waiting in self.waiting.drain(..) {
            waiting.caller.refuse(why);
        }
    }
}
