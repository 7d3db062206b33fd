//! Where the instructions of one request go, from QEMU's trace of each, and where the flash goes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use xshell::Shell;

use super::case::Case;
use super::guest::Guest;
use super::{growth, lamp, rover};
use crate::cross::Target;

/// Lines below this share of the whole are left out.
const SMALLEST_SHARE: f64 = 0.004;

/// The address of each instruction of the case's last step, and the image's own count of them.
fn trace(guest: &Guest, case: Case) -> Result<(Vec<String>, u64)> {
    let Guest { sh, target, image } = guest;
    // QEMU 8.1 renamed the option.
    let help = target.qemu(sh, image).arg("-help").read()?;
    let step = match help.contains("one-insn-per-tb") {
        true => &["-accel", "tcg,one-insn-per-tb=on"][..],
        false => &["-singlestep"],
    };
    let log = image.with_extension("trace");
    let logging = ["-d", "exec,nochain", "-D", &log.to_string_lossy()];
    let reports = guest.serve(&[Case { counted: 1, ..case }], &[step, &logging].concat())?;

    // "Trace 0: 0x7f3c8c000100 [00800400/10000a3c/00000110/ff020201] bench_serve"
    let text = sh.read_file(&log)?;
    sh.remove_path(log)?;
    let mut steps = Vec::new();
    for line in text.lines() {
        match line.split('/').nth(1) {
            Some(address) => steps.push((address, line.rsplit(' ').next())),
            // QEMU says that it did not run the last one after all.
            None => drop(steps.pop()),
        }
    }
    let is_caller = |(_, function): &(_, Option<&str>)| function.is_some_and(|f| f == "measure");
    let mut calls = steps.split(is_caller);
    let is_step = |function: &str| function.starts_with("bench_");
    let request = calls.rfind(|call| call.first().and_then(|s| s.1).is_some_and(is_step));
    let request = request.context("the trace has no request")?;
    let addresses = request.iter().map(|step| step.0.to_owned()).collect();
    Ok((addresses, reports[0].instructions))
}

fn largest_first<K>(items: impl IntoIterator<Item = (K, u64)>) -> Vec<(K, u64)> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_by_key(|item| Reverse(item.1));
    items
}

/// Builds one image after another, until one has a case of this name.
fn find<'a>(sh: &'a Shell, target: Target, name: &str) -> Result<(Guest<'a>, Case)> {
    let of = |all: Vec<growth::Series>| all.into_iter().flat_map(|s| s.sizes).flat_map(|s| s.1);
    let mut names = Vec::new();
    for image in ["base", "large", "rover", "full", "crowd"] {
        let folder = target.build_only(sh, "bench", &[image])?;
        let guest = Guest::new(sh, target, &folder, image);
        let cases = match image {
            "base" => lamp::cases(),
            "large" => vec![Case::steady("echo", lamp::kibibyte_echo())],
            "rover" => (rover::cases(&guest)?
                .into_iter()
                .chain(of(growth::of_messages())))
            .collect(),
            "full" => vec![Case::steady(
                "call_full",
                lamp::brightness(&lamp::plain_call()),
            )],
            _ => of(growth::of_tools(&guest)?).collect(),
        };
        names.extend(cases.iter().map(|case| case.name.clone()));
        if let Some(case) = cases.into_iter().find(|case| case.name == name) {
            return Ok((guest, case));
        }
    }
    names.dedup();
    bail!("there is no case {name}; there are {}", names.join(", "))
}

pub fn instructions(sh: &Shell, target: Target, name: &str) -> Result<()> {
    let (guest, case) = find(sh, target, name)?;
    let (addresses, counted) = trace(&guest, case)?;
    let total = addresses.len() as u64;
    // The counter also sees the call and the loading of its arguments.
    ensure!(
        counted.abs_diff(total) < 10,
        "traced {total} instructions, counted {counted}"
    );
    let mut hits = BTreeMap::<String, u64>::new();
    for address in addresses {
        *hits.entry(address).or_default() += 1;
    }

    // For each address: itself, then "function at file:line" for each frame, innermost first.
    let addr2line = target.tool(sh, "addr2line").args(["-aCfip", "-e"]);
    let input = hits.keys().map(String::as_str).collect::<Vec<_>>();
    let places = addr2line.arg(&guest.image).stdin(input.join("\n")).read()?;
    let toolchain = |frame: &str| frame.contains("/library/");
    let mut functions = BTreeMap::<&str, BTreeMap<&str, u64>>::new();
    for (place, count) in places.split("\n0x").zip(hits.values()) {
        let (_, frames) = place.split_once(": ").context("cannot read addr2line")?;
        let mut frames = frames.split("\n (inlined by) ");
        let outermost = frames.clone().last().unwrap_or_default();
        let ours = frames.find(|frame| !toolchain(frame)).unwrap_or(outermost);
        let [function, inlined] = [outermost, ours].map(|f| f.split(" at ").next().unwrap_or(f));
        *functions
            .entry(function)
            .or_default()
            .entry(inlined)
            .or_default() += count;
    }

    println!("{name}: {total} instructions by function, with what was inlined into each");
    let shown = |(_, count): &(&str, u64)| *count as f64 >= total as f64 * SMALLEST_SHARE;
    let sums = functions
        .iter()
        .map(|(name, parts)| (*name, parts.values().sum()));
    for (function, count) in largest_first(sums).into_iter().filter(shown) {
        println!(
            "{count:7} {:4.1}%  {function}",
            count as f64 * 100. / total as f64
        );
        let parts = largest_first(functions[function].clone()).into_iter();
        for (part, count) in parts.filter(shown).filter(|part| part.0 != function) {
            println!("{count:22}  {part}");
        }
    }
    Ok(())
}

pub fn flash(sh: &Shell, target: Target, name: &str) -> Result<()> {
    let folder = target.build_only(sh, "bench", &["bare", name])?;
    let (image, bare) = (folder.join(format!("{name}.elf")), folder.join("bare.elf"));
    let total = target.size(sh, &image)?.0 - target.size(sh, &bare)?.0;
    let harness = target.symbols(sh, &bare)?;
    let mut symbols = target.symbols(sh, &image)?;
    symbols.retain(|s| s.size > 0 && !"bB".contains(s.kind));
    symbols.retain(|s| harness.iter().all(|h| h.name != s.name));
    symbols.sort_by_key(|s| s.address);
    symbols.dedup_by_key(|s| s.address);

    println!("{name}: {total} bytes of flash by symbol");
    let named: u64 = symbols.iter().map(|s| s.size).sum();
    let rest = (
        "(strings, tables and padding)".to_owned(),
        total.saturating_sub(named),
    );
    for (name, size) in largest_first(symbols.into_iter().map(|s| (s.name, s.size)).chain([rest])) {
        println!("{size:7}  {name}");
    }
    Ok(())
}
