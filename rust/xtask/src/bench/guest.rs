//! Has an image serve requests in QEMU, and checks its replies. `bench/main.c` is the other side.

use std::path::Path;

use agentgatt_core::frame;
use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::cases::{Case, covers};
use crate::cross::Target;

/// What one request cost. Sizes are in bytes.
pub struct Report {
    pub instructions: u64,
    pub stack: u64,
    pub heap: u64,
    pub receive_buffer: u64,
    pub reply: usize,
}

pub fn serve(
    sh: &Shell,
    target: Target,
    image: &Path,
    cases: &[Case],
    qemu_args: &[&str],
) -> Result<Vec<Report>> {
    let mut requests = Vec::new();
    for case in cases {
        let size = case.request.len();
        requests.extend(u32::try_from(frame::PREFIX + size)?.to_le_bytes());
        requests.extend(case.fragment.to_le_bytes());
        requests.extend(frame::prefix(size).context("the request fits no frame")?);
        requests.extend(case.request.as_bytes());
    }

    let folder = sh.create_temp_dir()?;
    let _in_folder = sh.push_dir(folder.path());
    sh.write_file("requests", requests)?;
    let qemu = target.qemu(sh, image).args(qemu_args);
    qemu.args(["-serial", "none", "-icount", "shift=7"])
        .read()?;

    let reports = sh.read_binary_file("reports")?;
    let mut rest = &reports[..];
    cases
        .iter()
        .map(|case| take_report(&mut rest, case).with_context(|| format!("case {}", case.name)))
        .collect()
}

fn take_report(input: &mut &[u8], case: &Case) -> Result<Report> {
    let mut take = |size: usize| input.split_off(..size).context("the report is cut short");
    let mut word = || Ok::<_, anyhow::Error>(u32::from_le_bytes(take(4)?.try_into()?));
    let (instructions, stack, heap) = (word()?.into(), word()?.into(), word()?.into());
    let (receive_buffer, effect, size) = (word()?.into(), word()?.cast_signed(), word()?);

    let reply = take(size as usize)?;
    let (prefix, payload) = reply.split_first_chunk().context("there is no reply")?;
    let text = String::from_utf8_lossy(payload);
    ensure!(
        frame::prefix(payload.len()) == Some(*prefix),
        "not one frame: {text}"
    );
    let json = serde_json::from_slice(payload).with_context(|| format!("not JSON: {text}"))?;
    ensure!(
        covers(&json, &case.reply),
        "expected {}, got {text}",
        case.reply
    );
    ensure!(
        effect == case.effect,
        "the handler's effect was {effect}, not {}",
        case.effect
    );
    Ok(Report {
        instructions,
        stack,
        heap,
        receive_buffer,
        reply: payload.len(),
    })
}
