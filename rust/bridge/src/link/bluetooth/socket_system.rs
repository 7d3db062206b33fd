//! macOS and Windows have no socket for writes.

use std::io;

use btleplug::{api::Characteristic, platform::Peripheral};

pub enum Socket {}

impl Socket {
    pub async fn acquire(_: &Peripheral, _: &Characteristic) -> io::Result<Option<Self>> {
        Ok(None)
    }

    pub async fn write(&self, _fragment: &[u8]) -> io::Result<()> {
        match *self {}
    }
}
