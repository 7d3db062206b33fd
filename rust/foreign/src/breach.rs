//! A weather station, with tools, a resource and a prompt, that breaks one rule of the protocol.

use std::io::{self, Write};
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::Record;
use crate::device::{Answer, METHOD_NOT_FOUND, response, unreadable};
use crate::link::{Link, frame};

const MAX_MESSAGE: usize = 400;
const WIND: &str = "agentgatt:///wind";

/// What the station does wrong. Each is a slip that firmware makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Breach {
    /// Nothing, though it sends events, asks for a `ping`, and echoes whole numbers as doubles.
    Nothing,
    NoMaxMessageSize,
    BigEndianPrefix,
    /// Only the list of resources has a character of two bytes.
    PrefixCountsCharacters,
    NoJsonRpcMember,
    EventWithTextParams,
    DoubledReplies,
    NoServerInfo,
    NoInitialize,
    IgnoresUnknownMethods,
    WrongCodeForUnknownMethods,
    AnswersNotifications,
    NoInputSchema,
    /// The tool that only reads shares its name with one that acts.
    RepeatedToolName,
    EndlessPages,
    BareToolResult,
    ResourceWithoutUri,
    McpCodeForUnknownResources,
    PromptWithoutName,
    PrefixInOneWrite,
    DropsWhatWaits,
    BufferForgetsPrefix,
    HangsUpOnInvalidJson,
    IgnoresInvalidJson,
    IgnoresInvalidRequests,
    IdsAreIntegers,
    IdsAreCounted,
    TakesFirstId,
    NeverAdvertisesAgain,
}

pub struct Station<'a> {
    pub link: Link,
    pub record: &'a Mutex<Record>,
    pub breach: Breach,
}

impl Station<'_> {
    pub fn serve(mut self) -> io::Result<()> {
        use Breach::*;
        for count in 1.. {
            if self.breach == PrefixInOneWrite && self.link.0.peek(&mut [0; 2])? == 1 {
                return Ok(());
            }
            let payload = self.link.receive_payload()?;
            self.record.lock().unwrap().sizes.push(payload.len());
            if self.breach == BufferForgetsPrefix && payload.len() + 2 > MAX_MESSAGE {
                self.send(response(&Value::Null, Err((-32000, "Too large"))))?;
                continue;
            }
            let message = serde_json::from_slice::<Value>(&payload).ok();
            if let Some(refusal) = unreadable(message.as_ref()) {
                match (self.breach, message) {
                    (HangsUpOnInvalidJson, None) => break,
                    (IgnoresInvalidJson, None) | (IgnoresInvalidRequests, Some(_)) => {}
                    _ => self.send(refusal)?,
                }
                continue;
            }
            let message = message.unwrap_or_default();
            let (method, params) = (message["method"].as_str(), &message["params"]);
            let id = match (self.breach, &message["id"]) {
                (AnswersNotifications, Value::Null) => Value::Null,
                (_, Value::Null) => continue,
                (Nothing, Value::Number(id)) => json!(id.as_f64()),
                (IdsAreIntegers, id) => json!(id.as_i64().unwrap_or(0)),
                (IdsAreCounted, _) => json!(count),
                (TakesFirstId, id) => params.pointer("/_meta/id").unwrap_or(id).clone(),
                (_, id) => id.clone(),
            };
            if let Some(answer) = method.and_then(|method| self.answer(method, params)) {
                if self.breach == DropsWhatWaits {
                    self.link.discard_waiting()?;
                }
                self.chatter()?;
                self.send(response(&id, answer))?;
            }
        }
        Ok(())
    }

    fn chatter(&mut self) -> io::Result<()> {
        let params = match self.breach {
            Breach::EventWithTextParams => json!("gust"),
            Breach::Nothing => json!({"level": "info", "data": "gust"}),
            _ => return Ok(()),
        };
        let event = json!({"jsonrpc": "2.0", "method": "notifications/message", "params": params});
        let ping = json!({"jsonrpc": "2.0", "id": "alive", "method": "ping"});
        self.link.send(&json!([event, ping]))
    }

    fn send(&mut self, mut reply: Value) -> io::Result<()> {
        if self.breach == Breach::NoJsonRpcMember {
            reply.as_object_mut().unwrap().remove("jsonrpc");
        }
        let mut bytes = frame(&reply);
        match self.breach {
            Breach::BigEndianPrefix => bytes.swap(0, 1),
            Breach::PrefixCountsCharacters => {
                let length = reply.to_string().chars().count() as u16;
                bytes[..2].copy_from_slice(&length.to_le_bytes());
            }
            Breach::DoubledReplies => bytes.extend(frame(&reply)),
            _ => {}
        }
        self.link.0.write_all(&bytes)
    }

    fn answer(&self, method: &str, params: &Value) -> Option<Answer> {
        use Breach::*;
        let mut result = match (method, self.breach) {
            ("initialize", NoInitialize) => return Some(Err((METHOD_NOT_FOUND, "No such method"))),
            ("initialize", _) => json!({
                "protocolVersion": "2025-03-26",
                "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
                "serverInfo": {"name": "station", "version": "2.0.10"},
                "_meta": {"agentgatt/meta": {"protocol": "agentgatt", "version": 1, "maxMessageSize": MAX_MESSAGE}},
            }),
            ("tools/list", EndlessPages) if params["cursor"].is_string() => {
                json!({"tools": [], "nextCursor": "more"})
            }
            ("tools/list", _) => self.tools(),
            ("tools/call", _) => {
                let name = params["name"].as_str().unwrap_or_default();
                self.record.lock().unwrap().called.push(name.into());
                match self.breach {
                    BareToolResult => json!({"celsius": 4}),
                    _ => json!({"content": [{"type": "text", "text": "4"}]}),
                }
            }
            ("resources/list", _) => json!({"resources": [{"uri": WIND, "name": "wind in °"}]}),
            ("resources/read", _) if params["uri"] == WIND => {
                json!({"contents": [{"uri": WIND, "text": "270"}]})
            }
            ("resources/read", McpCodeForUnknownResources) => {
                return Some(Err((-32002, "Not found")));
            }
            ("resources/read", _) => return Some(Err((-32003, "Not found"))),
            ("prompts/list", _) => json!({"prompts": [{"name": "forecast"}]}),
            (_, IgnoresUnknownMethods) => return None,
            (_, WrongCodeForUnknownMethods) => return Some(Err((-32603, "Oops"))),
            _ => return Some(Err((METHOD_NOT_FOUND, "No such method"))),
        };
        let (holder, member) = match self.breach {
            NoMaxMessageSize => ("/_meta/agentgatt~1meta", "maxMessageSize"),
            NoServerInfo => ("", "serverInfo"),
            NoInputSchema => ("/tools/1", "inputSchema"),
            ResourceWithoutUri => ("/contents/0", "uri"),
            PromptWithoutName => ("/prompts/0", "name"),
            _ => return Some(Ok(result)),
        };
        if let Some(Value::Object(members)) = result.pointer_mut(holder) {
            members.remove(member);
        }
        Some(Ok(result))
    }

    /// Only `air.read` may be called by a check.
    fn tools(&self) -> Value {
        let tool = |name: &str, hints: Value, required: &[&str]| {
            let schema = json!({"type": "object", "required": required});
            json!({"name": name, "inputSchema": schema, "annotations": hints})
        };
        let last = match self.breach {
            Breach::RepeatedToolName => "air.read",
            _ => "vane.turn",
        };
        let mut page = json!({"tools": [
            tool("mast.lower", json!({}), &[]),
            tool("heater.on", json!({"readOnlyHint": false, "destructiveHint": false}), &[]),
            tool("log.drain", json!({"readOnlyHint": true, "destructiveHint": true}), &[]),
            tool("rain.since", json!({"readOnlyHint": true}), &["hour"]),
            tool("air.read", json!({"readOnlyHint": true}), &[]),
            tool(last, json!({"destructiveHint": false}), &[]),
        ]});
        if self.breach == Breach::EndlessPages {
            page["nextCursor"] = "more".into();
        }
        page
    }
}
