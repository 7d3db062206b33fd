//! Decides what one message gets: a handler, a list, an error, or nothing.

use super::invoke::Job;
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
/// Unless a request is refused, it is now pending or its response is the session's `answer`.
pub type Served = Result<(), Refusal>;
/// The same, unless there is a handler still to run.
pub type Admitted<D> = Result<Option<Job<D>>, Refusal>;
/// `WouldBlock` means that the message must be offered again later.
pub type Dispatched<D> = nb::Result<Option<Job<D>>, core::convert::Infallible>;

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
pub fn method(envelope: &Envelope) -> Result<Method, Refusal> {
    match envelope.found.flaw {
        Some(Flaw::TooDeep) => return Err(failure!(INVALID_REQUEST, "Nested more than 32 deep")),
        Some(Flaw::RepeatedMember) => {
            return Err(failure!(INVALID_REQUEST, "A member is repeated"));
        }
        None => {}
    }
    let version = envelope.get(Member::Version).within(envelope.text);
    let is_current = version.and_then(<[u8]>::first_chunk) == Some(b"\"2.0\"")
        || choice(envelope.value(Member::Version), &["2.0"]).is_some();
    let name = envelope.get(Member::Method).within(envelope.text);
    let name = name.and_then(Text::of).filter(|_| is_current);
    let name = name.ok_or(failure!(
        INVALID_REQUEST,
        "A request needs jsonrpc 2.0 and a method"
    ))?;
    let known = name
        .among(METHOD_NAMES)
        .and_then(|index| METHODS.get(index));
    Ok(known.copied().unwrap_or(Method::Unknown))
}

impl<D: Device> Session<D> {
    /// Counts a request, and answers it if it was refused.
    #[inline(never)]
    pub(super) fn conclude(&mut self, served: Served) {
        let counters = &self.hub.counters;
        counters.requests.raise();
        if served.is_err() || self.reply.outcome == Outcome::Refused {
            counters.refused.raise();
        }
        match (served, self.answer) {
            (Err(refusal), _) => self.answer = Some(Body::Error(refusal)),
            (_, Some(Body::Questions(number))) if cfg!(feature = "asking") => self.detach(number),
            // The slot speaks for this request from now on.
            (_, None) if cfg!(feature = "stateless") => self.caller = Default::default(),
            _ => {}
        }
    }

    /// Serves one message, or gives the handler that will.
    #[inline(always)]
    pub(super) fn dispatch(
        &mut self,
        envelope: &mut Envelope,
        is_cancelled: bool,
    ) -> Dispatched<D> {
        let method = method(envelope);
        let has = |member| envelope.get(member).is_some();
        if !has(Member::Method) && (has(Member::Result) || has(Member::Error)) {
            // Answering a response could start an endless exchange of errors.
            if cfg!(feature = "asking") {
                self.take_response(envelope);
            }
            return Ok(None);
        }
        if !has(Member::Id) && envelope.first(Member::Method) == Some(b'"') {
            if matches!(method, Ok(Method::Cancelled)) {
                let id = envelope.value(Member::RequestId);
                self.cancel_by_id(id);
                if CAN_LISTEN {
                    self.stop_listening(id);
                }
            }
            return Ok(None);
        }
        if matches!(method, Ok(Method::Initialize)) && self.has_pending() {
            // The old calls are answered first, so that none can pass for a reply to a new one.
            self.cancel_all(Cancel::Client);
            return Err(nb::Error::WouldBlock);
        }
        match self.admit(method, envelope, is_cancelled) {
            Ok(Some(job)) => return Ok(Some(job)),
            served => self.conclude(served.map(drop)),
        }
        Ok(None)
    }

    /// Keeps a request's `id`, and serves it if nothing is wrong with it.
    #[inline(always)]
    fn admit(
        &mut self,
        method: Result<Method, Refusal>,
        envelope: &mut Envelope,
        is_cancelled: bool,
    ) -> Admitted<D> {
        let span = envelope.get(Member::Id);
        let Some(id) = span.within(envelope.text).filter(|id| is_token(id)) else {
            method?;
            return Err(failure!(
                INVALID_REQUEST,
                "The id must be a string or a number"
            ));
        };
        if Token::can_hold(id) {
            self.id.set(id);
        } else {
            self.long_id = span;
        }
        let identified = match method {
            Ok(_) => self.identify(envelope),
            Err(refusal) => Err(refusal),
        };
        if self.slot_of(id).is_some() {
            return Err(failure!(
                INVALID_REQUEST,
                "A call with this id is still pending"
            ));
        }
        identified?;
        if is_cancelled && self.host.is_stateless() && self.caller.is_stateless() {
            // In the 2026 revision, it gets no reply.
            self.caller = Default::default();
            self.narrow_level();
            return Ok(None);
        }
        if is_cancelled {
            return Err(message::CANCELLED);
        }
        self.serve(method?, envelope)
    }

    #[inline(always)]
    fn serve(&mut self, method: Method, envelope: &mut Envelope) -> Admitted<D> {
        let member = |member| envelope.value(member);
        let is_object = |member| matches!(envelope.first(member), None | Some(b'n' | b'{'));
        if !is_object(Member::Params) || !is_object(Member::Arguments) {
            return Err(failure!(
                INVALID_PARAMS,
                "params and arguments must be objects"
            ));
        }
        self.answer = Some(match method {
            Method::Use(_) | Method::DryRun => return self.call(method, envelope),
            Method::List(kind) => self.list(kind, envelope)?,
            Method::Ping => Body::Empty,
            Method::Initialize => {
                self.greet(envelope);
                Body::Initialize(
                    choice(member(Member::ProtocolVersion), &REVISIONS).unwrap_or(0) as u8,
                )
            }
            Method::SetLevel if cfg!(feature = "events") => {
                self.set_level(member(Member::Level)).and(Ok(Body::Empty))?
            }
            Method::Subscribe(on) if cfg!(feature = "subscriptions") => {
                self.subscribe(on, envelope).and(Ok(Body::Empty))?
            }
            Method::Complete if cfg!(feature = "completion") => self.complete(envelope)?,
            Method::Discover | Method::Listen
                if cfg!(feature = "stateless") && !self.caller.is_stateless() =>
            {
                return Err(failure!(
                    INVALID_PARAMS,
                    "_meta needs protocolVersion 2026-07-28"
                ));
            }
            Method::Discover if cfg!(feature = "stateless") => Body::Discover,
            Method::Listen if CAN_LISTEN => self.listen(envelope)?,
            _ => {
                let name = Text::of(member(Member::Method)).map_or(&[][..], |name| name.0);
                return Err(self.name_unknown(failure!(METHOD_NOT_FOUND, "Unknown method: "), name));
            }
        });
        Ok(None)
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
    fn list(&self, kind: Kind, envelope: &Envelope) -> Result<Body<D>, Refusal> {
        let (cursor, id) = (envelope.get(Member::Cursor), envelope.get(Member::Id));
        let (cursor, id_len) = (cursor.of(envelope.text), id.end() - id.start());
        let defs = self.hub.device.definitions();
        let mut first = 0;
        if !matches!(cursor, [] | [b'n', ..] | b"\"\"") {
            let index = Text::of(cursor).and_then(|text| number::integer(text.0));
            let index = index.filter(|index| (0..defs.len() as i64).contains(index));
            first = index.ok_or(failure!(INVALID_PARAMS, "Unknown cursor"))? as usize;
        }
        Ok(Body::List(Page::starting_at(defs, kind, first, id_len)))
    }
}
