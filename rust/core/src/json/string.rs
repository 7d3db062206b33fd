//! The inside of JSON strings: what may stand as it is, and the escapes for what may not.

use crate::{Error, bytes};

/// The end of the ASCII at `at` that means itself in a JSON string. It reads whole words, so it
/// may stop up to three bytes short of the end.
#[inline(always)]
pub fn ascii_end(text: &[u8], at: usize) -> usize {
    // A byte's top bit ends up set if it is below 0x20, a quote, a backslash or not ASCII.
    bytes::run(text, at, |word| {
        (word ^ 0x0202_0202).wrapping_sub(0x2121_2121)
            | (word ^ 0x5c5c_5c5c).wrapping_sub(0x0101_0101)
    })
}

/// Whether a JSON string must escape this byte.
pub fn needs_escape(byte: u8) -> bool {
    matches!(byte, b'"' | b'\\' | ..0x20)
}

/// The end of the bytes at `at` that mean themselves in a JSON string: whole UTF-8 characters other
/// than quotes, backslashes and control characters.
#[inline(never)]
pub fn clean_end(text: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = text.get(at) {
        if byte >= 0x80 {
            match text.get(at..).map_or(0, sequence_len) {
                0 => break,
                len => at += len,
            }
        } else if needs_escape(byte) {
            break;
        } else {
            at += 1;
            if text.len() - at >= 4 {
                at = ascii_end(text, at);
            }
        }
    }
    at
}

/// The length of the multi-byte UTF-8 character at the front, or 0 if there is none.
#[inline(always)]
fn sequence_len(text: &[u8]) -> usize {
    let [first, second @ 0x80..=0xbf, rest @ ..] = text else {
        return 0;
    };
    // The first two bytes tell an overlong form, a surrogate, and what is past U+10FFFF.
    match (u16::from_be_bytes([*first, *second]), rest) {
        (0xc280..0xe000, _) => 2,
        (0xe0a0..0xeda0 | 0xee80..0xf000, [0x80..=0xbf, ..]) => 3,
        (0xf090..0xf490, [0x80..=0xbf, 0x80..=0xbf, ..]) => 4,
        _ => 0,
    }
}

const SHORT_ESCAPES: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'n', b'\n'),
    (b't', b'\t'),
    (b'r', b'\r'),
    (b'/', b'/'),
    (b'b', 8),
    (b'f', 12),
];

/// The lower-case hexadecimal digit for the low four bits.
pub fn hex_digit(value: u8) -> u8 {
    match value & 15 {
        digit @ ..10 => b'0' + digit,
        letter => b'a' - 10 + letter,
    }
}

/// Encodes the first character of `text`, or its first byte if that is not UTF-8.
/// Gives the number of bytes used, and what to write for them.
pub fn escape<'a>(text: &'a [u8], scratch: &'a mut [u8; 6]) -> (usize, &'a [u8]) {
    let byte = text.first().copied().unwrap_or(0);
    if needs_escape(byte) {
        *scratch = [b'\\', b'u', b'0', b'0', b'0' + (byte >> 4), hex_digit(byte)];
        let Some(&(letter, _)) = SHORT_ESCAPES.iter().find(|pair| pair.1 == byte) else {
            return (1, scratch);
        };
        scratch[1] = letter;
        return (1, &scratch[..2]);
    }
    let len = byte.leading_ones().max(1) as usize;
    match text.get(..len) {
        Some(character) if clean_end(character, 0) == len => (len, character),
        _ => (1, "\u{fffd}".as_bytes()),
    }
}

fn code_unit(text: &[u8]) -> Option<u32> {
    let [b'\\', b'u', digits @ ..] = text.get(..6)? else {
        return None;
    };
    digits.iter().try_fold(0, |unit, &digit| {
        Some(unit << 4 | char::from(digit).to_digit(16)?)
    })
}

/// Decodes the escape at the front: its character and its length. Half a surrogate pair is none.
#[inline(always)]
pub fn unescape(text: &[u8]) -> Option<(char, usize)> {
    let letter = *text.get(1)?;
    if let Some(&(_, byte)) = SHORT_ESCAPES.iter().find(|pair| pair.0 == letter) {
        return Some((byte.into(), 2));
    }
    unescape_unicode(text)
}

#[inline(never)]
fn unescape_unicode(text: &[u8]) -> Option<(char, usize)> {
    let (code, len) = match code_unit(text)? {
        high @ 0xd800..0xdc00 => match code_unit(text.get(6..)?)? {
            low @ 0xdc00..0xe000 => (0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff), 12),
            _ => return None,
        },
        code => (code, 6),
    };
    Some((char::from_u32(code)?, len))
}

/// Decodes a checked string a byte at a time.
#[derive(Default)]
struct Decoder {
    at: usize,
    /// What is left of an escape's UTF-8, the next byte lowest.
    queued: u32,
}

impl Decoder {
    /// The next byte of the text, or `None` at the end of `raw`.
    #[inline(always)]
    fn next(&mut self, raw: &[u8]) -> Option<u8> {
        if self.queued == 0 {
            let byte = *raw.get(self.at)?;
            if byte != b'\\' {
                self.at += 1;
                return Some(byte);
            }
            let len;
            (self.queued, len) = escape_as_utf8(raw, self.at);
            self.at += len;
        }
        let byte = self.queued as u8;
        self.queued >>= 8;
        Some(byte)
    }
}

/// The UTF-8 of the checked escape at `at`, the first byte lowest, and the escape's length.
#[inline(never)]
fn escape_as_utf8(raw: &[u8], at: usize) -> (u32, usize) {
    let (character, len) = raw.get(at..).and_then(unescape).unwrap_or(('\\', 1));
    let mut utf8 = [0; 4];
    character.encode_utf8(&mut utf8);
    (u32::from_le_bytes(utf8), len)
}

/// Replaces a checked string value, quotes included, with its text and a NUL. Gives the text,
/// or `None` for any other kind of value. `escaped` may be false only if it has no escape.
#[inline(always)]
pub fn decode_in_place(value: &mut [u8], escaped: bool) -> Option<&mut [u8]> {
    let [b'"', raw @ ..] = value else {
        return None;
    };
    let mut len = raw.len().checked_sub(1)?;
    if escaped {
        len = unescape_all(raw.get_mut(..len)?);
    }
    *raw.get_mut(len)? = 0;
    raw.get_mut(..len)
}

/// Decodes `raw` where it lies, and gives the decoded length.
#[inline(never)]
fn unescape_all(raw: &mut [u8]) -> usize {
    let (mut decoder, mut len) = (Decoder::default(), 0);
    while let Some(byte) = decoder.next(raw)
        && let Some(place) = raw.get_mut(len)
    {
        *place = byte;
        len += 1;
    }
    len
}

/// The bytes between the quotes of a checked string, still escaped.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a [u8]);

impl<'a> Text<'a> {
    /// The text of a checked value, if it is a string.
    pub fn of(value: &'a [u8]) -> Option<Self> {
        let [b'"', raw @ .., _] = value else {
            return None;
        };
        Some(Self(raw))
    }

    /// Whether it decodes to `name`, which has no backslash.
    #[inline(always)]
    pub fn is(self, name: &[u8]) -> bool {
        bytes::same(self.0, name) || self.0.len() > name.len() && self.decodes_to(name)
    }

    /// The index of the name that it decodes to.
    #[inline(never)]
    pub fn among(self, names: &[&str]) -> Option<usize> {
        let is_plainly = |name: &&str| bytes::same(self.0, name.as_bytes());
        if let Some(index) = names.iter().position(is_plainly) {
            return Some(index);
        }
        self.0.iter().find(|&&byte| byte == b'\\')?;
        names
            .iter()
            .position(|name| self.decodes_to(name.as_bytes()))
    }

    /// Like [`Self::is`], a byte at a time.
    #[inline(never)]
    pub fn decodes_to(self, name: &[u8]) -> bool {
        let (mut decoder, mut name) = (Decoder::default(), name.iter());
        while let Some(byte) = decoder.next(self.0) {
            if name.next() != Some(&byte) {
                return false;
            }
        }
        name.next().is_none()
    }

    /// Copies the decoded text and a NUL, and gives the text's length.
    pub fn copy_to(self, buffer: &mut [u8]) -> Result<usize, Error> {
        let (mut decoder, mut len) = (Decoder::default(), 0);
        loop {
            let byte = decoder.next(self.0);
            if byte == Some(0) {
                return Err(Error::Invalid);
            }
            *buffer.get_mut(len).ok_or(Error::TooLarge)? = byte.unwrap_or(0);
            if byte.is_none() {
                return Ok(len);
            }
            len += 1;
        }
    }
}
