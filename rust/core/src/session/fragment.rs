//! Cuts the current message into fragments, as the link has credit for them.

use core::ops::ControlFlow;
use core::sync::atomic::Ordering::Relaxed;

use super::Session;
use crate::device::{Device, DropReason};
use crate::frame::{self, PREFIX};
use crate::json::write::{Position, Writer};

impl<D: Device> Session<D> {
    /// Fragments handed to the transport.
    pub(super) fn sent(&self) -> u32 {
        self.mailbox.sent.load(Relaxed)
    }

    /// Sends until `credits` fragments are in flight beyond the `confirmed` ones. Gives whether a
    /// message, or the wait after one, ended.
    pub(super) fn transmit(&mut self, credits: u32, confirmed: u32) -> bool {
        let mut finished = false;
        loop {
            if self.outgoing.is_none() {
                if self.after.is_some() || self.is_over() {
                    if self.sent() != confirmed {
                        return finished;
                    }
                    finished = true;
                    if self.all_has_left().is_break() {
                        return finished;
                    }
                }
                if !self.may_have_output() || !self.next_message() {
                    return finished;
                }
            }
            if self.sent().wrapping_sub(confirmed) == credits {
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

    /// Whether the link has had its last message.
    fn is_over(&self) -> bool {
        self.closing.is_some() && !self.round.farewell
    }

    /// Does what waited for every fragment to leave. Breaks if that was to drop the link.
    #[inline(never)]
    fn all_has_left(&mut self) -> ControlFlow<()> {
        if let Some(after) = self.after.take() {
            D::invoke(after);
        }
        let Some(reason) = self.closing.filter(|_| self.is_over()) else {
            return ControlFlow::Continue(());
        };
        self.drop_link(reason);
        ControlFlow::Break(())
    }

    /// Gives whether that was the message's last fragment.
    fn send_fragment(&mut self) -> nb::Result<bool, ()> {
        let (device, link) = (self.hub.device, self.link);
        let mut fragment = Fragment {
            session: self,
            is_last: None,
            next: Position::default(),
        };
        device.send(link, &mut fragment)?;
        let is_last = fragment.is_last.ok_or(())?;
        self.position = fragment.next;
        let sent = self.sent().wrapping_add(1);
        self.mailbox.sent.store(sent, Relaxed);
        Ok(is_last)
    }
}

/// A link's next fragment, which is written once the transport has a buffer for it.
pub struct Fragment<'a, D: Device> {
    session: &'a mut Session<D>,
    /// Once it is written: whether it ends its message, and if not, where the next one begins.
    is_last: Option<bool>,
    next: Position,
}

impl<D: Device> Fragment<'_, D> {
    /// Gives its length, or `None` if `buffer` cannot hold a length prefix.
    pub fn write(&mut self, buffer: &mut [u8]) -> Option<usize> {
        self.next = self.session.position;
        let size = buffer.len();
        let (len, excess) = if self.next.is_start() {
            let (prefix, room) = buffer.split_first_chunk_mut::<PREFIX>()?;
            let mut out = Writer::new(room, &mut self.next);
            out.measures = true;
            let _ = self.session.write_message(&mut out);
            if size - out.room() + out.excess > PREFIX + frame::MAX_PAYLOAD {
                self.session.shorten_message()?;
                self.next = Position::default();
                out = Writer::new(room, &mut self.next);
                out.measures = true;
                let _ = self.session.write_any(&mut out);
            }
            *prefix = frame::prefix(size - out.room() + out.excess - PREFIX)?;
            (size - out.room(), out.excess)
        } else {
            let mut out = Writer::new(buffer, &mut self.next);
            let _ = self.session.write_more(&mut out);
            (size - out.room(), out.excess)
        };
        self.is_last = Some(excess == 0);
        Some(len)
    }
}
