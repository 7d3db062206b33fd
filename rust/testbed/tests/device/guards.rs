use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::assert_error;

/// What the preview in `c/guarded.c` adds to its tag.
const PREVIEWED: u32 = 2000;

fn guarded() -> Device {
    let mut options = Options::default();
    options.defs.extend(table(&testbed_guarded));
    options.defs.extend(table(&testbed_extended));
    Device::start(options).unwrap()
}

fn dry(tool: &str, arguments: Value) -> Value {
    let mut request = call(1, tool, arguments);
    request["method"] = "agentgatt/dryRun".into();
    request
}

fn dose(tag: u32) -> Value {
    call(1, "pump.dose", json!({"tag": tag}))
}

/// The tags of the handlers and previews that have run, those that waited for the worker included.
fn ran(device: &Device) -> Vec<u32> {
    while device.work() {}
    let tag = |happening| match happening {
        Happening::Ran { tag, .. } => tag,
        other => panic!("{other:?}"),
    };
    device.take_log().into_iter().map(tag).collect()
}

#[test]
fn lists_carry_scopes_and_rates() {
    let device = guarded();
    let mut host = device.connect(0);
    let mut meta = |kind: &str, name: &str| {
        let list = host.ask(&request(1, &format!("{kind}/list"), json!({})));
        let mut entries = list["result"][kind].as_array().unwrap().iter();
        entries.find(|entry| entry["name"] == name).unwrap()["_meta"].clone()
    };
    let rate = json!({"calls": 3, "ms": 1000});
    assert_eq!(
        meta("tools", "pump.dose"),
        json!({"agentgatt/group": "pump", "agentgatt/scope": "pump.write", "agentgatt/rate": rate})
    );
    assert_eq!(meta("tools", "flush"), json!({"agentgatt/rate": rate}));
    assert_eq!(meta("tools", "valve"), Value::Null);
    assert_eq!(
        meta("resources", "level"),
        json!({"agentgatt/scope": "pump.read"})
    );
}

#[test]
fn a_rate_limit_holds_over_links_and_tools_and_says_when_to_try_again() {
    let device = guarded();
    let (mut first, mut second) = (device.connect(0), device.connect(1));
    first.ask(&dose(1));
    device.advance(300);
    second.ask(&dose(2));
    second.send(&call(9, "flush", json!({"tag": 3})));
    device.advance(100);
    assert_eq!(ran(&device), [1, 2, 3]);

    let refusal = first.ask(&dose(4));
    assert_eq!(
        text_of(&refusal),
        "Not run: try again in 600 ms. Its rate limit is 3 per 1000 ms"
    );
    assert_eq!(refusal["result"]["isError"], true);
    assert_eq!(refusal["result"]["_meta"]["agentgatt/retryAfterMs"], 600);
    device.advance(599);
    let refusal = first.ask(&call(1, "flush", json!({"tag": 5})));
    assert_eq!(refusal["result"]["_meta"]["agentgatt/retryAfterMs"], 1);
    device.advance(1);
    assert_eq!(first.ask(&dose(6))["result"]["isError"], false);
    assert_eq!(first.ask(&dose(7))["result"]["isError"], true);
    assert_eq!(ran(&device), [6]);
}

#[test]
fn connecting_again_does_not_renew_a_rate_limit() {
    let device = guarded();
    for tag in 0..5 {
        let mut host = device.connect(0);
        host.ask(&request(1, "initialize", json!({})));
        host.ask(&dose(tag));
    }
    assert_eq!(ran(&device), [0, 1, 2]);
}

#[test]
fn refused_calls_and_dry_runs_use_none_of_a_rate_limit() {
    let device = guarded();
    let mut host = device.connect(0);
    for tag in 0..3 {
        host.ask(&dose(1000));
        host.send(&call(1, "flush", json!({"tag": 1000})));
        device.advance(0);
        while device.work() {}
        assert!(text_of(&host.receive_one()).starts_with("Argument 'tag' must be"));
        host.ask(&dry("pump.dose", json!({"tag": tag})));
        assert_eq!(host.ask(&dose(tag))["result"]["isError"], false);
    }
    device.take_log();
    let refusal = host.ask(&dry("pump.dose", json!({"tag": 1})));
    assert_eq!(
        refusal["result"]["_meta"],
        json!({"agentgatt/retryAfterMs": 1000})
    );
    assert_eq!(ran(&device), [0; 0]);
}

#[test]
fn a_dry_run_runs_the_preview_on_checked_arguments() {
    let device = guarded();
    let mut host = device.connect(0);
    let reply = host.ask(&dry("pump.dose", json!({"tag": "7"})));
    assert_eq!(text_of(&reply), "done 2007");
    let refusal = host.ask(&dry("pump.dose", json!({"tag": 1000})));
    assert!(text_of(&refusal).starts_with("Argument 'tag' must be"));
    assert_eq!(refusal["result"]["isError"], true);
    assert_eq!(ran(&device), [PREVIEWED + 7]);

    for status in [-5, ffi::AGENTGATT_TOOL_PENDING] {
        device.on_call(move |_, _| status);
        let failure = host.ask(&dry("pump.dose", json!({"tag": 1})));
        assert!(text_of(&failure).starts_with("Its preview failed"));
        assert_eq!(failure["result"]["isError"], true);
    }
}

#[test]
fn a_dry_run_reaches_no_handler_of_any_kind_of_tool() {
    let device = guarded();
    let mut host = device.connect(0);
    let meta: Value = serde_json::from_slice(&device.meta()).unwrap();
    assert_eq!(meta["dryRun"], true);
    for tool in ["test.count", "test.wait", "test.block", "measure", "valve"] {
        let mut request = dry(tool, json!({"tag": 1}));
        request["params"]["requestState"] = "0".into();
        for request in [stateless(request.clone(), json!({})), request] {
            let reply = host.ask(&request);
            assert_eq!(text_of(&reply), "It would run with these arguments");
            assert_eq!(reply["result"]["isError"], false);
        }
        let refusal = host.ask(&dry(tool, json!({"tug": 1})));
        assert!(text_of(&refusal).starts_with("Unknown argument 'tug'"));
    }
    assert_error(&host.ask(&dry("level", json!({}))), -32602, "Unknown tool");
    device.refuse(host.link);
    let refusal = host.ask(&dry("pump.dose", json!({"tag": 1})));
    assert_eq!(text_of(&refusal), "The device does not allow this");
    assert_eq!(ran(&device), [0; 0]);
    assert_eq!(device.link_status(0).pending, 0);
}

#[test]
fn a_call_that_is_marked_as_a_dry_run_reaches_no_handler() {
    let device = guarded();
    let mut host = device.connect(0);
    let marked = |mut request: Value, mark| {
        request["params"]["_meta"] = json!({"agentgatt/dryRun": mark});
        request
    };
    for mark in [json!(true), json!("true"), json!(1)] {
        assert_eq!(text_of(&host.ask(&marked(dose(7), mark))), "done 2007");
    }
    let read = request(1, "resources/read", json!({"uri": "test:///tank.level"}));
    assert_error(
        &host.ask(&marked(read, json!(true))),
        -32602,
        "It has no dry run",
    );
    host.ask(&marked(dose(8), json!(false)));
    assert_eq!(ran(&device), [2007, 2007, 2007, 8]);
}
