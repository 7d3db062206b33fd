//! Frames: a zero, then a kind, a token, a body and their CRC-32 in COBS, then a zero.
//!
//! The first zero ends whatever noise came before, so that it costs no frame.

use cobs::{DecodeResult, DecoderState, EncoderState, PushResult};
use crc::{CRC_32_ISO_HDLC, Crc, Digest};

/// Bytes of the kind and the token.
pub const HEADER: usize = 5;
/// Bytes of a decoded frame besides its body.
pub const OVERHEAD: usize = HEADER + size_of::<u32>();

/// Its table is a kilobyte of flash. Without one, the CRC would cost five times as much as the call.
pub(crate) static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
/// The CRC of any bytes that end with their own CRC.
const INTACT: u32 = CRC_32_ISO_HDLC.residue ^ CRC_32_ISO_HDLC.xorout;

/// What a frame is. Each kind goes one way, so a line that echoes does no harm.
pub mod kind {
    /// From the host: asks for a session. Its token is a random nonce.
    pub const HELLO: u8 = 0x01;
    /// From the host: one JSON message.
    pub const TO_DEVICE: u8 = 0x02;
    /// From the host: it is still there, and has sent this many messages.
    pub const POLL: u8 = 0x03;
    /// From the host: the session is over.
    pub const BYE: u8 = 0x04;
    /// From the device: the session's token, under the nonce that asked for it.
    pub const WELCOME: u8 = 0x81;
    /// From the device: one JSON message.
    pub const TO_HOST: u8 = 0x82;
    /// From the device: the poll's count, how many of those it took, and the ids that it owes.
    pub const STATUS: u8 = 0x83;
    /// From the device: it has no session with this token, or refuses this nonce.
    pub const CLOSED: u8 = 0x84;
}

/// Writes one frame as its body becomes known, holding back at most one COBS block.
pub struct Encoder {
    cobs: EncoderState,
    block: heapless::Vec<u8, 254>,
    crc: Digest<'static, u32>,
}

impl Default for Encoder {
    fn default() -> Self {
        Self {
            cobs: EncoderState::default(),
            block: heapless::Vec::new(),
            crc: CRC.digest(),
        }
    }
}

impl Encoder {
    /// Begins a frame, and abandons any that was unfinished.
    pub fn start(&mut self, kind: u8, token: u32, write: &mut dyn FnMut(&[u8])) {
        self.cobs = EncoderState::default();
        self.block.clear();
        self.crc = CRC.digest();
        write(&[0]);
        self.push(&[kind], write);
        self.push(&token.to_le_bytes(), write);
    }

    /// Adds to the body.
    #[inline(never)]
    pub fn push(&mut self, bytes: &[u8], write: &mut dyn FnMut(&[u8])) {
        self.crc.update(bytes);
        for &byte in bytes {
            let (byte, code) = match self.cobs.push(byte) {
                PushResult::AddSingle(byte) => (Some(byte), None),
                PushResult::ModifyFromStartAndSkip((_, code)) => (None, Some(code)),
                PushResult::ModifyFromStartAndPushAndSkip((_, code, byte)) => {
                    (Some(byte), Some(code))
                }
            };
            if let Some(byte) = byte {
                // COBS ends a block at 254 bytes.
                let _ = self.block.push(byte);
            }
            if let Some(code) = code {
                self.flush(code, write);
            }
        }
    }

    /// Ends the frame.
    pub fn finish(&mut self, write: &mut dyn FnMut(&[u8])) {
        self.push(&self.crc.clone().finalize().to_le_bytes(), write);
        self.flush(self.cobs.clone().finalize().1, write);
        write(&[0]);
    }

    /// Writes a whole frame.
    pub fn frame(&mut self, kind: u8, token: u32, body: &[u8], write: &mut dyn FnMut(&[u8])) {
        self.start(kind, token, write);
        self.push(body, write);
        self.finish(write);
    }

    fn flush(&mut self, code: u8, write: &mut dyn FnMut(&[u8])) {
        write(&[code]);
        write(&self.block);
        self.block.clear();
    }
}

/// A frame that arrived intact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// One of [`kind`], or one that is not known yet.
    pub kind: u8,
    /// Whose session it belongs to.
    pub token: u32,
    /// The length of its body, which may be more than the buffer kept.
    pub len: usize,
}

impl Frame {
    /// Its body in the decoder's buffer, unless that was too short.
    pub fn body(self, buffer: &[u8]) -> Option<&[u8]> {
        buffer.get(HEADER..)?.get(..self.len)
    }
}

/// Finds the intact frames among any bytes.
pub struct Decoder {
    cobs: DecoderState,
    len: usize,
    crc: Digest<'static, u32>,
}

impl Default for Decoder {
    fn default() -> Self {
        Self {
            cobs: DecoderState::Idle,
            len: 0,
            crc: CRC.digest(),
        }
    }
}

impl Decoder {
    /// Takes one byte. `buffer` is the same each time, and gets the header and the body.
    pub fn push(&mut self, byte: u8, buffer: &mut [u8]) -> Option<Frame> {
        match self.cobs.feed(byte) {
            Ok(DecodeResult::NoData | DecodeResult::DataStart) => None,
            Ok(DecodeResult::DataContinue(byte)) => {
                if let Some(place) = buffer.get_mut(self.len) {
                    *place = byte;
                }
                self.len = self.len.saturating_add(1);
                self.crc.update(&[byte]);
                None
            }
            end => {
                let (header, ended) = (self.arriving(buffer), core::mem::take(self));
                let ((kind, token), len) = (header?, ended.len.checked_sub(OVERHEAD)?);
                let is_intact = end.is_ok() && ended.crc.finalize() == INTACT;
                is_intact.then_some(Frame { kind, token, len })
            }
        }
    }

    /// The kind and token of the frame that is arriving. They have not been checked yet.
    pub fn arriving(&self, buffer: &[u8]) -> Option<(u8, u32)> {
        let [kind, token @ ..] = *buffer.first_chunk::<HEADER>()?;
        (self.len >= HEADER).then_some((kind, u32::from_le_bytes(token)))
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn encode(kind: u8, token: u32, body: &[u8]) -> Vec<u8> {
        let mut line = Vec::new();
        Encoder::default().frame(kind, token, body, &mut |bytes| line.extend(bytes));
        line
    }

    pub fn decode(line: &[u8]) -> Vec<(u8, u32, Vec<u8>)> {
        let (mut decoder, mut buffer) = (Decoder::default(), [0; 1024]);
        let frames = line.iter().filter_map(|&byte| {
            let frame = decoder.push(byte, &mut buffer)?;
            Some((frame.kind, frame.token, frame.body(&buffer)?.to_vec()))
        });
        frames.collect()
    }

    #[test]
    fn bodies_of_every_length_survive() {
        for len in 0..800 {
            for body in [vec![b'x'; len], (0..len).map(|n| n as u8).collect()] {
                assert_eq!(decode(&encode(2, !0, &body)), [(2, !0, body)]);
            }
        }
    }

    #[test]
    fn a_flipped_bit_or_a_missing_byte_costs_that_frame_alone() {
        let (first, second) = (encode(2, 7, b"first"), encode(2, 7, b"second"));
        for at in 1..first.len() - 1 {
            let mut damaged = vec![first.clone(); 9];
            (0..8).for_each(|bit| damaged[bit][at] ^= 1 << bit);
            damaged[8].remove(at);
            for first in damaged {
                let line = [&b"*** Booting ***\r\n"[..], &first, b"log\r\n", &second].concat();
                assert_eq!(decode(&line), [(2, 7, b"second".to_vec())]);
            }
        }
    }
}
