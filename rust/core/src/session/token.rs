//! A copy of an `id` or a progress token.

use core::ops::Deref;

use crate::bytes;

/// As long as a quoted UUID.
const CAPACITY: usize = 38;

/// It is copied a word at a time and in place, which a general vector is not.
pub struct Token {
    len: u8,
    bytes: [u8; CAPACITY],
}

impl Default for Token {
    fn default() -> Self {
        Self {
            len: 0,
            bytes: [0; CAPACITY],
        }
    }
}

impl Token {
    pub fn can_hold(value: &[u8]) -> bool {
        value.len() <= CAPACITY
    }

    /// Replaces it with a value that it can hold.
    pub fn set(&mut self, value: &[u8]) {
        self.len = bytes::fill(&mut &mut self.bytes[..], value) as u8;
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl Deref for Token {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.bytes.get(..self.len.into()).unwrap_or(&self.bytes)
    }
}
