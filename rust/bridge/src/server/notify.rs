//! What clients are told unasked: changed lists, and events.
// The 2026 revision deprecates logging, but it is how devices and older clients have events.
#![expect(deprecated)]

use std::future::pending;

use rmcp::{
    Peer, RoleServer,
    model::{
        LoggingLevel, LoggingMessageNotificationParam, PromptListChangedNotification,
        ResourceListChangedNotification, ServerNotification, ToolListChangedNotification,
    },
    service::RequestContext,
};
use serde_json::json;
use tokio::sync::watch;

use super::{Hub, directory::Source};
use crate::{
    access::{Grant, scope::Scoped},
    events::{Event, Level, Page},
};

const BATCH: usize = 32;

/// Calls `send` for each list that changes, from the first that a client can have been given.
pub async fn list_changes<F: Future>(
    hub: &Hub,
    grant: &Grant,
    send: impl Fn(ServerNotification) -> F,
) {
    let mut directories = hub.directories();
    let mut old = hub.settled().await;
    while directories.changed().await.is_ok() && grant.check().is_ok() {
        let new = directories.borrow_and_update().clone();
        if new.tools.offered(grant).ne(old.tools.offered(grant))
            || new.own_tools(grant) != old.own_tools(grant)
        {
            send(ToolListChangedNotification::default().into()).await;
        }
        if differ(grant, &new.offered_resources, &old.offered_resources)
            || differ(grant, &new.offered_templates, &old.offered_templates)
        {
            send(ResourceListChangedNotification::default().into()).await;
        }
        if new.prompts.offered(grant).ne(old.prompts.offered(grant)) {
            send(PromptListChangedNotification::default().into()).await;
        }
        old = new;
    }
}

fn differ<T: Scoped + PartialEq>(grant: &Grant, new: &[T], old: &[T]) -> bool {
    grant.among(new).ne(grant.among(old))
}

/// Sends a client of the 2025 era every event after `after` that is at its `level` or above. A
/// client that reads slowly misses some, and holds up nobody.
pub async fn events(
    hub: &Hub,
    grant: &Grant,
    peer: &Peer<RoleServer>,
    mut after: u64,
    level: watch::Receiver<Level>,
) {
    loop {
        let page = hub.events.wait(after, BATCH).await;
        after = page.next;
        for event in page.events {
            if event.level >= *level.borrow() {
                log(hub, grant, peer, &event).await;
            }
        }
    }
}

async fn log(hub: &Hub, grant: &Grant, peer: &Peer<RoleServer>, event: &Event) {
    if !grant.shows(event) {
        return;
    }
    let level = serde_json::from_value(json!(event.level)).expect("the levels are MCP's");
    let mut params = LoggingMessageNotificationParam::new(level, event.data.clone());
    params.logger = match (hub.devices.len(), &event.topic) {
        (1, topic) => topic.clone(),
        (_, Some(topic)) => Some(format!("{}/{topic}", event.device)),
        (_, None) => Some(event.device.clone()),
    };
    let _ = peer.notify_logging_message(params).await;
}

/// Has every device send events at `level`, which it returns as ours.
pub fn want_events(hub: &Hub, level: LoggingLevel) -> Level {
    let level = serde_json::from_value(json!(level)).unwrap_or_default();
    hub.devices
        .iter()
        .for_each(|device| device.want_events(level));
    level
}

/// A client of the 2026 era gets events only during a request that asked for them.
pub struct RequestLogs<'a> {
    hub: &'a Hub,
    grant: &'a Grant,
    peer: &'a Peer<RoleServer>,
    /// The device that serves the request, and the level asked for.
    wanted: Option<(String, Level)>,
    after: u64,
}

impl<'a> RequestLogs<'a> {
    pub fn new(
        hub: &'a Hub,
        grant: &'a Grant,
        context: &'a RequestContext<RoleServer>,
        source: &Source,
    ) -> Self {
        let level = context.meta.log_level();
        Self {
            wanted: level.map(|level| (source.address.to_string(), want_events(hub, level))),
            after: hub.events.last(),
            peer: &context.peer,
            hub,
            grant,
        }
    }

    pub async fn next(&self) -> Page {
        match self.wanted {
            Some(_) => self.hub.events.wait(self.after, BATCH).await,
            None => pending().await,
        }
    }

    pub async fn send(&mut self, page: Page) {
        self.after = page.next;
        let Some((device, level)) = &self.wanted else {
            return;
        };
        for event in page
            .events
            .iter()
            .filter(|e| e.device == *device && e.level >= *level)
        {
            log(self.hub, self.grant, self.peer, event).await;
        }
    }

    /// Sends the events that came just before the reply.
    pub async fn flush(mut self) {
        if self.wanted.is_some() {
            self.send(self.hub.events.read(self.after, usize::MAX))
                .await;
        }
    }
}
