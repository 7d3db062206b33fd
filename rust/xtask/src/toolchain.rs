//! Finds a Rust that can compile for a microcontroller, or rebuild its own library.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{PushEnv, Shell, cmd};

use crate::setup;

/// The newest Rust whose library's source is on conda-forge. No compiler builds another's library.
const FALLBACK: &str = "1.96.0";
const SOURCE: &str = "src/rust/library";

/// This machine's Rust target.
pub fn host(sh: &Shell) -> Result<String> {
    Ok(cmd!(sh, "rustc --print host-tuple").read()?)
}

/// While the result lives, `cargo` and `rustc` can compile for `target`.
pub fn for_target<'a>(sh: &'a Shell, target: &str) -> Result<PushEnv<'a>> {
    with_any(sh, &[target, SOURCE], ["target", "add", target])
}

/// While the result lives, `cargo` can rebuild the standard library.
pub fn with_source(sh: &Shell) -> Result<PushEnv<'_>> {
    with_any(sh, &[SOURCE], ["component", "add", "rust-src"])
}

/// Keeps the default toolchain if it has one of `parts`, or `rustup` can add that.
fn with_any<'a>(sh: &'a Shell, parts: &[&str], rustup: [&str; 3]) -> Result<PushEnv<'a>> {
    let path = sh.var("PATH")?;
    let rustlib = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?).join("lib/rustlib");
    let prefix = sh.current_dir().join(format!("target/rust-{FALLBACK}"));
    let has_fallback = prefix.join("lib/rustlib").join(SOURCE).exists();
    if parts.iter().any(|part| rustlib.join(part).exists())
        || !has_fallback && setup::aside(cmd!(sh, "rustup {rustup...}")).is_ok()
    {
        return Ok(sh.push_env("PATH", path));
    }
    if !has_fallback {
        let packages = ["rust", "rust-src", &format!("rust-std-{}", host(sh)?)];
        let create = cmd!(sh, "micromamba create --yes --quiet --no-deps -p {prefix}");
        let packages = packages.map(|name| format!("{name}={FALLBACK}"));
        setup::aside(create.args(["-c", "conda-forge"]).args(packages)).with_context(|| {
            format!(
                "`rustup {}` failed, and so did conda-forge",
                rustup.join(" ")
            )
        })?;
    }
    eprintln!(
        "note: using Rust {FALLBACK}, since the default lacks `rustup {}`",
        rustup.join(" ")
    );
    Ok(sh.push_env("PATH", format!("{}:{path}", prefix.join("bin").display())))
}
