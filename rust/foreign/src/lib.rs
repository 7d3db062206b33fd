//! An AgentGATT v1 device written from the protocol's text alone, and a client that reaches it
//! through the built `agentgatt` command.
//!
//! The device is as bare as the protocol allows: it speaks only MCP 2024-11-05, has only tools,
//! annotates nothing, and knows none of our additions, nor even `ping`. A fuller model,
//! for `check`, can break any one rule of the protocol.

mod breach;
mod bridge;
mod device;
mod link;

use std::thread::sleep;
use std::time::{Duration, Instant};

pub use breach::Breach;
pub use bridge::{Bridge, Outcome, check};
pub use device::{Device, Fault, Record};

/// How long to wait for something that must happen. Long, because the machine may be busy.
const PATIENCE: Duration = Duration::from_secs(90);

/// Tries `happened` until it holds, and fails the test if it never does.
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        sleep(Duration::from_millis(100));
    }
}
