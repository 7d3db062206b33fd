//! Finds the members of a JSON-RPC message that the device acts on, in the pass that checks it.

use core::num::NonZeroUsize;

use crate::bytes;
use crate::json::scan::{Scanner, Span, after_space, expect, peek};
use crate::json::string::Text;
use crate::json::{number, path};

/// A member that the device reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Member {
    Version,
    Id,
    Method,
    Params,
    Result,
    Name,
    Arguments,
    Meta,
    Uri,
    RequestId,
    Cursor,
    Level,
    ProtocolVersion,
    DryRun,
    ProgressToken,

    // These are rare, or of the 2026 revision.
    Error,
    Revision,
    Capabilities,
    LogLevel,
    RequestState,
    InputResponses,
}

const COMMON: usize = Member::Error as usize;
const RARE: usize = 1 + match cfg!(feature = "stateless") {
    true => Member::InputResponses,
    false => Member::Error,
} as usize
    - COMMON;

/// How a member is spelled.
struct Name {
    /// With its closing quote and a colon.
    text: &'static str,
    /// See [`key`].
    key: u8,
    member: Member,
}

/// Sorts names by how deep they lie, from 1 to 3, and by their first letter.
const fn key(depth: u32, initial: u8) -> usize {
    (initial as usize * 4 + depth as usize) % KEYS
}

const KEYS: usize = 128;

macro_rules! names {
    ($($(#[$feature:meta])? $depth:literal $name:literal => $member:ident,)*) => {
        &[$($(#[$feature])? Name {
            text: concat!($name, "\":"),
            key: key($depth, $name.as_bytes()[0]) as u8,
            member: Member::$member,
        }),*]
    };
}

/// Those of the message, of its `params`, and of their `_meta`.
const NAMES: &[Name] = names! {
    1 "jsonrpc" => Version,
    1 "id" => Id,
    1 "method" => Method,
    1 "params" => Params,
    1 "result" => Result,
    1 "error" => Error,
    2 "name" => Name,
    2 "arguments" => Arguments,
    2 "_meta" => Meta,
    2 "uri" => Uri,
    2 "cursor" => Cursor,
    2 "level" => Level,
    2 "protocolVersion" => ProtocolVersion,
    2 "requestId" => RequestId,
    #[cfg(feature = "stateless")] 2 "requestState" => RequestState,
    #[cfg(feature = "stateless")] 2 "inputResponses" => InputResponses,
    3 "progressToken" => ProgressToken,
    3 "agentgatt/dryRun" => DryRun,
    #[cfg(feature = "stateless")] 3 "io.modelcontextprotocol/protocolVersion" => Revision,
    #[cfg(feature = "stateless")] 3 "io.modelcontextprotocol/clientCapabilities" => Capabilities,
    #[cfg(feature = "stateless")] 3 "io.modelcontextprotocol/logLevel" => LogLevel,
};

/// For each key, where its names begin. They are next to one another.
const FIRST: &[u8; KEYS] = &{
    let (mut first, mut index) = ([u8::MAX; KEYS], NAMES.len());
    while index != 0 {
        index -= 1;
        let place = &mut first[NAMES[index].key as usize];
        assert!(*place == u8::MAX || *place as usize == index + 1);
        *place = index as u8;
    }
    first
};

/// What is wrong with a message that is valid JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    /// Two parsers could disagree on which of them counts.
    RepeatedMember,
    TooDeep,
}

/// Where a message's members lie. A `_meta` that has members is known by its brace.
pub struct Envelope<'a> {
    /// The frame's payload. Its strings are decoded where they lie.
    pub text: &'a mut [u8],
    pub found: Found,
    /// Apart from the others, since the compiler sets up more than 64 bytes by a byte-wise `memcpy`.
    rare: [Span; RARE],
}

/// What reading a message has found.
pub struct Found {
    spans: [Span; COMMON],
    pub flaw: Option<Flaw>,
    /// Whether any of its strings has an escape.
    pub escaped: bool,
}

impl Found {
    /// Copying this takes a few instructions, where zeroing the spans would call `memset`.
    const NOTHING: Self = Self {
        spans: [Span::NONE; COMMON],
        flaw: None,
        escaped: false,
    };

    #[inline(always)]
    fn note(&mut self, rare: &mut [Span; RARE], member: Member, value: Span) {
        let old = match self.spans.get_mut(member as usize) {
            Some(span) => core::mem::replace(span, value),
            None => replace_rare(rare, member, value),
        };
        if old.is_some() {
            self.flaw = Some(Flaw::RepeatedMember);
        }
    }
}

#[cold]
#[inline(never)]
fn replace_rare(rare: &mut [Span; RARE], member: Member, value: Span) -> Span {
    let span = rare.get_mut((member as usize).wrapping_sub(COMMON));
    span.map_or(Span::NONE, |span| core::mem::replace(span, value))
}

impl<'a> Envelope<'a> {
    /// Nothing has been read yet.
    #[inline(always)]
    pub fn new(text: &'a mut [u8]) -> Self {
        Self {
            text,
            found: Found::NOTHING,
            rare: [Span::NONE; RARE],
        }
    }

    #[inline(always)]
    pub fn get(&self, member: Member) -> Span {
        let index = member as usize;
        let span = self
            .found
            .spans
            .get(index)
            .or_else(|| self.rare.get(index - COMMON));
        span.copied().unwrap_or_default()
    }

    /// The first byte of a member, which tells its type.
    #[inline(always)]
    pub fn first(&self, member: Member) -> Option<u8> {
        self.get(member).first(self.text)
    }

    /// Whether a member is absent or null.
    #[inline(always)]
    pub fn lacks(&self, member: Member) -> bool {
        matches!(self.first(member), None | Some(b'n'))
    }

    /// A member's bytes, in one shared copy for the paths that are not hot.
    #[inline(never)]
    pub fn value(&self, member: Member) -> &[u8] {
        self.get(member).of(self.text)
    }

    /// The value at a path below `params`, or nothing. This reads `params` again, so it is for
    /// rare methods, and only until a string has been decoded in place.
    #[inline(never)]
    pub fn param(&self, path: &str) -> Span {
        let found = path::find(self.value(Member::Params), path.as_bytes());
        found.map_or(Span::NONE, |value| Span::around(value, self.text))
    }

    /// Reads the value at `at` into an empty envelope, and gives its end, or `None` if it is not
    /// UTF-8 JSON. Only an object has members.
    #[inline(always)]
    pub fn read(&mut self, mut at: usize) -> Option<usize> {
        let text = &*self.text;
        let mut scanner = Scanner::new(text);
        let end = match peek(text, &mut at)? {
            b'{' if peek(text, &mut { at + 1 })? != b'}' => {
                read_members(&mut scanner, at + 1, &mut self.found, &mut self.rare)?
            }
            _ => scanner.value_end(at)?.get(),
        };
        if scanner.too_deep {
            self.found.flaw = Some(Flaw::TooDeep);
        }
        self.found.escaped = scanner.escaped;
        Some(end)
    }
}

/// Reads a message from after its opening brace, and goes into `params` and `_meta`.
#[inline(always)]
fn read_members(
    scanner: &mut Scanner,
    mut at: usize,
    found: &mut Found,
    rare: &mut [Span; RARE],
) -> Option<usize> {
    let text = scanner.text;
    scanner.depth = 1;
    loop {
        expect(text, &mut at, b'"')?;
        let member = match plainly_named(text.get(at..)?, scanner.depth) {
            Some(name) => {
                at += name.text.len();
                Some(name.member)
            }
            None => {
                let (member, end) = otherwise_named(scanner, at)?;
                at = end.get();
                member
            }
        };
        let first = peek(text, &mut at)?;
        let start = at;
        at = match (first, member) {
            (b'"', _) => scanner.string_end(at + 1)?.get(),
            (b'0'..=b'9', _) => number::end(text, at)?.get(),
            (b'{', Some(member @ (Member::Params | Member::Meta)))
                if peek(text, &mut { at + 1 })? != b'}' =>
            {
                found.note(rare, member, Span::new(start, start + 1));
                (scanner.depth, at) = (scanner.depth + 1, at + 1);
                continue;
            }
            _ => scanner.value_end(at)?.get(),
        };
        if let Some(member) = member {
            found.note(rare, member, Span::new(start, at));
        }
        loop {
            let next = *text.get(at)?;
            at += 1;
            if next == b',' {
                break;
            }
            if next != b'}' {
                at = after_space(text, at - 1)?.get();
                continue;
            }
            scanner.depth -= 1;
            if scanner.depth == 0 {
                return Some(at);
            }
            if scanner.depth == 1 {
                let params = &mut found.spans[Member::Params as usize];
                *params = params.up_to(at);
            }
        }
    }
}

/// The name that `text` begins with. One that is spelled as expected needs no other check.
#[inline(never)]
fn plainly_named(text: &[u8], depth: u32) -> Option<&'static Name> {
    let key = key(depth, *text.first()?);
    let mut index = usize::from(*FIRST.get(key)?);
    let mut name = NAMES.get(index)?;
    while bytes::starts_with_words(text, name.text.as_bytes()).is_none() {
        index += 1;
        name = NAMES
            .get(index)
            .filter(|name| usize::from(name.key) == key)?;
    }
    Some(name)
}

/// Reads a name that is unknown, has escapes or has space before its colon. Gives which it is, if
/// any, and the end of the colon.
#[cold]
#[inline(never)]
fn otherwise_named(scanner: &mut Scanner, at: usize) -> Option<(Option<Member>, NonZeroUsize)> {
    let quote = scanner.string_end(at)?.get();
    let mut end = quote;
    expect(scanner.text, &mut end, b':')?;
    let quoted = Text(scanner.text.get(at..quote)?);
    let is_it = |name: &&Name| {
        let spelling = name.text.as_bytes().split_last();
        u32::from(name.key % 4) == scanner.depth
            && spelling.is_some_and(|(_colon, name)| quoted.decodes_to(name))
    };
    let may_be_known = scanner.escaped || end != quote + 1;
    let known = may_be_known.then(|| NAMES.iter().find(is_it));
    Some((
        known.flatten().map(|name| name.member),
        NonZeroUsize::new(end)?,
    ))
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
            let mut copy = text.clone();
            let mut envelope = Envelope::new(&mut copy);
            let is_json = envelope.read(0).is_some_and(|end| is_end(&text, end));
            let parsed = serde_json::from_slice::<Value>(&text).ok();
            assert_eq!(is_json, parsed.is_some(), "{}", text.escape_ascii());
            let Some(parsed) = parsed else { continue };
            valid += 1;
            for (member, path) in [
                (Member::Id, "/id"),
                (Member::Method, "/method"),
                (Member::Params, "/params"),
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
