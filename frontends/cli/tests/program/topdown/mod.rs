//! `topdown`, on counts from files.

mod files;
mod published;
mod readings;
mod threads;
mod tree;
mod withheld;

use std::fmt::Write;
use std::fs;

use pmuscope_tests::machines;

use crate::run::{EXAMPLE, Folder, Outcome, folder_with};

/// Top-down of the [`server`]'s counts.
const ON_SERVER: &str = "pmuscope topdown --machine machine --import counts.csv";

/// The percentages of the front end, of bad speculation and of retiring. The rest is the back end's.
type Shares = [u64; 3];

const BACK_END: Shares = [10, 5, 25];
const FRONT_END: Shares = [50, 10, 30];

/// A folder with a Skylake-X of two sockets, `example.gz`, and two seconds of level 1 in `counts.csv`.
///
/// The first socket is bound by its back end, and in the next second by its front end as the other is.
fn server() -> Folder {
    let (folder, mut counts) = (folder_with(&machines::intel_server()), String::new());
    for (time, sockets) in [(1, [BACK_END, FRONT_END]), (2, [FRONT_END; 2])] {
        for (at, (event, _)) in thread_counts(BACK_END).iter().enumerate() {
            for cpu in 0..8 {
                let count = thread_counts(sockets[cpu % 4 / 2])[at].1;
                writeln!(counts, "{time}.000000000,CPU{cpu},{count},,{event},1000000000,100.00,,")
                    .unwrap();
            }
        }
    }
    folder.write("counts.csv", counts);
    fs::copy(EXAMPLE, folder.path().join("example.gz")).unwrap();
    folder
}

/// In 1,000 cycles, each thread has half of its core's 4,000 slots.
fn thread_counts([frontend, wasted, retiring]: Shares) -> [(&'static str, u64); 5] {
    [
        ("cpu_clk_unhalted.thread_any", 1000),
        ("idq_uops_not_delivered.core", 20 * frontend),
        ("uops_issued.any", 20 * (wasted + retiring)),
        ("uops_retired.retire_slots", 20 * retiring),
        ("int_misc.recovery_cycles_any", 0),
    ]
}

fn on_server(flags: &str) -> Outcome {
    server().sh(&format!("{ON_SERVER} {flags}"))
}

fn on_example(flags: &str) -> Outcome {
    server().sh(&format!("pmuscope topdown --import example.gz {flags}"))
}
