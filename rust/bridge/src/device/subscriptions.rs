//! The resources of one device that anybody follows. The device sees one subscriber.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures::future::join_all;
use serde_json::json;
use tokio::sync::watch;

use super::{BEHIND_A_CALL, Connected};
use crate::{
    catalog::MAX_KEY,
    session::{Failure, Request, Session},
};

const MAX_URIS: usize = 256;

#[derive(Default)]
struct Table {
    /// The latest link, which may have been lost.
    session: Option<Session>,
    /// A `watch` merges the updates that a follower has not yet taken.
    followed: HashMap<String, (usize, watch::Sender<()>)>,
}

#[derive(Clone, Default)]
pub struct Subscriptions(Arc<Mutex<Table>>);

/// An interest in one resource, on this link and on later ones, until it is dropped.
pub struct Subscription {
    all: Subscriptions,
    uri: String,
    updates: watch::Receiver<()>,
}

fn request(method: &'static str, uri: &str, timeout: Duration) -> Request {
    Request::new(method, json!({"uri": uri}), timeout)
}

impl Subscriptions {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, uri: &str) -> Result<Subscription, Failure> {
        let followed = &mut self.table().followed;
        if uri.len() > MAX_KEY || (followed.len() >= MAX_URIS && !followed.contains_key(uri)) {
            return Err(Failure::NotSent(format!(
                "at most {MAX_URIS} URIs of up to {MAX_KEY} bytes can be followed on a device"
            )));
        }
        let (followers, updates) = followed.entry(uri.to_owned()).or_default();
        *followers += 1;
        Ok(Subscription {
            all: self.clone(),
            uri: uri.to_owned(),
            updates: updates.subscribe(),
        })
    }

    /// The device says that `uri` has changed.
    pub fn update(&self, uri: &str) {
        if let Some((_, updates)) = self.table().followed.get(uri) {
            updates.send_replace(());
        }
    }

    /// Subscribes on `link` to all that is followed, and gives the URIs that it refuses. Each of
    /// the others counts as updated, since a change may have been missed.
    pub fn renew(&self, link: &Connected) -> impl Future<Output = Vec<(String, Failure)>> + use<> {
        let mut table = self.table();
        table.session = link.info.has_subscriptions().then(|| link.session.clone());
        let renew = |uri: &String| {
            let subscribe = request("resources/subscribe", uri, BEHIND_A_CALL);
            let call = (table.session.as_ref()).map(|session| session.start(subscribe));
            let (all, uri) = (self.clone(), uri.clone());
            async move {
                let outcome = match call {
                    Some(call) => call.finish().await,
                    None => Err(unsupported()),
                };
                let outcome = outcome.map(|_| all.update(&uri));
                outcome.err().map(|failure| (uri, failure))
            }
        };
        let renewals = join_all(table.followed.keys().map(renew).collect::<Vec<_>>());
        async { renewals.await.into_iter().flatten().collect() }
    }
}

fn unsupported() -> Failure {
    Failure::NotSent("the device has no subscriptions".into())
}

impl Subscription {
    /// Asks the device, which decides whether the resource exists and may be followed.
    pub async fn confirm(&self, link: &Connected, timeout: Duration) -> Result<(), Failure> {
        if !link.info.has_subscriptions() {
            return Err(unsupported());
        }
        let subscribe = request("resources/subscribe", &self.uri, timeout);
        link.session.start(subscribe).finish().await.map(drop)
    }

    /// Waits until the resource has changed since this last returned.
    pub async fn updated(&mut self) {
        let changed = self.updates.changed().await;
        changed.expect("the table keeps the sender while we follow");
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let Table { session, followed } = &mut *self.all.table();
        let Some((followers, _)) = followed.get_mut(&self.uri) else {
            return;
        };
        *followers -= 1;
        if *followers == 0 {
            followed.remove(&self.uri);
            if let Some(session) = session {
                session.start_unheeded(request("resources/unsubscribe", &self.uri, BEHIND_A_CALL));
            }
        }
    }
}
