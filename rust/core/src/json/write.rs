//! A writer that can stop at any byte and go on later, so that no message needs a buffer.
//!
//! A message is plain code that calls the writer once for each piece. For the next fragment the
//! same code runs again, and pieces before the saved [`Position`] are skipped by their number.
//! The code must therefore make the same calls each time.

use super::{base64, number, string};
use crate::bytes;

/// Where a message's next fragment begins. The default is its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    piece: u32,
    /// Bytes of the piece's source that are wholly out.
    offset: u16,
    /// Bytes that are out of the escape or base64 group at `offset`.
    partial: u8,
}

/// The buffer is full.
#[derive(Debug)]
pub struct Full;

/// What writing a piece gives; `?` ends the fragment.
pub type Flow = Result<(), Full>;

/// Writes one fragment, or counts the bytes of a whole message.
pub struct Writer<'a> {
    room: &'a mut [u8],
    /// The number of the last piece begun.
    piece: u32,
    /// Where to resume; after [`Full`], where it stopped.
    pub position: Position,
    /// The length so far, when only counting.
    count: Option<usize>,
    /// Set this to promise that [`Self::text`] will find nothing to escape.
    pub clean: bool,
    /// Whether [`Self::text`] has escaped anything.
    pub escaped: bool,
}

impl<'a> Writer<'a> {
    /// Writes into `room`, from `position` in the message.
    pub fn new(room: &'a mut [u8], position: Position) -> Self {
        Self {
            room,
            piece: 0,
            position,
            count: None,
            clean: false,
            escaped: false,
        }
    }

    /// The length of what `write` writes.
    pub fn measure(write: impl FnOnce(&mut Writer) -> Flow) -> usize {
        let mut out = Writer::new(&mut [], Position::default());
        out.count = Some(0);
        let _ = write(&mut out);
        out.count.unwrap_or(0)
    }

    /// Writes all that `write` writes into `buffer`, and gives its length.
    pub fn fill(buffer: &mut [u8], write: impl FnOnce(&mut Writer) -> Flow) -> Result<usize, Full> {
        let size = buffer.len();
        let mut out = Writer::new(buffer, Position::default());
        write(&mut out).map(|()| size - out.room())
    }

    /// Hands all that `write` writes to `take`, a few bytes at a time.
    #[inline(never)]
    pub fn stream(write: &mut dyn FnMut(&mut Writer) -> Flow, take: &mut dyn FnMut(u8)) {
        let mut position = Position::default();
        loop {
            let mut buffer = [0; 64];
            let mut out = Writer::new(&mut buffer, position);
            let flow = write(&mut out);
            position = out.position;
            let len = 64 - out.room();
            buffer.iter().take(len).for_each(|&byte| take(byte));
            if flow.is_ok() {
                return;
            }
        }
    }

    /// The bytes still free.
    pub fn room(&self) -> usize {
        self.room.len()
    }

    /// When only counting, adds a length that is known already, and gives true.
    pub fn counted(&mut self, len: usize) -> bool {
        self.count.as_mut().map(|count| *count += len).is_some()
    }

    /// Writes JSON's own syntax.
    #[inline(always)]
    pub fn lit(&mut self, syntax: &str) -> Flow {
        self.raw(syntax.as_bytes())
    }

    /// Writes bytes as they are.
    #[inline(never)]
    pub fn raw(&mut self, bytes: &[u8]) -> Flow {
        self.piece += 1;
        if self.piece > self.position.piece && bytes.len() <= self.room.len() {
            bytes::copy(self.room.split_off_mut(..bytes.len()).ok_or(Full)?, bytes);
            return Ok(());
        }
        self.raw_in_part(bytes)
    }

    #[inline(never)]
    fn raw_in_part(&mut self, bytes: &[u8]) -> Flow {
        let Some((mut offset, _)) = self.resume() else {
            return Ok(());
        };
        offset += self.put(bytes.get(offset..).unwrap_or_default());
        if offset < bytes.len() {
            return self.stop(offset, 0);
        }
        Ok(())
    }

    /// Writes the inside of a string. Bytes that are not UTF-8 become U+FFFD.
    #[inline(always)]
    pub fn text(&mut self, text: &[u8]) -> Flow {
        if self.clean {
            self.raw(text)
        } else {
            self.escape(text)
        }
    }

    /// Writes `syntax`, which ends by opening a string, and then `text`.
    #[inline(never)]
    pub fn then_text(&mut self, syntax: &str, text: &[u8]) -> Flow {
        self.lit(syntax)?;
        self.text(text)
    }

    /// Like [`Self::then_text`], but writes nothing for an empty text.
    #[inline(always)]
    pub fn optional(&mut self, syntax: &str, text: &[u8]) -> Flow {
        if text.is_empty() {
            return Ok(());
        }
        self.then_text(syntax, text)
    }

    /// Writes `template` with the next of `values` in place of each `$`, as text, and of each `%`,
    /// as it is. This is smaller code than a call for each piece, and slower.
    #[inline(never)]
    pub fn format(&mut self, template: &str, values: &[&[u8]]) -> Flow {
        let mut rest = template.as_bytes();
        for value in values {
            let Some(len) = rest.iter().position(|byte| matches!(byte, b'$' | b'%')) else {
                break;
            };
            self.raw(rest.split_off(..len).ok_or(Full)?)?;
            match rest.split_off_first() {
                Some(b'$') => self.text(value)?,
                _ => self.raw(value)?,
            }
        }
        self.raw(rest)
    }

    #[inline(never)]
    fn escape(&mut self, text: &[u8]) -> Flow {
        self.piece += 1;
        let Some((mut offset, mut partial)) = self.resume() else {
            return Ok(());
        };
        let mut scratch = [0; 6];
        while let Some(rest @ [_, ..]) = text.get(offset..) {
            // Looking no further than the fragment keeps a long text's cost linear.
            let ahead = match self.count {
                Some(_) => rest,
                None => rest.get(..self.room.len()).unwrap_or(rest),
            };
            let run = if partial == 0 {
                string::clean_run(ahead)
            } else {
                0
            };
            if run != 0 {
                offset += self.put(rest.get(..run).unwrap_or_default());
                continue;
            }
            let (used, encoded) = string::escape(rest, &mut scratch);
            self.escaped |= used != encoded.len();
            self.group(encoded, offset, core::mem::take(&mut partial))?;
            offset += used;
        }
        Ok(())
    }

    /// Writes data as base64.
    pub fn base64(&mut self, data: &[u8]) -> Flow {
        self.piece += 1;
        let Some((mut offset, mut partial)) = self.resume() else {
            return Ok(());
        };
        if self.counted(data.len().div_ceil(3) * 4) {
            return Ok(());
        }
        while let Some(rest @ [_, ..]) = data.get(offset..) {
            let encoded = base64::encode_group(rest);
            if partial == 0 && self.room.len() >= 4 {
                bytes::copy(self.room.split_off_mut(..4).ok_or(Full)?, &encoded);
            } else {
                self.group(&encoded, offset, core::mem::take(&mut partial))?;
            }
            offset += 3;
        }
        Ok(())
    }

    /// Writes an integer.
    #[inline(never)]
    pub fn unsigned(&mut self, value: u32) -> Flow {
        self.raw(number::format(value, &mut [0; 10]))
    }

    /// Writes an integer.
    pub fn signed(&mut self, value: i32) -> Flow {
        if value < 0 {
            self.lit("-")?;
        }
        self.unsigned(value.unsigned_abs())
    }

    /// Writes `count` items of fewer than 2^`shift` pieces each. A later fragment goes straight
    /// to its item, so a long list's cost stays linear.
    #[inline(always)]
    pub fn items(
        &mut self,
        count: usize,
        shift: u32,
        mut write: impl FnMut(&mut Self, usize) -> Flow,
    ) -> Flow {
        let base = self.piece;
        let first = self.position.piece.saturating_sub(base + 1) >> shift;
        for index in first..count as u32 {
            self.piece = base + (index << shift);
            write(self, index as usize)?;
        }
        self.piece = base + ((count as u32) << shift);
        Ok(())
    }

    /// Where the current piece goes on, or `None` if an earlier fragment held all of it.
    #[inline(always)]
    fn resume(&self) -> Option<(usize, usize)> {
        let Position {
            piece,
            offset,
            partial,
        } = self.position;
        if self.piece == piece {
            return Some((offset.into(), partial.into()));
        }
        (self.piece > piece).then_some((0, 0))
    }

    fn stop(&mut self, offset: usize, partial: usize) -> Flow {
        self.position = Position {
            piece: self.piece,
            offset: offset as u16,
            partial: partial as u8,
        };
        Err(Full)
    }

    /// Writes the encoding of the source at `offset`, but for its first `partial` bytes.
    fn group(&mut self, encoded: &[u8], offset: usize, mut partial: usize) -> Flow {
        partial += self.put(encoded.get(partial..).unwrap_or_default());
        if partial < encoded.len() {
            return self.stop(offset, partial);
        }
        Ok(())
    }

    /// Gives how many of the bytes there was room for.
    #[inline(never)]
    fn put(&mut self, bytes: &[u8]) -> usize {
        if self.counted(bytes.len()) {
            return bytes.len();
        }
        let len = bytes.len().min(self.room.len());
        bytes::copy(self.room.split_off_mut(..len).unwrap_or_default(), bytes);
        len
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &[u8] = b"a \"quote\"\\\n\x01 \xe6\xb8\xa9\xf0\x9f\x98\x80 \xff\xe6\xb8 end";

    fn message(out: &mut Writer) -> Flow {
        out.lit("[")?;
        out.items(3, 3, |out, index| {
            out.signed(-(index as i32))?;
            out.then_text(",\"", TEXT)?;
            out.lit("\",")
        })?;
        out.lit("\"")?;
        out.base64(b"motor")?;
        out.lit("\"]")
    }

    #[test]
    fn a_message_is_the_same_in_fragments_of_any_size() {
        let text = "a \"quote\"\\\n\u{1} 温😀 \u{fffd}\u{fffd}\u{fffd} end";
        let expected = serde_json::json!([0, text, -1, text, -2, text, "bW90b3I="]).to_string();
        assert_eq!(Writer::measure(message), expected.len());
        for size in 1..=expected.len() {
            let (mut whole, mut position) = (Vec::new(), Position::default());
            loop {
                let mut buffer = vec![0; size];
                let mut out = Writer::new(&mut buffer, position);
                let flow = message(&mut out);
                position = out.position;
                let len = size - out.room();
                whole.extend(&buffer[..len]);
                if flow.is_ok() {
                    break;
                }
                assert_eq!(len, size, "only the last fragment is short");
            }
            assert_eq!(String::from_utf8(whole).unwrap(), expected);
        }
    }
}
