//! A writer that can stop at any byte and go on later, so that no message needs a buffer.
//!
//! A message is plain code that calls the writer once for each piece. For the next fragment the
//! same code runs again, and pieces before the saved [`Position`] are skipped by their number.
//! The code must therefore make the same calls each time.

use super::{base64, number, string};
use crate::bytes;

/// Where a message's next fragment begins.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    piece: u32,
    /// Bytes of the piece's source that are wholly out.
    offset: u16,
    /// Bytes that are out of what comes next: an escape, a base64 group or a whole raw piece.
    partial: u16,
}

impl Position {
    /// A message's start.
    pub const START: Self = Self {
        piece: 0,
        offset: 0,
        partial: 0,
    };

    /// Whether nothing is out yet.
    pub fn is_start(self) -> bool {
        self.piece == 0
    }
}

/// The buffer is full.
#[derive(Debug)]
pub struct Full;

/// What writing a piece gives; `?` ends the fragment.
pub type Flow = Result<(), Full>;

/// Writes one fragment, and can measure the rest of the message in the same pass.
pub struct Writer<'a> {
    room: &'a mut [u8],
    /// How many pieces after the current one `position` is. It is negative once that is passed.
    ahead: i32,
    /// Where to resume; once the room has run out, where that was.
    pub position: Position,
    /// The bytes that have found no room.
    pub excess: usize,
    /// The resumed position's `partial`, until the first bytes are written.
    partial: u16,
    /// Set this to go on past the room's end, so that `excess` counts all of the rest.
    pub measures: bool,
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
            ahead: position.piece as i32,
            position,
            excess: 0,
            partial: position.partial,
            measures: false,
            clean: false,
            escaped: false,
        }
    }

    /// The length of what `write` writes.
    pub fn measure(write: impl FnOnce(&mut Writer) -> Flow) -> usize {
        let mut out = Writer::new(&mut [], Position::START);
        out.measures = true;
        let _ = write(&mut out);
        out.excess
    }

    /// Writes all that `write` writes into `buffer`, and gives its length.
    pub fn fill(buffer: &mut [u8], write: impl FnOnce(&mut Writer) -> Flow) -> Result<usize, Full> {
        let size = buffer.len();
        let mut out = Writer::new(buffer, Position::START);
        write(&mut out).map(|()| size - out.room())
    }

    /// Hands all that `write` writes to `take`, a few bytes at a time.
    #[inline(never)]
    pub fn stream(write: &dyn Fn(&mut Writer) -> Flow, take: &mut dyn FnMut(u8)) {
        let mut position = Position::START;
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

    /// Once it is only measuring, adds a length that is known already, and gives true.
    pub fn counted(&mut self, len: usize) -> bool {
        let is_past_room = self.excess != 0;
        if is_past_room {
            self.excess += len;
        }
        is_past_room
    }

    /// Writes JSON's own syntax.
    #[inline(always)]
    pub fn lit(&mut self, syntax: &str) -> Flow {
        self.raw(syntax.as_bytes())
    }

    /// Writes bytes as they are.
    #[inline(never)]
    pub fn raw(&mut self, bytes: &[u8]) -> Flow {
        self.ahead -= 1;
        if self.ahead >= 0 {
            if self.ahead > 0 {
                return Ok(());
            }
        } else if let Some(place) = self.room.split_off_mut(..bytes.len()) {
            bytes::copy(place, bytes);
            return Ok(());
        }
        self.put(bytes, 0)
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
            // The two marks differ only in their lowest bit.
            let mut len = bytes::run(rest, |word| bytes::equal_to(word | 0x0101_0101, b'%'));
            while rest.get(len).is_some_and(|byte| byte & !1 != b'$') {
                len += 1;
            }
            self.raw(rest.split_off(..len).ok_or(Full)?)?;
            match rest.split_off_first() {
                Some(b'$') => self.text(value)?,
                Some(_) => self.raw(value)?,
                None => break,
            }
        }
        self.raw(rest)
    }

    #[inline(never)]
    fn escape(&mut self, text: &[u8]) -> Flow {
        let Some(mut offset) = self.begin_piece() else {
            return Ok(());
        };
        let mut scratch = [0; 6];
        while let Some(rest @ [first, ..]) = text.get(offset..) {
            // Looking no further than the fragment keeps a long text's cost linear.
            let ahead = match self.excess {
                0 => rest.get(..self.room.len()).unwrap_or(rest),
                _ => rest,
            };
            let may_run = self.partial == 0 && !string::needs_escape(*first);
            let run = may_run.then(|| rest.get(..string::clean_run(ahead)));
            let (used, encoded) = match run.flatten() {
                Some(run @ [_, ..]) => (run.len(), run),
                _ => string::escape(rest, &mut scratch),
            };
            self.escaped |= used != encoded.len();
            self.put(encoded, offset)?;
            offset += used;
        }
        Ok(())
    }

    /// Writes data as base64.
    pub fn base64(&mut self, data: &[u8]) -> Flow {
        let Some(mut offset) = self.begin_piece() else {
            return Ok(());
        };
        while let Some(rest @ [_, ..]) = data.get(offset..)
            && !self.counted(rest.len().div_ceil(3) * 4)
        {
            let encoded = base64::encode_group(rest);
            if self.partial == 0
                && let Some(place) = self.room.split_off_mut(..4)
            {
                bytes::copy(place, &encoded);
            } else {
                self.put(&encoded, offset)?;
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
        let ahead = self.ahead;
        for index in (ahead - 1).max(0) as usize >> shift..count {
            self.ahead = ahead - (index << shift) as i32;
            write(self, index)?;
        }
        self.ahead = ahead - (count << shift) as i32;
        Ok(())
    }

    /// Where the next piece's source goes on, or `None` if earlier fragments held all of it.
    fn begin_piece(&mut self) -> Option<usize> {
        self.ahead -= 1;
        match self.ahead {
            0 => Some(self.position.offset.into()),
            ahead => (ahead < 0).then_some(0),
        }
    }

    /// Writes what there is room for of `encoded`, which stands for the source at `offset`.
    #[inline(never)]
    fn put(&mut self, encoded: &[u8], offset: usize) -> Flow {
        let mut done = core::mem::take(&mut self.partial).into();
        if !self.room.is_empty() {
            let len = bytes::fill(self.room, encoded.get(done..).ok_or(Full)?);
            let _ = self.room.split_off_mut(..len);
            done += len;
        }
        if done == encoded.len() {
            return Ok(());
        }
        if self.excess == 0 {
            self.position = Position {
                piece: self.position.piece.wrapping_sub(self.ahead as u32),
                offset: offset as u16,
                partial: done as u16,
            };
        }
        self.excess += encoded.len() - done;
        self.measures.then_some(()).ok_or(Full)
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
            let (mut whole, mut position) = (Vec::new(), Position::START);
            loop {
                let mut buffer = vec![0; size];
                let mut out = Writer::new(&mut buffer, position);
                out.measures = position.is_start();
                let _ = message(&mut out);
                if out.measures {
                    assert_eq!(size + out.excess, expected.len());
                }
                let is_last = out.excess == 0;
                position = out.position;
                let len = size - out.room();
                whole.extend(&buffer[..len]);
                if is_last {
                    break;
                }
                assert_eq!(len, size, "only the last fragment is short");
            }
            assert_eq!(String::from_utf8(whole).unwrap(), expected);
        }
    }
}
