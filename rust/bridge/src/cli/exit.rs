//! How a command fails.

use std::process::ExitCode;

use agentgatt::session::{Failure, Outcome};
use agentgatt_core::code;
use serde_json::json;

use super::output;

/// The exit statuses. Scripts rely on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Failed = 1,
    Usage = 2,
    Unreached = 3,
}

#[derive(Debug)]
pub struct Exit {
    status: Status,
    /// `None` if the command's output has said it all.
    message: Option<String>,
    outcome: Option<Outcome>,
}

impl Exit {
    /// The tool or check failed, as the output shows.
    pub const SHOWN: Self = Self {
        status: Status::Failed,
        message: None,
        outcome: None,
    };

    fn new(status: Status, message: impl ToString) -> Self {
        Self {
            status,
            message: Some(message.to_string()),
            outcome: None,
        }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(Status::Failed, message)
    }

    pub fn usage(message: impl ToString) -> Self {
        Self::new(Status::Usage, message)
    }

    pub fn unreached(message: impl ToString) -> Self {
        Self::new(Status::Unreached, message)
    }

    /// A tool call that has no result. The message says whether it ran.
    pub fn of_call(failure: Failure) -> Self {
        Self {
            message: Some(failure.explain()),
            outcome: Some(failure.outcome()),
            ..failure.into()
        }
    }

    /// A person stopped the call. That is not the link's fault, unless the device never said how
    /// the call ended.
    pub fn cancelled(self) -> Self {
        match self.outcome {
            Some(Outcome::Unknown) => self,
            _ => Self {
                status: Status::Failed,
                ..self
            },
        }
    }

    /// For a call: if the device was never reached, says that the call was not run.
    pub fn before_call(self) -> Self {
        match (self.status, self.outcome, &self.message) {
            (Status::Unreached, None, Some(why)) => Self::of_call(Failure::NotSent(why.clone())),
            _ => self,
        }
    }

    pub fn print_json(self) -> Self {
        if let Some(message) = &self.message {
            let status = self.status as u8;
            let error = json!({"status": status, "message": message, "outcome": self.outcome});
            let _ = output::print_json(&json!({"error": error}));
        }
        self
    }

    pub fn report(self) -> ExitCode {
        if let Some(message) = self.message {
            output::remark(&format!("error: {message}"));
        }
        ExitCode::from(self.status as u8)
    }
}

impl From<Failure> for Exit {
    fn from(failure: Failure) -> Self {
        let status = match failure {
            Failure::NotSent(_) | Failure::Unanswered(_) => Status::Unreached,
            Failure::Unfinished(_) | Failure::Lacking(_) => Status::Failed,
            Failure::TooLarge { .. } => Status::Usage,
            Failure::Device { code, .. } => match code {
                code::INVALID_PARAMS | code::RESOURCE_NOT_FOUND => Status::Usage,
                _ => Status::Failed,
            },
        };
        Self::new(status, failure)
    }
}
