//! Lets a cancellation overtake the requests that wait before it.
//!
//! It stays in the queue and is acted on again in its turn, which is harmless, and which catches
//! what this look ahead does not: a request inside a waiting batch.

use super::Session;
use super::dispatch::{self, Method};
use super::intake::read_message;
use crate::bytes;
use crate::device::Device;
use crate::envelope::{Envelope, Member};
use crate::inbox::Frame;
use crate::json::scan::Span;

impl<D: Device> Session<D> {
    /// Searches the frames that have arrived since the last poll.
    #[inline(never)]
    pub(super) fn find_cancellations(&mut self, frames: &mut [u8]) {
        while let Some(frame) = Frame::at(frames, self.inspected.into()) {
            self.inspected = frame.end() as u16;
            self.inspect(frames, frame);
        }
    }

    fn inspect(&mut self, frames: &mut [u8], frame: Frame) {
        let Some((earlier, payload)) = frames
            .get_mut(..frame.end())
            .and_then(|frames| frames.split_at_mut_checked(frame.start()))
        else {
            return;
        };
        let mut at = 0;
        while let Some(target) = cancelled_id(payload, &mut at) {
            if target.is_some() {
                self.cancel_by_id(target.of(payload));
                mark_waiting(earlier, self.spent.into(), target.of(payload));
            }
            if at == 0 {
                break;
            }
        }
    }
}

/// Reads a message, and gives the `requestId` if it is a cancellation. `None` if it is not JSON.
#[inline(never)]
fn cancelled_id(payload: &mut [u8], at: &mut u16) -> Option<Span> {
    let mut envelope = Envelope::new(payload);
    read_message(&mut envelope, at)?;
    let is_cancellation = !envelope.get(Member::Id).is_some()
        && matches!(dispatch::method(&envelope), Ok(Method::Cancelled));
    Some(if is_cancellation {
        envelope.get(Member::RequestId)
    } else {
        Span::NONE
    })
}

/// Marks the requests with this `id`, from `offset` on, so that they never run.
#[inline(never)]
fn mark_waiting(frames: &mut [u8], mut offset: usize, id: &[u8]) {
    while let Some(frame) = Frame::at(frames, offset)
        && let Some(payload) = frames.get_mut(frame.start()..frame.end())
    {
        let (mut envelope, mut next) = (Envelope::new(payload), 0);
        let is_single = read_message(&mut envelope, &mut next).is_some() && next == 0;
        if is_single && bytes::same(envelope.value(Member::Id), id) {
            frame.mark_cancelled(frames);
        }
        offset = frame.end();
    }
}
