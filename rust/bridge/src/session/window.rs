//! How many bytes a device can take before it has confirmed any.

use agentgatt_core::frame::{MAX_PAYLOAD, PREFIX};

use crate::meta::Meta;

/// The longest frames of ours that ask for confirmation, and that cancel a call.
pub const PING: usize = 51;
pub const CANCEL: usize = 88;
/// The most that is kept from requests: a `ping`, and two cancellations with room to spare.
const MAX_RESERVE: usize = 254;

/// Counts bytes from the start of the link. A reply confirms all up to the end of its request.
#[derive(Debug)]
pub struct Window {
    /// `None` for a device that takes one message at a time.
    size: Option<usize>,
    reserve: usize,
    max_message: usize,
    sent: u64,
    confirmed: u64,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            size: None,
            reserve: 0,
            max_message: MAX_PAYLOAD,
            sent: 0,
            confirmed: 0,
        }
    }
}

impl Window {
    /// A window with no room for a largest frame, a cancellation and a `ping` is ignored.
    pub fn configure(&mut self, meta: &Meta) {
        self.max_message = meta
            .max_message_size
            .unwrap_or(MAX_PAYLOAD)
            .min(MAX_PAYLOAD);
        let spare = (meta.window.unwrap_or(0)).saturating_sub(PREFIX + self.max_message);
        self.size = meta.window.filter(|_| spare >= PING + CANCEL);
        self.reserve = spare.min(MAX_RESERVE);
    }

    pub fn is_stated(&self) -> bool {
        self.size.is_some()
    }

    pub fn max_message(&self) -> usize {
        self.max_message
    }

    /// Whether a request leaves room to cancel it.
    pub fn admits_request(&self, message: &[u8]) -> bool {
        self.has_room(PREFIX + message.len() + self.reserve)
    }

    /// Whether a message that gets no reply leaves room for the `ping` that will confirm it.
    pub fn admits_notice(&self, message: &[u8]) -> bool {
        self.has_room(PREFIX + message.len() + PING)
    }

    fn has_room(&self, bytes: usize) -> bool {
        let unconfirmed = self.sent - self.confirmed;
        (self.size).is_none_or(|size| unconfirmed + bytes as u64 <= size as u64)
    }

    /// Counts `message` as sent, and returns the position of its end.
    pub fn send(&mut self, message: &[u8]) -> u64 {
        self.sent += (PREFIX + message.len()) as u64;
        self.sent
    }

    pub fn confirm(&mut self, end: u64) {
        self.confirmed = self.confirmed.max(end);
    }

    pub fn is_confirmed(&self, end: u64) -> bool {
        end <= self.confirmed
    }
}
