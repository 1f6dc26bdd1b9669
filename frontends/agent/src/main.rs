//! The `pmuscope-agent` program.
//!
//! `cargo xtask dist` builds it with `--cfg bare`, and it then starts with no runtime at all.
//! Without that it is an ordinary program, which is how the tests run it.

#![cfg_attr(bare, no_std, no_main)]

use pmuscope_agent::{Storage, run};

#[cfg(bare)]
pmuscope_sys::entry_point!(crate::main);

#[cfg(bare)]
fn main(
    arguments: &mut dyn Iterator<Item = &'static core::ffi::CStr>,
    environment: &mut dyn Iterator<Item = &'static core::ffi::CStr>,
) -> u8 {
    run(storage(), arguments.nth(1).is_some(), &mut environment.map(core::ffi::CStr::to_bytes))
}

#[cfg(not(bare))]
fn main() -> std::process::ExitCode {
    use std::env;

    let variables = env::vars_os().map(|(name, value)| [name, value].join("=".as_ref()));
    let variables: Vec<_> = variables.collect();
    let environment = &mut variables.iter().map(|it| it.as_encoded_bytes());
    run(storage(), env::args_os().len() > 1, environment).into()
}

#[expect(
    unsafe_code,
    reason = "it is too large for a stack, and static pages take no memory unused"
)]
fn storage() -> &'static mut Storage {
    static mut STORAGE: Storage = Storage::new();
    // SAFETY: only `main` calls this, once, and nothing else can name it.
    unsafe { (&raw mut STORAGE).as_mut_unchecked() }
}
