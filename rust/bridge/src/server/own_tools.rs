//! The tools that the bridge answers itself.

use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool};
use serde_json::{Value, json};

use super::{Hub, directory::Section, report};
use crate::{access::Grant, events::Event, suggest};

const STATUS: &str = "agentgatt_status";
const EVENTS: &str = "agentgatt_events";
pub const DRY_RUN: &str = "agentgatt_dry_run";
pub const NAMES: [&str; 3] = [STATUS, EVENTS, DRY_RUN];

/// Under the 60 s after which clients usually give up on a call.
const MAX_WAIT_MS: u64 = 50_000;
const PAGE: usize = 100;
const HELD_BACK_NAMED: usize = 8;

pub fn definitions(tools: &Section<Tool>, grant: &Grant) -> [Tool; 3] {
    let mut status =
        "Shows whether each device is connected, why its link was last lost, and which \
        of its tools are held back, with the flag by which a person can release them."
            .to_owned();
    let held: Vec<_> = tools
        .held_back(grant)
        .map(|(tool, _)| tool.public.as_str())
        .collect();
    if !held.is_empty() {
        let named = held[..held.len().min(HELD_BACK_NAMED)].join(", ");
        let more = if held.len() > HELD_BACK_NAMED {
            " and more"
        } else {
            ""
        };
        status += &format!(" Held back now: {named}{more}.");
    }
    let events = "Reads the devices' recent events, oldest first, or waits for one. To get only \
        newer events, pass the last result's `next` as `after`. `dropped` counts those that were not kept.";
    let arguments = json!({
        "after": {"type": "integer", "minimum": 0, "description": "Only events with a greater `seq`"},
        "wait_ms": {"type": "integer", "minimum": 0, "maximum": MAX_WAIT_MS,
                    "description": "How long to wait if there is none"},
    });
    let dry_run = "Tries a call without doing it: checks the tool's arguments, its rate limit and \
        whether you may call it, and gives the device's preview if it has one. Nothing is changed. \
        Use it before an action whose effect you are unsure of.";
    let call = json!({
        "tool": {"type": "string", "description": "The name of the tool to try"},
        "arguments": {"type": "object", "additionalProperties": true,
                      "description": "Its arguments, as for the real call"},
    });
    let tools = [
        (STATUS, status.as_str(), json!({"properties": {}})),
        (EVENTS, events, json!({"properties": arguments})),
        (
            DRY_RUN,
            dry_run,
            json!({"properties": call, "required": ["tool"]}),
        ),
    ];
    tools.map(|(name, text, mut schema)| {
        (schema["type"], schema["additionalProperties"]) = ("object".into(), false.into());
        let tool = json!({
            "name": name,
            "description": text,
            "inputSchema": schema,
            "annotations": {"readOnlyHint": true, "openWorldHint": false},
        });
        serde_json::from_value(tool).expect("a tool's definition")
    })
}

/// `name` is one of [`NAMES`], and not [`DRY_RUN`], which goes to a device.
pub async fn call(hub: &Hub, grant: &Grant, name: &str, arguments: &JsonObject) -> CallToolResult {
    let result = match name {
        STATUS => status(hub, grant, arguments),
        _ => events(hub, grant, arguments).await,
    };
    match result {
        Ok(value) => CallToolResult::structured(value),
        Err(why) => CallToolResult::error(vec![ContentBlock::text(why)]),
    }
}

fn status(hub: &Hub, grant: &Grant, arguments: &JsonObject) -> Result<Value, String> {
    only(arguments, &[])?;
    Ok(report::status(hub, grant, &hub.directory()))
}

async fn events(hub: &Hub, grant: &Grant, arguments: &JsonObject) -> Result<Value, String> {
    only(arguments, &["after", "wait_ms"])?;
    let after = integer(arguments, "after", 1 << 53)?;
    let wait = Duration::from_millis(integer(arguments, "wait_ms", MAX_WAIT_MS)?);
    let is_shown = |event: &Event| grant.shows(event);
    let page = tokio::time::timeout(wait, hub.events.wait_if(after, PAGE, is_shown)).await;
    Ok(json!(page.unwrap_or_else(|_| {
        hub.events.read_if(after, PAGE, is_shown)
    })))
}

pub fn only(arguments: &JsonObject, known: &[&str]) -> Result<(), String> {
    match arguments
        .keys()
        .find(|name| !known.contains(&name.as_str()))
    {
        Some(name) => Err(suggest::unknown("argument", name, known.iter().copied())),
        None => Ok(()),
    }
}

/// As lenient about encoding as our devices are. An absent argument is 0.
fn integer(arguments: &JsonObject, name: &str, max: u64) -> Result<u64, String> {
    let number = match arguments.get(name) {
        None | Some(Value::Null) => Some(0.0),
        Some(Value::String(text)) => text.parse().ok(),
        Some(value) => value.as_f64(),
    };
    let number = number.filter(|n| n.fract() == 0.0 && (0.0..=max as f64).contains(n));
    (number.map(|n| n as u64)).ok_or(format!("'{name}' must be an integer from 0 to {max}"))
}
