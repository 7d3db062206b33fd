//! Why a request has no result.

use agentgatt_core::code;

use crate::{
    conversation::Abilities,
    text::{MAX_DESCRIPTION, clean},
};

/// Why a request has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// No byte of it left this computer.
    #[error("{0}")]
    NotSent(String),
    /// It is longer than the device's `maxMessageSize`, and so was not sent.
    #[error("the request is too large: it has {size} bytes, and the device takes {max}")]
    TooLarge {
        /// Its length.
        size: usize,
        /// The device's limit.
        max: usize,
    },
    /// It was sent, and no reply came. It is never sent again.
    #[error("{0}")]
    Unanswered(String),
    /// The device started it and asked a question, and it went no further.
    #[error("{0}")]
    Unfinished(String),
    /// The device started it, and has a question that the client cannot be asked.
    #[error("the device needs {0}, which the client does not offer")]
    Lacking(Abilities),
    /// The device answered with an error.
    #[error("{message}")]
    Device {
        /// One of [`agentgatt_core::code`], or the vendor's own.
        code: i32,
        /// The device's words, cleaned.
        message: String,
    },
}

/// What is known of a failed call's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The tool did not start, so calling again is safe.
    NotRun,
    /// The tool may have run in part or in whole.
    Unknown,
    /// The device confirmed that the tool has stopped.
    Cancelled,
}

impl Outcome {
    /// The member of a result's `_meta` that holds it, which only the bridge writes.
    pub const MEMBER: &str = "agentgatt/outcome";
}

impl Failure {
    /// A result came, but not in the shape that MCP gives it.
    pub fn malformed(error: serde_json::Error) -> Self {
        let error = clean(&error.to_string(), MAX_DESCRIPTION);
        Self::Unanswered(format!("the device's result is malformed ({error})"))
    }

    /// Whether the device has seen nothing of the request.
    pub fn is_unsent(&self) -> bool {
        matches!(self, Self::NotSent(_) | Self::TooLarge { .. })
    }

    /// Whether a request about a resource found none. A device with no resources lacks the method.
    pub fn is_unknown_resource(&self) -> bool {
        matches!(
            self,
            Self::Device {
                code: code::RESOURCE_NOT_FOUND | code::METHOD_NOT_FOUND,
                ..
            }
        )
    }

    /// Claims "not run" only where the protocol promises it.
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::NotSent(_) | Self::TooLarge { .. } => Outcome::NotRun,
            Self::Unanswered(_) | Self::Unfinished(_) | Self::Lacking(_) => Outcome::Unknown,
            Self::Device { code, .. } => match *code {
                code::PENDING_FULL
                | code::INVALID_REQUEST
                | code::METHOD_NOT_FOUND
                | code::INVALID_PARAMS => Outcome::NotRun,
                code::CANCELLED => Outcome::Cancelled,
                _ => Outcome::Unknown,
            },
        }
    }

    /// What to tell whoever called a tool.
    pub fn explain(&self) -> String {
        let cause = self.to_string();
        let cause = cause.trim_end_matches('.');
        match self.outcome() {
            Outcome::NotRun => format!("The call was not run: {cause}."),
            Outcome::Unknown if matches!(self, Self::Unfinished(_) | Self::Lacking(_)) => format!(
                "The call started and did not finish: {cause}. What it did before asking is \
                 unknown; check the device's state before repeating it."
            ),
            Outcome::Unknown => format!(
                "The call's outcome is unknown: {cause}. It may have run, and was not sent again; \
                 check the device's state before repeating it."
            ),
            Outcome::Cancelled => "The call was cancelled, and the tool has stopped.".into(),
        }
    }
}
