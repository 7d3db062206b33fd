//! A link's receive buffer: whole frames at the front, then the one that is arriving.
//!
//! Each frame keeps a two-byte header, so the buffer holds exactly the advertised window. The
//! polling thread works on whole frames without the lock, while more bytes arrive behind them.

use crate::bytes;
use crate::frame::{Deframer, PREFIX};

/// In a header: the request was cancelled while it waited.
const CANCELLED: u16 = 1 << 15;
/// As a header: a frame was too large, and its payload was not kept. No frame without a payload
/// has an `id` by which to be cancelled.
const TOO_LARGE: u16 = CANCELLED;

#[derive(Clone, Copy, Default)]
pub struct Inbox {
    deframer: Deframer,
    skipping: bool,
    /// The end of the frames that an earlier connection left.
    pub stale: u16,
    /// The end of the whole frames.
    pub settled: u16,
    /// The end of all that is stored.
    pub len: u16,
}

impl Inbox {
    /// Takes all of `data`, or none of it. `spare` is the buffer from `settled` on.
    pub fn accept(&mut self, spare: &mut [u8], data: &[u8], max_message: usize) -> Option<()> {
        let before = *self;
        self.store(spare, data, max_message).or_else(|| {
            *self = before;
            None
        })
    }

    fn store(&mut self, spare: &mut [u8], mut data: &[u8], max_message: usize) -> Option<()> {
        let mut free = spare.get_mut(usize::from(self.len - self.settled)..)?;
        while !data.is_empty()
            && let Some(chunk) = self.deframer.next(&mut data)
        {
            if let Some(len) = chunk.starts {
                self.skipping = usize::from(len) > max_message;
                let header;
                (header, free) = free.split_first_chunk_mut()?;
                *header = if self.skipping { TOO_LARGE } else { len }.to_le_bytes();
                self.len += PREFIX as u16;
            }
            if !self.skipping {
                self.len += bytes::append(&mut free, chunk.bytes)? as u16;
            }
            if chunk.ends || self.skipping {
                self.settled = self.len;
            }
        }
        Some(())
    }

    pub fn is_mid_frame(&self) -> bool {
        self.deframer.is_mid_frame()
    }

    /// Starts a new connection. Whole frames stay, for the polling thread may be reading one.
    pub fn restart(&mut self) {
        *self = Self {
            stale: self.settled,
            settled: self.settled,
            len: self.settled,
            ..Self::default()
        };
    }

    /// Notes that the first `count` bytes are gone, and that the rest has moved down.
    pub fn forget(&mut self, count: u16) {
        self.stale = self.stale.saturating_sub(count);
        self.settled -= count;
        self.len -= count;
    }
}

/// A whole frame in the buffer.
#[derive(Clone, Copy)]
pub struct Frame {
    header: u16,
    /// Where its payload begins.
    start: usize,
}

impl Frame {
    /// The frame that begins at `offset`.
    pub fn at(frames: &[u8], offset: usize) -> Option<Self> {
        Some(Self {
            header: u16::from_le_bytes(*frames.get(offset..)?.first_chunk()?),
            start: offset + PREFIX,
        })
    }

    pub fn is_too_large(self) -> bool {
        self.header == TOO_LARGE
    }

    pub fn is_cancelled(self) -> bool {
        self.header & CANCELLED != 0
    }

    pub fn mark_cancelled(self, frames: &mut [u8]) {
        if let Some(high) = frames.get_mut(self.start - 1) {
            *high |= (CANCELLED >> 8) as u8;
        }
    }

    /// Where its payload begins.
    pub fn start(self) -> usize {
        self.start
    }

    /// Where the next frame begins.
    pub fn end(self) -> usize {
        self.start + usize::from(self.header & !CANCELLED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accept(inbox: &mut Inbox, buffer: &mut [u8], data: &[u8]) -> Option<()> {
        inbox.accept(&mut buffer[inbox.settled.into()..], data, 4)
    }

    #[test]
    fn a_write_that_does_not_fit_can_be_repeated_later() {
        let (mut inbox, mut buffer) = (Inbox::default(), [0; 8]);
        accept(&mut inbox, &mut buffer, b"\x03\x00ab").unwrap();
        assert_eq!(accept(&mut inbox, &mut buffer, b"c\x02\x00de"), None);
        assert_eq!((inbox.settled, inbox.len), (0, 4));
        accept(&mut inbox, &mut buffer, b"c\x01\x00d").unwrap();
        assert_eq!((inbox.settled, &buffer), (8, b"\x03\x00abc\x01\x00d"));
    }

    #[test]
    fn an_oversized_frame_takes_no_room_and_the_next_is_kept() {
        let (mut inbox, mut buffer) = (Inbox::default(), [0; 8]);
        accept(&mut inbox, &mut buffer, b"\x09\x00123456789\x01\x00a").unwrap();
        let first = Frame::at(&buffer, 0).unwrap();
        let second = Frame::at(&buffer, first.end()).unwrap();
        assert!(first.is_too_large());
        assert_eq!(&buffer[second.start()..second.end()], b"a");
    }
}
