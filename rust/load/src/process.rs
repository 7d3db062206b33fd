//! A child process, and what Linux has counted for it.

use std::{
    fs,
    io::{self, BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail};

/// Is killed when it is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let child = command.spawn();
        Ok(Self(child.with_context(|| {
            format!("cannot run {}", command.get_program().display())
        })?))
    }

    /// Also gives the address that it announces on standard error.
    pub fn listening(command: &mut Command) -> Result<(Self, String)> {
        let mut process = Self::start(command.stdin(Stdio::piped()).stderr(Stdio::piped()))?;
        let mut log = BufReader::new(process.0.stderr.take().context("no pipe")?);
        let mut said = String::new();
        while log.read_line(&mut said)? != 0 {
            if let Some((_, address)) = said.split_once("listening on ") {
                thread::spawn(move || io::copy(&mut log, &mut io::sink()));
                return Ok((process, address.trim().into()));
            }
        }
        bail!("{command:?} ended before it listened: {said}")
    }

    /// The time that its living threads have had on a processor.
    pub fn cpu(&self) -> Result<Duration> {
        let mut nanoseconds = 0;
        for task in fs::read_dir(format!("/proc/{}/task", self.0.id()))? {
            // A thread may have ended since it was listed.
            if let Ok(counts) = fs::read_to_string(task?.path().join("schedstat")) {
                nanoseconds += first_number(&counts)?;
            }
        }
        Ok(Duration::from_nanos(nanoseconds))
    }

    /// In bytes: `VmRSS` for now, or `VmHWM` for the most so far.
    pub fn memory(&self, field: &str) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let (_, rest) =
            (status.split_once(&format!("{field}:"))).context("the process has ended")?;
        Ok(first_number(rest)? * 1024)
    }

    pub fn open_files(&self) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.0.id()))?.count())
    }

    /// With `SIGKILL`.
    pub fn kill(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn first_number(text: &str) -> Result<u64> {
    Ok(text.split_whitespace().next().unwrap_or_default().parse()?)
}
