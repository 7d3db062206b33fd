//! The deadlines of requests, and of the link itself.

use std::time::Duration;

use tokio::time::Instant;

use super::{Exchange, Sent, Stop, Waiting};
use crate::session::Failure;

const HALF_FRAME: Duration = Duration::from_secs(5);
/// How long a `ping` may go unanswered in silence, and behind other traffic.
const PING_SILENCE: Duration = Duration::from_secs(10);
const PING_LIMIT: Duration = Duration::from_secs(60);

impl Exchange {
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
                Stop::TimedOut => caller.timed_out(),
            };
            caller.finish(Err(failure));
        }
    }
}
