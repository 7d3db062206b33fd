//! Both framings, written from docs/protocol.md and docs/serial.md.

use crate::input::Input;

/// The payloads of the whole frames in `stream`, and what is left over.
pub fn split(mut stream: &[u8]) -> (Vec<&[u8]>, &[u8]) {
    let mut payloads = Vec::new();
    while let Some((prefix, rest)) = stream.split_first_chunk()
        && let Some((payload, rest)) = rest.split_at_checked(u16::from_le_bytes(*prefix).into())
    {
        payloads.push(payload);
        stream = rest;
    }
    (payloads, stream)
}

pub const HELLO: u8 = 0x01;
pub const TO_DEVICE: u8 = 0x02;
pub const POLL: u8 = 0x03;
pub const BYE: u8 = 0x04;
pub const WELCOME: u8 = 0x81;
pub const TO_HOST: u8 = 0x82;
pub const STATUS: u8 = 0x83;
pub const CLOSED: u8 = 0x84;

/// A frame on a serial line.
#[derive(Debug, PartialEq)]
pub struct Frame {
    pub kind: u8,
    pub token: u32,
    pub body: Vec<u8>,
}

impl Frame {
    pub fn new(kind: u8, token: u32, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        Self { kind, token, body }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut plain = [&[self.kind][..], &self.token.to_le_bytes(), &self.body].concat();
        plain.extend(crc32fast::hash(&plain).to_le_bytes());
        let mut line = vec![0];
        for run in plain.split(|byte| *byte == 0) {
            let (full, rest) = run.as_chunks::<254>();
            for block in full.iter().map(|block| &block[..]).chain([rest]) {
                line.push(block.len() as u8 + 1);
                line.extend(block);
            }
        }
        line.push(0);
        line
    }

    /// As it arrives over a line that sometimes adds noise, and sometimes does damage.
    pub fn transmit(&self, input: &Input) -> Vec<u8> {
        let mut line = self.encode();
        match input.below(8) {
            6 => input.damage(&mut line),
            7 => line.extend(input.some(40)),
            _ => {}
        }
        line
    }

    /// The intact frames among the bytes up to the last zero, which it takes off `line`.
    pub fn take_all(line: &mut Vec<u8>) -> Vec<Self> {
        let end = line.iter().rposition(|byte| *byte == 0).unwrap_or(0);
        let ended = Vec::from_iter(line.drain(..end));
        let stretches = ended.split(|byte| *byte == 0);
        stretches.filter_map(Self::decode).collect()
    }

    fn decode(mut stretch: &[u8]) -> Option<Self> {
        let mut plain = Vec::new();
        while let Some(&code) = stretch.split_off_first() {
            plain.extend(stretch.split_off(..usize::from(code) - 1)?);
            plain.extend((code != 0xff && !stretch.is_empty()).then_some(0));
        }
        let (checked, crc) = plain.split_last_chunk()?;
        let (&[kind, token @ ..], body) = checked.split_first_chunk::<5>()?;
        let is_intact = crc32fast::hash(checked) == u32::from_le_bytes(*crc);
        is_intact.then(|| Self::new(kind, u32::from_le_bytes(token), body))
    }
}
