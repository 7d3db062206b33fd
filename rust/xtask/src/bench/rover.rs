//! The cases for `bench/rover.c`, which has every feature, and for its serial line.

use agentgatt_core::code;
use agentgatt_serial::frame::{Encoder, kind};
use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::case::{Action, Case, Step, call, request, with_params};
use super::guest::Guest;
use super::lamp::{self, BRIGHTNESS, brightness};

const POSE: &str = "agentgatt:///rover/pose";

/// What a 2026 client puts into the `_meta` of every request.
const META_2026: &str = concat!(
    r#""io.modelcontextprotocol/protocolVersion":"2026-07-28","#,
    r#""io.modelcontextprotocol/clientInfo":{"name":"workshop-agent","version":"2.3.1"},"#,
    r#""io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}"#
);

/// Each case has a new link, so that no era or subscription carries over.
pub fn cases(guest: &Guest) -> Result<Vec<Case>> {
    let all = [clients(), values(), pending(), content()].into_iter();
    let fresh = all.flatten().map(|case| case.after(Step::restart(0, 0, 0)));
    Ok(fresh.chain(serial(guest)?).collect())
}

fn tool(name: &str, arguments: Value) -> Step {
    Step::send(&call(name, &arguments.to_string()))
}

fn modern(method: &str, members: &str) -> Step {
    let members = format!(r#"{members}"_meta":{{{META_2026}}}"#);
    Step::send(&with_params(method, &members))
}

/// The official clients put `id` last or `_meta` after the arguments, and an agent adds to `_meta`.
fn clients() -> Vec<Case> {
    let members = format!(r#""name":"set_brightness","arguments":{BRIGHTNESS},"#);
    let id_last = |meta: &str| {
        let params = format!(r#""params":{{{members}"_meta":{{{meta}}}}}"#);
        format!(r#"{{"method":"tools/call",{params},"jsonrpc":"2.0","id":100}}"#)
    };
    let traced = r#""progressToken":"3f2b8c1e-7a4d-4e59-9c06-d1a5b7e2f840","traceparent":"00-5d1c7e0a92b34f68a1e4c0b7d9f23a86-7c41e9b2d05a8f13-01""#;
    let hello = r#"{"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"roots":{"listChanged":true},"elicitation":{},"sampling":{}},"clientInfo":{"name":"workshop-agent","version":"2.3.1"}},"jsonrpc":"2.0","id":100}"#;
    let initialized = r#"{"method":"notifications/initialized","jsonrpc":"2.0"}"#;
    let ok = json!({"resultType": "complete", "content": [{"text": "ok"}]});
    let effect = brightness("").effect;
    let mut list = lamp::tools();
    list["cacheScope"] = "private".into();
    let found = json!({"resultType": "complete", "capabilities": {"tools": {"listChanged": true}}});
    vec![
        Case::steady(
            "client_initialize",
            Step::send(hello).result(json!({"protocolVersion": "2025-11-25"})),
        ),
        Case::steady("client_initialized", Step::send(initialized)),
        Case::steady("client_call", brightness(&id_last(traced))),
        Case::steady("discover_2026", modern("server/discover", "").result(found)),
        Case::steady(
            "call_2026",
            modern("tools/call", &members).result(ok).effect(effect),
        ),
        Case::steady("list_2026", modern("tools/list", "").result(list))
            .after(Step::restart(8, 0, 0)),
    ]
}

/// A call of a tool whose effect is the sum of an array of `count` integers.
pub fn integers(name: &str, count: usize) -> Step {
    let values: Vec<_> = (0..count as i32).map(|n| n * 7919 % 900 + 100).collect();
    let step = tool(name, json!({"values": values}));
    step.text("ok").effect(values.iter().sum())
}

/// The sum of the bits of the nearest floats.
fn bits(values: &[f64]) -> i32 {
    let each = values.iter().map(|&value| (value as f32).to_bits());
    each.fold(0, u32::wrapping_add).cast_signed()
}

fn values() -> Vec<Case> {
    let gains = |[p, i, d]: [f64; 3]| {
        let step = tool("set_gains", json!({"p": p, "i": i, "d": d}));
        step.text("ok").effect(bits(&[p, i, d]))
    };
    let curve: Vec<_> = (0..16).map(|n| f64::from(n * 173 - 901) / 100.).collect();
    let set_curve = tool("set_curve", json!({"values": curve}));
    let set_key = tool("set_key", json!({"key": "bW90b3I/".repeat(16)}));
    let set_goal = tool(
        "set_goal",
        json!({"goal": {"at": [120, -45], "name": "dock"}}),
    );
    let read_pose = tool("read_pose", json!({}));
    [
        ("call_floats", gains([1.5, 0.025, -12.75])),
        ("call_long_floats", gains([0.1 + 0.2, 100. / 3., 6.02214076e-23])),
        ("call_integer_array", integers("set_route", 16)),
        ("call_float_array", set_curve.text("ok").effect(bits(&curve))),
        ("call_bytes", set_key.text("ok").effect(96 << 8 | i32::from(b'?'))),
        ("call_by_path", set_goal.text("ok").effect(75)),
        ("structured_result", read_pose.result(json!({"structuredContent": serde_json::from_str::<Value>(POSE_TEXT).expect("the pose is JSON")}))),
    ]
    .map(|(name, step)| Case::steady(name, step))
    .into()
}

const POSE_TEXT: &str = r#"{"x":12.34,"y":-0.567,"ticks":[1200,1187,-35,40],"moving":false}"#;

/// What the firmware does of its own accord.
fn deed(action: Action) -> Step {
    Step::new(action, Vec::new())
}

pub fn event() -> Step {
    let params = json!({"level": "warning", "logger": "bumper", "data": "The left bumper was hit"});
    deed(Action::Event).notice("message", params)
}

fn pending() -> Vec<Case> {
    let members = r#""name":"drive","arguments":{"steps":300},"_meta":{"progressToken":100}"#;
    let start = Step::send(&with_params("tools/call", members)).effect(300);
    let arrive = deed(Action::Arrive).text("Moved 300 steps");
    let halfway = json!({"progressToken": 100, "progress": 150, "total": 300});
    let progress = deed(Action::Progress).notice("progress", halfway);
    let cancellation = r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":100,"reason":"The user pressed stop"}}"#;
    let cancel = Step::send(cancellation).error(code::CANCELLED).effect(-1);
    let second_call = |name, steps: &[Step]| {
        Case::last_of(
            name,
            [&[start.clone(), arrive.clone(), start.clone()], steps].concat(),
        )
    };
    vec![
        second_call("pending_start", &[]),
        second_call("pending_progress", &[progress]),
        second_call("pending_answer", std::slice::from_ref(&arrive)),
        second_call("pending_cancel", &[cancel]),
        Case::steady("event", event()),
    ]
}

/// An image of `size` bytes, a multiple of 6.
pub fn image(size: usize) -> Step {
    let data = "bW90b3I/".repeat(size / 6);
    let block = json!({"type": "image", "mimeType": "image/jpeg", "data": data});
    tool("snapshot", json!({"size": size})).result(json!({"content": [block]}))
}

/// A text of `size` bytes that is not copied, a multiple of 6.
pub fn lent_text(size: usize) -> Step {
    tool("read_log", json!({"size": size})).text(&"motor?".repeat(size / 6))
}

fn content() -> Vec<Case> {
    let about = |method, uri| Step::send(&with_params(method, &format!(r#""uri":"{uri}""#)));
    let read = |uri, text| {
        about("resources/read", uri).result(json!({"contents": [{"uri": uri, "text": text}]}))
    };
    let list = Step::send(&request("resources/list", ""));
    let subscribe = about("resources/subscribe", POSE).result(json!({}));
    let update = deed(Action::Update).notice("resources/updated", json!({"uri": POSE}));
    let members = r#""name":"diagnose","arguments":{"symptom":"It pulls to the left"}"#;
    let messages = json!([{"role": "user"}, {"content": {"text": "It pulls to the left"}}]);
    let prompt = Step::send(&with_params("prompts/get", members));
    vec![
        Case::steady(
            "resource_list",
            list.result(json!({"resources": [{"uri": POSE}]})),
        ),
        Case::steady("resource_read", read(POSE, POSE_TEXT)),
        Case::steady(
            "template_read",
            read("agentgatt:///rover/wheel/2", "ok").effect(2),
        ),
        Case::steady("resource_update", update).after(subscribe),
        Case::steady("prompt", prompt.result(json!({"messages": messages}))),
        Case::steady("image", image(3000)),
    ]
}

fn serial(guest: &Guest) -> Result<Vec<Case>> {
    let frame = |kind, token, body: &[u8]| {
        let mut line = Vec::new();
        Encoder::default().frame(kind, token, body, &mut |bytes| line.extend(bytes));
        line
    };
    let hello = Step::new(Action::SerialRestart, frame(kind::HELLO, 1, &[]));
    let welcome = guest.find_out(std::slice::from_ref(&hello))?;
    let token = u32::from_le_bytes(*welcome.first_chunk().context("there is no token")?);
    let on_line = |name, step: Step| {
        let step = Step {
            action: Action::SerialServe,
            data: frame(kind::TO_DEVICE, token, &step.data[2..]),
            ..step
        };
        Case::steady(name, step).after(hello.clone().unchecked())
    };
    let list = Step::send(&request("tools/list", "")).result(lamp::tools());
    Ok(vec![
        on_line("serial_call", brightness(&lamp::plain_call())),
        on_line("serial_list", list),
    ])
}
