//! The demo firmware's own C files, linked to the device library on the host.
//!
//! A process has one simulated device. It starts with its first link, on a thread of its own.

mod board;
mod link;
mod thread;

pub use link::serve;
