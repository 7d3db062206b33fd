//! The MCP server in front of the devices.

mod ask;
mod complete;
mod directory;
mod errors;
mod follow;
mod forward;
mod handler;
pub mod http;
mod hub;
pub mod names;
mod notify;
mod own_tools;
mod parked;
mod policy;
mod relay;
mod report;
pub mod stdio;

pub use self::{handler::Client, hub::Hub, policy::Policy};
