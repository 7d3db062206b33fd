//! A device that comes and goes.

mod subscriptions;
mod supervisor;

use std::{path::Path, sync::Arc, time::Duration};

use serde_json::json;
use tokio::{
    sync::{Mutex, Notify, watch},
    task::JoinHandle,
    time::{Instant, timeout_at},
};
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::subscriptions::Subscription;
use self::{subscriptions::Subscriptions, supervisor::Supervisor};
use crate::{
    address::Address,
    cache::Cache,
    catalog::Catalog,
    events::{Events, Level},
    handshake::Info,
    link::{Connector, Unreachable},
    session::{Failure, Request, Session},
};

/// How long after its start a device that is still connecting is waited for.
pub const FIRST_WAIT: Duration = Duration::from_secs(4);
/// How long it is waited for after that: enough for one that has just come back on a quick link.
pub const BRIEF_WAIT: Duration = Duration::from_millis(500);
/// How long a request waits for lists that the device has said are out of date.
const RELIST_WAIT: Duration = Duration::from_secs(30);
/// On a device that takes one message at a time, a request of ours may wait behind a long call.
const BEHIND_A_CALL: Duration = Duration::from_secs(120);

/// A link that is up, and what the device said on it.
#[derive(Clone)]
pub struct Connected {
    /// For requests.
    pub session: Session,
    /// From `initialize`.
    pub info: Arc<Info>,
    /// What the firmware at the other end of `session` offers.
    pub catalog: Arc<Catalog>,
    /// The ATT MTU when the link began, on Bluetooth.
    pub mtu: Option<u16>,
}

impl Connected {
    fn set_level(&self, level: Level) {
        if self.info.has("logging") {
            let request = Request::new("logging/setLevel", json!({"level": level}), BEHIND_A_CALL);
            self.session.start_unheeded(request);
        }
    }
}

/// When and why a link was lost.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Loss {
    /// In RFC 3339.
    pub time: String,
    /// The cause.
    pub reason: String,
}

/// What is known of a device now.
#[derive(Clone, Default)]
pub struct Status {
    /// The link or the reason for having none; `None` until the first attempt has ended.
    pub link: Option<Result<Connected, Unreachable>>,
    /// The latest catalogue, from the device or the cache.
    pub catalog: Option<Arc<Catalog>>,
    /// The latest loss of a link that was up.
    pub last_loss: Option<Loss>,
    /// The mildest level of event that has been asked for.
    level: Option<Level>,
    /// How many of the device's `list_changed` notices `catalog` has caught up with.
    listed: u64,
}

/// Keeps a link to one device, until it is closed or dropped.
pub struct Device {
    address: Address,
    status: watch::Sender<Status>,
    retry: Arc<Notify>,
    announced: watch::Receiver<u64>,
    subscriptions: Subscriptions,
    started: Instant,
    /// Is fair, so that requests which wait for a link keep their order.
    turn: Mutex<()>,
    stop: CancellationToken,
    supervisor: Mutex<Option<JoinHandle<()>>>,
    _stop_on_drop: DropGuard,
}

impl Device {
    /// Starts connecting. Its catalogue is kept in the folder `cache`, if there is one.
    pub fn start(
        address: Address,
        connector: Box<dyn Connector>,
        cache: Option<&Path>,
        events: Events,
    ) -> Self {
        let cache = cache.map(|folder| Cache::new(folder, &address));
        let supervisor = Supervisor::new(address.to_string(), connector, cache, events);
        let stop = CancellationToken::new();
        Self {
            address,
            status: supervisor.status.clone(),
            retry: supervisor.retry.clone(),
            announced: supervisor.announced.subscribe(),
            subscriptions: supervisor.subscriptions.clone(),
            started: Instant::now(),
            turn: Mutex::new(()),
            supervisor: Mutex::new(Some(tokio::spawn(supervisor.run(stop.clone())))),
            _stop_on_drop: stop.clone().drop_guard(),
            stop,
        }
    }

    /// Where it is.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Its state now, and as it changes.
    pub fn status(&self) -> watch::Receiver<Status> {
        self.status.subscribe()
    }

    /// How the first attempt to connect ended, or the latest.
    pub async fn attempted(&self) -> Result<Connected, Unreachable> {
        let mut status = self.status();
        let status = status.wait_for(|status| status.link.is_some()).await;
        let link = status.ok().and_then(|status| status.link.clone());
        link.expect("we hold the sender")
    }

    /// The link for a request, with a catalogue that has every change announced so far. If there
    /// is no link, one is tried for at once and waited for briefly.
    pub async fn connected(&self) -> Result<Connected, Failure> {
        let now = Instant::now();
        let _turn = self.turn.lock().await;
        let mut status = self.status();
        let is_up = status.borrow().link.as_ref().map(Result::is_ok);
        if is_up != Some(true) {
            let mut deadline = now + BRIEF_WAIT;
            match is_up {
                Some(_) => self.retry.notify_one(),
                None => deadline = deadline.max(self.started + FIRST_WAIT),
            }
            let _ = timeout_at(deadline, status.changed()).await;
        }
        if timeout_at(now + RELIST_WAIT, self.relisted())
            .await
            .is_err()
        {
            let why = "the device's lists have changed, and are still being fetched";
            return Err(Failure::NotSent(why.into()));
        }
        self.link_now().map_err(Failure::NotSent)
    }

    /// Waits until the catalogue has every change announced so far, or the link is lost. Later
    /// changes are not waited for, so a device that never stops changing can still be called.
    pub async fn relisted(&self) {
        let announced = *self.announced.borrow();
        let is_behind = |s: &Status| s.listed < announced && matches!(s.link, Some(Ok(_)));
        if is_behind(&self.status.borrow()) {
            let _ = self.status().wait_for(|status| !is_behind(status)).await;
        }
    }

    /// Follows the resource with the device's own `uri`. On a link that is already up, that takes
    /// [`Subscription::confirm`].
    pub fn follow(&self, uri: &str) -> Result<Subscription, Failure> {
        self.subscriptions.add(uri)
    }

    fn link_now(&self) -> Result<Connected, String> {
        let link = self.status.borrow().link.clone();
        link.unwrap_or_else(|| Err(Unreachable::new("still connecting")))
            .map_err(|why| format!("{} is not connected ({why})", self.address))
    }

    /// Has a device that is away tried for at once, and says why it is away.
    pub fn hurry(&self) -> Option<String> {
        self.link_now().err().inspect(|_| self.retry.notify_one())
    }

    /// Has the device send events of `level` too, on this link and on later ones. Several clients
    /// share the link, so the level never rises again, nor past the default.
    pub fn want_events(&self, level: Level) {
        let level = level.min(Level::Info);
        self.status.send_if_modified(|status| {
            if status.level.is_none_or(|current| level < current) {
                status.level = Some(level);
                if let Some(Ok(connected)) = &status.link {
                    connected.set_level(level);
                }
            }
            false
        });
    }

    /// Cancels its calls and disconnects.
    pub async fn close(&self) {
        self.stop.cancel();
        if let Some(supervisor) = self.supervisor.lock().await.take() {
            let _ = supervisor.await;
        }
    }
}
