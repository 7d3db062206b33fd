//! The limits on what clients send, which hold before any of it is parsed.

use std::sync::Arc;

use rmcp::ErrorData;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::outline::{Envelope, Outline};

/// The largest message from a client, on any transport: room for a largest frame, escaped.
pub const MAX_MESSAGE: usize = 512 << 10;
const MAX_DEPTH: usize = 100;
/// More than fit in a frame. Once parsed, a value takes far more room than its text.
const MAX_VALUES: usize = 50_000;

/// The memory of all the requests in progress, and estimates of what each part takes.
const ROOM: usize = 64 << 20;
const PER_REQUEST: usize = 16 << 10;
const PER_LIST: usize = 256 << 10;
const PER_BYTE: usize = 4;
const PER_VALUE: usize = 256;

/// Why a message is not read.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the message is larger than {} KiB", MAX_MESSAGE >> 10)]
    Large,
    #[error("the message is nested more than {MAX_DEPTH} levels deep")]
    Deep,
    #[error("the message holds more than {MAX_VALUES} values")]
    Crowded,
    #[error("too many requests are in progress; try again when some have been answered")]
    Busy,
}

impl From<Refusal> for ErrorData {
    fn from(refusal: Refusal) -> Self {
        let why = format!("Not run: {refusal}");
        match refusal {
            Refusal::Busy => Self::internal_error(why, None),
            _ => Self::invalid_request(why, None),
        }
    }
}

/// A request's share of the room, until its last clone is dropped.
#[derive(Clone)]
pub struct Ticket(#[expect(dead_code, reason = "given back on drop")] Arc<OwnedSemaphorePermit>);

/// The room for the requests of one transport.
#[derive(Clone)]
pub struct Intake(Arc<Semaphore>);

impl Default for Intake {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(ROOM)))
    }
}

impl Intake {
    pub fn admit(&self, outline: &Outline, envelope: &Envelope) -> Result<Ticket, Refusal> {
        if outline.bytes > MAX_MESSAGE {
            return Err(Refusal::Large);
        } else if outline.deepest > MAX_DEPTH {
            return Err(Refusal::Deep);
        } else if outline.values > MAX_VALUES {
            return Err(Refusal::Crowded);
        }
        let content = PER_BYTE * outline.bytes + PER_VALUE * outline.values;
        let share = match &envelope.method {
            // A cancellation, or the answer to a question, makes room, and must never need any.
            _ if envelope.is_notification() || envelope.is_response() => 0,
            Some(method) if method.ends_with("/list") => PER_LIST + content,
            _ => PER_REQUEST + content,
        };
        match self.0.clone().try_acquire_many_owned(share as u32) {
            Ok(share) => Ok(Ticket(Arc::new(share))),
            Err(_) => Err(Refusal::Busy),
        }
    }
}
