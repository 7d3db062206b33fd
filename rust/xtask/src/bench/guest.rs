//! Has an image take steps in QEMU, and checks what it sends. `bench/main.c` is the other side.

use std::path::{Path, PathBuf};

use agentgatt_core::frame::{self, Deframer};
use agentgatt_serial::frame::{Decoder, HEADER};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::Shell;

use super::case::{Action, Case, Step, covers};
use crate::cross::Target;

/// What a step or a case cost. Sizes are in bytes.
#[derive(Clone, Copy, Default)]
pub struct Report {
    pub instructions: u64,
    pub stack: u64,
    pub heap: u64,
    pub receive_buffer: u64,
    pub bytes_in: usize,
    pub bytes_out: usize,
}

impl Report {
    fn then(self, next: Self) -> Self {
        Self {
            instructions: self.instructions + next.instructions,
            stack: self.stack.max(next.stack),
            bytes_in: self.bytes_in + next.bytes_in,
            bytes_out: self.bytes_out + next.bytes_out,
            ..next
        }
    }
}

/// One image of `bench/`.
pub struct Guest<'a> {
    pub sh: &'a Shell,
    pub target: Target,
    pub image: PathBuf,
}

impl<'a> Guest<'a> {
    pub fn new(sh: &'a Shell, target: Target, folder: &Path, name: &str) -> Self {
        let image = folder.join(format!("{name}.elf"));
        Self { sh, target, image }
    }

    /// Runs the cases in one boot.
    pub fn serve(&self, cases: &[Case], qemu_args: &[&str]) -> Result<Vec<Report>> {
        let reports = self.run(cases.iter().flat_map(|case| &case.steps), qemu_args)?;
        let mut rest = &reports[..];
        let mut take = |case: &Case| {
            let each = case
                .steps
                .iter()
                .map(|step| Ok(take_report(&mut rest, step)?.0));
            let each = each.collect::<Result<Vec<_>>>()?;
            let counted = each[each.len() - case.counted..].iter().copied();
            anyhow::Ok(counted.fold(Report::default(), Report::then))
        };
        let named = |case: &Case| take(case).with_context(|| format!("case {}", case.name));
        cases.iter().map(named).collect()
    }

    /// The last message that the steps lead to. Every boot gives the same.
    pub fn find_out(&self, steps: &[Step]) -> Result<Vec<u8>> {
        let reports = self.run(steps.iter(), &[])?;
        let (mut rest, mut messages) = (&reports[..], Vec::new());
        for step in steps {
            messages = take_report(&mut rest, &step.clone().unchecked())?.1;
        }
        messages.pop().context("there is no reply")
    }

    fn run<'s>(&self, steps: impl Iterator<Item = &'s Step>, args: &[&str]) -> Result<Vec<u8>> {
        let mut orders = Vec::new();
        for step in steps {
            let head = [step.action as u32, step.data.len() as u32, step.fragment];
            orders.extend(head.map(u32::to_le_bytes).concat());
            orders.extend(&step.data);
        }
        let folder = self.sh.create_temp_dir()?;
        let _in_folder = self.sh.push_dir(folder.path());
        self.sh.write_file("orders", orders)?;
        let qemu = self.target.qemu(self.sh, &self.image).args(args);
        qemu.args(["-serial", "none", "-icount", "shift=7"])
            .read()?;
        Ok(self.sh.read_binary_file("reports")?)
    }
}

fn frames(mut output: &[u8]) -> Result<Vec<Vec<u8>>> {
    let (mut deframer, mut frames) = (Deframer::default(), Vec::new());
    while let Some(chunk) = deframer.next(&mut output) {
        frames.push(chunk.bytes.to_vec());
    }
    ensure!(!deframer.is_mid_frame(), "a frame is cut short");
    Ok(frames)
}

fn serial_frames(output: &[u8]) -> Vec<Vec<u8>> {
    let (mut decoder, mut buffer) = (Decoder::default(), vec![0; HEADER + frame::MAX_PAYLOAD]);
    let body = |&byte| Some(decoder.push(byte, &mut buffer)?.body(&buffer)?.to_vec());
    output.iter().filter_map(body).collect()
}

/// Reads and checks the report of one step. Gives it, and the messages that were sent.
fn take_report(input: &mut &[u8], step: &Step) -> Result<(Report, Vec<Vec<u8>>)> {
    let mut take = |size: usize| input.split_off(..size).context("the report is cut short");
    let mut word = || Ok::<_, anyhow::Error>(u32::from_le_bytes(take(4)?.try_into()?));
    let (instructions, stack, heap) = (word()?.into(), word()?.into(), word()?.into());
    let (receive_buffer, effect, size) = (word()?.into(), word()?.cast_signed(), word()?);
    let output = take(size as usize)?;
    let messages = match step.action {
        Action::SerialRestart | Action::SerialServe => serial_frames(output),
        _ => frames(output)?,
    };

    if let Some(expected) = &step.messages {
        let text = || String::from_utf8_lossy(&messages.join(&b'\n')).into_owned();
        let parsed = messages.iter().map(|m| serde_json::from_slice::<Value>(m));
        let actual: Value =
            (parsed.collect::<Result<_, _>>()).with_context(|| format!("not JSON: {}", text()))?;
        let expected = Value::from(&expected[..]);
        ensure!(
            covers(&actual, &expected),
            "expected {expected}, got {}",
            text()
        );
    }
    ensure!(
        effect == step.effect,
        "the handler's effect was {effect}, not {}",
        step.effect
    );
    let report = Report {
        instructions,
        stack,
        heap,
        receive_buffer,
        bytes_in: step.data.len(),
        bytes_out: output.len(),
    };
    Ok((report, messages))
}
