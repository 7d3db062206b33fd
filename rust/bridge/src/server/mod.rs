//! The MCP server in front of the devices.

mod directory;
mod forward;
mod handler;
pub mod http;
mod hub;
pub mod names;
mod notify;
mod own_tools;
mod policy;
mod report;
pub mod stdio;

pub use self::{handler::Client, hub::Hub, policy::Policy};
