//! Starts a session: `initialize`, then the lists.

use std::{collections::HashSet, time::Duration};

use agentgatt_core::code;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    catalog::Lists,
    meta::Meta,
    session::{Failure, Request, Session},
    text::{MAX_DESCRIPTION, MAX_NAME, clean, clean_json},
};

/// The newest revision of MCP that has `initialize`, and the oldest.
const NEWEST: &str = "2025-11-25";
const OLDEST: &str = "2024-11-05";

const INITIALIZE_TIMEOUT: Duration = Duration::from_secs(7);
/// A page of 65,535 bytes, at 20 bytes to each interval of a slow link.
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 1024;
const MAX_ENTRIES: usize = 4096;
const MAX_LIST_BYTES: usize = 2 << 20;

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
}

/// Sends `initialize`, and adopts the device's limits. `meta` is what the link read, if anything.
pub async fn initialize(session: &Session, meta: Option<Meta>) -> Result<Info, String> {
    let meta = meta.unwrap_or_default();
    session.configure(&meta);
    let offer = |revision| {
        let client = json!({"name": "agentgatt", "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client});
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
        capabilities: clean_json(&result["capabilities"]),
        instructions: text(&result["instructions"], MAX_DESCRIPTION),
    })
}

/// Fetches every page of every list that the device has.
pub async fn lists(session: &Session, info: &Info) -> Result<Lists, String> {
    let mut lists = Lists {
        // Tools are what the protocol is for, so they are asked for even if undeclared.
        tools: list(session, "tools/list", "tools").await?,
        ..Lists::default()
    };
    if info.has("resources") {
        lists.resources = list(session, "resources/list", "resources").await?;
    }
    if info.has("prompts") {
        lists.prompts = list(session, "prompts/list", "prompts").await?;
    }
    Ok(lists)
}

async fn list(session: &Session, method: &'static str, member: &str) -> Result<Vec<Value>, String> {
    let (mut entries, mut bytes) = (Vec::new(), 0);
    let (mut params, mut cursors) = (json!({}), HashSet::new());
    loop {
        let mut page = match session
            .start(Request::new(method, params, PAGE_TIMEOUT))
            .finish()
            .await
        {
            Ok(page) => page,
            Err(Failure::Device {
                code: code::METHOD_NOT_FOUND,
                ..
            }) if cursors.is_empty() => {
                return Ok(entries);
            }
            Err(failure) => return Err(format!("{method} failed: {failure}")),
        };
        bytes += page.to_string().len();
        match page.get_mut(member) {
            Some(Value::Array(more)) => entries.append(more),
            _ => return Err(format!("the result of {method} has no list of {member}")),
        }
        if entries.len() > MAX_ENTRIES || bytes > MAX_LIST_BYTES {
            let mib = MAX_LIST_BYTES >> 20;
            return Err(format!(
                "the pages of {method} pass {MAX_ENTRIES} entries or {mib} MiB"
            ));
        }
        let Some(cursor) = page["nextCursor"]
            .as_str()
            .filter(|cursor| !cursor.is_empty())
        else {
            return Ok(entries);
        };
        if !cursors.insert(cursor.to_owned()) || cursors.len() >= MAX_PAGES {
            return Err(format!(
                "the pages of {method} repeat, or number over {MAX_PAGES}"
            ));
        }
        params = json!({"cursor": cursor});
    }
}
