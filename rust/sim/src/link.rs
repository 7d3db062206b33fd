//! Joins a byte stream to one of the device's links.

use std::collections::BTreeMap;
use std::io;
use std::sync::Mutex;

use agentgatt_ffi::{
    AGENTGATT_WINDOW_SPARE, agentgatt_fragment, agentgatt_link, agentgatt_link_close,
    agentgatt_link_open, agentgatt_on_request, agentgatt_on_sent, agentgatt_output,
};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::Firmware;
use crate::thread::{self, POLLED};

/// Fragments in flight. They bound the channel.
const CREDITS: u32 = 16;

struct Peer {
    link: agentgatt_link,
    fragments: UnboundedSender<Vec<u8>>,
}

/// The open links, by their place.
static PEERS: Mutex<BTreeMap<u32, Peer>> = Mutex::new(BTreeMap::new());

/// Closes the links that `is_closing` picks. Their streams end after what was already sent.
fn close(is_closing: impl Fn(agentgatt_link) -> bool) {
    PEERS.lock().unwrap().retain(|_, peer| {
        let closing = is_closing(peer.link);
        if closing {
            agentgatt_link_close(peer.link);
        }
        !closing
    });
}

pub fn close_all() {
    close(|_| true);
}

#[unsafe(no_mangle)]
extern "C" fn sim_drop(link: agentgatt_link, _reason: u32) {
    close(|open| open == link);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sim_send(link: agentgatt_link, output: *mut agentgatt_output) -> i32 {
    let mut buffer = [0; 512];
    // SAFETY: `output` is the library's, and the buffer is as long as it is said to be.
    let len = unsafe { agentgatt_fragment(output, buffer.as_mut_ptr(), buffer.len()) };
    let peers = PEERS.lock().unwrap();
    let peer = peers.values().find(|peer| peer.link == link);
    let sent = peer.is_some_and(|peer| peer.fragments.send(buffer[..len].to_vec()).is_ok());
    if sent { 0 } else { -1 }
}

/// Closes its link however [`Firmware::serve`] ends, so that the link's calls are cancelled.
struct Open(agentgatt_link);

impl Drop for Open {
    fn drop(&mut self) {
        sim_drop(self.0, 0);
    }
}

impl Firmware {
    /// Serves one link of the simulated device, in the GATT framing, until either side ends it.
    pub async fn serve(&'static self, stream: impl AsyncRead + AsyncWrite) -> io::Result<()> {
        let device = thread::start(self).map_err(io::Error::other)?;
        let (fragments, output) = mpsc::unbounded_channel();
        let open = {
            let mut peers = PEERS.lock().unwrap();
            let index = (0..device.links).find(|index| !peers.contains_key(index));
            let full = || io::Error::other(format!("all {} links are in use", device.links));
            let index = index.ok_or_else(full)?;
            let link = agentgatt_link_open(index, CREDITS);
            peers.insert(index, Peer { link, fragments });
            Open(link)
        };
        let (reader, writer) = tokio::io::split(stream);
        tokio::select! {
            result = receive(open.0, reader, device.again) => result,
            result = transmit(open.0, output, writer) => result,
        }
    }
}

async fn receive(
    link: agentgatt_link,
    mut reader: impl AsyncRead + Unpin,
    again: i32,
) -> io::Result<()> {
    // This much always fits once the frames before it have been served.
    let mut buffer = [0; AGENTGATT_WINDOW_SPARE as usize];
    loop {
        let len = reader.read(&mut buffer).await?;
        if len == 0 {
            return Ok(());
        }
        loop {
            let polled = POLLED.notified();
            // SAFETY: `len` bytes of the buffer have been read.
            if unsafe { agentgatt_on_request(link, buffer.as_ptr(), len) } != again {
                break;
            }
            polled.await;
        }
    }
}

async fn transmit(
    link: agentgatt_link,
    mut output: UnboundedReceiver<Vec<u8>>,
    mut writer: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut fragments = Vec::new();
    while output.recv_many(&mut fragments, CREDITS as usize).await != 0 {
        writer.write_all(&fragments.concat()).await?;
        writer.flush().await?;
        fragments.drain(..).for_each(|_| agentgatt_on_sent(link));
    }
    writer.shutdown().await
}
