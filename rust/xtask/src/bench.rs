//! `cargo xtask bench`. `docs/performance.md` gives the method.

mod baseline;
mod case;
mod figures;
mod growth;
mod guest;
mod lamp;
mod profile;
mod rover;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use xshell::Shell;

use crate::cross::Target;
use figures::Figure;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, value_enum, default_value = "arm")]
    target: Target,
    /// Take only the figures that have a budget, which is quicker
    #[arg(long, conflicts_with_all = ["profile", "flash", "save"])]
    budgets: bool,
    /// Print one flat JSON object
    #[arg(long, group = "mode")]
    json: bool,
    /// Show the instructions of one case by function
    #[arg(long, group = "mode", value_name = "CASE", num_args = 0..=1, default_missing_value = "call")]
    profile: Option<String>,
    /// Show the flash of one image by symbol
    #[arg(long, group = "mode", value_name = "IMAGE", num_args = 0..=1, default_missing_value = "base")]
    #[arg(value_parser = ["base", "full"])]
    flash: Option<String>,
    /// Write the figures to the documentation, and hold later changes to them
    #[arg(long, group = "mode", conflicts_with = "target")]
    save: bool,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    if options.save {
        return baseline::save(sh, &measure_all(sh)?);
    }
    let target = options.target;
    if let Some(case) = &options.profile {
        return profile::instructions(sh, target, case);
    }
    if let Some(image) = &options.flash {
        return profile::flash(sh, target, image);
    }
    let images = if options.budgets {
        &figures::BUDGET_IMAGES[..]
    } else {
        &[]
    };
    let folder = target.build_only(sh, "bench", images)?;
    let figures = figures::measure(sh, target, &folder, options.budgets)?;
    if options.json {
        println!("{:#}", to_json(&figures));
    } else {
        print_table(target, &figures);
    }
    Ok(())
}

/// The step of `cargo xtask test`.
pub fn check(sh: &Shell) -> Result<()> {
    let measured = measure_all(sh)?;
    for (target, figures) in &measured {
        let steep = figures.iter().filter(|figure| figure.is_steep);
        let keys = steep.map(|f| &f.key[..]).collect::<Vec<_>>().join(", ");
        let name = target.name();
        ensure!(
            keys.is_empty(),
            "{name}: cost grows faster than the work in {keys}"
        );
    }
    baseline::check(sh, &measured)
}

fn measure_all(sh: &Shell) -> Result<Vec<(Target, Vec<Figure>)>> {
    let measure = |target: Target| {
        let figures = figures::measure(sh, target, &target.build(sh, "bench")?, false)?;
        print_table(target, &figures);
        Ok((target, figures))
    };
    [Target::Arm, Target::Riscv]
        .into_iter()
        .map(measure)
        .collect()
}

fn to_json(figures: &[Figure]) -> Value {
    let number = |value: f64| match value.fract() {
        0. => json!(value as u64),
        _ => json!(value),
    };
    figures.iter().map(|f| (&f.key, number(f.value))).collect()
}

fn print_table(target: Target, figures: &[Figure]) {
    println!(
        "{:36}{:>8}{:>8}",
        format!("{}, emulated", target.name()),
        "value",
        "budget"
    );
    for figure @ Figure {
        key, value, note, ..
    } in figures
    {
        let budget = figure.budget().filter(|_| target != Target::Riscv);
        let mark = if budget.is_some_and(|b| *value > b) {
            "OVER"
        } else if figure.is_steep {
            "STEEP"
        } else {
            ""
        };
        let budget = budget.map(|b| b.to_string()).unwrap_or_default();
        println!("{key:36}{value:8}{budget:>8} {mark:6}{note}");
    }
}
