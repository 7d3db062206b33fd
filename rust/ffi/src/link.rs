//! The calls by which a transport drives its links. All but `agentgatt_fragment` may come from any
//! thread or interrupt, and ignore a link that has closed.

use agentgatt_core::gatt::MAX_FRAGMENT;
use agentgatt_core::handle::Link;
use agentgatt_core::session::Fragment;

use crate::server::{ENODEV, errno, hub};
use crate::{agentgatt_config, pointer};

/// One connection. It is never 0, and once the connection has closed it matches no other.
pub type agentgatt_link = u32;

/// The next fragment of a link, during `send`.
pub struct agentgatt_output {
    _opaque: (),
}

/// Starts a connection in place `index`, and closes any that was there. It may have `credits`
/// fragments in flight. Returns 0 if there is no such place.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_link_open(index: u32, credits: u32) -> agentgatt_link {
    hub()
        .and_then(|hub| hub.open(index as usize, credits))
        .unwrap_or_default()
        .0
}

/// Ends a connection. Its waiting requests never run, and its pending calls are cancelled.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_link_close(link: agentgatt_link) {
    let _ = hub().map(|hub| hub.close(Link(link)));
}

/// Takes a link's bytes as they arrive, cut in any way: all of them, or none.
///
/// Returns 0, `-EAGAIN` if the window is full, or `-ESTALE` if the link is closed or closing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_on_request(
    link: agentgatt_link,
    data: *const u8,
    size: usize,
) -> i32 {
    let Some(hub) = hub() else {
        return -ENODEV;
    };
    match hub.receive(Link(link), unsafe { pointer::slice(data, size) }) {
        Ok(()) => 0,
        Err(nb::Error::WouldBlock) => -i32::from(hub.device.errnos.again),
        Err(nb::Error::Other(error)) => errno(Err(error)),
    }
}

/// Says that bytes refused with `-EAGAIN` are lost, as after a write without response. Call it
/// before passing any more. The host gets an error, and the link is dropped.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_on_overrun(link: agentgatt_link) {
    if let Some(hub) = hub() {
        hub.overrun(Link(link));
    }
}

/// Says that a fragment has left, which returns its credit. It may be called inside `send`.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_on_sent(link: agentgatt_link) {
    if let Some(hub) = hub() {
        hub.confirm(Link(link));
    }
}

/// Inside `send`: writes the next fragment into `buffer`, which holds at least 2 bytes. Returns
/// its length, at most 512. A fragment never holds parts of two frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_fragment(
    output: *mut agentgatt_output,
    buffer: *mut u8,
    size: usize,
) -> usize {
    let fragment = unsafe { &mut *output.cast::<Fragment<agentgatt_config>>() };
    let buffer = unsafe { pointer::slice_mut(buffer, size.min(MAX_FRAGMENT)) };
    fragment.write(buffer).unwrap_or(0)
}
