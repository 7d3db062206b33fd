//! Walks an object or an array that has been checked, and so only looks for where things end.

use super::scan::{Scanner, Span, expect, peek};
use super::string::Text;
use crate::bytes;

/// A place among the members or elements. It does not borrow the text, so the values that it has
/// passed can be decoded where they lie.
#[derive(Default)]
pub struct Items {
    /// At the opening bracket, a comma or the closing bracket.
    at: usize,
    /// The inside of the last member's name.
    name: Span,
    /// The last value.
    pub value: Span,
    /// Whether any name or string value so far had an escape.
    pub escaped: bool,
}

impl Items {
    /// The last member's name.
    pub fn name<'a>(&self, container: &'a [u8]) -> Text<'a> {
        Text(self.name.of(container))
    }

    /// Goes to the next item, if there is one. `container` is the same each time.
    #[inline(never)]
    pub fn advance(&mut self, container: &[u8]) -> Option<()> {
        let mut at = self.at;
        matches!(peek(container, &mut at), b',' | b'{' | b'[').then(|| at += 1)?;
        if container.first() == Some(&b'{') {
            expect(container, &mut at, b'"')?;
            let start = at;
            at = self.string_end(container, start);
            self.name = Span::new(start, at - 1);
            expect(container, &mut at, b':')?;
        }
        self.at = match peek(container, &mut at) {
            b'"' => self.string_end(container, at + 1),
            b']' => return None,
            b'{' | b'[' => Scanner::default().value_end(container, at)?.get(),
            _ => {
                let is_end = |&byte: &u8| {
                    !byte.is_ascii_digit() && matches!(byte, 0..=b' ' | b',' | b']' | b'}')
                };
                at + container.get(at..)?.iter().position(is_end)?
            }
        };
        self.value = Span::new(at, self.at);
        Some(())
    }

    /// The end of a string, from just after its opening quote.
    #[inline(never)]
    fn string_end(&mut self, text: &[u8], mut at: usize) -> usize {
        while let Some(rest) = text.get(at..) {
            at += bytes::run(rest, |word| {
                bytes::equal_to(word, b'"') | bytes::equal_to(word, b'\\')
            });
            match text.get(at) {
                Some(b'"') => break,
                Some(b'\\') => (at, self.escaped) = (at + 2, true),
                _ => at += 1,
            }
        }
        at + 1
    }
}
