//! Runs the targets of `rust/fuzz` under libFuzzer. Corpora and findings stay in `target/fuzz`.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::setup;

/// Noting where each block was allocated would take most of the time.
const ASAN_OPTIONS: &str = "detect_leaks=0:malloc_context_size=0:quarantine_size_mb=8";

#[derive(clap::Args)]
pub struct Options {
    /// The targets, as in rust/fuzz/src/bin [default: all]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let files = sh.read_dir("rust/fuzz/src/bin")?;
    let names = files.iter().filter_map(|file| file.file_stem()?.to_str());
    let known = Vec::from_iter(names.map(String::from));
    if let Some(unknown) = options.targets.iter().find(|name| !known.contains(name)) {
        anyhow::bail!("no target {unknown}; there are {}", known.join(", "));
    }
    setup::debian(sh, "g++")?;
    let chosen = |name: &&String| options.targets.is_empty() || options.targets.contains(name);
    let mut failed = Vec::new();
    for name in known.iter().filter(chosen) {
        if let Err(error) = fuzz(sh, name, options.seconds) {
            eprintln!("error: {error:#}");
            failed.push(&name[..]);
        }
    }
    ensure!(failed.is_empty(), "failed targets: {}", failed.join(" "));
    Ok(())
}

fn fuzz(sh: &Shell, name: &str, seconds: u32) -> Result<()> {
    let packages = match name.starts_with("device_") {
        true => &["--package=agentgatt-fuzz", "--no-default-features"][..],
        false => &["--workspace"],
    };
    let hot = ["libfuzzer-sys", "serde_json", "crc32fast"];
    let optimised = hot.map(|name| format!("--config=profile.dev.package.{name}.opt-level=2"));
    let wrapper = sh.current_dir().join("rust/fuzz/instrument");
    cmd!(sh, "cargo build --locked {packages...} --bin {name}")
        .args(optimised)
        .env("RUSTC_WORKSPACE_WRAPPER", wrapper)
        .run()?;
    // Cargo puts it beside this program, where the next ordinary build would replace it.
    let program = sh.create_dir("target/fuzz")?.join(name);
    sh.copy_file(std::env::current_exe()?.with_file_name(name), &program)?;

    let corpus = sh.create_dir(format!("target/fuzz/corpus/{name}"))?;
    let prefix = format!("target/fuzz/{name}-");
    let seconds = seconds.to_string();
    cmd!(sh, "{program} {corpus} -max_total_time={seconds}")
        .args(["-max_len=1024", "-len_control=0", "-timeout=30"])
        .arg(format!("-artifact_prefix={prefix}"))
        .env("ASAN_OPTIONS", ASAN_OPTIONS)
        .run()
        .with_context(|| format!("to see it again, run `target/fuzz/{name} {prefix}*`"))
}
