//! The instructions that read a counter and the clock.
//!
//! Each traps unless the kernel has allowed it, so ask only for what a counter's page offers. None
//! is marked `nomem`, which keeps the compiler from moving the measured code's accesses across it.

pub(super) use own::{clock, counter};

pub(super) const IS_SUPPORTED: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

#[cfg(target_arch = "x86_64")]
mod own {
    use core::arch::asm;

    /// Selects Intel's `PERF_METRICS`, which holds fractions that only the kernel turns into counts.
    const METRICS: u32 = 1 << 29;

    #[inline]
    pub(crate) fn counter(number: u32) -> Option<u64> {
        (number & METRICS == 0).then(|| {
            let (low, high): (u32, u32);
            // SAFETY: it writes only its outputs. The fence waits for the instructions before it.
            unsafe {
                asm!("lfence", "rdpmc", in("ecx") number, out("eax") low, out("edx") high, options(nostack));
            }
            u64::from(high) << 32 | u64::from(low)
        })
    }

    #[inline]
    pub(crate) fn clock() -> u64 {
        // SAFETY: every x86-64 CPU has the instruction.
        unsafe { core::arch::x86_64::_rdtsc() }
    }
}

#[cfg(target_arch = "aarch64")]
mod own {
    /// A system register's name is part of the instruction.
    macro_rules! read {
        ($($name:tt)*) => {{
            let value: u64;
            // SAFETY: it writes only its output. The barrier waits for the instructions before it.
            unsafe {
                core::arch::asm!("isb", concat!("mrs {}, ", $($name)*), out(reg) value, options(nostack));
            }
            value
        }};
    }

    #[inline]
    pub(crate) fn counter(number: u32) -> Option<u64> {
        macro_rules! one_of {
            ($($general:literal)*) => {
                match number {
                    $($general => Some(read!("pmevcntr", $general, "_el0")),)*
                    31 => Some(read!("pmccntr_el0")),
                    _ => None,
                }
            };
        }
        one_of!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30)
    }

    #[inline]
    pub(crate) fn clock() -> u64 {
        read!("cntvct_el0")
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod own {
    pub(crate) fn counter(_: u32) -> Option<u64> {
        None
    }

    pub(crate) fn clock() -> u64 {
        0
    }
}
