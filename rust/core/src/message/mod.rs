//! The JSON of each message that the device sends.

mod content;
mod failure;
mod question;

use crate::catalog::list::Page;
use crate::device::{Cancel, Definition, Device, Kind};
use crate::hub::Hub;
use crate::json::write::{Flow, Writer};
use crate::reply::{Outcome, Records};
pub(crate) use failure::failure;
pub use failure::{CANCELLED, Failure, TOO_LONG, UNKNOWN_RESOURCE};

/// What a response says.
pub enum Body<D: Device> {
    /// A result with nothing in it.
    Empty,
    /// An index into the revisions.
    Initialize(u8),
    Discover,
    List(Page),
    /// The reply's records, as this definition's result, and whether they tell of a failure.
    Handled(&'static D::Def, bool),
    /// The reply's records as completions, and whether there are more.
    Completions(bool),
    /// The reply's records as questions, and the number that the answer must bring.
    Questions(u32),
    /// In place of a response: the subscription in this place has begun.
    Listening(u8),
    Error(&'static Failure),
}

impl<D: Device> Clone for Body<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Device> Copy for Body<D> {}

impl<D: Device> Body<D> {
    /// The response to a call that ended so.
    pub fn of(
        def: &'static D::Def,
        outcome: Outcome,
        cancelled: Option<Cancel>,
        stateless: bool,
    ) -> Self {
        let is_tool = def.kind() == Kind::Tool || !def.kind().is_compiled();
        Self::Error(match outcome {
            Outcome::Done => return Self::Handled(def, false),
            Outcome::Lacking if cfg!(feature = "asking") && stateless => {
                failure!(MISSING_CAPABILITY, "")
            }
            Outcome::Overflow => TOO_LONG,
            Outcome::Stopped if cancelled == Some(Cancel::Timeout) => {
                failure!(TOOL_FAILED, "It ran out of time, and was stopped")
            }
            Outcome::Stopped => CANCELLED,
            _ if is_tool => return Self::Handled(def, true),
            Outcome::Absent => UNKNOWN_RESOURCE,
            Outcome::Refused => failure!(INVALID_PARAMS, ""),
            _ => failure!(INTERNAL_ERROR, ""),
        })
    }

    /// Whether the 2026 revision wants hints on how long to keep it.
    fn is_cacheable(self) -> bool {
        match self {
            Self::Handled(def, _) => def.kind().is_readable(),
            body => matches!(body, Self::Discover | Self::List(_)),
        }
    }
}

/// The answer to one request.
pub struct Response<'a, D: Device> {
    /// Empty if it is not known.
    pub id: &'a [u8],
    pub body: &'a Body<D>,
    pub records: Records<'a>,
    /// Whether the request was of the 2026 revision.
    pub stateless: bool,
}

/// How every notification begins.
pub const NOTIFICATION: &str = r#"{"jsonrpc":"2.0","method":"notifications/"#;

/// Writes `notifications/progress`.
pub fn write_progress(out: &mut Writer, token: &[u8], done: u32, total: u32) -> Flow {
    out.format(
        r#"%progress","params":{"progressToken":%,"progress":"#,
        &[NOTIFICATION.as_bytes(), token],
    )?;
    out.unsigned(done)?;
    if total != 0 {
        out.lit(r#","total":"#)?;
        out.unsigned(total)?;
    }
    out.lit("}}")
}

impl<D: Device> Response<'_, D> {
    #[inline(always)]
    pub fn write(&self, out: &mut Writer, hub: &Hub<D>) -> Flow {
        let Self {
            id, body, records, ..
        } = *self;
        let stateless = cfg!(feature = "stateless") && self.stateless;
        if let Body::Questions(number) = *body
            && cfg!(feature = "asking")
            && !stateless
        {
            return question::as_request::<D>(out, number, records);
        }
        if id.is_empty() {
            out.lit(r#"{"jsonrpc":"2.0""#)?;
        } else {
            out.pair(br#"{"jsonrpc":"2.0","id":"#, id)?;
        }
        match *body {
            Body::Error(failure) => return failure.write::<D>(out, records, stateless),
            Body::Questions(number) if cfg!(feature = "asking") && stateless => {
                return question::as_result::<D>(out, number, records);
            }
            Body::Empty if stateless => return out.lit(r#","result":{"resultType":"complete"}}"#),
            _ => {}
        }
        let open = match stateless {
            false => r#","result":{"#,
            // New firmware can change anything, and only a paired host may see it.
            true if body.is_cacheable() => {
                r#","result":{"resultType":"complete","ttlMs":0,"cacheScope":"private","#
            }
            true => r#","result":{"resultType":"complete","#,
        };
        if let Body::Handled(def, is_error) = *body {
            return content::write::<D>(out, open, def, is_error, records);
        }
        out.lit(open)?;
        match *body {
            Body::List(ref page) => {
                out.lit(page.opening())?;
                return page.write(out, hub.device.definitions());
            }
            Body::Initialize(revision) => hub.write_initialize(out, revision.into())?,
            Body::Discover if stateless => hub.write_discover(out)?,
            Body::Completions(more) if cfg!(feature = "completion") => {
                content::completions::<D>(out, records, more)?;
            }
            _ => {}
        }
        out.lit("}}")
    }
}
