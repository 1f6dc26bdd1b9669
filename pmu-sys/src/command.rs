//! What a child is to run.

use core::ffi::CStr;

/// A program with its arguments and environment, for [`Child::hold`](crate::Child::hold).
///
/// The program is found as `execvp` finds it. A name with no `/` is looked for along the `PATH`
/// of the given environment, or else in `/bin` and `/usr/bin`, and an executable file in no format
/// that the kernel knows is run by `/bin/sh`.
#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    pub(crate) arguments: &'a [&'a CStr],
    pub(crate) environment: &'a [&'a CStr],
    pub(crate) descriptor_limit: Option<u64>,
}

impl<'a> Command<'a> {
    /// The first argument names the program. Each entry of the environment is `NAME=value`.
    pub const fn new(arguments: &'a [&'a CStr], environment: &'a [&'a CStr]) -> Self {
        Self { arguments, environment, descriptor_limit: None }
    }

    /// The same with this soft limit on descriptors, or the hard limit if that is lower.
    ///
    /// Pass what [`descriptor_limit`](crate::descriptor_limit) gave before the limit was raised,
    /// and the program runs as it would have without us.
    #[must_use]
    pub const fn with_descriptor_limit(self, limit: u64) -> Self {
        Self { descriptor_limit: Some(limit), ..self }
    }
}
