//! Gives what a device said to whoever is waiting for it.

use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Exchange, Stop};
use crate::{
    conversation::Abilities,
    link::Heard,
    session::{
        Failure, Progress, Question,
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
        if let Heard::Withheld(id, why) = heard {
            if let Some(sent) = self.sent.remove(&id) {
                sent.caller.refuse(why);
            }
            return Ok(());
        }
        self.last_heard = now;
        self.mid_frame = heard == Heard::Part;
        if let Heard::Lost(ids) = &heard {
            ids.iter().for_each(|id| self.handle_loss(*id));
        }
        let Heard::Message(frame) = heard else {
            return Ok(());
        };
        for incoming in message::parse(&frame)? {
            match incoming {
                Incoming::Reply(id, outcome) => self.handle_reply(id, outcome),
                Incoming::Progress(id, progress) => self.handle_progress(id, progress, now),
                Incoming::Notification { method, params } => notified(&method, params),
                Incoming::Request { id, method, params } => {
                    self.handle_request(id, &method, params, now)
                }
                Incoming::Stray => {}
            }
        }
        Ok(())
    }

    fn handle_request(&mut self, id: Value, method: &str, params: Value, now: Instant) {
        let answer = message::answer(&id, method);
        let request = json!({"method": method, "params": params});
        let is_passed_on =
            Abilities::needed_by(method).is_some() && self.pass_on(Question { id, request }, now);
        if !is_passed_on
            && self.notices.len() < MAX_NOTICES
            && answer.len() <= self.window.max_message()
        {
            self.notices.push_back(answer);
        }
    }

    /// Such a question does not name its call. If it could be any of several, it goes to none:
    /// one client must not consent to another's action.
    fn pass_on(&mut self, question: Question, now: Instant) -> bool {
        let mut calls = (self.sent.values_mut()).filter(|sent| sent.caller.questions.is_some());
        let (Some(sent), None) = (calls.next(), calls.next()) else {
            return false;
        };
        let listener = sent
            .caller
            .questions
            .as_ref()
            .filter(|_| sent.stopping.is_none());
        let is_taken = listener.is_some_and(|listener| listener.try_send(question).is_ok());
        if is_taken {
            sent.deadline = now + sent.caller.timeout;
        }
        is_taken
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

    /// Unlike a reply, a loss confirms nothing: earlier requests may still be in the window.
    fn handle_loss(&mut self, id: u64) {
        self.ping.take_if(|ping| ping.id == id);
        if let Some(sent) = self.sent.remove(&id) {
            let why = "the request or its reply was damaged on the line";
            sent.caller.finish(Err(Failure::Unanswered(why.into())));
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
