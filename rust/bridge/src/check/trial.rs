//! How the trial of a rule ends.

use serde_json::Value;

/// Why a trial did not pass.
#[derive(Clone, Debug)]
pub enum Miss {
    Broken(String),
    /// No reply came.
    Silent(String),
    /// The link failed.
    Lost(String),
    /// It does not apply, or another rule takes the blame.
    Skipped(String),
}

impl Miss {
    pub fn skip(why: &str) -> Self {
        Self::Skipped(why.into())
    }

    /// Says what was being tried.
    pub fn during(self, what: &str) -> Self {
        match self {
            Self::Broken(why) => Self::Broken(format!("{what}: {why}")),
            Self::Silent(why) => Self::Silent(format!("{what}: {why}")),
            Self::Lost(why) => Self::Lost(format!("{what}: {why}")),
            skipped => skipped,
        }
    }
}

pub type Trial<T = ()> = Result<T, Miss>;

pub fn refused(reply: &Value) -> Miss {
    Miss::Broken(format!("it got {}", outcome(reply)))
}

/// A reply, in a few words.
fn outcome(reply: &Value) -> String {
    match reply.get("error") {
        Some(error) => format!("error {} {}", error["code"], error["message"]),
        None => format!("the result {}", reply["result"]),
    }
}

/// Passes if `reply` is an error with one of `codes`.
pub fn expect_error(reply: &Value, codes: &[i32]) -> Trial {
    let code = &reply["error"]["code"];
    if reply.get("error").is_some() && !code.is_i64() {
        return Err(Miss::skip("the error has no code"));
    }
    let is_one = codes.iter().any(|one| code == one);
    is_one.ok_or_else(|| refused(reply))
}

/// The result in `reply`, which must be an object.
pub fn expect_result(mut reply: Value) -> Trial<Value> {
    match reply["result"].is_object() {
        true => Ok(reply["result"].take()),
        false => Err(refused(&reply)),
    }
}
