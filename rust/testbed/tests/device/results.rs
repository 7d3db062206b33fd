use std::ffi::CString;
use std::ptr::{self, without_provenance_mut as context};

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::{assert_error, too_large};

fn result_of(tool: &str, handler: impl Fn(*mut agentgatt_call) -> i32 + 'static) -> Value {
    let device = Device::default();
    device.on_call(move |call, _| handler(call));
    Host::new(&device, 0, 20, 2).ask(&call(1, tool, json!({})))
}

unsafe fn lend(call: *mut agentgatt_call, text: &'static str, name: usize) -> i32 {
    unsafe {
        agentgatt_lend(
            call,
            text.as_ptr().cast(),
            text.len(),
            Some(release),
            context(name),
        )
    }
}

fn released(device: &Device) -> Vec<usize> {
    let name = |happening| match happening {
        Happening::Released(name) => Some(name),
        _ => None,
    };
    device.take_log().into_iter().filter_map(name).collect()
}

#[test]
fn any_bytes_leave_as_valid_json() {
    let reply = result_of("test.count", |call| unsafe {
        agentgatt_text(call, c"\"\\\n\x01\xff温\xe6".as_ptr())
    });
    assert_eq!(text_of(&reply), "\"\\\n\u{1}\u{fffd}温\u{fffd}");
    assert_eq!(reply["result"]["isError"], false);
}

#[test]
fn a_failure_is_a_result_that_says_why() {
    type Handler = fn(*mut agentgatt_call) -> i32;
    let cases: [(&str, Handler, &str); 6] = [
        (
            "test.count",
            |call| unsafe { agentgatt_fail(call, c"unplugged".as_ptr()) },
            "unplugged",
        ),
        ("test.count", |_| -5, "It failed with error -5"),
        (
            "test.count",
            |_| AGENTGATT_TOOL_PENDING,
            "It may still be running: the firmware must declare it .async",
        ),
        (
            "measure",
            |_| 0,
            "It ran, but did not give its declared result",
        ),
        (
            "measure",
            |call| unsafe { testbed_measurement(call, f32::NAN, ptr::null()) },
            "It ran, but its result 'volts' is not a number from 0 to 3.3 V",
        ),
        (
            "measure",
            |call| unsafe { testbed_measurement(call, 3.4, ptr::null()) },
            "It ran, but its result 'volts' is not a number from 0 to 3.3 V",
        ),
    ];
    for (tool, handler, text) in cases {
        let reply = result_of(tool, handler);
        assert_eq!(
            (text_of(&reply), &reply["result"]["isError"]),
            (text, &json!(true))
        );
    }
}

#[test]
fn a_resource_that_fails_gives_an_error() {
    let device = Device::default();
    device.on_call(|call, _| unsafe { agentgatt_fail(call, c"no card".as_ptr()) });
    let read = request(1, "resources/read", json!({"uri": "test:///document"}));
    assert_error(&device.connect(0).ask(&read), -32603, "no card");
}

#[test]
fn a_structured_result_is_given_as_text_too() {
    let reply = result_of("measure", |call| unsafe {
        testbed_measurement(call, 3.3, c"a\"b".as_ptr())
    });
    assert_eq!(
        reply["result"]["structuredContent"],
        json!({"volts": 3.3, "note": "a\"b"})
    );
    assert_eq!(text_of(&reply), r#"{"volts":3.3,"note":"a\"b"}"#);
}

#[test]
fn text_that_does_not_fit_is_never_cut_short() {
    let text = |len| CString::new("\"".repeat(len)).unwrap();
    let fits = result_of("test.count", move |call| unsafe {
        agentgatt_text(call, text(288).as_ptr())
    });
    assert_eq!(text_of(&fits).len(), 288);

    let ignored = result_of("test.count", move |call| unsafe {
        agentgatt_text(call, text(289).as_ptr()).max(0)
    });
    assert_error(&ignored, -32002, "too large");

    let again = result_of("test.count", move |call| unsafe {
        assert_eq!(agentgatt_text(call, text(289).as_ptr()), too_large());
        agentgatt_text(call, c"short".as_ptr())
    });
    assert_eq!(text_of(&again), "short");
}

#[test]
fn sixty_kilobytes_are_streamed_whole_and_released_once_afterwards() {
    let text: &str = "A line of 温度 \"data\"\n".repeat(2300).leak();
    let device = Device::default();
    device.on_call(move |call, _| unsafe { lend(call, text, 7) });
    let mut host = Host::new(&device, 0, 20, 4);
    host.send(&call(1, "test.count", json!({})));
    device.poll();
    assert_eq!(released(&device), [0; 0]);
    assert_eq!(text_of(&host.receive_one()), text);
    assert_eq!(released(&device), [7]);
}

#[test]
fn a_loan_is_released_once_whatever_becomes_of_it() {
    let device = Device::default();
    let mut host = Host::new(&device, 0, 20, 1);
    // Too long as it is, and too long once escaped.
    for text in ["x".repeat(70_000), "\n".repeat(40_000)] {
        let text: &str = text.leak();
        device.on_call(move |call, _| unsafe { lend(call, text, 1) });
        assert_error(
            &host.ask(&call(1, "test.count", json!({}))),
            -32002,
            "too large",
        );
        assert_eq!(released(&device), [1]);
    }
    device.on_call(|call, _| unsafe { lend(call, "replaced", 2) | lend(call, "cut off", 3) });
    host.send(&call(1, "test.count", json!({})));
    device.poll();
    assert_eq!(released(&device), [2]);
    drop(host);
    device.poll();
    assert_eq!(released(&device), [3]);
}

#[test]
fn the_hook_after_a_reply_waits_until_the_reply_has_left_and_holds_up_the_next_call() {
    let device = Device::default();
    device.on_call(|call, tag| unsafe {
        agentgatt_after_reply(call, Some(release), context(tag as usize))
    });
    let mut host = device.connect(0);
    host.send(&call(1, "test.count", json!({"tag": 1})));
    host.send(&call(2, "test.count", json!({"tag": 2})));
    device.advance(1000);
    assert_eq!(device.take_log(), [Happening::Ran { tag: 1, request: 0 }]);
    assert!(host.take_payload().unwrap().is_some());
    device.poll();
    assert_eq!(
        device.take_log(),
        [
            Happening::Released(1),
            Happening::Ran { tag: 2, request: 0 }
        ]
    );
    drop(host);
    device.poll();
    assert_eq!(released(&device), [2]);
}
