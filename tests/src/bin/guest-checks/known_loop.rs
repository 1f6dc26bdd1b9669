//! A loop whose length in instructions is known.

use pmuscope_core::{Control, Kernel, Subject};
use pmuscope_sys::Linux;
use pmuscope_tests::Reading;
use pmuscope_tests::events::{INSTRUCTIONS, disabled, user_only};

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

pub(crate) fn is_counted_exactly() {
    let overheads = [2, 1000, 10_000_000].map(|length| count(1, length)[0].values[0] - length);
    assert!(overheads[0] < 100, "{overheads:?}");
    assert_eq!(overheads, [overheads[0]; 3]);
}

pub(crate) fn is_estimated_when_multiplexed() {
    const LENGTH: u64 = 400_000_000;
    for reading in count(10, LENGTH) {
        assert!(reading.share() < 0.7, "{reading:?}");
        let estimate = reading.values[0] as f64 / reading.share();
        assert!((estimate / LENGTH as f64 - 1.0).abs() < 0.01, "{reading:?}");
    }
}

/// Counts the loop's instructions with this many separate counters.
#[inline(never)]
fn count(counters: usize, length: u64) -> Vec<Reading> {
    let linux = Linux::new();
    let event = disabled(user_only(INSTRUCTIONS));
    let counters: Vec<_> = (0..counters)
        .map(|_| linux.open(&event, Subject::Thread(0), None, None).unwrap())
        .collect();
    let switch = |control| counters.iter().try_for_each(|&counter| linux.control(counter, control));
    switch(Control::Enable).unwrap();
    spin(length);
    switch(Control::Disable).unwrap();
    counters.iter().map(|&counter| Reading::of(&linux, counter)).collect()
}
