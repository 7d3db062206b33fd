//! Asking the client, from a definition that has a `.resume` hook.

use core::ffi::{c_char, c_void};

use agentgatt_core::Error;
use agentgatt_core::ask::Question;
use agentgatt_core::handle::Request;

use crate::call::{open, string};
use crate::server::{EINVAL, errno, hub, with_hub};
use crate::{AGENTGATT_TOOL_PENDING, agentgatt_call, agentgatt_request, agentgatt_status};

/// Shows `text` to the user, with a form whose schema is `json`. NULL asks only for a yes or no.
pub const AGENTGATT_ELICIT: u32 = 0;
/// Gives `text` to the client's model. `json` is NULL, or the other parameters with `maxTokens`.
pub const AGENTGATT_SAMPLE: u32 = 1;
/// Asks for the client's roots.
pub const AGENTGATT_ROOTS: u32 = 2;

/// Asks the client a question, in place of an answer; call it again to ask several. `key` names it
/// for `agentgatt_answer`. `text` is copied, and `json` must be a constant.
///
/// Returns `AGENTGATT_TOOL_PENDING`; `-ENOTSUP` if the client cannot answer that, which is then the
/// call's failure unless it has other questions or gets another answer; `-EMSGSIZE`; or `-EINVAL`,
/// as for a key that is used twice, or a fifth question at once that is not a form.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_ask(
    call: *mut agentgatt_call,
    question: u32,
    key: *const c_char,
    text: *const c_char,
    json: *const c_char,
) -> agentgatt_status {
    let Some(&question) =
        [Question::Elicit, Question::Sample, Question::Roots].get(question as usize)
    else {
        return -EINVAL;
    };
    match unsafe { open(call).ask(question, string(key), string(text), string(json)) } {
        Ok(()) => AGENTGATT_TOOL_PENDING,
        error => errno(error),
    }
}

/// In a `.resume` hook: turns the `agentgatt_arg_` functions to the answer to one question, such as
/// `"content/name"` of a form.
///
/// Returns 0; `-ENOENT` if it has not been answered, so ask again; or `-EACCES` if the client or
/// its user refused, which is then the call's failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_answer(
    call: *mut agentgatt_call,
    key: *const c_char,
) -> agentgatt_status {
    errno(unsafe { open(call).answer(string(key)) })
}

/// Keeps a pointer or a small integer with a pending call, for its hooks. Returns 0 or `-ESTALE`.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_set_context(request: agentgatt_request, context: *mut c_void) -> i32 {
    let context = Some(context.expose_provenance());
    with_hub(|hub| {
        hub.context(Request(request), context)
            .map(drop)
            .ok_or(Error::Stale)
    })
}

/// What `agentgatt_set_context` kept, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_context(request: agentgatt_request) -> *mut c_void {
    let context = hub().and_then(|hub| hub.context(Request(request), None));
    core::ptr::with_exposed_provenance_mut(context.unwrap_or(0))
}
