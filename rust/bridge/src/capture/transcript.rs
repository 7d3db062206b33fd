//! Sorts a device's rows by the request that they belong to, and takes the ids out of them.
//!
//! How the messages of two calls interleave is a matter of timing, as is every `ping`. What is left
//! is what `diff` compares and a replay plays.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::{Entry, Recording};

/// What a part is to its exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// A link begins, with its Meta or null.
    Connected,
    /// A request or a notification of the bridge's.
    Request,
    Cancel,
    /// The bridge's response to a question.
    Answer,
    Progress,
    Question,
    Reply,
    Damaged,
    /// It belongs to no request, and merely came during or after this one.
    Event,
    Garbled,
    Loss,
}

#[derive(Debug)]
pub(crate) struct Part {
    pub line: usize,
    pub t: f64,
    pub role: Role,
    json: Box<str>,
}

impl Part {
    /// The message, with 0 for each id.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

/// A request, or the start of a link, and what followed it.
#[derive(Debug)]
pub(crate) struct Exchange {
    /// The place of the exchange that began its link.
    pub link: usize,
    pub opening: Part,
    pub parts: Vec<Part>,
}

/// All that a capture holds of one device.
#[derive(Debug, Default)]
pub struct Transcript {
    /// Its name in the capture.
    pub device: String,
    pub(crate) exchanges: Vec<Exchange>,
}

impl Transcript {
    /// One for each device of `recording`.
    pub fn all(recording: &Recording) -> Vec<Self> {
        let mut sorters = HashMap::<_, Sorter>::new();
        for (line, row) in recording.rows() {
            if let Some(device) = row.device {
                let sorter = sorters.entry(device).or_default();
                sorter.take(row.run, (line, row.t), row.entry);
            }
        }
        let finish = |device: &String| {
            let mut sorter = sorters.remove(device).unwrap_or_default();
            sorter.end_link();
            let (device, exchanges) = (device.clone(), sorter.exchanges);
            Self { device, exchanges }
        };
        recording.devices.iter().map(finish).collect()
    }
}

#[derive(Default)]
struct Sorter {
    exchanges: Vec<Exchange>,
    run: String,
    /// The line and time of the latest row.
    at: (usize, f64),
    link: Option<LinkState>,
}

/// Numbers are places in `exchanges`. An id that leads to `None` is a `ping`'s.
#[derive(Default)]
struct LinkState {
    first: usize,
    unanswered: HashMap<String, Option<usize>>,
    questions: HashMap<String, Option<usize>>,
    /// Neither answered nor cancelled.
    running: BTreeSet<usize>,
    last_active: usize,
    is_lost: bool,
}

impl LinkState {
    /// Where something goes that names no request.
    fn current(&self) -> usize {
        self.running.last().copied().unwrap_or(self.last_active)
    }

    fn owner(&self, id: &Value) -> Option<usize> {
        *self.unanswered.get(&canonical(id.clone()))?
    }

    fn settle(&mut self, id: &Value) -> Option<Option<usize>> {
        let owner = self.unanswered.remove(&canonical(id.clone()))?;
        if let Some(owner) = owner {
            self.running.remove(&owner);
            self.last_active = owner;
        }
        Some(owner)
    }
}

impl Sorter {
    fn take(&mut self, run: String, at: (usize, f64), entry: Entry) {
        if run != self.run {
            self.end_link();
            self.run = run;
        }
        if let (Entry::Connected { .. }, Some(link)) = (&entry, &mut self.link) {
            link.is_lost = true;
            self.end_link();
        }
        if !matches!(entry, Entry::Unreachable { .. }) {
            self.at = at;
        }
        match entry {
            Entry::Connected { meta } => self.begin_link(meta.unwrap_or_default()),
            Entry::Lost { .. } => self.link().is_lost = true,
            Entry::Sent { message } => self.sent(message),
            Entry::Received { message } => match message {
                Value::Array(batch) => batch.into_iter().for_each(|one| self.received(one)),
                message => self.received(message),
            },
            Entry::Garbled { text } => {
                let current = self.link().current();
                self.add(Some(current), Role::Garbled, text.into());
            }
            Entry::Damaged { ids } => {
                for id in ids {
                    let owner = self.link().settle(&id.into()).flatten();
                    self.add(owner, Role::Damaged, Value::Null);
                }
            }
            _ => {}
        }
    }

    fn begin_link(&mut self, meta: Value) {
        let first = self.exchanges.len();
        self.link = Some(LinkState {
            first,
            last_active: first,
            ..LinkState::default()
        });
        self.open(Role::Connected, meta);
    }

    /// Makes up for a `connected` row that is missing.
    fn link(&mut self) -> &mut LinkState {
        if self.link.is_none() {
            self.begin_link(Value::Null);
        }
        self.link.get_or_insert_default()
    }

    /// A request that was never answered ends, in a replay, with the link.
    fn end_link(&mut self) {
        let Some(link) = self.link.take() else {
            return;
        };
        let last = link.is_lost.then(|| link.current());
        let mut ended = link.running;
        ended.extend(last);
        for exchange in ended {
            self.add(Some(exchange), Role::Loss, Value::Null);
        }
    }

    fn sent(&mut self, message: Value) {
        let next = self.link().first.max(self.exchanges.len());
        let link = self.link();
        let id = message.get("id").cloned().map(canonical);
        match (message["method"].as_str(), id) {
            (Some("ping"), Some(id)) => drop(link.unanswered.insert(id, None)),
            (Some("notifications/cancelled"), None) => {
                let owner = link.owner(&message["params"]["requestId"]);
                if let Some(owner) = owner {
                    link.running.remove(&owner);
                    link.last_active = owner;
                }
                self.add(owner, Role::Cancel, message);
            }
            (None, Some(id)) => {
                let owner = link.questions.remove(&id).flatten();
                self.add(owner, Role::Answer, message);
            }
            (_, id) => {
                if let Some(id) = id {
                    link.unanswered.insert(id, Some(next));
                    link.running.insert(next);
                }
                self.open(Role::Request, message);
            }
        }
    }

    fn received(&mut self, message: Value) {
        let link = self.link();
        let event = (Some(link.current()), Role::Event);
        let (owner, role) = match (message["method"].as_str(), &message["id"]) {
            (Some("notifications/progress"), Value::Null) => {
                let owner = link.owner(&message["params"]["progressToken"]);
                owner.map_or(event, |owner| (Some(owner), Role::Progress))
            }
            (_, Value::Null) => event,
            (Some(method), id) => {
                let owner = (method != "ping").then(|| link.current());
                link.questions.insert(canonical(id.clone()), owner);
                (owner, Role::Question)
            }
            (None, id) => link.settle(id).map_or(event, |owner| (owner, Role::Reply)),
        };
        self.add(owner, role, message);
    }

    fn part(&self, role: Role, message: Value) -> Part {
        let (line, t) = self.at;
        let json = without_ids(message).to_string().into();
        Part {
            line,
            t,
            role,
            json,
        }
    }

    fn open(&mut self, role: Role, message: Value) {
        let exchange = Exchange {
            opening: self.part(role, message),
            link: self.link().first,
            parts: Vec::new(),
        };
        self.exchanges.push(exchange);
    }

    fn add(&mut self, owner: Option<usize>, role: Role, message: Value) {
        if let Some(owner) = owner {
            let part = self.part(role, message);
            self.exchanges[owner].parts.push(part);
        }
    }
}

/// Blanks what differs from run to run. An argument that is called `id` is none of that.
pub(crate) fn without_ids(mut message: Value) -> Value {
    let blanks = [
        ("/id", json!(0)),
        ("/params/_meta/progressToken", json!(0)),
        ("/params/progressToken", json!(0)),
        ("/params/requestId", json!(0)),
        ("/params/requestState", json!("0")),
        ("/result/requestState", json!("0")),
        ("/params/clientInfo/version", json!("0")),
    ];
    for (path, blank) in blanks {
        if let Some(id) = message.pointer_mut(path).filter(|id| !id.is_null()) {
            *id = blank;
        }
    }
    message
}

/// One spelling for all that mean the same: members in order, and 5 for 5.0.
pub(crate) fn canonical(mut value: Value) -> String {
    fn whole(value: &mut Value) {
        // A double is exact only up to 2^53.
        let exact = |number: &f64| number.fract() == 0.0 && number.abs() < 9e15;
        match value {
            Value::Array(items) => items.iter_mut().for_each(whole),
            Value::Object(members) => members.values_mut().for_each(whole),
            _ => {
                if let Some(number) = value.as_f64().filter(exact) {
                    *value = (number as i64).into();
                }
            }
        }
    }
    whole(&mut value);
    value.sort_all_objects();
    value.to_string()
}
