//! Trials of tools, resources and prompts.

use std::collections::HashSet;

use agentgatt_core::code;
use rmcp::model::{CallToolResult, Prompt, ReadResourceResult, Resource, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    probe::Probe,
    trial::{Miss, Trial, expect_error, expect_result},
};
use crate::{
    catalog::Effect,
    handshake::{MAX_ENTRIES, MAX_PAGES},
};

fn declared(probe: &Probe, capability: &str) -> Trial {
    match probe.manifest["capabilities"][capability] {
        Value::Null => Err(Miss::Skipped(format!("it declares no {capability}"))),
        _ => Ok(()),
    }
}

fn shaped<T: DeserializeOwned>(what: &str, value: &Value) -> Trial<T> {
    T::deserialize(value).map_err(|error| Miss::Broken(format!("{what} is malformed ({error})")))
}

/// Every page of the `kind`, each entry with a `key` of its own. `keep` takes what is needed of one.
async fn list<T: DeserializeOwned, Kept>(
    probe: &mut Probe,
    (kind, key): (&str, &str),
    keep: impl Fn(T) -> Trial<Option<Kept>>,
) -> Trial<Option<Kept>> {
    declared(probe, kind)?;
    let broken = |why: String| Err(Miss::Broken(why));
    let (mut params, mut keys, mut kept) = (json!({}), HashSet::new(), None);
    for _ in 0..MAX_PAGES {
        let page = expect_result(probe.ask(&format!("{kind}/list"), params.clone()).await?)?;
        let Some(entries) = page[kind].as_array() else {
            return broken(format!("the result has no array of {kind}"));
        };
        for entry in entries {
            let what = entry
                .get(key)
                .map_or("an entry".into(), |key| format!("the entry {key}"));
            kept = kept.or(keep(shaped(&what, entry)?)?);
            if !keys.insert(entry[key].to_string()) {
                return broken(format!("{} is listed twice", entry[key]));
            }
        }
        match &page["nextCursor"] {
            Value::Null => return Ok(kept),
            Value::String(_) if keys.len() > MAX_ENTRIES => break,
            Value::String(cursor) if params["cursor"] == *cursor => {
                return broken(format!(
                    "the page at the cursor {} names itself as the next",
                    params["cursor"]
                ));
            }
            Value::String(cursor) => params = json!({"cursor": cursor}),
            other => return broken(format!("the cursor {other} is no string")),
        }
    }
    broken(format!(
        "the list does not end in {MAX_PAGES} pages and {MAX_ENTRIES} entries"
    ))
}

/// Gives the first tool that only reads and needs no argument.
pub async fn tools(probe: &mut Probe) -> Trial<Option<Tool>> {
    let keep = |tool: Tool| {
        if tool.input_schema.get("type") != Some(&json!("object")) {
            let why = format!("the inputSchema of {} lacks \"type\":\"object\"", tool.name);
            return Err(Miss::Broken(why));
        }
        let needs_nothing = tool
            .input_schema
            .get("required")
            .is_none_or(|all| *all == json!([]));
        Ok(Some(tool).filter(|tool| needs_nothing && Effect::of(tool) == Effect::Reads))
    };
    list(probe, ("tools", "name"), keep).await
}

/// The only place that calls a tool. It trusts a list that is sound, from this link, and current.
pub async fn tool_call(probe: &mut Probe) -> Trial {
    declared(probe, "tools")?;
    let changes = probe.tool_changes;
    let tool = tools(probe)
        .await
        .map_err(|_| Miss::skip("the list of tools is not sound"))?;
    let tool = tool.ok_or(Miss::skip("no tool is read-only and needs no argument"))?;
    if probe.tool_changes != changes {
        return Err(Miss::skip("the tools changed while they were listed"));
    }
    let request = probe.request("tools/call", json!({"name": tool.name, "arguments": {}}));
    let what = format!("the result of {}", tool.name);
    match fetch::<CallToolResult>(probe, &request, &what).await?["content"] {
        Value::Array(_) => Ok(()),
        _ => Err(Miss::Broken(format!("{what} has no array of content"))),
    }
}

/// The result of a request that may fail, or take any time, without breaking a rule.
async fn fetch<T: DeserializeOwned>(
    probe: &mut Probe,
    request: &Value,
    what: &str,
) -> Trial<Value> {
    let reply = match probe.exchange(request).await {
        Err(Miss::Silent(why)) => {
            let cancel = json!({"requestId": request["id"]});
            probe.notify("notifications/cancelled", cancel).await?;
            return Err(Miss::Skipped(format!("{what} was given up: {why}")));
        }
        reply => reply.map_err(|miss| miss.during(what))?,
    };
    let denials = [code::METHOD_NOT_FOUND, code::RESOURCE_NOT_FOUND];
    if reply.get("error").is_some() && expect_error(&reply, &denials).is_err() {
        return Err(Miss::Skipped(format!(
            "{what} is the error {}",
            reply["error"]
        )));
    }
    let result = expect_result(reply).map_err(|miss| miss.during(what))?;
    shaped::<T>(what, &result).map(|_| result)
}

pub async fn resources(probe: &mut Probe) -> Trial {
    let keep = |resource: Resource| Ok(Some(resource.uri));
    let Some(uri) = list(probe, ("resources", "uri"), keep).await? else {
        return Ok(());
    };
    let request = probe.request("resources/read", json!({"uri": uri}));
    let what = format!("the content of {uri}");
    fetch::<ReadResourceResult>(probe, &request, &what)
        .await
        .map(drop)
}

pub async fn unknown_resource(probe: &mut Probe) -> Trial {
    declared(probe, "resources")?;
    // A scheme of its own keeps it from matching a template.
    let reply = probe
        .ask("resources/read", json!({"uri": "absent:///check"}))
        .await?;
    expect_error(&reply, &[code::RESOURCE_NOT_FOUND])
}

pub async fn prompts(probe: &mut Probe) -> Trial {
    list(probe, ("prompts", "name"), |_: Prompt| Ok(None::<()>))
        .await
        .map(drop)
}
