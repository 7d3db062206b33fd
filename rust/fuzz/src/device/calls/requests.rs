//! The requests that a host may make, in either era.

use agentgatt_testbed::{request, stateless};
use serde_json::{Value, json};

use crate::input::Input;
use crate::text::{self, word};

pub const URIS: &str = "test:///document test:///left/1 test:///tank.level test:///none";
const TOOLS: &str = "test.count test.wait test.wait test.block valve valve pump service measure \
    pump.dose flush none";
const PLAIN: &str = "ping tools/list resources/list resources/templates/list prompts/list \
    server/discover unknown";

/// Anything that is JSON, now and then, and otherwise `usual`.
fn or_any(input: &Input, usual: Value) -> Value {
    let any = input.one_in(8).then(|| text::value(input));
    let any = any.and_then(|text| serde_json::from_slice(&text).ok());
    any.unwrap_or(usual)
}

fn capabilities(input: &Input) -> Value {
    or_any(
        input,
        json!({"elicitation": {}, "sampling": {}, "roots": {}}),
    )
}

/// What a client may say to a question.
pub fn answer(input: &Input) -> Value {
    let action = word(input, "accept accept decline");
    or_any(input, json!({"action": action, "content": {"text": "yes"}}))
}

/// A request that may run a handler.
pub fn running(input: &Input, tag: u32) -> Value {
    let named = |name: &str| json!({"name": name, "arguments": {"tag": tag}});
    let (method, mut params) = match input.below(12) {
        0..9 => ("tools/call", named(word(input, TOOLS))),
        9 => ("prompts/get", named("test.count")),
        10 => (
            "resources/read",
            json!({"uri": format!("test:///left/{tag}")}),
        ),
        _ => ("resources/read", json!({"uri": "test:///document"})),
    };
    if input.one_in(2) {
        params["_meta"]["progressToken"] = tag.into();
    }
    if input.one_in(8) {
        params["inputResponses"] = json!({"a": answer(input)});
    }
    in_any_era(input, request(tag, method, params))
}

/// A request that must run none.
pub fn harmless(input: &Input, tag: u32) -> Value {
    let one_of = |words: &str| or_any(input, word(input, words).into());
    let (method, params) = match input.below(10) {
        0..3 => {
            let version = one_of("2025-11-25 2024-11-05 1");
            let params = json!({"protocolVersion": version, "capabilities": capabilities(input)});
            ("initialize", params)
        }
        3 => (word(input, PLAIN), or_any(input, json!({}))),
        4 => ("tools/list", json!({"cursor": one_of("0 3 x")})),
        5 => ("logging/setLevel", json!({"level": one_of("debug error")})),
        6 => {
            let method = word(input, "resources/subscribe resources/unsubscribe");
            (method, json!({"uri": one_of(URIS)}))
        }
        7 => {
            let uris = Value::from_iter((0..input.below(3)).map(|_| one_of(URIS)));
            let filter = json!({"toolsListChanged": true, "resourceSubscriptions": uris});
            let params = json!({"notifications": or_any(input, filter)});
            ("subscriptions/listen", params)
        }
        8 => {
            let template = json!({"type": "ref/resource", "uri": "test:///{bank}/{index}"});
            let argument = json!({"name": one_of("bank index"), "value": one_of("l 1 x")});
            let params = json!({"ref": or_any(input, template), "argument": argument});
            ("completion/complete", params)
        }
        _ => {
            let params = json!({"name": word(input, TOOLS), "arguments": {"tag": tag}});
            ("agentgatt/dryRun", params)
        }
    };
    in_any_era(input, request(tag, method, params))
}

fn in_any_era(input: &Input, request: Value) -> Value {
    if !request["params"].is_object() || !input.one_in(2) {
        return request;
    }
    let mut request = stateless(request, capabilities(input));
    if input.one_in(2) {
        let level = or_any(input, "debug".into());
        request["params"]["_meta"]["io.modelcontextprotocol/logLevel"] = level;
    }
    request
}

pub fn is_stateless(request: &Value) -> bool {
    request["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].is_string()
}
