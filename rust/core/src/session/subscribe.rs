//! Keeps a link's table of watches, and chooses which notice is next.

use super::Session;
use super::dispatch::Refusal;
use super::output::Message;
use super::pending::take_lowest;
use crate::bytes;
use crate::device::{Device, Kind};
use crate::envelope::{Envelope, Member};
use crate::json::items::Items;
use crate::json::path;
use crate::message::{Body, failure};
use crate::watch::{OLDER_HOST, Role, Subject, Watch, uri_hash};

/// A link's watches, and what it has still to be told.
#[derive(Default)]
pub struct Watches {
    pub table: &'static mut [Watch],
    /// One bit for each resource's place.
    pub updated: u32,
    /// For each list, one bit for each listener's place.
    changed: [u32; 3],
}

impl Watches {
    pub fn new(table: &'static mut [Watch]) -> Self {
        Self {
            table,
            ..Self::default()
        }
    }

    /// The next notice: its listener and its subject.
    pub fn next(&mut self) -> Option<(u8, Subject)> {
        for (list, listeners) in self.changed.iter_mut().enumerate() {
            if let Some(listener) = take_lowest(listeners) {
                return Some((listener as u8, Subject::List(list as u8)));
            }
        }
        let place = take_lowest(&mut self.updated)?;
        match self.table.get(place)?.role {
            Role::Resource(listener) => Some((listener, Subject::Resource(place as u8))),
            _ => None,
        }
    }

    pub fn is_due(&self) -> bool {
        self.changed
            .iter()
            .fold(self.updated, |due, listeners| due | listeners)
            != 0
    }
}

impl<D: Device> Session<D> {
    /// The bits of `lists` have changed.
    pub(super) fn announce(&mut self, lists: u8) {
        let older = u32::from(!self.host.is_stateless()) << OLDER_HOST;
        let Some(watches) = self.watches.first_mut() else {
            return;
        };
        for (list, listeners) in watches.changed.iter_mut().enumerate() {
            let follows = |watch: &Watch| matches!(watch.role, Role::Listener(lists) if lists >> list & 1 != 0);
            let places = watches
                .table
                .iter()
                .rev()
                .fold(0, |places, watch| places << 1 | u32::from(follows(watch)));
            *listeners |= (places | older) * u32::from(lists >> list & 1);
        }
    }

    fn table(&self) -> &[Watch] {
        self.watches.first().map_or(&[], |watches| watches.table)
    }

    /// Gives a place its role, and tells other threads which URI it watches.
    fn assign(&mut self, place: usize, role: Role) -> Option<()> {
        let watches = self.watches.first_mut()?;
        let watch = watches.table.get_mut(place)?;
        watch.role = role;
        let hash = if matches!(role, Role::Resource(_)) {
            uri_hash(&watch.text)
        } else {
            0
        };
        let others = !(1 << place);
        watches.updated &= others;
        watches.changed = watches.changed.map(|listeners| listeners & others);
        self.mailbox.lock(|shared| {
            let watched = shared.watched.first_mut()?;
            watched.updated &= others;
            *watched.hashes.get_mut(place)? = hash;
            Some(())
        })
    }

    /// Frees the places that `is_ending` picks.
    fn unwatch(&mut self, is_ending: &dyn Fn(usize, &Watch) -> bool) {
        for place in 0..self.table().len() {
            if self
                .table()
                .get(place)
                .is_some_and(|watch| is_ending(place, watch))
            {
                self.assign(place, Role::Free);
            }
        }
    }

    pub(super) fn forget_watches(&mut self) {
        if let Some(watches) = self.watches.first_mut() {
            watches.changed = [0; 3];
            self.unwatch(&|_, _| true);
        }
    }

    /// The place of a watch, which is added unless it is there.
    fn watch(&mut self, role: Role, text: &[u8]) -> Result<u8, Refusal> {
        // A notice that is being sent still reads its places, even if they have been freed.
        let is_read = |place: usize| match self.outgoing {
            Some(Message::Notice(listener, subject)) => {
                place == usize::from(listener) || subject == Subject::Resource(place as u8)
            }
            _ => false,
        };
        let mut free = None;
        for (place, watch) in self.table().iter().enumerate().rev() {
            if watch.role == role && bytes::same(&watch.text, text) {
                return Ok(place as u8);
            }
            if watch.role == Role::Free && !is_read(place) {
                free = Some(place);
            }
        }
        let watch = self
            .watches
            .first_mut()
            .zip(free)
            .and_then(|(watches, place)| watches.table.get_mut(place));
        let (watch, place) = watch
            .zip(free)
            .ok_or(failure!(PENDING_FULL, "Too many subscriptions"))?;
        watch.text.clear();
        let kept = watch.text.extend_from_slice(text);
        kept.map_err(|_| {
            failure!(
                INVALID_PARAMS,
                "A subscription's URI or id is over 73 bytes"
            )
        })?;
        self.assign(place, role);
        Ok(place as u8)
    }

    /// Watches the resource that a string value names, for `listener`.
    fn watch_resource(&mut self, listener: u8, value: &mut [u8]) -> Result<(), Refusal> {
        let (def, uri) = self.find(Kind::Resource, value, true)?;
        if !self.is_allowed(def) {
            return Err(failure!(INVALID_PARAMS, ""));
        }
        self.watch(Role::Resource(listener), uri).map(drop)
    }

    /// Serves `resources/subscribe`, or `resources/unsubscribe`.
    pub(super) fn subscribe(&mut self, on: bool, envelope: &mut Envelope) -> Result<(), Refusal> {
        let value = envelope.get(Member::Uri).of_mut(envelope.text);
        if on {
            return self.watch_resource(OLDER_HOST, value);
        }
        let uri = crate::json::string::decode_in_place(value, true).unwrap_or_default();
        self.unwatch(&|_, watch| {
            watch.role == Role::Resource(OLDER_HOST) && bytes::same(&watch.text, uri)
        });
        Ok(())
    }

    /// Serves `subscriptions/listen`. A resource that does not exist is left out.
    pub(super) fn listen(&mut self, envelope: &mut Envelope) -> Result<Body<D>, Refusal> {
        let filter = envelope.param("notifications").of(envelope.text);
        let wants = |name: &str| {
            cfg!(feature = "dynamic") && path::find(filter, name.as_bytes()) == Ok(b"true")
        };
        let names = [
            "promptsListChanged",
            "resourcesListChanged",
            "toolsListChanged",
        ];
        let lists = names
            .iter()
            .fold(0, |lists, name| lists << 1 | u8::from(wants(name)));
        let id = envelope.value(Member::Id);
        self.stop_listening(id);
        let listener = self.watch(Role::Listener(lists), id)?;

        let uris = envelope
            .param("notifications/resourceSubscriptions")
            .of_mut(envelope.text);
        let mut elements = Items::default();
        while uris.starts_with(b"[") && elements.advance(uris).is_some() {
            match self.watch_resource(listener, elements.value.of_mut(uris)) {
                Err(refusal) if refusal.code != crate::code::RESOURCE_NOT_FOUND => {
                    self.end_listener(listener);
                    return Err(refusal);
                }
                _ => self.reply.recycle::<D>(),
            }
        }
        Ok(Body::Listening(listener))
    }

    fn end_listener(&mut self, listener: u8) {
        self.unwatch(&|place, watch| {
            place == usize::from(listener) || watch.role == Role::Resource(listener)
        });
    }

    /// Ends the `subscriptions/listen` with this `id`, if there is one.
    pub(super) fn stop_listening(&mut self, id: &[u8]) {
        let is_it =
            |watch: &Watch| matches!(watch.role, Role::Listener(_)) && bytes::same(&watch.text, id);
        if let Some(listener) = self.table().iter().position(is_it) {
            self.end_listener(listener as u8);
        }
    }
}
