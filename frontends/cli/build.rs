//! Links the program so that a short run takes little memory.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|libc| libc == "gnu") {
        // Loading `libgcc_s` instead takes a tenth of a short run's memory, and its constructor
        // asks `CPUID` many times, each of which traps in a virtual machine.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    // The kernel maps code 64 KiB at a time, so what `stat` runs must not be spread among the rest.
    // A linker of the user's choice, such as mold, may not read the script.
    let is_unset = |name| env::var(name).unwrap_or_default().is_empty();
    let has_usual_linker = is_unset("CARGO_ENCODED_RUSTFLAGS") && is_unset("RUSTC_LINKER");
    if has_usual_linker && env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rustc-link-arg-bins=-T{}/hot-code.ld", env!("CARGO_MANIFEST_DIR"));
    }
}
