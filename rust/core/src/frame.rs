//! Framing: each message follows its length, as a little-endian `u16`.

/// Bytes in the length prefix.
pub const PREFIX: usize = 2;
/// The longest payload that a prefix can announce.
pub const MAX_PAYLOAD: usize = u16::MAX as usize;

/// The prefix for a payload of `len` bytes, or `None` if no frame can hold it.
pub fn prefix(len: usize) -> Option<[u8; PREFIX]> {
    u16::try_from(len).ok().map(u16::to_le_bytes)
}

/// A stretch of one frame's payload.
#[derive(Debug, PartialEq, Eq)]
pub struct Chunk<'a> {
    /// The payload's whole length, on the first chunk of a frame.
    pub starts: Option<u16>,
    /// May be empty.
    pub bytes: &'a [u8],
    /// Whether the frame is now complete.
    pub ends: bool,
}

/// Finds the frames in a byte stream, however it is cut. The caller stores the payloads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deframer {
    low_byte: Option<u8>,
    missing: u16,
}

impl Deframer {
    /// Takes the next chunk off the front of `input`. `None` means that `input` is used up.
    #[inline]
    pub fn next<'a>(&mut self, input: &mut &'a [u8]) -> Option<Chunk<'a>> {
        let mut starts = None;
        if self.missing == 0 {
            let prefix;
            (prefix, *input) = match (self.low_byte, *input) {
                (None, &[low, high, ref rest @ ..]) | (Some(low), &[high, ref rest @ ..]) => {
                    ([low, high], rest)
                }
                (None, &[low]) => {
                    (self.low_byte, *input) = (Some(low), &[]);
                    return None;
                }
                (_, []) => return None,
            };
            (self.low_byte, self.missing) = (None, u16::from_le_bytes(prefix));
            starts = Some(self.missing);
        } else if input.is_empty() {
            return None;
        }
        let bytes = input.split_off(..input.len().min(self.missing.into()))?;
        self.missing -= bytes.len() as u16;
        Some(Chunk {
            starts,
            bytes,
            ends: self.missing == 0,
        })
    }

    /// Whether a frame has begun and not ended.
    pub fn is_mid_frame(&self) -> bool {
        self.missing != 0 || self.low_byte.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_the_same_however_the_stream_is_cut() {
        let stream = b"\x05\x00hello\x00\x00\x01\x00!";
        for size in 1..=stream.len() {
            let mut deframer = Deframer::default();
            let (mut frames, mut payload) = (Vec::new(), Vec::<u8>::new());
            for mut piece in stream.chunks(size) {
                while let Some(chunk) = deframer.next(&mut piece) {
                    payload.extend(chunk.bytes);
                    if chunk.ends {
                        frames.push(std::mem::take(&mut payload));
                    }
                }
            }
            assert_eq!(frames, [&b"hello"[..], b"", b"!"]);
            assert!(!deframer.is_mid_frame());
        }
    }

    #[test]
    fn a_payload_past_65535_bytes_has_no_prefix() {
        assert_eq!(prefix(MAX_PAYLOAD), Some([0xff, 0xff]));
        assert_eq!(prefix(MAX_PAYLOAD + 1), None);
    }
}
