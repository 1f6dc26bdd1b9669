//! Links the unwinder into the program.
//!
//! Loading `libgcc_s` instead takes a tenth of a short run's memory, and its constructor asks
//! `CPUID` many times, each of which traps in a virtual machine.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|libc| libc == "gnu") {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
