//! How a handler answers. Each answer replaces the one before it.

use core::ffi::{c_char, c_void};
use core::num::NonZeroUsize;

use agentgatt_core::device::{Device, Hook};
use agentgatt_core::reply::Loan;

use crate::server::errno;
use crate::{
    agentgatt_config, agentgatt_def, agentgatt_link, agentgatt_request, agentgatt_schema, pointer,
};

/// What a handler returns: 0, `AGENTGATT_TOOL_PENDING`, or a negative `errno` value. From a
/// resource or a template, `-ENOENT` tells the client that there is no such resource.
pub type agentgatt_status = i32;

/// From the handler of an `.async` definition: `agentgatt_respond` will answer.
pub const AGENTGATT_TOOL_PENDING: agentgatt_status = 1;

/// One call. It lives until its handler returns.
pub struct agentgatt_call {
    _opaque: (),
}

/// Called with the `context` that was given beside it.
pub type agentgatt_hook = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// cbindgen:ignore
pub(crate) type Call<'a> = agentgatt_core::call::Call<'a, agentgatt_config>;

pub(crate) unsafe fn open<'a>(call: *mut agentgatt_call) -> &'a mut Call<'a> {
    // SAFETY: the library made this pointer from a `Call`, for the handler's duration.
    unsafe { &mut *call.cast() }
}

pub(crate) unsafe fn view<'a>(call: *const agentgatt_call) -> &'a Call<'a> {
    // SAFETY: as above.
    unsafe { &*call.cast() }
}

/// Like `pointer::string`, in one shared copy.
pub(crate) unsafe fn string<'a>(text: *const c_char) -> &'a [u8] {
    agentgatt_config::string(text.expose_provenance())
}

fn hook(function: agentgatt_hook, context: *mut c_void) -> Option<Hook> {
    let function = NonZeroUsize::new((function? as *const ()).expose_provenance())?;
    Some(Hook {
        function,
        context: context.expose_provenance(),
    })
}

pub(crate) fn loan(
    data: *const c_void,
    len: usize,
    release: agentgatt_hook,
    context: *mut c_void,
) -> Loan {
    Loan {
        address: data.expose_provenance(),
        len,
        release: hook(release, context),
    }
}

#[inline(never)]
pub(crate) unsafe fn answer(call: *mut agentgatt_call, text: *const c_char, is_error: bool) -> i32 {
    errno(unsafe { open(call).text(pointer::string(text), is_error) })
}

/// Answers with a copy of `text`. Returns 0, or `-EMSGSIZE` if it does not fit: answer again, or
/// the client gets an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_text(
    call: *mut agentgatt_call,
    text: *const c_char,
) -> agentgatt_status {
    unsafe { answer(call, text, false) }
}

/// Like `agentgatt_text`, for a failure: `text` says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_fail(
    call: *mut agentgatt_call,
    text: *const c_char,
) -> agentgatt_status {
    unsafe { answer(call, text, true) }
}

/// Answers with text that is not copied. It must stay unchanged until `release`, which may be
/// NULL, and otherwise runs exactly once, even if this fails. Returns 0 or `-EMSGSIZE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_lend(
    call: *mut agentgatt_call,
    text: *const c_char,
    size: usize,
    release: agentgatt_hook,
    context: *mut c_void,
) -> agentgatt_status {
    errno(unsafe { open(call) }.lend(loan(text.cast(), size, release, context)))
}

/// What the `agentgatt_result` macro calls. Returns 0, `-EMSGSIZE`, or `-EINVAL` if a member is
/// outside its declaration, in which case the answer is a failure that names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_write_result(
    call: *mut agentgatt_call,
    schema: *const agentgatt_schema,
    value: *const c_void,
    size: usize,
) -> agentgatt_status {
    errno(unsafe { open(call).structure(&*schema, pointer::slice(value.cast(), size)) })
}

/// Has `then` run on the polling thread once this answer has left, or its link is gone. The link
/// serves nothing else meanwhile. Call it where the answer is given. Returns 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_after_reply(
    call: *mut agentgatt_call,
    then: agentgatt_hook,
    context: *mut c_void,
) -> agentgatt_status {
    if let Some(then) = hook(then, context) {
        unsafe { open(call) }.after_reply(then);
    }
    0
}

/// The handle by which to answer later, or 0 if the definition is neither `.async` nor `.blocking`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_call_request(call: *const agentgatt_call) -> agentgatt_request {
    unsafe { view(call) }.request.0
}

/// The link that the call came on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_call_link(call: *const agentgatt_call) -> agentgatt_link {
    unsafe { view(call) }.link.0
}

/// What was called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_call_def(call: *const agentgatt_call) -> *const agentgatt_def {
    unsafe { view(call) }.def
}

/// In a `.complete` hook: offers a copy of `value` if it begins with what was typed. Returns 0, or
/// `-EMSGSIZE` once there is no room for more, in which case the client is told that there are.
#[cfg(feature = "completion")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_suggest(call: *mut agentgatt_call, value: *const c_char) -> i32 {
    errno(unsafe { open(call).suggest(string(value)) })
}
