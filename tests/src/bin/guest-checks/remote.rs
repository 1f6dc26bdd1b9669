//! `pmuscope --remote`. These run on the host, and `$BOARD` is the ssh command that reaches the guest.

use crate::pipeline::instruction_counters;
use crate::program::{Printed, output_of, value};

const REMOTE: &str = r#"--remote "$BOARD" --agent agent"#;
const ROWS: &str = "--format jsonl -o -";

fn machine() -> String {
    output_of("$BOARD uname -m").trim().into()
}

pub(crate) fn the_agent_is_installed_through_busybox() {
    let stat = r#"pmuscope stat --remote "$BOARD" -e page-faults -- true"#;
    let missing = output_of(&format!("! {stat}"));
    assert!(
        missing.contains("the agent is missing") && missing.contains("install-agent"),
        "{missing}"
    );
    output_of(
        r#"pmuscope install-agent --remote "$BOARD" && $BOARD cmp /bin/pmuscope-agent /bin/agent"#,
    );
    assert!(output_of(stat).contains("page-faults"));
    let mangled = output_of(r#"! pmuscope stat --remote "$BOARD -tt" -- true"#);
    assert!(mangled.contains("mangles bytes"), "{mangled}");
}

pub(crate) fn stat_counts_as_mini_does() {
    // The armv7 guest has no PMU, and the RISC-V one counts the kernel's instructions too.
    let (event, tolerance) = match &*machine() {
        "aarch64" => ("instructions:u", 1e-6),
        "riscv64" => ("instructions", 0.005),
        _ => ("page-faults:u", 0.0),
    };
    let flags = format!("-e {event} {ROWS} -- spin 200000000");
    let [own, remote] =
        [format!("$BOARD pmuscope-mini stat {flags}"), format!("pmuscope stat {REMOTE} {flags}")]
            .map(|line| Printed::by_shell(&line).row(event).clone());
    println!("{event}: {} by mini, {} through the agent", own["value"], remote["value"]);
    let allowance = tolerance * value(&own) + 1.0;
    assert!(
        remote["trust"] == "exact" && (value(&remote) - value(&own)).abs() <= allowance,
        "{own} {remote}"
    );
}

pub(crate) fn the_known_loop_is_exact_through_either_agent() {
    for agent in ["agent", "agent-armv7"] {
        let excess = [2, 100_000_000].map(|length| {
            let stat = format!(
                r#"pmuscope stat --remote "$BOARD" --agent {agent} -e instructions:u {ROWS}"#
            );
            value(Printed::by_shell(&format!("{stat} -- spin {length:010}")).row("instructions:u"))
                - f64::from(length)
        });
        assert!(
            (0.0..100_000.0).contains(&excess[0]) && (excess[0] - excess[1]).abs() < 100.0,
            "{agent}: {excess:?}"
        );
    }
}

pub(crate) fn groups_are_multiplexed_and_the_machine_is_the_boards() {
    let printed = Printed::by_shell(&format!(
        "pmuscope stat {REMOTE} -e {} {ROWS} -- spin 1000000000",
        instruction_counters(10)
    ));
    assert_eq!(printed.counts().len(), 10);
    for row in printed.counts() {
        assert!(row["trust"] == "scaled" && (value(row) / 1e9 - 1.0).abs() < 0.01, "{row}");
    }
    let doctor = output_of(&format!("pmuscope doctor --verify {REMOTE}"));
    let release = output_of("$BOARD uname -r");
    assert!(
        [release.trim(), "cortex-a53", "can be believed"].iter().all(|it| doctor.contains(it)),
        "{doctor}"
    );
}

pub(crate) fn a_short_command_takes_at_most_ten_round_trips() {
    for flags in ["", "-a", "-M insn_per_cycle"] {
        let stat = format!(
            r#"pmuscope stat --remote "relay 50 1e9 $BOARD" --agent agent {flags} -o /dev/null true"#
        );
        let said = output_of(&stat);
        println!("stat {flags}: {}", said.trim());
        assert!(said.trim().rsplit(' ').next().unwrap().parse::<u32>().unwrap() <= 10);
    }
}

pub(crate) fn record_names_and_unwinds() {
    assert_has_known_stacks("known");
}

pub(crate) fn a_32_bit_program_is_unwound() {
    assert_has_known_stacks("known-armv7");
}

pub(crate) fn why_has_the_boards_kernel_and_waits() {
    let why = Printed::by_shell(&format!("pmuscope why {REMOTE} {ROWS} -- sleep 1"));
    assert!((1.0..1.1).contains(&why.row("waiting")["seconds"].as_f64().unwrap()), "{why}");
    assert!(
        output_of("pmuscope report why.data --format folded")
            .contains("__arm64_sys_clock_nanosleep")
    );
}

/// The program takes a known number of page faults under each stack.
fn assert_has_known_stacks(program: &str) {
    let record = format!(
        "pmuscope record -q {REMOTE} -e page-faults:u -c 1 --call-graph dwarf -- {program}"
    );
    let folded = output_of(&format!("{record} && pmuscope report --format folded"));
    for (outer, inner) in [
        ("_start;", ";main;outer;inner;touch 30"),
        ("_start;", ";main;realigned;touch 6"),
        (";main;sort;", ";compare;touch 4"),
        (";main;", ";handler;touch 3"),
    ] {
        assert!(
            folded.lines().any(|it| it.contains(outer) && it.ends_with(inner)),
            "{inner}:\n{folded}"
        );
    }
}

/// The command looks once the agent has read the machine's files, and kept a schedule for a while.
pub(crate) fn the_agent_takes_under_512_kib() {
    let look = "sleep 0.5; grep VmHWM /proc/$PPID/status";
    let line =
        output_of(&format!("pmuscope stat {REMOTE} -a -I 50 -o /dev/null -- sh -c '{look}'"));
    let kibibytes: u64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
    println!("{kibibytes} KiB at most");
    assert!(kibibytes < 512);
}
