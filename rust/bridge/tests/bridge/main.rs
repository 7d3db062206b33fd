//! The bridge against devices that the tests play by hand, and the command against the simulator.

mod access;
mod agent;
mod asking;
mod bearers;
mod bench;
mod calls;
mod capture;
mod catalogs;
mod changes;
mod check;
mod command;
mod dry_run;
mod http;
#[cfg(target_os = "linux")]
mod limits;
mod mcp;
mod policy;
mod puppet;
mod repeats;
mod resources;
mod tokens;
mod web;
mod wire;
