//! A loop whose length in instructions is known.

/// Retires this many instructions, to the nearest two. In the guest each takes a nanosecond.
#[cfg(target_arch = "aarch64")]
#[expect(unsafe_code, reason = "a compiler's loop has no known length")]
#[inline(never)]
pub(crate) fn spin(instructions: u64) {
    // SAFETY: it changes only its own register and the flags.
    unsafe {
        std::arch::asm!(
            "2: subs {laps}, {laps}, 1",
            "b.hi 2b",
            laps = inout(reg) instructions / 2 => _,
            options(nomem, nostack),
        );
    }
}

#[cfg(not(target_arch = "aarch64"))]
pub(crate) fn spin(_instructions: u64) {
    panic!("these checks are for the arm64 guest: run `cargo xtask board`");
}
