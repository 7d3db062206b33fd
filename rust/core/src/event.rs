//! Events: `notifications/message` to every link that wants them.
//!
//! A link has two buffers. Any thread adds to one under the lock, while the polling thread sends
//! the other without it; then they swap.

use crate::device::Device;
use crate::frame::MAX_PAYLOAD;
use crate::handle::Link;
use crate::hub::Hub;
use crate::json::write::{Flow, Writer};
use crate::message::NOTIFICATION;
use crate::{Error, bytes};

/// The bytes that an event takes beside its topic and its text.
pub const EVENT_HEADER: usize = 4;

/// MCP's log levels, the least severe first.
pub const LEVELS: [&str; 8] = [
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
];

/// An index into [`LEVELS`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level(pub u8);

impl Level {
    /// What a link wants until `logging/setLevel` says otherwise.
    pub const INFO: Self = Self(1);
    /// Above every event.
    pub(crate) const NONE: Self = Self(LEVELS.len() as u8);
}

impl Default for Level {
    fn default() -> Self {
        Self::INFO
    }
}

/// Queued events, each a level, a topic's length, a `u16` text length, the topic and the text.
pub(crate) struct Events {
    buffer: &'static mut [u8],
    start: u16,
    end: u16,
}

/// One event.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    /// How severe it is.
    pub level: Level,
    /// MCP's `logger`; may be empty.
    pub topic: &'a [u8],
    /// MCP's `data`.
    pub text: &'a [u8],
}

impl Event<'_> {
    fn size(self) -> usize {
        EVENT_HEADER + self.topic.len() + self.text.len()
    }

    /// Writes the notification.
    #[inline(never)]
    pub(crate) fn write(&self, out: &mut Writer) -> Flow {
        let level = LEVELS
            .get(usize::from(self.level.0))
            .copied()
            .unwrap_or_default();
        let logger = if self.topic.is_empty() {
            ""
        } else {
            r#"","logger":""#
        };
        out.format(
            r#"%message","params":{"level":"%%$","data":"$"}}"#,
            &[
                NOTIFICATION.as_bytes(),
                level.as_bytes(),
                logger.as_bytes(),
                self.topic,
                self.text,
            ],
        )
    }
}

impl Events {
    pub fn new(buffer: &'static mut [u8]) -> Self {
        Self {
            buffer,
            start: 0,
            end: 0,
        }
    }

    pub fn clear(&mut self) {
        (self.start, self.end) = (0, 0);
    }

    pub fn is_empty(&self) -> bool {
        !cfg!(feature = "events") || self.start == self.end
    }

    #[inline(never)]
    fn push(&mut self, event: &Event) -> Result<(), Error> {
        let topic_len = u8::try_from(event.topic.len()).ok();
        let topic_len = topic_len.filter(|_| event.size() <= self.buffer.len());
        let [low, high] = (event.text.len() as u16).to_le_bytes();
        let header = [event.level.0, topic_len.ok_or(Error::TooLarge)?, low, high];
        let end = usize::from(self.end) + event.size();
        let mut room = self
            .buffer
            .get_mut(self.end.into()..end)
            .ok_or(Error::Full)?;
        for part in [&header, event.topic, event.text] {
            bytes::fill(&mut room, part);
        }
        self.end = end as u16;
        Ok(())
    }

    pub fn front(&self) -> Option<Event<'_>> {
        let queued = self.buffer.get(self.start.into()..self.end.into())?;
        let (&[level, topic_len, low, high], rest) = queued.split_first_chunk()?;
        let (topic, rest) = rest.split_at_checked(topic_len.into())?;
        let text = rest.get(..u16::from_le_bytes([low, high]).into())?;
        Some(Event {
            level: Level(level),
            topic,
            text,
        })
    }

    pub fn pop(&mut self) {
        self.start += self.front().map_or(0, Event::size) as u16;
    }
}

impl<D: Device> Hub<D> {
    /// Queues an event on every link that wants it. An error means that one of them misses it.
    pub fn notify(&self, event: Event) -> Result<(), Error> {
        if usize::from(event.level.0) >= LEVELS.len() {
            return Err(Error::Invalid);
        }
        // Escapes take up to six bytes for one.
        let fits_frame = event.size() < MAX_PAYLOAD / 7
            || Writer::measure(|out| event.write(out)) <= MAX_PAYLOAD;
        let mut result = Ok(());
        for mailbox in self.mailboxes {
            let pushed = mailbox.lock(|shared| {
                let wanted = shared.open != Link::NONE && event.level >= shared.level;
                let pushed = wanted.then(|| match fits_frame {
                    true => shared.events.push(&event),
                    false => Err(Error::TooLarge),
                })?;
                mailbox.post();
                Some(pushed.inspect_err(|_| self.counters.events_dropped.raise()))
            });
            match pushed {
                Some(Ok(())) => self.device.wake(),
                Some(error) => result = error,
                None => {}
            }
        }
        result
    }
}
