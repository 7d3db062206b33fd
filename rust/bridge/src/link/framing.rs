//! The GATT framing, between pieces of bytes and whole messages.

use std::{io, mem};

use agentgatt_core::frame::{self, Deframer};
use futures::{Stream, StreamExt, stream};

use super::Heard;

/// `message` behind its length.
pub fn frame(message: &[u8]) -> io::Result<Vec<u8>> {
    let prefix = frame::prefix(message.len()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok([&prefix, message].concat())
}

/// The messages in `pieces`, however they are cut.
pub fn messages(
    pieces: impl Stream<Item = io::Result<impl AsRef<[u8]>>>,
) -> impl Stream<Item = io::Result<Heard>> {
    let (mut deframer, mut message) = (Deframer::default(), Vec::new());
    pieces.flat_map(move |piece| {
        let mut heard = Vec::new();
        match piece {
            Ok(piece) => {
                let mut rest = piece.as_ref();
                while let Some(chunk) = deframer.next(&mut rest) {
                    message.extend_from_slice(chunk.bytes);
                    if chunk.ends {
                        heard.push(Ok(Heard::Message(mem::take(&mut message))));
                    }
                }
                if deframer.is_mid_frame() {
                    heard.push(Ok(Heard::Part));
                }
            }
            Err(error) => heard.push(Err(error)),
        }
        stream::iter(heard)
    })
}
