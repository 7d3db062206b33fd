//! The protocol's framing (section 4), on a TCP stream in place of GATT.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

/// Bytes in one notification at the smallest MTU.
pub const FRAGMENT: usize = 20;

pub struct Link(pub TcpStream);

pub fn frame(message: &Value) -> Vec<u8> {
    let payload = message.to_string();
    let length = u16::try_from(payload.len()).expect("the message fits a frame");
    [&length.to_le_bytes(), payload.as_bytes()].concat()
}

impl Link {
    pub fn receive_payload(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 2];
        self.0.read_exact(&mut length)?;
        let mut payload = vec![0; u16::from_le_bytes(length).into()];
        self.0.read_exact(&mut payload)?;
        Ok(payload)
    }

    /// Throws away what comes while the device is busy for a moment.
    pub fn discard_waiting(&mut self) -> io::Result<()> {
        self.0.set_read_timeout(Some(Duration::from_millis(300)))?;
        let _ = self.0.read(&mut [0; 1024]);
        self.0.set_read_timeout(None)
    }

    pub fn send(&mut self, message: &Value) -> io::Result<()> {
        self.send_damaged(message, |_| 1)
    }

    /// Sends fragment `n` of the message `copies(n)` times.
    pub fn send_damaged(
        &mut self,
        message: &Value,
        copies: impl Fn(usize) -> usize,
    ) -> io::Result<()> {
        for (n, fragment) in frame(message).chunks(FRAGMENT).enumerate() {
            self.0.write_all(&fragment.repeat(copies(n)))?;
        }
        Ok(())
    }

    /// Sends the message `count` times, as fast as the host takes it.
    pub fn flood(&mut self, message: &Value, count: usize) -> io::Result<()> {
        let frame = frame(message);
        (0..count).try_for_each(|_| self.0.write_all(&frame))
    }
}
