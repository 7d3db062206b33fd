//! Decides what one message gets: a handler, a list, an error, or nothing.

use super::{Session, Token};
use crate::catalog::list::Page;
use crate::device::{Cancel, Device, Kind};
use crate::envelope::{Envelope, Flaw, Member};
use crate::json::number;
use crate::json::string::Text;
use crate::message::{self, Body, Failure, failure};
use crate::meta::REVISIONS;
use crate::reply::Outcome;

#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "only some features name each of them")]
pub enum Method {
    Use(Kind),
    DryRun,
    List(Kind),
    Ping,
    Initialize,
    Cancelled,
    Discover,
    Subscribe(bool),
    Listen,
    Complete,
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
    #[cfg(feature = "resources")] "resources/templates/list" => Method::List(Kind::Template),
    #[cfg(feature = "prompts")] "prompts/get" => Method::Use(Kind::Prompt),
    #[cfg(feature = "prompts")] "prompts/list" => Method::List(Kind::Prompt),
    #[cfg(feature = "previews")] "agentgatt/dryRun" => Method::DryRun,
    #[cfg(feature = "events")] "logging/setLevel" => Method::SetLevel,
    #[cfg(feature = "subscriptions")] "resources/subscribe" => Method::Subscribe(true),
    #[cfg(feature = "subscriptions")] "resources/unsubscribe" => Method::Subscribe(false),
    #[cfg(feature = "completion")] "completion/complete" => Method::Complete,
    #[cfg(feature = "stateless")] "server/discover" => Method::Discover,
    #[cfg(all(feature = "stateless", feature = "subscriptions"))] "subscriptions/listen" => Method::Listen,
}

const CAN_LISTEN: bool = cfg!(all(feature = "stateless", feature = "subscriptions"));

pub type Refusal = &'static Failure;
/// The response to a request, or `None` if it is pending.
pub type Served<D> = Result<Option<Body<D>>, Refusal>;

/// The index of the name that a value is.
#[inline(never)]
pub fn choice(value: &[u8], names: &[&str]) -> Option<usize> {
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
pub fn is_nothing(value: &[u8]) -> bool {
    matches!(value, [] | [b'n', ..])
}

impl<D: Device> Session<D> {
    /// Answers a frame that holds no message.
    pub(super) fn refuse_frame(&mut self, refusal: Refusal) {
        self.conclude(Err(refusal));
    }

    fn conclude(&mut self, result: Served<D>) {
        let counters = &self.hub.counters;
        counters.requests.raise();
        if result.is_err() || self.reply.outcome == Outcome::Refused {
            counters.refused.raise();
        }
        if cfg!(feature = "asking")
            && let Ok(Some(Body::Questions(number))) = result
        {
            self.detach(number);
        }
        self.answer = result.unwrap_or_else(|refusal| Some(Body::Error(refusal)));
        if cfg!(feature = "stateless") && self.answer.is_none() {
            // The slot speaks for this request from now on.
            self.caller = Default::default();
        }
    }

    /// Serves one message. `WouldBlock` means that it must be offered again later.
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
            if cfg!(feature = "asking") {
                self.answer = self.take_response(envelope, payload, now);
            }
            return Ok(());
        }
        if !has(Member::Id) && envelope.get(Member::Method).of(payload).starts_with(b"\"") {
            if matches!(method, Ok(Method::Cancelled)) {
                let id = envelope.value(Member::RequestId, payload);
                self.cancel_by_id(id, now);
                if CAN_LISTEN {
                    self.stop_listening(id);
                }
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
            if Token::can_hold(id) {
                self.id.set(id);
            } else {
                self.long_id = span;
            }
            match method.and_then(|method| self.identify(envelope, payload).and(Ok(method))) {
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

    fn serve(
        &mut self,
        method: Method,
        envelope: &Envelope,
        payload: &mut [u8],
        now: u32,
    ) -> Served<D> {
        let member = |member| envelope.value(member, payload);
        let is_object = |member| matches!(envelope.get(member).of(payload), [] | [b'n' | b'{', ..]);
        if !is_object(Member::Params) || !is_object(Member::Arguments) {
            return Err(failure!(
                INVALID_PARAMS,
                "params and arguments must be objects"
            ));
        }
        Ok(Some(match method {
            Method::Use(_) | Method::DryRun => return self.call(method, envelope, payload, now),
            Method::List(kind) => {
                self.list(kind, member(Member::Cursor), member(Member::Id).len())?
            }
            Method::Ping => Body::Empty,
            Method::Initialize => {
                self.greet(envelope, payload);
                Body::Initialize(
                    choice(member(Member::ProtocolVersion), &REVISIONS).unwrap_or(0) as u8,
                )
            }
            Method::SetLevel if cfg!(feature = "events") => {
                self.set_level(member(Member::Level)).and(Ok(Body::Empty))?
            }
            Method::Subscribe(on) if cfg!(feature = "subscriptions") => {
                self.subscribe(on, envelope, payload).and(Ok(Body::Empty))?
            }
            Method::Complete if cfg!(feature = "completion") => self.complete(envelope, payload)?,
            Method::Discover | Method::Listen
                if cfg!(feature = "stateless") && !self.caller.is_stateless() =>
            {
                return Err(failure!(
                    INVALID_PARAMS,
                    "_meta needs protocolVersion 2026-07-28"
                ));
            }
            Method::Discover if cfg!(feature = "stateless") => Body::Discover,
            Method::Listen if CAN_LISTEN => self.listen(envelope, payload)?,
            _ => {
                let name = Text::of(member(Member::Method)).map_or(&[][..], |name| name.0);
                return Err(self.name_unknown(failure!(METHOD_NOT_FOUND, "Unknown method: "), name));
            }
        }))
    }

    /// Has `name` follow the refusal's message.
    #[inline(never)]
    pub(super) fn name_unknown(&mut self, refusal: Refusal, name: &[u8]) -> Refusal {
        self.refuse(name);
        refusal
    }

    /// Makes `text` the reason why no handler ran.
    pub(super) fn refuse(&mut self, text: &[u8]) {
        self.reply
            .explain::<D>(Outcome::Refused, &|out| out.raw(text));
    }

    #[inline(never)]
    fn list(&self, kind: Kind, cursor: &[u8], id_len: usize) -> Result<Body<D>, Refusal> {
        let defs = self.hub.device.definitions();
        let mut first = 0;
        if !is_nothing(cursor) && cursor != b"\"\"" {
            let index = Text::of(cursor).and_then(|text| number::integer(text.0));
            let index = index.filter(|index| (0..defs.len() as i64).contains(index));
            first = index.ok_or(failure!(INVALID_PARAMS, "Unknown cursor"))? as usize;
        }
        Ok(Body::List(Page::starting_at(defs, kind, first, id_len)))
    }
}
