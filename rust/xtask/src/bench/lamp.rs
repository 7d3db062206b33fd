//! The cases for the lamp's tools, in `bench/tools.c`. The figures with a budget come from these.

use agentgatt_core::code;
use serde_json::{Value, json};

use super::case::{Case, Step, call, request, with_params};

pub const BRIGHTNESS: &str = r#"{"level":50,"fade":200}"#;

/// A call that sets level 50 and fade 200.
pub fn brightness(request: &str) -> Step {
    Step::send(request).text("ok").effect(50 << 16 | 200)
}

pub fn plain_call() -> String {
    call("set_brightness", BRIGHTNESS)
}

pub fn echo(text: &str) -> Step {
    Step::send(&call("echo", &json!({"text": text}).to_string())).text(text)
}

/// What `tools/list` gives.
pub fn tools() -> Value {
    let takes = |name: &str, properties: Value| json!({"name": name, "inputSchema": {"type": "object", "properties": properties}});
    let range = |min: i32, max: i32| json!({"type": "integer", "minimum": min, "maximum": max});
    json!({"tools": [
        takes("set_brightness", json!({"level": range(0, 100), "fade": range(0, 10000)})),
        takes("echo", json!({"text": {"type": "string"}})),
        {"name": "read_temperature", "annotations": {"readOnlyHint": true}},
        {"name": "read_battery", "description": "Read the battery level in percent"},
        takes("set_led", json!({"on": {"type": "boolean"}})),
        takes("set_name", json!({"name": {"type": "string"}})),
        takes("blink", json!({"count": range(1, 10)})),
        {"name": "reboot", "description": "Restart the device"},
    ]})
}

/// A `ping` whose arrays and objects go `depth` deep, of which two are the envelope's.
pub fn nested_ping(depth: usize) -> Step {
    let (open, close) = ("[".repeat(depth - 2), "]".repeat(depth - 2));
    Step::send(&with_params("ping", &format!(r#""_meta":{open}{close}"#))).result(json!({}))
}

/// For the eight tools at the default limits.
pub fn cases() -> Vec<Case> {
    let plain = plain_call();
    let parsed: Value = serde_json::from_str(&plain).expect("the call is JSON");
    let reordered = r#"{"method":"tools/call","params":{"arguments":{"fade":200,"level":50},"name":"set_brightness","_meta":{"progressToken":100}},"jsonrpc":"2.0","id":100}"#;
    let hello = r#""protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1.0.0"}"#;
    let welcome = json!({"protocolVersion": "2025-11-25", "serverInfo": {"name": "lamp"}});
    let lenient = call("set_brightness", r#"{"level":"50","fade":2.0e2}"#);
    let bare = |method| Step::send(&request(method, ""));
    let tool = |name, arguments| Step::send(&call(name, arguments));
    let too_bright = tool("set_brightness", r#"{"level":101,"fade":200}"#);
    // These errors come before the id is known.
    let anonymous =
        |step: Step, code: i32| step.unchecked().gives(json!({"error": {"code": code}}));
    let broken = Step::send(&plain.replace("}}}", "}}"));
    [
        ("ping", bare("ping").result(json!({}))),
        ("call", brightness(&plain)),
        ("list", bare("tools/list").result(tools())),
        (
            "initialize",
            Step::send(&with_params("initialize", hello)).result(welcome),
        ),
        ("call_reordered", brightness(reordered)),
        ("call_pretty", brightness(&format!("{parsed:#}"))),
        ("call_lenient", brightness(&lenient)),
        ("call_20_byte_fragments", brightness(&plain).fragment(20)),
        ("call_no_arguments", tool("read_battery", "{}").text("87")),
        (
            "call_boolean",
            tool("set_led", r#"{"on":true}"#).text("ok").effect(1),
        ),
        ("echo_escaped", echo(&ESCAPED.repeat(8))),
        ("ping_nested", nested_ping(32)),
        (
            "refused_argument",
            too_bright.result(json!({"isError": true})),
        ),
        (
            "unknown_tool",
            tool("set_colour", "{}").error(code::INVALID_PARAMS),
        ),
        (
            "unknown_method",
            bare("tools/cal").error(code::METHOD_NOT_FOUND),
        ),
        ("broken_json", anonymous(broken, code::INVALID_JSON)),
        (
            "too_large",
            anonymous(kibibyte_echo(), code::FRAME_TOO_LARGE),
        ),
    ]
    .map(|(name, step)| Case::steady(name, step))
    .into()
}

pub const PLAIN: &str = "The quick brown fox, 0123456789.";
pub const ESCAPED: &str = "\"größe\"\t温度 🌡\n";

pub fn kibibyte_echo() -> Step {
    echo(&PLAIN.repeat(32))
}

/// One call of each of the 256 tools.
pub fn channels() -> Vec<Case> {
    let case = |channel: i32| {
        let name = format!("set_channel_{channel:02x}");
        let mut step = brightness(&call(&name, BRIGHTNESS));
        step.effect |= channel << 23;
        Case::steady(&name, step)
    };
    (0..256).map(case).collect()
}
