//! The scope that each thing needs.

use agentgatt_core::catalog::template;
use rmcp::model::{MetaObject, Prompt, Resource, ResourceTemplate, Tool};
use serde_json::Value;

use crate::{
    catalog::{Catalog, Effect},
    events::{Event, Source},
};

/// Of one of a token's patterns.
pub const MAX_LENGTH: usize = 80;
/// Only the pattern `*` matches it.
pub const EVERYTHING: &str = "*";
/// For a resource, a prompt or a read-only tool that declares no scope.
const UNSCOPED_READ: &str = "unscoped.read";
/// For any other tool that declares none.
const UNSCOPED_WRITE: &str = "unscoped.write";

/// Whether a token may hold `pattern`: a scope as our devices can declare it, with any `*`.
pub fn check(pattern: &str) -> Result<(), String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-./:_*".contains(c);
    let is_valid = (1..=MAX_LENGTH).contains(&pattern.len()) && pattern.chars().all(is_allowed);
    is_valid.ok_or_else(|| format!("a scope has 1 to {MAX_LENGTH} letters, digits and - . / : _ *"))
}

/// A definition.
pub trait Scoped {
    /// The scope that a token needs, to see it and to use it.
    fn scope(&self) -> &str;
}

/// A scope that cannot be read was still meant to protect something.
fn declared<'a>(meta: &'a Option<MetaObject>, default: &'a str) -> &'a str {
    match meta.as_ref().and_then(|meta| meta.0.get("agentgatt/scope")) {
        None | Some(Value::Null) => default,
        Some(Value::String(scope)) if !scope.is_empty() => scope,
        Some(_) => EVERYTHING,
    }
}

impl Scoped for Tool {
    fn scope(&self) -> &str {
        match Effect::of(self) {
            Effect::Reads => declared(&self.meta, UNSCOPED_READ),
            Effect::Acts | Effect::Destroys => declared(&self.meta, UNSCOPED_WRITE),
        }
    }
}

impl Scoped for Resource {
    fn scope(&self) -> &str {
        declared(&self.meta, UNSCOPED_READ)
    }
}

impl Scoped for ResourceTemplate {
    fn scope(&self) -> &str {
        declared(&self.meta, UNSCOPED_READ)
    }
}

impl Scoped for Prompt {
    fn scope(&self) -> &str {
        declared(&self.meta, UNSCOPED_READ)
    }
}

/// All the scopes that the device's own `uri`, of a resource or a template, needs. We cannot know
/// which of several templates a device picks, nor what it serves without listing it.
pub fn of_uri<'a>(catalog: &'a Catalog, uri: &str) -> Vec<&'a str> {
    let listed = catalog.resources.iter().filter(|entry| entry.key == uri);
    let mut scopes: Vec<_> = listed.map(|entry| entry.item.scope()).collect();
    let is_unlisted = scopes.is_empty();
    let templates = catalog.templates.iter().filter(|entry| {
        entry.key == uri || is_unlisted && template::matches(entry.key.as_bytes(), uri.as_bytes())
    });
    scopes.extend(templates.map(|entry| entry.item.scope()));
    if scopes.is_empty() {
        scopes.push(EVERYTHING);
    }
    scopes
}

/// `None` for the bridge's own news of a link, which any client may have.
pub fn of_event(event: &Event) -> Option<String> {
    let topic = event.topic.as_deref().unwrap_or("general");
    (event.source == Source::Device).then(|| format!("events.{topic}"))
}
