//! Subscriptions, and definitions that come and go.

use std::ffi::CStr;

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::{assert_error, extended};

const DOCUMENT: &CStr = c"test:///document";
const CHANNEL: &CStr = c"test:///left/1";

fn update(uri: &CStr) {
    assert_eq!(unsafe { agentgatt_resource_updated(uri.as_ptr()) }, 0);
}

fn offer_service(offered: bool) {
    assert_eq!(unsafe { agentgatt_offer(testbed_extended, offered) }, 0);
}

fn about(method: &str, uri: &CStr) -> Value {
    request(1, method, json!({"uri": uri.to_str().unwrap()}))
}

fn notice(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params})
}

fn updated(uri: &CStr) -> Value {
    notice("resources/updated", json!({"uri": uri.to_str().unwrap()}))
}

fn tagged(mut notice: Value, id: &str) -> Value {
    notice["params"]["_meta"] = json!({"io.modelcontextprotocol/subscriptionId": id});
    notice
}

fn listen(id: &str, filter: &Value) -> Value {
    stateless(
        request(id, "subscriptions/listen", json!({"notifications": filter})),
        json!({}),
    )
}

#[test]
fn only_a_subscriber_hears_of_an_update() {
    let device = extended();
    let (mut host, mut other) = (device.connect(0), device.connect(1));
    for uri in [DOCUMENT, CHANNEL, DOCUMENT] {
        assert_eq!(
            host.ask(&about("resources/subscribe", uri))["result"],
            json!({})
        );
    }
    [DOCUMENT, CHANNEL, c"test:///left/2"]
        .into_iter()
        .for_each(update);
    assert_eq!(host.receive(), [updated(DOCUMENT), updated(CHANNEL)]);
    assert_eq!(other.receive(), [Value::Null; 0]);

    host.ask(&about("resources/unsubscribe", DOCUMENT));
    [DOCUMENT, CHANNEL].into_iter().for_each(update);
    assert_eq!(host.receive(), [updated(CHANNEL)]);

    drop(host);
    let mut next = device.connect(0);
    update(CHANNEL);
    assert_eq!(next.receive(), [Value::Null; 0]);
}

#[test]
fn updates_merge_on_a_slow_link_and_the_last_is_never_lost() {
    let device = extended();
    let mut host = Host::new(&device, 0, 20, 1);
    host.ask(&about("resources/subscribe", DOCUMENT));
    for _ in 0..100 {
        update(DOCUMENT);
        device.notify(AGENTGATT_LEVEL_DEBUG, "unwanted");
        device.poll();
    }
    assert_eq!(host.receive(), [updated(DOCUMENT), updated(DOCUMENT)]);
}

#[test]
fn a_notice_that_has_begun_is_not_changed_by_new_subscriptions() {
    let device = extended();
    let mut host = Host::new(&device, 0, 20, 1);
    host.send(&json!([about("resources/subscribe", DOCUMENT)]));
    host.receive();
    update(DOCUMENT);
    device.poll();
    host.send(&about("resources/unsubscribe", DOCUMENT));
    host.send(&about("resources/subscribe", CHANNEL));
    assert_eq!(host.receive()[0], updated(DOCUMENT));
}

#[test]
fn a_subscription_that_cannot_be_kept_is_refused() {
    let device = extended();
    let (mut host, mut stranger) = (device.connect(0), device.connect(1));
    device.refuse(stranger.link);
    assert_error(
        &stranger.ask(&about("resources/subscribe", DOCUMENT)),
        -32602,
        "does not allow",
    );
    assert_error(
        &host.ask(&about("resources/subscribe", c"test:///none")),
        -32003,
        "none",
    );
    let uris: Vec<_> = (0..4)
        .map(|index| format!("test:///left/{index}"))
        .collect();
    assert_error(
        &host.ask(&listen("all", &json!({"resourceSubscriptions": uris}))),
        -32004,
        "Too many",
    );
    for uri in uris {
        assert_eq!(
            host.ask(&request(1, "resources/subscribe", json!({"uri": uri})))["result"],
            json!({})
        );
    }
    assert_error(
        &host.ask(&about("resources/subscribe", DOCUMENT)),
        -32004,
        "Too many",
    );
}

#[test]
fn each_listener_is_acknowledged_and_hears_only_what_it_asked_for() {
    let device = extended();
    let mut host = Host::new(&device, 0, 20, 1);
    let tools = json!({"toolsListChanged": true});
    let both = json!({"promptsListChanged": true, "resourceSubscriptions": ["test:///document", "test:///left/1"]});
    let mut asked = both.clone();
    asked["resourceSubscriptions"]
        .as_array_mut()
        .unwrap()
        .push("test:///none".into());
    for (id, asked, agreed) in [("a", &tools, &tools), ("b", &asked, &both)] {
        let acknowledged = notice(
            "subscriptions/acknowledged",
            json!({"notifications": agreed}),
        );
        assert_eq!(host.ask(&listen(id, asked)), tagged(acknowledged, id));
    }
    offer_service(true);
    assert_eq!(
        host.receive(),
        [tagged(notice("tools/list_changed", json!({})), "a")]
    );
    update(CHANNEL);
    assert_eq!(host.receive(), [tagged(updated(CHANNEL), "b")]);

    host.send(&cancellation("a"));
    host.send(&cancellation("b"));
    device.poll();
    offer_service(false);
    update(CHANNEL);
    assert_eq!(host.receive(), [Value::Null; 0]);
}

#[test]
fn a_tool_comes_and_goes_with_a_notice_and_a_new_catalog() {
    let device = extended();
    let mut host = device.connect(0);
    let is_listed = |host: &mut Host| {
        host.ask(&request(9, "tools/list", json!({})))
            .to_string()
            .contains("service")
    };
    let changed = notice("tools/list_changed", json!({}));
    let without = device.meta();
    assert!(!is_listed(&mut host));
    assert_error(
        &host.ask(&call(1, "service", json!({}))),
        -32602,
        "Unknown tool",
    );

    offer_service(true);
    assert_eq!(host.receive_one(), changed);
    assert!(is_listed(&mut host) && device.meta() != without);
    let pending = host.start(&call(1, "service", json!({})));

    offer_service(false);
    assert_eq!(host.receive_one(), changed);
    assert!(!is_listed(&mut host) && device.meta() == without);
    assert_eq!(device.respond(pending, "finished"), 0);
    assert_eq!(text_of(&host.receive_one()), "finished");
    offer_service(false);
    assert_eq!(host.receive(), [Value::Null; 0]);
}

#[test]
fn a_list_that_has_begun_stays_whole_while_its_tool_is_already_withdrawn() {
    let device = extended();
    offer_service(true);
    device.poll();
    let (mut slow, mut other) = (Host::new(&device, 0, 20, 1), device.connect(1));
    slow.send(&request(1, "tools/list", json!({})));
    device.poll();
    offer_service(false);
    assert_error(
        &other.ask(&call(1, "service", json!({}))),
        -32602,
        "Unknown tool",
    );
    let [list, changed] = slow.receive().try_into().unwrap();
    assert!(list.to_string().contains("service"));
    assert_eq!(changed["method"], "notifications/tools/list_changed");
}
