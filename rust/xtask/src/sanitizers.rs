//! Runs the tests of the C side under sanitizers, with both the C and the Rust instrumented.

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::{setup, toolchain};

/// Those whose tests run C tools on the library, in one process.
const PACKAGES: [&str; 3] = [
    "--package=agentgatt-testbed",
    "--package=agentgatt-fixtures",
    "--package=agentgatt-tools",
];

struct Build {
    rust: &'static str,
    c: &'static str,
    /// The faults of the testbed's `planted` example, and words of the report that each must cause.
    faults: &'static [(&'static str, &'static str)],
}

/// Rust has no sanitizer for undefined behaviour. Its debug build checks overflow, alignment and
/// the conditions of unsafe functions.
const BUILDS: [Build; 2] = [
    Build {
        rust: "address",
        c: "address,undefined,float-cast-overflow",
        faults: &[
            ("overrun-in-c", "AddressSanitizer: heap-buffer-overflow"),
            ("overrun-in-rust", "AddressSanitizer: heap-buffer-overflow"),
            ("undefined-in-c", "signed integer overflow"),
            ("undefined-in-rust", "misaligned pointer dereference"),
        ],
    },
    Build {
        rust: "thread",
        c: "thread",
        faults: &[
            ("race-in-c", "ThreadSanitizer: data race"),
            ("race-in-rust", "ThreadSanitizer: data race"),
        ],
    },
];

impl Build {
    /// Unless `std` is instrumented too, its locks are not seen and all that they guard is a race.
    fn rebuilds_std(&self) -> bool {
        self.rust == "thread"
    }

    fn cargo<'a>(&self, sh: &'a Shell, verb: &str) -> Result<Cmd<'a>> {
        let (Self { rust, c, .. }, host) = (self, toolchain::host(sh)?);
        let mut cargo = cmd!(sh, "cargo {verb} --quiet --locked {PACKAGES...} --tests")
            .args(["--target", &host, "--target-dir"])
            .arg(format!("target/sanitizers/{rust}"))
            .env("RUSTC_BOOTSTRAP", "1")
            .env("RUSTFLAGS", format!("-Zsanitizer={rust}"))
            // The library has no allocator, and tests leak what must live for ever.
            .env("ASAN_OPTIONS", "detect_leaks=0")
            .env("TSAN_OPTIONS", "halt_on_error=1");
        for variable in ["CFLAGS", "CXXFLAGS"] {
            cargo = cargo.env(
                variable,
                format!("-fsanitize={c} -fno-sanitize-recover=all"),
            );
        }
        if self.rebuilds_std() {
            cargo = cargo.arg("-Zbuild-std");
        }
        Ok(cargo)
    }

    fn check(&self, sh: &Shell) -> Result<()> {
        if self.rebuilds_std() {
            toolchain::add_source(sh)?;
        }
        self.cargo(sh, "build")?.arg("--example=planted").run()?;
        let (name, host) = (self.rust, toolchain::host(sh)?);
        let planted = format!("target/sanitizers/{name}/{host}/debug/examples/planted");
        for (fault, words) in self.faults {
            let output = cmd!(sh, "{planted} {fault}").ignore_status().output()?;
            let report = String::from_utf8_lossy(&output.stderr);
            ensure!(
                !output.status.success() && report.contains(words),
                "the planted {fault} was not caught, so a real one would not be either:\n{report}"
            );
            println!("caught the planted {fault}: {words}");
        }
        Ok(self.cargo(sh, "test")?.arg("--no-fail-fast").run()?)
    }
}

pub fn check(sh: &Shell) -> Result<()> {
    setup::debian(sh, "g++")?;
    BUILDS.iter().try_for_each(|build| build.check(sh))
}
