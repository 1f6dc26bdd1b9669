//! A loop whose length is known, which a compiler's is not.

use core::arch::asm;
use core::num::NonZeroUsize;

/// Runs a loop that retires exactly two instructions in each lap, of which one is a branch.
#[inline(never)]
pub fn known_loop(laps: NonZeroUsize) {
    macro_rules! count_down {
        ($subtract:literal, $branch:literal) => {
            asm!("2:", $subtract, $branch, laps = inout(reg) laps.get() => _, options(nomem, nostack));
        };
    }
    // SAFETY: it changes only its own register and the flags.
    unsafe {
        cfg_select! {
            any(target_arch = "x86_64", target_arch = "x86") => { count_down!("sub {laps}, 1", "jnz 2b"); }
            target_arch = "aarch64" => { count_down!("subs {laps}, {laps}, 1", "b.ne 2b"); }
            target_arch = "arm" => { count_down!("subs {laps}, {laps}, #1", "bne 2b"); }
            _ => { count_down!("addi {laps}, {laps}, -1", "bnez {laps}, 2b"); }
        }
    }
}
