//! Compares two captures.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::{
    Entry, Recording, Transcript,
    transcript::{Part, Role, canonical},
};

/// The most differences that are described. All are counted.
const MAX_LISTED: usize = 100;
/// For lining up captures that have little in common. After it the verdict is as sure, but more
/// records may be counted as different than are.
const ALIGNMENT: Duration = Duration::from_secs(2);

/// Records that can be left out of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Reports of how far a call has come
    Progress,
    /// Notifications that belong to no call
    Events,
}

/// How two captures compare.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// How many records of each were compared.
    pub compared: [usize; 2],
    /// How many differ.
    pub count: usize,
    /// The first of those.
    pub differences: Vec<Difference>,
    #[serde(skip)]
    alignment_left: Duration,
}

/// A record that was changed, or that only one capture has.
#[derive(Debug, Serialize)]
pub struct Difference {
    /// The device, by the first capture's name for it.
    pub device: Option<String>,
    /// Such as `reply to tools/call led.set`.
    pub what: String,
    /// Where in the record they first differ, as a JSON pointer.
    pub path: String,
    /// What the first capture has there.
    pub a: Option<Side>,
    /// What the second has.
    pub b: Option<Side>,
}

/// One capture's share in a difference.
#[derive(Debug, Serialize)]
pub struct Side {
    /// Counts from 1.
    pub line: usize,
    /// `None` if the record has nothing at that path.
    pub value: Option<Value>,
}

struct Record {
    line: usize,
    kind: Option<Kind>,
    what: String,
    json: String,
}

/// Devices are paired by name, and those that are left by their order.
pub fn diff(a: &Recording, b: &Recording, ignored: &[Kind]) -> Comparison {
    let (ours, mut theirs) = (Transcript::all(a), Transcript::all(b));
    let mut comparison = Comparison {
        compared: [0, 0],
        count: 0,
        differences: Vec::new(),
        alignment_left: ALIGNMENT,
    };
    let mut compare = |name: &str, both: [&Transcript; 2]| {
        for records in [exchanges, events] {
            let mut both = both.map(records);
            for records in &mut both {
                records.retain(|record| record.kind.is_none_or(|kind| !ignored.contains(&kind)));
            }
            comparison.records(Some(name), both);
        }
    };
    for one in ours {
        let is_named_alike = |other: &Transcript| other.device == one.device;
        let is_left = |other: &Transcript| !a.devices.contains(&other.device);
        let place =
            (theirs.iter().position(is_named_alike)).or_else(|| theirs.iter().position(is_left));
        let other = place.map_or_default(|place| theirs.remove(place));
        compare(&one.device, [&one, &other]);
    }
    for other in theirs {
        compare(&other.device, [&Transcript::default(), &other]);
    }
    comparison.records(None, [a, b].map(refusals));
    comparison
}

impl Comparison {
    fn records(&mut self, device: Option<&str>, [a, b]: [Vec<Record>; 2]) {
        self.compared = [self.compared[0] + a.len(), self.compared[1] + b.len()];
        let [old, new] = [&a, &b].map(|all| Vec::from_iter(all.iter().map(|r| (&r.what, &r.json))));
        let deadline = Instant::now() + self.alignment_left;
        let changes = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
        self.alignment_left = deadline.saturating_duration_since(Instant::now());
        for change in changes {
            let (tag, old, new) = change.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            let (old, new) = (&a[old], &b[new]);
            for index in 0..old.len().max(new.len()) {
                match (old.get(index), new.get(index)) {
                    (Some(one), Some(other)) if one.what != other.what => {
                        self.note(device, [Some(one), None]);
                        self.note(device, [None, Some(other)]);
                    }
                    // Only once the time for lining them up has run out.
                    (Some(one), Some(other)) if one.json == other.json => {}
                    (one, other) => self.note(device, [one, other]),
                }
            }
        }
    }

    fn note(&mut self, device: Option<&str>, both: [Option<&Record>; 2]) {
        self.count += 1;
        let Some(either) = both[0].or(both[1]).filter(|_| self.count <= MAX_LISTED) else {
            return;
        };
        let values = both.map(|record| serde_json::from_str::<Value>(&record?.json).ok());
        let path = match &values {
            [Some(one), Some(other)] => first_difference(one, other),
            _ => String::new(),
        };
        let [a, b] = [0, 1].map(|side| {
            let value = values[side].as_ref().and_then(|value| value.pointer(&path));
            let (line, value) = (both[side]?.line, value.cloned());
            Some(Side { line, value })
        });
        self.differences.push(Difference {
            device: device.map(Into::into),
            what: either.what.clone(),
            path,
            a,
            b,
        });
    }
}

fn first_difference(a: &Value, b: &Value) -> String {
    let differing = match (a, b) {
        (Value::Object(a), Value::Object(b)) => (a.keys().chain(b.keys()))
            .find(|key| a.get(*key) != b.get(*key))
            .map(|key| {
                (
                    key.replace('~', "~0").replace('/', "~1"),
                    a.get(key),
                    b.get(key),
                )
            }),
        (Value::Array(a), Value::Array(b)) => (0..a.len().max(b.len()))
            .find(|index| a.get(*index) != b.get(*index))
            .map(|index| (index.to_string(), a.get(index), b.get(index))),
        _ => None,
    };
    match differing {
        Some((step, Some(a), Some(b))) => format!("/{step}{}", first_difference(a, b)),
        Some((step, ..)) => format!("/{step}"),
        None => String::new(),
    }
}

fn record(part: &Part, what: String) -> Record {
    Record {
        line: part.line,
        kind: match part.role {
            Role::Progress => Some(Kind::Progress),
            Role::Event => Some(Kind::Events),
            _ => None,
        },
        json: canonical(part.value()),
        what,
    }
}

/// Such as `tools/call led.set`.
fn title(request: &Value) -> String {
    let words = ["/method", "/params/name", "/params/uri"].map(|path| request.pointer(path));
    let words: Vec<_> = words.iter().filter_map(|word| (*word)?.as_str()).collect();
    crate::text::clean(&words.join(" "), 128)
}

/// Each request, then the device's side of it, then the rest of the bridge's.
fn exchanges(transcript: &Transcript) -> Vec<Record> {
    let mut records = Vec::new();
    for exchange in &transcript.exchanges {
        let request = match exchange.opening.role {
            Role::Connected => "new link".into(),
            _ => title(&exchange.opening.value()),
        };
        records.push(record(&exchange.opening, request.clone()));
        let mut parts: Vec<_> = exchange.parts.iter().collect();
        parts.sort_by_key(|part| matches!(part.role, Role::Cancel | Role::Answer));
        records.extend(parts.into_iter().filter_map(|part| {
            let what = match part.role {
                Role::Cancel => "cancellation of",
                Role::Answer => "answer during",
                Role::Progress => "progress of",
                Role::Question => "question during",
                Role::Reply => "reply to",
                Role::Damaged => "damage to",
                _ => return None,
            };
            Some(record(part, format!("{what} {request}")))
        }));
    }
    records
}

fn events(transcript: &Transcript) -> Vec<Record> {
    let mut events = Vec::new();
    for exchange in &transcript.exchanges {
        events.extend(exchange.parts.iter().filter_map(|part| match part.role {
            Role::Event => Some((exchange.link, record(part, "event".into()))),
            Role::Garbled => Some((exchange.link, record(part, "broken frame".into()))),
            _ => None,
        }));
    }
    events.sort_by_key(|(link, record)| (*link, record.line));
    events.into_iter().map(|(_, record)| record).collect()
}

/// Without their wording, which may name a device or a time.
fn refusals(recording: &Recording) -> Vec<Record> {
    let refusal = |(line, row): (usize, super::Row)| {
        let Entry::Refused { method, params, .. } = row.entry else {
            return None;
        };
        let request = json!({"method": method, "params": params});
        Some(Record {
            line,
            kind: None,
            what: match method {
                Some(_) => format!("refusal of {}", title(&request)),
                None => "refusal of a token".into(),
            },
            json: canonical(request),
        })
    };
    recording.rows().filter_map(refusal).collect()
}
