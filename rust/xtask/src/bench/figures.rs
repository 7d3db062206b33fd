//! Takes the measurements, and holds the budgets for them.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::Shell;

use super::cases::{self, Case};
use super::guest::{self, Report};
use crate::cross::Target;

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

pub struct Figure {
    pub key: String,
    pub value: f64,
    /// For the reader of the table.
    pub note: String,
}

impl Figure {
    fn new(key: &str, value: u64, note: String) -> Self {
        Self {
            key: key.to_owned(),
            value: value as f64,
            note,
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
    fn new(sh: &Shell, target: Target, image: &Path, cases: Vec<Case>) -> Result<Self> {
        let reports = guest::serve(sh, target, image, &cases, &[])?;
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

fn instructions(key: &str, (case, report): &(Case, Report)) -> Figure {
    let (sent, Report { reply, stack, .. }) = (case.request.len(), report);
    let note = format!("{sent} bytes in, {reply} out, {stack} of stack");
    Figure::new(&format!("{key}_instructions"), report.instructions, note)
}

/// The figures with a budget come first.
pub fn measure(sh: &Shell, target: Target, folder: &Path) -> Result<Vec<Figure>> {
    let run = |image: &str, cases| Run::new(sh, target, &folder.join(image), cases);
    let base = run("base.elf", cases::lamp())?;
    let full = run("full.elf", cases::lamp())?;
    let large = run("large.elf", vec![cases::kibibyte_echo()])?;
    let many = run("many.elf", cases::channels())?;

    let call = base.named("call")?;
    let (slowest, lookup) = many.worst(|report| report.instructions);
    let ratio = lookup.instructions as f64 / call.1.instructions as f64;
    let heap = [&base, &full, &large, &many].map(|run| run.worst(|report| report.heap).1.heap);

    let each = base.served.iter().chain(&large.served);
    let mut figures: Vec<_> = each.map(|one| instructions(&one.0.name, one)).collect();
    figures.extend([
        Figure {
            key: "call_256_tools_ratio".to_owned(),
            value: (ratio * 1000.).ceil() / 1000.,
            note: format!("{} instructions for {}", lookup.instructions, slowest.name),
        },
        Figure::new("flash_base_bytes", base.flash, String::new()),
        Figure::new("flash_full_bytes", full.flash, String::new()),
        base.ram("ram_call_bytes", call),
        base.ram("ram_worst_bytes", base.worst(|report| report.stack)),
        Figure::new("heap_bytes", heap.iter().sum(), String::new()),
        instructions("call_full", full.named("call")?),
        full.ram("ram_worst_full_bytes", full.worst(|report| report.stack)),
    ]);
    figures.sort_by_key(|figure| figure.budget().is_none());
    Ok(figures)
}
