//! `pmuscope-mini`, as `cargo xtask dist` builds it.

use std::process::Command;

use crate::program::assert_counts_exactly;

pub(crate) fn known_loop_is_exact() {
    assert_counts_exactly("pmuscope-mini");
}

pub(crate) fn known_loop_is_exact_from_armv7() {
    assert_counts_exactly("pmuscope-mini-armv7");
}

/// The measured command looks once intervals have been printed and saved, so all the code has run.
pub(crate) fn takes_under_a_megabyte() {
    let mut mini = Command::new("pmuscope-mini");
    mini.args(["stat", "-I", "10", "--save", "/dev/null", "sh", "-c"]);
    let output = mini.arg("sleep 0.1; grep VmHWM /proc/$PPID/status").output().unwrap();
    let line = String::from_utf8(output.stdout).unwrap();
    let kibibytes: u64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
    println!("{kibibytes} KiB at most");
    assert!(kibibytes * 1024 < 1_000_000);
}
