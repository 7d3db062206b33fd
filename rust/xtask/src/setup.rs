//! Installs what a step needs. All but Debian's packages and rustup's targets stays under `target/`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

/// Runs a command with its output on stderr, since stdout may be a report in JSON.
pub fn aside(command: Cmd) -> Result<()> {
    let line = command.to_string();
    eprintln!("$ {line}");
    let status = std::process::Command::from(command)
        .stdout(std::io::stderr())
        .status()
        .with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

fn succeeds(command: Cmd) -> bool {
    command.output().is_ok()
}

/// Installs those of the whitespace-separated Debian `packages` that are missing.
pub fn debian(sh: &Shell, packages: &str) -> Result<()> {
    if !succeeds(cmd!(sh, "apt-get --version")) {
        eprintln!("note: there is no apt-get, so these are assumed to be installed: {packages}");
        return Ok(());
    }
    let format = "${db:Status-Status}\n";
    let missing: Vec<_> = packages
        .split_whitespace()
        .filter(|package| {
            let states = cmd!(sh, "dpkg-query --show --showformat={format} {package}");
            let states = states.ignore_stderr().read().unwrap_or_default();
            !states.lines().any(|state| state == "installed")
        })
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    apt_get(sh, &["update"])?;
    let verb = ["install", "--yes", "--no-install-recommends"];
    apt_get(sh, &[&verb[..], &missing].concat())
}

fn apt_get(sh: &Shell, args: &[&str]) -> Result<()> {
    let is_root = cmd!(sh, "id -u").read()? == "0";
    let apt = sh.cmd(if is_root { "env" } else { "sudo" });
    let apt = apt.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    aside(apt.args(["-o", "DPkg::Lock::Timeout=600"]).args(args))
}

/// Runs `make` unless `folder` was last made from the same `recipe` file.
fn unless_current(
    sh: &Shell,
    folder: &str,
    recipe: &str,
    make: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let stamp = format!("{folder}/.installed");
    let recipe = sh.read_file(recipe)?;
    if sh.read_file(&stamp).ok().as_ref() != Some(&recipe) {
        make()?;
        sh.write_file(stamp, recipe)?;
    }
    Ok(())
}

/// Makes `target/<name>` a virtual environment with `requirements`, and returns its Python.
pub fn python(sh: &Shell, name: &str, requirements: &str) -> Result<PathBuf> {
    let venv = format!("target/{name}");
    let python = sh.current_dir().join(&venv).join("bin/python");
    unless_current(sh, &venv, requirements, || {
        if !succeeds(cmd!(sh, "python3 -m ensurepip --version")) {
            debian(sh, "python3 python3-venv")?;
        }
        aside(cmd!(sh, "python3 -m venv --clear {venv}"))?;
        aside(cmd!(sh, "{python} -m pip install -q -r {requirements}"))
    })?;
    Ok(python)
}

/// Installs the locked Node packages of the project in `folder`.
pub fn node(sh: &Shell, folder: &str) -> Result<()> {
    let lock = format!("{folder}/package-lock.json");
    unless_current(sh, &format!("{folder}/node_modules"), &lock, || {
        let install = cmd!(sh, "npm ci --engine-strict --no-audit --no-fund");
        aside(install.args(["--prefix", folder])).context("these tests need Node.js 26")
    })
}
