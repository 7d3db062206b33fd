//! A strict scanner: it checks JSON in one pass and says where each value lies.

use super::number;
use super::string::{self, Text};

/// The deepest nesting of arrays and objects that a message may have.
pub const MAX_DEPTH: u32 = 32;

/// Where a value lies in the scanned text. An empty span is an absent value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(4))]
pub struct Span {
    start: u16,
    end: u16,
}

impl Span {
    /// No value.
    pub const NONE: Self = Self { start: 0, end: 0 };

    /// From `start` up to `end`, both below 65,536.
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u16,
            end: end as u16,
        }
    }

    /// Whether there is a value.
    pub fn is_some(self) -> bool {
        self.end != 0
    }

    /// The offset just past the value.
    pub fn end(self) -> usize {
        self.end.into()
    }

    /// The value's bytes.
    #[inline]
    pub fn of(self, text: &[u8]) -> &[u8] {
        text.get(self.start.into()..self.end.into())
            .unwrap_or_default()
    }

    /// The value's bytes, to decode in place.
    #[inline]
    pub fn of_mut(self, text: &mut [u8]) -> &mut [u8] {
        text.get_mut(self.start.into()..self.end.into())
            .unwrap_or_default()
    }
}

/// The text is not UTF-8 JSON.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed;

/// A place in a text of at most 65,535 bytes.
pub struct Scanner<'a> {
    text: &'a [u8],
    /// The offset of the next byte to read.
    pub at: usize,
    /// Something was nested past [`MAX_DEPTH`]. It was skipped, so that an `id` after it is found.
    pub too_deep: bool,
}

impl<'a> Scanner<'a> {
    /// Starts at offset `at`.
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self {
            text,
            at,
            too_deep: false,
        }
    }

    /// Skips white space and gives the next byte without taking it, or 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        match self.text.get(self.at) {
            Some(&byte @ 0x21..) => byte,
            _ => self.peek_past_space(),
        }
    }

    #[inline(never)]
    fn peek_past_space(&mut self) -> u8 {
        loop {
            match self.text.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                byte => return byte.copied().unwrap_or(0),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self) -> u8 {
        let byte = self.peek();
        self.at += 1;
        byte
    }

    /// Checks that only white space is left.
    pub fn end(&mut self) -> Result<(), Malformed> {
        self.peek();
        (self.at == self.text.len()).then_some(()).ok_or(Malformed)
    }

    /// Reads on from an opening quote. Gives whether the string has an escape.
    #[inline(never)]
    fn string(&mut self) -> Result<bool, Malformed> {
        let mut escaped = false;
        let mut at = self.at;
        loop {
            at += string::clean_run(self.text.get(at..).ok_or(Malformed)?);
            if self.text.get(at) == Some(&b'"') {
                self.at = at + 1;
                return Ok(escaped);
            }
            let escape = self.text.get(at..).and_then(string::unescape);
            at += escape.ok_or(Malformed)?.1;
            escaped = true;
        }
    }

    /// Reads up to the next member's value, from an object's opening brace if `first` and
    /// otherwise from the end of a value. `None` means that the object has closed.
    #[inline(never)]
    pub fn member(&mut self, first: bool) -> Result<Option<Text<'a>>, Malformed> {
        match (self.take(), first) {
            (b'{', true) | (b',', false) => {}
            (b'}', false) => return Ok(None),
            _ => return Err(Malformed),
        }
        match self.take() {
            b'"' => {}
            b'}' if first => return Ok(None),
            _ => return Err(Malformed),
        }
        let start = self.at;
        let escaped = self.string()?;
        let raw = self.text.get(start..self.at - 1).ok_or(Malformed)?;
        match self.take() {
            b':' => Ok(Some(Text { raw, escaped })),
            _ => Err(Malformed),
        }
    }

    /// Like [`Self::member`], for an array. Gives whether an element follows.
    #[inline(never)]
    pub fn element(&mut self, first: bool) -> Result<bool, Malformed> {
        match (self.take(), first) {
            (b'[', true) if self.peek() == b']' => {
                self.at += 1;
                Ok(false)
            }
            (b'[', true) | (b',', false) => Ok(true),
            (b']', false) => Ok(false),
            _ => Err(Malformed),
        }
    }

    /// Reads one value of any kind, which stands inside `depth` arrays and objects.
    #[inline(never)]
    pub fn value(&mut self, depth: u32) -> Result<Span, Malformed> {
        let byte = self.peek();
        let start = self.at;
        match byte {
            b'{' | b'[' => self.container(depth)?,
            _ => self.scalar(byte)?,
        }
        Ok(Span::new(start, self.at))
    }

    #[inline(always)]
    fn scalar(&mut self, first: u8) -> Result<(), Malformed> {
        if first == b'"' {
            self.at += 1;
            return self.string().map(drop);
        }
        self.at += match self.text.get(self.at..).ok_or(Malformed)? {
            [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => 4,
            [b'f', b'a', b'l', b's', b'e', ..] => 5,
            rest => number::len(rest).ok_or(Malformed)?,
        };
        Ok(())
    }

    #[inline(never)]
    fn container(&mut self, outer: u32) -> Result<(), Malformed> {
        // One bit for each open container, the innermost lowest: set for an object.
        let mut objects = 0u32;
        let mut depth = outer;
        loop {
            let mut first = false;
            match self.peek() {
                b'{' | b'[' if depth >= MAX_DEPTH => self.skip_too_deep()?,
                byte @ (b'{' | b'[') => {
                    objects = objects << 1 | u32::from(byte == b'{');
                    depth += 1;
                    first = true;
                }
                byte => self.scalar(byte)?,
            }
            loop {
                if depth == outer {
                    return Ok(());
                }
                let more = match objects & 1 {
                    0 => self.element(first)?,
                    _ => self.member(first)?.is_some(),
                };
                if more {
                    break;
                }
                objects >>= 1;
                depth -= 1;
                first = false;
            }
        }
    }

    fn skip_too_deep(&mut self) -> Result<(), Malformed> {
        self.too_deep = true;
        let mut open = 0u32;
        loop {
            match self.take() {
                b'{' | b'[' => open += 1,
                b'}' | b']' if open == 1 => return Ok(()),
                b'}' | b']' => open -= 1,
                b'"' => drop(self.string()?),
                0 => return Err(Malformed),
                _ => {}
            }
        }
    }
}

/// Whether `text` is one JSON value, nested within the limit.
pub fn is_valid(text: &[u8]) -> bool {
    let mut scanner = Scanner::new(text, 0);
    scanner.value(0).is_ok() && scanner.end().is_ok() && !scanner.too_deep
}
