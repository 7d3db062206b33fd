//! The devices of one run.

use std::{
    env,
    net::Ipv4Addr,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use tokio::net::TcpSocket;

use crate::process::Process;

pub struct Device {
    pub name: String,
    /// As the bridge takes it.
    pub address: String,
    pub journal: PathBuf,
    pub process: Process,
    /// Bound and not listening, so that no other program is given the port while the device is dead.
    _port: Option<TcpSocket>,
}

impl Device {
    pub fn fleet(count: u8, tools: u16, folder: &Path) -> Result<Vec<Self>> {
        let start = |n| {
            let port = TcpSocket::new_v4()?;
            port.set_reuseaddr(true)?;
            port.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            Self::start(format!("unit{n}"), tools, folder, Some(port))
        };
        (1..=count).map(start).collect()
    }

    pub fn on_serial(tools: u16, folder: &Path) -> Result<Self> {
        Self::start("unit1".into(), tools, folder, None)
    }

    fn start(name: String, tools: u16, folder: &Path, port: Option<TcpSocket>) -> Result<Self> {
        let journal = folder.join(format!("{name}.journal"));
        let listen = port.as_ref().map(TcpSocket::local_addr).transpose()?;
        let listen = listen.map(|address| address.to_string());
        let (process, address) = spawn(&name, tools, &journal, listen.as_deref())?;
        Ok(Self {
            name,
            address,
            journal,
            process,
            _port: port,
        })
    }

    /// `HOST:PORT`, unless it is on a serial line.
    fn socket(&self) -> Option<&str> {
        self.address.strip_prefix("tcp:")
    }

    /// Starts it again where it was, once it has been killed.
    pub fn restart(&mut self, tools: u16) -> Result<()> {
        self.process = spawn(&self.name, tools, &self.journal, self.socket())?.0;
        Ok(())
    }
}

fn spawn(name: &str, tools: u16, journal: &Path, at: Option<&str>) -> Result<(Process, String)> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["device", name, &tools.to_string()]);
    Process::listening(command.arg(journal).args(at))
}

/// What a client of the bridge calls `tool` of one of the devices.
pub fn public_name(fleet: &[Device], device: usize, tool: &str) -> String {
    let tool = tool.replace('.', "_");
    match fleet.len() {
        1 => tool,
        _ => format!("{}_{tool}", fleet[device].name),
    }
}
