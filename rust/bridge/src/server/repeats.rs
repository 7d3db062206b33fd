//! Finds a client's message that our parser would misread without a word: one that has a member
//! twice, of which it keeps the last, or a dry run's mark where it does not look.

use std::{borrow::Cow, fmt};

use rmcp::ErrorData;
use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

use super::{Hub, rehearsal};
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
    let verdict = match serde_json::from_slice::<Distinct>(message) {
        Err(error) if error.is_data() => Err(error.to_string()),
        _ => rehearsal::check_place(message),
    };
    verdict.map_err(|why| {
        Box::new(Ambiguous {
            why: format!("{why}; nothing was run"),
            message: serde_json::from_slice(message).unwrap_or_default(),
        })
    })
}

impl Ambiguous {
    /// Records the refusal, and gives the error that says so.
    pub fn refuse(self, hub: &Hub) -> ErrorData {
        let method = self.message["method"].as_str();
        let params = || self.message["params"].clone();
        hub.capture
            .refused(method.unwrap_or_default(), params, &self.why);
        ErrorData::invalid_params(self.why, None)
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
        match names.array_windows().find(|[a, b]| a == b) {
            Some([name, _]) => Err(A::Error::custom(format!(
                "'{}' is repeated in the object that ends",
                clean(&name.0, 256)
            ))),
            None => Ok(self),
        }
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
