//! A handler's view of its call: the arguments that came, and the answer that it gives.

use crate::Error;
use crate::device::{Definition, Device, Hook};
use crate::handle::{Link, Request};
use crate::json::write::Writer;
use crate::reply::{Block, Loan, Outcome, Reply};
use crate::schema::{Field, Schema, decode, describe, encode};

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
    pub arguments: &'a mut [u8],
    pub(crate) reply: &'a mut Reply,
}

impl<D: Device> Call<'_, D> {
    /// Checks the arguments and fills the zeroed `target`. If they are refused, the call is
    /// answered with the reason, and the handler must not run.
    pub fn decode(&mut self, target: &mut [u8]) -> Result<(), Error> {
        let schema = self.def.arguments();
        if schema.text().is_some() {
            return Ok(());
        }
        let fields = schema.fields();
        // Decoding rewrites strings where they lie, so the text is no longer JSON afterwards.
        let json = core::mem::take(&mut self.arguments);
        decode::arguments(fields, json, target).map_err(|fault| {
            self.reply
                .explain::<D>(Outcome::Refused, &|out| fault.explain(out, fields));
            Error::Invalid
        })
    }

    /// Answers with a copy of `text`, in place of any earlier answer.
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
            let size = content.len();
            let mut out = Writer::new(content, Default::default());
            match encode::object::<D, _>(&mut out, schema.fields(), source) {
                Ok(()) => return Some(size - out.room()),
                Err(encode::Fault::Wrong(field)) => wrong = Some(field),
                Err(encode::Fault::Full) => {}
            }
            None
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

    /// Has `hook` run once the reply has left, or cannot.
    pub fn after_reply(&mut self, hook: Hook) {
        self.reply.after = Some(hook);
    }

    /// Makes the answer agree with what the handler returned.
    #[inline(never)]
    pub(crate) fn settle(&mut self, status: Status) {
        let reply = &mut *self.reply;
        let (text, code) = match (reply.outcome, status) {
            (_, Status::Cancelled) => return reply.reset::<D>(Outcome::Stopped),
            (Outcome::Overflow, _) => return reply.reset::<D>(Outcome::Overflow),
            (Outcome::Done, Status::Failed(code)) => ("It failed with error ", Some(code)),
            (Outcome::Done, Status::Pending) => (
                "It may still be running: the firmware must declare it .async",
                None,
            ),
            (Outcome::Done, Status::Done)
                if self.def.result().is_some()
                    && reply.records().find::<D>(Block::STRUCTURE).is_none() =>
            {
                ("It ran, but did not give its declared result", None)
            }
            _ => return,
        };
        reply.explain::<D>(Outcome::Failed, &|out| {
            out.lit(text)?;
            code.map_or(Ok(()), |code| out.signed(code))
        });
    }
}
