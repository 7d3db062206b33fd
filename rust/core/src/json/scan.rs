//! A strict scanner: it checks JSON in one pass and says where each value lies.

use core::num::NonZeroUsize;

use super::number;
use super::string;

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

    /// The same, up to a later `end`.
    pub fn up_to(self, end: usize) -> Self {
        Self::new(self.start(), end)
    }

    /// Whether there is a value.
    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    /// The offset of its first byte.
    pub fn start(self) -> usize {
        self.start.into()
    }

    /// The offset just past the value.
    pub fn end(self) -> usize {
        usize::from(self.start) + usize::from(self.len)
    }

    /// The value's bytes, where it is known to have some.
    #[inline(always)]
    pub fn within(self, text: &[u8]) -> Option<&[u8]> {
        text.get(self.start.into()..self.end())
    }

    /// The same, to decode in place.
    #[inline(always)]
    pub fn within_mut(self, text: &mut [u8]) -> Option<&mut [u8]> {
        text.get_mut(self.start.into()..self.end())
    }

    /// The value's first byte, which tells its type.
    #[inline(always)]
    pub fn first(self, text: &[u8]) -> Option<u8> {
        self.is_some().then(|| text.get(self.start()).copied())?
    }

    /// The value's bytes.
    #[inline]
    pub fn of(self, text: &[u8]) -> &[u8] {
        self.within(text).unwrap_or_default()
    }

    /// The value's bytes, to decode in place.
    #[inline]
    pub fn of_mut(self, text: &mut [u8]) -> &mut [u8] {
        self.within_mut(text).unwrap_or_default()
    }
}

/// Checks parts of a text of at most 65,535 bytes, and notes what it met in them. Each method
/// gives the offset past what it read, or `None` if that is not UTF-8 JSON.
pub struct Scanner<'a> {
    /// All of the text.
    pub text: &'a [u8],
    /// How many containers are open around the value that is read.
    pub depth: u32,
    /// Whether any string so far had an escape.
    pub escaped: bool,
    /// Something was nested past [`MAX_DEPTH`]. It was skipped, so that an `id` after it is found.
    pub too_deep: bool,
}

/// Moves `at` past white space, and gives the byte there. `None` at the end of the text.
#[inline(always)]
pub fn peek(text: &[u8], at: &mut usize) -> Option<u8> {
    loop {
        let byte = *text.get(*at)?;
        if byte > b' ' {
            return Some(byte);
        }
        *at = after_space(text, *at)?.get();
    }
}

/// The end of the white space at `at`, if there is any.
#[cold]
#[inline(never)]
pub fn after_space(text: &[u8], start: usize) -> Option<NonZeroUsize> {
    let mut at = start;
    while matches!(text.get(at), Some(b' ' | b'\n' | b'\r' | b'\t')) {
        at += 1;
    }
    NonZeroUsize::new(at).filter(|_| at != start)
}

/// Moves `at` past white space and then `byte`, which must be next.
#[inline(always)]
pub fn expect(text: &[u8], at: &mut usize, byte: u8) -> Option<()> {
    while *text.get(*at)? != byte {
        *at = after_space(text, *at)?.get();
    }
    *at += 1;
    Some(())
}

/// Whether only white space is left from `at` on.
pub fn is_end(text: &[u8], at: usize) -> bool {
    at == text.len() || after_space(text, at).is_some_and(|end| end.get() == text.len())
}

impl<'a> Scanner<'a> {
    /// Nothing is open yet.
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            depth: 0,
            escaped: false,
            too_deep: false,
        }
    }

    /// The end of the value that is at `at`, or after white space there.
    #[inline(never)]
    pub fn value_end(&mut self, mut at: usize) -> Option<NonZeroUsize> {
        let text = self.text;
        // One bit for each open container, the innermost lowest: set for an object.
        let (mut objects, mut depth) = (0u32, 0);
        loop {
            if objects & 1 != 0 {
                expect(text, &mut at, b'"')?;
                at = self.string_end(at)?.get();
                expect(text, &mut at, b':')?;
            }
            let first = peek(text, &mut at)?;
            if first == b'"' {
                at = self.string_end(at + 1)?.get();
            } else if first <= b'9' {
                at = number::end(text, at)?.get();
            } else if matches!(first, b'{' | b'[') && self.depth + depth < MAX_DEPTH {
                at += 1;
                // Each closing bracket is two after its opening one in ASCII.
                if peek(text, &mut at)? != first + 2 {
                    objects = objects << 1 | u32::from(first == b'{');
                    depth += 1;
                    continue;
                }
                at += 1;
            } else {
                at = self.rare_end(at)?.get();
            }
            loop {
                if depth == 0 {
                    return NonZeroUsize::new(at);
                }
                let next = peek(text, &mut at)?;
                at += 1;
                if next == b',' {
                    break;
                }
                (next == if objects & 1 != 0 { b'}' } else { b']' }).then_some(())?;
                objects >>= 1;
                depth -= 1;
            }
        }
    }

    /// The end of a string, from just after its opening quote.
    #[inline(never)]
    pub fn string_end(&mut self, mut at: usize) -> Option<NonZeroUsize> {
        let text = self.text;
        at = string::ascii_end(text, at);
        match text.get(at)? {
            b'"' => NonZeroUsize::new(at + 1),
            _ => self.mixed_string_end(at),
        }
    }

    /// The end of a string, from a place in it, whatever it holds.
    #[inline(never)]
    fn mixed_string_end(&mut self, mut at: usize) -> Option<NonZeroUsize> {
        let text = self.text;
        loop {
            let rest = text.get(at..)?;
            at += match rest.first()? {
                b'"' => return NonZeroUsize::new(at + 1),
                b'\\' => {
                    self.escaped = true;
                    string::unescape(rest)?.1
                }
                _ => NonZeroUsize::new(string::clean_end(rest, 0))?.get(),
            };
        }
    }

    /// The end of a literal, or of a container that is nested too deep to be checked.
    #[inline(never)]
    fn rare_end(&mut self, mut at: usize) -> Option<NonZeroUsize> {
        let text = self.text;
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
                _ if byte == b'"' => at = self.string_end(at)?.get(),
                _ => {}
            }
        }
    }
}

/// Whether `text` is one JSON value, nested within the limit.
#[inline(never)]
pub fn is_valid(text: &[u8]) -> bool {
    let mut scanner = Scanner::new(text);
    text.len() <= u16::MAX.into()
        && scanner
            .value_end(0)
            .is_some_and(|end| is_end(text, end.get()))
        && !scanner.too_deep
}
