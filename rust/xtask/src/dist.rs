//! The prebuilt libraries, and the proof that a wrong one does not link.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::cross::Target;
use crate::{setup, symbols, toolchain};

/// Every target that `zephyr/rust_target.cmake` chooses for a microcontroller.
const TARGETS: [&str; 10] = [
    "thumbv8m.main-none-eabi",
    "thumbv8m.main-none-eabihf",
    "thumbv8m.base-none-eabi",
    "thumbv7em-none-eabi",
    "thumbv7em-none-eabihf",
    "thumbv7m-none-eabi",
    "thumbv6m-none-eabi",
    "riscv32imc-unknown-none-elf",
    "riscv32i-unknown-none-elf",
    XTENSA,
];
const XTENSA: &str = "xtensa-esp32s3-none-elf";

#[derive(clap::Args)]
pub struct Options {
    /// The Rust targets [default: all, with Xtensa if its compiler is installed]
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let dist = sh.current_dir().join("target/dist");
    for target in TARGETS {
        let is_named = options.targets.iter().any(|named| named == target);
        if !is_named && !options.targets.is_empty() {
            continue;
        }
        let esp = cmd!(sh, "rustc +esp --version").ignore_stderr();
        if !is_named && target == XTENSA && esp.read().is_err() {
            println!("{target}: NOT BUILT, since `espup install` has not been run");
        } else {
            build(sh, target, &dist)?;
        }
    }
    Ok(())
}

fn library(dist: &Path, target: &str, variant: &str) -> PathBuf {
    dist.join(format!("{target}/libagentgatt_{variant}.a"))
}

fn build(sh: &Shell, target: &str, dist: &Path) -> Result<()> {
    let gnu = match target {
        XTENSA => "xtensa-esp32s3-elf",
        _ if target.starts_with("riscv") => "riscv64-unknown-elf",
        _ => "arm-none-eabi",
    };
    if target != XTENSA {
        setup::debian(sh, &format!("cmake ninja-build binutils-{gnu}"))?;
        toolchain::add_target(sh, target)?;
    }
    let folder = sh.current_dir().join("target/cross/dist").join(target);
    cmd!(sh, "cmake -GNinja -S cmake/dist -B {folder} -DDIST={dist}")
        .arg(format!("-DRUST_TARGET={target}"))
        .arg(format!("-DCMAKE_AR:STRING={gnu}-ar"))
        .arg(format!("-DCMAKE_OBJCOPY:STRING={gnu}-objcopy"))
        .read()?;
    setup::aside(cmd!(sh, "ninja --quiet -C {folder}"))?;

    for variant in ["standard", "full"] {
        // Any GNU nm reads any 32-bit ELF file's symbols.
        let symbols = Target::Arm.symbols(sh, &library(dist, target, variant))?;
        symbols::check_exports(&symbols, &format!("the {variant} library for {target}"))?;
    }
    println!("{target}: both libraries define only agentgatt_*");
    Ok(())
}

pub fn check(sh: &Shell) -> Result<()> {
    let dist = sh.current_dir().join("target/dist");
    build(sh, TARGETS[0], &dist)?;
    setup::debian(sh, "gcc-arm-none-eabi picolibc-arm-none-eabi")?;

    let (ours, others) = (dist.join("include"), PathBuf::from("include"));
    for (headers, variant, feature, missing) in [
        (&ours, "standard", "pending", None),
        (&ours, "full", "rich", None),
        (&ours, "standard", "rich", Some("agentgatt_feature_rich")),
        (&others, "full", "rich", Some("agentgatt_init")),
    ] {
        let link = Target::Arm
            .tool(sh, "gcc")
            .args(["-mcpu=cortex-m33", "--specs=picolibc.specs", "-I"])
            .arg(headers)
            .args(["tests/link/prebuilt.c", "-o", "target/cross/prebuilt.elf"])
            .arg(library(&dist, TARGETS[0], variant))
            .arg(format!("-Wl,--require-defined=agentgatt_feature_{feature}"));
        let output = link.ignore_status().output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success() == missing.is_none() && said.contains(missing.unwrap_or("")),
            "linking {variant} for {feature} should miss {missing:?}, but gave: {said}"
        );
    }
    println!("a prebuilt library links only with its own headers and features");
    Ok(())
}
