//! JSON as serde_json reads it, with repeated members and the spelling of each value kept.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// The deepest nesting that a device serves.
pub const MAX_DEPTH: usize = 32;

#[derive(Debug)]
pub struct Tree<'a> {
    pub text: &'a str,
    pub shape: Shape<'a>,
}

#[derive(Debug)]
pub enum Shape<'a> {
    Null,
    Bool,
    Number,
    String(String),
    Array(Vec<Tree<'a>>),
    Object(Vec<(String, Tree<'a>)>),
}

impl<'a> Tree<'a> {
    /// `None` unless it is UTF-8 JSON, with no half of a surrogate pair.
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        Self::read(serde_json::from_str(str::from_utf8(text).ok()?).ok()?)
    }

    fn read(raw: &'a RawValue) -> Option<Self> {
        let text = raw.get();
        let shape = match text.as_bytes()[0] {
            b'n' => Shape::Null,
            b't' | b'f' => Shape::Bool,
            b'"' => Shape::String(serde_json::from_str(text).ok()?),
            b'[' => {
                let elements: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                Shape::Array(Option::from_iter(elements.into_iter().map(Self::read))?)
            }
            b'{' => {
                let mut reader = serde_json::Deserializer::from_str(text);
                let members = reader.deserialize_map(Members).ok()?.into_iter();
                let read = |(name, value)| Some((name, Self::read(value)?));
                Shape::Object(Option::from_iter(members.map(read))?)
            }
            _ => Shape::Number,
        };
        Some(Self { text, shape })
    }

    /// Its elements or members, each with its step in a path.
    pub fn children(&self) -> Vec<(String, &Self)> {
        match &self.shape {
            Shape::Array(elements) => (0..).map(|n: u32| n.to_string()).zip(elements).collect(),
            Shape::Object(members) => members.iter().map(|(k, v)| (k.clone(), v)).collect(),
            _ => Vec::new(),
        }
    }

    /// The child at this step, unless it is absent or repeated.
    pub fn only(&self, step: &str) -> Option<&Self> {
        let mut found = self.children().into_iter().filter(|(key, _)| key == step);
        Some(found.next().filter(|_| found.next().is_none())?.1)
    }

    pub fn string(&self) -> Option<&str> {
        match &self.shape {
            Shape::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn depth(&self) -> usize {
        let deepest = self.children().iter().map(|(_, child)| child.depth()).max();
        let is_container = matches!(self.shape, Shape::Array(_) | Shape::Object(_));
        deepest.unwrap_or(0) + usize::from(is_container)
    }

    pub fn repeats_a_member(&self) -> bool {
        let is_bad = |(step, _): &(String, _)| self.only(step).is_none_or(Self::repeats_a_member);
        self.children().iter().any(is_bad)
    }
}

/// Whether a text, JSON or not, opens more brackets at once than a device looks into.
pub fn is_too_deep(text: &[u8]) -> bool {
    let (mut open, mut is_quoted, mut bytes) = (0_usize, false, text.iter());
    while let Some(byte) = bytes.next().filter(|_| open <= MAX_DEPTH) {
        match (byte, is_quoted) {
            (b'"', _) => is_quoted = !is_quoted,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => open += 1,
            (b']' | b'}', false) => open = open.saturating_sub(1),
            _ => {}
        }
    }
    open > MAX_DEPTH
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
