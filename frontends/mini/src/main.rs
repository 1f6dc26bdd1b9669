//! The `pmuscope-mini` program.
//!
//! `cargo xtask dist` builds it with `--cfg bare`, and it then starts with no runtime at all.
//! Without that it is an ordinary program, which is how the tests run it.

#![cfg_attr(bare, no_std, no_main)]

#[cfg(bare)]
pmuscope_sys::entry_point!(crate::main);

#[cfg(bare)]
#[expect(unsafe_code, reason = "the storage is too large for a stack")]
fn main(
    arguments: &mut dyn Iterator<Item = &'static core::ffi::CStr>,
    environment: &mut dyn Iterator<Item = &'static core::ffi::CStr>,
) -> u8 {
    static mut STORAGE: pmuscope_mini::Storage = pmuscope_mini::Storage::new();
    // SAFETY: a process enters once, and nothing else can name it.
    let storage = unsafe { (&raw mut STORAGE).as_mut_unchecked() };
    pmuscope_mini::run_in(storage, arguments, environment)
}

#[cfg(not(bare))]
fn main() -> std::process::ExitCode {
    use std::env;
    use std::ffi::{CString, OsString};
    use std::os::unix::ffi::OsStringExt;

    let c_string = |word: OsString| CString::new(word.into_vec()).unwrap_or_default();
    let arguments: Vec<_> = env::args_os().map(c_string).collect();
    let environment: Vec<_> =
        env::vars_os().map(|(name, value)| c_string([name, value].join("=".as_ref()))).collect();
    let [mut arguments, mut environment] =
        [&arguments, &environment].map(|words| words.iter().map(CString::as_c_str));
    pmuscope_mini::run(&mut arguments, &mut environment).into()
}
