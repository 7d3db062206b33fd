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

    /// Where `part`, which is a slice of `text`, lies in it.
    pub fn around(part: &[u8], text: &[u8]) -> Self {
        let start = part.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
        Self::new(start, start.wrapping_add(part.len()))
    }

    /// Where this string's text lies, once it has been decoded in place to `len` bytes.
    pub fn decoded(self, len: usize) -> Self {
        let start = usize::from(self.start) + 1;
        Self::new(start, start + len)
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

/// What [`Scanner::step`] met.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// A whole value.
    Value,
    /// The bracket or brace that begins a value.
    Open,
    /// The one that ends it.
    Close,
}

/// A place in a text of at most 65,535 bytes. It does not borrow the text, so the values that it
/// has passed can be decoded where they lie.
#[derive(Clone, Copy, Default)]
pub struct Scanner {
    /// The offset of the next byte to read.
    pub at: usize,
    /// One bit for each open container, the innermost lowest: set for an object.
    objects: u32,
    /// How many containers are open.
    pub depth: u32,
    /// The inside of the last member's name.
    key: Span,
    /// The last value, or its opening bracket.
    pub value: Span,
    /// Whether a comma must come before the next member or element.
    needs_comma: bool,
    /// Whether any string so far had an escape.
    pub escaped: bool,
    /// Something was nested past [`MAX_DEPTH`]. It was skipped, so that an `id` after it is found.
    pub too_deep: bool,
}

/// Takes the next byte that is not white space.
#[inline(always)]
fn token(text: &[u8], at: &mut usize) -> Result<u8, Malformed> {
    loop {
        let byte = *text.get(*at).ok_or(Malformed)?;
        *at += 1;
        if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
            return Ok(byte);
        }
    }
}

/// The end of a string, from a place in it, whatever it holds.
#[inline(never)]
fn string_end(text: &[u8], mut at: usize, escaped: &mut bool) -> Option<usize> {
    loop {
        at += string::clean_run(text.get(at..)?);
        if *text.get(at)? == b'"' {
            return Some(at + 1);
        }
        at += string::unescape(text.get(at..)?)?.1;
        *escaped = true;
    }
}

impl Scanner {
    /// Starts at offset `at`, outside any container.
    pub fn at(at: usize) -> Self {
        Self {
            at,
            ..Self::default()
        }
    }

    /// The next byte that is not white space, without taking it.
    #[inline(never)]
    pub fn peek(&self, text: &[u8]) -> Option<u8> {
        token(text, &mut { self.at }).ok()
    }

    /// Checks that only white space is left.
    #[inline(always)]
    pub fn end(&self, text: &[u8]) -> Result<(), Malformed> {
        (self.at == text.len() || self.peek(text).is_none())
            .then_some(())
            .ok_or(Malformed)
    }

    /// Whether the innermost open container is an object.
    pub fn is_in_object(&self) -> bool {
        self.objects & 1 != 0
    }

    /// The last member's name.
    #[inline(always)]
    pub fn key<'a>(&self, text: &'a [u8]) -> Text<'a> {
        Text {
            raw: self.key.of(text),
            escaped: self.escaped,
        }
    }

    /// Reads the next member or element as far as its value, or as that value's opening bracket.
    ///
    /// This is the hot loop of every request, so it is one function that keeps its place in a
    /// register.
    #[inline(never)]
    pub fn step(&mut self, text: &[u8]) -> Result<Step, Malformed> {
        let mut at = self.at;
        let mut byte = token(text, &mut at)?;
        let mut is_key = self.is_in_object();
        if byte == if is_key { b'}' } else { b']' } {
            self.depth = self.depth.checked_sub(1).ok_or(Malformed)?;
            self.objects >>= 1;
            (self.at, self.needs_comma) = (at, true);
            return Ok(Step::Close);
        }
        if core::mem::replace(&mut self.needs_comma, true) {
            if byte != b',' {
                return Err(Malformed);
            }
            byte = token(text, &mut at)?;
        }
        let mut start = at;
        while byte == b'"' {
            at += string::ascii_run(text.get(at..).ok_or(Malformed)?);
            at = match text.get(at) {
                Some(b'"') => at + 1,
                _ => string_end(text, at, &mut self.escaped).ok_or(Malformed)?,
            };
            if !core::mem::take(&mut is_key) {
                (self.at, self.value) = (at, Span::new(start - 1, at));
                return Ok(Step::Value);
            }
            self.key = Span::new(start, at - 1);
            if token(text, &mut at)? != b':' {
                return Err(Malformed);
            }
            byte = token(text, &mut at)?;
            start = at;
        }
        let rest = text.get(at - 1..).filter(|_| !is_key).ok_or(Malformed)?;
        let mut step = Step::Value;
        let len = match byte {
            ..=b'9' => number::len(rest),
            b'{' | b'[' if self.depth < MAX_DEPTH => {
                self.objects = self.objects << 1 | u32::from(byte == b'{');
                self.depth += 1;
                (self.needs_comma, step) = (false, Step::Open);
                Some(1)
            }
            _ => self.rare_value(rest),
        };
        self.at = at - 1 + len.ok_or(Malformed)?;
        self.value = Span::new(at - 1, self.at);
        Ok(step)
    }

    /// The length of a literal, or of a container that is nested too deep to be checked.
    #[inline(never)]
    fn rare_value(&mut self, text: &[u8]) -> Option<usize> {
        match text.first_chunk() {
            Some(b"true" | b"null") => return Some(4),
            Some(b"fals") => return (text.get(4) == Some(&b'e')).then_some(5),
            _ => self.too_deep = true,
        }
        let (mut at, mut open) = (0, 0u32);
        loop {
            at += 1;
            match text.get(at - 1)? {
                b'{' | b'[' => open += 1,
                _ if open == 0 => return None,
                b'}' | b']' if open == 1 => return Some(at),
                b'}' | b']' => open -= 1,
                b'"' => at = string_end(text, at, &mut false)?,
                _ => {}
            }
        }
    }

    /// After [`Step::Open`], reads the rest of that value.
    #[inline(never)]
    pub fn skip(&mut self, text: &[u8]) -> Result<(), Malformed> {
        let Self {
            key, value, depth, ..
        } = *self;
        while self.depth >= depth {
            self.step(text)?;
        }
        (self.key, self.value) = (key, Span::new(value.start.into(), self.at));
        Ok(())
    }

    /// Reads the next member or element whole. Gives false at the end of its container.
    #[inline(always)]
    pub fn item(&mut self, text: &[u8]) -> Result<bool, Malformed> {
        let step = self.step(text)?;
        if step == Step::Open {
            self.skip(text)?;
        }
        Ok(step != Step::Close)
    }

    /// A scanner inside the checked `value`, if that begins with `bracket`.
    #[inline(always)]
    pub fn inside(value: &[u8], bracket: u8) -> Option<Self> {
        let objects = (bracket == b'{').into();
        (value.first() == Some(&bracket)).then(|| Self {
            at: 1,
            objects,
            depth: 1,
            ..Self::default()
        })
    }
}

/// Whether `text` is one JSON value, nested within the limit.
#[inline(never)]
pub fn is_valid(text: &[u8]) -> bool {
    let mut scanner = Scanner::default();
    text.len() <= u16::MAX.into()
        && scanner.item(text).is_ok()
        && scanner.end(text).is_ok()
        && !scanner.too_deep
}
