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
    #[inline(always)]
    pub(super) fn transmit(&mut self, limit: u32, confirmed: u32, now: u32) -> bool {
        let mut finished = false;
        loop {
            if self.outgoing.is_none() {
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
    #[inline(never)]
    fn send_fragment(&mut self) -> nb::Result<bool, ()> {
        let (device, link) = (self.hub.device, self.link);
        let request = PREFIX..PREFIX + self.long_id.end();
        let mut next = Err(nb::Error::Other(()));
        device.send(link, &mut |buffer| {
            let (len, position) = device.inbox(link.index(), request.clone(), |payload| {
                self.write_fragment(buffer, payload)
            })?;
            next = Ok(position);
            Some(len)
        })?;
        let next = next?;
        self.mailbox
            .sent
            .store(self.sent().wrapping_add(1), Relaxed);
        if let Some(outgoing) = &mut self.outgoing {
            outgoing.position = next;
        }
        Ok(next.is_none())
    }

    /// Gives the fragment's length, and where the next begins unless this is the last.
    /// `payload` is the latest request, as far as its `id` if that was too long to copy.
    #[inline(always)]
    fn write_fragment(
        &mut self,
        buffer: &mut [u8],
        payload: &[u8],
    ) -> Option<(usize, Option<Position>)> {
        let size = buffer.len();
        loop {
            let outgoing = self.outgoing.as_ref()?;
            let message = self.message(outgoing, payload)?;
            let start = if outgoing.position.is_some() {
                0
            } else {
                PREFIX
            };
            let mut out = Writer::new(
                buffer.get_mut(start..)?,
                outgoing.position.unwrap_or_default(),
            );
            let next = message
                .write(&mut out, self.hub)
                .err()
                .map(|_| out.position);
            let len = size - out.room();
            if start == 0 {
                return Some((len, next));
            }
            // A message that fits one fragment is never measured.
            let total = match (next, outgoing.len) {
                (None, _) => len - PREFIX,
                (_, Some(total)) => total.into(),
                _ => Writer::measure(|out| message.write(out, self.hub)),
            };
            let outgoing = self.outgoing.as_mut()?;
            if let Some(prefix) = frame::prefix(total) {
                outgoing.len = Some(total as u16);
                *buffer.first_chunk_mut()? = prefix;
                return Some((len, next));
            }
            outgoing.body = Body::Error(message::TOO_LONG);
        }
    }
}
