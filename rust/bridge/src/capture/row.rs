//! One line of a capture.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The `format` of every `start` row, in every version.
pub(super) const FORMAT: &str = "agentgatt-capture";

/// One line of a capture.
#[derive(Debug, PartialEq, Deserialize, Serialize)]
pub struct Row {
    /// Tells apart the processes that wrote to one file.
    pub run: String,
    /// Seconds since the run's start.
    pub t: f64,
    /// The device as it was named to the bridge, if the row is about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub entry: Entry,
}

/// What a row records.
#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Entry {
    /// A run's first row in a file. `time` is when `t` was 0, in RFC 3339.
    Start {
        format: String,
        version: u64,
        time: String,
        bridge: String,
        devices: Vec<String>,
    },
    /// A link came up. `meta` is what it read of the Meta characteristic.
    Connected {
        #[serde(skip_serializing_if = "Option::is_none")]
        meta: Option<Value>,
    },
    /// An attempt to connect failed, for another reason than the one before.
    Unreachable { reason: String },
    /// The device or the link ended it.
    Lost { reason: String },
    /// The bridge ended it.
    Closed,
    /// Written before the message left.
    Sent { message: Value },
    /// A message, or a batch.
    Received { message: Value },
    /// A frame that is not JSON, or nests too deeply for a row.
    Garbled { text: String },
    /// A serial line damaged these requests or their replies.
    Damaged { ids: Vec<u64> },
    /// The bridge refused a client's request, and sent nothing.
    Refused {
        #[serde(skip_serializing_if = "Option::is_none")]
        method: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        params: Option<Value>,
        reason: String,
    },
    /// The line above may be cut, and this run could not write `missed` rows.
    Gap { missed: u64 },
}

impl Entry {
    /// Whether its row must name a device.
    pub(super) fn is_about_a_device(&self) -> bool {
        !matches!(
            self,
            Self::Start { .. } | Self::Refused { .. } | Self::Gap { .. }
        )
    }
}

/// Whether a request only keeps the link and the catalogue in order, and runs nothing.
pub(crate) fn is_upkeep(method: &str) -> bool {
    matches!(method, "initialize" | "ping" | "logging/setLevel")
        || method.ends_with("/list")
        || method.ends_with("subscribe")
}
