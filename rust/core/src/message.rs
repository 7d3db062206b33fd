//! The JSON of each message that the device sends.

use crate::catalog::list::Page;
use crate::code;
use crate::device::{Cancel, Definition, Device, Kind};
use crate::event::Event;
use crate::hub::Hub;
use crate::json::write::{Flow, Writer};
use crate::reply::{Block, Outcome, Records};

/// A JSON-RPC error. The reply's text, if it has any, follows the message.
pub struct Failure {
    pub code: i32,
    pub message: &'static str,
}

/// A reference to a constant [`Failure`].
macro_rules! failure {
    ($code:ident, $message:literal) => {
        &$crate::message::Failure {
            code: $crate::code::$code,
            message: $message,
        }
    };
}
pub(crate) use failure;

pub const TOO_LONG: &Failure = failure!(TOOL_FAILED, "It ran, but its result is too large to send");
pub const CANCELLED: &Failure = &Failure {
    code: code::CANCELLED,
    message: "Cancelled",
};

/// What a response says.
pub enum Body<D: Device> {
    /// A result with these members.
    Fixed(&'static str),
    /// An index into the revisions.
    Initialize(u8),
    List(Page),
    /// The reply's records, as this definition's result, and whether they tell of a failure.
    Handled(&'static D::Def, bool),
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
    pub fn of(def: &'static D::Def, outcome: Outcome, cancelled: Option<Cancel>) -> Self {
        let is_tool = def.kind() == Kind::Tool || !def.kind().is_compiled();
        Self::Error(match outcome {
            Outcome::Done => return Self::Handled(def, false),
            Outcome::Failed | Outcome::Refused if is_tool => return Self::Handled(def, true),
            Outcome::Failed => failure!(INTERNAL_ERROR, ""),
            Outcome::Refused => failure!(INVALID_PARAMS, ""),
            Outcome::Overflow => TOO_LONG,
            Outcome::Stopped if cancelled == Some(Cancel::Timeout) => {
                failure!(TOOL_FAILED, "It ran out of time, and was stopped")
            }
            Outcome::Stopped => CANCELLED,
        })
    }
}

/// One message, ready to be written any number of times.
pub enum Message<'a, D: Device> {
    Response {
        id: &'a [u8],
        body: Body<D>,
        records: Records<'a>,
    },
    Progress {
        token: &'a [u8],
        done: u32,
        total: u32,
    },
    Event(Event<'a>),
}

const NOTIFICATION: &str = r#"{"jsonrpc":"2.0","method":"notifications/"#;

impl<D: Device> Message<'_, D> {
    #[inline(never)]
    pub fn write(&self, out: &mut Writer, hub: &Hub<D>) -> Flow {
        match *self {
            Self::Response { id, body, records } => response(out, hub, id, body, records),
            Self::Progress { token, done, total } => {
                out.lit(NOTIFICATION)?;
                out.lit(r#"progress","params":{"progressToken":"#)?;
                out.raw(token)?;
                out.lit(r#","progress":"#)?;
                out.unsigned(done)?;
                if total != 0 {
                    out.lit(r#","total":"#)?;
                    out.unsigned(total)?;
                }
                out.lit("}}")
            }
            Self::Event(event) => {
                out.lit(NOTIFICATION)?;
                event.write(out)
            }
        }
    }
}

#[inline(always)]
fn response<D: Device>(
    out: &mut Writer,
    hub: &Hub<D>,
    id: &[u8],
    body: Body<D>,
    records: Records,
) -> Flow {
    if id.is_empty() {
        out.lit(r#"{"jsonrpc":"2.0""#)?;
    } else {
        out.lit(r#"{"jsonrpc":"2.0","id":"#)?;
        out.raw(id)?;
    }
    if let Body::Error(failure) = body {
        out.lit(r#","error":{"code":"#)?;
        out.signed(failure.code)?;
        out.then_text(r#","message":""#, failure.message.as_bytes())?;
        if failure.code != code::TOOL_FAILED {
            out.text(records.find::<D>(Block::TEXT).unwrap_or_default())?;
        }
        return out.lit(r#""}}"#);
    }
    out.lit(r#","result":{"#)?;
    match body {
        Body::Fixed(members) => out.lit(members)?,
        Body::Initialize(revision) => hub.write_initialize(out, revision.into())?,
        Body::List(page) => page.write(out, hub.device.definitions())?,
        Body::Handled(def, is_error) => return content::<D>(out, def, is_error, records),
        Body::Error(_) => {}
    }
    out.lit("}}")
}

/// Writes the rest of the response to a call, a read or a prompt.
fn content<D: Device>(
    out: &mut Writer,
    def: &D::Def,
    is_error: bool,
    mut records: Records,
) -> Flow {
    let kind = Some(def.kind())
        .filter(|kind| kind.is_compiled())
        .unwrap_or(Kind::Tool);
    out.lit(match kind {
        Kind::Tool => r#""content":["#,
        Kind::Resource => r#""contents":["#,
        Kind::Prompt => r#""messages":["#,
    })?;
    let mut structure = None;
    let mut first = true;
    while let Some((block, data)) = records.next::<D>() {
        if !core::mem::take(&mut first) {
            out.lit(",")?;
        }
        match kind {
            Kind::Tool => out.then_text(r#"{"type":"text","text":""#, data)?,
            Kind::Resource => {
                out.then_text(r#"{"uri":""#, def.key())?;
                out.optional(r#"","mimeType":""#, def.mime_type())?;
                out.then_text(r#"","text":""#, data)?;
            }
            Kind::Prompt => {
                out.then_text(r#"{"role":"user","content":{"type":"text","text":""#, data)?;
            }
        }
        out.lit(if kind == Kind::Prompt {
            r#""}}"#
        } else {
            r#""}"#
        })?;
        if block == Block::STRUCTURE {
            structure = Some(data);
        }
    }
    if kind != Kind::Tool {
        return out.lit("]}}");
    }
    if let Some(structure) = structure {
        out.lit(r#"],"isError":false,"structuredContent":"#)?;
        out.raw(structure)?;
        return out.lit("}}");
    }
    out.lit(if is_error {
        r#"],"isError":true}}"#
    } else {
        r#"],"isError":false}}"#
    })
}
