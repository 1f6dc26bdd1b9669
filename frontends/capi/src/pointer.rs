//! Between C's pointers and Rust's values.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use crate::PmuscopeStatus;
use crate::status::Failure;

pub(crate) fn null(name: &str) -> Failure {
    PmuscopeStatus::BadArgument.because(format_args!("{name} is NULL"))
}

pub(crate) fn non_null<T>(pointer: *const T, name: &str) -> Result<NonNull<T>, Failure> {
    NonNull::new(pointer.cast_mut()).ok_or_else(|| null(name))
}

/// # Safety
///
/// `pointer` is null, or a terminated string that lasts for `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    // SAFETY: the caller has promised it.
    let string = unsafe { CStr::from_ptr(non_null(pointer, name)?.as_ptr()) };
    string
        .to_str()
        .map_err(|_| PmuscopeStatus::BadArgument.because(format_args!("{name} is not UTF-8")))
}

/// Stores a new handle, or null if there is none.
///
/// # Safety
///
/// `out` is null, or may be written.
pub(crate) unsafe fn hand_over<T>(
    out: *mut *mut T,
    name: &str,
    make: impl FnOnce() -> Result<T, Failure>,
) -> Result<(), Failure> {
    let out = non_null(out, name)?;
    // SAFETY: the caller has promised it.
    let store = |handle| unsafe { out.write(handle) };
    store(std::ptr::null_mut());
    store(Box::into_raw(Box::new(make()?)));
    Ok(())
}
