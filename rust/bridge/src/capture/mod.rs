//! Captures: what passed between the bridge and its devices, as lines of JSON.
//!
//! This is a stored format. Every release reads every earlier [`VERSION`].

mod diff;
mod read;
mod redact;
mod row;
mod tap;
pub(crate) mod transcript;
mod write;

pub use self::{
    diff::{Comparison, Difference, Kind, Side, diff},
    read::{Recording, Unreadable, load, read},
    row::{Entry, Row},
    transcript::Transcript,
    write::Capture,
};
pub(crate) use self::{redact::redact, row::is_upkeep};

/// The version that this release writes, and the newest that it reads.
pub const VERSION: u64 = 1;
/// The most bytes in a capture.
pub const MAX_FILE: u64 = 256 << 20;
/// The most bytes in a row. The largest message, in its longest spelling, takes under half.
pub const MAX_ROW: usize = 1 << 20;
