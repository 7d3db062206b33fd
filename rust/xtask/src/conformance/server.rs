//! Runs `agentgatt serve --http` in front of the fixtures' device.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, thread};

use anyhow::{Context, Result, bail};

/// Cargo puts the workspace's programs beside this one.
fn program(name: &str) -> Result<Command> {
    Ok(Command::new(env::current_exe()?.with_file_name(name)))
}

/// Reads a program's output as far as the address that it announces.
fn address(output: &mut BufReader<impl Read>, log: &mut impl Write) -> Result<String> {
    let mut line = String::new();
    while output.read_line(&mut line)? != 0 {
        log.write_all(line.as_bytes())?;
        if let Some((_, address)) = line.split_once("listening on ") {
            return Ok(address.trim().to_owned());
        }
        line.clear();
    }
    bail!("it ended before it listened")
}

/// Starts the device, and gives the command for its bridge. The bridge holds the device's standard
/// input, so the device ends with it, however it ends.
fn bridge(http: &str) -> Result<Command> {
    let mut device = program("agentgatt-fixtures")?;
    let (input, held) = io::pipe()?;
    let mut device = device.stdin(input).stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(device.stdout.take().context("no pipe")?);
    let link = address(&mut output, &mut io::sink()).context("the fixtures' device")?;
    let mut bridge = program("agentgatt")?;
    bridge
        .args(["serve", &link, "--share-roots", "--http", http])
        .stdout(held);
    Ok(bridge)
}

/// Replaces this process with the bridge, so that a signal to it reaches the bridge.
pub fn become_it(http: &str) -> Result<()> {
    Err(bridge(http)?.exec()).context("cannot run the bridge")
}

/// A bridge on a free port of loopback, until this is dropped.
pub struct Server {
    bridge: Child,
    pub url: String,
}

impl Server {
    /// Its log and its cache go to `folder`.
    pub fn start(folder: &Path) -> Result<Self> {
        let mut bridge = bridge("127.0.0.1:0")?;
        bridge.env_remove("AGENTGATT_TOKEN");
        bridge
            .env("AGENTGATT_CACHE_DIR", folder.join("cache"))
            .stderr(Stdio::piped());
        let mut server = Self {
            bridge: bridge.spawn()?,
            url: String::new(),
        };
        let mut output = BufReader::new(server.bridge.stderr.take().context("no pipe")?);
        let path = folder.join("bridge.log");
        let mut log = File::create(&path)?;
        server.url = address(&mut output, &mut log)
            .with_context(|| format!("the bridge, whose log is {}", path.display()))?;
        thread::spawn(move || io::copy(&mut output, &mut log));
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.bridge.kill();
        let _ = self.bridge.wait();
    }
}
