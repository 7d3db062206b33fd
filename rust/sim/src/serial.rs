//! Puts the device at the end of a serial line.

use std::future::pending;
use std::time::Duration;
use std::{io, mem};

use agentgatt_serial::endpoint::{Endpoint, Port};
use agentgatt_serial::frame::HEADER;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::task::JoinSet;

use crate::{Firmware, thread};

/// What may wait on each side. More than this is lost, as it is on a real line.
const BACKLOG: usize = 1 << 17;

struct Line {
    firmware: &'static Firmware,
    /// Dropping the set ends the link at once, so nothing that it has not read yet can run.
    link: Option<(DuplexStream, JoinSet<io::Result<()>>)>,
    input: Vec<u8>,
    output: Vec<u8>,
}

impl Port for Line {
    fn open(&mut self) -> bool {
        let ((ours, theirs), mut task) = (tokio::io::duplex(BACKLOG), JoinSet::new());
        task.spawn(self.firmware.serve(theirs));
        self.link = Some((ours, task));
        true
    }

    fn close(&mut self) {
        self.link = None;
        self.input.clear();
    }

    fn deliver(&mut self, bytes: &[u8]) -> bool {
        self.input.extend(bytes);
        true
    }

    fn write(&mut self, bytes: &[u8]) {
        if self.output.len() < BACKLOG {
            self.output.extend(bytes);
        }
    }
}

impl Firmware {
    /// Serves one host after another on a serial line, until that ends. A host that is silent for
    /// `patience_ms` loses its link.
    pub async fn serve_serial(
        &'static self,
        stream: impl AsyncRead + AsyncWrite,
        patience_ms: u32,
    ) -> io::Result<()> {
        thread::start(self).map_err(io::Error::other)?;
        let (mut reader, mut writer) = tokio::io::split(stream);
        let (mut endpoint, mut buffer) = (Endpoint::default(), vec![0; HEADER + (1 << 16)]);
        let (mut heard, mut said) = ([0; 1024], [0; 1024]);
        let mut line = Line {
            firmware: self,
            link: None,
            input: Vec::new(),
            output: Vec::new(),
        };
        loop {
            let wait = endpoint.expire(thread::now_ms(), patience_ms, &mut line);
            let from_link = async {
                match &mut line.link {
                    Some((link, _)) if line.output.is_empty() => link.read(&mut said).await,
                    _ => pending().await,
                }
            };
            tokio::select! {
                len = writer.write(&line.output), if !line.output.is_empty() => {
                    line.output.drain(..len?);
                }
                len = reader.read(&mut heard) => {
                    let (len @ 1.., now) = (len?, thread::now_ms()) else {
                        return Ok(());
                    };
                    endpoint.expire(now, patience_ms, &mut line);
                    endpoint.receive(&heard[..len], &mut buffer, now, &mut line);
                    if let Some((link, _)) = &mut line.link {
                        // If the link has ended, reading it will say so.
                        let _ = link.write_all(&mem::take(&mut line.input)).await;
                    }
                }
                len = from_link => match len? {
                    0 => endpoint.close(&mut line),
                    len => endpoint.send(&said[..len], &mut line),
                },
                () = tokio::time::sleep(Duration::from_millis(wait.into())) => {}
            }
        }
    }
}
