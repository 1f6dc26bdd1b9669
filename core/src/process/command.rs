//! What a child is to run.

use core::ffi::CStr;

use crate::Descriptor;

/// A program with its arguments and environment, for [`Processes::hold`](crate::Processes::hold).
///
/// The program is found as `execvp` finds it. A name with no `/` is looked for along the `PATH`
/// of the given environment, or else in `/bin` and `/usr/bin`, and an executable file in no format
/// that the kernel knows is run by `/bin/sh`.
#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    arguments: &'a [&'a CStr],
    environment: &'a [&'a CStr],
    descriptor_limit: Option<u64>,
    streams: [Option<Descriptor>; 3],
    has_own_group: bool,
}

impl<'a> Command<'a> {
    /// The first argument names the program. Each entry of the environment is `NAME=value`.
    pub const fn new(arguments: &'a [&'a CStr], environment: &'a [&'a CStr]) -> Self {
        Self {
            arguments,
            environment,
            descriptor_limit: None,
            streams: [None; 3],
            has_own_group: false,
        }
    }

    /// Sets the command's soft limit on descriptors. It gets the hard limit if that is lower.
    ///
    /// Pass the limit from before it was raised for the counters, and the program runs as it would
    /// have without us.
    #[must_use]
    pub const fn with_descriptor_limit(self, limit: u64) -> Self {
        Self { descriptor_limit: Some(limit), ..self }
    }

    /// Sets whether the command's standard output goes to standard error, as ours may carry data.
    #[must_use]
    pub const fn with_output_to_standard_error(self, is_sent: bool) -> Self {
        self.with_streams([None, if is_sent { Some(Descriptor::new(2)) } else { None }, None])
    }

    /// Sets which of our descriptors become its standard input, output and error. `None` leaves
    /// one as ours is.
    #[must_use]
    pub const fn with_streams(self, streams: [Option<Descriptor>; 3]) -> Self {
        Self { streams, ..self }
    }

    /// Gives it a process group of its own, all of which gets the signals that are sent to it.
    #[must_use]
    pub const fn with_own_group(self) -> Self {
        Self { has_own_group: true, ..self }
    }

    /// The program's name, and its arguments.
    pub const fn arguments(&self) -> &'a [&'a CStr] {
        self.arguments
    }

    /// The entries of its environment.
    pub const fn environment(&self) -> &'a [&'a CStr] {
        self.environment
    }

    /// The command's soft limit on descriptors. `None` if it is to have ours.
    pub const fn descriptor_limit(&self) -> Option<u64> {
        self.descriptor_limit
    }

    /// The replacements for its standard input, output and error.
    pub const fn streams(&self) -> [Option<Descriptor>; 3] {
        self.streams
    }

    /// Whether it leads a new process group.
    pub const fn has_own_group(&self) -> bool {
        self.has_own_group
    }
}
