//! The device, tested through its C ABI.

mod arguments;
mod asking;
mod cancellation;
mod catalog;
mod changes;
mod clients;
mod content;
mod envelope;
mod events;
mod guards;
mod link;
mod pending;
mod results;
mod simulation;
mod start;
mod stateless;
mod templates;

use agentgatt_testbed::*;
use serde_json::Value;

/// A device with the definitions of `c/extended.c` too.
fn extended() -> Device {
    let mut options = Options::default();
    options.defs.extend(table(&testbed_extended));
    Device::start(options).unwrap()
}

fn stale() -> i32 {
    -i32::from(testbed_errnos.stale)
}

fn too_large() -> i32 {
    -i32::from(testbed_errnos.msgsize)
}

/// Asserts that this is an error with that code, whose message holds those words.
#[track_caller]
fn assert_error(response: &Value, code: i32, words: &str) {
    assert_eq!(response["error"]["code"], code, "{response}");
    assert!(
        response["error"]["message"]
            .as_str()
            .unwrap()
            .contains(words),
        "{response}"
    );
    assert!(response.get("result").is_none());
}
