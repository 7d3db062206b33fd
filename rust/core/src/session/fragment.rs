//! Cuts the current message into fragments, as the link has credit for them.

use core::sync::atomic::Ordering::Relaxed;

use super::Session;
use crate::device::{Device, DropReason};
use crate::frame::{self, PREFIX};
use crate::json::write::{Position, Writer};
use crate::message::{self, Body};

impl<D: Device> Session<D> {
    /// Fragments handed to the transport.
    pub(super) fn sent(&self) -> u32 {
        self.mailbox.sent.load(Relaxed)
    }

    /// Sends until [`Self::sent`] reaches `limit`. Gives whether a message, or the wait after one, ended.
    pub(super) fn transmit(&mut self, limit: u32, confirmed: u32, now: u32) -> bool {
        let mut finished = false;
        loop {
            if self.outgoing.source.is_none() {
                let is_over = self.closing.is_some() && !self.round.farewell;
                if self.after.is_some() || is_over {
                    if self.sent() != confirmed {
                        return finished;
                    }
                    finished = true;
                    if let Some(after) = self.after.take() {
                        D::invoke(after);
                    }
                    if let Some(reason) = self.closing.filter(|_| is_over) {
                        self.drop_link(reason);
                        return finished;
                    }
                }
                if !self.next_message(now) {
                    return finished;
                }
            }
            if self.sent() == limit {
                return finished;
            }
            match self.send_fragment() {
                Ok(true) => {
                    self.finish_message();
                    finished = true;
                }
                Ok(false) => {}
                Err(nb::Error::WouldBlock) => return finished,
                Err(nb::Error::Other(())) => {
                    self.drop_link(DropReason::SendFailed);
                    return finished;
                }
            }
        }
    }

    /// Gives whether that was the message's last fragment.
    fn send_fragment(&mut self) -> nb::Result<bool, ()> {
        let (device, link) = (self.hub.device, self.link);
        let mut fragment = Fragment {
            session: self,
            next: None,
        };
        device.send(link, &mut fragment)?;
        self.outgoing.position = fragment.next.ok_or(())?;
        let sent = self.sent().wrapping_add(1);
        self.mailbox.sent.store(sent, Relaxed);
        Ok(self.outgoing.position.is_start())
    }
}

/// A link's next fragment, which is written once the transport has a buffer for it.
pub struct Fragment<'a, D: Device> {
    session: &'a mut Session<D>,
    /// Once it is written: where the next one begins, which after the last is a message's start.
    next: Option<Position>,
}

impl<D: Device> Fragment<'_, D> {
    /// Gives its length, or `None` if `buffer` cannot hold a length prefix.
    pub fn write(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let session = &mut *self.session;
        let (size, position) = (buffer.len(), session.outgoing.position);
        loop {
            let start = if position.is_start() { PREFIX } else { 0 };
            let mut out = Writer::new(buffer.get_mut(start..)?, position);
            out.measures = session.outgoing.len == 0;
            let _ = session.write_message(&mut out);
            let (len, excess) = (size - out.room(), out.excess);
            let next = if excess == 0 {
                Position::START
            } else {
                out.position
            };
            let outgoing = &mut session.outgoing;
            if out.measures {
                let Ok(total) = u16::try_from(len - PREFIX + excess) else {
                    outgoing.body = Body::Error(message::TOO_LONG);
                    continue;
                };
                outgoing.len = total;
            }
            if position.is_start() {
                *buffer.first_chunk_mut()? = frame::prefix(outgoing.len.into())?;
            }
            self.next = Some(next);
            return Some(len);
        }
    }
}
