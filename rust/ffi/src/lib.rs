//! The C ABI. It converts and forwards to the core, and holds all of the device's unsafe code.
//!
//! One rule of safety holds for every function: each pointer is valid for what its type and its
//! description say, and each string ends in a NUL. Errors are negative `errno` values.
#![no_std]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

#[cfg(all(feature = "firmware", target_arch = "arm", target_os = "none"))]
/// cbindgen:ignore
mod aeabi;
mod arguments;
#[cfg(feature = "asking")]
mod ask;
mod call;
#[cfg(any(feature = "subscriptions", feature = "dynamic"))]
mod change;
mod config;
#[cfg(feature = "rich")]
mod content;
mod definition;
#[cfg(feature = "events")]
mod event;
#[cfg(feature = "firmware")]
/// cbindgen:ignore
mod firmware;
mod json;
mod link;
mod memory;
#[cfg(feature = "pending")]
mod pending;
mod pointer;
mod schema;
#[cfg(feature = "serial")]
mod serial;
mod server;
mod status;

pub use arguments::*;
#[cfg(feature = "asking")]
pub use ask::*;
pub use call::*;
#[cfg(any(feature = "subscriptions", feature = "dynamic"))]
pub use change::*;
pub use config::*;
#[cfg(feature = "rich")]
pub use content::*;
pub use definition::*;
#[cfg(feature = "events")]
pub use event::*;
pub use json::*;
pub use link::*;
pub use memory::*;
#[cfg(feature = "pending")]
pub use pending::*;
pub use schema::*;
#[cfg(feature = "serial")]
pub use serial::*;
pub use server::*;
pub use status::*;
