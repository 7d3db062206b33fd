//! The device library behind its C ABI, with a clock and links that a test drives.
//!
//! The library is one device to a process, so a [`Device`] waits for the one before it, and must
//! not share a test binary with the simulator. Its definitions are in `c/tools.c`. Each takes an
//! optional integer `tag` and logs [`Happening::Ran`]. Unless the test says otherwise, `test.wait`
//! stays pending, its cancel hook only logs, and the others answer `"done <tag>"`.

mod device;
mod host;
mod port;

pub use agentgatt_ffi as ffi;
pub use device::{Device, Options, table};
pub use host::{Host, call, cancellation, frame, request, stateless, text_of};
pub use port::{Happening, log, release};

use ffi::{agentgatt_call, agentgatt_def, agentgatt_errnos, agentgatt_limits};

#[expect(improper_ctypes, reason = "a call is opaque to C")]
unsafe extern "C" {
    /// The definitions of `c/tools.c`, up to a NULL.
    pub safe static testbed_tools: *const agentgatt_def;
    /// The same, compiled as C++.
    pub safe static testbed_cpp_tools: *const agentgatt_def;
    /// The definitions of `c/extended.c`, up to a NULL.
    pub safe static testbed_extended: *const agentgatt_def;
    /// The definitions of `c/guarded.c`, up to a NULL.
    pub safe static testbed_guarded: *const agentgatt_def;
    /// The same, compiled as C++.
    pub safe static testbed_cpp_guarded: *const agentgatt_def;
    /// The definitions of `c/faulty.c`, up to a NULL.
    pub safe static testbed_faulty: *const agentgatt_def;
    /// This C library's `errno` values.
    pub safe static testbed_errnos: agentgatt_errnos;
    /// The default limits.
    pub safe static testbed_limits: agentgatt_limits;
    safe fn testbed_memory_size(limits: &agentgatt_limits) -> usize;
    /// Answers with the result that the tool `measure` declares.
    pub fn testbed_measurement(
        call: *mut agentgatt_call,
        volts: f32,
        note: *const std::ffi::c_char,
    ) -> i32;
    /// Runs `c/threads.c`, which starts a device of its own.
    pub fn testbed_threads() -> i32;
}
