//! Finds the members of a JSON-RPC message that the device acts on, in the pass that checks it.

use crate::json::scan::{Malformed, Scanner, Span};

/// A member that the device reads. The order is that of [`LEVELS`].
#[derive(Clone, Copy)]
pub enum Member {
    Version,
    Id,
    Method,
    Params,
    Result,
    Error,

    Name,
    Arguments,
    Meta,
    Uri,
    RequestId,
    Cursor,
    Level,
    ProtocolVersion,

    ProgressToken,
}

const COUNT: usize = Member::ProgressToken as usize + 1;

/// The message, its `params` and their `_meta`.
struct Level {
    names: &'static [&'static str],
    first: u8,
    /// The member that holds the next level.
    inner: u8,
}

const LEVELS: [Level; 3] = [
    Level {
        names: &["jsonrpc", "id", "method", "params", "result", "error"],
        first: Member::Version as u8,
        inner: Member::Params as u8,
    },
    Level {
        names: &[
            "name",
            "arguments",
            "_meta",
            "uri",
            "requestId",
            "cursor",
            "level",
            "protocolVersion",
        ],
        first: Member::Name as u8,
        inner: Member::Meta as u8,
    },
    Level {
        names: &["progressToken"],
        first: Member::ProgressToken as u8,
        inner: u8::MAX,
    },
];

/// What is wrong with a message that is valid JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    /// Two parsers could disagree on which of them counts.
    RepeatedMember,
    TooDeep,
}

/// Where a message's members lie. `params` and `_meta`, when objects, are known by their brace.
pub struct Envelope {
    spans: [Span; COUNT],
    pub flaw: Option<Flaw>,
}

impl Envelope {
    pub const EMPTY: Self = Self {
        spans: [Span::NONE; COUNT],
        flaw: None,
    };

    #[inline(always)]
    pub fn get(&self, member: Member) -> Span {
        self.spans.get(member as usize).copied().unwrap_or_default()
    }

    /// Reads one value into an empty envelope. A value that is no object has no members.
    #[inline(never)]
    pub fn read(&mut self, scanner: &mut Scanner) -> Result<(), Malformed> {
        if scanner.peek() != b'{' {
            return scanner.value(0).map(drop);
        }
        let mut depth = 0usize;
        let mut first = true;
        while let Some(level) = LEVELS.get(depth) {
            let Some(key) = scanner.member(core::mem::take(&mut first))? else {
                depth = depth.wrapping_sub(1);
                continue;
            };
            let index = key.among(level.names);
            let index = index.map_or(COUNT, |index| index + usize::from(level.first));
            let span = if index == usize::from(level.inner) && scanner.peek() == b'{' {
                depth += 1;
                first = true;
                Span::new(scanner.at, scanner.at + 1)
            } else {
                scanner.value(depth as u32 + 1)?
            };
            if let Some(slot) = self.spans.get_mut(index) {
                if slot.is_some() {
                    self.flaw = Some(Flaw::RepeatedMember);
                }
                *slot = span;
            }
        }
        if scanner.too_deep {
            self.flaw = Some(Flaw::TooDeep);
        }
        Ok(())
    }
}
