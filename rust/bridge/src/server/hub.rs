//! What all clients share: the devices, their events, and the directory over them.

use std::{
    pin::pin,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use futures::future::{join_all, select_all};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, timeout, timeout_at},
};
use tokio_util::task::AbortOnDropHandle;

use super::{directory::Directory, parked::Parked, policy::Policy, report::Reporter};
use crate::{
    capture::Capture,
    device::{BRIEF_WAIT, Device, FIRST_WAIT, Status},
    events::Events,
};

/// The devices behind one server.
pub struct Hub {
    pub(super) devices: Vec<Device>,
    pub(super) events: Events,
    pub(super) timeout: Duration,
    pub(super) parked: Parked,
    /// Takes the requests that are refused.
    pub(super) capture: Capture,
    statuses: Vec<watch::Receiver<Status>>,
    pub(super) policy: Policy,
    directory: watch::Sender<Arc<Directory>>,
    /// Wakes its waiters in the order in which they came, as a `watch` does not.
    changed: Notify,
    started: Instant,
    follower: OnceLock<AbortOnDropHandle<()>>,
}

impl Hub {
    /// `events` is where `devices` record theirs. A call that gets neither a reply nor progress
    /// for `timeout` is cancelled.
    pub fn start(
        devices: Vec<Device>,
        events: Events,
        policy: Policy,
        timeout: Duration,
        capture: Capture,
    ) -> Arc<Self> {
        let statuses: Vec<_> = devices.iter().map(Device::status).collect();
        let hub = Arc::new(Self {
            follower: OnceLock::new(),
            directory: watch::Sender::new(Arc::new(Directory::new(Vec::new(), &policy))),
            statuses: statuses.clone(),
            changed: Notify::new(),
            parked: Parked::default(),
            started: Instant::now(),
            devices,
            events,
            timeout,
            policy,
            capture,
        });
        let follower = tokio::spawn(follow(Arc::downgrade(&hub), statuses));
        let _ = hub.follower.set(AbortOnDropHandle::new(follower));
        hub
    }

    /// Cancels all calls and disconnects.
    pub async fn close(&self) {
        self.follower.get().inspect(|follower| follower.abort());
        join_all(self.devices.iter().map(Device::close)).await;
    }

    pub(super) fn status(&self, device: usize) -> watch::Ref<'_, Status> {
        self.statuses[device].borrow()
    }

    /// The directory of the catalogues as they are now.
    pub(super) fn directory(&self) -> Arc<Directory> {
        self.directory.send_if_modified(|directory| {
            let is_current = |device: usize| {
                let listed = directory.sources.get(device).map(|source| &source.catalog);
                listed.map(|catalog| catalog.as_ref().map(Arc::as_ptr))
                    == Some(self.status(device).catalog.as_ref().map(Arc::as_ptr))
            };
            let stale = !(0..self.devices.len()).all(is_current);
            if stale {
                let catalogs = (self.devices.iter().enumerate()).map(|(i, device)| {
                    (device.address().original(), self.status(i).catalog.clone())
                });
                *directory = Arc::new(Directory::new(catalogs.collect(), &self.policy));
            }
            stale
        });
        self.directory.borrow().clone()
    }

    pub(super) fn directories(&self) -> watch::Receiver<Arc<Directory>> {
        self.directory.subscribe()
    }

    /// The directory, once the devices that are making their first attempt have had their time.
    pub(super) async fn settled(&self) -> Arc<Directory> {
        self.settled_or(|_| false).await
    }

    /// As [`Self::settled`], and with the changes that devices have announced; or as soon as it is
    /// `enough`.
    pub(super) async fn current_or(&self, enough: impl Fn(&Directory) -> bool) -> Arc<Directory> {
        if !enough(&self.directory()) {
            let relisted = join_all(self.devices.iter().map(Device::relisted));
            let _ = timeout(FIRST_WAIT, relisted).await;
        }
        self.settled_or(enough).await
    }

    async fn settled_or(&self, enough: impl Fn(&Directory) -> bool) -> Arc<Directory> {
        loop {
            let changed = pin!(self.changed.notified());
            let directory = self.directory();
            let wait = (self.statuses.iter().map(watch::Receiver::borrow))
                .filter(|status| status.link.is_none())
                .map(|status| status.catalog.as_ref().map_or(FIRST_WAIT, |_| BRIEF_WAIT))
                .max();
            match wait.map(|wait| self.started + wait) {
                Some(deadline) if Instant::now() < deadline && !enough(&directory) => {
                    let _ = timeout_at(deadline, changed).await;
                }
                _ => return directory,
            }
        }
    }
}

/// Passes each change of a device on, for as long as the hub lives.
async fn follow(hub: Weak<Hub>, mut statuses: Vec<watch::Receiver<Status>>) {
    let mut reporter = Reporter::default();
    while let Some(hub) = hub.upgrade().filter(|hub| !hub.devices.is_empty()) {
        reporter.report(&hub);
        hub.changed.notify_waiters();
        drop(hub);
        let changes = statuses.iter_mut().map(|status| Box::pin(status.changed()));
        if select_all(changes).await.0.is_err() {
            return;
        }
    }
}
