//! The polling thread's half of pending calls: their ids, their time limits and their cancel hooks.

use super::dispatch::{Refusal, is_token};
use super::era::Caller;
use super::resume::Asked;
use super::{FOREVER, Session, Token, remaining};
use crate::bytes;
use crate::device::{Cancel, Definition, Device};
use crate::handle::Request;
use crate::message::failure;
use crate::reply::Reply;
use crate::ticket::{State, Ticket};

/// What the reply to one pending call needs.
#[derive(Default)]
pub struct Pending {
    /// The end of its time; once it is cancelled, of its grace period.
    pub(super) deadline: u32,
    /// Empty while no request awaits the answer: a 2026 call between its rounds.
    pub(super) id: Token,
    pub(super) token: Token,
    pub(super) caller: Caller,
    pub(super) asked: [Asked; cfg!(feature = "asking") as usize],
}

/// The indices of a mask's bits.
pub fn slots(mut mask: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || take_lowest(&mut mask))
}

pub fn take_lowest(mask: &mut u32) -> Option<usize> {
    let slot = (*mask != 0).then_some(mask.trailing_zeros() as usize)?;
    *mask &= *mask - 1;
    Some(slot)
}

impl<D: Device> Session<D> {
    pub(super) fn has_pending(&self) -> bool {
        cfg!(feature = "pending") && self.busy != 0
    }

    /// Works on a slot's ticket under the lock.
    pub(super) fn ticket<R>(
        &self,
        slot: usize,
        with: impl FnOnce(&mut Ticket<D>) -> Option<R>,
    ) -> Option<R> {
        self.mailbox
            .lock(|shared| with(shared.tickets.get_mut(slot)?))
    }

    /// The slot of the pending call with this `id`.
    #[inline(always)]
    pub(super) fn slot_of(&self, id: &[u8]) -> Option<usize> {
        (self.has_pending() && !id.is_empty()).then(|| self.search(id))?
    }

    #[inline(never)]
    fn search(&self, id: &[u8]) -> Option<usize> {
        slots(self.busy).find(|&slot| {
            self.calls
                .get(slot)
                .is_some_and(|call| bytes::same(&call.id, id))
        })
    }

    /// The current request's progress token, if it and the `id` are short enough to keep.
    pub(super) fn progress_token<'a>(&self, token: &'a [u8]) -> Result<&'a [u8], Refusal> {
        let token = Some(if is_token(token) { token } else { &[] });
        let token = token.filter(|token| Token::can_hold(token) && !self.long_id.is_some());
        token.ok_or(failure!(
            INVALID_REQUEST,
            "The id or progressToken is over 38 bytes"
        ))
    }

    /// Makes the current request the one that a slot answers.
    pub(super) fn attach(&mut self, slot: usize, token: &[u8]) {
        if let Some(call) = self.calls.get_mut(slot) {
            call.id.set(&self.id);
            call.token.set(token);
            call.caller = self.caller;
        }
    }

    /// Takes a slot for the current request.
    #[inline(never)]
    pub(super) fn open_slot(
        &mut self,
        def: &'static D::Def,
        token: &[u8],
    ) -> Result<Request, Refusal> {
        let token = self.progress_token(token)?;
        if cfg!(all(feature = "asking", feature = "stateless")) {
            self.make_room();
        }
        let (link, busy) = (self.link, self.busy);
        let request = self.mailbox.lock(|shared| {
            let mut tickets = shared.tickets.iter_mut().enumerate();
            let (slot, ticket) =
                tickets.find(|(slot, ticket)| busy >> slot & 1 == 0 && ticket.is_free())?;
            ticket.request = ticket.request.successor(link, slot);
            (ticket.def, ticket.state, ticket.cancelled) = (Some(def), State::Open, None);
            (ticket.wants_progress, ticket.has_progress) = (!token.is_empty(), false);
            (ticket.progress, ticket.asking) = ((0, 0), Default::default());
            ticket.reply.as_mut()?.unpin();
            Some(ticket.request)
        });
        let request = request.ok_or(failure!(
            PENDING_FULL,
            "Too many calls are pending; this one was not run"
        ))?;
        let limit = match def.timeout_ms() {
            0 => self.hub.device.limits().call_timeout_ms,
            limit => limit,
        };
        if let Some(call) = self.calls.get_mut(request.slot()) {
            call.deadline = self.now.wrapping_add(limit.min(i32::MAX as u32));
            call.asked
                .iter_mut()
                .for_each(|asked| asked.is_open = false);
        }
        self.attach(request.slot(), token);
        self.busy |= 1 << request.slot();
        Ok(request)
    }

    /// Gives back the slot of a call that did not become pending. False if it has been answered.
    pub(super) fn withdraw_slot(&mut self, request: Request) -> bool {
        let bit = 1 << request.slot();
        let withdrawn = self.mailbox.lock(|shared| {
            let ticket = shared.tickets.get_mut(request.slot())?;
            (ticket.request == request && ticket.state == State::Open && ticket.reply.is_some())
                .then(|| {
                    ticket.state = State::Idle;
                    shared.progressed &= !bit;
                })
        });
        withdrawn.inspect(|()| self.busy &= !bit).is_some()
    }

    pub(super) fn cancel_by_id(&mut self, id: &[u8]) {
        if let Some(slot) = self.slot_of(id) {
            self.cancel(slot, Cancel::Client);
        }
    }

    pub(super) fn cancel_all(&mut self, reason: Cancel) {
        for slot in slots(self.busy) {
            self.cancel(slot, reason);
        }
    }

    /// Runs the cancel hook and starts the grace period, unless the call has ended or been
    /// cancelled before. Gives whether it did.
    pub(super) fn cancel(&mut self, slot: usize, reason: Cancel) -> bool {
        let Some((def, request, mut is_parked)) = self.ticket(slot, |ticket| {
            let is_first = ticket.state == State::Open && ticket.cancelled.is_none();
            is_first.then(|| ticket.cancelled = Some(reason))?;
            Some((ticket.def?, ticket.request, ticket.holds_questions()))
        }) else {
            return false;
        };
        if let Some(call) = self.calls.get_mut(slot) {
            call.deadline = self.now.wrapping_add(self.hub.device.limits().grace_ms);
            is_parked |= call.asked.first().is_some_and(|asked| asked.is_open);
        }
        if !def.cancel(request, reason) && is_parked {
            // It was only waiting for its answer, so there is nothing to stop.
            let _ = self.hub.stop(request);
        }
        true
    }

    /// Acts on deadlines that have come, and gives the milliseconds until the next.
    #[inline(never)]
    pub(super) fn expire(&mut self) -> u32 {
        let mut wait = FOREVER;
        for slot in slots(self.busy) {
            if let Some(left) = self
                .calls
                .get(slot)
                .and_then(|call| remaining(call.deadline, self.now))
            {
                wait = wait.min(left);
            } else if self.cancel(slot, Cancel::Timeout) {
                wait = 0;
            } else {
                self.mailbox.lock(|shared| {
                    let ticket = shared.tickets.get_mut(slot)?;
                    (ticket.state == State::Open).then(|| {
                        ticket.state = State::Abandoned;
                        shared.answered |= 1 << slot;
                        self.mailbox.post();
                        wait = 0;
                    })
                });
            }
        }
        wait
    }

    /// Ends every pending call of a link that can carry no more answers.
    pub(super) fn abandon_calls(&mut self) {
        if !self.has_pending() {
            return;
        }
        self.cancel_all(Cancel::LinkLost);
        for slot in slots(self.busy) {
            self.end_call(slot);
        }
    }

    /// Frees a slot whose answer nobody awaits.
    pub(super) fn end_call(&mut self, slot: usize) {
        let mut reply = self.ticket(slot, |ticket| {
            ticket.state = State::Idle;
            ticket.reply.take()
        });
        if let Some(reply) = &mut reply {
            reply.discard::<D>();
        }
        self.round.forget(slot);
        self.free_slot(slot, reply);
    }

    /// Makes a slot free, and gives it back its buffer if this thread had that.
    pub(super) fn free_slot(&mut self, slot: usize, reply: Option<&'static mut Reply>) {
        let bit = 1 << slot;
        self.busy &= !bit;
        self.mailbox.lock(|shared| {
            shared.progressed &= !bit;
            shared.answered &= !bit;
            let ticket = shared.tickets.get_mut(slot)?;
            ticket.state = State::Idle;
            reply.map(|reply| ticket.reply = Some(reply))
        });
    }
}
