//! Takes messages from the receive buffer in order, one at a time, and gives their room back.

use nb::Error::WouldBlock;

use super::Session;
use super::dispatch::Dispatched;
use crate::bytes;
use crate::device::Device;
use crate::envelope::{Envelope, Flaw};
use crate::inbox::Frame;
use crate::json::scan::{self, Scanner, Span};
use crate::message::failure;

/// In a member's place: its batch is nested too deep to have been checked whole, so none may run.
const UNCHECKED: u16 = 1 << 15;

/// Reads the message at `*at` in a frame's payload: the whole payload, or a member of a batch.
/// Afterwards `*at` is the next member's place, or 0 if there is none. `None` if it is not JSON.
#[inline(never)]
pub fn read_message(envelope: &mut Envelope, at: &mut u16) -> Option<()> {
    let mut start = core::mem::take(at);
    if start == 0 && envelope.text.first() != Some(&b'{') {
        start = first_member(envelope.text)?;
    }
    let mut end = envelope.read((start & !UNCHECKED).into())?;
    let payload = &*envelope.text;
    if start == 0 {
        return scan::is_end(payload, end).then_some(());
    }
    if start & UNCHECKED != 0 {
        envelope.found.flaw = Some(Flaw::TooDeep);
    }
    // The batch has been checked, so a comma or the closing bracket is next.
    if scan::expect(payload, &mut end, b',').is_some() {
        *at = end as u16 | start & UNCHECKED;
    }
    Some(())
}

/// Where a batch's first member is, or 0 if this is no batch or an empty one. No member may run
/// unless the whole batch is JSON.
#[inline(never)]
fn first_member(payload: &[u8]) -> Option<u16> {
    let mut first = 0;
    if scan::expect(payload, &mut first, b'[').is_none() || scan::peek(payload, &mut first)? == b']'
    {
        return Some(0);
    }
    let mut scanner = Scanner::new(payload);
    scan::is_end(payload, scanner.value_end(0)?.get()).then_some(())?;
    Some(first as u16 | if scanner.too_deep { UNCHECKED } else { 0 })
}

impl<D: Device> Session<D> {
    /// Takes the next message of the first `waiting` bytes, if the last has been answered. Its
    /// handler is left to the caller, and so has the stack that reading it took.
    #[inline(never)]
    pub(super) fn intake(&mut self, waiting: u16) -> Dispatched<D> {
        let device = self.hub.device;
        device.inbox(self.link.index(), 0..waiting.into(), |frames| {
            let mut frame = Frame::at(frames, 0).ok_or(WouldBlock)?;
            let is_free = self.answer.is_none() && self.after.is_none();
            // A message that is about to be served in any case need not be read twice.
            if is_free && self.inspected == 0 && frames.get(frame.start()) == Some(&b'{') {
                self.inspected = frame.end() as u16;
            }
            if self.inspected < waiting {
                self.find_cancellations(frames);
                // One of them may have marked this frame.
                frame = Frame::at(frames, 0).ok_or(WouldBlock)?;
            }
            let payload = frames.get_mut(frame.start()..frame.end());
            self.take(frame, payload.filter(|_| is_free).ok_or(WouldBlock)?)
        })
    }

    #[inline(always)]
    fn take(&mut self, frame: Frame, payload: &mut [u8]) -> Dispatched<D> {
        let (mut envelope, mut next) = (Envelope::new(payload), self.batch_at);
        self.id.clear();
        self.caller = Default::default();
        let mut job = None;
        if read_message(&mut envelope, &mut next).is_some() {
            job = self.dispatch(&mut envelope, frame.is_cancelled())?;
        } else {
            // A frame that is too large has no payload here.
            self.conclude(Err(match frame.is_too_large() {
                true => failure!(FRAME_TOO_LARGE, "The message is longer than maxMessageSize"),
                false => failure!(INVALID_JSON, "The message is not valid UTF-8 JSON"),
            }));
        }
        self.batch_at = next;
        if next == 0 {
            self.spent = frame.end() as u16;
        }
        Ok(job)
    }

    /// Frees the first frame if nothing needs it any more. Gives its size.
    ///
    /// This comes before the reply is sent: on seeing that, the host may fill the window again.
    #[inline(never)]
    pub(super) fn release_frame(&mut self) -> u16 {
        if self.answer.is_none() {
            self.long_id = Span::NONE;
        }
        if self.long_id.is_some() {
            return 0;
        }
        let spent = core::mem::take(&mut self.spent);
        self.inspected = self.inspected.saturating_sub(spent);
        self.discard_input(self.link.index(), spent);
        spent
    }

    /// Removes the first `count` bytes of the receive buffer, which are whole frames.
    #[inline(never)]
    pub(super) fn discard_input(&mut self, index: usize, count: u16) {
        let device = self.hub.device;
        let shift = |start: u16, end: u16| {
            device.inbox(index, start.into()..end.into(), |part| {
                bytes::shift_down(part, count.into())
            })
        };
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
