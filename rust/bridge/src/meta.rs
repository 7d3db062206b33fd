//! What a device says of itself before any request.

use agentgatt_core::frame;
use serde::Serialize;
use serde_json::Value;

use crate::text::{MAX_NAME, clean};

/// The Meta characteristic, or its copy in the result of `initialize`. Its text is clean.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Meta {
    /// The device's name.
    pub name: Option<String>,
    /// The largest request, in bytes.
    pub max_message_size: Option<usize>,
    /// How many bytes may be unconfirmed.
    pub window: Option<usize>,
    /// A hash of all that the list methods return.
    pub catalog: Option<String>,
    /// Whether it answers `agentgatt/dryRun`.
    pub dry_run: bool,
    /// Whether it has said that no call of its asks the client anything.
    #[serde(skip)]
    pub never_asks: bool,
    /// The object as the device gave it, which is not clean.
    #[serde(skip)]
    pub source: Value,
}

impl Meta {
    /// Reads the characteristic's value, framed or not.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let unframed = match bytes.split_first_chunk() {
            Some((prefix, rest)) if frame::prefix(rest.len()) == Some(*prefix) => rest,
            _ => bytes,
        };
        let value = serde_json::from_slice(unframed)
            .map_err(|error| format!("its Meta is not JSON ({error})"))?;
        Self::from_json(&value)
    }

    /// Only `protocol` is required. A member of an unexpected type counts as absent.
    pub fn from_json(value: &Value) -> Result<Self, String> {
        if value["protocol"] != "agentgatt" {
            return Err("its Meta does not say \"protocol\":\"agentgatt\"".into());
        }
        let size = |key| usize::try_from(value[key].as_u64()?).ok();
        Ok(Self {
            name: value["name"].as_str().map(|name| clean(name, MAX_NAME)),
            max_message_size: size("maxMessageSize").filter(|size| *size > 0),
            window: size("window"),
            source: value.clone(),
            dry_run: value["dryRun"] == true,
            never_asks: value["asks"] == false,
            // A hash that had to be cleaned or cut could equal another one.
            catalog: match &value["catalog"] {
                Value::String(hash) if clean(hash, 128) == *hash => Some(hash.clone()),
                Value::Number(hash) => Some(hash.to_string()),
                _ => None,
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_framed_meta_reads_like_a_bare_one() {
        let bare = br#"{"protocol":"agentgatt","version":1,"maxMessageSize":512}"#;
        let framed = [&frame::prefix(bare.len()).unwrap()[..], bare].concat();
        assert_eq!(Meta::from_bytes(bare).unwrap().max_message_size, Some(512));
        assert_eq!(Meta::from_bytes(&framed), Meta::from_bytes(bare));
    }

    #[test]
    fn a_beacon_with_the_same_uuid_is_no_device() {
        for value in [&b""[..], b"\x02\x15", br#"{"protocol":"ibeacon"}"#, b"[]"] {
            assert!(Meta::from_bytes(value).is_err());
        }
    }
}
