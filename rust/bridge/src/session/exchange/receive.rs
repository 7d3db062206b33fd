//! Gives what a device said to whoever is waiting for it.

use serde_json::Value;
use tokio::time::Instant;

use super::{Exchange, Stop};
use crate::{
    link::Heard,
    session::{
        Failure, Progress,
        message::{self, Incoming},
    },
};

/// Answers to a device's own requests are dropped past this many unsent notices.
const MAX_NOTICES: usize = 8;

impl Exchange {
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
                (Err(_), Some(Stop::TimedOut)) => Err(sent.caller.timed_out()),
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
}
