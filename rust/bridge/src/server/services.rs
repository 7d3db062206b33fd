//! An MCP service for each token, so that no session or stream passes from one to another.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{Client, Hub, http::MAX_SESSIONS, sessions::Sessions};
use crate::access::{Claims, Grant};

/// After a token has expired, for its open requests to be told why they end.
const LAST_WORDS: Duration = Duration::from_secs(2);

type Service = Arc<StreamableHttpService<Client, Sessions>>;

pub struct Services {
    hub: Arc<Hub>,
    config: StreamableHttpServerConfig,
    seats: Arc<Semaphore>,
    /// By the token's id, from its first request until it expires.
    running: Mutex<HashMap<Option<String>, Service>>,
}

impl Services {
    pub fn new(hub: Arc<Hub>, config: StreamableHttpServerConfig) -> Self {
        Self {
            hub,
            config,
            seats: Arc::new(Semaphore::new(MAX_SESSIONS)),
            running: Mutex::default(),
        }
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Option<String>, Service>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For the bearer of a token with `claims`, or for anyone who needs none.
    pub fn get(self: &Arc<Self>, claims: Option<Claims>) -> Service {
        let id = claims.as_ref().map(|claims| claims.id.clone());
        let start = || self.start(claims.map_or_default(Grant::from));
        self.running().entry(id).or_insert_with(start).clone()
    }

    fn start(self: &Arc<Self>, grant: Grant) -> Service {
        let end = CancellationToken::new();
        let config = self.config.clone().with_cancellation_token(end.clone());
        if let Some(id) = grant.id().map(str::to_owned) {
            let (services, grant) = (Arc::downgrade(self), grant.clone());
            tokio::spawn(async move {
                grant.expired().await;
                tokio::time::sleep(LAST_WORDS).await;
                end.cancel();
                (services.upgrade()).map(|services| services.running().remove(&Some(id)));
            });
        }
        let (hub, seats) = (self.hub.clone(), self.seats.clone());
        let client = move || Ok(Client::seated(hub.clone(), seats.clone()).within(grant.clone()));
        Arc::new(StreamableHttpService::new(client, Arc::default(), config))
    }
}
