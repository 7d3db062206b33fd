//! What a person types.

use std::io::{self, BufRead, Read};

use super::output;

/// More than any device can be sent.
const MAX_LINE: usize = 64 << 10;

/// One line of standard input, or `None` if that has ended. A line that is too long ends it.
pub fn line() -> Option<String> {
    let mut input = io::stdin().lock().take(MAX_LINE as u64 + 1);
    let line = (&mut input).lines().next()?;
    if input.limit() == 0 {
        output::remark(&format!("A line has at most {} KiB.", MAX_LINE >> 10));
        return None;
    }
    line.ok()
}
