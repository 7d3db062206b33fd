//! The committed figures, which a change may exceed by at most 3%.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::figures::Figure;
use crate::cross::Target;

const FILE: &str = "bench/baseline.json";
const TOLERANCE: f64 = 1.03;

/// Counts repeat exactly, but only with the same compilers.
fn compilers(sh: &Shell) -> Result<String> {
    let rustc = cmd!(sh, "rustc --version").read()?;
    let gcc = Target::Arm.tool(sh, "gcc").arg("-dumpversion").read()?;
    Ok(format!("{rustc}, gcc {gcc}"))
}

pub fn save(sh: &Shell, figures: &[Figure]) -> Result<()> {
    let baseline = json!({"compilers": compilers(sh)?, "figures": super::to_json(figures)});
    Ok(sh.write_file(FILE, format!("{baseline:#}\n"))?)
}

fn regressions(figures: &[Figure], committed: &BTreeMap<String, f64>) -> Vec<String> {
    let complaints =
        figures
            .iter()
            .filter_map(|Figure { key, value, .. }| match committed.get(key) {
                None => Some(format!("{key} is new")),
                Some(old) if *value > old * TOLERANCE => {
                    Some(format!("{key} grew from {old} to {value}"))
                }
                Some(_) => None,
            });
    complaints.collect()
}

pub fn check(sh: &Shell, figures: &[Figure]) -> Result<()> {
    let mut baseline: Value = serde_json::from_str(&sh.read_file(FILE)?)?;
    let (theirs, ours) = (baseline["compilers"].take(), compilers(sh)?);
    if theirs != ours {
        println!("SKIPPED the comparison: {FILE} is from {theirs}, and this is \"{ours}\"");
        return Ok(());
    }
    let grown = regressions(
        figures,
        &serde_json::from_value(baseline["figures"].take())?,
    );
    ensure!(
        grown.is_empty(),
        "{}\nFind the cause with `cargo xtask bench --profile`, or accept it with `--save`.",
        grown.join("\n")
    );
    println!("no figure is more than 3% over {FILE}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_past_three_percent_and_an_unknown_figure_are_reported() {
        let figure = |(key, value): (&str, f64)| Figure {
            key: key.into(),
            value,
            note: String::new(),
        };
        let figures = [("a", 1029.), ("b", 1031.), ("heap", 1.), ("c", 0.)].map(figure);
        let committed = [("a", 1000.), ("b", 1000.), ("heap", 0.)].map(|(k, v)| (k.into(), v));
        assert_eq!(
            regressions(&figures, &committed.into()),
            [
                "b grew from 1000 to 1031",
                "heap grew from 0 to 1",
                "c is new"
            ]
        );
    }
}
