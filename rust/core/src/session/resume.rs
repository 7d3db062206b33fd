//! Parks a call that has asked the client something, and resumes it with the answer.
//!
//! Before 2026 the question is a request, and the answer is its response. In 2026 the call is
//! answered as input-required, and the client calls again with a `requestState`. Either way the
//! answer brings a number that is good once, for one slot, so the handler never runs again and the
//! resume hook runs once for each round of questions.

use super::Session;
use super::dispatch::Served;
use super::pending::slots;
use crate::ask::{Abilities, Answers, NonForms};
use crate::bytes;
use crate::call::Call;
use crate::device::{Cancel, Device};
use crate::envelope::{Envelope, Member};
use crate::handle::Request;
use crate::json::number;
use crate::json::scan::Span;
use crate::json::string::Text;
use crate::message::{Body, failure};
use crate::ticket::State;

/// What a slot knows of its questions.
#[derive(Default)]
pub struct Asked {
    /// The latest questions' number.
    number: u32,
    /// A hash of the call's arguments, which a second call must repeat.
    arguments: u32,
    non_forms: NonForms,
    /// Whether they await their answer.
    pub is_open: bool,
}

fn digest(arguments: &[u8]) -> u32 {
    bytes::hash(if arguments == b"{}" { &[] } else { arguments })
}

impl<D: Device> Session<D> {
    fn asked(&mut self, slot: usize) -> Option<&mut Asked> {
        self.calls.get_mut(slot)?.asked.first_mut()
    }

    /// Readies a new call's slot for questions.
    pub(super) fn prepare_to_ask(
        &mut self,
        request: Request,
        abilities: Abilities,
        arguments: &[u8],
    ) {
        if let Some(asked) = self.asked(request.slot()) {
            asked.arguments = digest(arguments);
        }
        self.ticket(request.slot(), |ticket| {
            ticket
                .asking
                .first_mut()
                .map(|asking| asking.abilities = abilities)
        });
    }

    /// Gives the message that puts a slot's questions.
    pub(super) fn park(&mut self, slot: usize, non_forms: NonForms) -> Body<D> {
        let now = self.now;
        let number = self.asked(slot).map_or(0, |asked| {
            // The time keeps a number from before a restart from matching one after it.
            let mixed = (asked.number ^ now)
                .wrapping_add(1)
                .wrapping_mul(0x9e37_79b1);
            let number = mixed & !31 | slot as u32;
            asked.number = if number == asked.number {
                number.wrapping_add(32)
            } else {
                number
            };
            (asked.is_open, asked.non_forms) = (true, non_forms);
            asked.number
        });
        Body::Questions(number)
    }

    /// The questions with this number are on their way. In 2026 they are the response to their call.
    pub(super) fn detach(&mut self, number: u32) {
        let call = self.calls.get_mut(number as usize % 32);
        if let Some(call) = call.filter(|call| call.caller.is_stateless()) {
            call.id.clear();
        }
    }

    /// If every slot is taken, ends the call that is nearest to its time limit among those that wait
    /// for a 2026 client to call again, since that may never happen.
    pub(super) fn make_room(&mut self) -> Option<()> {
        let mut nearest = None;
        for (slot, call) in self.calls.iter().enumerate() {
            if self.busy >> slot & 1 == 0 {
                return None;
            }
            let left = call.deadline.wrapping_sub(self.now) as i32;
            let is_nearer = nearest.is_none_or(|(least, _)| left < least);
            if call.asked.first()?.is_open && call.id.is_empty() && is_nearer {
                nearest = Some((left, slot));
            }
        }
        let (_, slot) = nearest?;
        let has_stopped = self.cancel(slot, Cancel::Timeout)
            && self.ticket(slot, |ticket| Some(ticket.state))? != State::Open;
        has_stopped.then(|| self.end_call(slot))
    }

    /// The call that waits for the answer with this number.
    fn parked(&mut self, number: &[u8]) -> Option<(&'static D::Def, Request)> {
        let number = u32::try_from(number::integer(number)?).ok()?;
        let slot = slots(self.busy).find(|&slot| slot == number as usize % 32)?;
        self.asked(slot)
            .filter(|asked| asked.is_open && asked.number == number)?;
        self.ticket(slot, |ticket| {
            let is_waiting = ticket.state == State::Open
                && ticket.cancelled.is_none()
                && !ticket.holds_questions();
            Some((ticket.def.filter(|_| is_waiting)?, ticket.request))
        })
    }

    /// Serves a 2026 call that brings a `requestState`.
    pub(super) fn retry(
        &mut self,
        def: &'static D::Def,
        arguments: Span,
        envelope: &mut Envelope,
    ) -> Served {
        let state = Text::of(envelope.value(Member::RequestState));
        let parked = state.and_then(|state| self.parked(state.0));
        let is_same = |&(parked, request): &(&D::Def, Request)| {
            self.calls.get(request.slot()).is_some_and(|call| {
                let asked = call.asked.first().map(|asked| asked.arguments);
                core::ptr::eq(parked, def)
                    && call.id.is_empty()
                    && asked == Some(digest(arguments.of(envelope.text)))
            })
        };
        let (_, request) = parked.filter(is_same).ok_or(failure!(
            INVALID_PARAMS,
            "The requestState is unknown, used, expired or another call's; nothing was run"
        ))?;
        let token = self.progress_token(envelope.value(Member::ProgressToken))?;
        let abilities = self.abilities(envelope);
        self.ticket(request.slot(), |ticket| {
            ticket.wants_progress = !token.is_empty();
            ticket.asking.first_mut()?.abilities = abilities;
            Some(())
        });
        self.attach(request.slot(), token);
        self.resume_with_responses(def, request, envelope);
        Ok(())
    }

    pub(super) fn resume_with_responses(
        &mut self,
        def: &'static D::Def,
        request: Request,
        envelope: &mut Envelope,
    ) {
        let answers = (Span::NONE, envelope.get(Member::InputResponses));
        self.answer = None;
        self.resume(def, request, answers, envelope.text);
    }

    /// Takes a host's response. One that no call waits for is ignored.
    pub(super) fn take_response(&mut self, envelope: &mut Envelope) -> Option<()> {
        let id = Text::of(envelope.value(Member::Id)).filter(|_| envelope.found.flaw.is_none())?;
        let (number, key) =
            id.0.split_at_checked(id.0.iter().position(|&byte| byte == b':')?)?;
        let (def, request) = self.parked(number)?;
        let call = self
            .calls
            .get(request.slot())
            .filter(|call| !call.caller.is_stateless())?;
        // Whatever the hook answers goes to the call that asked.
        self.id.set(&call.id);
        let key = Span::around(key.get(1..)?, envelope.text);
        let answers = (key, envelope.get(Member::Result));
        self.resume(def, request, answers, envelope.text)
    }

    fn resume(
        &mut self,
        def: &'static D::Def,
        request: Request,
        (key, value): (Span, Span),
        payload: &mut [u8],
    ) -> Option<()> {
        let asked = self.asked(request.slot())?;
        asked.is_open = false;
        let answers = Answers {
            key,
            value,
            non_forms: asked.non_forms,
        };
        self.reply.recycle::<D>();
        let abilities = self.mailbox.lock(|shared| {
            let ticket = shared.tickets.get(request.slot())?;
            if let Some(uri) = ticket.reply.as_ref().and_then(|reply| reply.pinned::<D>()) {
                self.reply.pin(uri);
            }
            Some(ticket.asking.first()?.abilities)
        });
        let mut call = Call::new(
            def,
            self.link,
            request,
            payload,
            &mut self.reply,
            abilities?,
        );
        (call.answers, call.focus) = (Some(&answers), Some(Span::NONE));
        let status = self.hub.device.resume(&mut call);
        self.conclude_call(def, request, status);
        Some(())
    }
}
