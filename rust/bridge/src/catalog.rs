//! What a device offers: its tools, resources, templates and prompts, checked and cleaned.

use std::{collections::HashSet, sync::Arc};

use rmcp::model::{Prompt, Resource, ResourceTemplate, Tool};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::text::{MAX_DESCRIPTION, MAX_NAME, clean, clean_json};

/// The longest name or URI of an entry, in bytes.
pub(crate) const MAX_KEY: usize = 512;

/// A device's lists as it sent them, which is also how they are cached.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Lists {
    /// The result of `tools/list`, over all its pages.
    pub tools: Vec<Value>,
    /// That of `resources/list`.
    pub resources: Vec<Value>,
    /// That of `resources/templates/list`.
    pub templates: Vec<Value>,
    /// That of `prompts/list`.
    pub prompts: Vec<Value>,
    /// Whether it listed its tools in the form of the 2026 revision.
    pub stateless: bool,
}

/// One thing that a device offers.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry<T> {
    /// Its name or URI as the device wrote it. Only for sending back: it is not clean.
    pub key: String,
    /// Its definition, cleaned.
    pub item: T,
}

/// All that a device offers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    /// The device's name, cleaned.
    pub name: Option<String>,
    /// Each has its own name and its group in `_meta`.
    pub tools: Vec<Arc<Entry<Tool>>>,
    /// Keyed by URI.
    pub resources: Vec<Arc<Entry<Resource>>>,
    /// Keyed by URI template.
    pub templates: Vec<Arc<Entry<ResourceTemplate>>>,
    /// Keyed by name.
    pub prompts: Vec<Arc<Entry<Prompt>>>,
    /// Whether it speaks the 2026 revision too.
    pub stateless: bool,
    /// Why each entry that is missing above was left out.
    pub skipped: Vec<String>,
}

/// What calling a tool does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It changes nothing.
    Reads,
    /// It changes something, and destroys nothing.
    Acts,
    /// It may destroy something, or does not say.
    Destroys,
}

impl Effect {
    /// By the annotations of `tool`. If they disagree, the worse one counts.
    pub fn of(tool: &Tool) -> Self {
        let hints = tool.annotations.as_ref();
        match hints.map_or((None, None), |hints| {
            (hints.read_only_hint, hints.destructive_hint)
        }) {
            (Some(true), None | Some(false)) => Self::Reads,
            (_, Some(false)) => Self::Acts,
            _ => Self::Destroys,
        }
    }
}

impl Catalog {
    /// A malformed or repeated entry is left out, since clients refuse a whole list over one.
    pub fn new(name: Option<&str>, lists: Lists) -> Self {
        let mut skipped = Vec::new();
        Self {
            name: name.map(|name| clean(name, MAX_NAME)),
            tools: entries("tool", "name", lists.tools, complete_tool, &mut skipped),
            resources: entries(
                "resource",
                "uri",
                lists.resources,
                name_resource,
                &mut skipped,
            ),
            templates: entries(
                "template",
                "uriTemplate",
                lists.templates,
                name_resource,
                &mut skipped,
            ),
            stateless: lists.stateless,
            prompts: entries("prompt", "name", lists.prompts, |_| {}, &mut skipped),
            skipped,
        }
    }

    /// How the device wrote the resource or template that is listed as `uri`.
    pub fn key_of(&self, uri: &str) -> Option<&str> {
        let resources = self.resources.iter().map(|e| (&e.item.uri, &e.key));
        let templates = self
            .templates
            .iter()
            .map(|e| (&e.item.uri_template, &e.key));
        let found = resources.chain(templates).find(|(shown, _)| *shown == uri);
        found.map(|(_, key)| key.as_str())
    }
}

fn entries<T: DeserializeOwned>(
    kind: &str,
    key: &str,
    list: Vec<Value>,
    complete: fn(&mut Value),
    skipped: &mut Vec<String>,
) -> Vec<Arc<Entry<T>>> {
    let mut seen = HashSet::new();
    let mut check = |raw: Value| {
        let key = raw[key]
            .as_str()
            .filter(|key| (1..=MAX_KEY).contains(&key.len()));
        let missing = || format!("its name is missing, or longer than {MAX_KEY} bytes");
        let key = key.ok_or_else(missing)?.to_owned();
        if !seen.insert(clean(&key, MAX_KEY)) {
            return Err("it is listed twice".to_owned());
        }
        let mut item = clean_json(raw);
        complete(&mut item);
        let item = T::deserialize(item).map_err(|error| error.to_string())?;
        Ok(Arc::new(Entry { key, item }))
    };
    let mut entries = Vec::new();
    for raw in list {
        let name = clean(raw[key].as_str().unwrap_or_default(), MAX_NAME);
        match check(raw) {
            Ok(entry) => entries.push(entry),
            Err(why) => skipped.push(format!(
                "{kind} '{name}' is left out: {}",
                clean(&why, MAX_DESCRIPTION),
            )),
        }
    }
    entries
}

/// Supplies what clients insist on, and copies what they strip to where they keep it.
fn complete_tool(tool: &mut Value) {
    for member in ["inputSchema", "_meta"] {
        if !tool[member].is_object() {
            tool[member] = json!({});
        }
    }
    tool["inputSchema"]["type"] = "object".into();
    tool["_meta"]["agentgatt/name"] = tool["name"].clone();
    if tool["group"].is_string() {
        tool["_meta"]["agentgatt/group"] = tool["group"].clone();
    }
}

fn name_resource(resource: &mut Value) {
    if resource["name"].is_null() {
        resource["name"] = resource
            .get("uri")
            .unwrap_or(&resource["uriTemplate"])
            .clone();
    }
}
