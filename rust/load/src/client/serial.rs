//! The least of a host on a serial line: one hello, and then messages, with no polls.

use std::io;

use agentgatt_serial::frame::{self, Encoder, HEADER, kind};
use anyhow::{Context, Result};
use futures::{SinkExt, StreamExt};
use tokio_serial::{SerialPortBuilderExt, SerialStream};
use tokio_util::{
    bytes::{Buf, BytesMut},
    codec::{self, Framed},
};

pub struct Frames {
    /// Those that are sent, and those that are heeded.
    kinds: (u8, u8),
    token: u32,
    decoder: frame::Decoder,
    buffer: Vec<u8>,
}

pub async fn open(path: &str) -> Result<Framed<SerialStream, Frames>> {
    let frames = Frames {
        kinds: (kind::HELLO, kind::WELCOME),
        token: fastrand::u32(..),
        decoder: frame::Decoder::default(),
        buffer: vec![0; HEADER + usize::from(u16::MAX)],
    };
    let port = tokio_serial::new(path, 115_200).exclusive(false);
    let mut line = Framed::new(port.open_native_async()?, frames);
    line.send(String::new()).await?;
    let welcome = line.next().await.context("no welcome")??;
    line.codec_mut().token = u32::from_le_bytes(welcome[..].try_into()?);
    line.codec_mut().kinds = (kind::TO_DEVICE, kind::TO_HOST);
    Ok(line)
}

impl codec::Encoder<String> for Frames {
    type Error = io::Error;

    fn encode(&mut self, body: String, output: &mut BytesMut) -> io::Result<()> {
        let write = &mut |bytes: &[u8]| output.extend_from_slice(bytes);
        Encoder::default().frame(self.kinds.0, self.token, body.as_bytes(), write);
        Ok(())
    }
}

impl codec::Decoder for Frames {
    type Item = Vec<u8>;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<Vec<u8>>> {
        while let Ok(byte) = input.try_get_u8() {
            if let Some(frame) = self.decoder.push(byte, &mut self.buffer)
                && (frame.kind, frame.token) == (self.kinds.1, self.token)
            {
                return Ok(frame.body(&self.buffer).map(Vec::from));
            }
        }
        Ok(None)
    }
}
