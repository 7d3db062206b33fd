//! The simulated device, as a process of its own: the real library, with the tools of `device.c`.

use std::{
    ffi::{CString, c_char},
    fs::File,
    io::{self, Write},
    net::SocketAddr,
    path::PathBuf,
    process,
    sync::OnceLock,
    thread,
};

use agentgatt_sim::Firmware;
use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio_serial::{SerialPort, SerialStream};

const SERIAL_PATIENCE_MS: u32 = 3000;

#[derive(clap::Args)]
pub struct Options {
    name: String,
    #[arg(value_parser = clap::value_parser!(u16).range(2..=800))]
    tools: u16,
    /// Gets a line each time that `motor.pulse` runs
    journal: PathBuf,
    /// Without it, the device is on a pseudo-terminal
    listen: Option<SocketAddr>,
}

struct Identity {
    name: CString,
    tools: usize,
    journal: File,
}

static IDENTITY: OnceLock<Identity> = OnceLock::new();

unsafe extern "C" {
    safe static load_firmware: Firmware;
}

#[unsafe(no_mangle)]
extern "C" fn load_name() -> *const c_char {
    IDENTITY.wait().name.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn load_tools() -> usize {
    IDENTITY.wait().tools
}

/// One unbuffered write, so that the kernel has the line before the tool goes on or is killed.
#[unsafe(no_mangle)]
extern "C" fn load_record(serial: u32) {
    let written = (&IDENTITY.wait().journal).write_all(format!("{serial}\n").as_bytes());
    written.expect("the journal can be written");
}

/// Prints its address, and serves until its standard input ends.
pub async fn run(options: Options) -> Result<()> {
    let identity = Identity {
        name: CString::new(options.name)?,
        tools: options.tools.into(),
        journal: (File::options().create(true).append(true)).open(options.journal)?,
    };
    IDENTITY.get_or_init(|| identity);
    thread::spawn(|| process::exit(io::copy(&mut io::stdin(), &mut io::sink()).is_err().into()));

    let Some(address) = options.listen else {
        let (ours, theirs) = SerialStream::pair()?;
        eprintln!("listening on serial:{}", theirs.name().context("no name")?);
        return Ok(load_firmware.serve_serial(ours, SERIAL_PATIENCE_MS).await?);
    };
    let listener = TcpListener::bind(address).await?;
    eprintln!("listening on tcp:{}", listener.local_addr()?);
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(load_firmware.serve(stream));
    }
}
