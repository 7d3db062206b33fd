//! JSON-RPC messages to and from a device.

use agentgatt_core::code;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Failure, Progress};
use crate::{
    conversation::Abilities,
    text::{MAX_DESCRIPTION, clean},
};

/// A message from a device.
#[derive(Debug)]
pub enum Incoming {
    Reply(u64, Result<Value, Failure>),
    Progress(u64, Progress),
    Notification {
        method: String,
        params: Value,
    },
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    /// Well formed, but it concerns nothing that we sent.
    Stray,
}

/// The messages in a frame, or why the link can no longer be trusted.
pub fn parse(frame: &[u8]) -> Result<Vec<Incoming>, String> {
    match serde_json::from_slice(frame) {
        Ok(Value::Array(batch)) => batch.into_iter().map(classify).collect(),
        Ok(message) => Ok(vec![classify(message)?]),
        Err(error) => Err(format!("the device sent a broken frame ({error})")),
    }
}

fn classify(message: Value) -> Result<Incoming, String> {
    let broken = || "the device sent a broken frame (not JSON-RPC)".to_owned();
    let Value::Object(mut members) = message else {
        return Err(broken());
    };
    let mut take = |key| members.remove(key).filter(|value| !value.is_null());
    let (id, params) = (take("id"), take("params").unwrap_or_default());
    let reply = |id: Option<Value>, outcome| match id.as_ref().and_then(our_id) {
        Some(id) => Incoming::Reply(id, outcome),
        None => Incoming::Stray,
    };
    Ok(match (take("method"), take("result"), take("error")) {
        (Some(Value::String(method)), None, None) => match id {
            Some(id) => Incoming::Request { id, method, params },
            None if method == "notifications/progress" => progress(&params),
            None => Incoming::Notification { method, params },
        },
        (None, Some(result), None) => reply(id, Ok(result)),
        (None, None, Some(error)) => {
            let code = error["code"].as_i64().and_then(|code| code.try_into().ok());
            let code = code.unwrap_or(code::INTERNAL_ERROR);
            let message = error["message"].as_str().unwrap_or("no reason given");
            let message = clean(message, MAX_DESCRIPTION);
            if id.is_none() {
                return Err(format!("the device could not read a message ({message})"));
            }
            reply(id, Err(failure(code, message, &error["data"])))
        }
        _ => return Err(broken()),
    })
}

/// Reads what the 2026 revision says in an error's `data`.
fn failure(code: i32, message: String, data: &Value) -> Failure {
    let needed = Abilities::of(&data["requiredCapabilities"]);
    match code {
        code::MISSING_CAPABILITY if needed != Abilities::default() => Failure::Lacking(needed),
        code::INVALID_PARAMS if data["uri"].is_string() => Failure::Device {
            code: code::RESOURCE_NOT_FOUND,
            message,
        },
        _ => Failure::Device { code, message },
    }
}

/// A device that keeps numbers as doubles may echo 7 as 7.0.
fn our_id(id: &Value) -> Option<u64> {
    let id = id.as_f64().filter(|id| id.fract() == 0.0)?;
    Some(id as u64)
}

fn progress(params: &Value) -> Incoming {
    match (
        our_id(&params["progressToken"]),
        Progress::deserialize(params),
    ) {
        (Some(id), Ok(mut progress)) => {
            progress.message = progress.message.map(|text| clean(&text, 256));
            Incoming::Progress(id, progress)
        }
        _ => Incoming::Stray,
    }
}

/// A request, or without an `id` a notification. Null `params` are left out.
pub fn encode(id: Option<u64>, method: &str, params: &Value) -> Vec<u8> {
    #[derive(Serialize)]
    struct Message<'a> {
        jsonrpc: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<u64>,
        method: &'a str,
        #[serde(skip_serializing_if = "Value::is_null")]
        params: &'a Value,
    }
    let message = Message {
        jsonrpc: "2.0",
        id,
        method,
        params,
    };
    serde_json::to_vec(&message).expect("JSON values serialize")
}

pub fn cancellation(id: u64) -> Vec<u8> {
    encode(None, "notifications/cancelled", &json!({"requestId": id}))
}

pub fn ping(id: u64) -> Vec<u8> {
    encode(Some(id), "ping", &Value::Null)
}

pub fn response(id: &Value, result: Value) -> Vec<u8> {
    let response = json!({"jsonrpc": "2.0", "id": id, "result": result});
    response.to_string().into_bytes()
}

/// Our answer to a request of the device's that goes to no client.
pub fn answer(id: &Value, method: &str) -> Vec<u8> {
    let message = match Abilities::needed_by(method) {
        _ if method == "ping" => return response(id, json!({})),
        Some(_) => "No single call to ask",
        None => "Method not found",
    };
    let error = json!({"code": code::METHOD_NOT_FOUND, "message": message});
    let answer = json!({"jsonrpc": "2.0", "id": id, "error": error});
    answer.to_string().into_bytes()
}

#[cfg(test)]
mod tests {
    use agentgatt_core::frame::PREFIX;

    use super::*;
    use crate::session::window;

    #[test]
    fn the_window_keeps_the_right_room_for_ten_digit_ids() {
        assert_eq!(PREFIX + ping(9_999_999_999).len(), window::PING);
        assert_eq!(PREFIX + cancellation(9_999_999_999).len(), window::CANCEL);
    }
}
