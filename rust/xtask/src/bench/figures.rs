//! Takes the measurements, and holds the budgets for them.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::Shell;

use super::case::Case;
use super::growth::{self, Series};
use super::guest::{Guest, Report};
use super::{lamp, rover};
use crate::cross::Target;

/// The images that the figures with a budget need.
pub const BUDGET_IMAGES: [&str; 5] = ["bare", "base", "full", "large", "many"];

/// The most that each figure should be on Cortex-M33.
pub const BUDGETS: [(&str, f64); 10] = [
    ("ping_instructions", 2_800.),
    ("call_instructions", 3_880.),
    ("list_instructions", 9_000.),
    ("echo_instructions", 27_500.),
    ("call_256_tools_ratio", 1.2),
    ("flash_base_bytes", 13_200.),
    ("flash_full_bytes", 24_576.),
    ("ram_call_bytes", 1_930.),
    ("ram_worst_bytes", 2_560.),
    ("heap_bytes", 0.),
];

#[derive(Default)]
pub struct Figure {
    pub key: String,
    pub value: f64,
    /// What the documentation shows, if not the value.
    pub cell: Option<String>,
    /// For the reader of the table.
    pub note: String,
    /// Its cost grows faster than its work.
    pub is_steep: bool,
}

impl Figure {
    fn new(key: &str, value: u64, note: String) -> Self {
        Self {
            key: key.to_owned(),
            value: value as f64,
            note,
            ..Self::default()
        }
    }

    pub fn budget(&self) -> Option<f64> {
        BUDGETS
            .iter()
            .find(|(key, _)| *key == self.key)
            .map(|b| b.1)
    }
}

/// One image of `bench/`, after it has served its cases.
struct Run {
    /// Over the same program without the library.
    flash: u64,
    /// Likewise, and without the receive buffer.
    static_ram: u64,
    served: Vec<(Case, Report)>,
}

impl Run {
    fn new(guest: &Guest, cases: Vec<Case>) -> Result<Self> {
        let Guest { sh, target, image } = guest;
        let reports = guest.serve(&cases, &[])?;
        let (flash, ram) = target.size(sh, image)?;
        let (bare_flash, bare_ram) = target.size(sh, &image.with_file_name("bare.elf"))?;
        Ok(Self {
            flash: flash - bare_flash,
            static_ram: ram - bare_ram - reports[0].receive_buffer,
            served: cases.into_iter().zip(reports).collect(),
        })
    }

    fn named(&self, name: &str) -> Result<&(Case, Report)> {
        let found = self.served.iter().find(|(case, _)| case.name == name);
        found.with_context(|| format!("there is no case {name}"))
    }

    fn worst(&self, by: fn(&Report) -> u64) -> &(Case, Report) {
        let worst = self.served.iter().max_by_key(|(_, report)| by(report));
        worst.expect("every image has cases")
    }

    fn ram(&self, key: &str, (case, report): &(Case, Report)) -> Figure {
        let (fixed, stack) = (self.static_ram, report.stack);
        let note = format!("{fixed} static, {stack} of stack in {}", case.name);
        Figure::new(key, fixed + stack, note)
    }
}

fn instructions(key: &str, (_, report): &(Case, Report)) -> Figure {
    let Report {
        instructions,
        bytes_in,
        bytes_out,
        stack,
        ..
    } = *report;
    let per_byte = instructions as f64 / (bytes_in + bytes_out) as f64;
    let note = format!("{per_byte:5.1} a byte: {bytes_in} in, {bytes_out} out; {stack} of stack");
    let figure = Figure::new(&format!("{key}_instructions"), instructions, note);
    let cell = format!("{instructions} ({per_byte:.0})");
    Figure {
        cell: figure.budget().is_none().then_some(cell),
        ..figure
    }
}

fn growth(guest: &Guest, series: Series) -> Result<Figure> {
    let dearest = |(size, cases): &(usize, Vec<Case>)| {
        let each = guest.serve(cases, &[])?.into_iter().map(|r| r.instructions);
        anyhow::Ok((*size, each.max().unwrap_or(0)))
    };
    let [small, middle, large] = series.sizes.each_ref().map(dearest);
    let points = [small?, middle?, large?];
    let slope = growth::slope(points, series.is_flat);
    let each = points.map(|(size, cost)| format!("{cost} for {size}"));
    let note = format!("slope {slope:.2}: {}", each.join(", "));
    let key = format!("grow_{}_instructions", series.name);
    Ok(Figure {
        cell: Some(points.map(|(_, cost)| cost.to_string()).join(", ")),
        is_steep: !growth::is_proportionate(slope),
        ..Figure::new(&key, points[2].1, note)
    })
}

/// The figures with a budget come first.
pub fn measure(
    sh: &Shell,
    target: Target,
    folder: &Path,
    only_budgets: bool,
) -> Result<Vec<Figure>> {
    let guest = |image: &str| Guest::new(sh, target, folder, image);
    let base = Run::new(&guest("base"), lamp::cases())?;
    let full = Run::new(&guest("full"), lamp::cases())?;
    let large = Run::new(
        &guest("large"),
        vec![Case::steady("echo", lamp::kibibyte_echo())],
    )?;
    let many = Run::new(&guest("many"), lamp::channels())?;

    let call = base.named("call")?;
    let (slowest, lookup) = many.worst(|report| report.instructions);
    let ratio = lookup.instructions as f64 / call.1.instructions as f64;
    let note = format!("{} instructions for {}", lookup.instructions, slowest.name);
    let heap = [&base, &full, &large, &many].map(|run| run.worst(|report| report.heap).1.heap);

    let each = base.served.iter().chain(&large.served);
    let mut figures: Vec<_> = each.map(|one| instructions(&one.0.name, one)).collect();
    figures.extend([
        Figure {
            value: (ratio * 1000.).ceil() / 1000.,
            ..Figure::new("call_256_tools_ratio", 0, note)
        },
        Figure::new("flash_base_bytes", base.flash, String::new()),
        Figure::new("flash_full_bytes", full.flash, String::new()),
        base.ram("ram_call_bytes", call),
        base.ram("ram_worst_bytes", base.worst(|report| report.stack)),
        Figure::new("heap_bytes", heap.iter().sum(), String::new()),
        instructions("call_full", full.named("call")?),
    ]);
    if only_budgets {
        figures.retain(|figure| figure.budget().is_some());
        return Ok(figures);
    }

    let (roving, crowd) = (guest("rover"), guest("crowd"));
    let rover = Run::new(&roving, rover::cases(&roving)?)?;
    figures.extend(
        rover
            .served
            .iter()
            .map(|one| instructions(&one.0.name, one)),
    );
    let deepest = [&full, &rover].map(|run| run.worst(|report| report.stack));
    let deepest = deepest[usize::from(deepest[1].1.stack > deepest[0].1.stack)];
    figures.push(full.ram("ram_worst_full_bytes", deepest));
    for (guest, all) in [
        (&crowd, growth::of_tools(&crowd)?),
        (&roving, growth::of_messages()),
    ] {
        for series in all {
            figures.push(growth(guest, series)?);
        }
    }
    figures.sort_by_key(|figure| figure.budget().is_none());
    Ok(figures)
}
