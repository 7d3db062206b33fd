//! Chooses the next message, and frees what it held once it is sent.
//!
//! Output goes in rounds. A round is all that was ready at one moment, in this order: events,
//! progress, answers of pending calls, the latest request's answer, notices. So nothing starves,
//! and what a tool reported before it answered arrives before its answer.

use super::Session;
use super::era::Caller;
use super::pending::take_lowest;
use crate::ask::NonForms;
use crate::device::{Cancel, Device};
use crate::json::write::Position;
use crate::message::{Body, failure};
use crate::reply::{Outcome, Reply};
use crate::ticket::State;
use crate::watch::Subject;

/// What is left of the current round, beside the events.
#[derive(Clone, Copy, Default)]
pub struct Round {
    progress: u32,
    answers: u32,
    answer: bool,
    notices: bool,
    pub farewell: bool,
    /// False once it is known to be over.
    is_open: bool,
}

impl Round {
    /// Only the error that ends a link.
    pub const FAREWELL: Self = Self {
        progress: 0,
        answers: 0,
        answer: false,
        notices: false,
        farewell: true,
        is_open: true,
    };

    /// Leaves out a slot that has been freed.
    pub fn forget(&mut self, slot: usize) {
        self.progress &= !(1 << slot);
        self.answers &= !(1 << slot);
    }
}

/// A message that is being sent.
pub enum Message<D: Device> {
    /// The first of the round's events.
    Event,
    Progress {
        slot: u8,
        done: u32,
        total: u32,
    },
    /// A pending call's answer or questions.
    Pending {
        slot: u8,
        body: Body<D>,
    },
    /// The session's `answer`.
    Answer,
    /// A listener's place, and what it is told.
    Notice(u8, Subject),
    /// Why the link is closing.
    Farewell,
}

impl<D: Device> Session<D> {
    /// A quick look, which spares [`Self::next_message`] when there is surely none.
    pub(super) fn may_have_output(&self) -> bool {
        self.answer.is_some()
            || self.round.is_open
            || self.mailbox.is_posted()
            || self.has_notices()
    }

    fn has_notices(&self) -> bool {
        self.watches.first().is_some_and(|watches| watches.is_due())
    }

    /// Starts the next message that anyone awaits. Gives whether there is one.
    #[inline(never)]
    pub(super) fn next_message(&mut self) -> bool {
        let mut is_new_round = false;
        loop {
            if !self.round.is_open {
                if is_new_round || self.closing.is_some() || !self.start_round() {
                    return false;
                }
                is_new_round = true;
            }
            self.choose();
            if self.outgoing.is_none() {
                self.round.is_open = false;
            } else if cfg!(feature = "stateless") && self.is_unwanted() {
                self.finish_message();
                // Its slot or its buffer is free now, and a request may be waiting for that.
                self.hub.device.wake();
                if self.after.is_some() {
                    return false;
                }
                is_new_round = false;
            } else {
                self.position = Position::default();
                return true;
            }
        }
    }

    /// Gives whether the new round has anything in it.
    fn start_round(&mut self) -> bool {
        let was_posted = self.mailbox.is_posted() && self.collect().is_some();
        self.round.answer = self.answer.is_some();
        self.round.notices = self.has_notices();
        self.round.is_open = was_posted || self.round.answer || self.round.notices;
        self.round.is_open
    }

    /// Takes into the round what other threads have posted.
    #[inline(never)]
    fn collect(&mut self) -> Option<()> {
        self.mailbox.collect(self.link, |shared| {
            if cfg!(feature = "events") {
                self.events.clear();
                core::mem::swap(&mut shared.events, &mut self.events);
            }
            self.round.progress = core::mem::take(&mut shared.progressed);
            self.round.answers = core::mem::take(&mut shared.answered);
            if let (Some(watches), Some(watched)) =
                (self.watches.first_mut(), shared.watched.first_mut())
            {
                watches.updated |= core::mem::take(&mut watched.updated);
            }
        })
    }

    /// Makes the round's next message the outgoing one, if it has another.
    #[inline(always)]
    fn choose(&mut self) {
        if self.closing.is_some() {
            self.outgoing = core::mem::take(&mut self.round.farewell).then_some(Message::Farewell);
        } else if !self.events.is_empty() {
            self.outgoing = Some(Message::Event);
        } else if self.has_pending() && self.round.progress | self.round.answers != 0 {
            self.choose_pending();
        } else if core::mem::take(&mut self.round.answer) && self.answer.is_some() {
            self.round.is_open = self.round.notices;
            self.outgoing = Some(Message::Answer);
        } else if let Some(watches) = self.watches.first_mut()
            && self.round.notices
            // A listener hears nothing before its acknowledgement.
            && !matches!(self.answer, Some(Body::Listening(_)))
        {
            let notice = watches.next();
            self.outgoing = notice.map(|(listener, subject)| Message::Notice(listener, subject));
        }
    }

    #[inline(never)]
    fn choose_pending(&mut self) {
        if let Some(slot) = take_lowest(&mut self.round.progress) {
            let progress = self.mailbox.lock(|shared| {
                // This is the latest value, and sending it again would not be progress.
                shared.progressed &= !(1 << slot);
                Some(shared.tickets.get(slot)?.progress)
            });
            let (done, total) = progress.unwrap_or_default();
            let slot = slot as u8;
            self.outgoing = Some(Message::Progress { slot, done, total });
            return;
        }
        let slot = take_lowest(&mut self.round.answers).unwrap_or(0);
        let stateless = self
            .calls
            .get(slot)
            .is_some_and(|call| call.caller.is_stateless());
        let mut body = Body::Error(failure!(
            TOOL_FAILED,
            "It did not stop when told to, and may still be running"
        ));
        let mut state = State::Abandoned;
        self.taken = self.ticket(slot, |ticket| {
            state = ticket.state;
            let outcome = match state {
                State::Answered => ticket.reply.as_ref()?.outcome,
                State::Stopped if cfg!(feature = "asking") => Outcome::Stopped,
                _ => return ticket.reply.take(),
            };
            body = Body::of(ticket.def?, outcome, ticket.cancelled, stateless);
            ticket.reply.take()
        });
        if cfg!(feature = "asking") && state == State::Open {
            let questions = self
                .taken
                .as_deref()
                .map(Reply::records)
                .unwrap_or_default();
            body = self.park(slot, NonForms::of::<D>(questions));
        } else if cfg!(feature = "asking") && state != State::Answered {
            // Its questions are moot.
            self.taken.iter_mut().for_each(|reply| reply.recycle::<D>());
        }
        let slot = slot as u8;
        self.outgoing = Some(Message::Pending { slot, body });
    }

    /// Whether the 2026 revision leaves this message out: its request has been answered as
    /// input-required, or was cancelled by a host that expects nothing more.
    #[inline(never)]
    fn is_unwanted(&self) -> bool {
        let (slot, is_answer) = match self.outgoing {
            Some(Message::Progress { slot, .. }) => (slot.into(), false),
            Some(Message::Pending { slot, .. }) => (slot.into(), true),
            _ => return false,
        };
        let is_cancelled = || self.ticket(slot, |ticket| ticket.cancelled) == Some(Cancel::Client);
        self.calls.get(slot).is_some_and(|call| {
            call.id.is_empty()
                || !is_answer && call.token.is_empty()
                || self.host.is_stateless() && call.caller.is_stateless() && is_cancelled()
        })
    }

    /// Frees what the current message held, whether or not it was sent whole.
    #[inline(never)]
    pub(super) fn finish_message(&mut self) {
        match self.outgoing.take() {
            Some(Message::Answer) => {
                (self.answer, self.caller) = (None, Caller::default());
                self.after = self.reply.finish::<D>();
            }
            Some(Message::Event) if cfg!(feature = "events") => return self.events.pop(),
            Some(Message::Pending { slot, body }) if cfg!(feature = "pending") => {
                let mut reply = self.taken.take();
                match (body, &mut reply) {
                    (Body::Questions(number), Some(questions)) if cfg!(feature = "asking") => {
                        questions.reset::<D>(Outcome::Done);
                        self.ticket(slot.into(), |ticket| {
                            ticket.set_holds_questions(false);
                            core::mem::replace(&mut ticket.reply, reply)
                        });
                        self.detach(number);
                    }
                    (_, answer) => {
                        self.after = answer.as_deref_mut().and_then(Reply::finish::<D>);
                        self.free_slot(slot.into(), reply);
                    }
                }
            }
            _ => return,
        }
        self.narrow_level();
    }
}
