//! Finishing a pending call. Each function may be called from any thread or interrupt, and from
//! inside a handler or hook.

use core::ffi::{c_char, c_void};
use core::ptr;

use agentgatt_core::call::Status;
use agentgatt_core::handle::Request;

use crate::call::answer;
use crate::server::{hub, with_hub};
use crate::{AGENTGATT_CANCEL_LINK_LOST, agentgatt_call, agentgatt_request, agentgatt_status};

/// Answers a pending call with a copy of `text`.
///
/// Returns 0; `-ESTALE` if the call has ended or its link is gone; `-EMSGSIZE` if the text does not
/// fit, and the call is still pending; or `-EBUSY` while another thread is answering it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_respond(
    request: agentgatt_request,
    text: *const c_char,
    is_error: bool,
) -> i32 {
    with_hub(|hub| {
        hub.respond(Request(request), &mut |call| {
            // The reply remembers an overflow, and `respond` reports it.
            unsafe { answer(ptr::from_mut(call).cast(), text, is_error) };
            Status::Done
        })
    })
}

/// Like `agentgatt_respond`, but `write` gives the answer at once, as a handler would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_respond_with(
    request: agentgatt_request,
    write: unsafe extern "C" fn(
        call: *mut agentgatt_call,
        context: *mut c_void,
    ) -> agentgatt_status,
    context: *mut c_void,
) -> i32 {
    with_hub(|hub| {
        hub.respond(Request(request), &mut |call| {
            hub.device
                .status(unsafe { write(ptr::from_mut(call).cast(), context) })
        })
    })
}

/// Like `agentgatt_respond`, for a call that was cancelled and has now stopped.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_respond_cancelled(request: agentgatt_request) -> i32 {
    with_hub(|hub| hub.stop(Request(request)))
}

/// Reports progress; `total` is 0 if unknown. Only the latest value waits for the link, so call it
/// as often as you like. Returns 0 or `-ESTALE`.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_progress(request: agentgatt_request, done: u32, total: u32) -> i32 {
    with_hub(|hub| hub.progress(Request(request), done, total))
}

/// Returns 0 while the call's answer is wanted, and otherwise an `AGENTGATT_CANCEL_` value.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_cancelled(request: agentgatt_request) -> u32 {
    hub().map_or(AGENTGATT_CANCEL_LINK_LOST, |hub| {
        hub.cancelled(Request(request))
            .map_or(0, |reason| reason as u32)
    })
}

/// For the port's worker thread: runs a call that `defer` was given, unless it has been cancelled.
/// `args` is the port's copy, and is changed.
#[cfg(feature = "blocking")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_run(request: agentgatt_request, args: *mut u8, size: usize) {
    if let Some(hub) = hub() {
        hub.run_deferred(Request(request), unsafe {
            crate::pointer::slice_mut(args, size)
        });
    }
}
