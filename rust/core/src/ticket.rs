//! The shared half of a pending call, and the calls by which any thread completes it.
//!
//! A ticket owns the buffer for its answer, so no flood of events can take that room. Whoever
//! answers takes the buffer out under the lock, writes without the lock, and puts it back.

use crate::Error;
use crate::ask::Abilities;
use crate::call::{Call, Status};
use crate::device::{Cancel, Device};
use crate::handle::{Link, Request};
use crate::hub::Hub;
use crate::mailbox::Shared;
use crate::reply::{Outcome, Reply};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// Nobody waits for it.
    Idle,
    /// The tool is at work.
    Open,
    /// The answer is written, and not yet sent.
    Answered,
    /// The tool ignored its cancellation, and the client is to be told.
    Abandoned,
    /// The tool stopped while its buffer held questions.
    Stopped,
}

/// One pending slot.
pub struct Ticket<D: Device> {
    pub(crate) request: Request,
    pub(crate) def: Option<&'static D::Def>,
    pub(crate) state: State,
    pub(crate) cancelled: Option<Cancel>,
    /// Whether the client sent a progress token.
    pub(crate) wants_progress: bool,
    pub(crate) has_progress: bool,
    pub(crate) progress: (u32, u32),
    /// `None` while a thread is writing or sending it.
    pub(crate) reply: Option<&'static mut Reply>,
    pub(crate) asking: [Asking; cfg!(feature = "asking") as usize],
}

/// What a call that asks the client keeps between its handler and its resume hook.
#[derive(Clone, Copy, Default)]
pub(crate) struct Asking {
    pub abilities: Abilities,
    /// Whether the buffer holds questions that have not all been sent. The call stays open.
    pub is_queued: bool,
    /// The author's own.
    pub context: usize,
}

impl<D: Device> Ticket<D> {
    /// A free slot, with the buffer for its answers.
    pub fn new(reply: &'static mut Reply) -> Self {
        Self {
            request: Request::NONE,
            def: None,
            state: State::Idle,
            cancelled: None,
            wants_progress: false,
            has_progress: false,
            progress: (0, 0),
            reply: Some(reply),
            asking: Default::default(),
        }
    }

    pub(crate) fn holds_questions(&self) -> bool {
        self.asking.first().is_some_and(|asking| asking.is_queued)
    }

    pub(crate) fn set_holds_questions(&mut self, holds: bool) {
        self.asking
            .iter_mut()
            .for_each(|asking| asking.is_queued = holds);
    }

    pub(crate) fn is_free(&self) -> bool {
        self.state == State::Idle && self.reply.is_some()
    }
}

impl<D: Device> Shared<D> {
    /// The ticket of a call that is still to be answered, on a link that is still there.
    fn open_ticket(&mut self, request: Request) -> Option<&mut Ticket<D>> {
        let ticket = self.tickets.get_mut(request.slot())?;
        let is_open = ticket.request == request && ticket.state == State::Open;
        (is_open && self.open == self.served).then_some(ticket)
    }
}

impl<D: Device> Hub<D> {
    fn lock_for<R>(
        &self,
        request: Request,
        with: impl FnOnce(&mut Shared<D>) -> Option<R>,
    ) -> Option<R> {
        let mailbox = self.mailboxes.get(request.link_index())?;
        mailbox.lock(|shared| {
            mailbox.post();
            with(shared)
        })
    }

    /// Answers a pending call with what `write` gives it. After [`Error::TooLarge`], or if `write`
    /// returns [`Status::Pending`], the call is still pending.
    pub fn respond(
        &self,
        request: Request,
        write: &mut dyn FnMut(&mut Call<D>) -> Status,
    ) -> Result<(), Error> {
        self.answer(request, &mut [], &mut |call| {
            let status = write(call);
            match (call.reply.outcome, status) {
                (Outcome::Overflow, _) => return Err(Error::TooLarge),
                (outcome, Status::Pending) if outcome != Outcome::Asking => {
                    return Err(Error::Invalid);
                }
                _ => call.reply.settle::<D>(call.def, status),
            }
            Ok(())
        })
    }

    /// Answers a call that was cancelled, and has stopped.
    pub fn stop(&self, request: Request) -> Result<(), Error> {
        let overtake = |shared: &mut Shared<D>| {
            shared
                .open_ticket(request)
                .filter(|ticket| ticket.holds_questions())?
                .state = State::Stopped;
            shared.answered |= 1 << request.slot();
            Some(())
        };
        if cfg!(feature = "asking") && self.lock_for(request, overtake).is_some() {
            self.device.wake();
            return Ok(());
        }
        self.respond(request, &mut |_| Status::Cancelled)
    }

    /// Runs a blocking call's handler on this thread, unless the call was cancelled meanwhile.
    pub fn run_deferred(&self, request: Request, arguments: &mut [u8]) {
        let _ = self.answer(request, arguments, &mut |call| {
            let status = match self.cancelled(request) {
                Some(_) => Status::Cancelled,
                None => self.device.run(call),
            };
            call.reply.settle::<D>(call.def, status);
            Ok(())
        });
    }

    fn answer(
        &self,
        request: Request,
        arguments: &mut [u8],
        write: &mut dyn FnMut(&mut Call<D>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let claim = self.lock_for(request, |shared| {
            let link: Link = shared.open;
            let ticket = shared.open_ticket(request)?;
            let abilities = ticket.asking.first().copied().unwrap_or_default().abilities;
            let reply = if ticket.holds_questions() {
                None
            } else {
                ticket.reply.take()
            };
            Some((link, ticket.def?, abilities, reply))
        });
        let (link, def, abilities, mut held) = claim.ok_or(Error::Stale)?;
        let reply = held.as_mut().ok_or(Error::Busy)?;
        let written = write(&mut Call::new(
            def, link, request, arguments, reply, abilities,
        ));
        if written.is_ok() {
            self.lock_for(request, |shared| {
                let ticket = shared.open_ticket(request)?;
                if cfg!(feature = "asking") && held.as_ref()?.outcome == Outcome::Asking {
                    ticket.set_holds_questions(true);
                } else {
                    ticket.state = State::Answered;
                }
                ticket.reply = held.take();
                shared.answered |= 1 << request.slot();
                Some(())
            });
        }
        let result = match &mut held {
            None => Ok(()),
            Some(reply) => {
                match written {
                    Ok(()) => reply.discard::<D>(),
                    // A hook for after the reply belongs to an answer, and this was none.
                    Err(_) => {
                        reply.after = None;
                        reply.reset::<D>(Outcome::Done);
                    }
                }
                self.lock_for(request, |shared| {
                    shared.tickets.get_mut(request.slot())?.reply = held;
                    Some(())
                });
                written.and(Err(Error::Stale))
            }
        };
        self.device.wake();
        result
    }

    /// Reports how far a pending call has come. Only the latest value waits for the link, and one
    /// that is no further than the last is left out, as MCP asks.
    pub fn progress(&self, request: Request, done: u32, total: u32) -> Result<(), Error> {
        let to_send = self.lock_for(request, |shared| {
            let ticket = shared.open_ticket(request)?;
            if ticket.has_progress && done <= ticket.progress.0 {
                return Some(false);
            }
            (ticket.has_progress, ticket.progress) = (true, (done, total));
            let wanted = ticket.wants_progress;
            shared.progressed |= u32::from(wanted) << request.slot();
            Some(wanted)
        });
        if to_send.ok_or(Error::Stale)? {
            self.device.wake();
        }
        Ok(())
    }

    /// Why a call should stop, or `None` while its answer is wanted.
    pub fn cancelled(&self, request: Request) -> Option<Cancel> {
        self.lock_for(request, |shared| {
            Some(shared.open_ticket(request)?.cancelled)
        })
        .unwrap_or(Some(Cancel::LinkLost))
    }

    /// Gives a call's context, after replacing it with `new` if there is one. It outlasts the
    /// link, for the cancel hook's sake.
    pub fn context(&self, request: Request, new: Option<usize>) -> Option<usize> {
        self.lock_for(request, |shared| {
            let ticket = shared.tickets.get_mut(request.slot())?;
            let is_it = ticket.request == request && ticket.state != State::Idle;
            let context = &mut ticket.asking.first_mut().filter(|_| is_it)?.context;
            *context = new.unwrap_or(*context);
            Some(*context)
        })
    }
}
