//! `pmuscope-mini`, as `cargo xtask dist` builds it.

use std::process::Command;

use serde_json::Value;

use crate::program::{Printed, assert_counts_exactly};

pub(crate) fn known_loop_is_exact() {
    assert_counts_exactly("pmuscope-mini");
}

pub(crate) fn known_loop_is_exact_from_armv7() {
    assert_counts_exactly("pmuscope-mini-armv7");
}

/// They are compiled for size with settings that few other programs use.
pub(crate) fn lists_what_the_full_program_does() {
    let listed = |program| {
        let mut rows = Printed::by_program(program, "list --format jsonl").entries();
        // Only the full program carries descriptions.
        let described = rows.iter_mut().filter_map(|row| row.get_mut("description"));
        let described = described.map(Value::take).filter(Value::is_string).count();
        assert_eq!(described > 100, program == "pmuscope", "{program} describes {described}");
        let mut lines: Vec<_> = rows.iter().map(Value::to_string).collect();
        lines.sort_unstable();
        lines
    };
    let full = listed("pmuscope");
    assert!(full.len() > 100, "{full:?}");
    for program in ["pmuscope-mini", "pmuscope-mini-armv7"] {
        let mini = listed(program);
        let odd = mini.iter().zip(&full).find(|(mini, full)| mini != full);
        assert_eq!((odd, mini.len()), (None, full.len()), "{program}");
    }
}

pub(crate) fn both_builds_say_the_same() {
    for (words, part) in [
        ("list", "inst_retired"),
        ("stat -e cycles:uz true", "unknown modifier"),
        ("stat -e armv8_pmuv3/event=0x123456/ true", "at most 65535 (0xffff)"),
        ("stat -M nothing true", "unknown metric"),
        ("stat -C 4000 true", "CPU 4000 does not exist"),
    ] {
        let [wide, narrow] = ["pmuscope-mini", "pmuscope-mini-armv7"].map(|program| {
            let output = Command::new(program).args(words.split(' ')).output().unwrap();
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
        });
        assert!(wide.contains(part), "{words}: {wide}");
        assert_eq!(wide, narrow);
    }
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
