use std::ffi::c_void;

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::{assert_error, stale, too_large};

fn wait_with_token(id: impl Into<Value>, token: impl Into<Value>) -> Value {
    request(
        id,
        "tools/call",
        json!({"name": "test.wait", "_meta": {"progressToken": token.into()}}),
    )
}

#[test]
fn pending_calls_are_answered_in_any_order_and_only_once() {
    let device = Device::default();
    let mut host = device.connect(0);
    let uuid = "123e4567-e89b-12d3-a456-426614174000";
    let first = host.start(&wait_with_token(uuid, uuid));
    let second = host.start(&call(0, "test.wait", json!({})));
    for (request, id) in [(second, json!(0)), (first, json!(uuid))] {
        assert_eq!(device.respond(request, "moved"), 0);
        assert_eq!(device.respond(request, "again"), stale());
        let reply = host.receive_one();
        assert_eq!((&reply["id"], text_of(&reply)), (&id, "moved"));
    }
    assert!(device.is_idle());
}

#[test]
fn with_every_slot_taken_a_stop_command_is_still_served() {
    let device = Device::default();
    let mut host = device.connect(0);
    for id in 0..testbed_limits.pending {
        host.start(&call(id, "test.wait", json!({})));
    }
    assert_error(
        &host.ask(&call("more", "test.wait", json!({}))),
        -32004,
        "not run",
    );
    assert_eq!(device.take_log(), []);
    assert_eq!(
        text_of(&host.ask(&call("stop", "test.count", json!({})))),
        "done 0"
    );
}

#[test]
fn an_id_that_is_pending_or_too_long_is_refused_before_the_handler() {
    let device = Device::default();
    let mut host = device.connect(0);
    host.start(&call(1, "test.wait", json!({})));
    let long = "x".repeat(37);
    assert_error(
        &host.ask(&call(1, "test.wait", json!({}))),
        -32600,
        "still pending",
    );
    assert_error(
        &host.ask(&call(1, "test.count", json!({}))),
        -32600,
        "still pending",
    );
    assert_error(
        &host.ask(&call(&*long, "test.wait", json!({}))),
        -32600,
        "38 bytes",
    );
    assert_error(&host.ask(&wait_with_token(2, long)), -32600, "38 bytes");
    assert_eq!(device.take_log(), []);
}

#[test]
fn an_answer_that_does_not_fit_can_be_given_again_or_lent() {
    unsafe extern "C" fn write(call: *mut agentgatt_call, context: *mut c_void) -> i32 {
        static TEXT: [u8; 5000] = [b'x'; 5000];
        unsafe {
            agentgatt_lend(
                call,
                TEXT.as_ptr().cast(),
                TEXT.len(),
                Some(release),
                context,
            )
        }
    }
    let device = Device::default();
    let mut host = device.connect(0);
    let request = host.start(&call(1, "test.wait", json!({})));
    assert_eq!(device.respond(request, &"x".repeat(97)), too_large());
    assert_eq!(
        unsafe { agentgatt_respond_with(request, write, std::ptr::null_mut()) },
        0
    );
    assert_eq!(text_of(&host.receive_one()).len(), 5000);
    assert_eq!(device.take_log(), [Happening::Released(0)]);
}

#[test]
fn a_handler_that_answers_both_ways_is_heard_once() {
    let device = Device::default();
    device.on_call(|call, _| unsafe {
        agentgatt_respond(agentgatt_call_request(call), c"by handle".as_ptr(), false);
        agentgatt_text(call, c"directly".as_ptr())
    });
    let reply = device.connect(0).ask(&call(1, "test.wait", json!({})));
    assert_eq!(text_of(&reply), "by handle");
}

#[test]
fn progress_only_rises_is_merged_on_a_slow_link_and_comes_before_the_answer() {
    let device = Device::default();
    let mut host = Host::new(&device, 0, 20, 1);
    let silent = host.start(&call(0, "test.wait", json!({})));
    let request = host.start(&wait_with_token(1, "t"));
    for done in [0, 5, 7, 7, 6] {
        assert_eq!(
            agentgatt_progress(request, done, 9) | agentgatt_progress(silent, done, 9),
            0
        );
        device.poll();
    }
    device.respond(request, "moved");
    let progress = |done| json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": "t", "progress": done, "total": 9}});
    let messages = host.receive();
    assert_eq!(messages[..2], [progress(0), progress(7)]);
    assert_eq!((messages.len(), text_of(&messages[2])), (3, "moved"));
    assert_eq!(agentgatt_progress(request, 9, 9), stale());
}

#[test]
fn a_handle_from_a_lost_link_cannot_answer_the_next_hosts_call() {
    let device = Device::default();
    let old = device.connect(0).start(&call(1, "test.wait", json!({})));
    assert_eq!(device.respond(old, "late"), stale());
    let mut host = device.connect(0);
    device.poll();
    assert_eq!(
        device.take_log(),
        [Happening::Cancelled {
            request: old,
            reason: AGENTGATT_CANCEL_LINK_LOST
        }]
    );
    let new = host.start(&call(1, "test.wait", json!({})));
    assert_eq!(
        [
            device.respond(old, "late"),
            device.respond(0, "none"),
            device.respond(new, "mine")
        ],
        [stale(), stale(), 0]
    );
    assert_eq!(text_of(&host.receive_one()), "mine");
}

#[test]
fn a_blocking_call_runs_on_the_worker_and_delays_nothing() {
    let device = Device::default();
    let mut host = device.connect(0);
    host.send(&call(1, "test.block", json!({"tag": 1})));
    host.send(&call(2, "test.block", json!({"tag": "two"})));
    assert_error(
        &host.ask(&call(3, "test.block", json!({}))),
        -32004,
        "not run",
    );
    assert_eq!(
        (device.take_log(), device.link_status(0).pending),
        (vec![], 2)
    );
    assert!(device.work());
    assert_eq!(text_of(&host.receive_one()), "done 1");
    assert!(device.work());
    assert!(text_of(&host.receive_one()).contains("'tag' must be an integer"));
    assert_eq!(device.take_log().len(), 1);
}

#[test]
fn other_threads_race_to_complete_calls_and_exactly_one_wins() {
    let _nobody_else = Device::default();
    assert_eq!(unsafe { testbed_threads() }, 2000);
}
