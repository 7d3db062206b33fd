//! What the device is doing. Each function may be called from any thread or interrupt.

use crate::server::{ENODEV, ENOENT, Hub, hub};
use crate::{agentgatt_def, agentgatt_link, agentgatt_request};

/// Counts since the start. They wrap.
#[derive(Debug, Default)]
#[repr(C)]
pub struct agentgatt_counters {
    /// Requests that were read, good or bad.
    pub requests: u32,
    /// Those of them that were refused before a handler ran.
    pub refused: u32,
    /// Events that a link had no room for.
    pub events_dropped: u32,
    /// Links that the library gave up on.
    pub links_dropped: u32,
}

/// One link at one moment.
#[derive(Debug, Default, PartialEq)]
#[repr(C)]
pub struct agentgatt_link_status {
    /// 0 if it is closed.
    pub link: agentgatt_link,
    /// Bytes in its receive buffer.
    pub queued_bytes: u32,
    /// Fragments that have not left yet.
    pub in_flight: u32,
    /// Its slots that are taken.
    pub pending: u32,
}

/// One pending call at one moment.
#[repr(C)]
pub struct agentgatt_pending_status {
    pub request: agentgatt_request,
    pub def: *const agentgatt_def,
    /// 0, or an `AGENTGATT_CANCEL_` value.
    pub cancelled: u32,
    pub progress: u32,
    pub total: u32,
}

unsafe fn report<T>(out: *mut T, read: impl FnOnce(&Hub) -> Option<T>) -> i32 {
    match hub().map(read) {
        Some(Some(value)) => {
            unsafe { out.write(value) };
            0
        }
        Some(None) => -ENOENT,
        None => -ENODEV,
    }
}

/// Reads the counters. Returns 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_get_counters(out: *mut agentgatt_counters) -> i32 {
    let read = |hub: &Hub| {
        Some(agentgatt_counters {
            requests: hub.counters.requests.get(),
            refused: hub.counters.refused.get(),
            events_dropped: hub.counters.events_dropped.get(),
            links_dropped: hub.counters.links_dropped.get(),
        })
    };
    unsafe { report(out, read) }
}

/// Describes the link in place `index`. Returns 0, or `-ENOENT` if there is no such place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_get_link(index: u32, out: *mut agentgatt_link_status) -> i32 {
    let read = |hub: &Hub| {
        hub.link_status(index as usize)
            .map(|status| agentgatt_link_status {
                link: status.link.0,
                queued_bytes: status.queued_bytes as u32,
                in_flight: status.in_flight,
                pending: status.pending as u32,
            })
    };
    unsafe { report(out, read) }
}

/// Describes the call in a link's `slot`. Returns 0, or `-ENOENT` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_get_pending(
    index: u32,
    slot: u32,
    out: *mut agentgatt_pending_status,
) -> i32 {
    let read = |hub: &Hub| {
        hub.pending_status(index as usize, slot as usize)
            .map(|status| agentgatt_pending_status {
                request: status.request.0,
                def: status.def,
                cancelled: status.cancelled.map_or(0, |reason| reason as u32),
                progress: status.progress.0,
                total: status.progress.1,
            })
    };
    unsafe { report(out, read) }
}
