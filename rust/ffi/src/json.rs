//! Arguments and results as JSON text, for a handler that has a JSON library of its own.

use core::ffi::c_char;

use crate::arguments::at;
use crate::call::open;
use crate::server::errno;
use crate::{agentgatt_bytes, agentgatt_call, agentgatt_status, pointer};

/// Like `agentgatt_arg_int`, but points `json` at the value's text, which lasts until the handler
/// returns. The empty path gives all of the arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_arg_json(
    call: *const agentgatt_call,
    path: *const c_char,
    json: *mut agentgatt_bytes,
) -> i32 {
    unsafe {
        at(call, path, |value| {
            let (data, size) = (value.as_ptr(), value.len());
            json.write(agentgatt_bytes { data, size });
            Some(0)
        })
    }
}

/// Answers with a copy of a JSON object, as the structured result. Returns 0, `-EMSGSIZE`, or
/// `-EINVAL` if it is no JSON object, which changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_json(
    call: *mut agentgatt_call,
    json: *const u8,
    size: usize,
) -> agentgatt_status {
    errno(unsafe { open(call).json(pointer::slice(json, size)) })
}
