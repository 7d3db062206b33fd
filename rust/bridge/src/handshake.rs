//! Starts a session: `initialize`, then the lists.

use std::{collections::HashSet, time::Duration};

use agentgatt_core::{code, meta::STATELESS_REVISION};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    catalog::{List, Lists},
    conversation::Abilities,
    meta::Meta,
    outline::Outline,
    session::{Failure, Request, Session},
    text::{MAX_DESCRIPTION, MAX_NAME, clean, clean_json},
};

/// The newest revision of MCP that has `initialize`, and the oldest.
pub(crate) const NEWEST: &str = "2025-11-25";
pub(crate) const OLDEST: &str = "2024-11-05";

const INITIALIZE_TIMEOUT: Duration = Duration::from_secs(7);
/// A page of 65,535 bytes, at 20 bytes to each interval of a slow link.
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);
const BUSY_PAUSE: Duration = Duration::from_secs(1);
pub(crate) const MAX_PAGES: usize = 1024;
pub(crate) const MAX_ENTRIES: usize = 4096;
const MAX_LIST_BYTES: usize = 2 << 20;
/// Once parsed, a value can take sixty times the room of its text.
const MAX_LIST_VALUES: usize = 200_000;

/// What a device said when the link began. Its text is clean.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Info {
    /// Its name and limits.
    #[serde(flatten)]
    pub meta: Meta,
    /// Its firmware's version.
    pub version: Option<String>,
    /// The revision of MCP that it speaks.
    pub protocol_version: Option<String>,
    /// MCP's `capabilities`.
    pub capabilities: Value,
    /// Its author's advice to an agent.
    pub instructions: Option<String>,
}

impl Info {
    /// Whether it declared `capability`.
    pub fn has(&self, capability: &str) -> bool {
        !self.capabilities[capability].is_null()
    }

    /// Whether its resources can be followed.
    pub fn has_subscriptions(&self) -> bool {
        self.capabilities["resources"]["subscribe"] == true
    }
}

/// The `_meta` of a request in the 2026 revision, for a client with `abilities`.
pub(crate) fn stateless_meta(abilities: Abilities) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
        "io.modelcontextprotocol/clientCapabilities": abilities.capabilities(),
    })
}

/// Sends `initialize`, and adopts the device's limits. `meta` is what the link read, if anything.
pub async fn initialize(session: &Session, meta: Option<Meta>) -> Result<Info, String> {
    let meta = meta.unwrap_or_default();
    session.configure(&meta);
    let offer = |revision| {
        let client = json!({"name": "agentgatt", "version": env!("CARGO_PKG_VERSION")});
        // Clients come and go, so an older device is told of all that any of them might answer.
        let able = Abilities::ALL.capabilities();
        let params =
            json!({"protocolVersion": revision, "capabilities": able, "clientInfo": client});
        session
            .start(Request::new("initialize", params, INITIALIZE_TIMEOUT))
            .finish()
    };
    let result = match offer(NEWEST).await {
        // A device should answer with the revision that it has, but may refuse ours instead.
        Err(Failure::Device { .. }) => offer(OLDEST).await,
        other => other,
    };
    let result = result.map_err(|failure| format!("initialize failed: {failure}"))?;
    let mut meta = match &result["_meta"]["agentgatt/meta"] {
        Value::Null => meta,
        copy => Meta::from_json(copy)?,
    };
    session.configure(&meta);
    session.notify("notifications/initialized");

    let text = |value: &Value, max| value.as_str().map(|text| clean(text, max));
    meta.name = meta.name.or(text(&result["serverInfo"]["name"], MAX_NAME));
    Ok(Info {
        meta,
        version: text(&result["serverInfo"]["version"], MAX_NAME),
        protocol_version: text(&result["protocolVersion"], MAX_NAME),
        capabilities: clean_json(result["capabilities"].clone()),
        instructions: text(&result["instructions"], MAX_DESCRIPTION),
    })
}

/// Fetches every page of every list that the device has. Drop it once the link is lost.
pub async fn lists(session: &Session, info: &Info) -> Result<Lists, String> {
    // Tools are what the protocol is for, so they are asked for even if undeclared. Asking in the
    // 2026 form shows, at no further request, whether the device speaks it: an older one passes
    // over the `_meta`, and its result has no `resultType`.
    let probe = json!({"_meta": stateless_meta(Abilities::default())});
    let (tools, stateless) = list(session, "tools/list", "tools", probe).await?;
    let declared = async |capability, method, member| match info.has(capability) {
        true => list(session, method, member, json!({}))
            .await
            .map(|(entries, _)| entries),
        false => Ok(List::default()),
    };
    Ok(Lists {
        tools,
        stateless,
        resources: declared("resources", "resources/list", "resources").await?,
        templates: declared("resources", "resources/templates/list", "resourceTemplates").await?,
        prompts: declared("prompts", "prompts/list", "prompts").await?,
    })
}

/// The entries, and whether their first page had a `resultType`.
async fn list(
    session: &Session,
    method: &'static str,
    member: &str,
    mut params: Value,
) -> Result<(List, bool), String> {
    let (mut entries, mut count, mut pages) = (List::default(), 0, Outline::default());
    let (mut cursors, mut typed) = (HashSet::new(), None);
    loop {
        let request = Request::new(method, params.clone(), PAGE_TIMEOUT);
        let page = match session.start(request).finish().await {
            Ok(page) => page,
            Err(Failure::Device {
                code: code::METHOD_NOT_FOUND,
                ..
            }) if cursors.is_empty() => {
                return Ok((entries, false));
            }
            // It waited behind a long call, which is no reason to end the link under that call.
            Err(Failure::NotSent(_)) => {
                tokio::time::sleep(BUSY_PAUSE).await;
                continue;
            }
            Err(failure) => return Err(format!("{method} failed: {failure}")),
        };
        let typed = *typed.get_or_insert(page["resultType"] == "complete");
        pages.read(page.to_string().as_bytes());
        let more = page[member].as_array();
        let more = more.ok_or_else(|| format!("the result of {method} has no list of {member}"))?;
        more.iter().for_each(|entry| entries.push(entry));
        count += more.len();
        if count > MAX_ENTRIES || pages.bytes > MAX_LIST_BYTES || pages.values > MAX_LIST_VALUES {
            let mib = MAX_LIST_BYTES >> 20;
            return Err(format!(
                "the pages of {method} pass {MAX_ENTRIES} entries, {MAX_LIST_VALUES} values or {mib} MiB"
            ));
        }
        let Some(cursor) = page["nextCursor"]
            .as_str()
            .filter(|cursor| !cursor.is_empty())
        else {
            return Ok((entries, typed));
        };
        if !cursors.insert(cursor.to_owned()) || cursors.len() >= MAX_PAGES {
            return Err(format!(
                "the pages of {method} repeat, or number over {MAX_PAGES}"
            ));
        }
        params = json!({"cursor": cursor});
    }
}
