//! Serves `tools/call`, `resources/read` and `prompts/get`: finds the definition, runs its handler,
//! and turns what that did into a response.

use super::Session;
use super::dispatch::{Method, Refusal, Served, is_nothing};
use crate::ask::{Abilities, NonForms};
use crate::call::{Call, Status};
use crate::catalog::{self, template};
use crate::device::{Definition, Device, Effect, Kind};
use crate::envelope::{Envelope, Member};
use crate::handle::Request;
use crate::json::scan::Span;
use crate::json::string;
use crate::json::write::Writer;
use crate::message::{Body, UNKNOWN_RESOURCE, failure};
use crate::reply::Outcome;

impl<D: Device> Session<D> {
    /// The definition that a string value names, and the value decoded.
    pub(super) fn find<'a>(
        &mut self,
        kind: Kind,
        value: &'a mut [u8],
        escaped: bool,
    ) -> Result<(&'static D::Def, &'a [u8]), Refusal> {
        let key = string::decode_in_place(value, escaped);
        let key = key.ok_or(failure!(
            INVALID_PARAMS,
            "params needs a name or a uri, as a string"
        ))?;
        if let Some(def) = catalog::offered(self.hub.device.definitions(), kind, key) {
            return Ok((def, key));
        }
        let unknown = match kind {
            kind if kind.is_readable() => UNKNOWN_RESOURCE,
            Kind::Prompt if kind.is_compiled() => failure!(INVALID_PARAMS, "Unknown prompt: "),
            _ => failure!(INVALID_PARAMS, "Unknown tool: "),
        };
        Err(self.name_unknown(unknown, key))
    }

    pub(super) fn call(
        &mut self,
        method: Method,
        envelope: &Envelope,
        payload: &mut [u8],
        now: u32,
    ) -> Served<D> {
        let (kind, is_dry) = match method {
            Method::Use(kind) => (kind, false),
            _ => (Kind::Tool, cfg!(feature = "previews")),
        };
        let member = if kind.is_readable() {
            Member::Uri
        } else {
            Member::Name
        };
        let (def, key) = self.find(kind, envelope.get(member).of_mut(payload), envelope.escaped)?;
        let key_len = key.len();
        // A call that brings answers was counted when it began.
        let is_retry = cfg!(feature = "asking")
            && !is_dry
            && !is_nothing(envelope.get(Member::RequestState).of(payload));
        if !self.is_allowed(def) || !is_retry && !self.is_within_rate(def, now) {
            return Ok(Some(Body::of(def, Outcome::Refused, None, false)));
        }
        let mut arguments = envelope.get(Member::Arguments);
        if is_nothing(arguments.of(payload)) {
            arguments = Span::NONE;
        }
        if is_dry {
            return Ok(Some(self.dry_run(def, arguments.of_mut(payload))));
        }
        let is_template = def.kind() == Kind::Template && Kind::Template.is_compiled();
        if is_template {
            arguments = envelope.get(member).decoded(key_len);
        }
        let may_ask = cfg!(feature = "asking") && def.can_resume();
        if is_retry {
            return self.retry(def, arguments, envelope, payload, now);
        }
        let (mut request, mut abilities) = (Request::NONE, Abilities::default());
        if cfg!(feature = "pending") && (def.is_async() || def.is_blocking()) {
            request = self.open_slot(def, envelope.value(Member::ProgressToken, payload), now)?;
        }
        if may_ask {
            abilities = self.abilities(envelope, payload);
            self.prepare_to_ask(request, abilities, arguments.of(payload));
        }
        let served = match is_template {
            true => self.start_template(def, request, abilities, arguments.of(payload), now),
            false => self.start(def, request, abilities, arguments.of_mut(payload), now),
        };
        // Answers may come with a call that changes nothing. For any other, a person is really asked.
        let is_answered = may_ask
            && self.caller.is_stateless()
            && def.effect() == Some(Effect::Reads)
            && envelope.get(Member::InputResponses).is_some();
        match served {
            Ok(Some(Body::Questions(_))) if is_answered => {
                Ok(self.resume_with_responses(def, request, envelope, payload, now))
            }
            served => served,
        }
    }

    /// Reads a resource through a template, whose variables are its arguments.
    #[inline(never)]
    fn start_template(
        &mut self,
        def: &'static D::Def,
        request: Request,
        abilities: Abilities,
        uri: &[u8],
        now: u32,
    ) -> Served<D> {
        let mut arguments = [0; 128];
        let len = Writer::fill(&mut arguments, |out| {
            template::write_arguments(out, def.key(), uri)
        });
        // The response names the URI that was asked for, whichever buffer comes to hold it.
        let is_kept = self.reply.pin(uri).is_some()
            && (request == Request::NONE
                || self
                    .ticket(request.slot(), |ticket| ticket.reply.as_mut()?.pin(uri))
                    .is_some());
        match len
            .ok()
            .and_then(|len| arguments.get_mut(..len))
            .filter(|_| is_kept)
        {
            Some(arguments) => self.start(def, request, abilities, arguments, now),
            None => {
                self.reply.recycle::<D>();
                self.withdraw_slot(request);
                Err(failure!(
                    INVALID_PARAMS,
                    "The URI is too long, or has a broken % escape"
                ))
            }
        }
    }

    /// Runs the handler, or has it run.
    #[cfg_attr(not(feature = "templates"), inline(always))]
    fn start(
        &mut self,
        def: &'static D::Def,
        request: Request,
        abilities: Abilities,
        arguments: &mut [u8],
        now: u32,
    ) -> Served<D> {
        let device = self.hub.device;
        if cfg!(feature = "blocking") && def.is_blocking() {
            self.reply.recycle::<D>();
            if device.defer(request, def, arguments) {
                self.spend_rate(def, now);
                return Ok(None);
            }
            self.withdraw_slot(request);
            return Err(failure!(
                PENDING_FULL,
                "Too many calls are waiting; this one was not run"
            ));
        }
        let mut call = Call::new(
            def,
            self.link,
            request,
            arguments,
            &mut self.reply,
            abilities,
        );
        let status = device.run(&mut call);
        self.spend_rate(def, now);
        Ok(self.conclude_call(def, request, status, now))
    }

    /// The response to a call whose handler or resume hook has returned, unless it is pending.
    #[cfg_attr(not(feature = "asking"), inline(always))]
    pub(super) fn conclude_call(
        &mut self,
        def: &'static D::Def,
        request: Request,
        status: Status,
        now: u32,
    ) -> Option<Body<D>> {
        let may_pend = request != Request::NONE;
        let is_pending = may_pend && status == Status::Pending;
        if !is_pending {
            self.reply.settle::<D>(def, status);
        }
        if cfg!(feature = "asking") && self.reply.outcome == Outcome::Asking {
            let non_forms = NonForms::of::<D>(self.reply.records());
            return Some(self.park(request.slot(), non_forms, now));
        }
        // A handler that answered through its handle has had its say.
        if is_pending || may_pend && !self.withdraw_slot(request) {
            self.reply.recycle::<D>();
            return None;
        }
        Some(Body::of(
            def,
            self.reply.outcome,
            None,
            self.caller.is_stateless(),
        ))
    }
}
