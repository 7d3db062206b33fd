//! The two eras of MCP on one link. A request that names its revision in `_meta` is of the 2026
//! one, which is stateless; any other is of the revisions that begin with `initialize`.

use super::Session;
use super::dispatch::{Refusal, choice};
use super::pending::slots;
use crate::ask::Abilities;
use crate::device::Device;
use crate::envelope::{Envelope, Member};
use crate::event::{LEVELS, Level};
use crate::json::string::Text;
use crate::message::failure;
use crate::meta::{REVISIONS, STATELESS_REVISION};

/// What one request says of its client.
#[derive(Clone, Copy)]
pub struct Caller {
    stateless: bool,
    /// The least level of event that it wants while it lasts.
    level: Level,
}

impl Default for Caller {
    fn default() -> Self {
        Self {
            stateless: false,
            level: Level::NONE,
        }
    }
}

impl Caller {
    pub fn is_stateless(self) -> bool {
        cfg!(feature = "stateless") && self.stateless
    }
}

/// What the link's requests so far say of its host.
#[derive(Clone, Copy, Default)]
pub struct Host {
    initialized: bool,
    has_been_stateless: bool,
    /// From `logging/setLevel`.
    level: Level,
    /// From `initialize`.
    abilities: Abilities,
}

impl Host {
    /// Whether it gets only what it asks for: no other event, and no reply after a cancellation.
    pub fn is_stateless(self) -> bool {
        cfg!(feature = "stateless") && self.has_been_stateless && !self.initialized
    }
}

impl<D: Device> Session<D> {
    /// Notes a request's era.
    #[inline(always)]
    pub(super) fn identify(&mut self, envelope: &Envelope) -> Result<(), Refusal> {
        match envelope.get(Member::Revision).is_some() {
            true => self.identify_stateless(envelope),
            false => Ok(()),
        }
    }

    fn identify_stateless(&mut self, envelope: &Envelope) -> Result<(), Refusal> {
        let member = |member| envelope.value(member);
        let revision = Text::of(member(Member::Revision));
        let is_known = revision.is_some_and(|text| text.is(STATELESS_REVISION.as_bytes()));
        if !is_known && choice(member(Member::Revision), &REVISIONS).is_some() {
            return Ok(());
        }
        self.caller.stateless = true;
        if !is_known {
            let name = revision.map_or(&[][..], |text| text.0);
            return Err(self.name_unknown(
                failure!(UNSUPPORTED_VERSION, "Unsupported protocol version: "),
                name,
            ));
        }
        if !member(Member::Capabilities).starts_with(b"{") {
            return Err(failure!(INVALID_PARAMS, "_meta needs clientCapabilities"));
        }
        if envelope.get(Member::LogLevel).is_some() {
            self.caller.level = level(member(Member::LogLevel))?;
        }
        self.host.has_been_stateless = true;
        self.publish_level();
        Ok(())
    }

    /// What the client of the current request can be asked.
    pub(super) fn abilities(&self, envelope: &Envelope) -> Abilities {
        match self.caller.is_stateless() {
            true => Abilities::of(envelope.value(Member::Capabilities)),
            false => self.host.abilities,
        }
    }

    /// Starts the link afresh, for `initialize`.
    pub(super) fn greet(&mut self, envelope: &Envelope) {
        self.host = Host {
            initialized: true,
            ..Host::default()
        };
        if cfg!(feature = "asking") {
            self.host.abilities = Abilities::of(envelope.param("capabilities").of(envelope.text));
        }
        self.forget_watches();
        self.publish_level();
    }

    /// Serves `logging/setLevel`.
    pub(super) fn set_level(&mut self, name: &[u8]) -> Result<(), Refusal> {
        self.host.level = level(name)?;
        self.publish_level();
        Ok(())
    }

    /// After a response: its request wants no more events.
    pub(super) fn narrow_level(&self) {
        if cfg!(feature = "stateless") && self.host.has_been_stateless {
            self.publish_level();
        }
    }

    /// Tells other threads the least level that the host or any of its requests wants.
    fn publish_level(&self) {
        if !cfg!(feature = "events") {
            return;
        }
        let mut level = if self.host.is_stateless() {
            Level::NONE
        } else {
            self.host.level
        };
        if cfg!(feature = "stateless") {
            let pending = slots(self.busy).filter_map(|slot| self.calls.get(slot));
            level = pending.fold(level.min(self.caller.level), |least, call| {
                least.min(call.caller.level)
            });
        }
        self.mailbox.lock_if(self.link, |shared| {
            shared.level = level;
            Some(())
        });
    }
}

fn level(name: &[u8]) -> Result<Level, Refusal> {
    let index = choice(name, &LEVELS).ok_or(failure!(INVALID_PARAMS, "Unknown level"))?;
    Ok(Level(index as u8))
}
