//! What one client may do, and for how long.

use std::{
    future::pending,
    sync::Arc,
    time::{Duration, SystemTime},
};

use tokio::time::{Instant, sleep};
use wildmatch::WildMatch;

use super::{
    Claims, Refusal,
    scope::{self, EVERYTHING, Scoped},
};
use crate::{catalog::Catalog, events::Event, text::clean};

/// Timers stand still while the computer sleeps, and do not follow a clock that is set.
const LOOK_AT_CLOCK: Duration = Duration::from_secs(1);

/// The rights of a token's holder. The default is for a bridge with no key, and limits nothing.
#[derive(Clone, Default)]
pub struct Grant(Option<Arc<Limits>>);

struct Limits {
    claims: Claims,
    patterns: Vec<WildMatch>,
    /// The expiry by the clock that cannot be set back.
    deadline: Instant,
}

fn until(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::now()).unwrap_or_default()
}

impl From<Claims> for Grant {
    fn from(claims: Claims) -> Self {
        Self(Some(Arc::new(Limits {
            patterns: claims.scopes.iter().map(|s| WildMatch::new(s)).collect(),
            deadline: Instant::now() + until(claims.expires),
            claims,
        })))
    }
}

impl Grant {
    /// Its token's id.
    pub fn id(&self) -> Option<&str> {
        Some(&self.0.as_ref()?.claims.id)
    }

    /// The time that it has left.
    pub fn remaining(&self) -> Duration {
        self.0.as_ref().map_or(Duration::MAX, |limits| {
            until(limits.claims.expires).min(limits.deadline.duration_since(Instant::now()))
        })
    }

    /// Fails once it has expired.
    pub fn check(&self) -> Result<(), Refusal> {
        match &self.0 {
            Some(limits) if self.remaining().is_zero() => {
                Err(Refusal::Expired(limits.claims.expires))
            }
            _ => Ok(()),
        }
    }

    /// Waits until it has expired.
    pub async fn expired(&self) -> Refusal {
        while self.0.is_some() {
            match self.check() {
                Ok(()) => sleep(self.remaining().min(LOOK_AT_CLOCK)).await,
                Err(refusal) => return refusal,
            }
        }
        pending().await
    }

    /// Whether it covers `scope`, and has not expired.
    pub fn allows(&self, scope: &str) -> bool {
        self.0.as_ref().is_none_or(|limits| {
            limits.patterns.iter().any(|pattern| pattern.matches(scope)) && self.check().is_ok()
        })
    }

    /// As [`Self::allows`], with the reason if it does not. `name` is what needs the scope.
    pub fn require(&self, scope: &str, name: &str) -> Result<(), String> {
        if self.allows(scope) {
            return Ok(());
        }
        self.check().map_err(|refusal| refusal.to_string())?;
        let (name, scope) = (clean(name, 256), clean(scope, 256));
        Err(match scope.as_str() {
            EVERYTHING => format!(
                "the device lists no scope for {name}, so only a token with the scope '*' may use it"
            ),
            _ => format!("{name} needs the scope '{scope}', which the token lacks"),
        })
    }

    /// The same for the resource or template that `catalog`'s device calls `uri`.
    pub fn require_uri(&self, catalog: &Catalog, uri: &str, name: &str) -> Result<(), String> {
        if self.0.is_none() {
            return Ok(());
        }
        (scope::of_uri(catalog, uri).into_iter()).try_for_each(|scope| self.require(scope, name))
    }

    /// The same for the prompt that `catalog`'s device calls `key`.
    pub fn require_prompt(&self, catalog: &Catalog, key: &str, name: &str) -> Result<(), String> {
        if self.0.is_none() {
            return Ok(());
        }
        let listed = catalog.prompts.iter().find(|entry| entry.key == key);
        self.require(listed.map_or(EVERYTHING, |entry| entry.item.scope()), name)
    }

    /// Those of `definitions` that it allows.
    pub fn among<'a, T: Scoped>(&self, definitions: &'a [T]) -> impl Iterator<Item = &'a T> {
        definitions.iter().filter(|item| self.covers(*item))
    }

    /// Whether its holder may see and use `definition`.
    pub fn covers(&self, definition: &impl Scoped) -> bool {
        self.0.is_none() || self.allows(definition.scope())
    }

    /// Whether its holder may hear of `event`.
    pub fn shows(&self, event: &Event) -> bool {
        self.0.is_none()
            || scope::of_event(event).map_or(self.check().is_ok(), |scope| self.allows(&scope))
    }
}
