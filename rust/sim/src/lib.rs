//! Firmware's own C files, linked to the device library on the host.
//!
//! A process has one simulated device. It starts with its first link, on a thread of its own.
//! [`serve`] runs the demo. For other C files, compile them in a build script with the folders in
//! `DEP_AGENTGATT_SIM_INCLUDE`, describe them as `<agentgatt/sim.h>` says, and call
//! [`Firmware::serve`].

mod board;
mod client;
mod link;
mod listen;
mod serial;
mod thread;

use std::ffi::{CStr, c_char, c_void};
use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

pub use client::Client;

/// A C file's `struct agentgatt_sim_firmware`, reached as an `extern` static.
#[repr(C)]
pub struct Firmware {
    name: *const c_char,
    defs: *const c_void,
    def_count: usize,
    configure: *const c_void,
    tick: Option<extern "C" fn()>,
    tick_ms: u32,
}

// SAFETY: it is a constant, and so is what it points to.
unsafe impl Sync for Firmware {}

impl Firmware {
    /// Describes a device in Rust, at the default limits.
    ///
    /// # Safety
    /// `Def` has the layout of `agentgatt_def`, as `agentgatt_tools::Definition` has.
    pub const unsafe fn new<Def>(name: &'static CStr, defs: &'static [&'static Def]) -> Self {
        Self {
            name: name.as_ptr(),
            defs: defs.as_ptr().cast(),
            def_count: defs.len(),
            configure: std::ptr::null(),
            tick: None,
            tick_ms: 0,
        }
    }
}

unsafe extern "C" {
    safe static demo_firmware: Firmware;
}

/// Serves one link of the demo device, as [`Firmware::serve`] does.
pub async fn serve(stream: impl AsyncRead + AsyncWrite) -> io::Result<()> {
    demo_firmware.serve(stream).await
}

/// Serves the demo device on a serial line, as [`Firmware::serve_serial`] does.
pub async fn serve_serial(stream: impl AsyncRead + AsyncWrite, patience_ms: u32) -> io::Result<()> {
    demo_firmware.serve_serial(stream, patience_ms).await
}
