//! One call: its arguments are read, its handler runs, and its result is written.

use core::ffi::CStr;

use serde::de::DeserializeOwned;

use crate::shape::{Shape, Text};
use crate::{Field, abi};

/// The most bytes of a result's JSON, which is put together on the stack.
const RESULT_SIZE: usize = 288;

/// The arguments or the result of a tool, as [`object!`](crate::object) declares them.
pub trait Object: Field {
    #[doc(hidden)]
    const SCHEMA: &'static abi::Schema;

    /// Gives `None` once it has refused the call.
    #[doc(hidden)]
    fn read(call: &Call) -> Option<Self>;
}

crate::object! {
    pub struct Nothing {}
}

/// A handler's view of its call.
pub struct Call(*mut abi::Call);

// SAFETY, for each block: the pointer is the library's, and a `Call` ends with its handler.
impl Call {
    /// Whether a `blocking` tool should stop.
    pub fn is_cancelled(&self) -> bool {
        self.request()
            .is_some_and(|request| abi::agentgatt_cancelled(request) != 0)
    }

    /// Reports the progress of a `blocking` tool. `total` is 0 if unknown.
    pub fn progress(&self, done: u32, total: u32) {
        if let Some(request) = self.request() {
            abi::agentgatt_progress(request, done, total);
        }
    }

    fn request(&self) -> Option<u32> {
        Some(unsafe { abi::agentgatt_call_request(self.0) }).filter(|&request| request != 0)
    }

    /// # Safety
    /// `raw` is what the library passed to a definition's `run`.
    #[doc(hidden)]
    pub unsafe fn run<A: Object, R: Object>(
        raw: *mut abi::Call,
        handler: impl FnOnce(&Self, A) -> Result<R, &'static CStr>,
    ) -> i32 {
        let call = Self(raw);
        match A::read(&call).map(|arguments| handler(&call, arguments)) {
            Some(Ok(result)) => call.answer(&result),
            Some(Err(why)) => call.fail(why),
            None => 0,
        }
    }

    fn fail(&self, why: &CStr) -> i32 {
        unsafe { abi::agentgatt_fail(self.0, why.as_ptr()) }
    }

    #[inline(never)]
    fn answer(&self, result: &impl Field) -> i32 {
        let mut json = [0; RESULT_SIZE];
        if !result.is_sound() {
            return self.fail(c"It ran, but its result has a NaN, an infinity or a gap");
        }
        match serde_json_core::to_slice(result, &mut json) {
            Ok(len) => unsafe { abi::agentgatt_json(self.0, json.as_ptr(), len) },
            Err(_) => self.fail(c"It ran, but its result is too large"),
        }
    }

    fn json(&self, path: &CStr) -> Option<&[u8]> {
        let (data, size) = (core::ptr::null(), 0);
        let mut json = abi::Bytes { data, size };
        let found = unsafe { abi::agentgatt_arg_json(self.0, path.as_ptr(), &mut json) } == 0;
        found.then(|| unsafe { core::slice::from_raw_parts(json.data, json.size) })
    }

    /// Refuses the call unless its arguments have only the fields of `Names`, each at most once.
    #[doc(hidden)]
    pub fn check_names<Names: DeserializeOwned>(&self) -> Option<()> {
        let names = serde_json_core::from_slice::<Names>(self.json(c"").unwrap_or(b"{}"));
        if names.is_err() {
            self.fail(c"An argument is unknown or repeated");
        }
        names.ok().map(drop)
    }

    /// Reads one argument, or refuses the call. `scratch` has room for the longest string in it.
    #[doc(hidden)]
    pub fn argument<T: Field>(&self, terminated: &str, scratch: &mut [u8]) -> Option<T> {
        let name = CStr::from_bytes_with_nul(terminated.as_bytes()).ok()?;
        let mut digits = [0; 11];
        let json = match &T::SHAPE {
            Shape::Integer(..) | Shape::Optional(Shape::Integer(..)) => {
                self.integer(name, &mut digits)
            }
            _ => None,
        };
        let json = json.or_else(|| self.json(name)).unwrap_or(b"null");
        let parsed = serde_json_core::from_slice_escaped(json, scratch).ok();
        let value = parsed.map(|(value, _)| value).filter(T::is_sound);
        if value.is_none() {
            self.refuse(terminated.trim_end_matches('\0'), &T::SHAPE);
        }
        value
    }

    /// Models also write 50 as `50.0` and `"50"`, which the library reads and serde does not.
    fn integer<'a>(&self, name: &CStr, digits: &'a mut [u8]) -> Option<&'a [u8]> {
        let mut value = 0;
        if unsafe { abi::agentgatt_arg_int(self.0, name.as_ptr(), &mut value) } != 0 {
            return None;
        }
        let len = serde_json_core::to_slice(&value, digits).ok()?;
        digits.get(..len)
    }

    /// Says as much as the reply has room for.
    #[inline(never)]
    fn refuse(&self, name: &str, shape: &Shape) {
        let fits = |why: &Text<128>| {
            why.len < why.bytes.len()
                && CStr::from_bytes_until_nul(&why.bytes).is_ok_and(|why| self.fail(why) == 0)
        };
        let mut why = Text::EMPTY;
        why.put("Argument '").put(name).put("' must match {");
        if !fits(why.keywords(shape).put("}")) {
            why = Text::EMPTY;
            if !fits(
                why.put("Argument '")
                    .put(name)
                    .put("' must match its schema"),
            ) {
                self.fail(c"An argument does not match its schema");
            }
        }
    }
}
