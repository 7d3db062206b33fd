//! The 2026-07-28 revision.

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::assert_error;

fn modern(method: &str, params: Value) -> Value {
    stateless(request(1, method, params), json!({}))
}

#[test]
fn discover_tells_all_that_initialize_does() {
    let device = Device::default();
    let mut host = device.connect(0);
    let found = host.ask(&modern("server/discover", json!({})))["result"].take();
    let mut versions = vec![agentgatt_core::meta::STATELESS_REVISION];
    versions.extend(agentgatt_core::meta::REVISIONS);
    assert_eq!(found["supportedVersions"], json!(versions));
    let greeted = host.ask(&request(2, "initialize", json!({})))["result"].take();
    assert_eq!(
        found["_meta"]["io.modelcontextprotocol/serverInfo"],
        greeted["serverInfo"]
    );
    for path in ["/capabilities", "/instructions", "/_meta/agentgatt~1meta"] {
        assert_eq!(found.pointer(path).unwrap(), greeted.pointer(path).unwrap());
    }
    assert_eq!(
        found["capabilities"]["resources"],
        json!({"listChanged": true, "subscribe": true})
    );
}

#[test]
fn results_gain_their_type_and_cache_hints_and_older_hosts_see_neither() {
    let device = Device::default();
    let mut host = device.connect(0);
    for (method, params, is_cacheable) in [
        ("tools/list", json!({}), true),
        ("prompts/list", json!({}), true),
        ("resources/list", json!({}), true),
        ("resources/templates/list", json!({}), true),
        ("resources/read", json!({"uri": "test:///document"}), true),
        ("tools/call", json!({"name": "test.count"}), false),
        ("prompts/get", json!({"name": "test.count"}), false),
        ("ping", json!({}), false),
    ] {
        let mut expected = host.ask(&request(1, method, params.clone()))["result"].take();
        assert!(expected.get("resultType").is_none() && expected.get("ttlMs").is_none());
        expected["resultType"] = "complete".into();
        if is_cacheable {
            (expected["ttlMs"], expected["cacheScope"]) = (0.into(), "private".into());
        }
        assert_eq!(host.ask(&modern(method, params))["result"], expected);
    }
}

#[test]
fn a_request_with_a_wrong_meta_runs_nothing() {
    let device = Device::default();
    let mut host = device.connect(0);
    let mut message = modern("tools/call", json!({"name": "test.count"}));
    message["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = Value::Null;
    assert_error(&host.ask(&message), -32602, "clientCapabilities");
    message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2099-01-01".into();
    let reply = host.ask(&message);
    assert_error(&reply, -32022, "2099-01-01");
    assert_eq!(
        [
            &reply["error"]["data"]["requested"],
            &reply["error"]["data"]["supported"][0]
        ],
        ["2099-01-01", "2026-07-28"]
    );
    assert_error(
        &host.ask(&request(1, "server/discover", json!({}))),
        -32602,
        "protocolVersion",
    );
    assert_eq!(device.take_log(), []);
}

#[test]
fn errors_take_the_codes_of_the_revision() {
    let device = Device::default();
    let mut host = device.connect(0);
    let reply = host.ask(&modern("resources/read", json!({"uri": "a:b"})));
    assert_error(&reply, -32602, "a:b");
    assert_eq!(reply["error"]["data"], json!({"uri": "a:b"}));
    host.start(&modern("tools/call", json!({"name": "test.wait"})));
    device.advance(22_000);
    assert_error(&host.receive_one(), -32603, "may still be running");
}

#[test]
fn a_cancelled_request_gets_no_reply_unless_the_host_has_initialized() {
    for is_initialized in [false, true] {
        let device = Device::default();
        device.on_cancel(|request, _| _ = agentgatt_respond_cancelled(request));
        let mut host = device.connect(0);
        if is_initialized {
            host.ask(&request(0, "initialize", json!({})));
        }
        host.start(&modern("tools/call", json!({"name": "test.wait"})));
        host.send(&stateless(call(2, "test.count", json!({})), json!({})));
        host.send(&cancellation(1));
        host.send(&cancellation(2));
        assert_eq!(host.receive().len(), if is_initialized { 2 } else { 0 });
        assert!(matches!(
            device.take_log()[..],
            [Happening::Cancelled { .. }]
        ));
        assert_eq!(device.link_status(0).pending, 0);
    }
}

#[test]
fn a_handler_that_stops_by_itself_is_answered() {
    let device = Device::default();
    device.on_call(|_, _| -i32::from(testbed_errnos.canceled));
    let mut host = device.connect(0);
    let reply = host.ask(&modern("tools/call", json!({"name": "test.count"})));
    assert_error(&reply, -32800, "Cancelled");
}

#[test]
fn events_flow_only_while_a_request_that_asked_for_them_lasts() {
    let device = Device::default();
    let mut host = device.connect(0);
    let hears = |host: &mut Host| {
        device.notify(AGENTGATT_LEVEL_DEBUG, "detail");
        device.notify(AGENTGATT_LEVEL_ALERT, "fire");
        host.receive().len()
    };
    let mut message = modern("tools/call", json!({"name": "test.wait"}));
    host.start(&message);
    assert_eq!(hears(&mut host), 0);
    message["id"] = 2.into();
    message["params"]["_meta"]["io.modelcontextprotocol/logLevel"] = "warning".into();
    let request = host.start(&message);
    assert_eq!(hears(&mut host), 1);
    device.respond(request, "done");
    assert_eq!(host.receive_one()["result"]["resultType"], "complete");
    assert_eq!(hears(&mut host), 0);
}
