//! Finds the members of a JSON-RPC message that the device acts on, in the pass that checks it.

use crate::json::scan::{Malformed, Scanner, Span, Step};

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
    /// Whether any of its strings has an escape.
    pub escaped: bool,
}

impl Envelope {
    pub const EMPTY: Self = Self {
        spans: [Span::NONE; COUNT],
        flaw: None,
        escaped: false,
    };

    #[inline(always)]
    pub fn get(&self, member: Member) -> Span {
        self.spans.get(member as usize).copied().unwrap_or_default()
    }

    /// Reads the value that `scanner` is at into an empty envelope. Only an object has members.
    #[inline(always)]
    pub fn read(&mut self, scanner: &mut Scanner, text: &[u8]) -> Result<(), Malformed> {
        let opened = scanner.step(text)? == Step::Open;
        if opened && !scanner.is_in_object() {
            scanner.skip(text)?;
        }
        while let Some(level) = LEVELS.get((scanner.depth as usize).wrapping_sub(1)) {
            let step = scanner.step(text)?;
            if step == Step::Close {
                continue;
            }
            let index = scanner.key(text).among(level.names);
            let index = index.map_or(COUNT, |index| index + usize::from(level.first));
            if step == Step::Open && !(index == usize::from(level.inner) && scanner.is_in_object())
            {
                scanner.skip(text)?;
            }
            if let Some(slot) = self.spans.get_mut(index) {
                if slot.is_some() {
                    self.flaw = Some(Flaw::RepeatedMember);
                }
                *slot = scanner.value;
            }
        }
        if scanner.too_deep {
            self.flaw = Some(Flaw::TooDeep);
        }
        self.escaped = scanner.escaped;
        Ok(())
    }
}
