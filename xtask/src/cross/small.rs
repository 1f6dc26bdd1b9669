//! The compiler's settings for the programs that are shipped.

pub(super) const STD: [&str; 2] =
    ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features=optimize_for_size"];

/// An installed `core` would bring `alloc` along, and leave `memcpy` to a C library.
pub(super) const CORE: [&str; 2] =
    ["-Zbuild-std=core", "-Zbuild-std-features=compiler-builtins-mem,optimize_for_size"];

const FOR_ALL: &[&str] = &[
    // A panic aborts, so nothing unwinds.
    "-Cforce-unwind-tables=no",
    // A panic names no source line, which also keeps the builder's paths out of the program.
    "-Zlocation-detail=none",
    // LLVM shares repeated instructions unasked only on Arm.
    "-Cllvm-args=-enable-machine-outliner=always",
    "-Cllvm-args=-machine-outliner-reruns=1",
    // Functions that differ only in constants become one.
    "-Cllvm-args=-enable-global-merge-func",
    // An inlined buffer would put the caller's variables beyond the reach of short instructions.
    "-Cllvm-args=-inline-max-stacksize=1024",
    "-Clink-arg=-O2",
];

const FOR_MINI: &[&str] = &[
    // A panic has no text either.
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // Reordered instructions repeat less often, and mini spends its time waiting.
    "-Cllvm-args=-enable-misched=false",
    "-Cllvm-args=-enable-post-misched=false",
    "-Clink-arg=--icf=all",
    "-Clink-arg=--no-eh-frame-hdr",
];

pub(super) fn flags() -> String {
    FOR_ALL.join(" ")
}

pub(super) fn mini_flags(triple: &str) -> String {
    let own: &[&str] = match triple.split('-').next() {
        // One instruction for an address within 1 MiB, and shared code to save registers.
        Some("aarch64") => &["-Ccode-model=tiny", "-Cllvm-args=-homogeneous-prolog-epilog"],
        Some("armv7") => &["-Ctarget-feature=+thumb-mode"],
        // The linker may shorten calls.
        Some("riscv64gc") => &["-Ctarget-feature=+relax"],
        _ => &[],
    };
    [FOR_ALL, FOR_MINI, own].concat().join(" ")
}
