//! `guest-checks work`: programs that know their own level 1, from the CPU time in each phase.
//!
//! Each starts and ends bound by the back end, and prints a JSON row of the kind `truth`.
//!
//! | Arguments | The program |
//! | --- | --- |
//! | `steady MS` | Stays on its CPU, and changes no rate |
//! | `phases MS` | Is bound by the back end for a quarter of the time, and then by the front end |
//! | `naps MS` | The same, and sleeps for up to a millisecond after each one of work |
//! | `functions N` | Calls two functions in turn N times, of which the second is bound by the front end |
//! | `children MS SEED` | Forks one child after another, each bound by the front end for 3 ms and then by the back end for 4 to 11 |

#![expect(unsafe_code, reason = "std has no `fork`, `getrusage` or loop that calls nothing")]

use std::arch::asm;
use std::io::{Read, Write};
use std::time::{Duration, Instant};
use std::{io, mem, process, thread};

use rustix::process::{WaitOptions, wait};
use serde_json::{Map, Value};

use super::fakepmu::{self, LEVEL_1, Phase, burn};

pub(crate) fn main(arguments: &[String]) {
    let number = |index: usize| arguments[index].parse().expect("a number");
    let front_end = match arguments[0].as_str() {
        "steady" => {
            burn(number(1));
            0.0
        }
        "phases" => two_phases(number(1), burn),
        "naps" => two_phases(number(1), burn_and_nap),
        "functions" => functions(number(1)),
        "children" => children(number(1), number(2)),
        other => panic!("no workload is called {other}"),
    };
    let total = cpu_seconds(libc::RUSAGE_SELF) + cpu_seconds(libc::RUSAGE_CHILDREN);
    println!("{}", truth(front_end / total));
}

/// Level 1 in percent, of a program that spends this share of its CPU time bound by the front end.
pub(super) fn truth(share: f64) -> Value {
    let [front, back] = [Phase::FRONT_END, Phase::BACK_END].map(Phase::shares);
    let mut row = Map::from_iter(["kind", "name"].map(|key| (key.into(), "truth".into())));
    for (index, node) in LEVEL_1.into_iter().enumerate() {
        let percent = 100.0 * (share * front[index] + (1.0 - share) * back[index]);
        row.insert(node.into(), percent.into());
    }
    row.into()
}

/// Naps of one length would keep step with the kernel's rotation of the groups.
pub(super) fn burn_and_nap(milliseconds: u64) {
    let mut random = fastrand::Rng::with_seed(milliseconds);
    for _ in 0..milliseconds {
        burn(1);
        thread::sleep(Duration::from_micros(random.u64(100..1000)));
    }
}

/// Returns the CPU time of the second phase, in seconds.
pub(super) fn two_phases(milliseconds: u64, work: fn(u64)) -> f64 {
    work(milliseconds / 4);
    FrontEnd::new().time(|| work(milliseconds / 4 * 3))
}

/// Returns the CPU time of the second function, in seconds.
fn functions(turns: u64) -> f64 {
    let front_end = FrontEnd::new();
    let turn = |_| {
        wait_for_data();
        front_end.time(wait_for_code)
    };
    (0..turns).map(turn).sum()
}

/// Runs in the function that it is written in, unlike [`burn`], which runs in the kernel.
macro_rules! spin {
    ($rounds:literal) => {
        let mut left = $rounds;
        while left > 0 {
            // SAFETY: it does nothing.
            unsafe { asm!("nop") };
            left -= 1;
        }
    };
}

#[inline(never)]
fn wait_for_data() {
    spin!(24_000_000);
}

#[inline(never)]
fn wait_for_code() {
    spin!(16_000_000);
}

/// Returns the CPU time of the children's first phases, in seconds.
fn children(milliseconds: u64, seed: u64) -> f64 {
    let (mut random, front_end) = (fastrand::Rng::with_seed(seed), FrontEnd::new());
    let (mut from_child, mut to_parent) = io::pipe().unwrap();
    let (start, mut seconds) = (Instant::now(), 0.0);
    while start.elapsed() < Duration::from_millis(milliseconds) {
        let second_phase = random.u64(4..=11);
        // SAFETY: the process has one thread.
        let child = unsafe { libc::fork() };
        assert!(child >= 0, "{}", io::Error::last_os_error());
        if child == 0 {
            to_parent.write_all(&front_end.time(|| burn(3)).to_ne_bytes()).unwrap();
            burn(second_phase);
            process::exit(0);
        }
        let (_, status) = wait(WaitOptions::empty()).unwrap().unwrap();
        assert_eq!(status.exit_status(), Some(0));
        let mut bytes = [0; 8];
        from_child.read_exact(&mut bytes).unwrap();
        seconds += f64::from_ne_bytes(bytes);
    }
    seconds
}

/// The settings that enter and leave the front-end phase, made once so that a change is quick.
struct FrontEnd {
    enter: String,
    leave: String,
}

impl FrontEnd {
    fn new() -> Self {
        Self { enter: Phase::FRONT_END.settings(), leave: Phase::BACK_END.settings() }
    }

    /// Does `work` in that phase, and returns its CPU time in seconds.
    fn time(&self, work: impl FnOnce()) -> f64 {
        fakepmu::write(&self.enter);
        let start = cpu_seconds(libc::RUSAGE_SELF);
        work();
        fakepmu::write(&self.leave);
        cpu_seconds(libc::RUSAGE_SELF) - start
    }
}

pub(super) fn cpu_seconds(who: libc::c_int) -> f64 {
    // SAFETY: the structure holds only integers, and the call writes only to it.
    let usage = unsafe {
        let mut usage = mem::zeroed();
        assert_eq!(libc::getrusage(who, &raw mut usage), 0);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}
