//! The steps of `cargo xtask test`, quickest first.

use anyhow::Result;
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::{bare_metal, bench, conformance, dist, docs, header, sanitizers, setup, symbols};

/// What the workspace's tests need to read the headers back and to compile them as C++.
pub const HOST_PACKAGES: &str = "g++ libclang-dev";

#[derive(Clone, Copy, ValueEnum)]
pub enum Step {
    /// abi.h is what cbindgen makes of rust/ffi
    Header,
    /// Excerpts and links in the documentation
    Docs,
    /// What the cross-built library defines and needs, and that it neither panics nor recurses
    Symbols,
    /// A prebuilt library links only with its own headers and features
    Dist,
    /// samples/bare-metal, in QEMU
    BareMetal,
    /// The benchmark, against the committed counts
    Bench,
    /// The tests of every crate
    Cargo,
    /// The tests of the C side, under the address, undefined-behaviour and thread sanitizers
    Sanitizers,
    /// MCP's conformance suite, through the bridge to a test device
    Conformance,
    /// The official MCP clients, BlueZ and Zephyr firmware
    Pytest,
}

pub fn run(sh: &Shell, step: Step) -> Result<()> {
    match step {
        Step::Header => header::check(sh),
        Step::Docs => docs::check(sh),
        Step::Symbols => symbols::check(sh),
        Step::Dist => dist::check(sh),
        Step::BareMetal => bare_metal::check(sh),
        Step::Bench => bench::check(sh),
        Step::Cargo => {
            build(sh)?;
            Ok(cmd!(sh, "cargo test --locked --workspace --no-fail-fast").run()?)
        }
        Step::Sanitizers => sanitizers::check(sh),
        Step::Conformance => {
            build(sh)?;
            conformance::check(sh)
        }
        Step::Pytest => pytest(sh),
    }
}

/// Builds the command with the tests, so that their dependencies are compiled once.
fn build(sh: &Shell) -> Result<()> {
    setup::debian(sh, HOST_PACKAGES)?;
    // Cargo puts the command beside this program.
    let command = std::env::current_exe()?.with_file_name("agentgatt");
    sh.set_var("AGENTGATT_BIN", command);
    cmd!(sh, "cargo build --locked --workspace --all-targets").run()?;
    Ok(())
}

fn pytest(sh: &Shell) -> Result<()> {
    build(sh)?;
    setup::debian(sh, &sh.read_file("tests/debian-packages.txt")?)?;
    setup::node(sh, "tests/clients/typescript")?;
    let python = setup::python(sh, "venv", "tests/requirements.txt")?;
    Ok(cmd!(sh, "{python} -m pytest tests").run()?)
}
