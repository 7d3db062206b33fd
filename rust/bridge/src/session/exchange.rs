//! The requests of one link, as a state machine with no I/O and no clock.
//!
//! A request is in `waiting` or in `sent`, and only ever moves from the first to the second. That
//! is why none is sent twice, and why we can tell "not run" from "unknown".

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

use super::{
    Failure, Progress,
    message::{self, Incoming},
    window::Window,
};
use crate::{
    link::{Heard, Outgoing},
    meta::Meta,
    rate::Rate,
};

const MAX_WAITING: usize = 1024;
const MAX_IN_FLIGHT: usize = 64;
/// Answers to a device's own requests are dropped past this many unsent notices.
const MAX_NOTICES: usize = 8;
/// Longer than the 2 s that our devices give a tool to stop.
const CANCEL_GRACE: Duration = Duration::from_secs(3);
const HALF_FRAME: Duration = Duration::from_secs(5);
/// Quick calls free a full window by themselves. After this long, a `ping` does.
const PING_WHEN_BLOCKED: Duration = Duration::from_millis(50);
/// A device can vanish with no event, so silence during a call is checked.
const PING_WHEN_SILENT: Duration = Duration::from_secs(5);
/// How long a `ping` may go unanswered in silence, and behind other traffic.
const PING_SILENCE: Duration = Duration::from_secs(10);
const PING_LIMIT: Duration = Duration::from_secs(60);

/// Whoever is waiting for a request.
pub struct Caller {
    pub reply: oneshot::Sender<Result<Value, Failure>>,
    pub progress: Option<mpsc::Sender<Progress>>,
    pub cancel: CancellationToken,
    pub timeout: Duration,
}

impl Caller {
    fn finish(self, outcome: Result<Value, Failure>) {
        let _ = self.reply.send(outcome);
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
    fn is_pipelined(&self) -> bool {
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

    /// The next message to write. It counts as sent from here on, even if the write fails.
    pub fn poll_transmit(&mut self, now: Instant) -> Option<Outgoing> {
        let message = (self.next_notice())
            .or_else(|| self.next_request(now))
            .or_else(|| self.next_ping(now))?;
        self.last_sent = now;
        Some(Outgoing {
            message,
            in_window: self.window.is_stated(),
        })
    }

    fn admits_notice(&self, notice: &[u8]) -> bool {
        // With no `ping` to confirm them, notices must not wait for room.
        !self.is_pipelined() || self.window.admits_notice(notice)
    }

    fn next_notice(&mut self) -> Option<Vec<u8>> {
        if !self.admits_notice(self.notices.front()?) {
            return None;
        }
        let notice = self.notices.pop_front()?;
        self.window.send(&notice);
        Some(notice)
    }

    fn next_request(&mut self, now: Instant) -> Option<Vec<u8>> {
        // A caller may have been cancelled, and not yet have run to tell us.
        while self.waiting.front()?.caller.cancel.is_cancelled() {
            self.cancel(self.waiting[0].id, now);
        }
        let has_room = match self.is_pipelined() {
            true => {
                self.sent.len() < MAX_IN_FLIGHT
                    && self.window.admits_request(&self.waiting[0].message)
            }
            false => self.sent.is_empty(),
        };
        if !has_room || !self.notices.is_empty() {
            return None;
        }
        let waiting = self.waiting.pop_front()?;
        let sent = Sent {
            end: self.window.send(&waiting.message),
            deadline: now + waiting.caller.timeout,
            caller: waiting.caller,
            progress: f64::NEG_INFINITY,
            stopping: None,
        };
        self.sent.insert(waiting.id, sent);
        Some(waiting.message)
    }

    fn next_ping(&mut self, now: Instant) -> Option<Vec<u8>> {
        self.ping_due().filter(|due| *due <= now)?;
        let id = self.take_id();
        let message = message::ping(id);
        let end = self.window.send(&message);
        self.ping = Some(Ping { id, end, at: now });
        Some(message)
    }

    /// When `poll_transmit` will have a `ping` to send, if nothing else happens.
    pub fn ping_due(&self) -> Option<Instant> {
        if self.ping.is_some() || !self.is_pipelined() {
            return None;
        }
        let blocked =
            (self.waiting.front()).is_some_and(|w| !self.window.admits_request(&w.message));
        let replies_will_confirm = (self.sent.values()).any(|s| !self.window.is_confirmed(s.end));
        if !self.notices.is_empty() || (blocked && !replies_will_confirm) {
            Some(self.last_sent)
        } else if blocked {
            Some(self.last_sent + PING_WHEN_BLOCKED)
        } else {
            (!self.sent.is_empty()).then(|| self.last_heard.max(self.last_sent) + PING_WHEN_SILENT)
        }
    }

    /// Takes what the link heard, and hands notifications to `notified`. An error ends the link.
    pub fn handle(
        &mut self,
        heard: Heard,
        now: Instant,
        notified: &mut impl FnMut(&str, Value),
    ) -> Result<(), String> {
        self.last_heard = now;
        self.mid_frame = heard == Heard::Part;
        let Heard::Message(frame) = heard else {
            return Ok(());
        };
        for incoming in message::parse(&frame)? {
            match incoming {
                Incoming::Reply(id, outcome) => self.handle_reply(id, outcome),
                Incoming::Progress(id, progress) => self.handle_progress(id, progress, now),
                Incoming::Notification { method, params } => notified(&method, params),
                Incoming::Request { id, method } => {
                    let answer = message::answer(&id, &method);
                    if self.notices.len() < MAX_NOTICES && answer.len() <= self.window.max_message()
                    {
                        self.notices.push_back(answer);
                    }
                }
                Incoming::Stray => {}
            }
        }
        Ok(())
    }

    /// Ids are never used again, so a doubled or late reply finds nobody.
    fn handle_reply(&mut self, id: u64, outcome: Result<Value, Failure>) {
        if let Some(ping) = self.ping.take_if(|ping| ping.id == id) {
            self.window.confirm(ping.end);
        } else if let Some(sent) = self.sent.remove(&id) {
            self.window.confirm(sent.end);
            let outcome = match (outcome, sent.stopping) {
                (Err(_), Some(Stop::TimedOut)) => Err(timed_out(&sent.caller)),
                (outcome, _) => outcome,
            };
            sent.caller.finish(outcome);
        }
    }

    fn handle_progress(&mut self, id: u64, progress: Progress, now: Instant) {
        // MCP has progress rise with each notification.
        if let Some(sent) = self.sent.get_mut(&id)
            && let Some(listener) = &sent.caller.progress
            && sent.stopping.is_none()
            && progress.progress > sent.progress
        {
            sent.progress = progress.progress;
            sent.deadline = now + sent.caller.timeout;
            if self.progress_rate.admits(now) {
                let _ = listener.try_send(progress);
            }
        }
    }

    /// When the link counts as dead, and why.
    fn link_deadline(&self) -> Option<(Instant, &'static str)> {
        let half_frame = (self.mid_frame).then(|| {
            (
                self.last_heard + HALF_FRAME,
                "the device stopped in the middle of a frame",
            )
        });
        let ping = self.ping.as_ref().map(|ping| {
            let silent = ping.at.max(self.last_heard) + PING_SILENCE;
            (
                silent.min(ping.at + PING_LIMIT),
                "the device stopped answering",
            )
        });
        half_frame.into_iter().chain(ping).min()
    }

    /// When to call `handle_timeout`. An idle link has no timer.
    pub fn poll_timeout(&self) -> Option<Instant> {
        (self.sent.values().map(|sent| sent.deadline))
            .chain(self.waiting.front().map(|waiting| waiting.deadline))
            .chain(self.link_deadline().map(|(deadline, _)| deadline))
            .min()
    }

    /// An error ends the link.
    pub fn handle_timeout(&mut self, now: Instant) -> Result<(), String> {
        if let Some((_, why)) = self.link_deadline().filter(|(at, _)| *at <= now) {
            return Err(why.into());
        }
        while self.waiting.front().is_some_and(|w| w.deadline <= now)
            && let Some(Waiting { caller, .. }) = self.waiting.pop_front()
        {
            let waited = humantime::format_duration(caller.timeout);
            caller.refuse(format!("the device was busy for {waited}"));
        }
        let overdue = self.sent.iter().filter(|(_, sent)| sent.deadline <= now);
        for (id, stopping) in overdue
            .map(|(id, sent)| (*id, sent.stopping))
            .collect::<Vec<_>>()
        {
            match stopping {
                None => self.stop(id, Stop::TimedOut, now),
                Some(why) => self.abandon(id, why),
            }
        }
        Ok(())
    }

    /// The protocol lets a device stay silent about a cancelled call.
    fn abandon(&mut self, id: u64, why: Stop) {
        if let Some(Sent { caller, .. }) = self.sent.remove(&id) {
            let failure = match why {
                Stop::Asked => {
                    Failure::Unanswered("the device did not confirm the cancellation".into())
                }
                Stop::TimedOut => timed_out(&caller),
            };
            caller.finish(Err(failure));
        }
    }
}

fn timed_out(caller: &Caller) -> Failure {
    let waited = humantime::format_duration(caller.timeout);
    Failure::Unanswered(format!(
        "the device gave no answer in {waited}, and was told to stop"
    ))
}
