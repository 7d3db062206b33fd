//! One link on which any bytes can be sent, and all that comes back is judged.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    time::Duration,
};

use agentgatt_core::{code, frame::MAX_PAYLOAD};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::{
    Report, Rule, Verdict, envelope,
    trial::{Miss, Trial, refused},
};
use crate::{
    capture::transcript::canonical,
    link::{Heard, Link, Outgoing},
    session::message,
    text::of_error,
};

/// A byte may take this long, on a link that has one write of 20 bytes acknowledged in 200 ms.
const TIME_PER_BYTE: Duration = Duration::from_millis(10);
/// A frame that keeps arriving is waited for this much longer.
const LONG_FRAME: Duration = Duration::from_secs(180);

/// A message whose reply is due.
pub enum Due {
    /// The reply must carry this id.
    Request(Value),
    /// The device may be unable to tell its id, if it has one.
    Malformed(Value),
}

pub struct Probe {
    link: Link,
    patience: Duration,
    /// A method that the device answers, however it does.
    pub carrier: &'static str,
    /// The Meta characteristic, or its copy.
    pub meta: Option<Value>,
    /// The result of `initialize`.
    pub manifest: Value,
    /// How often the device has said that its tools have changed.
    pub tool_changes: usize,
    last_id: u32,
    due: Vec<Due>,
    answered: HashSet<String>,
    last_reply: Value,
    /// Whether a notification has been sent since the last reply.
    has_notified: bool,
    has_bad_ids: bool,
    has_heard: bool,
    batch: VecDeque<Value>,
    /// Faults that were seen in passing.
    seen: BTreeMap<Rule, String>,
}

impl Probe {
    /// If the device `has_bad_ids`, any reply is taken for the one that is due.
    pub fn new(link: Link, patience: Duration, carrier: &'static str, has_bad_ids: bool) -> Self {
        Self {
            meta: link.meta.as_ref().map(|meta| meta.source.clone()),
            manifest: Value::Null,
            tool_changes: 0,
            last_id: fastrand::u32(1000..30_000),
            due: Vec::new(),
            answered: HashSet::new(),
            last_reply: Value::Null,
            has_notified: false,
            has_heard: false,
            batch: VecDeque::new(),
            seen: BTreeMap::new(),
            link,
            patience,
            carrier,
            has_bad_ids,
        }
    }

    pub fn report_to(self, report: &mut Report) {
        for rule in Rule::WATCHED.into_iter().filter(|_| self.has_heard) {
            report.note(rule, Verdict::Passed, "");
        }
        for (rule, why) in self.seen {
            report.note(rule, Verdict::Broken, &why);
        }
    }

    /// Whether all that was sent has been answered.
    pub fn is_in_step(&self) -> bool {
        self.due.is_empty()
    }

    pub fn max_message(&self) -> Option<usize> {
        let size = self.meta.as_ref()?["maxMessageSize"]
            .as_u64()
            .filter(|size| *size > 0)?;
        Some(size.min(MAX_PAYLOAD as u64) as usize)
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
    }

    /// A request that does nothing.
    pub fn harmless(&mut self) -> Value {
        self.request(self.carrier, json!({}))
    }

    /// The whole reply, whether it holds a result or an error.
    pub async fn ask(&mut self, method: &str, params: Value) -> Trial<Value> {
        let request = self.request(method, params);
        self.exchange(&request)
            .await
            .map_err(|miss| miss.during(method))
    }

    pub async fn exchange(&mut self, request: &Value) -> Trial<Value> {
        self.start(request, false, &[]).await?;
        self.reply().await
    }

    /// Waits until the device has dealt with all that was sent.
    pub async fn settle(&mut self) -> Trial {
        let request = self.harmless();
        self.exchange(&request).await.map(drop)
    }

    pub async fn start(
        &mut self,
        request: &Value,
        in_window: bool,
        cuts: &'static [usize],
    ) -> Trial {
        let message = request.to_string().into_bytes();
        let due = Due::Request(request["id"].clone());
        self.send(
            Outgoing {
                message,
                in_window,
                cuts,
            },
            Some(due),
        )
        .await
    }

    pub async fn notify(&mut self, method: &str, params: Value) -> Trial {
        self.has_notified = true;
        self.send_bytes(message::encode(None, method, &params), None)
            .await
    }

    pub async fn send_bytes(&mut self, message: Vec<u8>, due: Option<Due>) -> Trial {
        self.send(
            Outgoing {
                message,
                in_window: false,
                cuts: &[],
            },
            due,
        )
        .await
    }

    async fn send(&mut self, outgoing: Outgoing, due: Option<Due>) -> Trial {
        let size = outgoing.message.len();
        if size > self.max_message().unwrap_or(MAX_PAYLOAD) {
            return Err(Miss::Skipped(format!(
                "it takes {size} bytes, past maxMessageSize"
            )));
        }
        let limit = self.patience + TIME_PER_BYTE * size as u32;
        let sent = timeout(limit, self.link.outgoing.send(outgoing)).await;
        let why = match sent {
            Ok(Ok(())) => {
                self.due.extend(due);
                return Ok(());
            }
            Ok(Err(error)) => format!("a write failed ({})", of_error(&error)),
            Err(_) => "the device stopped taking data".into(),
        };
        self.due.push(Due::Request(Value::Null));
        Err(Miss::Lost(why))
    }

    /// The next reply that is due.
    ///
    /// What a stray reply means shows only afterwards. If the right one follows, the stray was one
    /// too many. If none does, it was the right one under a wrong id.
    pub async fn reply(&mut self) -> Trial<Value> {
        let (deadline, mut stray) = (Instant::now() + self.patience, None);
        let (place, reply) = loop {
            let reply = match (self.next_reply(deadline).await, stray.take()) {
                (Err(Miss::Silent(_)), Some(stray)) if is_refusal(&stray) => {
                    return Err(refused(&stray));
                }
                (Err(Miss::Silent(_)), Some(stray)) => {
                    let (Due::Request(id) | Due::Malformed(id)) = &self.due[0];
                    self.see(
                        Rule::Id,
                        format!("the id {id} came back as {}", stray["id"]),
                    );
                    self.has_bad_ids = true;
                    break (0, stray);
                }
                (reply, earlier) => {
                    let reply = reply?;
                    earlier.inspect(|stray| self.see_extra(stray));
                    reply
                }
            };
            let id = canonical(reply["id"].clone());
            let is_its = |due: &Due| match due {
                Due::Malformed(_) if reply["id"].is_null() => true,
                Due::Request(own) | Due::Malformed(own) => canonical(own.clone()) == id,
            };
            match self.due.iter().position(is_its) {
                Some(place) => break (place, reply),
                None if is_refusal(&reply) && !self.has_notified && reply != self.last_reply => {
                    return Err(refused(&reply));
                }
                None if self.has_bad_ids => break (0, reply),
                None => stray = Some(reply),
            }
        };
        let (Due::Request(id) | Due::Malformed(id)) = self.due.remove(place);
        self.answered.extend((!id.is_null()).then(|| canonical(id)));
        (self.last_reply, self.has_notified) = (reply.clone(), false);
        Ok(reply)
    }

    fn see_extra(&mut self, stray: &Value) {
        let id = &stray["id"];
        if *stray == self.last_reply || self.answered.contains(&canonical(id.clone())) {
            self.see(
                Rule::OneReply,
                format!("a second reply came for the id {id}"),
            );
        } else if self.has_notified {
            self.see(
                Rule::Notifications,
                format!("one was answered with {stray}"),
            );
        } else {
            self.see(Rule::Id, format!("a reply came for no request: {stray}"));
        }
    }

    fn see(&mut self, rule: Rule, why: String) {
        self.seen.entry(rule).or_insert(why);
    }

    /// Deals with the device's notifications and requests on the way.
    async fn next_reply(&mut self, deadline: Instant) -> Trial<Value> {
        loop {
            let Some(message) = self.batch.pop_front() else {
                self.batch = match self.next_frame(deadline).await? {
                    Value::Array(batch) if !batch.is_empty() => batch.into(),
                    message => [message].into(),
                };
                continue;
            };
            self.has_heard = true;
            if let Some(fault) = envelope::fault(&message) {
                self.see(Rule::JsonRpc, format!("a message {fault}: {message}"));
            }
            match (message.get("method"), &message["id"]) {
                (None, _) if message.is_object() => return Ok(message),
                (Some(Value::String(method)), id) if !id.is_null() => {
                    self.send_bytes(message::answer(id, method), None).await?;
                }
                (Some(method), _) if method == "notifications/tools/list_changed" => {
                    self.tool_changes += 1;
                }
                _ => {}
            }
        }
    }

    async fn next_frame(&mut self, deadline: Instant) -> Trial<Value> {
        let (mut until, mut is_mid_frame) = (deadline, false);
        // By the clock, since a flood of events never leaves a timer its turn.
        let fault = loop {
            let heard = match Instant::now() < until {
                true => timeout_at(until, self.link.incoming.next()).await.ok(),
                false => None,
            };
            let lost = |why: String| Err(Miss::Lost(why));
            match heard {
                None if is_mid_frame => break "a frame is shorter than its prefix says".into(),
                None => {
                    let waited = humantime::format_duration(self.patience);
                    return Err(Miss::Silent(format!("no reply came in {waited}")));
                }
                Some(None) => return lost("the device disconnected".into()),
                Some(Some(Err(error))) => return lost(of_error(&error)),
                Some(Some(Ok(Heard::Part))) => {
                    until = (Instant::now() + self.patience).min(deadline + LONG_FRAME);
                    is_mid_frame = true;
                }
                Some(Some(Ok(Heard::Message(frame)))) => match serde_json::from_slice(&frame) {
                    Ok(value) => return Ok(value),
                    Err(error) => {
                        break format!("a frame of {} bytes is not JSON ({error})", frame.len());
                    }
                },
                Some(Some(Ok(Heard::Lost(ids)))) => {
                    let is_lost = |due: &Due| matches!(due, Due::Request(id) if ids.iter().any(|lost| id == lost));
                    if self.due.iter().any(is_lost) {
                        return lost("the line lost the request or its reply".into());
                    }
                    is_mid_frame = false;
                }
                Some(Some(Ok(Heard::Withheld(..)))) => {}
            }
        };
        self.see(Rule::Framing, fault);
        Err(Miss::skip("the reply's frame is broken"))
    }
}

/// Whether the device says that it could not read a message, and so cannot know its id.
fn is_refusal(reply: &Value) -> bool {
    let codes = [
        code::FRAME_TOO_LARGE,
        code::INVALID_JSON,
        code::PARSE_ERROR,
        code::INVALID_REQUEST,
    ];
    reply["id"].is_null() && codes.iter().any(|code| reply["error"]["code"] == *code)
}
