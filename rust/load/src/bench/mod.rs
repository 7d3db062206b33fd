//! The bridge's benchmark.

mod cases;
pub mod echo;
mod measure;

use std::{cell::Cell, fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use serde_json::{Map, Value, json};

use self::{
    cases::{CASES, Case},
    measure::{Figures, Run},
};
use crate::{fleet::Device, server::Program};

const COLUMNS: [&str; 10] = [
    "calls_per_s",
    "times_baseline",
    "cpu_ms",
    "call_ms",
    "added_ms",
    "start_ms",
    "first_list_ms",
    "list_ms",
    "peak_mb",
    "idle_ms_per_s",
];

#[derive(clap::Args)]
pub struct Options {
    /// [default: all]
    #[arg(value_parser = PossibleValuesParser::new(CASES.iter().map(|case| case.name)))]
    cases: Vec<String>,
    /// How long each figure is measured for
    #[arg(long, default_value_t = 1000)]
    ms: u64,
    /// A Python that has the SDK
    #[arg(long, required_unless_present = "no_baseline")]
    python: Option<PathBuf>,
    /// Time only the bridge
    #[arg(long)]
    no_baseline: bool,
    /// Print a line of JSON for each case
    #[arg(long)]
    json: bool,
}

pub async fn run(options: Options) -> Result<()> {
    if !options.json {
        println!("{:20}{}", "", COLUMNS.join("  "));
    }
    let is_chosen = |case: &&Case| {
        options.cases.is_empty() || options.cases.iter().any(|name| name == case.name)
    };
    for &case in CASES.iter().filter(is_chosen) {
        let (bridge, baseline) = measure(case, &options).await.context(case.name)?;
        if options.json {
            let (bridge, baseline) = (object(&bridge), baseline.as_ref().map(object));
            let line = json!({"case": case.name, "bridge": bridge, "baseline": baseline});
            println!("{line}");
        } else {
            println!("{}", row(case.name, &bridge));
            baseline.inspect(|figures| println!("{}", row("  baseline", figures)));
        }
    }
    Ok(())
}

/// The figures of the bridge and of the baseline, on the same devices.
async fn measure(case: Case, options: &Options) -> Result<(Figures, Option<Figures>)> {
    let folder = tempfile::tempdir()?;
    let fleet = match case.serial {
        true => vec![Device::on_serial(case.tools, folder.path())?],
        false => Device::fleet(case.devices, case.tools, folder.path())?,
    };
    let run = Run {
        case,
        fleet: &fleet,
        time: Duration::from_millis(options.ms),
        calls: Cell::new(0),
    };
    let mut program = Program::bridge(folder.path())?;
    if case.token {
        program.require_token(folder.path())?;
    }
    let capture = folder.path().join("capture.jsonl");
    if case.capture {
        program
            .flags
            .extend(["--capture".into(), (&capture).into()]);
    }
    let mut bridge = run.of(&program).await?;
    if case.capture {
        let rows = fs::read_to_string(capture)?;
        let (captured, made) = (rows.matches(r#""tools/call""#).count(), run.calls.get());
        ensure!(captured == made, "{captured} calls of {made} were captured");
    }
    let Some(python) = options.python.as_ref().filter(|_| !options.no_baseline) else {
        return Ok((bridge, None));
    };
    let baseline = run.of(&Program::baseline(python)).await;
    let baseline = baseline.context("the baseline")?;
    let rates = find(&bridge, "calls_per_s").zip(find(&baseline, "calls_per_s"));
    bridge.extend(rates.map(|(ours, theirs)| ("times_baseline", ours / theirs)));
    Ok((bridge, Some(baseline)))
}

fn find(figures: &Figures, key: &str) -> Option<f64> {
    let found = figures.iter().find(|(name, _)| *name == key);
    found.map(|(_, value)| *value)
}

fn object(figures: &Figures) -> Map<String, Value> {
    let member = |&(key, value): &(&str, f64)| (key.into(), value.into());
    figures.iter().map(member).collect()
}

fn row(name: &str, figures: &Figures) -> String {
    let cell = |key: &str| {
        let text = match find(figures, key) {
            Some(value @ 100.0..) => format!("{value:.0}"),
            Some(value @ 1.0..) => format!("{value:.1}"),
            Some(value) => format!("{value:.3}"),
            None => "-".into(),
        };
        format!("{text:>0$}", key.len())
    };
    format!("{name:20}{}", COLUMNS.map(cell).join("  "))
}
