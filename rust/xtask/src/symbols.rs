//! Checks that the cross-built library is a good neighbour in C firmware, using `tests/link`.

mod calls;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use xshell::Shell;

use self::calls::Graph;
use crate::cross::{Symbol, Target};

/// What every port and every C library has. `tests/link` links libgcc, for the names with `__`.
const IMPORTS: [&str; 7] = [
    "agentgatt_port_lock",
    "agentgatt_port_unlock",
    "memcmp",
    "memcpy",
    "memmove",
    "memset",
    "strlen",
];

fn is_foreign_export(symbol: &Symbol) -> bool {
    symbol.kind.is_uppercase() && symbol.kind != 'U' && !symbol.name.starts_with("agentgatt_")
}

fn is_unexpected_import(Symbol { name, kind, .. }: &Symbol) -> bool {
    let from_libgcc = name.starts_with("__") && !name.starts_with("__aeabi_mem");
    *kind == 'U' && !from_libgcc && !IMPORTS.contains(&&name[..])
}

fn is_panic(symbol: &Symbol) -> bool {
    symbol.name.contains("panic") || symbol.name.contains("rust_begin_unwind")
}

fn forbid(symbols: &[Symbol], is_bad: fn(&Symbol) -> bool, complaint: &str) -> Result<()> {
    let bad = symbols.iter().filter(|symbol| is_bad(symbol));
    let names: Vec<_> = bad.map(|symbol| &symbol.name[..]).collect();
    ensure!(names.is_empty(), "{complaint}: {}", names.join(", "));
    Ok(())
}

/// `it` names the library for a complaint.
pub fn check_exports(library: &[Symbol], it: &str) -> Result<()> {
    let is_entry = |s: &Symbol| s.name == "agentgatt_on_request" && s.kind == 'T';
    ensure!(library.iter().any(is_entry), "{it} lacks its entry points");
    forbid(library, is_foreign_export, &format!("{it} defines"))
}

fn forbid_recursion(ir: &str, object: &[Symbol], it: &str) -> Result<()> {
    let graph = Graph::read(ir)?;
    for Symbol { name, .. } in object.iter().filter(|symbol| symbol.kind == 'T') {
        ensure!(graph.defines(name), "the call graph of {it} lacks {name}");
    }
    if let Some(cycle) = graph.cycle() {
        bail!("{it} can recurse: {cycle}");
    }
    let (functions, indirect) = graph.size();
    println!("{it}: no recursion in {functions} functions with {indirect} calls through pointers");
    Ok(())
}

pub fn check(sh: &Shell) -> Result<()> {
    for &target in Target::value_variants() {
        let name = target.name();
        let folder = target.build(sh, "tests/link")?;
        let symbols = |file: &str| target.symbols(sh, &folder.join(file));

        for features in ["least", "full"] {
            let object = symbols(&format!("{features}/agentgatt.o"))?;
            let it = format!("the library for {name} ({features})");
            check_exports(&object, &it)?;
            forbid(&object, is_unexpected_import, &format!("{it} needs"))?;
            let ir = sh.read_file(folder.join(features).join("agentgatt.ll"))?;
            forbid_recursion(&ir, &object, &it)?;
            let image = symbols(&format!("{features}.elf"))?;
            forbid(&image, is_panic, &format!("{it} can panic"))?;
        }
        ensure!(
            symbols("beside.elf")?.iter().any(is_panic),
            "the neighbour's panic path was not seen on {name}, so ours would not be either"
        );
        let neighbour = sh.read_file(folder.join("neighbour.ll"))?;
        let cycle = Graph::read(&neighbour)?.cycle();
        ensure!(
            cycle.is_some_and(|cycle| cycle.contains("through a pointer")),
            "the neighbour's recursion was not seen on {name}, so ours would not be either"
        );
        println!("{name}: only agentgatt_* defined, no panic path, links beside a Rust library");
    }
    Ok(())
}
