//! The small values by which C refers to a link or a pending call.
//!
//! Each carries a generation, so one that has outlived its subject matches nothing. None is 0.

/// The most links, and the most pending slots on each.
pub const MAX_INDEX: usize = 32;

/// One connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link(pub u32);

impl Link {
    /// No link.
    pub const NONE: Self = Self(0);

    /// Its place among the device's links.
    pub fn index(self) -> usize {
        (self.0 & 0xff) as usize
    }

    pub(crate) fn successor(self, index: usize) -> Self {
        Self(next_generation(self.0, 8) | index as u32)
    }
}

/// One pending call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request(pub u32);

impl Request {
    /// No call.
    pub const NONE: Self = Self(0);

    pub(crate) fn link_index(self) -> usize {
        (self.0 >> 5) as usize % MAX_INDEX
    }

    pub(crate) fn slot(self) -> usize {
        self.0 as usize % MAX_INDEX
    }

    pub(crate) fn successor(self, link: Link, slot: usize) -> Self {
        Self(next_generation(self.0, 10) | (link.index() << 5 | slot) as u32)
    }
}

fn next_generation(handle: u32, shift: u32) -> u32 {
    (((handle >> shift) + 1) << shift).max(1 << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_keeps_its_place_and_is_never_zero() {
        assert_eq!(Link(0xffff_ff00).successor(0), Link(0x100));
        let request = Request(u32::MAX).successor(Link(0x11f), 30);
        assert_eq!(
            (request.0 >> 10, request.link_index(), request.slot()),
            (1, 31, 30)
        );
    }
}
