//! Calls that wait for a client of the 2026 era to come back with its answers.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use rmcp::ErrorData;
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use crate::{conversation::Conversation, session::Failure};

const MAX_PARKED: usize = 256;

/// A conversation, and the device that it is with.
pub struct Talk {
    pub device: usize,
    pub conversation: Conversation,
}

struct Entry {
    talk: Talk,
    /// The client's request, which it must repeat.
    request: Value,
    _expiry: AbortOnDropHandle<()>,
}

/// By `requestState`. A state is random, and says nothing: the device's own never leaves us.
#[derive(Default)]
pub struct Parked(Arc<Mutex<HashMap<String, Entry>>>);

impl Parked {
    fn entries(&self) -> MutexGuard<'_, HashMap<String, Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps `talk` for `patience`, and gives the state that resumes it.
    pub fn park(&self, talk: Talk, request: Value, patience: Duration) -> Result<String, Failure> {
        let mut entries = self.entries();
        if entries.len() >= MAX_PARKED {
            return Err(Failure::Unfinished(format!(
                "{MAX_PARKED} other calls are waiting for answers"
            )));
        }
        let state = Uuid::new_v4().simple().to_string();
        let (all, expired) = (Arc::downgrade(&self.0), state.clone());
        let expiry = tokio::spawn(async move {
            tokio::time::sleep(patience).await;
            all.upgrade()
                .map(|all| Self(all).entries().remove(&expired));
        });
        let entry = Entry {
            talk,
            request,
            _expiry: AbortOnDropHandle::new(expiry),
        };
        entries.insert(state.clone(), entry);
        Ok(state)
    }

    /// Gives the call up, once. A request that is not the one that was parked leaves it there.
    pub fn take(&self, state: &str, request: &Value) -> Result<Talk, ErrorData> {
        let mut entries = self.entries();
        let fits = entries.get(state).is_some_and(|e| e.request == *request);
        let entry = fits.then(|| entries.remove(state)).flatten();
        entry.map(|entry| entry.talk).ok_or_else(|| {
            let why = "the requestState is unknown, used, expired or another request's; the call \
                that asked may have run, so check the device's state before starting it again";
            ErrorData::invalid_params(why, None)
        })
    }
}
