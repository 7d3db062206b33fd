//! Finds what the outgoing message is written from.

use super::Session;
use super::era::Caller;
use super::output::Message;
use crate::catalog::list::Page;
use crate::device::{Device, DropReason};
use crate::frame::PREFIX;
use crate::json::write::{Flow, Full, Writer};
use crate::message::{self, Body, Response, failure};
use crate::reply::Reply;
use crate::watch::{Notice, Subject};

impl<D: Device> Session<D> {
    /// Writes the first fragment of the outgoing message.
    #[inline(always)]
    pub(super) fn write_message(&self, out: &mut Writer) -> Flow {
        match self.outgoing {
            Some(Message::Answer) if !self.long_id.is_some() => self.respond(out, &self.id),
            _ => self.write_any(out),
        }
    }

    /// Writes a later one.
    #[inline(always)]
    pub(super) fn write_more(&self, out: &mut Writer) -> Flow {
        match &self.answer {
            Some(Body::List(page)) if Page::has_begun(out) => {
                page.write(out, self.hub.device.definitions())
            }
            _ => self.write_any(out),
        }
    }

    /// Writes any fragment, with no short cut.
    #[inline(never)]
    pub(super) fn write_any(&self, out: &mut Writer) -> Flow {
        let call = |slot: u8| self.calls.get(usize::from(slot)).ok_or(Full);
        match *self.outgoing.as_ref().ok_or(Full)? {
            Message::Answer if self.long_id.is_some() => {
                let id = PREFIX + self.long_id.start()..PREFIX + self.long_id.end();
                let device = self.hub.device;
                device.inbox(self.link.index(), id, |id| self.respond(out, id))
            }
            Message::Answer => self.respond(out, &self.id),
            Message::Pending { slot, .. } if cfg!(feature = "pending") => {
                self.respond(out, &call(slot)?.id)
            }
            Message::Event if cfg!(feature = "events") => {
                self.events.front().ok_or(Full)?.write(out)
            }
            Message::Progress { slot, done, total } if cfg!(feature = "pending") => {
                message::write_progress(out, &call(slot)?.token, done, total)
            }
            Message::Notice(listener, subject) if Notice::IS_COMPILED => {
                self.write_notice(out, listener, subject)
            }
            _ => self.respond(out, &[]),
        }
    }

    /// Writes the outgoing response.
    #[inline(never)]
    fn respond(&self, out: &mut Writer, id: &[u8]) -> Flow {
        let (body, reply, caller) = match (&self.outgoing, &self.answer) {
            (Some(Message::Answer), Some(body)) => (body, Some(&self.reply), self.caller),
            (Some(Message::Pending { slot, body }), _) if cfg!(feature = "pending") => {
                let caller = self.calls.get(usize::from(*slot)).map(|call| call.caller);
                (body, self.taken.as_deref(), caller.unwrap_or_default())
            }
            _ => (self.farewell(), None, Caller::default()),
        };
        if let Body::Listening(listener) = *body
            && Notice::IS_COMPILED
        {
            return self.write_notice(out, listener, Subject::Begun);
        }
        let response = Response {
            id,
            body,
            records: reply.map(Reply::records).unwrap_or_default(),
            stateless: caller.is_stateless(),
        };
        response.write(out, self.hub)
    }

    fn farewell(&self) -> &'static Body<D> {
        match self.closing {
            Some(DropReason::Overrun) => &Body::Error(failure!(
                FRAME_TOO_LARGE,
                "Writes overran the window; dropping the link"
            )),
            _ => &Body::Error(failure!(
                PARSE_ERROR,
                "Half a frame, then silence; dropping the link"
            )),
        }
    }

    fn write_notice(&self, out: &mut Writer, listener: u8, subject: Subject) -> Flow {
        let watches = &*self.watches.first().ok_or(Full)?.table;
        Notice {
            watches,
            listener,
            subject,
        }
        .write(out)
    }

    /// Puts an error in the place of a response that no frame can hold.
    pub(super) fn shorten_message(&mut self) -> Option<()> {
        let body = match &mut self.outgoing {
            Some(Message::Answer) => self.answer.as_mut()?,
            Some(Message::Pending { body, .. }) => body,
            _ => return None,
        };
        *body = Body::Error(message::TOO_LONG);
        Some(())
    }
}
