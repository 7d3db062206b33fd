//! The steps of `cargo xtask lint`.

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{header, setup, sources, test};

#[derive(Clone, Copy, ValueEnum)]
pub enum Step {
    Rustfmt,
    /// Every target of every crate
    Clippy,
    /// Clippy on the firmware library: with no feature, with all, and with each one off
    Features,
    ClangFormat,
    Ruff,
}

pub fn run(sh: &Shell, step: Step) -> Result<()> {
    match step {
        Step::Rustfmt => cmd!(sh, "cargo fmt --all --check").run()?,
        Step::Clippy => {
            setup::debian(sh, test::HOST_PACKAGES)?;
            let clippy = cmd!(sh, "cargo clippy --locked --workspace --all-targets");
            clippy.args(["--keep-going", "--", "-Dwarnings"]).run()?;
        }
        Step::Features => features(sh)?,
        Step::ClangFormat => {
            // Each release of clang-format lays out some macros differently.
            setup::debian(sh, "clang-format-14")?;
            let mut files = sources::with_extension(sh, &["c", "h", "cpp"])?;
            files.retain(|file| !file.ends_with(header::HEADER));
            let check = cmd!(sh, "clang-format-14 --dry-run --Werror {files...}");
            check.quiet().run().context("C files are not formatted")?;
        }
        Step::Ruff => {
            let python = setup::python(sh, "lint-venv", ".ci/requirements.txt")?;
            cmd!(sh, "{python} -m ruff check --no-cache").run()?;
            cmd!(sh, "{python} -m ruff format --check --no-cache").run()?;
        }
    }
    Ok(())
}

fn features(sh: &Shell) -> Result<()> {
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let ffi = packages.find(|package| package["name"] == "agentgatt-ffi");
    let table = &ffi.context("the workspace has no agentgatt-ffi")?["features"];
    let all: Vec<String> = serde_json::from_value(table["full"].clone())?;

    let without = |off: &String| {
        let needs_it = |on: &String| {
            table[on]
                .as_array()
                .is_some_and(|n| n.contains(&off[..].into()))
        };
        let rest = all.iter().filter(|on| *on != off && !needs_it(on));
        rest.cloned().collect()
    };
    for set in [vec![], vec!["serial".into()], all.clone()]
        .into_iter()
        .chain(all.iter().map(without))
    {
        let set = set.join(",");
        cmd!(
            sh,
            "cargo clippy --quiet --locked -p agentgatt-ffi --profile firmware"
        )
        .args([
            "--no-default-features",
            "--features",
            &format!("firmware,{set}"),
        ])
        .args(["--", "-Dwarnings"])
        .run()?;
    }
    Ok(())
}
