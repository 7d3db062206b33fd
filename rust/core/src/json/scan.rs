//! A strict scanner: it checks JSON in one pass and says where each value lies.

use core::num::NonZeroUsize;

use super::number;
use super::string::{self, Text};

/// The deepest nesting of arrays and objects that a message may have.
pub const MAX_DEPTH: u32 = 32;

/// Where a value lies in the scanned text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(4))]
pub struct Span {
    start: u16,
    len: u16,
}

impl Span {
    /// No value.
    pub const NONE: Self = Self { start: 0, len: 0 };

    /// From `start` up to `end`, both below 65,536.
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u16,
            len: end.wrapping_sub(start) as u16,
        }
    }

    /// From the same start up to `end`.
    pub fn up_to(self, end: usize) -> Self {
        Self::new(self.start.into(), end)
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
        self != Self::NONE
    }

    /// The offset just past the value.
    pub fn end(self) -> usize {
        usize::from(self.start) + usize::from(self.len)
    }

    /// The value's bytes.
    #[inline]
    pub fn of(self, text: &[u8]) -> &[u8] {
        text.get(self.start.into()..self.end()).unwrap_or_default()
    }

    /// The value's bytes, to decode in place.
    #[inline]
    pub fn of_mut(self, text: &mut [u8]) -> &mut [u8] {
        text.get_mut(self.start.into()..self.end())
            .unwrap_or_default()
    }
}

/// The text is not UTF-8 JSON.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed;

/// Follows a scan. A depth is the number of containers that are open.
pub trait Visitor {
    /// A member's value begins at offset `at`, with `first` as its first byte.
    fn member(&mut self, _depth: u32, _name: Text, _at: usize, _first: u8) {}
    /// A value has ended just before offset `at`.
    fn value_ended(&mut self, _depth: u32, _at: usize) {}
}

impl Visitor for () {}

/// A place in a text of at most 65,535 bytes. It does not borrow the text, so the values that it
/// has passed can be decoded where they lie.
#[derive(Clone, Copy, Default)]
pub struct Scanner {
    /// The offset of the next byte to read.
    pub at: usize,
    /// Whether any string so far had an escape.
    pub escaped: bool,
    /// Something was nested past [`MAX_DEPTH`]. It was skipped, so that an `id` after it is found.
    pub too_deep: bool,
}

/// Moves `at` past white space, and gives the byte there, or 0 at the end.
#[inline(always)]
pub fn peek(text: &[u8], at: &mut usize) -> u8 {
    match text.get(*at) {
        Some(&byte) if byte > b' ' => byte,
        _ => {
            let byte;
            (*at, byte) = after_space(text, *at);
            byte
        }
    }
}

#[cold]
#[inline(never)]
fn after_space(text: &[u8], mut at: usize) -> (usize, u8) {
    loop {
        match text.get(at) {
            Some(b' ' | b'\n' | b'\r' | b'\t') => at += 1,
            byte => return (at, byte.copied().unwrap_or(0)),
        }
    }
}

impl Scanner {
    /// Starts at offset `at`.
    pub fn at(at: usize) -> Self {
        Self {
            at,
            ..Self::default()
        }
    }

    /// Checks that only white space is left.
    #[inline(always)]
    pub fn end(&self, text: &[u8]) -> Result<(), Malformed> {
        (self.at == text.len() || after_space(text, self.at).0 == text.len())
            .then_some(())
            .ok_or(Malformed)
    }

    /// Reads one value whole.
    #[inline(never)]
    pub fn skip(&mut self, text: &[u8]) -> Result<(), Malformed> {
        self.read(text, &mut ())
    }

    /// Reads one value whole, and shows it to `visitor`. This is the hot loop of every request.
    #[inline(always)]
    pub fn read(&mut self, text: &[u8], visitor: &mut impl Visitor) -> Result<(), Malformed> {
        // One bit for each open container, the innermost lowest: set for an object.
        let (mut objects, mut depth) = (0u32, 0);
        let mut at = self.at;
        loop {
            let mut first = peek(text, &mut at);
            if objects & 1 != 0 {
                let name = self.name(text, &mut at, first).ok_or(Malformed)?;
                first = peek(text, &mut at);
                visitor.member(depth, name, at, first);
            }
            if first == b'"' {
                at = self.string_end(text, at + 1).ok_or(Malformed)?.get();
            } else if first <= b'9' {
                at = number::end(text, at).ok_or(Malformed)?.get();
            } else if matches!(first, b'{' | b'[') && depth < MAX_DEPTH {
                at += 1;
                // Each closing bracket is two after its opening one in ASCII.
                if peek(text, &mut at) != first + 2 {
                    objects = objects << 1 | u32::from(first == b'{');
                    depth += 1;
                    continue;
                }
                at += 1;
            } else {
                at = self.rare_end(text, at).ok_or(Malformed)?.get();
            }
            loop {
                visitor.value_ended(depth, at);
                if depth == 0 {
                    self.at = at;
                    return Ok(());
                }
                let next = peek(text, &mut at);
                at += 1;
                if next == b',' {
                    break;
                }
                if next != if objects & 1 != 0 { b'}' } else { b']' } {
                    return Err(Malformed);
                }
                objects >>= 1;
                depth -= 1;
            }
        }
    }

    /// Reads a member's name, which begins with `first`, and its colon.
    #[inline(always)]
    fn name<'a>(&mut self, text: &'a [u8], at: &mut usize, first: u8) -> Option<Text<'a>> {
        let start = (first == b'"').then_some(*at + 1)?;
        *at = self.string_end(text, start)?.get();
        let name = Text(text.get(start..*at - 1)?);
        (peek(text, at) == b':').then(|| *at += 1)?;
        Some(name)
    }

    /// The end of a string, from just after its opening quote.
    #[inline(never)]
    fn string_end(&mut self, text: &[u8], mut at: usize) -> Option<NonZeroUsize> {
        at += string::ascii_run(text.get(at..)?);
        match text.get(at)? {
            b'"' => NonZeroUsize::new(at + 1),
            _ => self.mixed_string_end(text, at),
        }
    }

    /// The end of a string, from a place in it, whatever it holds.
    #[inline(never)]
    fn mixed_string_end(&mut self, text: &[u8], mut at: usize) -> Option<NonZeroUsize> {
        loop {
            let rest = text.get(at..)?;
            at += match rest.first()? {
                b'"' => return NonZeroUsize::new(at + 1),
                b'\\' => {
                    self.escaped = true;
                    string::unescape(rest)?.1
                }
                _ => NonZeroUsize::new(string::clean_run(rest))?.get(),
            };
        }
    }

    /// The end of a literal, or of a container that is nested too deep to be checked.
    #[inline(never)]
    fn rare_end(&mut self, text: &[u8], mut at: usize) -> Option<NonZeroUsize> {
        match text.get(at..)?.first_chunk() {
            Some(b"true" | b"null") => return NonZeroUsize::new(at + 4),
            Some(b"fals") if text.get(at + 4) == Some(&b'e') => return NonZeroUsize::new(at + 5),
            _ => self.too_deep = true,
        }
        let mut open = 0u32;
        loop {
            let byte = *text.get(at)?;
            at += 1;
            // Setting this bit turns a square bracket into a brace.
            match byte | 0x20 {
                b'{' => open += 1,
                _ if open == 0 => return None,
                b'}' if open == 1 => return NonZeroUsize::new(at),
                b'}' => open -= 1,
                _ if byte == b'"' => at = self.string_end(text, at)?.get(),
                _ => {}
            }
        }
    }
}

/// The members or elements of a checked object or array.
#[derive(Clone, Copy, Default)]
pub struct Items {
    /// At the opening bracket, a comma or the closing bracket.
    scanner: Scanner,
    /// The inside of the last member's name.
    name: Span,
}

impl Items {
    /// Whether any string so far had an escape.
    pub fn escaped(&self) -> bool {
        self.scanner.escaped
    }

    /// The last member's name.
    pub fn name<'a>(&self, container: &'a [u8]) -> Text<'a> {
        Text(self.name.of(container))
    }

    /// Where the next value is. `container` is the same each time.
    #[inline(never)]
    pub fn next(&mut self, container: &[u8]) -> Option<Span> {
        let mut at = self.scanner.at;
        if !matches!(peek(container, &mut at), b',' | b'{' | b'[') {
            return None;
        }
        at += 1;
        let first = peek(container, &mut at);
        if container.first() == Some(&b'{') {
            let name = self.scanner.name(container, &mut at, first)?;
            self.name = Span::around(name.0, container);
            peek(container, &mut at);
        }
        self.scanner.at = at;
        self.scanner.skip(container).ok()?;
        Some(Span::new(at, self.scanner.at))
    }
}

/// Whether `text` is one JSON value, nested within the limit.
#[inline(never)]
pub fn is_valid(text: &[u8]) -> bool {
    let mut scanner = Scanner::default();
    text.len() <= u16::MAX.into()
        && scanner.skip(text).is_ok()
        && scanner.end(text).is_ok()
        && !scanner.too_deep
}
