//! Replacing this process with a program, by the rules of `execvp`.

use core::ffi::{CStr, c_char};
use core::{iter, ptr, slice};

use pmuscope_core::Errno;

use crate::Command;
use crate::abi::MAP_ANONYMOUS;
use crate::files::path_of;
use crate::syscall::{map, syscall};

const SHELL: &CStr = c"/bin/sh";
const DEFAULT_PATH: &[u8] = b"/bin:/usr/bin";

const PROT_READ_WRITE: usize = 0b11;
const MAP_PRIVATE: usize = 2;

/// What a directory on a lost network mount gives.
const ETIMEDOUT: Errno = Errno::new(110);
const ESTALE: Errno = Errno::new(116);

/// A command laid out as `execve` takes it.
///
/// Its memory is never unmapped, since it is made only in a child that will exec or exit.
pub(crate) struct Exec<'a> {
    program: &'a CStr,
    search_path: &'a [u8],
    /// The shell's name, the arguments and a null. The shell is skipped unless it is needed.
    arguments: &'a mut [*const c_char],
    environment: &'a [*const c_char],
}

impl<'a> Exec<'a> {
    pub(crate) fn new(command: &Command<'a>) -> Result<Self, Errno> {
        let (arguments, environment) = (command.arguments(), command.environment());
        Ok(Self {
            program: arguments.first().ok_or(Errno::EINVAL)?,
            search_path: environment
                .iter()
                .find_map(|entry| entry.to_bytes().strip_prefix(b"PATH="))
                .unwrap_or(DEFAULT_PATH),
            arguments: pointer_array(iter::once(&SHELL).chain(arguments))?,
            environment: pointer_array(environment.iter())?,
        })
    }

    /// Returns only if the program could not be started, with the reason.
    pub(crate) fn run(mut self) -> Errno {
        let name = self.program.to_bytes();
        if name.is_empty() || name.contains(&b'/') {
            return self.run_file(self.program);
        }
        let mut failure = Errno::ENOENT;
        for directory in self.search_path.split(|&byte| byte == b':') {
            let directory = if directory.is_empty() { b"." } else { directory };
            let Ok(path) = path_of(&[directory, b"/", name]) else { continue };
            match self.run_file(path.as_c_str()) {
                // A later directory may still have one that we can run.
                Errno::EACCES => failure = Errno::EACCES,
                Errno::ENOENT | Errno::ENOTDIR | Errno::ENODEV | ESTALE | ETIMEDOUT => {}
                error => return error,
            }
        }
        failure
    }

    fn run_file(&mut self, path: &CStr) -> Errno {
        let environment = self.environment.as_ptr();
        let execve = |path: &CStr, arguments: *const *const c_char| {
            // SAFETY: both arrays end in a null, and point to terminated strings that are alive.
            unsafe { syscall!(execve, path.as_ptr(), arguments, environment) }
                .err()
                .unwrap_or(Errno::EINVAL)
        };
        let error = execve(path, self.arguments.as_ptr().wrapping_add(1));
        if error == Errno::ENOEXEC {
            // The shell needs the script's full path in place of its name.
            self.arguments[1] = path.as_ptr();
            execve(SHELL, self.arguments.as_ptr());
        }
        error
    }
}

/// Maps an array of pointers to `strings`, with a null after them.
fn pointer_array<'a>(
    strings: impl Iterator<Item = &'a &'a CStr> + Clone,
) -> Result<&'a mut [*const c_char], Errno> {
    let length = strings.clone().count() + 1;
    let bytes = length * size_of::<*const c_char>();
    let address = map(-1, bytes, PROT_READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS)?;
    // SAFETY: the mapping is aligned, large enough, never unmapped and known to nobody else. It
    // is full of zeros, which are null pointers.
    let array =
        unsafe { slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(address), length) };
    for (slot, string) in array.iter_mut().zip(strings) {
        *slot = string.as_ptr();
    }
    Ok(array)
}
