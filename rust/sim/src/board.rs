//! The demo's `board.h`, on the host.

use std::ffi::c_char;

use crate::{link, thread};

#[unsafe(no_mangle)]
extern "C" fn board_name() -> *const c_char {
    c"simulator".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn board_uptime_ms() -> u32 {
    thread::now_ms()
}

/// The motor is ticked on the thread that runs the handlers, so there is nobody to keep out.
#[unsafe(no_mangle)]
extern "C" fn board_lock() -> u32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn board_unlock(_key: u32) {}

#[unsafe(no_mangle)]
extern "C" fn board_ticker(on: bool) {
    thread::agentgatt_sim_ticker(on);
}

#[unsafe(no_mangle)]
extern "C" fn board_reboot() {
    link::close_all();
}
