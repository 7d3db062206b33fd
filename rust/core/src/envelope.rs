//! Finds the members of a JSON-RPC message that the device acts on, in the pass that checks it.

use crate::json::path;
use crate::json::scan::{Malformed, Scanner, Span, Visitor};
use crate::json::string::Text;

/// A member that the device reads. Those of the 2026 revision come last.
#[derive(Clone, Copy, PartialEq, Eq)]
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

    Revision,
    Capabilities,
    LogLevel,
    RequestState,
    InputResponses,
}

const COUNT: usize = 1 + match cfg!(feature = "stateless") {
    true => Member::InputResponses,
    false => Member::ProgressToken,
} as usize;

/// The names at one depth, and their members.
struct Level(&'static [&'static str], &'static [Member]);

macro_rules! level {
    ($($(#[$feature:meta])? $name:literal => $member:ident),* $(,)?) => {
        Level(&[$($(#[$feature])? $name),*], &[$($(#[$feature])? Member::$member),*])
    };
}

/// The message, its `params`, and their `_meta`.
const LEVELS: [Level; 3] = [
    level! {
        "jsonrpc" => Version,
        "id" => Id,
        "method" => Method,
        "params" => Params,
        "result" => Result,
        "error" => Error,
    },
    level! {
        "name" => Name,
        "arguments" => Arguments,
        "_meta" => Meta,
        "uri" => Uri,
        "requestId" => RequestId,
        "cursor" => Cursor,
        "level" => Level,
        "protocolVersion" => ProtocolVersion,
        #[cfg(feature = "stateless")] "requestState" => RequestState,
        #[cfg(feature = "stateless")] "inputResponses" => InputResponses,
    },
    level! {
        "progressToken" => ProgressToken,
        #[cfg(feature = "stateless")] "io.modelcontextprotocol/protocolVersion" => Revision,
        #[cfg(feature = "stateless")] "io.modelcontextprotocol/clientCapabilities" => Capabilities,
        #[cfg(feature = "stateless")] "io.modelcontextprotocol/logLevel" => LogLevel,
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

    /// The value at a path below `params`, or nothing. This reads `params` again, so it is for
    /// rare methods, and only until a string has been decoded in place.
    #[inline(never)]
    pub fn param(&self, text: &[u8], path: &str) -> Span {
        let params = text.get(self.get(Member::Params).end().wrapping_sub(1)..);
        let found = path::find(params.unwrap_or_default(), path.as_bytes());
        found.map_or(Span::NONE, |value| Span::around(value, text))
    }

    /// Reads the value that `scanner` is at into an empty envelope. Only an object has members.
    #[inline(always)]
    pub fn read(&mut self, scanner: &mut Scanner, text: &[u8]) -> Result<(), Malformed> {
        let mut finder = Finder {
            envelope: self,
            depth: 1,
            open: None,
        };
        scanner.read(text, &mut finder)?;
        if scanner.too_deep {
            self.flaw = Some(Flaw::TooDeep);
        }
        self.escaped = scanner.escaped;
        Ok(())
    }
}

/// Fills an envelope during a scan.
struct Finder<'a> {
    envelope: &'a mut Envelope,
    /// The depth of the level that the scan is in. Anything deeper is only checked.
    depth: u32,
    /// The member whose value has not ended yet.
    open: Option<Member>,
}

impl Visitor for Finder<'_> {
    #[inline(always)]
    fn member(&mut self, depth: u32, name: Text, at: usize, first: u8) {
        if depth == self.depth
            && let Some(Level(names, members)) = LEVELS.get(depth.wrapping_sub(1) as usize)
            && let Some(&member) = name.among(names).and_then(|index| members.get(index))
            && let Some(span) = self.envelope.spans.get_mut(member as usize)
        {
            if core::mem::replace(span, Span::new(at, at + 1)).is_some() {
                self.envelope.flaw = Some(Flaw::RepeatedMember);
            }
            match member {
                Member::Params | Member::Meta if first == b'{' => self.depth += 1,
                _ => self.open = Some(member),
            }
        }
    }

    #[inline(always)]
    fn value_ended(&mut self, depth: u32, at: usize) {
        if depth <= self.depth {
            self.depth = depth;
            if let Some(member) = self.open.take()
                && let Some(span) = self.envelope.spans.get_mut(member as usize)
            {
                *span = span.up_to(at);
            }
        }
    }
}
