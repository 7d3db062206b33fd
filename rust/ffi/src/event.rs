//! Sending events.

use core::ffi::c_char;

use agentgatt_core::event::{Event, Level};

use crate::call::string;
use crate::server::with_hub;

/// The least severe of MCP's eight levels. A client must ask for it.
pub const AGENTGATT_LEVEL_DEBUG: u32 = 0;
pub const AGENTGATT_LEVEL_INFO: u32 = 1;
pub const AGENTGATT_LEVEL_NOTICE: u32 = 2;
pub const AGENTGATT_LEVEL_WARNING: u32 = 3;
pub const AGENTGATT_LEVEL_ERROR: u32 = 4;
pub const AGENTGATT_LEVEL_CRITICAL: u32 = 5;
pub const AGENTGATT_LEVEL_ALERT: u32 = 6;
pub const AGENTGATT_LEVEL_EMERGENCY: u32 = 7;

/// Sends a copy of an event to every link that wants its level. `topic` may be NULL. It may be
/// called from any thread or interrupt.
///
/// Returns 0; or, if a link misses it, `-ENOBUFS` for a full queue or `-EMSGSIZE` for an event that
/// can never fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_notify(
    level: u32,
    topic: *const c_char,
    text: *const c_char,
) -> i32 {
    let level = Level(level.try_into().unwrap_or(u8::MAX));
    with_hub(|hub| {
        hub.notify(unsafe {
            Event {
                level,
                topic: string(topic),
                text: string(text),
            }
        })
    })
}
