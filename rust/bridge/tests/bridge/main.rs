//! The bridge against devices that the tests play by hand, and the command against the simulator.

mod agent;
mod asking;
mod calls;
mod capture;
mod catalogs;
mod changes;
mod command;
mod http;
mod mcp;
mod policy;
mod puppet;
mod resources;
mod wire;
