//! What a device offers: its tools, resources, templates and prompts, checked and cleaned.

use std::{collections::HashSet, mem, sync::Arc};

use rmcp::model::{JsonObject, Prompt, Resource, ResourceTemplate, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};

use crate::text::{MAX_DESCRIPTION, MAX_NAME, clean, clean_json};

/// The longest name or URI of an entry, in bytes.
pub(crate) const MAX_KEY: usize = 512;

/// One list's entries, as JSON texts on one line. Parsed, they would take ten times the room.
#[derive(Clone, Debug, Default)]
pub struct List(pub(crate) String);

impl List {
    pub(crate) fn push(&mut self, entry: &Value) {
        self.0 += &entry.to_string();
        self.0.push(' ');
    }

    /// Parses them one at a time.
    pub fn entries(&self) -> impl Iterator<Item = Value> {
        let entries = serde_json::Deserializer::from_str(&self.0).into_iter();
        entries.map_while(Result::ok)
    }
}

/// A device's lists as it sent them, which is also how they are cached.
#[derive(Clone, Debug, Default)]
pub struct Lists {
    /// The result of `tools/list`, over all its pages.
    pub tools: List,
    /// That of `resources/list`.
    pub resources: List,
    /// That of `resources/templates/list`.
    pub templates: List,
    /// That of `prompts/list`.
    pub prompts: List,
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
            tools: entries("tool", "name", lists.tools, tool, &mut skipped),
            resources: entries("resource", "uri", lists.resources, resource, &mut skipped),
            templates: entries(
                "template",
                "uriTemplate",
                lists.templates,
                resource,
                &mut skipped,
            ),
            stateless: lists.stateless,
            prompts: entries("prompt", "name", lists.prompts, from_value, &mut skipped),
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

fn entries<T>(
    kind: &str,
    key: &str,
    list: List,
    define: fn(Value) -> serde_json::Result<T>,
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
        let item = define(clean_json(raw)).map_err(|error| error.to_string())?;
        Ok(Arc::new(Entry { key, item }))
    };
    let mut entries = Vec::new();
    for raw in list.entries() {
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
fn tool(mut tool: Value) -> serde_json::Result<Tool> {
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
    let schema = mem::take(
        tool["inputSchema"]
            .as_object_mut()
            .expect("it was made one"),
    );
    let mut tool: Tool = from_value(tool)?;
    tool.input_schema = Arc::new(compact(schema));
    Ok(tool)
}

/// Without the spare room that parsing leaves. Schemas are most of a large catalogue's memory.
fn compact(object: JsonObject) -> JsonObject {
    let member = |(key, value)| match value {
        Value::Object(inner) => (key, compact(inner).into()),
        Value::Array(mut items) => {
            items.shrink_to_fit();
            (key, items.into())
        }
        scalar => (key, scalar),
    };
    object.into_iter().map(member).collect()
}

fn resource<T: DeserializeOwned>(mut resource: Value) -> serde_json::Result<T> {
    if resource["name"].is_null() {
        resource["name"] = resource
            .get("uri")
            .unwrap_or(&resource["uriTemplate"])
            .clone();
    }
    from_value(resource)
}
