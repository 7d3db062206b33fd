//! Captures: what passed between the bridge and its devices, as lines of JSON.
//!
//! This is a stored format. Every release reads every earlier [`VERSION`].

mod read;
mod row;
mod tap;
mod write;

pub use self::{
    read::{Recording, Unreadable, load, read},
    row::{Entry, Row},
    write::Capture,
};

/// The version that this release writes, and the newest that it reads.
pub const VERSION: u64 = 1;
/// The most bytes in a capture.
pub const MAX_FILE: u64 = 256 << 20;
/// The most bytes in a row. The largest message, in its longest spelling, takes under half.
pub const MAX_ROW: usize = 1 << 20;
