//! The device as every thread sees it, and the calls by which a transport drives its links.

use core::sync::atomic::{AtomicBool, AtomicU32};

use crate::catalog::{
    self,
    verify::{Place, Problem},
};
use crate::device::Device;
use crate::event::Level;
use crate::handle::Link;
use crate::mailbox::{Mailbox, Shared};
use crate::status::Counters;
use crate::{Error, gatt};

/// The device and its links' shared state.
pub struct Hub<D: Device> {
    /// The firmware.
    pub device: &'static D,
    /// What has happened since the start.
    pub counters: Counters,
    pub(crate) mailboxes: &'static [Mailbox<D>],
    /// The hash of all that the list methods return.
    pub(crate) catalog: [AtomicU32; 2],
    /// Whether a definition has been offered or withdrawn since the lists were brought up to date.
    pub(crate) offers_changed: AtomicBool,
}

impl<D: Device> Hub<D> {
    /// A device that has not been started.
    pub fn new(device: &'static D, mailboxes: &'static [Mailbox<D>]) -> Self {
        Self {
            device,
            counters: Counters::default(),
            mailboxes,
            catalog: Default::default(),
            offers_changed: AtomicBool::new(false),
        }
    }

    /// Checks and indexes the device's definitions.
    pub fn start(&self, pending_slots: usize, place: &mut Place) -> Result<(), Problem> {
        let can_pend = cfg!(feature = "pending") && pending_slots != 0;
        catalog::build(self.device.definitions(), can_pend, place)?;
        self.hash_catalog();
        if self.read_meta(&mut [], 0) > gatt::MAX_FRAGMENT {
            return Err("name: too long");
        }
        Ok(())
    }

    /// Starts a connection in place `index`, and ends any that was there. It may have `credits`
    /// fragments in flight.
    pub fn open(&self, index: usize, credits: u32) -> Option<Link> {
        let link = self.mailboxes.get(index)?.lock(|shared| {
            shared.latest = shared.latest.successor(index);
            shared.open = shared.latest;
            shared.inbox.restart();
            shared.events.clear();
            shared.level = Level::INFO;
            shared.broken = false;
            (shared.credits, shared.confirmed) = (credits.max(1), 0);
            Some(shared.open)
        });
        self.device.wake();
        link
    }

    /// Changes an open link, and asks for a poll if `with` says so.
    fn update(&self, link: Link, with: impl FnOnce(&mut Shared<D>) -> bool) -> Result<(), Error> {
        let mailbox = self
            .mailboxes
            .get(link.index())
            .filter(|_| link != Link::NONE);
        let wake = mailbox.and_then(|mailbox| mailbox.lock_if(link, |shared| Some(with(shared))));
        if wake.ok_or(Error::Stale)? {
            self.device.wake();
        }
        Ok(())
    }

    /// Ends a connection. Its waiting requests never run, and its pending calls are cancelled.
    #[inline(never)]
    pub fn close(&self, link: Link) -> Result<(), Error> {
        self.update(link, |shared| {
            shared.open = Link::NONE;
            shared.inbox.restart();
            true
        })
    }

    /// Takes all of `data`, or none of it if the window is full.
    pub fn receive(&self, link: Link, data: &[u8]) -> nb::Result<(), Error> {
        let limits = self.device.limits();
        let mut result = Err(Error::Stale.into());
        self.update(link, |shared| {
            if shared.broken {
                return false;
            }
            shared.heard |= !data.is_empty();
            let inbox = &mut shared.inbox;
            let accepted =
                self.device
                    .inbox(link.index(), inbox.settled.into()..limits.window, |spare| {
                        inbox.accept(spare, data, limits.max_message)
                    });
            result = accepted.ok_or(nb::Error::WouldBlock);
            true
        })?;
        result
    }

    /// Bytes that [`Self::receive`] refused are lost, so the link must end.
    pub fn overrun(&self, link: Link) {
        let _ = self.update(link, |shared| !core::mem::replace(&mut shared.broken, true));
    }

    /// A fragment has left, so its credit is free again.
    pub fn confirm(&self, link: Link) {
        let _ = self.update(link, |shared| {
            shared.confirmed = shared.confirmed.wrapping_add(1);
            core::mem::take(&mut shared.awaited)
        });
    }
}
