//! Cuts messages into fragments, and writes them to Request.

use std::{io, mem};

use agentgatt_core::gatt;
use btleplug::{
    api::{CharPropFlags, Characteristic, Peripheral as _, WriteType},
    platform::Peripheral,
};

use super::socket::Socket;
use crate::link::{Outgoing, framing};

pub struct Writer {
    peripheral: Peripheral,
    request: Characteristic,
    is_first: bool,
    /// It shuts out acknowledged writes, so only a link that begins without them takes it.
    socket: Option<Socket>,
}

impl Writer {
    pub fn new(peripheral: Peripheral, request: Characteristic) -> Self {
        Self {
            peripheral,
            request,
            is_first: true,
            socket: None,
        }
    }

    pub async fn write(mut self, outgoing: Outgoing) -> io::Result<Self> {
        let frame = framing::frame(&outgoing.message)?;
        let kind = write_type(self.request.properties, outgoing.in_window);
        if mem::take(&mut self.is_first) && kind == WriteType::WithoutResponse {
            self.socket = Socket::acquire(&self.peripheral, &self.request).await?;
        }
        let size = fragment_size(self.peripheral.mtu());
        for piece in outgoing.pieces(&frame) {
            for fragment in piece.chunks(size) {
                self.write_fragment(fragment, kind).await?;
            }
        }
        Ok(self)
    }

    async fn write_fragment(&self, fragment: &[u8], kind: WriteType) -> io::Result<()> {
        if let Some(socket) = &self.socket {
            return socket.write(fragment).await;
        }
        let written = self.peripheral.write(&self.request, fragment, kind).await;
        written.map_err(io::Error::other)
    }
}

fn fragment_size(mtu: u16) -> usize {
    usize::from(mtu.saturating_sub(3)).clamp(20, gatt::MAX_FRAGMENT)
}

/// Without a window, only acknowledgements keep us from overrunning the device.
fn write_type(properties: CharPropFlags, in_window: bool) -> WriteType {
    let can_acknowledge = properties.contains(CharPropFlags::WRITE);
    let can_skip = properties.contains(CharPropFlags::WRITE_WITHOUT_RESPONSE);
    match can_skip && (in_window || !can_acknowledge) {
        true => WriteType::WithoutResponse,
        false => WriteType::WithResponse,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fragment_fits_the_mtu_and_never_passes_512_bytes() {
        assert_eq!([0, 23, 247, 517].map(fragment_size), [20, 20, 244, 512]);
    }

    #[test]
    fn writes_go_unacknowledged_only_inside_a_window_or_for_want_of_the_other_kind() {
        let (with, without) = (CharPropFlags::WRITE, CharPropFlags::WRITE_WITHOUT_RESPONSE);
        assert_eq!(write_type(with | without, true), WriteType::WithoutResponse);
        assert_eq!(write_type(with | without, false), WriteType::WithResponse);
        assert_eq!(write_type(with, true), WriteType::WithResponse);
        assert_eq!(write_type(without, false), WriteType::WithoutResponse);
    }
}
