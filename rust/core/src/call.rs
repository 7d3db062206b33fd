//! A handler's view of its call: the arguments that came, and the answer that it gives.

use crate::ask::{Abilities, Answers};
use crate::device::{Definition, Device, Hook, Kind};
use crate::handle::{Link, Request};
use crate::json::scan::Span;
use crate::json::write::{Full, Writer};
use crate::reply::{Block, Loan, Outcome, Reply};
use crate::schema::{Field, Schema, decode, describe, encode};
use crate::{Error, bytes};

/// `-ENOENT`, which is the same in every C library.
const NO_ENTRY: i32 = -2;

/// What a handler returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// It has answered.
    Done,
    /// It will answer later.
    Pending,
    /// It stopped because the call was cancelled.
    Cancelled,
    /// It failed with this code.
    Failed(i32),
}

/// One call, while its handler runs.
pub struct Call<'a, D: Device> {
    /// What was called.
    pub def: &'static D::Def,
    /// Who called.
    pub link: Link,
    /// Its handle, if it may become pending.
    pub request: Request,
    /// The `arguments` object, or nothing.
    pub(crate) arguments: &'a mut [u8],
    pub(crate) reply: &'a mut Reply,
    pub(crate) abilities: Abilities,
    pub(crate) answers: Option<&'a Answers>,
    /// The part of `arguments` that may be read, if not all of it.
    pub(crate) focus: Option<Span>,
}

/// A block for [`Call::add`]. Texts that were not given are empty.
pub struct Content<'a> {
    /// Its kind.
    pub block: Block,
    /// An embedded resource's or a link's URI.
    pub uri: &'a [u8],
    /// Its media type.
    pub mime_type: &'a [u8],
    /// In a prompt, whether it is the assistant's message and not the user's.
    pub is_assistant: bool,
    /// Its text or bytes.
    pub data: Loan,
    /// Whether the data stays where it is, or is copied.
    pub is_lent: bool,
}

impl<'a, D: Device> Call<'a, D> {
    pub(crate) fn new(
        def: &'static D::Def,
        link: Link,
        request: Request,
        arguments: &'a mut [u8],
        reply: &'a mut Reply,
        abilities: Abilities,
    ) -> Self {
        Self {
            def,
            link,
            request,
            arguments,
            reply,
            abilities,
            answers: None,
            focus: None,
        }
    }

    /// Checks the arguments and fills `target`. If they are refused, the call is
    /// answered with the reason, and the handler must not run.
    pub fn decode(&mut self, mut target: &mut [u8]) -> Result<(), Error> {
        let schema = self.def.arguments();
        bytes::clear(&mut target);
        if schema.text().is_some() {
            return Ok(());
        }
        let fields = schema.fields();
        // Decoding rewrites strings where they lie, so the text is no longer JSON afterwards.
        let json = core::mem::take(&mut self.arguments);
        decode::arguments(fields, json, target).map_err(|fault| self.refuse(fault))
    }

    #[cold]
    #[inline(never)]
    fn refuse(
        &mut self,
        fault: decode::Fault<<<D::Def as Definition>::Schema as Schema>::Field>,
    ) -> Error {
        let fields = self.def.arguments().fields();
        self.reply
            .explain::<D>(Outcome::Refused, &|out| fault.explain(out, fields));
        Error::Invalid
    }

    /// Answers with a copy of `text`, in place of any earlier answer.
    #[inline(always)]
    pub fn text(&mut self, text: &[u8], is_error: bool) -> Result<(), Error> {
        self.reply.reset::<D>(if is_error {
            Outcome::Failed
        } else {
            Outcome::Done
        });
        self.reply.copy(Block::TEXT, text)
    }

    /// Answers with lent text, in place of any earlier answer.
    pub fn lend(&mut self, loan: Loan) -> Result<(), Error> {
        self.reply.reset::<D>(Outcome::Done);
        self.reply.lend::<D>(Block::TEXT, loan)
    }

    /// Answers with a structure, in place of any earlier answer.
    pub fn structure(&mut self, schema: &impl Schema, source: &[u8]) -> Result<(), Error> {
        self.reply.reset::<D>(Outcome::Done);
        let mut wrong = None;
        let pushed = self.reply.push(Block::STRUCTURE, false, |content| {
            let written = Writer::fill(content, |out| {
                encode::object::<D, _>(out, schema.fields(), source).map_err(|fault| {
                    if let encode::Fault::Wrong(field) = fault {
                        wrong = Some(field);
                    }
                    Full
                })
            });
            written.ok()
        });
        let Some(field) = wrong else {
            return pushed;
        };
        self.reply.explain::<D>(Outcome::Failed, &|out| {
            out.then_text("It ran, but its result '", field.name())?;
            out.lit("' is not ")?;
            describe::in_words(out, field)
        });
        Err(Error::Invalid)
    }

    /// Answers with a JSON object as the structured result, in place of any earlier answer.
    pub fn json(&mut self, object: &[u8]) -> Result<(), Error> {
        if !(object.starts_with(b"{") && crate::json::scan::is_valid(object)) {
            return Err(Error::Invalid);
        }
        self.reply.reset::<D>(Outcome::Done);
        self.reply.copy(Block::STRUCTURE, object)
    }

    /// Has `hook` run once the reply has left, or cannot.
    pub fn after_reply(&mut self, hook: Hook) {
        self.reply.after = Some(hook);
    }

    /// Adds a block to the answer. If it does not fit, the whole answer is spoiled.
    pub fn add(&mut self, content: &Content) -> Result<(), Error> {
        let reply = &mut *self.reply;
        if matches!(reply.outcome, Outcome::Asking | Outcome::Lacking) {
            reply.reset::<D>(Outcome::Done);
        }
        let has_uri = !content.uri.is_empty() || self.def.kind().is_readable();
        let is_whole = match content.block {
            Block::TEXT => true,
            Block::IMAGE | Block::AUDIO => {
                !content.mime_type.is_empty() || self.def.kind().is_readable()
            }
            Block::LINK => !content.uri.is_empty() && !self.def.kind().is_readable(),
            _ => has_uri,
        };
        let mut described = Ok(());
        if !is_whole {
            reply.explain::<D>(Outcome::Failed, &|out| {
                out.lit("It ran, but gave a block without its uri or media type")
            });
            described = Err(Error::Invalid);
        }
        let role: &[u8] = if content.is_assistant { b"!" } else { b"" };
        for (block, text) in [
            (Block::URI, content.uri),
            (Block::MIME_TYPE, content.mime_type),
            (Block::ASSISTANT, role),
        ] {
            if !text.is_empty() {
                described = described.and_then(|()| reply.copy(block, text));
            }
        }
        let Loan { address, len, .. } = content.data;
        match described {
            Ok(()) if content.is_lent => reply.lend::<D>(content.block, content.data),
            _ => {
                let copied =
                    described.and_then(|()| reply.copy(content.block, D::bytes(address, len)));
                content.data.release::<D>();
                copied
            }
        }
    }

    /// During a completion: offers `value` if it begins with what was typed.
    pub fn suggest(&mut self, value: &[u8]) -> Result<(), Error> {
        const MOST: usize = 100;
        let typed = self.readable();
        if !value
            .get(..typed.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(typed))
        {
            return Ok(());
        }
        let mut records = self.reply.records();
        if core::iter::from_fn(|| records.next::<D>()).count() == MOST {
            self.reply.outcome = Outcome::Overflow;
            return Err(Error::TooLarge);
        }
        self.reply.copy(Block::TEXT, value)
    }

    /// What the handler may read: its arguments, the client's answer, or what was typed.
    pub fn readable(&self) -> &[u8] {
        self.focus
            .map_or(self.arguments, |focus| focus.of(self.arguments))
    }
}

impl Reply {
    /// Makes the answer agree with what the handler returned.
    #[inline(never)]
    pub(crate) fn settle<D: Device>(&mut self, def: &D::Def, status: Status) {
        let has_result = || self.records().find::<D>(Block::STRUCTURE).is_some();
        let (text, code) = match (self.outcome, status) {
            (_, Status::Cancelled) => return self.reset::<D>(Outcome::Stopped),
            (Outcome::Overflow, _) => return self.reset::<D>(Outcome::Overflow),
            (Outcome::Done, Status::Failed(NO_ENTRY)) if def.kind().is_readable() => {
                // A template's URI is in the reply already.
                let uri = if def.kind() == Kind::Resource {
                    def.key()
                } else {
                    &[]
                };
                return self.explain::<D>(Outcome::Absent, &|out| out.raw(uri));
            }
            (Outcome::Done | Outcome::Asking, Status::Failed(code)) => {
                ("It failed with error ", Some(code))
            }
            (Outcome::Done, Status::Pending) => (
                "It may still be running: the firmware must declare it .async",
                None,
            ),
            (Outcome::Done, Status::Done) if def.result().is_some() && !has_result() => {
                ("It ran, but did not give its declared result", None)
            }
            _ => return,
        };
        self.explain::<D>(Outcome::Failed, &|out| {
            out.lit(text)?;
            code.map_or(Ok(()), |code| out.signed(code))
        });
    }
}
