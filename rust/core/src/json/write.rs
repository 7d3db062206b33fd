//! A writer that can stop at any byte and go on later, so that no message needs a buffer.
//!
//! A message is plain code that calls the writer once for each piece. For the next fragment the
//! same code runs again, and pieces before the saved [`Position`] are skipped by their number.
//! The code must therefore make the same calls each time.
//!
//! A long message also names each [`Step`] that it comes to. Pieces are then numbered from there,
//! and the next fragment's code goes straight to that step.

use core::num::NonZeroUsize;

use super::{base64, number, string};
use crate::bytes;

/// A place in a long message. Its meaning is the message's own, and the first is all zeros.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(4))]
pub struct Step {
    /// Which item of a list.
    pub item: u16,
    /// Which field of that item.
    pub field: u8,
    /// Which part of that item or field.
    pub part: u8,
}

/// Where a message's next fragment begins. The default is its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    step: Step,
    piece: u16,
    /// Bytes of the piece's source that are wholly out.
    offset: u16,
    /// Bytes that are out of what comes next: an escape, a base64 group or a whole raw piece.
    partial: u32,
}

impl Position {
    /// Whether nothing is out yet.
    pub fn is_start(&self) -> bool {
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
    position: &'a mut Position,
    /// The bytes that have found no room.
    pub excess: usize,
    /// Set this to go on past the room's end, so that `excess` counts all of the rest.
    pub measures: bool,
    /// Set this to promise that [`Self::text`] will find nothing to escape.
    pub clean: bool,
}

impl<'a> Writer<'a> {
    /// Writes into `room`, from `position` in the message, and moves that on if the room runs out.
    pub fn new(room: &'a mut [u8], position: &'a mut Position) -> Self {
        Self {
            room,
            ahead: position.piece.into(),
            position,
            excess: 0,
            measures: false,
            clean: false,
        }
    }

    /// The length of what `write` writes.
    pub fn measure(write: impl FnOnce(&mut Writer) -> Flow) -> usize {
        let mut position = Position::default();
        let mut out = Writer::new(&mut [], &mut position);
        out.measures = true;
        let _ = write(&mut out);
        out.excess
    }

    /// Writes all that `write` writes into `buffer`, and gives its length.
    pub fn fill(buffer: &mut [u8], write: impl FnOnce(&mut Writer) -> Flow) -> Result<usize, Full> {
        let (size, mut position) = (buffer.len(), Position::default());
        let mut out = Writer::new(buffer, &mut position);
        write(&mut out).map(|()| size - out.room())
    }

    /// Hands all that `write` writes to `take`, a few bytes at a time.
    #[inline(never)]
    pub fn stream(write: &dyn Fn(&mut Writer) -> Flow, take: &mut dyn FnMut(&[u8])) {
        let (mut position, mut buffer) = (Position::default(), [0; 64]);
        loop {
            let mut out = Writer::new(&mut buffer, &mut position);
            let flow = write(&mut out);
            let len = 64 - out.room();
            take(buffer.get(..len).unwrap_or_default());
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
    fn counted(&mut self, len: usize) -> bool {
        let is_past_room = self.excess != 0;
        if is_past_room {
            self.excess += len;
        }
        is_past_room
    }

    /// The step to write now.
    pub fn step(&self) -> Step {
        self.position.step
    }

    /// Comes to another step.
    #[inline(always)]
    pub fn go_to(&mut self, step: Step) {
        (self.position.step, self.position.piece, self.ahead) = (step, 0, 0);
    }

    /// Has `write` write steps that are known to take `len` bytes, so that none is measured.
    #[inline(always)]
    pub fn steps(&mut self, len: usize, write: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if self.counted(len) {
            return Ok(());
        }
        let (room, measures) = (self.room(), core::mem::take(&mut self.measures));
        let flow = write(self);
        self.measures = measures;
        if flow.is_err() && measures {
            self.excess = len.wrapping_sub(room - self.room());
            return Ok(());
        }
        flow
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
        if self.ahead < 0 {
            if let Some(place) = self.room.split_off_mut(..bytes.len()) {
                bytes::copy(place, bytes);
                return Ok(());
            }
        } else if self.ahead > 0 {
            return Ok(());
        }
        self.put(bytes, 0)
    }

    /// Writes the inside of a string. Bytes that are not UTF-8 become U+FFFD.
    #[inline(always)]
    pub fn text(&mut self, text: &[u8]) -> Flow {
        self.then_text("", text)
    }

    /// Writes two pieces as they are, which is quicker than one at a time.
    #[inline(never)]
    pub fn pair(&mut self, first: &[u8], second: &[u8]) -> Flow {
        if self.ahead <= 0 {
            if let Some(place) = self.room.split_off_mut(..first.len() + second.len())
                && let Some((front, back)) = place.split_at_mut_checked(first.len())
            {
                self.ahead -= 2;
                bytes::copy(front, first);
                bytes::copy(back, second);
                return Ok(());
            }
        } else if self.ahead > 2 {
            self.ahead -= 2;
            return Ok(());
        }
        self.raw(first)?;
        self.raw(second)
    }

    /// Writes `syntax`, which ends inside a string, and then `text`.
    #[inline(never)]
    pub fn then_text(&mut self, syntax: &str, text: &[u8]) -> Flow {
        match self.clean {
            true => self.pair(syntax.as_bytes(), text),
            false => self.then_any_text(syntax.as_bytes(), text),
        }
    }

    #[inline(never)]
    fn then_any_text(&mut self, syntax: &[u8], text: &[u8]) -> Flow {
        if self.ahead <= 0
            && syntax.len() + text.len() <= self.room.len()
            && string::clean_end(text, 0) == text.len()
        {
            return self.pair(syntax, text);
        }
        self.raw(syntax)?;
        self.escape(text)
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
            let mut len = bytes::run(rest, 0, |word| bytes::equal_to(word | 0x0101_0101, b'%'));
            while rest.get(len).is_some_and(|byte| byte & !1 != b'$') {
                len += 1;
            }
            let syntax = rest.split_off(..len).ok_or(Full)?;
            match rest.split_off_first() {
                Some(b'$') if !self.clean => self.then_any_text(syntax, value)?,
                Some(_) => self.pair(syntax, value)?,
                None => return self.raw(syntax),
            }
        }
        self.raw(rest)
    }

    #[inline(never)]
    fn escape(&mut self, text: &[u8]) -> Flow {
        let Some(mut offset) = self.begin_piece() else {
            return Ok(());
        };
        while let Some(rest @ [first, ..]) = text.get(offset..) {
            let mut reach = rest.len();
            if self.excess == 0 {
                // Looking no further than the fragment keeps a long text's cost linear.
                reach = reach.min(self.room.len());
                if self.position.partial != 0 {
                    reach = 0;
                }
            }
            let used = match string::needs_escape(*first) {
                true => 0,
                false => string::clean_end(rest.get(..reach).ok_or(Full)?, 0),
            };
            offset += match rest.get(..used) {
                Some(run @ [_, ..]) => self.put(run, offset).and(Ok(used))?,
                _ => self.character(rest, offset).ok_or(Full)?.get(),
            };
        }
        Ok(())
    }

    /// Writes the first character of `rest`, which is at `offset` in its text. Gives its length.
    #[inline(never)]
    fn character(&mut self, rest: &[u8], offset: usize) -> Option<NonZeroUsize> {
        let mut scratch = [0; 6];
        let (used, encoded) = string::escape(rest, &mut scratch);
        self.put(encoded, offset).ok().and(NonZeroUsize::new(used))
    }

    /// Writes data as base64.
    pub fn base64(&mut self, data: &[u8]) -> Flow {
        let Some(mut offset) = self.begin_piece() else {
            return Ok(());
        };
        while let Some(rest @ [_, ..]) = data.get(offset..)
            && !self.counted(rest.len().div_ceil(3) * 4)
        {
            let groups = (rest.len() / 3).min(self.room.len() / 4);
            if self.position.partial == 0
                && groups != 0
                && let Some(place) = self.room.split_off_mut(..4 * groups)
            {
                for (to, from) in place
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(rest.as_chunks::<3>().0)
                {
                    *to = base64::encode_group(from);
                }
                offset += 3 * groups;
            } else {
                self.put(&base64::encode_group(rest), offset)?;
                offset += 3;
            }
        }
        Ok(())
    }

    /// Writes an integer.
    #[inline(never)]
    pub fn unsigned(&mut self, value: u32) -> Flow {
        self.raw(number::format(value, &mut number::Digits::default()))
    }

    /// Writes an integer.
    #[inline(never)]
    pub fn signed(&mut self, value: i32) -> Flow {
        self.raw(number::format_signed(value, &mut number::Digits::default()))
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
    fn put(&mut self, mut encoded: &[u8], offset: usize) -> Flow {
        if self.counted(encoded.len()) {
            return Ok(());
        }
        let done = core::mem::take(&mut self.position.partial);
        encoded = encoded.get(done as usize..).ok_or(Full)?;
        let len = bytes::fill(&mut self.room, encoded);
        self.excess = encoded.len() - len;
        if self.excess == 0 {
            return Ok(());
        }
        let position = &mut *self.position;
        position.piece = position.piece.wrapping_sub(self.ahead as u16);
        (position.offset, position.partial) = (offset as u16, done + len as u32);
        self.measures.then_some(()).ok_or(Full)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &[u8] = b"a \"quote\"\\\n\x01 \xe6\xb8\xa9\xf0\x9f\x98\x80 \xff\xe6\xb8 end";

    fn message(out: &mut Writer) -> Flow {
        if out.step().item == 0 {
            out.lit("[")?;
        }
        // Each item is a number of two bytes, `,"`, the text and `",`.
        out.steps(
            3 * (2 + 2 + Writer::measure(|out| out.text(TEXT)) + 2),
            |out| {
                while let step @ Step { item: ..4, .. } = out.step() {
                    if step.item != 0 {
                        out.signed(-i32::from(step.item))?;
                        out.then_text(",\"", TEXT)?;
                        out.pair(b"\"", b",")?;
                    }
                    out.go_to(Step {
                        item: step.item + 1,
                        ..step
                    });
                }
                Ok(())
            },
        )?;
        out.lit("\"")?;
        out.base64(b"motor")?;
        out.lit("\"]")
    }

    #[test]
    fn a_message_is_the_same_in_fragments_of_any_size() {
        let text = "a \"quote\"\\\n\u{1} 温😀 \u{fffd}\u{fffd}\u{fffd} end";
        let expected = serde_json::json!([-1, text, -2, text, -3, text, "bW90b3I="]).to_string();
        assert_eq!(Writer::measure(message), expected.len());
        for size in 1..=expected.len() {
            let (mut whole, mut position) = (Vec::new(), Position::default());
            loop {
                let mut buffer = vec![0; size];
                let measures = position.is_start();
                let mut out = Writer::new(&mut buffer, &mut position);
                out.measures = measures;
                let _ = message(&mut out);
                if out.measures {
                    assert_eq!(size + out.excess, expected.len());
                }
                let is_last = out.excess == 0;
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
