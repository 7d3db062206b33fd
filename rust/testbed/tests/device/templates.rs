use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::{assert_error, extended};

fn read(uri: &str) -> Value {
    request(1, "resources/read", json!({"uri": uri}))
}

fn contents(uri: &str, text: &str) -> Value {
    json!([{"uri": uri, "mimeType": "text/plain", "text": text}])
}

#[test]
fn a_template_is_listed_and_its_variables_are_checked_arguments() {
    let device = extended();
    let mut host = device.connect(0);
    assert_eq!(
        host.ask(&request(1, "resources/templates/list", json!({})))["result"]["resourceTemplates"],
        json!([{"uriTemplate": "test:///{bank}/{index}", "name": "channel", "description": "One channel", "mimeType": "text/plain"}])
    );
    let uri = "test:///r%69ght/7";
    assert_eq!(
        host.ask(&read(uri))["result"]["contents"],
        contents(uri, "done 207")
    );
    assert_eq!(
        host.ask(&read("test:///document"))["result"]["contents"][0]["uri"],
        "test:///document"
    );
    device.take_log();

    assert_error(
        &host.ask(&read("test:///middle/7")),
        -32602,
        "'bank' must be one of left, lower, right",
    );
    assert_error(&host.ask(&read("test:///left/%")), -32602, "% escape");
    assert_error(
        &host.ask(&read(&format!("test:///left/{}", "1".repeat(300)))),
        -32602,
        "too long",
    );
    assert_error(
        &host.ask(&read("test:///left/7/more")),
        -32003,
        "test:///left/7/more",
    );
    assert_eq!(
        (device.take_log(), device.link_status(0).pending),
        (vec![], 0)
    );
}

#[test]
fn a_pending_read_names_the_uri_that_was_asked_for() {
    let device = extended();
    device.on_call(|_, _| AGENTGATT_TOOL_PENDING);
    let mut host = device.connect(0);
    for uri in ["test:///left/1", "test:///document"] {
        let request = host.start(&read(uri));
        device.respond(request, "late");
        assert_eq!(
            host.receive_one()["result"]["contents"],
            contents(uri, "late")
        );
    }
}

#[test]
fn arguments_are_completed_from_their_choices_and_from_the_hook() {
    let device = extended();
    let mut host = device.connect(0);
    let template = json!({"type": "ref/resource", "uri": "test:///{bank}/{index}"});
    let mut complete = |reference: &Value, name, value| {
        host.ask(&request(
            1,
            "completion/complete",
            json!({"ref": reference, "argument": {"name": name, "value": value}}),
        ))
    };
    let completion = |values: Value| json!({"completion": {"values": values, "hasMore": false}});
    assert_eq!(
        complete(&template, "bank", "L")["result"],
        completion(json!(["left", "lower"]))
    );
    assert_eq!(
        complete(&template, "index", "199")["result"],
        completion(json!(["199"]))
    );
    assert_eq!(
        complete(&template, "index", "x")["result"],
        completion(json!([]))
    );
    assert_eq!(
        complete(&template, "index", "")["result"]["completion"]["hasMore"],
        true
    );
    let prompt = json!({"type": "ref/prompt", "name": "test.count"});
    assert_eq!(
        complete(&prompt, "tag", "")["result"],
        completion(json!([]))
    );
    assert_error(
        &complete(&prompt, "tog", ""),
        -32602,
        "Unknown argument: tog",
    );
    assert_error(
        &complete(&json!({"type": "ref/prompt", "name": "none"}), "a", ""),
        -32602,
        "none",
    );
    assert_error(&complete(&json!(5), "a", ""), -32602, "needs a ref");
}

#[test]
fn a_handler_can_say_that_there_is_no_such_resource() {
    let device = extended();
    device.on_call(|_, _| -2);
    let mut host = device.connect(0);
    for uri in ["test:///left/1", "test:///document"] {
        assert_eq!(
            host.ask(&read(uri))["error"],
            json!({"code": -32003, "message": format!("Unknown resource: {uri}")})
        );
        let reply = host.ask(&stateless(read(uri), json!({})));
        assert_error(&reply, -32602, uri);
        assert_eq!(reply["error"]["data"], json!({"uri": uri}));
    }
}
