//! Decides what one message gets: a handler, a list, an error, or nothing.

use super::Session;
use crate::call::{Call, Status};
use crate::catalog::{self, list::Page};
use crate::device::{Cancel, Definition, Device, Kind};
use crate::envelope::{Envelope, Flaw, Member};
use crate::event::{LEVELS, Level};
use crate::handle::Request;
use crate::json::number;
use crate::json::scan::Span;
use crate::json::string::{self, Text};
use crate::message::{self, Body, Failure, failure};
use crate::meta::REVISIONS;
use crate::reply::Outcome;

#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "only some features name each of them")]
pub enum Method {
    Use(Kind),
    List(Kind),
    Ping,
    Initialize,
    Cancelled,
    ListTemplates,
    SetLevel,
    Unknown,
}

macro_rules! methods {
    ($($(#[$feature:meta])? $name:literal => $method:expr,)*) => {
        const METHOD_NAMES: &[&str] = &[$($(#[$feature])? $name),*];
        const METHODS: &[Method] = &[$($(#[$feature])? $method),*];
    };
}

methods! {
    "tools/call" => Method::Use(Kind::Tool),
    "ping" => Method::Ping,
    "tools/list" => Method::List(Kind::Tool),
    "initialize" => Method::Initialize,
    "notifications/cancelled" => Method::Cancelled,
    #[cfg(feature = "resources")] "resources/read" => Method::Use(Kind::Resource),
    #[cfg(feature = "resources")] "resources/list" => Method::List(Kind::Resource),
    #[cfg(feature = "resources")] "resources/templates/list" => Method::ListTemplates,
    #[cfg(feature = "prompts")] "prompts/get" => Method::Use(Kind::Prompt),
    #[cfg(feature = "prompts")] "prompts/list" => Method::List(Kind::Prompt),
    #[cfg(feature = "events")] "logging/setLevel" => Method::SetLevel,
}

pub type Refusal = &'static Failure;

/// The index of the name that a value is.
#[inline(never)]
fn choice(value: &[u8], names: &[&str]) -> Option<usize> {
    Text::of(value)?.among(names)
}

/// Whether a value may be an `id` or a progress token.
pub fn is_token(value: &[u8]) -> bool {
    matches!(value, [b'"' | b'-' | b'0'..=b'9', ..])
}

/// Checks the envelope of a request or a notification.
#[inline(never)]
pub fn method(envelope: &Envelope, payload: &[u8]) -> Result<Method, Refusal> {
    match envelope.flaw {
        Some(Flaw::TooDeep) => return Err(failure!(INVALID_REQUEST, "Nested more than 32 deep")),
        Some(Flaw::RepeatedMember) => {
            return Err(failure!(INVALID_REQUEST, "A member is repeated"));
        }
        None => {}
    }
    let version = envelope.get(Member::Version).of(payload);
    let is_current = version == b"\"2.0\"" || choice(version, &["2.0"]).is_some();
    let name = Text::of(envelope.get(Member::Method).of(payload)).filter(|_| is_current);
    let name = name.ok_or(failure!(
        INVALID_REQUEST,
        "A request needs jsonrpc 2.0 and a method"
    ))?;
    let known = name
        .among(METHOD_NAMES)
        .and_then(|index| METHODS.get(index));
    Ok(known.copied().unwrap_or(Method::Unknown))
}

/// Whether a member is absent or null.
fn is_nothing(value: &[u8]) -> bool {
    matches!(value, [] | [b'n', ..])
}

impl<D: Device> Session<D> {
    /// Answers a frame that holds no message.
    pub(super) fn refuse_frame(&mut self, refusal: Refusal) {
        self.conclude(Err(refusal));
    }

    #[inline(always)]
    fn conclude(&mut self, result: Result<Option<Body<D>>, Refusal>) {
        let counters = &self.hub.counters;
        counters.requests.raise();
        if result.is_err() || self.reply.outcome == Outcome::Refused {
            counters.refused.raise();
        }
        self.answer = result.unwrap_or_else(|refusal| Some(Body::Error(refusal)));
    }

    /// Serves one message. `WouldBlock` means that it must be offered again later.
    #[inline(always)]
    pub(super) fn dispatch(
        &mut self,
        envelope: &Envelope,
        payload: &mut [u8],
        is_cancelled: bool,
        now: u32,
    ) -> nb::Result<(), core::convert::Infallible> {
        let method = method(envelope, payload);
        let has = |member| envelope.get(member).is_some();
        if !has(Member::Method) && (has(Member::Result) || has(Member::Error)) {
            // Answering a response could start an endless exchange of errors.
            return Ok(());
        }
        if !has(Member::Id) && envelope.get(Member::Method).of(payload).starts_with(b"\"") {
            if matches!(method, Ok(Method::Cancelled)) {
                self.cancel_by_id(envelope.get(Member::RequestId).of(payload), now);
            }
            return Ok(());
        }
        if matches!(method, Ok(Method::Initialize)) && self.has_pending() {
            // The old calls are answered first, so that none can pass for a reply to a new one.
            self.cancel_all(Cancel::Client, now);
            return Err(nb::Error::WouldBlock);
        }
        let span = envelope.get(Member::Id);
        let id = span.of(payload);
        let result = if !is_token(id) {
            method.and(Err(failure!(
                INVALID_REQUEST,
                "The id must be a string or a number"
            )))
        } else {
            if self.id.extend_from_slice(id).is_err() {
                self.long_id = span;
            }
            match method {
                _ if self.slot_of(id).is_some() => Err(failure!(
                    INVALID_REQUEST,
                    "A call with this id is still pending"
                )),
                Ok(_) if is_cancelled => Err(message::CANCELLED),
                Ok(method) => self.serve(method, envelope, payload, now),
                Err(refusal) => Err(refusal),
            }
        };
        self.conclude(result);
        Ok(())
    }

    /// Gives the response to a request, or `None` if it is pending.
    #[inline(always)]
    fn serve(
        &mut self,
        method: Method,
        envelope: &Envelope,
        payload: &mut [u8],
        now: u32,
    ) -> Result<Option<Body<D>>, Refusal> {
        let member = |member| envelope.get(member).of(payload);
        let is_object = |value| is_nothing(value) || value.starts_with(b"{");
        if !is_object(member(Member::Params)) || !is_object(member(Member::Arguments)) {
            return Err(failure!(
                INVALID_PARAMS,
                "params and arguments must be objects"
            ));
        }
        Ok(Some(match method {
            Method::Use(kind) => return self.call(kind, envelope, payload, now),
            Method::List(kind) => {
                self.list(kind, member(Member::Cursor), member(Member::Id).len())?
            }
            Method::Ping => Body::Fixed(""),
            Method::Initialize => {
                self.set_level(Level::INFO);
                Body::Initialize(
                    choice(member(Member::ProtocolVersion), &REVISIONS).unwrap_or(0) as u8,
                )
            }
            Method::ListTemplates if cfg!(feature = "resources") => {
                Body::Fixed(r#""resourceTemplates":[]"#)
            }
            Method::SetLevel if cfg!(feature = "events") => {
                let level = choice(member(Member::Level), &LEVELS);
                self.set_level(Level(
                    level.ok_or(failure!(INVALID_PARAMS, "Unknown level"))? as u8,
                ));
                Body::Fixed("")
            }
            _ => {
                let name = Text::of(member(Member::Method)).map_or(&[][..], |name| name.raw);
                return Err(self.name_unknown(failure!(METHOD_NOT_FOUND, "Unknown method: "), name));
            }
        }))
    }

    fn set_level(&mut self, level: Level) {
        if cfg!(feature = "events") {
            self.mailbox.lock_if(self.link, |shared| {
                shared.level = level;
                Some(())
            });
        }
    }

    #[inline(never)]
    fn name_unknown(&mut self, refusal: Refusal, name: &[u8]) -> Refusal {
        self.reply
            .explain::<D>(Outcome::Refused, &|out| out.raw(name));
        refusal
    }

    #[inline(never)]
    fn list(&self, kind: Kind, cursor: &[u8], id_len: usize) -> Result<Body<D>, Refusal> {
        let defs = self.hub.device.definitions();
        let mut first = 0;
        if !is_nothing(cursor) && cursor != b"\"\"" {
            let index = Text::of(cursor).and_then(|text| number::integer(text.raw));
            let index = index.filter(|index| (0..defs.len() as i64).contains(index));
            first = index.ok_or(failure!(INVALID_PARAMS, "Unknown cursor"))? as usize;
        }
        Ok(Body::List(Page::starting_at(defs, kind, first, id_len)))
    }

    /// Serves `tools/call`, `resources/read` or `prompts/get`.
    #[inline(always)]
    fn call(
        &mut self,
        kind: Kind,
        envelope: &Envelope,
        payload: &mut [u8],
        now: u32,
    ) -> Result<Option<Body<D>>, Refusal> {
        let device = self.hub.device;
        let (member, unknown) = match kind {
            Kind::Resource if kind.is_compiled() => (
                Member::Uri,
                failure!(RESOURCE_NOT_FOUND, "Unknown resource: "),
            ),
            Kind::Prompt if kind.is_compiled() => {
                (Member::Name, failure!(INVALID_PARAMS, "Unknown prompt: "))
            }
            _ => (Member::Name, failure!(INVALID_PARAMS, "Unknown tool: ")),
        };
        let key = string::decode_in_place(envelope.get(member).of_mut(payload), envelope.escaped);
        let key = key.ok_or(failure!(
            INVALID_PARAMS,
            "params needs a name or a uri, as a string"
        ))?;
        let Some(def) = catalog::find(device.definitions(), kind, key) else {
            return Err(self.name_unknown(unknown, key));
        };
        if !device.authorize(self.link, def) {
            self.reply.explain::<D>(Outcome::Refused, &|out| {
                out.lit("The device does not allow this")
            });
            return Ok(Some(Body::of(def, Outcome::Refused, None)));
        }
        let mut request = Request::NONE;
        if cfg!(feature = "pending") && (def.is_async() || def.is_blocking()) {
            request = self.open_slot(def, envelope.get(Member::ProgressToken).of(payload), now)?;
        }
        let mut span = envelope.get(Member::Arguments);
        if is_nothing(span.of(payload)) {
            span = Span::NONE;
        }
        let arguments = span.of_mut(payload);
        if cfg!(feature = "blocking") && def.is_blocking() {
            if device.defer(request, def, arguments) {
                return Ok(None);
            }
            self.withdraw_slot(request);
            return Err(failure!(
                PENDING_FULL,
                "No room to queue this blocking call; it was not run"
            ));
        }

        let mut call = Call {
            def,
            link: self.link,
            request,
            arguments,
            reply: &mut self.reply,
        };
        let status = device.run(&mut call);
        let may_pend = request != Request::NONE;
        let is_pending = may_pend && status == Status::Pending;
        if !is_pending {
            call.settle(status);
        }
        // A handler that answered through its handle has had its say.
        if is_pending || may_pend && !self.withdraw_slot(request) {
            self.reply.after = None;
            self.reply.reset::<D>(Outcome::Done);
            return Ok(None);
        }
        Ok(Some(Body::of(def, self.reply.outcome, None)))
    }
}
