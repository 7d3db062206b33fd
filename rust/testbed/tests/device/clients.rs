//! The shapes in which the official clients write their requests.

use agentgatt_testbed::*;
use serde_json::{Value, json};

#[test]
fn initialize_agrees_on_the_revision_asked_for_or_else_the_newest() {
    let device = Device::default();
    let mut host = device.connect(0);
    for (asked, agreed) in [
        ("2024-11-05", "2024-11-05"),
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        ("2025-11-25", "2025-11-25"),
        ("1999-01-01", "2025-11-25"),
    ] {
        let params = json!({"capabilities": {"roots": {}}, "clientInfo": {"name": "c", "version": "1"}, "protocolVersion": asked});
        let result = host.ask(&request(0, "initialize", params))["result"].take();
        assert_eq!(result["protocolVersion"], agreed);
        assert_eq!(
            result["serverInfo"],
            json!({"name": "test \"bed\"", "version": "1.2.3"})
        );
        assert_eq!(result["instructions"], "Only for tests");
        for capability in ["tools", "resources", "prompts", "logging"] {
            assert!(result["capabilities"][capability].is_object());
        }
        let meta: Value = serde_json::from_slice(&device.meta()).unwrap();
        assert_eq!(result["_meta"]["agentgatt/meta"], meta);
    }
}

#[test]
fn members_may_come_in_any_order_and_params_may_be_absent() {
    let device = Device::default();
    let mut host = device.connect(0);
    for payload in [
        r#"{"method":"tools/call","params":{"name":"test.count"},"jsonrpc":"2.0","id":0}"#,
        r#"{"id":0,"params":{"arguments":{},"name":"test.count"},"method":"tools/call","jsonrpc":"2.0"}"#,
        r#"{"jsonrpc":"2.0","id":0,"method":"tools/call","params":{"_meta":{"x/y":{"name":1,"id":2},"progressToken":0},"arguments":null,"name":"test.count"}}"#,
    ] {
        assert_eq!(text_of(&host.ask_raw(payload)), "done 0");
    }
    for (method, member, count) in [
        ("tools/list", "tools", 6),
        ("resources/list", "resources", 1),
        ("resources/templates/list", "resourceTemplates", 0),
        ("prompts/list", "prompts", 1),
    ] {
        for params in [
            "",
            r#""params":{},"#,
            r#""params":null,"#,
            r#""params":{"cursor":null},"#,
        ] {
            let reply = host.ask_raw(format!(
                r#"{{"method":"{method}",{params}"jsonrpc":"2.0","id":1}}"#
            ));
            assert_eq!(reply["result"][member].as_array().unwrap().len(), count);
        }
    }
}

#[test]
fn a_resource_is_read_and_a_prompt_takes_its_arguments_as_strings() {
    let device = Device::default();
    let mut host = device.connect(0);
    assert_eq!(
        host.ask(&request(
            1,
            "resources/read",
            json!({"uri": "test:///document"})
        ))["result"],
        json!({"contents": [{"uri": "test:///document", "mimeType": "text/plain", "text": "done 0"}]})
    );
    assert_eq!(
        host.ask(&request(
            2,
            "prompts/get",
            json!({"name": "test.count", "arguments": {"tag": "7"}})
        ))["result"],
        json!({"messages": [{"role": "user", "content": {"type": "text", "text": "done 7"}}]})
    );
    let wrong = request(
        3,
        "prompts/get",
        json!({"name": "test.count", "arguments": {"tag": "x"}}),
    );
    crate::assert_error(&host.ask(&wrong), -32602, "'tag' must be an integer");
}
