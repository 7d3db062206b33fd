//! Builds a CMake project for a microcontroller, looks into what it made, and runs it in QEMU.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::{Cmd, Shell, cmd};

use crate::{setup, toolchain};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Target {
    /// Cortex-M33, soft float
    Arm,
    /// Cortex-M33, hard float
    ArmHard,
    /// RV32IMC
    Riscv,
}

pub struct Symbol {
    pub name: String,
    /// As `nm` prints it: upper case if global, `U` if undefined.
    pub kind: char,
    pub address: u64,
    pub size: u64,
}

impl Target {
    /// Also the name of its file in `cmake/toolchains`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Arm => "arm",
            Self::ArmHard => "arm-hard",
            Self::Riscv => "riscv",
        }
    }

    fn rust(self) -> &'static str {
        match self {
            Self::Arm => "thumbv8m.main-none-eabi",
            Self::ArmHard => "thumbv8m.main-none-eabihf",
            Self::Riscv => "riscv32imc-unknown-none-elf",
        }
    }

    /// GCC's name for the target, and Debian's package of its emulator.
    fn gnu(self) -> (&'static str, &'static str) {
        match self {
            Self::Arm | Self::ArmHard => ("arm-none-eabi", "qemu-system-arm"),
            Self::Riscv => ("riscv64-unknown-elf", "qemu-system-misc"),
        }
    }

    /// GCC or one of the binutils.
    pub fn tool<'a>(self, sh: &'a Shell, name: &str) -> Cmd<'a> {
        sh.cmd(format!("{}-{name}", self.gnu().0))
    }

    /// Builds the project in `source`, and returns its build folder.
    pub fn build(self, sh: &Shell, source: &str) -> Result<PathBuf> {
        self.build_only(sh, source, &[])
    }

    /// The same for some of its targets, or with none for all.
    pub fn build_only(self, sh: &Shell, source: &str, targets: &[&str]) -> Result<PathBuf> {
        let (gnu, qemu) = self.gnu();
        setup::debian(
            sh,
            &format!("cmake ninja-build gcc-{gnu} picolibc-{gnu} {qemu}"),
        )?;
        toolchain::add_target(sh, self.rust())?;

        let root = sh.current_dir();
        let name = self.name();
        let folder = root.join("target/cross").join(name).join(source);
        let file = root.join(format!("cmake/toolchains/{name}.cmake"));
        let cache = root.join("target/cross/cargo");
        // Afresh, since CMake reads a toolchain's flags only once. Ninja keeps what is unchanged.
        sh.remove_path(folder.join("CMakeCache.txt"))?;
        cmd!(
            sh,
            "cmake -GNinja -S {source} -B {folder} --toolchain {file}"
        )
        .arg("-DCMAKE_COMPILE_WARNING_AS_ERROR=ON")
        .env("AGENTGATT_CARGO_CACHE", cache)
        .read()?;
        setup::aside(cmd!(sh, "ninja --quiet -C {folder} {targets...}"))?;
        Ok(folder)
    }

    pub fn symbols(self, sh: &Shell, file: &Path) -> Result<Vec<Symbol>> {
        let nm = self.tool(sh, "nm").args(["--demangle", "--format=sysv"]);
        let table = nm.arg(file).read()?;
        // A demangled name may hold the separator, so the six other columns go first.
        let rows = table.lines().filter_map(|row| {
            let columns: Vec<_> = row.rsplitn(7, '|').map(str::trim).collect();
            let [_, _, size, _, kind, address, name] = columns[..] else {
                return None;
            };
            Some(Symbol {
                name: name.to_owned(),
                kind: kind.chars().next()?,
                address: u64::from_str_radix(address, 16).unwrap_or(0),
                size: u64::from_str_radix(size, 16).unwrap_or(0),
            })
        });
        Ok(rows.collect())
    }

    /// An image's bytes of flash (text, rodata and data) and of static RAM (data and bss).
    pub fn size(self, sh: &Shell, image: &Path) -> Result<(u64, u64)> {
        let table = self.tool(sh, "size").arg(image).read()?;
        let mut numbers = table
            .split_whitespace()
            .filter_map(|n| n.parse::<u64>().ok());
        let mut next = || numbers.next().context("cannot read the output of `size`");
        let (text, data, bss) = (next()?, next()?, next()?);
        Ok((text + data, data + bss))
    }

    /// Runs `image` with no devices attached, and stops it if it hangs.
    pub fn qemu<'a>(self, sh: &'a Shell, image: &Path) -> Cmd<'a> {
        let machine = match self {
            Self::Arm | Self::ArmHard => "qemu-system-arm -M mps2-an505",
            Self::Riscv => "qemu-system-riscv32 -M virt -bios none",
        };
        let machine = machine.split(' ');
        cmd!(sh, "timeout --verbose 120 {machine...} -kernel {image}").args([
            "-display",
            "none",
            "-monitor",
            "none",
            "-semihosting",
        ])
    }
}
