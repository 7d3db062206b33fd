//! `cargo xtask conformance`: MCP's official suite, through the bridge, to the fixtures' device.

mod score;
mod server;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::setup;
use server::Server;

/// Each revision, and the number of server scenarios that the suite scores for it.
const REVISIONS: [(&str, usize); 2] = [("2025-11-25", 30), ("2026-07-28", 37)];
const PROJECT: &str = "tests/conformance";
const SUITE: &str = "tests/conformance/node_modules/.bin/conformance";

#[derive(clap::Args)]
pub struct Options {
    /// Only serve the fixtures at /mcp, on HOST:PORT or on a PORT of loopback
    #[arg(long, value_name = "ADDR")]
    serve: Option<String>,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    setup::aside(cmd!(
        sh,
        "cargo build --locked -p agentgatt -p agentgatt-fixtures"
    ))?;
    match &options.serve {
        Some(address) => server::become_it(address),
        None => check(sh),
    }
}

/// The step of `cargo xtask test`. The bridge and the device must have been built.
pub fn check(sh: &Shell) -> Result<()> {
    setup::node(sh, PROJECT)?;
    let mut summary = String::new();
    let mut failed = 0;
    for (revision, count) in REVISIONS {
        println!("\nMCP {revision}");
        let passed = run_revision(sh, revision, count)?;
        summary += &format!("\n{revision}: {passed} of {count} scored scenarios passed");
        failed += count - passed;
    }
    println!("{summary}");
    ensure!(
        failed == 0,
        "{failed} scenarios failed; target/conformance has each check and both sides' logs"
    );
    Ok(())
}

/// Runs one revision's scenarios on a fresh device, and gives how many scored ones passed.
fn run_revision(sh: &Shell, revision: &str, count: usize) -> Result<usize> {
    let listing = cmd!(sh, "node {SUITE} list --requirements {revision}").read()?;
    let scored = score::scored(&listing);
    ensure!(
        scored.len() == count,
        "the suite scores {} scenarios of {revision}, not {count}",
        scored.len()
    );

    let folder = sh.current_dir().join("target/conformance").join(revision);
    sh.remove_path(&folder)?;
    sh.create_dir(&folder)?;
    let server = Server::start(&folder)?;
    let suite = cmd!(sh, "node {SUITE} server --requirements {revision}");
    let suite = suite
        .args(["--url", &server.url, "--output-dir"])
        .arg(&folder);
    let output = suite.ignore_status().output()?;
    drop(server);
    let log = [output.stdout, output.stderr].concat();
    sh.write_file(folder.join("suite.log"), log)?;

    let mut results = score::read(&folder)?;
    let mut passed = 0;
    for name in scored {
        let scenario = results.remove(name).unwrap_or_default();
        passed += usize::from(scenario.has_passed());
        scenario.print(name);
    }
    let mut failing = Vec::new();
    for (name, scenario) in results {
        if scenario.has_passed() {
            scenario.print(&format!("{name} (not scored)"));
        } else {
            failing.push(name);
        }
    }
    if !failing.is_empty() {
        println!("failed, and not scored: {}", failing.join(" "));
    }
    ensure!(
        output.status.success() || passed < count,
        "the suite failed for a reason of its own; see {}/suite.log",
        folder.display()
    );
    Ok(passed)
}
