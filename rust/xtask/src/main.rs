//! `cargo xtask`: tests, lints and measures the project, and installs what that needs.

mod bare_metal;
mod bench;
mod conformance;
mod costs;
mod cross;
mod dist;
mod docs;
mod fuzz;
mod header;
mod lint;
mod load;
mod sanitizers;
mod setup;
mod sources;
mod steps;
mod symbols;
mod test;
mod toolchain;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use xshell::Shell;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Command {
    /// Run the tests, installing what they need
    Test {
        /// The steps to run [default: all]
        steps: Vec<test::Step>,
    },
    /// Run the formatters' checks and the linters
    Lint {
        /// The steps to run [default: all]
        steps: Vec<lint::Step>,
    },
    /// Count instructions, flash and RAM on an emulated microcontroller
    Bench(bench::Options),
    /// Time the bridge, beside the same forwarding on the official Python SDK
    BridgeBench(load::Options),
    /// Keep one bridge under load for 20 minutes, while its devices are killed and restarted
    Soak(load::Options),
    /// Run MCP's official conformance suite against a test device behind the bridge
    Conformance(conformance::Options),
    /// Measure each feature's flash and RAM, and write them to docs/mcp.md
    Costs,
    /// Write the headers and prebuilt libraries to target/dist
    Dist(dist::Options),
    /// Fuzz the device and the bridge against models of what is right
    Fuzz(fuzz::Options),
    /// Write include/agentgatt/abi.h from rust/ffi
    Header,
}

fn run(command: Command) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    let sh = Shell::new()?;
    sh.change_dir(root.context("xtask is outside the workspace")?);
    match command {
        Command::Test { steps } => steps::run(&sh, &steps, test::run),
        Command::Lint { steps } => steps::run(&sh, &steps, lint::run),
        Command::Bench(options) => bench::run(&sh, &options),
        Command::BridgeBench(options) => load::bench(&sh, options),
        Command::Soak(options) => load::soak(&sh, options),
        Command::Conformance(options) => conformance::run(&sh, &options),
        Command::Costs => costs::write(&sh),
        Command::Dist(options) => dist::run(&sh, &options),
        Command::Fuzz(options) => fuzz::run(&sh, &options),
        Command::Header => header::write(&sh),
    }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
