//! What is counted: steps that an image takes, and what must come of each.

use agentgatt_core::frame;
use serde_json::{Value, json};

/// What one write or notification carries at an ATT MTU of 247.
const FRAGMENT: u32 = 244;

/// In the order of `steps` in `bench/main.c`.
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Serve,
    Restart,
    ServeEach,
    SerialRestart,
    SerialServe,
    Progress,
    Arrive,
    Event,
    Update,
}

#[derive(Clone)]
pub struct Step {
    pub action: Action,
    pub data: Vec<u8>,
    pub fragment: u32,
    /// For each message that must come, members that it must have. It may have others. `None` is
    /// for finding out what a later step needs.
    pub messages: Option<Vec<Value>>,
    /// What the handler leaves in `bench_effect`; 0 if none may run.
    pub effect: i32,
}

impl Step {
    /// One that the device must not answer.
    pub fn new(action: Action, data: Vec<u8>) -> Self {
        Self {
            action,
            data,
            fragment: FRAGMENT,
            messages: Some(Vec::new()),
            effect: 0,
        }
    }

    pub fn send(message: &str) -> Self {
        let prefix = frame::prefix(message.len()).expect("each message fits a frame");
        Self::new(Action::Serve, [&prefix, message.as_bytes()].concat())
    }

    /// Starts afresh with the first `tools`, and room for a `message`. 0 leaves the default.
    pub fn restart(tools: usize, links: usize, message: usize) -> Self {
        let sizes = [tools, links, message].map(|size| (size as u32).to_le_bytes());
        Self::new(Action::Restart, sizes.concat()).effect(1)
    }

    pub fn effect(self, effect: i32) -> Self {
        Self { effect, ..self }
    }

    pub fn fragment(self, fragment: u32) -> Self {
        Self { fragment, ..self }
    }

    pub fn unchecked(self) -> Self {
        let messages = None;
        Self { messages, ..self }
    }

    /// Expects one more message.
    pub fn gives(mut self, mut message: Value) -> Self {
        message["jsonrpc"] = "2.0".into();
        self.messages.get_or_insert_default().push(message);
        self
    }

    /// Expects each message that many times.
    pub fn times(mut self, count: usize) -> Self {
        self.messages = self.messages.map(|all| vec![all; count].concat());
        self
    }

    pub fn result(self, result: Value) -> Self {
        self.gives(json!({"id": 100, "result": result}))
    }

    pub fn text(self, text: &str) -> Self {
        self.result(json!({"content": [{"type": "text", "text": text}]}))
    }

    pub fn error(self, code: i32) -> Self {
        self.gives(json!({"id": 100, "error": {"code": code}}))
    }

    pub fn notice(self, method: &str, params: Value) -> Self {
        self.gives(json!({"method": format!("notifications/{method}"), "params": params}))
    }
}

pub struct Case {
    pub name: String,
    pub steps: Vec<Step>,
    /// How many of the last steps are counted.
    pub counted: usize,
}

impl Case {
    pub fn last_of(name: &str, steps: impl Into<Vec<Step>>) -> Self {
        Self {
            name: name.to_owned(),
            steps: steps.into(),
            counted: 1,
        }
    }

    /// The second time is the steady state.
    pub fn steady(name: &str, step: Step) -> Self {
        Self::last_of(name, [step.clone(), step])
    }

    pub fn after(mut self, step: Step) -> Self {
        self.steps.insert(0, step);
        self
    }
}

/// A request, with `rest` after its method.
pub fn request(method: &str, rest: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":100,"method":"{method}"{rest}}}"#)
}

/// A request with these members in its `params`.
pub fn with_params(method: &str, members: &str) -> String {
    request(method, &format!(r#","params":{{{members}}}"#))
}

pub fn call(tool: &str, arguments: &str) -> String {
    let members = format!(r#""name":"{tool}","arguments":{arguments}"#);
    with_params("tools/call", &members)
}

/// Whether `actual` has all that `expected` has. An empty object must be matched exactly, and a
/// result may be an error only where that is expected.
pub fn covers(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(members)) if !members.is_empty() => {
            (actual["isError"] != true || expected["isError"] == true)
                && members.iter().all(|(key, e)| covers(&actual[key], e))
        }
        (Value::Array(a), Value::Array(e)) => {
            a.len() == e.len() && a.iter().zip(e).all(|(a, e)| covers(a, e))
        }
        _ => actual == expected,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_may_say_more_than_expected_but_nothing_else() {
        let expected = json!({"a": [{"b": 1}], "c": {}});
        assert!(covers(
            &json!({"a": [{"b": 1, "x": 0}], "c": {}}),
            &expected
        ));
        for wrong in [
            json!({"a": [{"b": 2}], "c": {}}),
            json!({"a": [{"b": 1}, {"b": 1}], "c": {}}),
            json!({"a": [{"b": 1}]}),
            json!({"a": [{"b": 1}], "c": {"x": 0}}),
            json!({"a": [{"b": 1}], "c": {}, "isError": true}),
        ] {
            assert!(!covers(&wrong, &expected), "{wrong}");
        }
    }
}
