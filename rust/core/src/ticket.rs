//! The shared half of a pending call, and the calls by which any thread completes it.
//!
//! A ticket owns the buffer for its answer, so no flood of events can take that room. Whoever
//! answers takes the buffer out under the lock, writes without the lock, and puts it back.

use crate::Error;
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
    pub(crate) reply: Option<Reply>,
}

impl<D: Device> Ticket<D> {
    /// A free slot, with the buffer for its answers.
    pub fn new(buffer: &'static mut [u8]) -> Self {
        Self {
            request: Request::NONE,
            def: None,
            state: State::Idle,
            cancelled: None,
            wants_progress: false,
            has_progress: false,
            progress: (0, 0),
            reply: Some(Reply::new(buffer)),
        }
    }

    pub(crate) fn is_free(&self) -> bool {
        self.state == State::Idle && self.reply.is_some()
    }
}

impl<D: Device> Shared<D> {
    /// The ticket of a call that is still to be answered, on a link that is still there.
    #[inline(never)]
    fn open_ticket(&mut self, request: Request) -> Option<&mut Ticket<D>> {
        let ticket = self.tickets.get_mut(request.slot())?;
        let is_open = ticket.request == request && ticket.state == State::Open;
        (is_open && self.open == self.served).then_some(ticket)
    }
}

impl<D: Device> Hub<D> {
    #[inline(always)]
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
                (_, Status::Pending) => return Err(Error::Invalid),
                _ => call.settle(status),
            }
            Ok(())
        })
    }

    /// Runs a blocking call's handler on this thread, unless the call was cancelled meanwhile.
    pub fn run_deferred(&self, request: Request, arguments: &mut [u8]) {
        let _ = self.answer(request, arguments, &mut |call| {
            let status = match self.cancelled(request) {
                Some(_) => Status::Cancelled,
                None => self.device.run(call),
            };
            call.settle(status);
            Ok(())
        });
    }

    #[inline(never)]
    fn answer(
        &self,
        request: Request,
        arguments: &mut [u8],
        write: &mut dyn FnMut(&mut Call<D>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let claim = self.lock_for(request, |shared| {
            let link: Link = shared.open;
            let ticket = shared.open_ticket(request)?;
            Some((link, ticket.def?, ticket.reply.take()))
        });
        let (link, def, mut held) = claim.ok_or(Error::Stale)?;
        let reply = held.as_mut().ok_or(Error::Busy)?;
        let written = write(&mut Call {
            def,
            link,
            request,
            arguments,
            reply,
        });
        if written.is_ok() {
            self.lock_for(request, |shared| {
                let ticket = shared.open_ticket(request)?;
                (ticket.state, ticket.reply) = (State::Answered, held.take());
                shared.answered |= 1 << request.slot();
                Some(())
            });
        }
        let result = match &mut held {
            None => Ok(()),
            Some(reply) => {
                // A hook for after the reply belongs to an answer, and this was none.
                reply.after = reply.after.filter(|_| written.is_ok());
                reply.discard::<D>();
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
}
