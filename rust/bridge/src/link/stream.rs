//! Links on a byte stream: TCP, and the simulator in this process.

use std::{io, time::Duration};

use futures::{StreamExt, future::BoxFuture, sink};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
};
use tokio_util::io::ReaderStream;

use super::{Connector, Link, Outgoing, Unreachable, framing};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Lets the device read one piece of a cut frame before the next joins it.
const BETWEEN_PIECES: Duration = Duration::from_millis(50);

/// A link with the GATT framing on `stream`.
pub fn link(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Link {
    let (reader, writer) = tokio::io::split(stream);
    let write = |mut writer: tokio::io::WriteHalf<_>, outgoing: Outgoing| async move {
        let frame = framing::frame(&outgoing.message)?;
        for (index, piece) in outgoing.pieces(&frame).enumerate() {
            if index > 0 {
                tokio::time::sleep(BETWEEN_PIECES).await;
            }
            writer.write_all(piece).await?;
        }
        io::Result::Ok(writer)
    };
    Link {
        meta: None,
        lossy: false,
        incoming: framing::messages(ReaderStream::new(reader)).boxed(),
        outgoing: Box::pin(sink::unfold(writer, write)),
    }
}

pub(super) struct Tcp(pub String);

impl Connector for Tcp {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(async {
            let open = async {
                let connect = TcpStream::connect(&self.0);
                let stream = tokio::time::timeout(CONNECT_TIMEOUT, connect).await??;
                stream.set_nodelay(true)?;
                io::Result::Ok(link(stream))
            };
            open.await.map_err(|error| {
                Unreachable::new(format!("cannot connect: {error}"))
                    .next("check that the device, or `agentgatt sim --listen`, is listening there")
            })
        })
    }
}

pub(super) struct Sim;

impl Connector for Sim {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(async {
            let (ours, theirs) = tokio::io::duplex(4096);
            tokio::spawn(agentgatt_sim::serve(theirs));
            Ok(link(ours))
        })
    }
}
