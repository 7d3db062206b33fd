//! Chooses the next message, and frees what it held once it is sent.
//!
//! Output goes in rounds. A round is all that was ready at one moment, in this order: events,
//! progress, answers of pending calls, the latest request's answer, notices. So nothing starves,
//! and what a tool reported before it answered arrives before its answer.

use super::Session;
use super::era::Caller;
use super::pending::take_lowest;
use crate::ask::NonForms;
use crate::code;
use crate::device::{Cancel, Device, DropReason};
use crate::frame::PREFIX;
use crate::json::write::{Flow, Full, Position, Writer};
use crate::message::{self, Body, Response, failure};
use crate::reply::{Outcome, Reply};
use crate::ticket::State;
use crate::watch::{Notice, Subject};

/// What is left of the current round, beside the events.
#[derive(Clone, Copy, Default)]
pub struct Round {
    progress: u32,
    answers: u32,
    answer: bool,
    notices: bool,
    pub farewell: bool,
}

impl Round {
    /// Only the error that ends a link.
    pub const FAREWELL: Self = Self {
        progress: 0,
        answers: 0,
        answer: false,
        notices: false,
        farewell: true,
    };

    /// Leaves out a slot that has been freed.
    pub fn forget(&mut self, slot: usize) {
        self.progress &= !(1 << slot);
        self.answers &= !(1 << slot);
    }
}

#[derive(Clone, Copy)]
pub enum Source {
    Event,
    Progress {
        slot: u8,
        done: u32,
        total: u32,
    },
    Pending {
        slot: u8,
    },
    Answer,
    /// A listener's place, and what it is told.
    Notice(u8, Subject),
    Farewell,
}

/// The message that is being sent.
pub struct Outgoing<D: Device> {
    /// `None` between messages.
    pub source: Option<Source>,
    pub body: Body<D>,
    pub position: Position,
    /// The payload's length, or 0 until it has been measured.
    pub len: u16,
}

impl<D: Device> Outgoing<D> {
    pub const NONE: Self = Self {
        source: None,
        body: Body::Empty,
        position: Position::START,
        len: 0,
    };
}

impl<D: Device> Session<D> {
    /// Starts the next message that anyone awaits. Gives whether there is one.
    #[inline(never)]
    pub(super) fn next_message(&mut self, now: u32) -> bool {
        let mut is_new_round = false;
        loop {
            self.outgoing.source = self.next_of_round(now);
            let Some(source) = self.outgoing.source else {
                if is_new_round || self.closing.is_some() || !self.start_round() {
                    return false;
                }
                is_new_round = true;
                continue;
            };
            (self.outgoing.position, self.outgoing.len) = (Position::START, 0);
            if !(cfg!(feature = "stateless") && self.is_unwanted(source)) {
                return true;
            }
            self.finish_message();
            // Its slot or its buffer is free now, and a request may be waiting for that.
            self.hub.device.wake();
            if self.after.is_some() {
                return false;
            }
            is_new_round = false;
        }
    }

    /// Gives whether the new round has anything in it.
    fn start_round(&mut self) -> bool {
        let mut was_posted = false;
        self.mailbox.collect(self.link, |shared| {
            was_posted = true;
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
        });
        self.round.answer = self.answer.is_some();
        self.round.notices = self.watches.first().is_some_and(|watches| watches.is_due());
        was_posted || self.round.answer || self.round.notices
    }

    /// Sets the outgoing body too, for a source that has one.
    #[inline(always)]
    fn next_of_round(&mut self, now: u32) -> Option<Source> {
        if self.closing.is_some() {
            self.outgoing.body = Body::Error(match self.closing {
                Some(DropReason::Overrun) => failure!(
                    FRAME_TOO_LARGE,
                    "Writes overran the window; dropping the link"
                ),
                _ => failure!(PARSE_ERROR, "Half a frame, then silence; dropping the link"),
            });
            return core::mem::take(&mut self.round.farewell).then_some(Source::Farewell);
        }
        if !self.events.is_empty() {
            return Some(Source::Event);
        }
        if self.has_pending() && self.round.progress | self.round.answers != 0 {
            return Some(self.next_of_pending(now));
        }
        if core::mem::take(&mut self.round.answer) {
            self.outgoing.body = self.answer?;
            return Some(Source::Answer);
        }
        // A listener hears nothing before its acknowledgement.
        let is_due = self.round.notices && !matches!(self.answer, Some(Body::Listening(_)));
        let notice = self.watches.first_mut().filter(|_| is_due)?.next();
        notice.map(|(listener, subject)| Source::Notice(listener, subject))
    }

    #[inline(never)]
    fn next_of_pending(&mut self, now: u32) -> Source {
        if let Some(slot) = take_lowest(&mut self.round.progress) {
            let progress = self.mailbox.lock(|shared| {
                // This is the latest value, and sending it again would not be progress.
                shared.progressed &= !(1 << slot);
                Some(shared.tickets.get(slot)?.progress)
            });
            let (done, total) = progress.unwrap_or_default();
            return Source::Progress {
                slot: slot as u8,
                done,
                total,
            };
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
            body = self.park(slot, NonForms::of::<D>(questions), now);
        } else if cfg!(feature = "asking") && state != State::Answered {
            // Its questions are moot.
            self.taken.iter_mut().for_each(|reply| reply.recycle::<D>());
        }
        self.outgoing.body = body;
        Source::Pending { slot: slot as u8 }
    }

    /// Whether the 2026 revision leaves this message out: its request has been answered as
    /// input-required, or was cancelled by a host that expects nothing more.
    #[inline(never)]
    fn is_unwanted(&self, source: Source) -> bool {
        let (slot, is_answer) = match source {
            Source::Progress { slot, .. } => (slot.into(), false),
            Source::Pending { slot } => (slot.into(), true),
            Source::Answer => {
                let is_cancelled = matches!(self.outgoing.body, Body::Error(failure) if failure.code == code::CANCELLED);
                return is_cancelled && self.host.is_stateless() && self.caller.is_stateless();
            }
            _ => return false,
        };
        let is_cancelled = || self.ticket(slot, |ticket| ticket.cancelled) == Some(Cancel::Client);
        self.calls.get(slot).is_some_and(|call| {
            call.id.is_empty()
                || !is_answer && call.token.is_empty()
                || self.host.is_stateless() && call.caller.is_stateless() && is_cancelled()
        })
    }

    /// Writes the current message, or the part of it that `out` is for.
    #[inline(never)]
    pub(super) fn write_message(&self, out: &mut Writer) -> Flow {
        let (device, request) = (self.hub.device, PREFIX..PREFIX + self.long_id.end());
        device.inbox(self.link.index(), request, |payload| {
            self.write(out, payload)
        })
    }

    /// `payload` is the latest request, as far as its `id` if that was too long to copy.
    fn write(&self, out: &mut Writer, payload: &[u8]) -> Flow {
        let body = self.outgoing.body;
        let call = |slot: u8| self.calls.get(usize::from(slot)).ok_or(Full);
        let (id, reply, caller): (&[u8], _, _) = match (self.outgoing.source.ok_or(Full)?, body) {
            (Source::Answer, Body::Listening(listener)) if Notice::IS_COMPILED => {
                return self.write_notice(out, listener, Subject::Begun);
            }
            (Source::Answer, _) if self.long_id.is_some() => {
                (self.long_id.of(payload), Some(&self.reply), self.caller)
            }
            (Source::Answer, _) => (&self.id, Some(&self.reply), self.caller),
            (Source::Pending { slot }, _) if cfg!(feature = "pending") => {
                (&call(slot)?.id, self.taken.as_deref(), call(slot)?.caller)
            }
            (Source::Event, _) if cfg!(feature = "events") => {
                return self.events.front().ok_or(Full)?.write(out);
            }
            (Source::Progress { slot, done, total }, _) if cfg!(feature = "pending") => {
                return message::write_progress(out, &call(slot)?.token, done, total);
            }
            (Source::Notice(listener, subject), _) if Notice::IS_COMPILED => {
                return self.write_notice(out, listener, subject);
            }
            _ => (&[], None, Caller::default()),
        };
        let response = Response {
            id,
            body,
            records: reply.map(Reply::records).unwrap_or_default(),
            stateless: caller.is_stateless(),
        };
        response.write(out, self.hub)
    }

    fn write_notice(&self, out: &mut Writer, listener: u8, subject: Subject) -> Flow {
        let watches = &*self.watches.first().ok_or(Full)?.table;
        Notice {
            watches,
            listener,
            subject,
        }
        .write(out)
    }

    /// Frees what the current message held, whether or not it was sent whole.
    #[inline(never)]
    pub(super) fn finish_message(&mut self) {
        let Some(source) = self.outgoing.source.take() else {
            return;
        };
        match source {
            Source::Answer => {
                (self.answer, self.caller) = (None, Caller::default());
                self.after = self.reply.finish::<D>();
            }
            Source::Event if cfg!(feature = "events") => return self.events.pop(),
            Source::Pending { slot } if cfg!(feature = "pending") => {
                let mut reply = self.taken.take();
                match (self.outgoing.body, &mut reply) {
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
