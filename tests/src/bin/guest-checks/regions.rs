//! Named regions, with the cost of reading taken off.

use std::sync::Barrier;
use std::thread;

use pmuscope_region::{Regions, Request, Trust};

use crate::counting::{LENGTH, assert_within_one_percent};
use crate::direct::with_user_access;
use crate::known_loop::spin;

/// A read by system call is over a thousand instructions, so these would be far off with it left in.
const OUTER: u64 = 100_000;
const INNER: u64 = 10_000;
const INNER_LAPS: u64 = 10;
const ROUNDS: u64 = 200;

/// Each thread's loops are as many times longer as its number, from 1.
///
/// The kernel's side also has its ticks and its switches between the threads. Those are truly counted,
/// so there only the least lap must be right.
fn check_nested_loops(event: &str) {
    let (regions, barrier) = (Regions::open(event, "").unwrap(), Barrier::new(4));
    let work = |number: u64| {
        barrier.wait();
        for _ in 0..ROUNDS {
            let _outer = regions.enter("outer");
            spin(number * OUTER);
            for _ in 0..INNER_LAPS {
                let _inner = regions.enter("inner");
                spin(number * INNER);
            }
        }
    };
    thread::scope(|scope| {
        for number in 1..=4 {
            let named = thread::Builder::new().name(number.to_string());
            named.spawn_scoped(scope, move || work(number)).unwrap();
        }
    });

    let (report, mut worst) = (regions.report(), 0.0_f64);
    assert_eq!(report.by_thread().count(), 8);
    for totals in report.regions().chain(report.by_thread()) {
        let times = totals.thread().map_or(1 + 2 + 3 + 4, |(_, name)| name.parse().unwrap());
        let inner = INNER_LAPS * INNER;
        let lengths = if totals.name() == "outer" { [OUTER + inner, OUTER] } else { [inner; 2] };
        let mut compare = |value: f64, truth: u64| {
            worst = worst.max((value / truth as f64 - 1.0).abs());
        };
        for (row, length) in totals.rows().next().unwrap().into_iter().zip(lengths) {
            assert_eq!(row.trust(), Trust::Exact, "{report:#}");
            if event.ends_with(":u") {
                compare(row.value().unwrap(), times * ROUNDS * length);
            }
        }
        if totals.thread().is_some() {
            let of_lap = if totals.name() == "outer" { OUTER + inner } else { INNER };
            compare(totals.spread(event).unwrap().least, times * of_lap);
        }
    }
    println!("{event} is off by at most {:.3}%", 100.0 * worst);
    assert!(worst < 0.01, "{report:#}");
}

pub(crate) fn nested_loops_on_four_threads_have_their_own_instructions() {
    check_nested_loops("instructions:u");
    check_nested_loops("instructions");
}

pub(crate) fn so_they_do_with_no_system_call() {
    with_user_access(|| check_nested_loops("instructions:u"));
}

pub(crate) fn the_whole_process_has_a_pool_that_was_there_before() {
    let barrier = Barrier::new(4);
    let work = || {
        barrier.wait();
        spin(LENGTH / 4);
        barrier.wait();
    };
    thread::scope(|scope| {
        let _pool = [(); 3].map(|()| scope.spawn(work));
        let mut region = Request::new("instructions:u", "").whole_process().region().unwrap();
        let lap = region.enter();
        scope.spawn(work).join().unwrap();
        drop(lap);
        assert_within_one_percent(region.results().unwrap().rows().map(|row| row.value().unwrap()));
    });
}
