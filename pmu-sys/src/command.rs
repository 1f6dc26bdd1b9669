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
    pub(crate) prints_to_standard_error: bool,
}

impl<'a> Command<'a> {
    /// The first argument names the program. Each entry of the environment is `NAME=value`.
    pub const fn new(arguments: &'a [&'a CStr], environment: &'a [&'a CStr]) -> Self {
        Self { arguments, environment, descriptor_limit: None, prints_to_standard_error: false }
    }

    /// The same with this soft limit on descriptors, or the hard limit if that is lower.
    ///
    /// Pass what [`descriptor_limit`](crate::descriptor_limit) gave before the limit was raised,
    /// and the program runs as it would have without us.
    #[must_use]
    pub const fn with_descriptor_limit(self, limit: u64) -> Self {
        Self { descriptor_limit: Some(limit), ..self }
    }

    /// The same with its standard output sent to standard error or not, as ours may carry data.
    #[must_use]
    pub const fn with_output_to_standard_error(self, is_sent: bool) -> Self {
        Self { prints_to_standard_error: is_sent, ..self }
    }
}
