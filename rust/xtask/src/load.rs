//! `cargo xtask bridge-bench` and `cargo xtask soak`, which `rust/load` carries out.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    /// Passed on; --help lists them
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn bench(sh: &Shell, Options { mut arguments }: Options) -> Result<()> {
    let python = setup::python(sh, "venv", "tests/requirements.txt")?;
    arguments.push(format!("--python={}", python.display()));
    run(sh, "bridge-bench", &arguments)
}

pub fn soak(sh: &Shell, Options { arguments }: Options) -> Result<()> {
    run(sh, "soak", &arguments)
}

fn run(sh: &Shell, command: &str, arguments: &[String]) -> Result<()> {
    let build = cmd!(sh, "cargo build --release --locked");
    setup::aside(build.args(["-p", "agentgatt", "-p", "agentgatt-load"]))?;
    // This program is in the folder of another profile.
    let program = std::env::current_exe()?.with_file_name("../release/agentgatt-load");
    Ok(cmd!(sh, "{program} {command} {arguments...}")
        .quiet()
        .run()?)
}
