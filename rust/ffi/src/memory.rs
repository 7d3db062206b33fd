//! Checks the limits, and divides the port's one block of memory by them.
//!
//! State comes first, since it needs alignment, then the byte buffers. The receive buffers are at
//! the very end, where they can be found without a table.

use core::mem::MaybeUninit;

use agentgatt_core::event::EVENT_HEADER;
use agentgatt_core::frame::PREFIX;
use agentgatt_core::handle::MAX_INDEX;
use agentgatt_core::mailbox::Mailbox;
use agentgatt_core::reply::{RECORD_HEADER, Reply};
use agentgatt_core::session::{Pending, Session};
use agentgatt_core::ticket::Ticket;
use agentgatt_core::watch::{MAX_WATCHES, Watch};

use crate::{agentgatt_config, agentgatt_limits};

/// What the window holds beyond one largest frame: room for a cancellation and a `ping`.
pub const AGENTGATT_WINDOW_SPARE: u32 = 254;
/// For `AGENTGATT_MEMORY_SIZE`: the state of a link, in pointers.
pub const AGENTGATT_LINK_WORDS: usize = 67;
/// For `AGENTGATT_MEMORY_SIZE`: the state of a pending slot, in pointers.
pub const AGENTGATT_SLOT_WORDS: usize = 32;
/// For `AGENTGATT_EXTRA_MEMORY_SIZE`: more state for a link, in pointers.
pub const AGENTGATT_EXTRA_LINK_WORDS: usize = 10;
/// For `AGENTGATT_EXTRA_MEMORY_SIZE`: more state for a pending slot, in pointers.
pub const AGENTGATT_EXTRA_SLOT_WORDS: usize = 9;
/// For `AGENTGATT_EXTRA_MEMORY_SIZE`: the state of a subscription, in bytes.
pub const AGENTGATT_SUBSCRIPTION_SIZE: usize = 80;
/// For `AGENTGATT_MEMORY_SIZE`: what a reply or event buffer holds beside its text.
pub const AGENTGATT_BUFFER_HEADER: usize = 4;

type Config = agentgatt_config;

const _: () = {
    let word = size_of::<usize>();
    let extra = cfg!(any(
        feature = "asking",
        feature = "subscriptions",
        feature = "dynamic"
    )) as usize;
    let link = AGENTGATT_LINK_WORDS + extra * (AGENTGATT_EXTRA_LINK_WORDS - 1);
    let slot = AGENTGATT_SLOT_WORDS + extra * AGENTGATT_EXTRA_SLOT_WORDS;
    // The word that is left over covers the padding after the two arrays of a link's subscriptions.
    assert!(size_of::<Mailbox<Config>>() + size_of::<Session<Config>>() <= link * word);
    assert!(size_of::<Ticket<Config>>() + size_of::<Reply>() + size_of::<Pending>() <= slot * word);
    assert!(size_of::<Watch>() + size_of::<u32>() <= AGENTGATT_SUBSCRIPTION_SIZE);
    assert!(RECORD_HEADER == AGENTGATT_BUFFER_HEADER && EVENT_HEADER == AGENTGATT_BUFFER_HEADER);
};

impl agentgatt_limits {
    /// Names the first limit that is out of its range.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        const BUFFER: u32 = 1 << 15;
        let within = |value: u32, least: u32, most: u32| (least..=most).contains(&value);
        let least_window = self
            .max_message
            .wrapping_add(PREFIX as u32 + AGENTGATT_WINDOW_SPARE);
        let times = [
            self.call_timeout_ms,
            self.grace_ms,
            self.frame_timeout_ms,
            self.stall_timeout_ms,
        ];
        Err(if !within(self.links, 1, MAX_INDEX as u32) {
            "links"
        } else if !within(self.max_message, 256, BUFFER / 2) {
            "max_message"
        } else if !within(self.window, least_window, BUFFER) {
            "window"
        } else if !within(self.reply_size, 64, BUFFER) {
            "reply_size"
        } else if self.pending > MAX_INDEX as u32 {
            "pending"
        } else if self.pending != 0 && !within(self.pending_reply_size, 64, BUFFER) {
            "pending_reply_size"
        } else if self.event_size > BUFFER {
            "event_size"
        } else if cfg!(feature = "subscriptions") && self.subscriptions > MAX_WATCHES as u32 {
            "subscriptions"
        } else if !times.iter().all(|&time| within(time, 1, i32::MAX as u32)) {
            "a time limit"
        } else {
            return Ok(());
        })
    }
}

/// The start of a link's receive buffer.
pub(crate) unsafe fn inbox(config: &Config, link: usize) -> *mut u8 {
    let from_end = (link + 1) * config.limits.window as usize;
    // SAFETY: `Arena::new` has set these bytes aside.
    unsafe {
        config
            .memory
            .cast::<u8>()
            .add(config.memory_size - from_end)
    }
}

/// The memory that is still free: state is taken from its front, and buffers from its back.
pub(crate) struct Arena(&'static mut [u8]);

impl Arena {
    /// Zeroes the block. `None` if it is misaligned or too small for the receive buffers.
    pub unsafe fn new(config: &Config) -> Option<Self> {
        let inboxes = (config.limits.links * config.limits.window) as usize;
        let len = config.memory_size.checked_sub(inboxes)?;
        if config.memory.is_null() || !config.memory.cast::<usize>().is_aligned() {
            return None;
        }
        // SAFETY: the port has given this block to the library.
        unsafe {
            config.memory.write_bytes(0, config.memory_size);
            Some(Self(core::slice::from_raw_parts_mut(
                config.memory.cast(),
                len,
            )))
        }
    }

    /// A buffer that holds `size` bytes of text, or an empty one for 0.
    #[inline(never)]
    pub fn buffer(&mut self, size: u32) -> Option<&'static mut [u8]> {
        let size = if size == 0 {
            0
        } else {
            size as usize + AGENTGATT_BUFFER_HEADER
        };
        self.0.split_off_mut(self.0.len().checked_sub(size)?..)
    }

    /// `count` values that `make` makes, from this same memory if they need any.
    pub fn array<T>(
        &mut self,
        count: u32,
        mut make: impl FnMut(&mut Self, usize) -> Option<T>,
    ) -> Option<&'static mut [T]> {
        const { assert!(align_of::<T>() <= align_of::<usize>()) };
        let count = count as usize;
        let size = (count * size_of::<T>()).next_multiple_of(size_of::<usize>());
        let start = self.0.split_off_mut(..size)?.as_mut_ptr();
        // SAFETY: the front stays aligned, and these bytes now belong to the array alone.
        let places =
            unsafe { core::slice::from_raw_parts_mut(start.cast::<MaybeUninit<T>>(), count) };
        for (index, place) in places.iter_mut().enumerate() {
            place.write(make(self, index)?);
        }
        // SAFETY: every element has just been written.
        Some(unsafe { core::slice::from_raw_parts_mut(places.as_mut_ptr().cast(), count) })
    }
}
