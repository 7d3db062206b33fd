//! The simulated device as a `tcp:` address for the bridge.

use std::io;
use std::net::Ipv4Addr;

use tokio::net::TcpListener;

use crate::{Firmware, thread};

impl Firmware {
    /// Prints its address on loopback, and serves whoever connects. Port 0 takes a free one.
    pub async fn listen(&'static self, port: u16) -> io::Result<()> {
        thread::start(self).map_err(io::Error::other)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        println!("listening on tcp:{}", listener.local_addr()?);
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            tokio::spawn(async {
                if let Err(error) = self.serve(stream).await {
                    eprintln!("a link ended: {error}");
                }
            });
        }
    }
}
