//! Starts what is under load, and joins a client to it.

use std::{
    env,
    ffi::OsString,
    fs,
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use tokio::net::unix::pipe;

use crate::{
    client::{Client, Era},
    fleet::Device,
    process::Process,
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Transport {
    /// Standard input and output, as pipes
    Stdio,
    /// The same as Unix sockets, which is what Node gives a child
    Sockets,
    Http,
}

/// The bridge or its baseline. They take the same `serve` and `call`.
pub struct Program {
    words: Vec<OsString>,
    /// After the subcommand's own.
    pub flags: Vec<OsString>,
    /// What its client bears.
    token: Option<String>,
}

impl Program {
    /// The one that cargo has put beside this program.
    pub fn bridge(folder: &Path) -> Result<Self> {
        Ok(Self {
            words: vec![env::current_exe()?.with_file_name("agentgatt").into()],
            flags: vec!["--cache-dir".into(), folder.join("cache").into()],
            token: None,
        })
    }

    pub fn baseline(python: &Path) -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/baseline.py");
        Self {
            words: vec![python.into(), script.into()],
            flags: Vec::new(),
            token: None,
        }
    }

    /// Gives the bridge a new key, and its client a token for the tools of our devices.
    pub fn require_token(&mut self, folder: &Path) -> Result<()> {
        for line in ["key key", "mint token --key-file key --scope unscoped.*"] {
            let mut command = Command::new(&self.words[0]);
            command.arg("token").args(line.split(' '));
            let output = command.current_dir(folder).output()?;
            ensure!(output.status.success(), "{command:?} gave {output:?}");
        }
        (self.flags).extend(["--key-file".into(), folder.join("key").into()]);
        self.token = Some(fs::read_to_string(folder.join("token"))?.trim().into());
        Ok(())
    }

    pub fn command(&self, subcommand: &str, fleet: &[Device]) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).arg(subcommand);
        command.args(fleet.iter().map(|device| &device.address));
        command.args(&self.flags).env_remove("AGENTGATT_TOKEN");
        command.stderr(Stdio::null());
        command
    }

    /// Returns once it has answered the client's first request.
    pub async fn serve(
        &self,
        fleet: &[Device],
        transport: Transport,
        era: Era,
    ) -> Result<(Process, Client)> {
        let mut command = self.command("serve", fleet);
        let token = self.token.as_deref();
        if transport != Transport::Http {
            command.envs(token.map(|token| ("AGENTGATT_TOKEN", token)));
        }
        let (process, mut client) = match transport {
            Transport::Stdio => {
                let mut process =
                    Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
                let pipes = process.0.stdout.take().zip(process.0.stdin.take());
                let (output, input) = pipes.context("no pipes")?;
                let output = pipe::Receiver::from_owned_fd(output.into())?;
                let input = pipe::Sender::from_owned_fd(input.into())?;
                (process, Client::on_lines(output, input, era))
            }
            Transport::Sockets => {
                let ((input, its_input), (output, its_output)) = (sockets()?, sockets()?);
                let process = Process::start(command.stdin(its_input).stdout(its_output))?;
                (process, Client::on_lines(output, input, era))
            }
            Transport::Http => {
                let (process, url) = Process::listening(command.args(["--http", "0"]))?;
                (process, Client::on_http(&url, era, token)?)
            }
        };
        // It holds the child's ends of the sockets.
        drop(command);
        client.greet().await?;
        Ok((process, client))
    }
}

/// Our end, and a blocking one for the child.
fn sockets() -> Result<(tokio::net::UnixStream, OwnedFd)> {
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((ours.try_into()?, theirs.into()))
}
