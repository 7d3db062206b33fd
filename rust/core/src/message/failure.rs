//! JSON-RPC errors.

use crate::code;
use crate::device::Device;
use crate::json::write::{Flow, Writer};
use crate::meta::SUPPORTED_VERSIONS;
use crate::reply::{Block, Records};

/// An error. The reply's text, if it has any, follows the message.
pub struct Failure {
    pub code: i32,
    pub message: &'static str,
}

/// A reference to a constant [`Failure`].
macro_rules! failure {
    ($code:ident, $message:literal) => {
        &$crate::message::Failure {
            code: $crate::code::$code,
            message: $message,
        }
    };
}
pub(crate) use failure;

pub const TOO_LONG: &Failure = failure!(TOOL_FAILED, "It ran, but its result is too large to send");
pub const UNKNOWN_RESOURCE: &Failure = failure!(RESOURCE_NOT_FOUND, "Unknown resource: ");
pub const CANCELLED: &Failure = failure!(CANCELLED, "Cancelled");

impl Failure {
    /// Writes the rest of the response.
    #[inline(never)]
    pub(super) fn write<D: Device>(
        &self,
        out: &mut Writer,
        mut records: Records,
        stateless: bool,
    ) -> Flow {
        if self.code == code::TOOL_FAILED {
            // The records may be the very result that was too large.
            records = Records::default();
        }
        let mut detail = records.find::<D>(Block::TEXT).unwrap_or_default();
        if cfg!(feature = "templates") && self.code == code::RESOURCE_NOT_FOUND {
            detail = records.find::<D>(Block::ADDRESS).unwrap_or(detail);
        }
        let stateless = cfg!(feature = "stateless") && stateless;
        let (code, data) = match self.code {
            code if !stateless => (code, ""),
            // The 2026 revision forbids -32002, and has its own way to say that a URI is unknown.
            code::TOOL_FAILED => (code::INTERNAL_ERROR, ""),
            code::RESOURCE_NOT_FOUND => (code::INVALID_PARAMS, r#","data":{"uri":"$"}"#),
            code::UNSUPPORTED_VERSION => (self.code, r#","data":{"requested":"$","supported":%}"#),
            code::MISSING_CAPABILITY => (self.code, r#","data":{"requiredCapabilities":{"$":{}}}"#),
            code => (code, ""),
        };
        out.lit(r#","error":{"code":"#)?;
        out.signed(code)?;
        out.format(r#","message":"$$""#, &[self.message.as_bytes(), detail])?;
        if stateless {
            let subject = records.find::<D>(Block::KEY).unwrap_or(detail);
            out.format(data, &[subject, SUPPORTED_VERSIONS.as_bytes()])?;
        }
        out.lit("}}")
    }
}
