//! The part of `abi.h` that a tool needs. `tests/layout.rs` holds it to the library's own.

use core::ffi::c_char;
use core::marker::{PhantomData, PhantomPinned};
use core::ptr::null;

/// What a tool may do. The bridge offers `Destroys` only with `--allow`.
#[repr(u8)]
pub enum Effect {
    Reads = 1,
    Acts,
    Destroys,
}

/// One call, while its handler runs.
#[repr(C)]
pub struct Call([u8; 0], PhantomData<(*mut u8, PhantomPinned)>);

#[repr(C)]
pub struct Bytes {
    pub data: *const u8,
    pub size: usize,
}

impl Bytes {
    /// `text` ends in a NUL, which is not counted.
    const fn terminated(text: &'static [u8]) -> Self {
        Self {
            data: text.as_ptr(),
            size: text.len() - 1,
        }
    }
}

#[repr(C)]
pub struct Schema {
    pub fields: *const (),
    pub count: usize,
    pub text: *const u8,
}

impl Schema {
    pub const fn new(terminated: &'static [u8]) -> Self {
        let Bytes { data, size } = Bytes::terminated(terminated);
        Self {
            fields: null(),
            count: size,
            text: data,
        }
    }
}

pub type Cell = [u16; 4];

/// C's `agentgatt_rate`.
#[repr(C)]
pub struct Rate {
    pub calls: u32,
    pub ms: u32,
    pub history: *mut u32,
}

// SAFETY: only the library touches the history.
unsafe impl Sync for Rate {}

/// A tool, as the library's catalogue holds it: C's `agentgatt_def`.
#[repr(C)]
pub struct Definition {
    pub key: Bytes,
    pub description: Bytes,
    pub run: unsafe extern "C" fn(*mut Call) -> i32,
    pub arguments: &'static Schema,
    pub cell: *mut Cell,
    pub name: *const c_char,
    pub mime_type: *const c_char,
    pub kind: u8,
    pub effect: Effect,
    pub idempotent: bool,
    pub r#async: bool,
    pub blocking: bool,
    pub hidden: bool,
    pub timeout_ms: u32,
    pub cancel: *const (),
    pub resume: *const (),
    pub complete: *const (),
    pub result: Option<&'static Schema>,
    pub title: *const c_char,
    pub group: *const c_char,
    pub scope: *const c_char,
    pub rate: Option<&'static Rate>,
    pub preview: *const (),
}

// SAFETY: all but the cell is constant, and only the library touches that.
unsafe impl Sync for Definition {}

impl Definition {
    #[doc(hidden)]
    pub const fn new(
        [key, description]: [&'static str; 2],
        effect: Effect,
        run: unsafe extern "C" fn(*mut Call) -> i32,
        [arguments, result]: [&'static Schema; 2],
        cell: *mut Cell,
    ) -> Self {
        Self {
            key: Bytes::terminated(key.as_bytes()),
            description: Bytes::terminated(description.as_bytes()),
            run,
            arguments,
            cell,
            name: null(),
            mime_type: null(),
            kind: 0,
            effect,
            idempotent: false,
            r#async: false,
            blocking: false,
            hidden: false,
            timeout_ms: 0,
            cancel: null(),
            resume: null(),
            complete: null(),
            result: Some(result),
            title: null(),
            group: null(),
            scope: null(),
            rate: None,
            preview: null(),
        }
    }
}

unsafe extern "C" {
    pub fn agentgatt_arg_json(call: *const Call, path: *const c_char, json: *mut Bytes) -> i32;
    pub fn agentgatt_arg_int(call: *const Call, path: *const c_char, value: *mut i32) -> i32;
    pub fn agentgatt_json(call: *mut Call, json: *const u8, size: usize) -> i32;
    pub fn agentgatt_fail(call: *mut Call, text: *const c_char) -> i32;
    pub fn agentgatt_call_request(call: *const Call) -> u32;
    pub safe fn agentgatt_cancelled(request: u32) -> u32;
    pub safe fn agentgatt_progress(request: u32, done: u32, total: u32) -> i32;
}
