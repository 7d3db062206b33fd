//! Definitions that come and go at run time.
//!
//! A withdrawn definition cannot be called from that moment. The lists follow once none is being
//! sent, since a list's length has left before its entries.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::device::{Definition, Device, Kind};
use crate::hub::Hub;

impl<D: Device> Hub<D> {
    /// Offers or withdraws a definition. Its pending calls go on.
    pub fn offer(&self, def: &D::Def, is_offered: bool) {
        def.cell().withdrawn.store(!is_offered, Relaxed);
        self.offers_changed.store(true, Release);
        self.device.wake();
    }

    /// Whether the lists may be out of date.
    pub(crate) fn has_new_offers(&self) -> bool {
        cfg!(feature = "dynamic") && self.offers_changed.load(Acquire)
    }

    /// Brings the lists and their hash up to date. Gives one bit for each list that changed.
    pub(crate) fn apply_offers(&self) -> u8 {
        // Under the lock, so that an offer made from now on is either seen below or flagged again.
        critical_section::with(|_| self.offers_changed.store(false, Relaxed));
        let mut lists = 0;
        for def in self.device.definitions() {
            let (cell, withdrawn) = (def.cell(), def.cell().withdrawn.load(Relaxed));
            if cell.is_listed() == withdrawn {
                cell.toggle(super::UNLISTED);
                lists |= match def.kind() {
                    Kind::Tool => 1,
                    Kind::Resource | Kind::Template => 2,
                    Kind::Prompt => 4,
                };
            }
        }
        if lists != 0 {
            self.hash_catalog();
        }
        lists
    }
}
