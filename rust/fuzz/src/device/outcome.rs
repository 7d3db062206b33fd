//! Payloads whose outcome is known beforehand, for the targets that try the framing.

use agentgatt_testbed::{Device, Happening, Options};
use serde_json::Value;

use crate::input::Input;
use crate::tree::{Shape, Tree, is_too_deep};

/// The least that a device allows, so that short inputs pass it.
pub const MAX_MESSAGE: usize = 256;

pub fn small_device() -> Options {
    let mut options = Options::default();
    options.limits.max_message = MAX_MESSAGE as u32;
    options.limits.window = MAX_MESSAGE as u32 + 256;
    options
}

/// The tags of the handlers that have run since the last time.
pub fn runs(device: &Device) -> Vec<u32> {
    let tag = |happening| match happening {
        Happening::Ran { tag, .. } => Some(tag),
        _ => None,
    };
    device.take_log().into_iter().filter_map(tag).collect()
}

/// A call whose id is its tag.
pub fn call(tool: &str, tag: u32) -> String {
    let params = format!(r#"{{"name":"{tool}","arguments":{{"tag":{tag}}}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":{tag},"method":"tools/call","params":{params}}}"#)
}

/// A call of `test.count`, as long as it comes or about as long as is allowed, or else junk.
pub fn payload(input: &Input, tag: u32) -> Vec<u8> {
    let len = match input.below(8) {
        0..4 => 0,
        4..6 => MAX_MESSAGE - 4 + input.below(8),
        6 => input.below(2000),
        _ => return input.some(24).into(),
    };
    format!("{:len$}", call("test.count", tag)).into()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Done(u32),
    Error(i64),
}

impl Outcome {
    /// What `payload` must get. `None` if that depends on more than the framing.
    pub fn due(payload: &[u8]) -> Option<Self> {
        if payload.len() > MAX_MESSAGE {
            return Some(Self::Error(-32000));
        }
        let Some(tree) = Tree::parse(payload) else {
            return (!is_too_deep(payload)).then_some(Self::Error(-32001));
        };
        if !matches!(tree.shape, Shape::Array(_) | Shape::Object(_)) {
            return Some(Self::Error(-32600));
        }
        let tag = tree.only("id")?.text.parse().ok()?;
        (tree.text == call("test.count", tag)).then_some(Self::Done(tag))
    }

    pub fn of(reply: &[u8]) -> Self {
        let reply: Value = serde_json::from_slice(reply).unwrap();
        if let Some(code) = reply["error"]["code"].as_i64() {
            return Self::Error(code);
        }
        let tag = reply["id"].as_u64().unwrap() as u32;
        assert_eq!(agentgatt_testbed::text_of(&reply), format!("done {tag}"));
        Self::Done(tag)
    }

    pub fn tag(&self) -> Option<u32> {
        match self {
            Self::Done(tag) => Some(*tag),
            Self::Error(_) => None,
        }
    }
}
