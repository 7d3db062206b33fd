//! AgentGATT on a serial line, with no allocator, I/O or clock.
//!
//! Both sides use [`frame`] and [`id`]. [`endpoint`] is the device's end of a session.
#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod endpoint;
pub mod frame;
pub mod id;
