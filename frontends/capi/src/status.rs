//! The two ends of a call from C: checking its pointers, and reporting how it ended.

use std::cell::RefCell;
use std::ffi::{CStr, CString, OsString, c_char};
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;

use pmuscope_core::ErrorKind;

/// How a call ended. After a failure, `pmuscope_last_error` has the cause in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum PmuscopeStatus {
    /// It worked.
    Ok = 0,
    /// A pointer is NULL, a string is not UTF-8, or a region is another thread's or was not entered.
    BadArgument = -1,
    /// A list, a formula or a file of metrics is malformed.
    Syntax = -2,
    /// The machine has no such event or metric, or a formula's name was given no value.
    UnknownName = -3,
    /// The system refused, or ran out of something.
    System = -4,
    /// A formula has no value, as after a division by zero.
    NoValue = -5,
    /// A bug in the library.
    Internal = -6,
}

pub(crate) struct Failure(PmuscopeStatus, CString);

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's last failure, or "". It is valid until the next one.
#[unsafe(no_mangle)]
pub extern "C" fn pmuscope_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of an exported function, and lets no panic out of it.
pub(crate) fn guarded(body: impl FnOnce() -> Result<(), Failure>) -> PmuscopeStatus {
    let panicked = |_| Err(PmuscopeStatus::Internal.because("pmuscope has a bug, and panicked"));
    let Err(Failure(status, message)) =
        panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked)
    else {
        return PmuscopeStatus::Ok;
    };
    // A thread that is ending may have lost its variables already.
    let _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

pub(crate) fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "")).unwrap_or_default()
}

impl PmuscopeStatus {
    pub(crate) fn because(self, message: impl Display) -> Failure {
        Failure(self, c_string(message))
    }
}

impl From<pmuscope_region::Error> for Failure {
    fn from(error: pmuscope_region::Error) -> Self {
        match error.kind() {
            ErrorKind::Syntax { .. }
            | ErrorKind::Formula(_)
            | ErrorKind::MetricFile { .. }
            | ErrorKind::MetricCycle
            | ErrorKind::Modifier(_)
            | ErrorKind::ValueTooLarge { .. }
            | ErrorKind::MissingParameter
            | ErrorKind::Limit { .. } => PmuscopeStatus::Syntax,
            ErrorKind::UnknownEvent
            | ErrorKind::UnknownMetric
            | ErrorKind::UnknownPmu
            | ErrorKind::UnknownTerm
            | ErrorKind::UnknownTracepoint => PmuscopeStatus::UnknownName,
            _ => PmuscopeStatus::System,
        }
        .because(error)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        PmuscopeStatus::System.because(error)
    }
}

pub(crate) fn null(name: &str) -> Failure {
    PmuscopeStatus::BadArgument.because(format_args!("{name} is NULL"))
}

pub(crate) fn non_null<T>(pointer: *const T, name: &str) -> Result<NonNull<T>, Failure> {
    NonNull::new(pointer.cast_mut()).ok_or_else(|| null(name))
}

/// What a handle stands for.
///
/// # Safety
///
/// `handle` is null, or open for `'a`.
pub(crate) unsafe fn open<'a, T>(handle: *const T, name: &str) -> Result<&'a T, Failure> {
    // SAFETY: the caller has promised it.
    Ok(unsafe { non_null(handle, name)?.as_ref() })
}

/// The bytes at `pointer`, as a file's name or a command's word.
///
/// # Safety
///
/// `pointer` is null, or a terminated string.
pub(crate) unsafe fn word(pointer: *const c_char, name: &str) -> Result<OsString, Failure> {
    // SAFETY: the caller has promised it.
    let bytes = unsafe { CStr::from_ptr(non_null(pointer, name)?.as_ptr()) }.to_bytes();
    Ok(cfg_select! {
        unix => std::os::unix::ffi::OsStringExt::from_vec(bytes.into()),
        _ => String::from_utf8_lossy(bytes).into_owned().into(),
    })
}

/// Frees what a handle stands for, and lets no panic out.
pub(crate) fn release<T>(handle: Option<Box<T>>) {
    guarded(|| {
        drop(handle);
        Ok(())
    });
}

/// The UTF-8 string at `pointer`.
///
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
