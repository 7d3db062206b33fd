//! Finds the members of a JSON-RPC message that the device acts on, in the pass that checks it.

use crate::bytes;
use crate::json::path;
use crate::json::scan::{Scanner, Span, expect, peek};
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

/// How a member is spelled.
struct Name {
    /// With its closing quote.
    text: &'static str,
    initial: u8,
    member: Member,
}

macro_rules! level {
    ($($(#[$feature:meta])? $name:literal => $member:ident),* $(,)?) => {
        &[$($(#[$feature])? Name {
            text: concat!($name, '"'),
            initial: $name.as_bytes()[0],
            member: Member::$member,
        }),*]
    };
}

/// The message, its `params`, and their `_meta`.
const LEVELS: &[&[Name]] = &[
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

/// Where a message's members lie. `params` and `_meta`, when they have members, are known by
/// their brace.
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

    pub fn get(&self, member: Member) -> Span {
        self.spans.get(member as usize).copied().unwrap_or_default()
    }

    /// A member's bytes, in one shared copy for the paths that are not hot.
    #[inline(never)]
    pub fn value<'a>(&self, member: Member, text: &'a [u8]) -> &'a [u8] {
        self.get(member).of(text)
    }

    /// The value at a path below `params`, or nothing. This reads `params` again, so it is for
    /// rare methods, and only until a string has been decoded in place.
    #[inline(never)]
    pub fn param(&self, text: &[u8], path: &str) -> Span {
        let params = text.get(self.get(Member::Params).start()..);
        let params = params.filter(|_| self.get(Member::Params).is_some());
        let found = path::find(params.unwrap_or_default(), path.as_bytes());
        found.map_or(Span::NONE, |value| Span::around(value, text))
    }

    /// Reads the value at `at` into an empty envelope, and gives its end, or `None` if it is not
    /// UTF-8 JSON. Only an object has members.
    #[inline(never)]
    pub fn read(&mut self, text: &[u8], mut at: usize) -> Option<usize> {
        let mut scanner = Scanner::default();
        let (mut member, mut is_level) = (None, true);
        loop {
            let first = peek(text, &mut at);
            let start = at;
            let is_entered = is_level && first == b'{' && peek(text, &mut { at + 1 }) != b'}';
            at = match first {
                b'"' => scanner.string_end(text, at + 1)?.get(),
                _ if is_entered => at + 1,
                _ => scanner.value_end(text, at)?.get(),
            };
            if let Some(span) = member.and_then(|member| self.spans.get_mut(member as usize))
                && core::mem::replace(span, Span::new(start, at)).is_some()
            {
                self.flaw = Some(Flaw::RepeatedMember);
            }
            if is_entered {
                scanner.depth += 1;
            } else {
                while scanner.depth != 0 {
                    let next = peek(text, &mut at);
                    at += 1;
                    match next {
                        b',' => break,
                        b'}' => scanner.depth -= 1,
                        _ => return None,
                    }
                }
            }
            let Some(names) = LEVELS.get(usize::from(scanner.depth).wrapping_sub(1)) else {
                break;
            };
            expect(text, &mut at, b'"')?;
            (member, at) = match plainly_named(text.get(at..)?, names) {
                Some(name) => (Some(name.member), at + name.text.len()),
                None => otherwise_named(&mut scanner, text, at, names)?,
            };
            expect(text, &mut at, b':')?;
            is_level = matches!(member, Some(Member::Params | Member::Meta));
        }
        if scanner.too_deep {
            self.flaw = Some(Flaw::TooDeep);
        }
        self.escaped = scanner.escaped;
        Some(at)
    }
}

/// The name that `text` begins with. One that is spelled as expected needs no other check.
fn plainly_named(text: &[u8], names: &'static [Name]) -> Option<&'static Name> {
    let initial = *text.first()?;
    let is_it =
        |name: &&Name| name.initial == initial && bytes::starts_with(text, name.text.as_bytes());
    names.iter().find(is_it)
}

/// Reads a name that is unknown or has escapes. Gives its member, if any, and its end.
#[cold]
#[inline(never)]
fn otherwise_named(
    scanner: &mut Scanner,
    text: &[u8],
    at: usize,
    names: &[Name],
) -> Option<(Option<Member>, usize)> {
    let end = scanner.string_end(text, at)?.get();
    let quoted = Text(text.get(at..end)?);
    let is_it = |name: &&Name| scanner.escaped && quoted.is(name.text.as_bytes());
    Some((names.iter().find(is_it).map(|name| name.member), end))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::json::scan::is_end;

    #[test]
    fn a_damaged_message_is_read_as_serde_json_reads_it() {
        const MESSAGE: &[u8] = br#" {"id" : 1,"x":{"id":2},"params":{"_meta":{ },"n\u0061me":"a",
            "arguments":{"name":[3]} } ,"method":"m"}"#;
        const DAMAGE: &[u8] = b"{}[]\",:\\ 1\xff";
        let mut random = fastrand::Rng::with_seed(1);
        let mut valid = 0;
        for _ in 0..30_000 {
            let mut text = MESSAGE.to_vec();
            for _ in 0..random.usize(1..3) {
                let at = random.usize(..text.len());
                match random.bool() {
                    true => drop(text.remove(at)),
                    false => text.insert(at, DAMAGE[random.usize(..DAMAGE.len())]),
                }
            }
            let mut envelope = Envelope::EMPTY;
            let is_json = envelope
                .read(&text, 0)
                .is_some_and(|end| is_end(&text, end));
            let parsed = serde_json::from_slice::<Value>(&text).ok();
            assert_eq!(is_json, parsed.is_some(), "{}", text.escape_ascii());
            let Some(parsed) = parsed else { continue };
            valid += 1;
            for (member, path) in [
                (Member::Id, "/id"),
                (Member::Method, "/method"),
                (Member::Name, "/params/name"),
                (Member::Arguments, "/params/arguments"),
            ] {
                let found = serde_json::from_slice(envelope.get(member).of(&text)).ok();
                assert_eq!(
                    found.as_ref(),
                    parsed.pointer(path),
                    "{}",
                    text.escape_ascii()
                );
            }
        }
        assert!(valid > 3000, "{valid}");
    }
}
