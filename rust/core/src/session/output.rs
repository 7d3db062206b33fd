//! Chooses the next message and cuts it into fragments as the link has credit for them.
//!
//! Output goes in rounds. A round is all that was ready at one moment, in this order: events,
//! progress, answers of pending calls, the latest request's answer. So nothing starves, and what a
//! tool reported before it answered arrives before its answer.

use core::sync::atomic::Ordering::Relaxed;

use super::Session;
use super::pending::take_lowest;
use crate::device::{Device, DropReason};
use crate::frame::{self, PREFIX};
use crate::json::write::{Position, Writer};
use crate::message::{self, Body, Message, failure};
use crate::reply::{Outcome, Records, Reply};
use crate::ticket::State;

/// What is left of the current round, beside the events.
#[derive(Clone, Copy, Default)]
pub struct Round {
    progress: u32,
    answers: u32,
    answer: bool,
    farewell: bool,
}

impl Round {
    /// Only the error that ends a link.
    pub const FAREWELL: Self = Self {
        progress: 0,
        answers: 0,
        answer: false,
        farewell: true,
    };
}

#[derive(Clone, Copy)]
enum Source {
    Event,
    Progress { slot: u8, done: u32, total: u32 },
    Pending { slot: u8 },
    Answer,
    Farewell,
}

/// The message that is being sent.
pub struct Outgoing<D: Device> {
    source: Source,
    body: Body<D>,
    /// `None` until the first fragment has been sent.
    position: Option<Position>,
    /// The payload's length, once it has been measured.
    len: Option<u16>,
}

impl<D: Device> Session<D> {
    /// Fragments handed to the transport.
    pub(super) fn sent(&self) -> u32 {
        self.mailbox.sent.load(Relaxed)
    }

    /// Sends until [`Self::sent`] reaches `limit`. Gives whether a message, or the wait after one, ended.
    #[inline(always)]
    pub(super) fn transmit(&mut self, limit: u32, confirmed: u32) -> bool {
        let mut finished = false;
        loop {
            if self.outgoing.is_none() {
                let is_over = self.closing.is_some() && !self.round.farewell;
                if self.after.is_some() || is_over {
                    if self.sent() != confirmed {
                        return finished;
                    }
                    finished = true;
                    if let Some(after) = self.after.take() {
                        D::invoke(after);
                    }
                    if let Some(reason) = self.closing.filter(|_| is_over) {
                        self.drop_link(reason);
                        return finished;
                    }
                }
                if !self.next_message() {
                    return finished;
                }
            }
            if self.sent() == limit {
                return finished;
            }
            match self.send_fragment() {
                Ok(true) => {
                    self.finish_message();
                    finished = true;
                }
                Ok(false) => {}
                Err(nb::Error::WouldBlock) => return finished,
                Err(nb::Error::Other(())) => {
                    self.drop_link(DropReason::SendFailed);
                    return finished;
                }
            }
        }
    }

    /// Starts the round's next message, or a new round. Gives whether there is one.
    #[inline(never)]
    fn next_message(&mut self) -> bool {
        let Round {
            progress,
            answers,
            answer,
            farewell,
        } = self.round;
        if self.events.is_empty() && progress | answers == 0 && !(answer | farewell) {
            self.round.answer = self.answer.is_some();
            self.mailbox.collect(self.link, |shared| {
                if cfg!(feature = "events") {
                    self.events.clear();
                    core::mem::swap(&mut shared.events, &mut self.events);
                }
                self.round.progress = core::mem::take(&mut shared.progressed);
                self.round.answers = core::mem::take(&mut shared.answered);
            });
        }
        let mut body = Body::Fixed("");
        let source = if core::mem::take(&mut self.round.farewell) {
            body = Body::Error(match self.closing {
                Some(DropReason::Overrun) => failure!(
                    FRAME_TOO_LARGE,
                    "Writes overran the window; dropping the link"
                ),
                _ => failure!(PARSE_ERROR, "Half a frame, then silence; dropping the link"),
            });
            Source::Farewell
        } else if !self.events.is_empty() {
            Source::Event
        } else if self.has_pending() && self.round.progress | self.round.answers != 0 {
            self.next_of_pending(&mut body)
        } else if let Some(answer) = self
            .answer
            .filter(|_| core::mem::take(&mut self.round.answer))
        {
            body = answer;
            Source::Answer
        } else {
            return false;
        };
        self.outgoing = Some(Outgoing {
            source,
            body,
            position: None,
            len: None,
        });
        true
    }

    #[inline(never)]
    fn next_of_pending(&mut self, body: &mut Body<D>) -> Source {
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
        *body = Body::Error(failure!(
            TOOL_FAILED,
            "It did not stop when told to, and may still be running"
        ));
        self.taken = self.ticket(slot, |ticket| {
            let outcome = ticket
                .reply
                .as_ref()
                .filter(|_| ticket.state == State::Answered)?
                .outcome;
            *body = Body::of(ticket.def?, outcome, ticket.cancelled);
            ticket.reply.take()
        });
        Source::Pending { slot: slot as u8 }
    }

    /// Gives whether that was the message's last fragment.
    #[inline(never)]
    fn send_fragment(&mut self) -> nb::Result<bool, ()> {
        let (device, link) = (self.hub.device, self.link);
        let request = PREFIX..PREFIX + self.long_id.end();
        let mut next = Err(nb::Error::Other(()));
        device.send(link, &mut |buffer| {
            let (len, position) = device.inbox(link.index(), request.clone(), |payload| {
                self.write_fragment(buffer, payload)
            })?;
            next = Ok(position);
            Some(len)
        })?;
        let next = next?;
        self.mailbox
            .sent
            .store(self.sent().wrapping_add(1), Relaxed);
        if let Some(outgoing) = &mut self.outgoing {
            outgoing.position = next;
        }
        Ok(next.is_none())
    }

    /// Gives the fragment's length, and where the next begins unless this is the last.
    /// `payload` is the latest request, as far as its `id` if that was too long to copy.
    #[inline(always)]
    fn write_fragment(
        &mut self,
        buffer: &mut [u8],
        payload: &[u8],
    ) -> Option<(usize, Option<Position>)> {
        let size = buffer.len();
        loop {
            let outgoing = self.outgoing.as_ref()?;
            let message = self.message(outgoing, payload)?;
            let start = if outgoing.position.is_some() {
                0
            } else {
                PREFIX
            };
            let mut out = Writer::new(
                buffer.get_mut(start..)?,
                outgoing.position.unwrap_or_default(),
            );
            let next = message
                .write(&mut out, self.hub)
                .err()
                .map(|_| out.position);
            let len = size - out.room();
            if start == 0 {
                return Some((len, next));
            }
            // A message that fits one fragment is never measured.
            let total = match (next, outgoing.len) {
                (None, _) => len - PREFIX,
                (_, Some(total)) => total.into(),
                _ => Writer::measure(|out| message.write(out, self.hub)),
            };
            let outgoing = self.outgoing.as_mut()?;
            if let Some(prefix) = frame::prefix(total) {
                outgoing.len = Some(total as u16);
                *buffer.first_chunk_mut()? = prefix;
                return Some((len, next));
            }
            outgoing.body = Body::Error(message::TOO_LONG);
        }
    }

    #[inline(always)]
    fn message<'a>(&'a self, outgoing: &Outgoing<D>, payload: &'a [u8]) -> Option<Message<'a, D>> {
        let (id, records): (&[u8], _) = match outgoing.source {
            Source::Answer if self.long_id.is_some() => {
                (self.long_id.of(payload), self.reply.records())
            }
            Source::Answer => (&self.id, self.reply.records()),
            Source::Event if cfg!(feature = "events") => {
                return self.events.front().map(Message::Event);
            }
            Source::Progress { slot, done, total } if cfg!(feature = "pending") => {
                let token = &self.calls.get(usize::from(slot))?.token;
                return Some(Message::Progress { token, done, total });
            }
            Source::Pending { slot } if cfg!(feature = "pending") => {
                let records = self.taken.as_ref().map(Reply::records);
                (
                    &self.calls.get(usize::from(slot))?.id,
                    records.unwrap_or_default(),
                )
            }
            _ => (&[], Records::default()),
        };
        Some(Message::Response {
            id,
            body: outgoing.body,
            records,
        })
    }

    /// Frees what the current message held, whether or not it was sent whole.
    #[inline(never)]
    pub(super) fn finish_message(&mut self) {
        match self.outgoing.take().map(|outgoing| outgoing.source) {
            Some(Source::Answer) => {
                self.answer = None;
                self.reply.reset::<D>(Outcome::Done);
                self.after = self.reply.after.take();
            }
            Some(Source::Event) if cfg!(feature = "events") => self.events.pop(),
            Some(Source::Pending { slot }) if cfg!(feature = "pending") => {
                let mut reply = self.taken.take();
                if let Some(reply) = &mut reply {
                    reply.reset::<D>(Outcome::Done);
                    self.after = reply.after.take();
                }
                self.free_slot(slot.into(), reply);
            }
            _ => {}
        }
    }
}
