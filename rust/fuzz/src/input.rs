//! The fuzzer's bytes, as a series of choices.

use std::cell::Cell;

/// Callbacks of the device choose too, so it owns its bytes and is shared. Past the end, every
/// choice is the first.
pub struct Input {
    bytes: Vec<u8>,
    at: Cell<usize>,
}

impl Input {
    pub fn new(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.into(),
            at: Cell::new(0),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.at.get() == self.bytes.len()
    }

    /// `len` bytes, or all that are left.
    pub fn take(&self, len: usize) -> &[u8] {
        let rest = &self.bytes[self.at.get()..];
        let taken = &rest[..len.min(rest.len())];
        self.at.set(self.at.get() + taken.len());
        taken
    }

    /// Fewer than `bound` bytes.
    pub fn some(&self, bound: usize) -> &[u8] {
        self.take(self.below(bound))
    }

    pub fn below(&self, bound: usize) -> usize {
        let width = (usize::BITS - (bound - 1).leading_zeros()).div_ceil(8);
        let bytes = self.take(width as usize).iter();
        bytes.fold(0, |value, &byte| value << 8 | usize::from(byte)) % bound
    }

    pub fn word(&self) -> u32 {
        self.below(1 << 32) as u32
    }

    pub fn one_in(&self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// One of the last few, since those are most often still alive.
    pub fn recent<T: Clone>(&self, history: &[T]) -> Option<T> {
        let back = self.below(self.pick(&[1, 3, 64]));
        history.iter().rev().cycle().nth(back).cloned()
    }

    /// `bytes` in pieces of 1 to `most`.
    pub fn cut<'a>(&self, mut bytes: &'a [u8], most: usize) -> impl Iterator<Item = &'a [u8]> {
        std::iter::from_fn(move || {
            let len = self.pick(&[most, 20, 3, 1]).min(bytes.len());
            (len != 0).then(|| bytes.split_off(..len - self.below(len)))?
        })
    }

    /// Changes, removes or adds a few bytes, or cuts the end off.
    pub fn damage(&self, bytes: &mut Vec<u8>) {
        let at = self.below(bytes.len() + 1);
        let end = self.pick(&[at + 1, at, at + 4, usize::MAX]);
        bytes.splice(at..end.min(bytes.len()), self.some(4).iter().copied());
    }
}
