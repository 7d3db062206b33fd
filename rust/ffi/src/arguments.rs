//! How a handler gets its arguments: as a checked structure, or by path.

use core::ffi::{c_char, c_void};

use agentgatt_core::Error;
use agentgatt_core::json::path::{self, Miss};
use agentgatt_core::json::string::Text;
use agentgatt_core::schema::{Type, decode};

use crate::call::{open, string, view};
use crate::server::{EINVAL, ENOENT, errno};
use crate::{agentgatt_call, pointer};

/// What a `_DEFINE` macro calls before the handler. Returns 0 once `args` is filled, or `-EINVAL`
/// once the call has been refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_decode(
    call: *mut agentgatt_call,
    args: *mut c_void,
    size: usize,
) -> i32 {
    errno(unsafe { open(call).decode(core::slice::from_raw_parts_mut(args.cast(), size)) })
}

/// Gives `read` the value at `path`.
#[inline(always)]
pub(crate) unsafe fn at(
    call: *const agentgatt_call,
    path: *const c_char,
    read: impl FnOnce(&[u8]) -> Option<i32>,
) -> i32 {
    match unsafe { path::find(view(call).readable(), string(path)) } {
        Ok(value) => read(value).unwrap_or(-EINVAL),
        Err(Miss::Absent) => -ENOENT,
        Err(Miss::Invalid) => -EINVAL,
    }
}

#[inline(never)]
unsafe fn scalar(
    call: *const agentgatt_call,
    path: *const c_char,
    ty: Type,
    bits: *mut u32,
) -> i32 {
    unsafe {
        at(call, path, |value| {
            decode::scalar(ty, value)
                .map(|value| bits.write(value))
                .and(Some(0))
        })
    }
}

/// For an `AGENTGATT_SCHEMA` or an answer: reads the integer at a path such as `"pose/joints/2"`.
/// Returns 0, `-ENOENT` if it is absent or null, or `-EINVAL` if it is repeated or no integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_arg_int(
    call: *const agentgatt_call,
    path: *const c_char,
    value: *mut i32,
) -> i32 {
    unsafe { scalar(call, path, Type::Int, value.cast()) }
}

/// Like `agentgatt_arg_int`, for a number.
#[cfg(feature = "numbers")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_arg_number(
    call: *const agentgatt_call,
    path: *const c_char,
    value: *mut f32,
) -> i32 {
    unsafe { scalar(call, path, Type::Number, value.cast()) }
}

/// Like `agentgatt_arg_int`, for a boolean.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_arg_bool(
    call: *const agentgatt_call,
    path: *const c_char,
    value: *mut bool,
) -> i32 {
    let mut bits = 0;
    let status = unsafe { scalar(call, path, Type::Bool, &mut bits) };
    if status == 0 {
        unsafe { value.write(bits != 0) };
    }
    status
}

/// Like `agentgatt_arg_int`, but returns the number of elements of an array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_arg_count(
    call: *const agentgatt_call,
    path: *const c_char,
) -> i32 {
    unsafe { at(call, path, |value| Some(path::count(value)? as i32)) }
}

/// Like `agentgatt_arg_int`, but copies a string and its NUL, and returns its length. Returns
/// `-EMSGSIZE` if they do not fit, and `-EINVAL` if the string holds a NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_arg_string(
    call: *const agentgatt_call,
    path: *const c_char,
    buffer: *mut c_char,
    size: usize,
) -> i32 {
    let buffer = unsafe { pointer::slice_mut(buffer.cast(), size) };
    let copy = |value: &[u8]| {
        let copied = Text::of(value)
            .ok_or(Error::Invalid)
            .and_then(|text| text.copy_to(buffer));
        Some(copied.map_or_else(|error| errno(Err(error)), |len| len as i32))
    };
    unsafe { at(call, path, copy) }
}
