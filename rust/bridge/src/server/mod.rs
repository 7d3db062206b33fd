//! The MCP server in front of the devices.

mod ask;
mod call;
mod complete;
mod directory;
mod errors;
mod follow;
mod forward;
mod gate;
mod handler;
pub mod http;
mod hub;
mod intake;
mod lines;
mod locate;
pub mod names;
mod notify;
mod own_tools;
mod parent;
mod parked;
mod peer;
mod policy;
mod rehearsal;
mod relay;
mod repeats;
mod report;
mod services;
mod sessions;
pub mod stdio;

pub use self::{handler::Client, hub::Hub, policy::Policy};
