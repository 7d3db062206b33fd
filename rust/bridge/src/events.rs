//! The recent events of all devices, in bounded memory.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{sync::watch, time::Instant};

use crate::{
    rate::Rate,
    text::{MAX_NAME, clean, clean_json},
};

/// For each device, so that one's flood costs the others nothing.
const KEPT: usize = 256;
const MAX_DATA: usize = 2048;

/// MCP's log levels, mildest first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Level {
    Debug,
    #[default]
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

/// Who is speaking in an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The device itself.
    Device,
    /// The bridge, about the device's link.
    Bridge,
}

/// Something that happened on a device. Its text is clean.
#[derive(Debug, Serialize)]
pub struct Event {
    /// Counts from 1 over all devices, dropped events included.
    pub seq: u64,
    /// When it arrived, by this computer's clock, in RFC 3339.
    pub time: String,
    /// The device, as it was named to us.
    pub device: String,
    /// Who says so.
    pub source: Source,
    /// How grave it is.
    pub level: Level,
    /// MCP's `logger`.
    pub topic: Option<String>,
    /// Any JSON.
    pub data: Value,
}

/// The events after some point.
#[derive(Debug, Serialize)]
pub struct Page {
    /// Oldest first.
    pub events: Vec<Arc<Event>>,
    /// How many others up to `next` were not kept: they came too fast, or are too old.
    pub dropped: u64,
    /// Where to read on from.
    pub next: u64,
}

#[derive(Default)]
struct Log {
    last: u64,
    devices: HashMap<String, (Rate, VecDeque<Arc<Event>>)>,
}

/// A handle on the log.
#[derive(Clone, Default)]
pub struct Events(watch::Sender<Log>);

impl Events {
    /// Records the parameters of a device's `notifications/message`.
    pub fn record(&self, device: &str, params: &Value) {
        let level = Level::deserialize(&params["level"]).unwrap_or_default();
        self.push(
            device,
            Source::Device,
            level,
            params["logger"].as_str(),
            &params["data"],
        );
    }

    /// Records a change of a device's link.
    pub fn record_link(&self, device: &str, level: Level, text: &str) {
        self.push(device, Source::Bridge, level, Some("link"), &text.into());
    }

    fn push(&self, device: &str, source: Source, level: Level, topic: Option<&str>, data: &Value) {
        self.0.send_if_modified(|log| {
            log.last += 1;
            let (rate, kept) = log.devices.entry(device.to_owned()).or_default();
            if source == Source::Device && !rate.admits(Instant::now()) {
                return false;
            }
            if kept.len() == KEPT {
                kept.pop_front();
            }
            let text = data
                .as_str()
                .map_or_else(|| data.to_string(), str::to_owned);
            kept.push_back(Arc::new(Event {
                seq: log.last,
                time: timestamp(),
                device: device.to_owned(),
                source,
                level,
                topic: topic.map(|topic| clean(topic, MAX_NAME)),
                data: match text.len() > MAX_DATA {
                    true => clean(&text, MAX_DATA).into(),
                    false => clean_json(data.clone()),
                },
            }));
            true
        });
    }

    /// The number of the latest event.
    pub fn last(&self) -> u64 {
        self.0.borrow().last
    }

    /// Up to `limit` events later than `after`.
    pub fn read(&self, after: u64, limit: usize) -> Page {
        self.read_if(after, limit, |_| true)
    }

    /// The same, of those that `is_shown`. The others do not count as dropped.
    pub fn read_if(&self, after: u64, limit: usize, is_shown: impl Fn(&Event) -> bool) -> Page {
        let log = self.0.borrow();
        // A number from before the bridge was restarted must not hide what has happened since.
        let after = if after > log.last { 0 } else { after };
        let mut events: Vec<_> = (log.devices.values())
            .flat_map(|(_, kept)| kept.iter().rev().take_while(|event| event.seq > after))
            .cloned()
            .collect();
        events.sort_by_key(|event| event.seq);
        let unread = events.iter().filter(|event| is_shown(event)).nth(limit);
        let next = unread.map_or(log.last, |unread| unread.seq - 1);
        events.retain(|event| event.seq <= next);
        let dropped = next - after - events.len() as u64;
        events.retain(|event| is_shown(event));
        Page {
            dropped,
            events,
            next,
        }
    }

    /// As [`Self::read`], once there is an event to give.
    pub async fn wait(&self, after: u64, limit: usize) -> Page {
        self.wait_if(after, limit, |_| true).await
    }

    /// As [`Self::read_if`], once there is an event to give.
    pub async fn wait_if(
        &self,
        after: u64,
        limit: usize,
        is_shown: impl Fn(&Event) -> bool,
    ) -> Page {
        let mut changes = self.0.subscribe();
        loop {
            let page = self.read_if(after, limit, &is_shown);
            if !page.events.is_empty() || changes.changed().await.is_err() {
                return page;
            }
        }
    }
}

pub(crate) fn timestamp() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_flood_is_counted_and_evicts_nothing_of_another_device() {
        let events = Events::default();
        events.record("quiet", &json!({"data": "door opened"}));
        for count in 0..10_000 {
            events.record("loud", &json!({"data": count}));
            if count % 1000 == 0 {
                tokio::time::advance(std::time::Duration::from_secs(1)).await;
            }
        }
        let first = events.read(0, 100);
        assert_eq!(first.events[0].data, "door opened");
        let rest = events.read(first.next, usize::MAX);
        assert_eq!(first.events.len() + rest.events.len(), 1 + KEPT);
        assert_eq!(first.dropped + rest.dropped, 10_000 - KEPT as u64);
        assert_eq!(rest.next, 10_001);
    }
}
