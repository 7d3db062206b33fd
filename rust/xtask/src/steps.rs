//! Runs a list of steps to its end, so that one failure does not hide the next.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::Shell;

/// Runs the `chosen` steps, or all of them if none is chosen.
pub fn run<S: ValueEnum + Copy>(
    sh: &Shell,
    chosen: &[S],
    run_one: fn(&Shell, S) -> Result<()>,
) -> Result<()> {
    let steps = match chosen {
        [] => S::value_variants(),
        some => some,
    };
    let mut summary = String::new();
    let mut failed = Vec::new();
    for &step in steps {
        let value = step.to_possible_value().expect("no step is hidden");
        let name = value.get_name();
        println!("\n=== {name}");
        let start = Instant::now();
        let verdict = match run_one(sh, step) {
            Ok(()) => "ok",
            Err(error) => {
                eprintln!("error: {error:#}");
                failed.push(name.to_owned());
                "FAILED"
            }
        };
        summary += &format!("{name:14}{verdict:8}{:4} s\n", start.elapsed().as_secs());
    }
    let passed = steps.len() - failed.len();
    println!("\n{summary}steps: {passed} passed, {} failed", failed.len());
    ensure!(failed.is_empty(), "failed steps: {}", failed.join(" "));
    Ok(())
}
