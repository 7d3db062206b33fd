//! The AgentGATT protocol as a state machine: no allocator, no I/O and no clock.
//!
//! A [`hub::Hub`] is what every thread may touch, each time under a short lock. A
//! [`session::Session`] for each link belongs to the one thread that polls, runs handlers and
//! writes replies. The firmware is behind the [`device::Device`] trait. A host needs only
//! [`frame`], [`gatt`] and [`code`].
#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![allow(
    clippy::match_like_matches_macro,
    reason = "it takes `cfg!` for a literal"
)]

pub mod ask;
mod bytes;
pub mod call;
pub mod catalog;
pub mod code;
pub mod device;
mod envelope;
pub mod event;
pub mod frame;
pub mod gatt;
pub mod handle;
pub mod hub;
mod inbox;
pub mod json;
pub mod mailbox;
mod message;
pub mod meta;
pub mod rate;
pub mod reply;
pub mod schema;
pub mod session;
pub mod status;
pub mod ticket;
pub mod watch;

/// Why a call into the library failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The link or the pending call has ended.
    Stale,
    /// It can never fit.
    TooLarge,
    /// It does not fit now.
    Full,
    /// Another thread is answering this call.
    Busy,
    /// An argument makes no sense.
    Invalid,
    /// What was asked for is not there.
    Absent,
    /// The client cannot do that.
    Unsupported,
    /// The client, or its user, said no.
    Refused,
}
