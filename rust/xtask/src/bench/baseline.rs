//! The committed figures, which a change may exceed by at most 3%.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::figures::Figure;
use crate::cross::Target;

const FILE: &str = "bench/baseline.json";
const PAGE: &str = "docs/performance.md";
const TOLERANCE: f64 = 1.03;

/// Counts repeat exactly, but only with the same compilers.
fn compilers(sh: &Shell) -> Result<String> {
    let rustc = cmd!(sh, "rustc --version").read()?;
    let gcc = Target::Arm.tool(sh, "gcc").arg("-dumpversion").read()?;
    Ok(format!("{rustc}, gcc {gcc}"))
}

pub fn save(sh: &Shell, measured: &[(Target, Vec<Figure>)]) -> Result<()> {
    let mut baseline = json!({"compilers": compilers(sh)?});
    let mut page = sh.read_file(PAGE)?;
    for (column, (target, figures)) in measured.iter().enumerate() {
        baseline[target.name()] = super::to_json(figures);
        page = fill_in(&page, column + 1, figures)?;
    }
    sh.write_file(PAGE, page)?;
    Ok(sh.write_file(FILE, format!("{baseline:#}\n"))?)
}

/// Puts each figure into `column` of the table row that begins with its key.
fn fill_in(page: &str, column: usize, figures: &[Figure]) -> Result<String> {
    let mut lines: Vec<_> = page.lines().map(str::to_owned).collect();
    for Figure {
        key, value, cell, ..
    } in figures
    {
        let missing = || format!("{PAGE} needs a row for {key}");
        let start = format!("| `{key}` | ");
        let row = lines.iter_mut().find(|line| line.starts_with(&start));
        let row = row.with_context(missing)?;
        let value = cell.clone().unwrap_or_else(|| value.to_string());
        let mut cells: Vec<_> = row.split(" | ").collect();
        *cells.get_mut(column).with_context(missing)? = &value;
        *row = cells.join(" | ");
    }
    Ok(lines.join("\n") + "\n")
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

pub fn check(sh: &Shell, measured: &[(Target, Vec<Figure>)]) -> Result<()> {
    let mut baseline: Value = serde_json::from_str(&sh.read_file(FILE)?)?;
    let (theirs, ours) = (baseline["compilers"].take(), compilers(sh)?);
    if theirs != ours {
        println!("SKIPPED the comparison: {FILE} is from {theirs}, and this is \"{ours}\"");
        return Ok(());
    }
    let mut grown = Vec::new();
    for (target, figures) in measured {
        let name = target.name();
        let committed = serde_json::from_value(baseline[name].take())?;
        grown.extend(
            regressions(figures, &committed)
                .iter()
                .map(|r| format!("{name}: {r}")),
        );
    }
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

    fn figure((key, value): (&str, f64)) -> Figure {
        Figure {
            key: key.into(),
            value,
            ..Figure::default()
        }
    }

    #[test]
    fn saving_changes_one_cell_of_a_row_and_needs_the_row() {
        let page = "`a` is 1.\n| `a` | 1 | 2 | Text |\n";
        let filled = fill_in(page, 2, &[figure(("a", 7.))]).unwrap();
        assert_eq!(filled, "`a` is 1.\n| `a` | 1 | 7 | Text |\n");
        assert!(fill_in(page, 1, &[figure(("b", 7.))]).is_err());
    }

    #[test]
    fn growth_past_three_percent_and_an_unknown_figure_are_reported() {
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
