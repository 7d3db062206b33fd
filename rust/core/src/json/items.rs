//! Walks an object or an array that has been checked, and so only looks for where things end.

use super::scan::{Scanner, Span};
use super::string::Text;
use crate::bytes;

/// A place among the members or elements. It does not borrow the text, so the values that it has
/// passed can be decoded where they lie.
#[derive(Default)]
pub struct Items {
    /// The inside of the last member's name.
    pub name: Span,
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

    /// Goes to the next item, if there is one. `container` is the same each time, and reaches from
    /// its opening bracket to its closing one. Any other value has no items.
    #[inline(never)]
    pub fn advance(&mut self, container: &[u8]) -> Option<()> {
        let mut is_name = match container.first()? {
            b'{' => true,
            b'[' => false,
            _ => return None,
        };
        // What is next is a bracket, a comma, a colon or a space: never the start of a value.
        let mut start = self.value.end();
        loop {
            start += 1;
            let mut end = start + 1;
            match *container.get(start)? {
                b'"' => {
                    end = self.string_end(container, end)?;
                    if core::mem::take(&mut is_name) {
                        self.name = Span::new(start + 1, end - 1);
                        start = end;
                        continue;
                    }
                }
                b'-'..=b'9' | b'a'..=b'z' => {
                    while let b'-'..=b'Z' | b'a'..=b'z' | b'+' = container.get(end)? {
                        end += 1;
                    }
                }
                b'{' | b'[' => end = container_end(container, start)?.get(),
                _ => continue,
            }
            self.value = Span::new(start, end);
            return Some(());
        }
    }

    /// The end of a string, from just after its opening quote.
    #[inline(always)]
    fn string_end(&mut self, text: &[u8], mut at: usize) -> Option<usize> {
        loop {
            at = bytes::run(text, at, |word| {
                bytes::equal_to(word, b'"') | bytes::equal_to(word, b'\\')
            });
            match text.get(at)? {
                b'"' => return Some(at + 1),
                b'\\' => (at, self.escaped) = (at + 2, true),
                _ => at += 1,
            }
        }
    }
}

#[inline(never)]
fn container_end(text: &[u8], start: usize) -> Option<core::num::NonZeroUsize> {
    Scanner::new(text).value_end(start)
}
