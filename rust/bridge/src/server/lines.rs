//! A client's messages, one to a line, in bounded memory however long a line is.

use std::mem;

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use super::intake::MAX_MESSAGE;
use crate::outline::Outline;

#[derive(Default)]
pub struct Line {
    /// Whole, unless the outline says that it is too large.
    pub text: Vec<u8>,
    pub outline: Outline,
}

pub struct Lines<R> {
    input: BufReader<R>,
    line: Line,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::new(input),
            line: Line::default(),
        }
    }

    /// `None` once the input has ended or failed. Dropping this future loses nothing.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            let ready = self.input.fill_buf().await.ok()?;
            if ready.is_empty() {
                return Some(mem::take(&mut self.line)).filter(|last| last.outline.bytes > 0);
            }
            let end = ready.iter().position(|byte| *byte == b'\n');
            let part = &ready[..end.unwrap_or(ready.len())];
            self.line.outline.read(part);
            if self.line.outline.bytes <= MAX_MESSAGE {
                self.line.text.extend_from_slice(part);
            }
            let taken = part.len() + usize::from(end.is_some());
            self.input.consume(taken);
            if end.is_some() {
                return Some(mem::take(&mut self.line));
            }
        }
    }
}
