//! The host side of AgentGATT: links to devices, and an MCP server in front of them.
//!
//! From the wire up: a [`link`] carries messages, a [`session`] matches replies to requests on
//! one link, a [`device`] keeps a session alive and knows its [`catalog`], a [`conversation`] takes
//! one call through the device's questions, and the [`server`] offers many devices to MCP clients.
#![forbid(unsafe_code)]

pub mod access;
pub mod address;
pub mod cache;
pub mod capture;
pub mod catalog;
pub mod check;
pub mod conversation;
pub mod device;
pub mod dry_run;
pub mod events;
pub mod handshake;
pub mod link;
pub mod meta;
mod outline;
mod rate;
pub mod server;
pub mod session;
pub mod suggest;
pub mod text;
