//! Takes messages from the receive buffer in order, one at a time, and gives their room back.

use super::Session;
use crate::bytes;
use crate::device::Device;
use crate::envelope::Envelope;
use crate::inbox::Frame;
use crate::json::scan::{self, Scanner, Span};
use crate::message::failure;

/// Reads the message at `*at` in a frame's payload: the whole payload, or a member of a batch.
/// Afterwards `*at` is the next member's place, or 0 if there is none. `None` if it is not JSON.
#[inline(never)]
pub fn read_message(payload: &[u8], at: &mut u16, envelope: &mut Envelope) -> Option<()> {
    let mut start = core::mem::take(at).into();
    if start == 0 && payload.first() != Some(&b'{') {
        start = first_member(payload)?;
    }
    let mut end = envelope.read(payload, start)?;
    if start == 0 {
        return scan::is_end(payload, end).then_some(());
    }
    // The batch has been checked, so a comma or the closing bracket is next.
    if scan::expect(payload, &mut end, b',').is_some() {
        *at = end as u16;
    }
    Some(())
}

/// Where a batch's first member is, or 0 if this is no batch or an empty one. No member may run
/// unless the whole batch is JSON.
#[inline(never)]
fn first_member(payload: &[u8]) -> Option<usize> {
    let mut first = 0;
    if scan::expect(payload, &mut first, b'[').is_none() || scan::peek(payload, &mut first) == b']'
    {
        return Some(0);
    }
    let end = Scanner::default().value_end(payload, 0)?;
    scan::is_end(payload, end.get()).then_some(first)
}

impl<D: Device> Session<D> {
    /// Serves the next message, if the last has been answered. Gives whether it did.
    #[inline(never)]
    pub(super) fn intake(&mut self, frames: &mut [u8], now: u32) -> bool {
        self.find_cancellations(frames, now);
        if self.answer.is_some() || self.after.is_some() {
            return false;
        }
        let Some(frame) = Frame::at(frames, 0) else {
            return false;
        };
        let payload = frames
            .get_mut(frame.start()..frame.end())
            .unwrap_or_default();
        let mut envelope = Envelope::EMPTY;
        let mut next = self.batch_at;
        self.id.clear();
        self.caller = Default::default();
        if frame.is_too_large() || read_message(payload, &mut next, &mut envelope).is_none() {
            self.refuse_frame(match frame.is_too_large() {
                true => failure!(FRAME_TOO_LARGE, "The message is longer than maxMessageSize"),
                false => failure!(INVALID_JSON, "The message is not valid UTF-8 JSON"),
            });
        } else if self
            .dispatch(&envelope, payload, frame.is_cancelled(), now)
            .is_err()
        {
            return false;
        }
        self.batch_at = next;
        if next == 0 {
            self.spent = frame.end() as u16;
        }
        true
    }

    /// Frees the first frame if nothing needs it any more. Gives its size.
    ///
    /// This comes before the reply is sent: on seeing that, the host may fill the window again.
    #[inline(never)]
    pub(super) fn release_frame(&mut self, waiting: usize) -> usize {
        if self.answer.is_none() {
            self.long_id = Span::NONE;
        }
        if self.long_id.is_some() {
            return 0;
        }
        let spent = core::mem::take(&mut self.spent);
        self.inspected = self.inspected.saturating_sub(spent);
        self.discard_input(self.link.index(), spent.into());
        waiting.min(spent.into())
    }

    /// Removes the first `count` bytes of the receive buffer, which are whole frames.
    #[inline(never)]
    pub(super) fn discard_input(&mut self, index: usize, count: usize) {
        let device = self.hub.device;
        let shift =
            |start, end| device.inbox(index, start..end, |part| bytes::shift_down(part, count));
        // Whole frames move without the lock. Only the rest moves under it.
        let mut moved = count;
        while count != 0
            && let Some(settled) = self.mailbox.lock(|shared| {
                let inbox = &mut shared.inbox;
                if inbox.settled > moved {
                    return Some(inbox.settled);
                }
                if inbox.len > moved {
                    shift(moved - count, inbox.len);
                }
                inbox.forget(count);
                None
            })
        {
            shift(moved - count, settled);
            moved = settled;
        }
    }
}
