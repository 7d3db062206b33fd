//! Chooses what to write next: a notice, then a request, then a `ping`.

use std::time::Duration;

use tokio::time::Instant;

use super::{Exchange, Ping, Sent};
use crate::{link::Outgoing, session::message};

const MAX_IN_FLIGHT: usize = 64;
/// Quick calls free a full window by themselves. After this long, a `ping` does.
const PING_WHEN_BLOCKED: Duration = Duration::from_millis(50);
/// A device can vanish with no event, so silence during a call is checked.
const PING_WHEN_SILENT: Duration = Duration::from_secs(5);

impl Exchange {
    /// The next message to write. It counts as sent from here on, even if the write fails.
    pub fn poll_transmit(&mut self, now: Instant) -> Option<Outgoing> {
        let message = (self.next_notice())
            .or_else(|| self.next_request(now))
            .or_else(|| self.next_ping(now))?;
        self.last_sent = now;
        Some(Outgoing {
            message,
            in_window: self.window.is_stated(),
            cuts: &[],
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
}
