//! Links on a UART, a USB CDC port or a pseudo-terminal.

mod ledger;
mod line;

use std::{fmt, fs, io, str::FromStr};

use futures::{StreamExt, future::BoxFuture, sink, stream};
use tokio::{sync::mpsc, task::JoinHandle};
use tokio_serial::{ClearBuffer, SerialPort, SerialPortBuilderExt};

use self::line::Line;
use super::{Connector, Link, Unreachable, hold::Hold};

const DEFAULT_BAUD: u32 = 115_200;

/// `PATH`, or `PATH@BAUD`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    path: String,
    baud: u32,
}

impl Port {
    /// Bits a second, of which ten make a byte.
    pub fn baud(&self) -> u32 {
        self.baud
    }
}

impl FromStr for Port {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (path, baud) = match text.rsplit_once('@') {
            Some((path, baud)) => (path.to_owned(), baud.parse()),
            None => (text.to_owned(), Ok(DEFAULT_BAUD)),
        };
        match baud {
            Ok(baud @ 1..) if !path.is_empty() => Ok(Self { path, baud }),
            _ => {
                Err("expected serial:PATH or serial:PATH@BAUD, such as serial:/dev/ttyACM0".into())
            }
        }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.baud {
            DEFAULT_BAUD => f.write_str(&self.path),
            baud => write!(f, "{}@{baud}", self.path),
        }
    }
}

pub(super) struct Serial {
    port: Port,
    /// Has the port and the hold on it, until it has said goodbye.
    task: Option<JoinHandle<()>>,
}

impl Serial {
    pub fn new(port: Port) -> Self {
        Self { port, task: None }
    }

    async fn open(&mut self) -> Result<Link, Unreachable> {
        // A port has several names, such as those in /dev/serial. COM3 has no other.
        let path = fs::canonicalize(&self.port.path)
            .ok()
            .filter(|_| cfg!(unix));
        let path = path.map_or(self.port.path.clone(), |path| path.display().to_string());
        let hold = Hold::take(&path).await?;
        let builder = tokio_serial::new(&path, self.port.baud);
        // A pseudo-terminal would stay exclusive after we were killed.
        #[cfg(unix)]
        let builder = builder.exclusive(!path.starts_with("/dev/pts/"));
        let port = (builder.open_native_async())
            .and_then(|port| port.clear(ClearBuffer::All).map(|()| port))
            .map_err(|error| {
                Unreachable::new(format!("cannot open the port: {error}"))
                    .next("check the path, your right to use it, and that no terminal has it open")
            })?;
        let line = Line::greet(port).await.map_err(|error| {
            Unreachable::new(error)
                .next("check the baud rate, and that the firmware serves AgentGATT on this port")
        })?;

        let ((outgoing, to_send), (heard, mut incoming)) = (mpsc::channel(1), mpsc::channel(16));
        self.task = Some(tokio::spawn(async move {
            line.run(to_send, heard).await;
            drop(hold);
        }));
        let send = |outgoing: mpsc::Sender<_>, message| async move {
            // If the line has ended, `incoming` says why.
            let _ = outgoing.send(message).await;
            io::Result::Ok(outgoing)
        };
        Ok(Link {
            meta: None,
            lossy: false,
            incoming: stream::poll_fn(move |context| incoming.poll_recv(context)).boxed(),
            outgoing: Box::pin(sink::unfold(outgoing, send)),
        })
    }
}

impl Connector for Serial {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(self.open())
    }

    fn disconnect(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if let Some(task) = self.task.take() {
                let _ = task.await;
            }
        })
    }
}
