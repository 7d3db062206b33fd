//! What a device may ask a client, checked and cleaned.

use std::fmt;

use rmcp::model::{InputRequest, InputRequests};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    session::Failure,
    text::{MAX_DESCRIPTION, MAX_NAME, clean, clean_json},
};

const MAX_QUESTIONS: usize = 16;

/// Each kind of question: the capability that it needs, and its method.
const KINDS: [(&str, &str); 3] = [
    ("elicitation", "elicitation/create"),
    ("sampling", "sampling/createMessage"),
    ("roots", "roots/list"),
];

/// Kinds of question. Only their plain forms are carried: no URL, tool or context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Abilities([bool; KINDS.len()]);

impl Abilities {
    /// Elicitation, sampling and roots.
    pub const ALL: Self = Self([true; 3]);
    /// Elicitation alone.
    pub const FORMS: Self = Self([true, false, false]);
    /// Roots alone.
    pub const ROOTS: Self = Self([false, false, true]);

    /// Reads MCP's client capabilities.
    pub fn of(capabilities: &Value) -> Self {
        Self(KINDS.map(|(name, _)| {
            let modes = capabilities[name].as_object();
            // A client that names only the URL mode cannot show a form.
            modes.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
        }))
    }

    /// Those that `other` lacks.
    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|kind| self.0[kind] && !other.0[kind]))
    }

    /// What a question with this method needs, if it is one.
    pub fn needed_by(method: &str) -> Option<Self> {
        Some(Self(KINDS.map(|(_, known)| known == method))).filter(|kind| *kind != Self::default())
    }

    fn names(self) -> impl Iterator<Item = &'static str> {
        (KINDS.into_iter().zip(self.0)).filter_map(|((name, _), able)| able.then_some(name))
    }

    /// As MCP's client capabilities.
    pub fn capabilities(self) -> Value {
        self.names().map(|name| (name, json!({}))).collect()
    }

    /// The questions of one round, if a client with these abilities can be asked them all.
    pub(super) fn admit(self, asked: &Map<String, Value>) -> Result<InputRequests, Failure> {
        if asked.len() > MAX_QUESTIONS {
            return Err(Failure::Unfinished(format!(
                "the device asked more than {MAX_QUESTIONS} questions at once"
            )));
        }
        let admit = |(key, question): (&String, &Value)| {
            if clean(key, MAX_NAME) != *key {
                return Err(malformed("its key is too long, or not plain text"));
            }
            Ok((key.clone(), self.admit_one(question)?))
        };
        asked.iter().map(admit).collect()
    }

    fn admit_one(self, question: &Value) -> Result<InputRequest, Failure> {
        let method = question["method"].as_str().unwrap_or_default();
        let needed = Self::needed_by(method).ok_or_else(|| malformed("its method is unknown"))?;
        if !needed.names().all(|name| self.names().any(|n| n == name)) {
            return Err(Failure::Lacking(needed));
        }
        let mut params = match clean_json(question["params"].clone()) {
            Value::Object(params) => params,
            _ => Map::new(),
        };
        if params.get("mode").is_some_and(|mode| mode != "form") {
            return Err(malformed("only forms are carried, not URLs"));
        }
        // These would show the device the client's conversation, or lend it the client's model
        // for more than it declared.
        for member in ["_meta", "includeContext", "task", "tools", "toolChoice"] {
            params.shift_remove(member);
        }
        if let Some(Value::String(message)) = params.get_mut("message") {
            *message = clean(message, MAX_DESCRIPTION);
        }
        InputRequest::deserialize(json!({"method": method, "params": params}))
            .map_err(|_| malformed(&format!("it is no valid {method}")))
    }
}

impl fmt::Display for Abilities {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.names().collect::<Vec<_>>().join(" and "))
    }
}

pub(super) fn malformed(why: &str) -> Failure {
    Failure::Unfinished(format!("the device's question cannot be passed on ({why})"))
}
