//! The error codes of JSON-RPC and of AgentGATT.

/// The frame is longer than the device's `maxMessageSize`.
pub const FRAME_TOO_LARGE: i32 = -32000;
/// The payload is not UTF-8 JSON.
pub const INVALID_JSON: i32 = -32001;
/// A pending call ran out of time, or a result cannot be sent.
pub const TOOL_FAILED: i32 = -32002;
/// No resource has that URI.
pub const RESOURCE_NOT_FOUND: i32 = -32003;
/// Every pending slot is taken. The handler has not run.
pub const PENDING_FULL: i32 = -32004;
/// The call was cancelled, and the tool has stopped or never started.
pub const CANCELLED: i32 = -32800;
/// The byte stream is out of step, so the link is about to be dropped.
pub const PARSE_ERROR: i32 = -32700;
/// Valid JSON that is no request.
pub const INVALID_REQUEST: i32 = -32600;
/// The device does not have that method.
pub const METHOD_NOT_FOUND: i32 = -32601;
/// The parameters are wrong, or name an unknown tool or prompt.
pub const INVALID_PARAMS: i32 = -32602;
/// The handler of a resource or a prompt failed.
pub const INTERNAL_ERROR: i32 = -32603;
/// The 2026 revision: the call needs a capability that the client did not declare.
pub const MISSING_CAPABILITY: i32 = -32021;
/// The 2026 revision: the request names a revision that the device does not speak.
pub const UNSUPPORTED_VERSION: i32 = -32022;
