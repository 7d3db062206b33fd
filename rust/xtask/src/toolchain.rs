//! Lets Rust compile for a microcontroller, or rebuild its own library.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup;

const SOURCE: &str = "src/rust/library";

/// This machine's Rust target.
pub fn host(sh: &Shell) -> Result<String> {
    Ok(cmd!(sh, "rustc --print host-tuple").read()?)
}

/// Installs Rust's library for `target` or, where `rustup` has none, the source to build it from.
pub fn add_target(sh: &Shell, target: &str) -> Result<()> {
    if has(sh, target)? || has(sh, SOURCE)? {
        return Ok(());
    }
    setup::aside(cmd!(sh, "rustup target add {target}")).or_else(|_| add_source(sh))
}

pub fn add_source(sh: &Shell) -> Result<()> {
    if has(sh, SOURCE)? {
        return Ok(());
    }
    setup::aside(cmd!(sh, "rustup component add rust-src"))
}

fn has(sh: &Shell, part: &str) -> Result<bool> {
    let sysroot = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?);
    Ok(sysroot.join("lib/rustlib").join(part).exists())
}
