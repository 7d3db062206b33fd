//! Subscriptions, and the notifications that a resource or a list has changed.
//!
//! A link has a table of watches, which the polling thread owns. Other threads see only a hash of
//! each URI and set a bit, so updates merge while the link is slow, and none is lost.

use crate::bytes;
use crate::device::Device;
use crate::handle::Link;
use crate::hub::Hub;
use crate::json::write::{Flow, Writer};
use crate::message::NOTIFICATION;

/// The most watches on a link. The place after them stands for a host from before 2026.
pub const MAX_WATCHES: usize = 31;
pub(crate) const OLDER_HOST: u8 = MAX_WATCHES as u8;

/// The lists that can change, in the order of their bits.
pub(crate) const LISTS: [&str; 3] = ["tools", "resources", "prompts"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Free,
    /// A `subscriptions/listen` request, and one bit for each list that it follows.
    Listener(u8),
    /// A resource, and the place of the listener that follows it.
    Resource(u8),
}

/// One place in a link's table.
#[derive(Default)]
pub struct Watch {
    pub(crate) role: Role,
    /// A listener's `id`, or a resource's URI.
    pub(crate) text: heapless::Vec<u8, 73, u8>,
}

/// A notification about a subscription.
#[derive(Clone, Copy)]
pub(crate) struct Notice<'a> {
    pub watches: &'a [Watch],
    /// The listener's place, or [`OLDER_HOST`].
    pub listener: u8,
    pub subject: Subject,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Begun,
    /// An index into [`LISTS`].
    List(u8),
    /// The resource's place.
    Resource(u8),
}

impl Notice<'_> {
    pub const IS_COMPILED: bool = cfg!(any(feature = "subscriptions", feature = "dynamic"));

    /// Writes the notification.
    pub fn write(self, out: &mut Writer) -> Flow {
        let watch = |place: u8| self.watches.get(usize::from(place));
        let text = |place| watch(place).map_or(&[][..], |watch| &watch.text);
        let listener = watch(self.listener).filter(|_| cfg!(feature = "stateless"));
        out.lit(NOTIFICATION)?;
        match self.subject {
            Subject::List(list) => {
                let list = LISTS.get(usize::from(list)).copied().unwrap_or_default();
                out.format(r#"%/list_changed","params":{"#, &[list.as_bytes()])?;
            }
            Subject::Resource(place) => {
                out.format(r#"resources/updated","params":{"uri":"$""#, &[text(place)])?
            }
            Subject::Begun if cfg!(feature = "stateless") => self.write_filter(out, listener)?,
            Subject::Begun => {}
        }
        if let Some(listener) = listener {
            let comma: &[u8] = if matches!(self.subject, Subject::List(_)) {
                b""
            } else {
                b","
            };
            out.format(
                r#"%"_meta":{"io.modelcontextprotocol/subscriptionId":%}"#,
                &[comma, &listener.text],
            )?;
        }
        out.lit("}}")
    }

    fn write_filter(self, out: &mut Writer, listener: Option<&Watch>) -> Flow {
        out.lit(r#"subscriptions/acknowledged","params":{"notifications":{"#)?;
        let mut comma: &[u8] = b"";
        for (bit, list) in LISTS.iter().enumerate() {
            if listener.is_some_and(
                |watch| matches!(watch.role, Role::Listener(lists) if lists >> bit & 1 != 0),
            ) {
                out.format(r#"%"%ListChanged":true"#, &[comma, list.as_bytes()])?;
                comma = b",";
            }
        }
        let (mut template, mut close) = (r#"%"resourceSubscriptions":["$""#, "}");
        for watch in self
            .watches
            .iter()
            .filter(|watch| watch.role == Role::Resource(self.listener))
        {
            out.format(template, &[comma, &watch.text])?;
            (template, comma, close) = (r#"%"$""#, b",", "]}");
        }
        out.lit(close)
    }
}

/// What other threads know of a watched URI. 0 is a place that watches none.
pub(crate) fn uri_hash(uri: &[u8]) -> u32 {
    bytes::hash(uri).max(1)
}

impl<D: Device> Hub<D> {
    /// Tells every link that has subscribed to `uri` that it has changed.
    pub fn resource_updated(&self, uri: &[u8]) {
        let hash = uri_hash(uri);
        for mailbox in self.mailboxes {
            let told = mailbox.lock(|shared| {
                let watched = shared
                    .watched
                    .first_mut()
                    .filter(|_| shared.open != Link::NONE)?;
                let places = watched.hashes.iter().rev();
                let places =
                    places.fold(0, |places, &other| places << 1 | u32::from(other == hash));
                watched.updated |= places;
                (places != 0).then(|| mailbox.post())
            });
            if told.is_some() {
                self.device.wake();
            }
        }
    }
}
