//! Runs the targets of `rust/fuzz` under libFuzzer. All that it writes stays in `target/fuzz`.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::setup;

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
    let tool = "target/cargo-fuzz/bin/cargo-fuzz";
    if !sh.path_exists(tool) {
        let install = cmd!(sh, "cargo install --locked --debug cargo-fuzz@0.13.2");
        install.args(["--root", "target/cargo-fuzz"]).run()?;
    }
    let chosen = |name: &&String| options.targets.is_empty() || options.targets.contains(name);
    let mut failed = Vec::new();
    for name in known.iter().filter(chosen) {
        if let Err(error) = fuzz(sh, tool, name, options.seconds) {
            eprintln!("error: {error:#}");
            failed.push(&name[..]);
        }
    }
    ensure!(failed.is_empty(), "failed targets: {}", failed.join(" "));
    Ok(())
}

fn fuzz(sh: &Shell, tool: &str, name: &str, seconds: u32) -> Result<()> {
    // The bridge has no unsafe code for a sanitizer to watch.
    let (side, flags) = match name.starts_with("device_") {
        true => ("device", ["--sanitizer=address", "--no-default-features"]),
        false => ("bridge", ["--sanitizer=none", "--features=bridge"]),
    };
    let build = format!("target/fuzz/{side}");
    cmd!(sh, "{tool} build --fuzz-dir rust/fuzz --target-dir {build}")
        .args(["--debug-assertions", "--codegen-units=16", name])
        .args(flags)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1")
        .run()?;

    let program = format!("{build}/{}/release/{name}", setup::host(sh)?);
    let corpus = sh.create_dir(format!("target/fuzz/corpus/{name}"))?;
    let prefix = format!("target/fuzz/{name}-");
    let seconds = seconds.to_string();
    cmd!(sh, "{program} {corpus} -max_total_time={seconds}")
        .args(["-max_len=2048", "-len_control=10", "-timeout=30"])
        .arg(format!("-artifact_prefix={prefix}"))
        .run()
        .with_context(|| format!("to see the finding again, run `{program} {prefix}*`"))
}
