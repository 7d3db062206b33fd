//! The AgentGATT protocol as a state machine.
#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]

pub mod code;
pub mod frame;
pub mod gatt;
