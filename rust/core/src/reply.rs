//! What a handler has answered, kept as records until the link can take it.
//!
//! A record is a kind, a flag for lent data, a `u16` length and its bytes. Text is stored as it was
//! given and escaped on its way out, so a buffer holds as much text as its size says.

use core::num::NonZeroUsize;

use crate::device::{Device, Hook};
use crate::json::write::{Flow, Writer};
use crate::schema::WORD;
use crate::{Error, bytes, frame};

/// The bytes that a record takes beside its content.
pub const RECORD_HEADER: usize = 4;

/// What a record holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block(u8);

impl Block {
    /// Text.
    pub const TEXT: Self = Self(0);
    /// A JSON object: the structured result.
    pub const STRUCTURE: Self = Self(1);
    /// An image's bytes.
    pub const IMAGE: Self = Self(2);
    /// A sound's bytes.
    pub const AUDIO: Self = Self(3);
    /// The text of an embedded resource.
    pub const RESOURCE: Self = Self(4);
    /// The bytes of an embedded resource.
    pub const BLOB: Self = Self(5);
    /// The name of a link to a resource.
    pub const LINK: Self = Self(6);

    // These describe the next block.
    pub(crate) const URI: Self = Self(7);
    pub(crate) const MIME_TYPE: Self = Self(8);
    pub(crate) const ASSISTANT: Self = Self(9);
    /// The URI that a template was read by.
    pub(crate) const ADDRESS: Self = Self(10);

    // A question is its key, its text, and then its JSON as one of the other three.
    pub(crate) const KEY: Self = Self(11);
    pub(crate) const ELICIT: Self = Self(12);
    pub(crate) const SAMPLE: Self = Self(13);
    pub(crate) const ROOTS: Self = Self(14);

    /// The digits of the milliseconds until a rate limit has room again.
    pub(crate) const RETRY_AFTER: Self = Self(15);
}

/// How a handler's work ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// The records are the result.
    Done,
    /// The handler failed, and the text says why.
    Failed,
    /// The handler did not run, and the text says why.
    Refused,
    /// The handler found no such resource.
    Absent,
    /// The result did not fit.
    Overflow,
    /// The work was cancelled, and has stopped.
    Stopped,
    /// The records are questions to the client.
    Asking,
    /// The client cannot be asked what the handler needs, and the text says so.
    Lacking,
}

/// Data that stays with its owner until `release`.
#[derive(Clone, Copy)]
pub struct Loan {
    /// Where it is.
    pub address: usize,
    /// Its length.
    pub len: usize,
    /// Runs exactly once.
    pub release: Option<Hook>,
}

impl Loan {
    fn from_record(record: &[u8]) -> Option<Self> {
        let words: &[[u8; WORD]; 4] = record.as_chunks().0.first_chunk()?;
        let [address, len, function, context] = words.map(usize::from_ne_bytes);
        let release = NonZeroUsize::new(function).map(|function| Hook { function, context });
        Some(Self {
            address,
            len,
            release,
        })
    }

    fn to_record(self) -> [[u8; WORD]; 4] {
        let (function, context) = self
            .release
            .map_or((0, 0), |hook| (hook.function.get(), hook.context));
        [self.address, self.len, function, context].map(usize::to_ne_bytes)
    }

    /// Gives the data back.
    pub fn release<D: Device>(self) {
        if let Some(hook) = self.release {
            D::invoke(hook);
        }
    }
}

/// One call's answer, in a buffer of at most 65,535 bytes.
pub struct Reply {
    buffer: &'static mut [u8],
    len: u16,
    /// The length of the record at the front that a new answer leaves in place.
    pinned: u8,
    pub(crate) outcome: Outcome,
    /// Runs once the reply has left, or cannot.
    pub(crate) after: Option<Hook>,
}

impl Reply {
    /// An empty reply.
    pub fn new(buffer: &'static mut [u8]) -> Self {
        Self {
            buffer,
            len: 0,
            pinned: 0,
            outcome: Outcome::Done,
            after: None,
        }
    }

    /// Forgets the content, and releases what was lent.
    #[inline(always)]
    pub(crate) fn reset<D: Device>(&mut self, outcome: Outcome) {
        self.outcome = outcome;
        if self.len != 0 {
            self.empty::<D>();
        }
    }

    #[inline(never)]
    fn empty<D: Device>(&mut self) {
        let mut records = self.records();
        while let Some((_, lent, content)) = records.next_raw() {
            if lent && let Some(loan) = Loan::from_record(content) {
                loan.release::<D>();
            }
        }
        self.len = self.pinned.into();
    }

    /// Makes it ready for another call. Gives the hook for after it, which has not run.
    pub(crate) fn finish<D: Device>(&mut self) -> Option<Hook> {
        self.unpin();
        self.reset::<D>(Outcome::Done);
        self.after.take()
    }

    /// Forgets what was written, which was no answer.
    pub(crate) fn recycle<D: Device>(&mut self) {
        self.finish::<D>();
    }

    /// Ends an answer that will never be sent.
    pub(crate) fn discard<D: Device>(&mut self) {
        if let Some(after) = self.finish::<D>() {
            D::invoke(after);
        }
    }

    /// Keeps the URI that a template was read by, in an empty reply.
    pub(crate) fn pin(&mut self, uri: &[u8]) -> Option<()> {
        let len = u8::try_from(RECORD_HEADER + uri.len()).ok();
        let len = len.filter(|&len| usize::from(len) <= self.buffer.len())?;
        self.copy(Block::ADDRESS, uri).ok()?;
        self.pinned = len;
        Some(())
    }

    pub(crate) fn pinned<D: Device>(&self) -> Option<&[u8]> {
        self.records()
            .find::<D>(Block::ADDRESS)
            .filter(|_| cfg!(feature = "templates"))
    }

    /// Forgets that URI, in a reply that holds nothing else or is about to be reset.
    pub(crate) fn unpin(&mut self) {
        if cfg!(feature = "templates") {
            if self.len == u16::from(self.pinned) {
                self.len = 0;
            }
            self.pinned = 0;
        }
    }

    /// Adds a record whose content `write` writes. What does not fit spoils the whole reply, so
    /// that nothing is cut short unseen.
    pub(crate) fn push(
        &mut self,
        block: Block,
        lent: bool,
        write: impl FnOnce(&mut [u8]) -> Option<usize>,
    ) -> Result<(), Error> {
        let free = self.buffer.get_mut(self.len.into()..);
        if let Some((header, content)) = free.and_then(<[u8]>::split_first_chunk_mut)
            && let Some(len) = write(content)
        {
            let [low, high] = (len as u16).to_le_bytes();
            *header = [block.0, lent.into(), low, high];
            self.len += (RECORD_HEADER + len) as u16;
            return Ok(());
        }
        self.outcome = Outcome::Overflow;
        Err(Error::TooLarge)
    }

    #[inline(never)]
    fn push_bytes(&mut self, block: Block, lent: bool, data: &[u8]) -> Result<(), Error> {
        self.push(block, lent, |content| bytes::append(&mut { content }, data))
    }

    /// Adds a copy of `data`.
    pub(crate) fn copy(&mut self, block: Block, data: &[u8]) -> Result<(), Error> {
        self.push_bytes(block, false, data)
    }

    /// Adds lent data, or releases it at once.
    pub(crate) fn lend<D: Device>(&mut self, block: Block, loan: Loan) -> Result<(), Error> {
        let added = if loan.len > frame::MAX_PAYLOAD {
            self.outcome = Outcome::Overflow;
            Err(Error::TooLarge)
        } else {
            self.push_bytes(block, true, loan.to_record().as_flattened())
        };
        added.inspect_err(|_| loan.release::<D>())
    }

    /// Replaces the content with a sentence of the library's own.
    #[inline(never)]
    pub(crate) fn explain<D: Device>(
        &mut self,
        outcome: Outcome,
        write: &dyn Fn(&mut Writer) -> Flow,
    ) {
        self.reset::<D>(outcome);
        self.say(write);
    }

    /// Adds a sentence of the library's own. One that is too long for the buffer ends in three dots.
    pub(crate) fn say(&mut self, write: &dyn Fn(&mut Writer) -> Flow) {
        let _ = self.push(Block::TEXT, false, |content| {
            let written = Writer::fill(content, |out| {
                out.clean = true;
                write(out)
            });
            written.ok().or_else(|| {
                *content.last_chunk_mut()? = *b"...";
                Some(content.len())
            })
        });
    }

    pub(crate) fn records(&self) -> Records<'_> {
        Records(self.buffer.get(..self.len.into()).unwrap_or_default())
    }
}

/// The records of a reply, in order.
#[derive(Clone, Copy, Default)]
pub(crate) struct Records<'a>(&'a [u8]);

impl<'a> Records<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    fn next_raw(&mut self) -> Option<(Block, bool, &'a [u8])> {
        let (&[block, lent, low, high], rest) = self.0.split_first_chunk()?;
        let content;
        (content, self.0) = rest.split_at_checked(u16::from_le_bytes([low, high]).into())?;
        Some((Block(block), lent != 0, content))
    }

    /// The next record's kind and data, wherever that lies.
    #[inline(never)]
    pub fn next<D: Device>(&mut self) -> Option<(Block, &'a [u8])> {
        let (block, lent, content) = self.next_raw()?;
        if !lent {
            return Some((block, content));
        }
        let loan = Loan::from_record(content)?;
        Some((block, D::bytes(loan.address, loan.len)))
    }

    /// The data of the first record of a kind.
    pub fn find<D: Device>(mut self, wanted: Block) -> Option<&'a [u8]> {
        core::iter::from_fn(|| self.next::<D>())
            .find_map(|(block, data)| (block == wanted).then_some(data))
    }
}
