//! The task that connects to a device, again and again.

use std::{pin::pin, sync::Arc, time::Duration};

use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Connected, Loss, Status};
use crate::{
    cache::{Cache, Record},
    catalog::Catalog,
    events::{Events, Level, timestamp},
    handshake,
    link::{Connector, Unreachable},
    meta::Meta,
    session::Session,
};

const MIN_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(15);
/// A link that lasted this long was sound, so the pauses start short again.
const SOUND: Duration = Duration::from_secs(5);
/// For all of `initialize` and the lists, however slowly the pages come.
const HANDSHAKE: Duration = Duration::from_secs(180);
/// For the device to confirm the last cancellations.
const WIND_DOWN: Duration = Duration::from_secs(1);

pub struct Supervisor {
    pub status: watch::Sender<Status>,
    /// Cuts a pause short.
    pub retry: Arc<Notify>,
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
        let catalog =
            (record.as_ref()).map(|r| Arc::new(Catalog::new(r.name.as_deref(), &r.lists)));
        Self {
            known: record.and_then(|record| record.hash).zip(catalog.clone()),
            status: watch::Sender::new(Status {
                catalog,
                ..Status::default()
            }),
            retry: Arc::default(),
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
        let (name, events) = (self.name.clone(), self.events.clone());
        let (session, driver) = Session::open(link, move |method: &str, params: Value| {
            if method == "notifications/message" {
                events.record(&name, &params);
            }
        });
        let mut driver = pin!(driver);
        let serve = async {
            let greeted = timeout(HANDSHAKE, self.greet(&session, meta)).await;
            let connected = greeted.unwrap_or(Err("its lists take too long to arrive".into()))?;
            *up_since = Some(Instant::now());
            self.publish(connected);
            std::future::pending().await
        };
        let why = tokio::select! {
            biased;
            why = &mut driver => why,
            Err::<(), String>(why) = serve => why,
            () = stop.cancelled() => {
                // Another vendor's device may not stop a tool just because the link is gone.
                session.wind_down();
                timeout(WIND_DOWN, driver).await.unwrap_or("it was closed".into())
            }
        };
        Unreachable::new(why)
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
            _ => {
                let record = Record {
                    name: name.clone(),
                    hash: hash.clone(),
                    lists: handshake::lists(session, &info).await?,
                };
                if let Some(cache) = &self.cache {
                    cache.store(&record);
                }
                Arc::new(Catalog::new(name.as_deref(), &record.lists))
            }
        };
        self.known = hash.clone().map(|hash| (hash, catalog.clone()));
        Ok(Connected {
            session: session.clone(),
            info: Arc::new(info),
            catalog,
        })
    }

    fn publish(&self, connected: Connected) {
        self.status.send_modify(|status| {
            if status.link.is_some() {
                self.events
                    .record_link(&self.name, Level::Info, "connected");
            }
            if let Some(level) = status.level {
                connected.set_level(level);
            }
            status.catalog = Some(connected.catalog.clone());
            status.link = Some(Ok(connected));
        });
    }
}
