//! `cargo xtask costs`: measures each feature alone, into the table of `docs/mcp.md`.

use anyhow::{Context, Result};
use xshell::Shell;

use crate::cross::Target;

const PAGE: &str = "docs/mcp.md";

pub fn write(sh: &Shell) -> Result<()> {
    let target = Target::Arm;
    let folder = target.build(sh, "bench/features")?;
    let size = |feature| target.size(sh, &folder.join(feature).join("agentgatt.o"));
    let memory = target.symbols(sh, &folder.join("libmemory.a"))?;

    let mut page = sh.read_file(PAGE)?;
    println!("{:16}{:>8}{:>8}", "bytes", "flash", "RAM");
    let pairs = sh.read_file(folder.join("pairs"))?;
    for pair in pairs.split(';') {
        let (feature, base) = pair.split_once(':').unwrap_or((pair, "none"));
        let flash = size(feature)?.0.cast_signed() - size(base)?.0.cast_signed();
        let array = memory.iter().find(|symbol| symbol.name == feature);
        let ram = array.map_or(0, |array| array.size);
        println!("{feature:16}{flash:8}{ram:8}");

        // The figures are the last cells of the row, after the option.
        let option = format!("| `{}` |", feature.to_uppercase());
        let (before, rest) = page
            .split_once(&option)
            .with_context(|| format!("{PAGE} needs a row for {feature}"))?;
        let (_, after) = rest.split_once('\n').unwrap_or_default();
        page = format!("{before}{option} {flash} | {ram} |\n{after}");
    }
    Ok(sh.write_file(PAGE, page)?)
}
