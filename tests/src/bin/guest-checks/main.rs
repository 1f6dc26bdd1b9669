//! The checks that `cargo xtask board` runs, as root, on the Cortex-A53 of a QEMU guest.
//!
//! With no argument it lists the checks, and with a name it runs that one. A check is a function
//! that panics if it fails. Each has a process to itself, and finds the guest's other programs on
//! the `PATH`.

mod conformance;
mod known_loop;
mod probe;
mod user;

use std::env;

/// Pairs each function with its path, which is the check's name.
macro_rules! checks {
    ($($check:path),* $(,)?) => { &[$((stringify!($check), $check)),*] };
}

const CHECKS: &[(&str, fn())] = checks![
    conformance::events,
    conformance::subjects,
    conformance::membership,
    conformance::group_sizes,
    conformance::disabled_leader,
    conformance::multiplexing,
    conformance::uneven_groups,
    conformance::pinning,
    conformance::cpu_before_thread,
    conformance::root_cgroup,
    conformance::stopping_and_sleeping,
    conformance::closing,
    conformance::paranoid_0,
    conformance::paranoid_1,
    conformance::paranoid_2,
    conformance::paranoid_3,
    known_loop::is_counted_exactly,
    known_loop::is_estimated_when_multiplexed,
];

fn main() {
    match env::args().nth(1) {
        Some(wanted) => CHECKS.iter().find(|(name, _)| *name == wanted).expect("no such check").1(),
        None => CHECKS.iter().for_each(|(name, _)| println!("{name}")),
    }
}
