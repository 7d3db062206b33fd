//! The task that connects to a device, again and again.

use std::{pin::pin, sync::Arc, time::Duration};

use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{Connected, Loss, Status, Subscriptions};
use crate::{
    cache::{Cache, Record},
    catalog::Catalog,
    events::{Events, Level, timestamp},
    handshake::{self, Info},
    link::{Connector, Unreachable},
    meta::Meta,
    session::{Failure, Session},
    text::{MAX_DESCRIPTION, clean},
};

const MIN_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(15);
/// A link that lasted this long was sound, so the pauses start short again.
const SOUND: Duration = Duration::from_secs(5);
/// For all of `initialize` and the lists, however slowly the pages come.
const HANDSHAKE: Duration = Duration::from_secs(180);
/// Changes of the lists that come closer than this are fetched together.
const RELIST_PAUSE: Duration = Duration::from_millis(100);
/// For the device to confirm the last cancellations.
const WIND_DOWN: Duration = Duration::from_secs(1);

pub struct Supervisor {
    pub status: watch::Sender<Status>,
    /// Cuts a pause short.
    pub retry: Arc<Notify>,
    /// Counts the device's `list_changed` notices, over all links.
    pub announced: watch::Sender<u64>,
    pub subscriptions: Subscriptions,
    name: String,
    connector: Box<dyn Connector>,
    cache: Option<Cache>,
    /// The latest catalogue, if it has a hash to recognise it by.
    known: Option<(String, Arc<Catalog>)>,
    events: Events,
}

impl Supervisor {
    pub fn new(
        name: String,
        connector: Box<dyn Connector>,
        cache: Option<Cache>,
        events: Events,
    ) -> Self {
        let record = cache.as_ref().and_then(Cache::load);
        let hash = record.as_ref().and_then(|record| record.hash.clone());
        let catalog = record.map(|r| Arc::new(Catalog::new(r.name.as_deref(), r.lists)));
        Self {
            known: (hash.zip(catalog.clone())).filter(|_| !connector.is_captured()),
            status: watch::Sender::new(Status {
                catalog,
                ..Status::default()
            }),
            retry: Arc::default(),
            announced: watch::Sender::default(),
            subscriptions: Subscriptions::default(),
            name,
            connector,
            cache,
            events,
        }
    }

    pub async fn run(mut self, stop: CancellationToken) {
        let mut pause = MIN_PAUSE;
        while !stop.is_cancelled() {
            let mut up_since = None;
            let why = self.attempt(&stop, &mut up_since).await;
            if up_since.is_some() && !stop.is_cancelled() {
                self.events
                    .record_link(&self.name, Level::Warning, &why.cause);
            }
            self.status.send_modify(|status| {
                if up_since.is_some() {
                    let (time, reason) = (timestamp(), why.cause.clone());
                    status.last_loss = Some(Loss { time, reason });
                }
                status.link = Some(Err(why));
            });
            self.connector.disconnect().await;

            if up_since.is_some_and(|since: Instant| since.elapsed() >= SOUND) {
                pause = MIN_PAUSE;
            }
            // The jitter keeps devices that were lost together from being tried together.
            let rest = (pause - MIN_PAUSE).mul_f32(0.75 + fastrand::f32() / 4.0);
            stop.run_until_cancelled(async {
                sleep(MIN_PAUSE).await;
                let _ = timeout(rest, self.retry.notified()).await;
            })
            .await;
            pause = (pause * 2).min(MAX_PAUSE);
        }
    }

    /// Connects, and serves the link until it ends. Returns why it did.
    async fn attempt(
        &mut self,
        stop: &CancellationToken,
        up_since: &mut Option<Instant>,
    ) -> Unreachable {
        let link = match stop.run_until_cancelled(self.connector.connect()).await {
            Some(Ok(link)) => link,
            Some(Err(why)) => return why,
            None => return Unreachable::new("it was closed"),
        };
        let meta = link.meta.clone();
        let (session, driver) = Session::open(link, self.listener());
        let mut driver = pin!(driver);
        let serve = self.serve(&session, meta, up_since);
        let why = tokio::select! {
            biased;
            why = &mut driver => why,
            Err(why) = serve => why,
            () = stop.cancelled() => {
                // Another vendor's device may not stop a tool just because the link is gone.
                session.wind_down();
                timeout(WIND_DOWN, driver).await.unwrap_or("it was closed".into())
            }
        };
        Unreachable::new(why)
    }

    /// Takes a link's notifications.
    fn listener(&self) -> impl FnMut(&str, Value) + use<> {
        let (name, events) = (self.name.clone(), self.events.clone());
        let (announced, subscriptions) = (self.announced.clone(), self.subscriptions.clone());
        move |method, params| match method.strip_prefix("notifications/") {
            Some("message") => events.record(&name, &params),
            Some("resources/updated") => {
                subscriptions.update(params["uri"].as_str().unwrap_or_default());
            }
            Some("tools/list_changed" | "resources/list_changed" | "prompts/list_changed") => {
                announced.send_modify(|count| *count += 1);
            }
            _ => {}
        }
    }

    /// Greets the device, and then keeps its catalogue current.
    async fn serve(
        &mut self,
        session: &Session,
        meta: Option<Meta>,
        up_since: &mut Option<Instant>,
    ) -> Result<!, String> {
        let mut announced = self.announced.subscribe();
        let listed = *announced.borrow();
        let greeted = timeout(HANDSHAKE, self.greet(session, meta)).await;
        let mut link = greeted.unwrap_or(Err("its lists take too long to arrive".into()))?;
        *up_since = Some(Instant::now());
        self.publish(&link, listed);
        let mut _renewal = self.renew(&link);
        loop {
            announced.changed().await.expect("we hold the sender");
            let listed = *announced.borrow_and_update();
            // The hash from `initialize` no longer names these lists, and only a new link has one.
            self.known = None;
            let catalog = self.fetch(session, &link.info, None).await?;
            let old = std::mem::replace(&mut link.catalog, catalog);
            self.publish(&link, listed);
            if old.resources != link.catalog.resources || old.templates != link.catalog.templates {
                _renewal = self.renew(&link);
            }
            sleep(RELIST_PAUSE).await;
        }
    }

    async fn greet(&mut self, session: &Session, meta: Option<Meta>) -> Result<Connected, String> {
        let info = handshake::initialize(session, meta).await?;
        let Meta {
            name,
            catalog: hash,
            ..
        } = &info.meta;
        let catalog = match &self.known {
            Some((known, catalog)) if Some(known) == hash.as_ref() && catalog.name == *name => {
                catalog.clone()
            }
            _ => self.fetch(session, &info, hash.clone()).await?,
        };
        Ok(Connected {
            mtu: self.connector.mtu(),
            session: session.clone(),
            info: Arc::new(info),
            catalog,
        })
    }

    /// Fetches the lists and remembers them, under `hash` unless they change meanwhile.
    async fn fetch(
        &mut self,
        session: &Session,
        info: &Info,
        hash: Option<String>,
    ) -> Result<Arc<Catalog>, String> {
        let before = *self.announced.borrow();
        let lists = handshake::lists(session, info).await?;
        let record = Record {
            name: info.meta.name.clone(),
            hash: hash.filter(|_| *self.announced.borrow() == before),
            lists,
        };
        if let Some(cache) = &self.cache {
            cache.store(&record);
        }
        let catalog = Arc::new(Catalog::new(record.name.as_deref(), record.lists));
        self.known = record.hash.map(|hash| (hash, catalog.clone()));
        Ok(catalog)
    }

    fn publish(&self, link: &Connected, listed: u64) {
        self.status.send_modify(|status| {
            if matches!(status.link, Some(Err(_))) {
                self.events
                    .record_link(&self.name, Level::Info, "connected");
            }
            if let (Some(level), None | Some(Err(_))) = (status.level, &status.link) {
                link.set_level(level);
            }
            status.catalog = Some(link.catalog.clone());
            status.link = Some(Ok(link.clone()));
            status.listed = listed;
        });
    }

    /// Subscribes again. MCP cannot tell a client that this has failed, so an event does.
    fn renew(&self, link: &Connected) -> AbortOnDropHandle<()> {
        let refusals = self.subscriptions.renew(link);
        let (name, events) = (self.name.clone(), self.events.clone());
        AbortOnDropHandle::new(tokio::spawn(async move {
            for (uri, failure) in refusals.await {
                if !matches!(failure, Failure::Unanswered(_)) {
                    let text = clean(&format!("cannot follow {uri}: {failure}"), MAX_DESCRIPTION);
                    events.record_link(&name, Level::Warning, &text);
                }
            }
        }))
    }
}
