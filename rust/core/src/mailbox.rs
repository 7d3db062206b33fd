//! The part of a link that every thread may touch. The lock may be an interrupt lock, so nothing
//! done under it parses, formats or calls the author's code.

use core::cell::RefCell;

use critical_section::Mutex;

use crate::device::Device;
use crate::event::{Events, Level};
use crate::handle::Link;
use crate::inbox::Inbox;
use crate::ticket::Ticket;

/// A link's shared state, behind the lock.
pub struct Mailbox<D: Device>(Mutex<RefCell<Shared<D>>>);

pub(crate) struct Shared<D: Device> {
    /// The last handle given out.
    pub latest: Link,
    /// The same while it is open; otherwise none.
    pub open: Link,
    /// The link that the polling thread serves, to which the tickets belong.
    pub served: Link,
    pub inbox: Inbox,
    /// Whether bytes have come since the last poll.
    pub heard: bool,
    /// Whether input is refused because the link is out of step.
    pub broken: bool,
    /// The least level of event that the client wants.
    pub level: Level,
    pub credits: u32,
    /// Fragments handed to the transport, as of the last poll.
    pub sent: u32,
    /// Fragments that have left.
    pub confirmed: u32,
    pub events: Events,
    pub tickets: &'static mut [Ticket<D>],
    /// One bit for each ticket with progress to report.
    pub progressed: u32,
    /// One bit for each ticket with an answer to send.
    pub answered: u32,
}

impl<D: Device> Mailbox<D> {
    /// A closed link, with its pending slots and one of its two event buffers.
    pub fn new(tickets: &'static mut [Ticket<D>], events: &'static mut [u8]) -> Self {
        Self(Mutex::new(RefCell::new(Shared {
            latest: Link::NONE,
            open: Link::NONE,
            served: Link::NONE,
            inbox: Inbox::default(),
            heard: false,
            broken: false,
            level: Level::INFO,
            credits: 0,
            sent: 0,
            confirmed: 0,
            events: Events::new(events),
            tickets,
            progressed: 0,
            answered: 0,
        })))
    }

    #[inline(always)]
    pub(crate) fn lock<R>(&self, with: impl FnOnce(&mut Shared<D>) -> Option<R>) -> Option<R> {
        critical_section::with(|section| with(&mut *self.0.borrow(section).try_borrow_mut().ok()?))
    }

    /// Like [`Self::lock`], but only while `link` is open.
    #[inline(always)]
    pub(crate) fn lock_if<R>(
        &self,
        link: Link,
        with: impl FnOnce(&mut Shared<D>) -> Option<R>,
    ) -> Option<R> {
        self.lock(|shared| {
            if shared.open == link {
                with(shared)
            } else {
                None
            }
        })
    }
}
