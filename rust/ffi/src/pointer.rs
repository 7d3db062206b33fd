//! C's pointers as slices. NULL is the empty slice.

use core::ffi::c_char;

pub unsafe fn slice<'a, T>(data: *const T, len: usize) -> &'a [T] {
    if data.is_null() {
        return &[];
    }
    // SAFETY: the caller vouches for `len` elements.
    unsafe { core::slice::from_raw_parts(data, len) }
}

pub unsafe fn slice_mut<'a>(data: *mut u8, len: usize) -> &'a mut [u8] {
    if data.is_null() {
        return &mut [];
    }
    // SAFETY: the caller vouches for `len` bytes that nothing else uses.
    unsafe { core::slice::from_raw_parts_mut(data, len) }
}

pub unsafe fn string<'a>(text: *const c_char) -> &'a [u8] {
    if text.is_null() {
        return &[];
    }
    // SAFETY: the caller vouches for the NUL.
    unsafe { core::ffi::CStr::from_ptr(text) }.to_bytes()
}
