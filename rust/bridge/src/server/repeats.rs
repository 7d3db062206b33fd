//! Finds a member that a client's message has twice. Parsers differ on which one counts, and ours
//! would keep the last without a word.

use std::{
    borrow::Cow,
    fmt, io,
    pin::Pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Context, Poll, ready},
};

use rmcp::{
    ErrorData,
    model::{RequestId, ServerJsonRpcMessage},
};
use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncRead, BufReader, ReadBuf};

use super::{Hub, stdio::MAX_MESSAGE};
use crate::text::clean;

/// A message that has no one meaning.
#[derive(Debug)]
pub struct Ambiguous {
    why: String,
    /// As our parser would have taken it.
    message: Value,
}

/// Text that is not JSON passes: the parser that follows refuses it in its own way.
pub fn check(message: &[u8]) -> Result<(), Box<Ambiguous>> {
    let message = message
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(message);
    match serde_json::from_slice::<Distinct>(message) {
        Err(error) if error.is_data() => Err(Box::new(Ambiguous {
            why: format!("{error}; nothing was run"),
            message: serde_json::from_slice(message).unwrap_or_default(),
        })),
        _ => Ok(()),
    }
}

impl Ambiguous {
    /// Records the refusal, and gives the error that says so.
    pub fn refuse(self, hub: &Hub) -> ServerJsonRpcMessage {
        let method = self.message["method"].as_str();
        let params = || self.message["params"].clone();
        hub.capture
            .refused(method.unwrap_or_default(), params, &self.why);
        let id = method.and(RequestId::deserialize(&self.message["id"]).ok());
        ServerJsonRpcMessage::error(ErrorData::invalid_params(self.why, None), id)
    }
}

/// Any JSON whose objects have distinct names.
struct Distinct;

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Distinct {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Distinct {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    accept! { visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str) }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        let mut names = Vec::new();
        while let Some((name, Self)) = members.next_entry::<Name, Self>()? {
            names.push(name);
        }
        names.sort_unstable();
        match names.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(A::Error::custom(format!(
                "'{}' is repeated in the object that ends",
                clean(&pair[0].0, 256)
            ))),
            None => Ok(self),
        }
    }
}

/// What is wrong with the latest line of a [`Lines`].
#[derive(Clone, Default)]
pub struct Verdict(Arc<Mutex<Option<Box<Ambiguous>>>>);

impl Verdict {
    fn replace(&self, new: Option<Box<Ambiguous>>) -> Option<Box<Ambiguous>> {
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut latest, new)
    }

    pub fn take(&self) -> Option<Box<Ambiguous>> {
        self.replace(None)
    }
}

/// Checks each line that is read through it. No read goes past a line's end, so when the reader
/// has a whole message, the verdict is that message's.
pub struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    verdict: Verdict,
}

impl<R: AsyncRead> Lines<R> {
    pub fn new(input: R, verdict: Verdict) -> Self {
        Self {
            input: BufReader::new(input),
            line: Vec::new(),
            verdict,
        }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Lines<R> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        let ready = ready!(Pin::new(&mut this.input).poll_fill_buf(context))?;
        let ready = &ready[..ready.len().min(out.remaining())];
        let end = ready.iter().position(|byte| *byte == b'\n');
        let part = &ready[..end.map_or(ready.len(), |end| end + 1)];
        out.put_slice(part);
        // The reader refuses a longer line by itself.
        if this.line.len() <= MAX_MESSAGE {
            this.line.extend_from_slice(part);
        }
        if end.is_some() {
            this.verdict.replace(check(&this.line).err());
            this.line.clear();
        }
        let taken = part.len();
        Pin::new(&mut this.input).consume(taken);
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_is_found_at_any_depth_and_in_any_spelling() {
        for message in [
            r#"{"a":1,"b":2,"a":1}"#,
            r#"{"p":[0,{"q":{"a":null,"\u0061":true}}]}"#,
            "\u{feff}{\"a\":1e99,\"a\":-1}\r\n",
        ] {
            let why = check(message.as_bytes()).unwrap_err().why;
            assert!(why.starts_with("'a' is repeated"), "{why}");
        }
        check(br#"{"a":{"a":"a"},"A":[{"a":1},{"a":1.5}]}"#).unwrap();
    }
}
