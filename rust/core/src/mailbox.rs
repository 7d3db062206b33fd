//! The part of a link that every thread may touch. The lock may be an interrupt lock, so nothing
//! done under it parses, formats or calls the author's code.

use core::cell::RefCell;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use critical_section::Mutex;

use crate::device::Device;
use crate::event::{Events, Level};
use crate::handle::Link;
use crate::inbox::Inbox;
use crate::ticket::Ticket;

/// A link's shared state, behind the lock.
pub struct Mailbox<D: Device> {
    shared: Mutex<RefCell<Shared<D>>>,
    /// Whether an event, progress or an answer may be waiting. It changes under the lock, and
    /// spares the polling thread from taking that to find nothing.
    posted: AtomicBool,
    /// Fragments that the polling thread has handed to the transport.
    pub(crate) sent: AtomicU32,
}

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
    /// Whether the polling thread waits for a fragment to leave.
    pub awaited: bool,
    /// Fragments that have left.
    pub confirmed: u32,
    pub events: Events,
    pub tickets: &'static mut [Ticket<D>],
    /// One bit for each ticket with progress to report.
    pub progressed: u32,
    /// One bit for each ticket with an answer to send.
    pub answered: u32,
    pub watched: [Watched; cfg!(feature = "subscriptions") as usize],
}

/// What other threads know of a link's watches.
#[derive(Default)]
pub(crate) struct Watched {
    /// The hash of each place's URI.
    pub hashes: &'static mut [u32],
    /// One bit for each place whose resource has changed.
    pub updated: u32,
}

impl<D: Device> Mailbox<D> {
    /// A closed link, with its pending slots, one of its two event buffers, and a zero for each watch.
    pub fn new(
        tickets: &'static mut [Ticket<D>],
        events: &'static mut [u8],
        mut hashes: &'static mut [u32],
    ) -> Self {
        let shared = Shared {
            latest: Link::NONE,
            open: Link::NONE,
            served: Link::NONE,
            inbox: Inbox::default(),
            heard: false,
            broken: false,
            level: Level::INFO,
            credits: 0,
            awaited: false,
            confirmed: 0,
            events: Events::new(events),
            tickets,
            progressed: 0,
            answered: 0,
            watched: core::array::from_fn(|_| Watched {
                hashes: core::mem::take(&mut hashes),
                updated: 0,
            }),
        };
        Self {
            shared: Mutex::new(RefCell::new(shared)),
            posted: AtomicBool::new(false),
            sent: AtomicU32::new(0),
        }
    }

    /// Notes, under the lock, that there is something to send.
    pub(crate) fn post(&self) {
        self.posted.store(true, Relaxed);
    }

    pub(crate) fn is_posted(&self) -> bool {
        self.posted.load(Relaxed)
    }

    /// Has `collect` take, under the lock, all that was posted to `link`.
    pub(crate) fn collect(&self, link: Link, collect: impl FnOnce(&mut Shared<D>)) -> Option<()> {
        self.lock_if(link, |shared| {
            self.posted.store(false, Relaxed);
            collect(shared);
            Some(())
        })
    }

    #[inline(always)]
    pub(crate) fn lock<R>(&self, with: impl FnOnce(&mut Shared<D>) -> Option<R>) -> Option<R> {
        critical_section::with(|section| {
            with(&mut *self.shared.borrow(section).try_borrow_mut().ok()?)
        })
    }

    /// Like [`Self::lock`], but only while `link` is open.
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
