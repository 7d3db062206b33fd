//! Serves `tools/call`, `resources/read` and `prompts/get`: finds the definition, runs its handler,
//! and turns what that did into a response.

use super::Session;
use super::dispatch::{Admitted, Method, Refusal, Served};
use crate::ask::{Abilities, NonForms};
use crate::call::{Call, Status};
use crate::catalog::{self, template};
use crate::device::{Definition, Device, Effect, Kind};
use crate::envelope::{Envelope, Member};
use crate::frame::PREFIX;
use crate::handle::Request;
use crate::json::scan::Span;
use crate::json::string;
use crate::json::write::Writer;
use crate::message::{Body, UNKNOWN_RESOURCE, failure};
use crate::reply::Outcome;

/// A call that has been admitted, and whose handler is to run.
pub struct Job<D: Device> {
    def: &'static D::Def,
    request: Request,
    abilities: Abilities,
    /// Where its arguments are in the message.
    arguments: Span,
}

impl<D: Device> Session<D> {
    /// The definition that a string value names, and the value decoded.
    #[cfg_attr(not(feature = "subscriptions"), inline(always))]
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

    #[inline(always)]
    pub(super) fn call(&mut self, method: Method, envelope: &mut Envelope) -> Admitted<D> {
        // A client may mark a call as a dry run, as it would for a bridge.
        let is_marked = !matches!(envelope.first(Member::DryRun), None | Some(b'n' | b'f'));
        let (kind, is_dry) = match method {
            Method::Use(kind) if !is_marked => (kind, false),
            Method::Use(Kind::Tool) | Method::DryRun if cfg!(feature = "previews") => {
                (Kind::Tool, true)
            }
            _ => return Err(failure!(INVALID_PARAMS, "It has no dry run")),
        };
        let member = if kind.is_readable() {
            Member::Uri
        } else {
            Member::Name
        };
        let value = envelope.get(member).of_mut(envelope.text);
        let (def, key) = self.find(kind, value, envelope.found.escaped)?;
        let key_len = key.len();
        // A call that brings answers was counted when it began.
        let is_retry = cfg!(feature = "asking") && !is_dry && !envelope.lacks(Member::RequestState);
        if !self.is_allowed(def) || !is_retry && !self.is_within_rate(def) {
            self.answer = Some(Body::of(def, Outcome::Refused, None, false));
            return Ok(None);
        }
        let mut arguments = envelope.get(Member::Arguments);
        if envelope.lacks(Member::Arguments) {
            arguments = Span::NONE;
        }
        if is_dry {
            self.answer = Some(self.dry_run(def, arguments.of_mut(envelope.text)));
            return Ok(None);
        }
        let is_template = def.kind() == Kind::Template && Kind::Template.is_compiled();
        if is_template {
            arguments = envelope.get(member).decoded(key_len);
        }
        let may_ask = cfg!(feature = "asking") && def.can_resume();
        if is_retry {
            return self.retry(def, arguments, envelope).and(Ok(None));
        }
        let (mut request, mut abilities) = (Request::NONE, Abilities::default());
        if cfg!(feature = "pending") && (def.is_async() || def.is_blocking()) {
            request = self.open_slot(def, envelope.value(Member::ProgressToken))?;
        }
        if may_ask {
            abilities = self.abilities(envelope);
            self.prepare_to_ask(request, abilities, arguments.of(envelope.text));
        }
        let job = Job {
            def,
            request,
            abilities,
            arguments,
        };
        // Answers may come with a call that changes nothing. For any other, a person is really asked.
        let is_answered = may_ask
            && self.caller.is_stateless()
            && def.effect() == Some(Effect::Reads)
            && envelope.get(Member::InputResponses).is_some();
        if is_template {
            self.start_template(&job, arguments.of(envelope.text))?;
        } else if is_answered {
            self.start(&job, arguments.of_mut(envelope.text))?;
        } else {
            return Ok(Some(job));
        }
        if is_answered && matches!(self.answer, Some(Body::Questions(_))) {
            self.resume_with_responses(def, request, envelope);
        }
        Ok(None)
    }

    /// Reads a resource through a template, whose variables are its arguments.
    #[inline(never)]
    fn start_template(&mut self, job: &Job<D>, uri: &[u8]) -> Served {
        let Job { def, request, .. } = *job;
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
            Some(arguments) => self.start(job, arguments),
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

    /// Runs the handler of the request that has just been taken.
    #[inline(never)]
    pub(super) fn run(&mut self, job: &Job<D>) {
        let (device, span) = (self.hub.device, job.arguments);
        let range = PREFIX + span.start()..PREFIX + span.end();
        let served = device.inbox(self.link.index(), range, |arguments| {
            self.start(job, arguments)
        });
        self.conclude(served);
    }

    /// Runs the handler, or has it run.
    #[cfg_attr(not(any(feature = "templates", feature = "asking")), inline(always))]
    fn start(&mut self, job: &Job<D>, arguments: &mut [u8]) -> Served {
        let Job {
            def,
            request,
            abilities,
            ..
        } = *job;
        let device = self.hub.device;
        if cfg!(feature = "blocking") && def.is_blocking() {
            self.reply.recycle::<D>();
            if device.defer(request, def, arguments) {
                self.spend_rate_ahead(def, arguments);
                return Ok(());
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
        self.spend_rate(def);
        self.conclude_call(def, request, status);
        Ok(())
    }

    /// Answers a call whose handler or resume hook has returned, unless it is pending.
    #[cfg_attr(not(feature = "asking"), inline(always))]
    pub(super) fn conclude_call(&mut self, def: &'static D::Def, request: Request, status: Status) {
        let may_pend = request != Request::NONE;
        let is_pending = may_pend && status == Status::Pending;
        if !is_pending {
            self.reply.settle::<D>(def, status);
        }
        let outcome = self.reply.outcome;
        self.answer = if cfg!(feature = "asking") && outcome == Outcome::Asking {
            let non_forms = NonForms::of::<D>(self.reply.records());
            Some(self.park(request.slot(), non_forms))
        } else if is_pending || may_pend && !self.withdraw_slot(request) {
            // A handler that answered through its handle has had its say.
            self.reply.recycle::<D>();
            None
        } else {
            Some(Body::of(def, outcome, None, self.caller.is_stateless()))
        };
    }
}
