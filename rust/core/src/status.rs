//! What the device is doing, for a shell or a test.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::device::{Cancel, Device};
use crate::handle::{Link, Request};
use crate::hub::Hub;

/// A count that one thread at a time raises. It wraps.
#[derive(Default)]
pub struct Counter(AtomicU32);

impl Counter {
    /// Its value.
    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    pub(crate) fn raise(&self) {
        // Some targets have no atomic addition.
        self.0.store(self.get().wrapping_add(1), Relaxed);
    }
}

/// What has happened since the start.
#[derive(Default)]
pub struct Counters {
    /// Requests that were read, good or bad.
    pub requests: Counter,
    /// Those of them that were refused before a handler ran.
    pub refused: Counter,
    /// Events that a link had no room for.
    pub events_dropped: Counter,
    /// Links that the core gave up on.
    pub links_dropped: Counter,
}

/// One link at one moment.
pub struct LinkStatus {
    /// None if it is closed.
    pub link: Link,
    /// Bytes in its receive buffer.
    pub queued_bytes: usize,
    /// Fragments that have not left yet.
    pub in_flight: u32,
    /// Its slots that are taken.
    pub pending: usize,
}

/// One pending call at one moment.
pub struct PendingStatus<D: Device> {
    /// Its handle.
    pub request: Request,
    /// What was called.
    pub def: &'static D::Def,
    /// Why it should stop, if it should.
    pub cancelled: Option<Cancel>,
    /// Its last progress and total.
    pub progress: (u32, u32),
}

impl<D: Device> Hub<D> {
    /// The link in place `index`.
    pub fn link_status(&self, index: usize) -> Option<LinkStatus> {
        let mailbox = self.mailboxes.get(index)?;
        mailbox.lock(|shared| {
            let in_flight = mailbox.sent.load(Relaxed).wrapping_sub(shared.confirmed) as i32;
            let is_served = shared.open != Link::NONE && shared.open == shared.served;
            Some(LinkStatus {
                link: shared.open,
                queued_bytes: shared.inbox.len.into(),
                in_flight: if is_served {
                    in_flight.max(0) as u32
                } else {
                    0
                },
                pending: shared
                    .tickets
                    .iter()
                    .filter(|ticket| !ticket.is_free())
                    .count(),
            })
        })
    }

    /// The call in a link's `slot`.
    pub fn pending_status(&self, index: usize, slot: usize) -> Option<PendingStatus<D>> {
        self.mailboxes.get(index)?.lock(|shared| {
            let ticket = shared
                .tickets
                .get(slot)
                .filter(|ticket| !ticket.is_free())?;
            Some(PendingStatus {
                request: ticket.request,
                def: ticket.def?,
                cancelled: ticket.cancelled,
                progress: ticket.progress,
            })
        })
    }
}
