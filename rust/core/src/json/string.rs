//! The inside of JSON strings: what may stand as it is, and the escapes for what may not.

use crate::{Error, bytes};

/// How many leading bytes are ASCII that means itself in a JSON string. It reads whole words, so
/// it may stop up to three bytes short of the end.
#[inline(always)]
pub fn ascii_run(text: &[u8]) -> usize {
    let mut len = 0;
    for word in text.as_chunks().0 {
        let word = u32::from_le_bytes(*word);
        // A byte's top bit ends up set if it is below 0x20, a quote, a backslash or not ASCII.
        // Borrows only spoil the bytes after the first such one.
        let stops = ((word ^ 0x0202_0202).wrapping_sub(0x2121_2121)
            | (word ^ 0x5c5c_5c5c).wrapping_sub(0x0101_0101))
            & 0x8080_8080;
        if stops != 0 {
            return len + stops.trailing_zeros() as usize / 8;
        }
        len += 4;
    }
    len
}

/// How many leading bytes mean themselves in a JSON string: whole UTF-8 characters other than
/// quotes, backslashes and control characters.
#[inline(never)]
pub fn clean_run(text: &[u8]) -> usize {
    let mut len = 0;
    while let Some(rest @ [first, ..]) = text.get(len..) {
        let step = match first {
            b'"' | b'\\' | ..0x20 => 0,
            ..0x80 => ascii_run(rest).max(1),
            _ => sequence_len(rest),
        };
        if step == 0 {
            break;
        }
        len += step;
    }
    len
}

/// The length of the multi-byte UTF-8 character at the front, or 0 if there is none.
#[inline(always)]
fn sequence_len(text: &[u8]) -> usize {
    match text {
        [0xc2..=0xdf, 0x80..=0xbf, ..] => 2,
        [0xe0, ..0xa0, ..]
        | [0xed, 0xa0..=0xff, ..]
        | [0xf0, ..0x90, ..]
        | [0xf4, 0x90..=0xff, ..] => 0,
        [0xe0..=0xef, 0x80..=0xbf, 0x80..=0xbf, ..] => 3,
        [0xf0..=0xf4, 0x80..=0xbf, 0x80..=0xbf, 0x80..=0xbf, ..] => 4,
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
    if matches!(byte, b'"' | b'\\' | ..0x20) {
        *scratch = [b'\\', b'u', b'0', b'0', b'0' + (byte >> 4), hex_digit(byte)];
        let Some(&(letter, _)) = SHORT_ESCAPES.iter().find(|pair| pair.1 == byte) else {
            return (1, scratch);
        };
        scratch[1] = letter;
        return (1, &scratch[..2]);
    }
    let len = byte.leading_ones().max(1) as usize;
    match text.get(..len) {
        Some(character) if clean_run(character) == len => (len, character),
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
#[inline(never)]
pub fn unescape(text: &[u8]) -> Option<(char, usize)> {
    let [b'\\', letter, ..] = text else {
        return None;
    };
    if let Some(&(_, byte)) = SHORT_ESCAPES.iter().find(|pair| pair.0 == *letter) {
        return Some((byte.into(), 2));
    }
    let (code, len) = match code_unit(text)? {
        high @ 0xd800..0xdc00 => match code_unit(text.get(6..)?)? {
            low @ 0xdc00..0xe000 => (0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff), 12),
            _ => return None,
        },
        code => (code, 6),
    };
    Some((char::from_u32(code)?, len))
}

/// Decodes one byte or one escape of a checked string: the bytes used, and what they mean.
#[inline(never)]
fn decode_step<'a>(raw: &[u8], scratch: &'a mut [u8; 4]) -> Option<(usize, &'a [u8])> {
    scratch[0] = *raw.first()?;
    Some(match unescape(raw) {
        Some((character, len)) => (len, character.encode_utf8(scratch).as_bytes()),
        None => (1, &scratch[..1]),
    })
}

/// Replaces a checked string value, quotes included, with its text and a NUL. Gives the text,
/// or `None` for any other kind of value. `escaped` may be false only if it has no escape.
#[inline(always)]
pub fn decode_in_place(value: &mut [u8], escaped: bool) -> Option<&mut [u8]> {
    let [b'"', raw @ ..] = value else {
        return None;
    };
    let len = if escaped {
        unescape_all(raw)?
    } else {
        raw.len().checked_sub(1)?
    };
    *raw.get_mut(len)? = 0;
    raw.get_mut(..len)
}

/// Decodes up to the closing quote, and gives the decoded length.
#[inline(never)]
fn unescape_all(raw: &mut [u8]) -> Option<usize> {
    let (mut read, mut len) = (0, 0);
    let mut scratch = [0; 4];
    loop {
        let byte = *raw.get(read)?;
        match byte {
            b'"' => return Some(len),
            b'\\' => {
                let (used, text) = decode_step(raw.get(read..)?, &mut scratch)?;
                bytes::append(raw, &mut len, text)?;
                read += used;
            }
            _ => {
                *raw.get_mut(len)? = byte;
                (read, len) = (read + 1, len + 1);
            }
        }
    }
}

/// The inside of a checked string, still escaped.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    /// The bytes between the quotes.
    pub raw: &'a [u8],
    /// False only if `raw` has no escape.
    pub escaped: bool,
}

impl<'a> Text<'a> {
    /// The text of a checked value, if it is a string.
    #[inline]
    pub fn of(value: &'a [u8]) -> Option<Self> {
        let [b'"', raw @ .., _] = value else {
            return None;
        };
        Some(Self { raw, escaped: true })
    }

    /// Whether it decodes to `name`, which has no backslash.
    #[inline(always)]
    pub fn is(self, name: &[u8]) -> bool {
        bytes::same(self.raw, name)
            || self.escaped && self.raw.len() > name.len() && self.decodes_to(name)
    }

    /// The index of the name that it decodes to.
    #[inline(never)]
    pub fn among(self, names: &[&str]) -> Option<usize> {
        let mut names = names.iter().map(|name| name.as_bytes());
        let plain = names.clone().position(|name| bytes::same(self.raw, name));
        if plain.is_some() || !self.escaped {
            return plain;
        }
        names.position(|name| self.decodes_to(name))
    }

    #[inline(never)]
    fn decodes_to(self, mut name: &[u8]) -> bool {
        let matched =
            self.decode(&mut |text| bytes::same(name.split_off(..text.len())?, text).then_some(()));
        matched.is_some() && name.is_empty()
    }

    /// Copies the decoded text and a NUL, and gives the text's length.
    pub fn copy_to(self, buffer: &mut [u8]) -> Result<usize, Error> {
        let (mut len, mut error) = (0, Error::TooLarge);
        let copied = self.decode(&mut |text| {
            if text == [0] {
                error = Error::Invalid;
                return None;
            }
            bytes::append(buffer, &mut len, text)
        });
        *buffer
            .get_mut(len)
            .filter(|_| copied.is_some())
            .ok_or(error)? = 0;
        Ok(len)
    }

    /// Hands the decoded text to `take` bit by bit, until it gives `None`.
    #[inline(always)]
    fn decode(mut self, take: &mut impl FnMut(&[u8]) -> Option<()>) -> Option<()> {
        let mut scratch = [0; 4];
        while let Some((used, text)) = decode_step(self.raw, &mut scratch) {
            take(text)?;
            self.raw = self.raw.get(used..)?;
        }
        Some(())
    }
}
