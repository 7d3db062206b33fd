//! Tools written in Rust. The manual is `docs/rust-tools.md`.
//!
//! This crate reaches the library by its C ABI alone, so firmware holds one copy of the library
//! whichever languages its tools are in.
#![no_std]

// The macros name this crate to serde.
extern crate self as agentgatt_tools;

#[doc(hidden)]
pub mod abi;
mod call;
mod declare;
mod field;
#[doc(hidden)]
pub mod shape;

pub use abi::{Definition, Effect};
pub use call::{Call, Object};
pub use field::{Field, Ranged};
pub use heapless;
#[doc(hidden)]
pub use {call::Nothing, serde};
