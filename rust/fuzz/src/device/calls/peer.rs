//! A host. Every frame that it gets is JSON-RPC and is meant for it, and each of its requests ends
//! exactly once.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::env;
use std::rc::Rc;
use std::sync::LazyLock;

use agentgatt_ffi::*;
use agentgatt_testbed::{Host, cancellation, frame};
use serde_json::{Value, json};

use super::{Ledger, mark, requests};
use crate::input::Input;
use crate::tree::Tree;

/// The codes by which a device says that no handler ran.
const NOT_RUN: [i64; 3] = [-32004, -32600, -32601];

/// A request with no reply yet.
struct Open {
    request: Value,
    /// The tag of the call that it goes on with, or else its own.
    origin: u32,
    /// In 2026 a cancelled request gets no reply, and a listener gets none while it lasts.
    may_get_none: bool,
    progress: Option<u64>,
}

pub struct Peer<'a> {
    pub host: Host<'a>,
    ledger: Rc<RefCell<Ledger>>,
    unwritten: VecDeque<u8>,
    open: BTreeMap<u32, Open>,
    /// The ids of the device's questions.
    questions: Vec<Value>,
    /// Requests that a 2026 client may make again with its answers, and their origins.
    retries: Vec<(Value, u32)>,
    has_overrun: bool,
}

impl<'a> Peer<'a> {
    pub fn new(host: Host<'a>, ledger: Rc<RefCell<Ledger>>) -> Self {
        assert!(!ledger.borrow().links.contains(&host.link), "a reused link");
        ledger.borrow_mut().links.push(host.link);
        Self {
            host,
            ledger,
            unwritten: VecDeque::new(),
            open: BTreeMap::new(),
            questions: Vec::new(),
            retries: Vec::new(),
            has_overrun: false,
        }
    }

    /// Queues a message or a batch.
    pub fn compose(&mut self, input: &Input) {
        let first = self.ledger.borrow().last_tag + 1;
        // The testbed's tools take tags below 1,000.
        if first > 900 {
            return;
        }
        let message = match input.one_in(8) {
            true => Value::from_iter((0..=input.below(3)).map(|_| self.message(input))),
            false => self.message(input),
        };
        trace(self.host.link, "<-", &message.to_string());
        match message.to_string() {
            text if text.len() <= 1024 => self.unwritten.extend(frame(text)),
            _ => _ = self.open.split_off(&first),
        }
    }

    fn message(&mut self, input: &Input) -> Value {
        let mut ledger = self.ledger.borrow_mut();
        ledger.last_tag += 1;
        let (tag, mut origin) = (ledger.last_tag, ledger.last_tag);
        let request = match input.below(16) {
            0..3 => requests::harmless(input, tag),
            3..5 => {
                let id = input.recent(&Vec::from_iter(self.open.keys().copied()));
                if let Some(open) = id.and_then(|id| self.open.get_mut(&id)) {
                    open.may_get_none |= requests::is_stateless(&open.request);
                }
                return cancellation(id.unwrap_or(tag - 1));
            }
            5..7 if !self.questions.is_empty() => {
                let (id, part) = (input.recent(&self.questions), ["result", "result", "error"]);
                return json!({"jsonrpc": "2.0", "id": id, input.pick(&part): requests::answer(input)});
            }
            7..9 if !self.retries.is_empty() => {
                let mut request;
                (request, origin) = input.recent(&self.retries).unwrap();
                let answers = json!({"a": requests::answer(input), "b": requests::answer(input)});
                request["id"] = tag.into();
                request["params"]["inputResponses"] = answers;
                request["params"]["_meta"]["progressToken"] = tag.into();
                request
            }
            _ => {
                ledger.runnable.insert(tag, self.host.link);
                requests::running(input, tag)
            }
        };
        if request["method"] == "initialize" {
            for open in self.open.values_mut() {
                open.may_get_none |= requests::is_stateless(&open.request);
            }
        }
        let open = Open {
            may_get_none: request["method"] == "subscriptions/listen",
            request: request.clone(),
            origin,
            progress: None,
        };
        self.open.insert(tag, open);
        request
    }

    /// Writes up to `most` bytes, and gives whether the device took them.
    pub fn write(&mut self, most: usize) -> bool {
        let len = most.min(self.unwritten.len());
        let is_taken = len != 0 && self.host.write(&self.unwritten.make_contiguous()[..len]) == 0;
        self.unwritten.drain(..if is_taken { len } else { 0 });
        is_taken
    }

    pub fn has_written_all(&self) -> bool {
        self.unwritten.is_empty()
    }

    pub fn overrun(&mut self) {
        agentgatt_on_overrun(self.host.link);
        self.has_overrun = true;
    }

    /// Takes a fragment, and gives whether there was one.
    pub fn read(&mut self) -> bool {
        let Some(payload) = self.host.take_payload() else {
            return false;
        };
        if let Some(payload) = payload {
            let tree = Tree::parse(&payload);
            let tree = tree.unwrap_or_else(|| panic!("not JSON: {}", payload.escape_ascii()));
            trace(self.host.link, "->", tree.text);
            assert!(!tree.repeats_a_member(), "{}", tree.text);
            self.hear(serde_json::from_str(tree.text).unwrap(), tree.text);
        }
        true
    }

    fn hear(&mut self, message: Value, text: &str) {
        let parts = ["method", "result", "error"].map(|part| message.get(part));
        assert_eq!(parts.iter().flatten().count(), 1, "{text}");
        assert_eq!(message["jsonrpc"], "2.0", "{text}");
        let tag_at = |value: &Value| value.as_u64().unwrap_or(0) as u32;
        match (message["method"].as_str(), message.get("id")) {
            (Some("notifications/progress"), None) => {
                let open = (self.open).get_mut(&tag_at(&message["params"]["progressToken"]));
                let open = open.unwrap_or_else(|| panic!("progress of no open request: {text}"));
                let done = message["params"]["progress"].as_u64();
                assert!(std::mem::replace(&mut open.progress, done) < done, "{text}");
            }
            (Some(method), None) => assert!(method.starts_with("notifications/"), "{text}"),
            (Some(_), Some(id)) => self.questions.push(id.clone()),
            // Only a link that is being dropped has an error that is no request's.
            (None, None) => match message["error"]["code"].as_i64() {
                Some(-32000) => assert!(self.has_overrun, "{text}"),
                code => assert_eq!(code, Some(-32700), "{text}"),
            },
            (None, Some(id)) => self.end(tag_at(id), &message, text),
        }
    }

    fn end(&mut self, tag: u32, reply: &Value, text: &str) {
        let open = self.open.remove(&tag);
        let open = open.unwrap_or_else(|| panic!("answered twice, or to another host: {text}"));
        let own = text.matches(&mark(open.origin)).count();
        assert_eq!(
            text.matches("<for ").count(),
            own,
            "another's answer: {text}"
        );
        if NOT_RUN.iter().any(|code| reply["error"]["code"] == *code) {
            self.ledger.borrow_mut().refused.insert(tag);
        }
        if let Some(state) = reply["result"].get("requestState") {
            let mut request = open.request;
            request["params"]["requestState"] = state.clone();
            self.retries.push((request, open.origin));
        }
    }

    /// Once the device is at rest.
    pub fn finish(self) {
        assert!(!self.has_overrun, "a link outlived an overrun");
        for open in self.open.values() {
            assert!(open.may_get_none, "never answered: {}", open.request);
        }
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        self.ledger.borrow_mut().closed.insert(self.host.link);
    }
}

/// Shows the exchange while a finding is replayed with `AGENTGATT_FUZZ_TRACE` set.
fn trace(link: agentgatt_link, arrow: &str, message: &str) {
    static IS_ON: LazyLock<bool> = LazyLock::new(|| env::var_os("AGENTGATT_FUZZ_TRACE").is_some());
    if *IS_ON {
        eprintln!("{link:#x} {arrow} {message}");
    }
}
