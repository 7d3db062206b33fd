//! The bridge serves a correct device that knows none of our additions.

use agentgatt_foreign::{Bridge, Device, eventually};
use serde_json::json;

#[test]
fn tools_from_every_page_are_listed_and_run() {
    let device = Device::start(None);
    let mut bridge = Bridge::connected(&device);
    let names = bridge.tool_names();
    for name in ["sign_show", "pump_run", "vent_open"] {
        assert!(names.contains(&name.into()), "{name} is not in {names:?}");
    }
    let text = "21 °C, \"dry\"\nsince 🌅";
    let shown = bridge.call("sign_show", &json!({"text": text}));
    assert_eq!(shown, Ok(text.into()));
    assert_eq!(device.record().shown, [text]);
}

#[test]
fn calls_sent_together_each_get_their_own_result() {
    let device = Device::start(None);
    let mut bridge = Bridge::connected(&device);
    let texts: Vec<_> = (0..20).map(|n| format!("bed {n}")).collect();
    let start = |text| bridge.start_call("sign_show", &json!({"text": text}));
    let calls: Vec<_> = texts.iter().map(start).collect();
    for (call, text) in calls.into_iter().zip(&texts) {
        assert_eq!(bridge.finish_call(call).as_ref(), Ok(text));
    }
    assert_eq!(device.record().shown.len(), texts.len());
}

/// A device that states no window gets one request at a time.
#[test]
fn a_cancellation_overtakes_the_calls_that_wait() {
    let device = Device::start(None);
    let mut bridge = Bridge::connected(&device);
    let pump = bridge.start_call("pump_run", &json!({}));
    eventually("the pump runs", || device.record().pumping);
    let withdrawn = bridge.start_call("sign_show", &json!({"text": "withdrawn"}));
    let waiting = bridge.start_call("sign_show", &json!({"text": "done"}));

    bridge.cancel(withdrawn);
    bridge.cancel(pump);
    assert_eq!(bridge.finish_call(waiting), Ok("done".into()));
    assert!(!device.record().pumping);
    assert_eq!(device.record().shown, ["done"]);
}

#[test]
fn the_devices_error_becomes_a_failed_result() {
    let device = Device::start(None);
    let failure = Bridge::connected(&device).call("vent_open", &json!({}));
    assert!(failure.unwrap_err().contains("the vent is jammed"));
}

#[test]
fn lists_that_the_device_lacks_are_empty() {
    let device = Device::start(None);
    let mut bridge = Bridge::connected(&device);
    for list in ["resources", "prompts"] {
        let reply = bridge.request(&format!("{list}/list"), &json!({}));
        assert_eq!(reply["result"][list], json!([]), "{reply}");
    }
}

#[test]
fn a_tool_without_annotations_is_held_back_until_allowed() {
    let device = Device::start(None);
    let mut bridge = Bridge::serve(&device, &["--allow", "vent.*"]);
    eventually("the allowed tool is listed", || {
        bridge.tool_names().contains(&"vent_open".into())
    });
    assert!(!bridge.tool_names().contains(&"sign_show".into()));
    for name in ["sign_show", "sign.show"] {
        let call = json!({"name": name, "arguments": {"text": "closed"}});
        let refusal = bridge.request("tools/call", &call).to_string();
        assert!(refusal.contains("--allow"), "{refusal}");
    }
    assert!(device.record().shown.is_empty());
}
