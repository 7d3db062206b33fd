//! The requests that are counted, and what must come of each.

use agentgatt_core::code;
use serde_json::{Value, json};

/// What one write or notification carries at an ATT MTU of 247.
const FRAGMENT: u32 = 244;

pub struct Case {
    pub name: String,
    pub request: String,
    pub fragment: u32,
    /// Members that the reply must have. It may have others.
    pub reply: Value,
    /// What the handler leaves in `bench_effect`; 0 if none may run.
    pub effect: i32,
}

impl Case {
    fn new(name: &str, request: String, member: &str, value: Value) -> Self {
        Self {
            name: name.to_owned(),
            request,
            fragment: FRAGMENT,
            reply: json!({"jsonrpc": "2.0", "id": 100, member: value}),
            effect: 0,
        }
    }

    fn tool(name: &str, request: String, text: &str, effect: i32) -> Self {
        let result = json!({"content": [{"type": "text", "text": text}]});
        Self {
            effect,
            ..Self::new(name, request, "result", result)
        }
    }

    fn error(name: &str, request: String, code: i32) -> Self {
        Self::new(name, request, "error", json!({"code": code}))
    }

    /// An error that comes before the id is known.
    fn anonymous_error(name: &str, request: String, code: i32) -> Self {
        Self {
            reply: json!({"jsonrpc": "2.0", "error": {"code": code}}),
            ..Self::error(name, request, code)
        }
    }
}

fn request(method: &str, rest: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":100,"method":"{method}"{rest}}}"#)
}

fn call(tool: &str, arguments: &str) -> String {
    let params = format!(r#","params":{{"name":"{tool}","arguments":{arguments}}}"#);
    request("tools/call", &params)
}

const BRIGHTNESS: &str = r#"{"level":50,"fade":200}"#;

/// A call that sets level 50 and fade 200 on `channel`.
fn brightness(name: &str, request: String, channel: i32) -> Case {
    Case::tool(name, request, "ok", channel << 23 | 50 << 16 | 200)
}

fn echo(name: &str, text: &str) -> Case {
    Case::tool(
        name,
        call("echo", &json!({"text": text}).to_string()),
        text,
        0,
    )
}

fn list() -> Case {
    let takes = |name: &str, properties: Value| json!({"name": name, "inputSchema": {"type": "object", "properties": properties}});
    let range = |min: i32, max: i32| json!({"type": "integer", "minimum": min, "maximum": max});
    let tools = json!({"tools": [
        takes("set_brightness", json!({"level": range(0, 100), "fade": range(0, 10000)})),
        takes("echo", json!({"text": {"type": "string"}})),
        {"name": "read_temperature", "annotations": {"readOnlyHint": true}},
        {"name": "read_battery", "description": "Read the battery level in percent"},
        takes("set_led", json!({"on": {"type": "boolean"}})),
        takes("set_name", json!({"name": {"type": "string"}})),
        takes("blink", json!({"count": range(1, 10)})),
        {"name": "reboot", "description": "Restart the device"},
    ]});
    Case::new("list", request("tools/list", ""), "result", tools)
}

/// For the eight tools at the default limits.
pub fn lamp() -> Vec<Case> {
    let plain = call("set_brightness", BRIGHTNESS);
    let parsed: Value = serde_json::from_str(&plain).expect("the call is JSON");
    let reordered = r#"{"method":"tools/call","params":{"arguments":{"fade":200,"level":50},"name":"set_brightness","_meta":{"progressToken":100}},"jsonrpc":"2.0","id":100}"#;
    let hello = r#","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1.0.0"}}"#;
    let welcome = json!({"protocolVersion": "2025-11-25", "serverInfo": {"name": "lamp"}});
    let too_bright = call("set_brightness", r#"{"level":101,"fade":200}"#);
    let nested = format!(
        r#","params":{{"_meta":{}{}}}"#,
        "[".repeat(30),
        "]".repeat(30)
    );
    vec![
        Case::new("ping", request("ping", ""), "result", json!({})),
        brightness("call", plain.clone(), 0),
        list(),
        Case::new(
            "initialize",
            request("initialize", hello),
            "result",
            welcome,
        ),
        brightness("call_reordered", reordered.into(), 0),
        brightness("call_pretty", format!("{parsed:#}"), 0),
        brightness(
            "call_lenient",
            call("set_brightness", r#"{"level":"50","fade":2.0e2}"#),
            0,
        ),
        Case {
            fragment: 20,
            ..brightness("call_20_byte_fragments", plain.clone(), 0)
        },
        Case::tool("call_no_arguments", call("read_battery", "{}"), "87", 0),
        Case::tool("call_boolean", call("set_led", r#"{"on":true}"#), "ok", 1),
        echo("echo_escaped", &"\"größe\"\t温度 🌡\n".repeat(8)),
        Case::new("ping_nested", request("ping", &nested), "result", json!({})),
        Case::new(
            "refused_argument",
            too_bright,
            "result",
            json!({"isError": true}),
        ),
        Case::error(
            "unknown_tool",
            call("set_colour", "{}"),
            code::INVALID_PARAMS,
        ),
        Case::error(
            "unknown_method",
            request("tools/cal", ""),
            code::METHOD_NOT_FOUND,
        ),
        Case::anonymous_error(
            "broken_json",
            plain.replace("}}}", "}}"),
            code::INVALID_JSON,
        ),
        Case::anonymous_error("too_large", kibibyte_echo().request, code::FRAME_TOO_LARGE),
    ]
}

pub fn kibibyte_echo() -> Case {
    echo("echo", &"The quick brown fox, 0123456789.".repeat(32))
}

/// One call of each of the 256 tools.
pub fn channels() -> Vec<Case> {
    (0..256)
        .map(|channel| {
            let name = format!("set_channel_{channel:02x}");
            brightness(&name, call(&name, BRIGHTNESS), channel)
        })
        .collect()
}

/// Whether `actual` has all that `expected` has. An empty object must be matched exactly, and a
/// result may be an error only where that is expected.
pub fn covers(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(members)) if !members.is_empty() => {
            (actual["isError"] != true || expected["isError"] == true)
                && members.iter().all(|(key, e)| covers(&actual[key], e))
        }
        (Value::Array(a), Value::Array(e)) => {
            a.len() == e.len() && a.iter().zip(e).all(|(a, e)| covers(a, e))
        }
        _ => actual == expected,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_may_say_more_than_expected_but_nothing_else() {
        let expected = json!({"a": [{"b": 1}], "c": {}});
        assert!(covers(
            &json!({"a": [{"b": 1, "x": 0}], "c": {}}),
            &expected
        ));
        for wrong in [
            json!({"a": [{"b": 2}], "c": {}}),
            json!({"a": [{"b": 1}, {"b": 1}], "c": {}}),
            json!({"a": [{"b": 1}]}),
            json!({"a": [{"b": 1}], "c": {"x": 0}}),
            json!({"a": [{"b": 1}], "c": {}, "isError": true}),
        ] {
            assert!(!covers(&wrong, &expected), "{wrong}");
        }
    }
}
