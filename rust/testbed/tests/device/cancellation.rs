use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::{assert_error, stale};

fn cancelled(request: u32, reason: u32) -> [Happening; 1] {
    [Happening::Cancelled { request, reason }]
}

fn stop_at_once(device: &Device) {
    device.on_cancel(|request, _| assert_eq!(agentgatt_respond_cancelled(request), 0));
}

#[test]
fn the_client_hears_of_a_cancellation_only_once_the_tool_has_stopped() {
    let device = Device::default();
    let mut host = device.connect(0);
    let request = host.start(&call("a", "test.wait", json!({})));
    assert_eq!(agentgatt_cancelled(request), 0);
    host.send(&cancellation("a"));
    host.send(&cancellation("a"));
    assert_eq!(host.receive(), [Value::Null; 0]);
    assert_eq!(
        device.take_log(),
        cancelled(request, AGENTGATT_CANCEL_CLIENT)
    );
    assert_eq!(agentgatt_cancelled(request), AGENTGATT_CANCEL_CLIENT);
    agentgatt_respond_cancelled(request);
    assert_error(&host.receive_one(), -32800, "Cancelled");
}

#[test]
fn a_tool_that_could_not_stop_gives_its_normal_result() {
    let device = Device::default();
    let mut host = device.connect(0);
    let request = host.start(&call(1, "test.wait", json!({})));
    host.send(&cancellation(1));
    device.advance(1999);
    device.respond(request, "moved");
    assert_eq!(text_of(&host.receive_one()), "moved");
}

#[test]
fn a_cancellation_reaches_only_its_own_links_call_with_that_very_id() {
    let device = Device::default();
    let (mut owner, other) = (device.connect(0), device.connect(1));
    owner.start(&call(1, "test.wait", json!({})));
    other.send(&cancellation(1));
    owner.send(&cancellation("1"));
    owner.send(&cancellation(11));
    device.poll();
    assert_eq!(device.take_log(), []);
}

#[test]
fn a_call_that_runs_out_of_time_is_stopped() {
    let device = Device::default();
    stop_at_once(&device);
    let mut host = device.connect(0);
    let request = host.start(&call(1, "test.wait", json!({})));
    device.advance(19_999);
    assert_eq!(device.take_log(), []);
    device.advance(1);
    assert_eq!(
        device.take_log(),
        cancelled(request, AGENTGATT_CANCEL_TIMEOUT)
    );
    assert_error(&host.receive_one(), -32002, "ran out of time");
}

#[test]
fn a_call_that_ignores_its_hook_loses_its_slot_and_the_client_is_warned() {
    let device = Device::default();
    let mut host = device.connect(0);
    let request = host.start(&call(1, "test.wait", json!({})));
    host.send(&cancellation(1));
    device.advance(2000);
    assert_error(&host.receive_one(), -32002, "may still be running");
    assert_eq!(
        (
            device.respond(request, "late"),
            device.link_status(0).pending
        ),
        (stale(), 0)
    );
    drop(host);
    device.advance(60_000);
    assert_eq!(
        device.take_log(),
        cancelled(request, AGENTGATT_CANCEL_CLIENT)
    );
}

#[test]
fn a_cancellation_overtakes_a_long_reply_and_queued_requests() {
    for message in [
        cancellation(1),
        json!([request(9, "ping", json!({})), cancellation(1)]),
    ] {
        let device = Device::default();
        let mut host = Host::new(&device, 0, 20, 1);
        let pending = host.start(&call(1, "test.wait", json!({})));
        host.send(&request(2, "tools/list", json!({})));
        device.poll();
        host.send(&call(3, "test.count", json!({})));
        host.send(&message);
        device.step();
        assert_eq!(
            device.take_log(),
            cancelled(pending, AGENTGATT_CANCEL_CLIENT)
        );
    }
}

#[test]
fn a_request_that_is_cancelled_while_it_waits_never_runs() {
    let device = Device::default();
    let mut host = device.connect(0);
    host.send(&call(1, "test.count", json!({"tag": 1})));
    host.send(&call(2, "test.wait", json!({"tag": 2})));
    host.send(&cancellation(2));
    host.send(&cancellation(1));
    // The id is free again, and this call is another.
    host.send(&call(1, "test.count", json!({"tag": 3})));
    let replies = host.receive();
    assert_error(&replies[0], -32800, "");
    assert_error(&replies[1], -32800, "");
    assert_eq!(device.take_log(), [Happening::Ran { tag: 3, request: 0 }]);
}

#[test]
fn a_blocking_call_that_is_cancelled_while_it_waits_never_runs() {
    let device = Device::default();
    let mut host = device.connect(0);
    host.send(&call(1, "test.block", json!({})));
    device.poll();
    host.send(&cancellation(1));
    device.poll();
    device.take_log();
    assert!(device.work());
    assert_error(&host.receive_one(), -32800, "");
    assert_eq!(device.take_log(), []);
}

#[test]
fn initialize_cancels_the_pending_calls_and_is_answered_after_them() {
    let device = Device::default();
    let mut host = device.connect(0);
    let old = host.start(&call(1, "test.wait", json!({})));
    host.send(&request(
        1,
        "initialize",
        json!({"protocolVersion": "2025-06-18"}),
    ));
    device.advance(100);
    assert_eq!(device.take_log(), cancelled(old, AGENTGATT_CANCEL_CLIENT));
    agentgatt_respond_cancelled(old);
    let replies = host.receive();
    assert_error(&replies[0], -32800, "");
    assert_eq!(replies[1]["result"]["protocolVersion"], "2025-06-18");
}
