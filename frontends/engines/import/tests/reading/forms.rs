//! The layouts of perf's versions and options.

use std::time::Duration;

use crate::{blocks, rows, titled};

#[track_caller]
fn check(cases: &[(&str, &str)], file: impl Fn(&str) -> String) {
    for (line, expected) in cases {
        assert_eq!(rows(&file(line)), [*expected], "{line}");
    }
}

fn alone(line: &str) -> String {
    format!("{line}\n")
}

#[test]
fn text_rows() {
    let cases = [
        (
            "  1,500      cycles:u   #  1.2 GHz   ( +-  0.50% )  (40.00%)",
            "1500 cycles:u 40.00% +-0.50%",
        ),
        ("  2.50 msec task-clock   web/a #  0.9 CPUs utilized", "2.5 msec task-clock @web/a"),
        ("  7      myevent    web", "7 myevent @web"),
        ("  7.25 Frobs myevent", "7.25 Frobs myevent"),
        ("  7 64Bytes imc/reads/", "7 64Bytes imc/reads/"),
        ("  7      unc_ticks [uncore_cha_1]   (9.00%)", "7 unc_ticks [uncore_cha_1] 9.00%"),
        ("  7      cpu/event=0x1,umask=0x2/k", "7 cpu/event=0x1,umask=0x2/k"),
        ("  <not counted> msec task-clock   (0.00%)", "NotCounted msec task-clock 0.00%"),
        ("  <not supported>      cycles", "Unsupported cycles"),
        ("  2.500000      task-clock (msec)   #  0.9 CPUs utilized", "2.5 msec task-clock"),
        ("  1500 cycles   #  1.2 GHz   [50.00%]", "1500 cycles 50.00%"),
        (
            "  1500  cycles  #  1.2 M/sec  ( +-   0.130% )  (scaled from 50.00%)",
            "1500 cycles 50.00% +-0.13%",
        ),
        ("  web server-12   1,500      cycles", "TID12 1500 cycles"),
        ("  7 zip-1-12   1,500      cycles", "TID12 1500 cycles"),
        ("S0-D0-C1    1 500      cpu/event=1,percore/", "S0-C1 1500 cpu/event=1,percore/"),
        ("S0-D0-C1    2    1 500      cycles", "S0-C1 1500 cycles"),
        ("S0-C1 2 500 cycles", "S0-C1 500 cycles"),
    ];
    check(&cases, titled);
}

#[test]
fn separated_rows() {
    let cases = [
        ("1500,cycles", "1500 cycles"),
        ("<not counted>,cycles", "NotCounted cycles"),
        ("1500,cycles,web,0.50%", "1500 cycles @web +-0.50%"),
        ("CPU1;1500;;cycles", "CPU1 1500 cycles"),
        ("2.500000,task-clock (msec)", "2.5 msec task-clock"),
        ("1500,cycles,90,50.00", "1500 cycles 50.00%"),
        ("1500,,cycles,0.50%,90,50.00,,", "1500 cycles 50.00% +-0.50%"),
        ("1500,,cycles,90,50.00,0.50%,,", "1500 cycles 50.00% +-0.50%"),
        ("7,,cpu/event=1,umask=2/u,/a/b,90,100.00,,", "7 cpu/event=1,umask=2/u @/a/b"),
        ("7,,cycles,12,90,100.00,,", "7 cycles @12"),
        ("7.25,Frobs,a.b,90,100.00,,", "7.25 Frobs a.b"),
        (
            "2,50,msec,task-clock,7,10%,90,50,00,0,CPUs utilized",
            "2.5 msec task-clock 50.00% +-7.10%",
        ),
        ("S1,4,2,50,msec,task-clock,90,100,00,,", "S1 2.5 msec task-clock"),
        ("7 ; ;cycles ;90 ;50,00 ; ;", "7 cycles 50.00%"),
        ("S0-D0-C1,7,,cpu/event=1,percore/,90,100.00,,", "S0-C1 7 cpu/event=1,percore/"),
        ("a, b-12,7,,cycles,90,100.00,,", "TID12 7 cycles"),
        ("7,,\"a,\"\"b\"\"\",\"c,d\",90,100.00,,", "7 a,\"b\" @c,d"),
        ("7,,'=a,90,100.00,,", "7 =a"),
        ("<not counted>,,cycles,web,,0,0.00,,", "NotCounted cycles @web 0.00%"),
        ("7,,cycles,,50.00,,", "7 cycles 50.00%"),
        ("18446744073709551615,,cycles,90,100.00,,", "18446744073709552000 cycles"),
    ];
    check(&cases, alone);
}

#[test]
fn any_separator_will_do() {
    let file = "CPU0~2.50~msec~task-clock~90~100.00~0.9~CPUs utilized\n\
                CPU0~7~~sched:sched_switch:k~90~50.00~~\n\
                CPU0~~~~~~0.5~stalled cycles per insn\n\
                CPU0~<not counted>~~cpu/event=1,umask=2/~0~100.00~~\n\
                CPU0~7~~ticks [cha_1]~90~100.00~~\n";
    let expected = [
        "2.5 msec task-clock",
        "7 sched:sched_switch:k 50.00%",
        "NotCounted cpu/event=1,umask=2/",
        "7 ticks [cha_1]",
    ];
    for separator in [",", ";", "\t", "|", " ", ":", "::", ", ", " | ", "<>", "§", "SEP", "#", "@"]
    {
        let located = file.replace('~', separator);
        assert_eq!(rows(&located), expected.map(|row| format!("CPU0 {row}")), "{separator:?}");
        assert_eq!(rows(&file.replace("CPU0~", "").replace('~', separator)), expected);
        let timed = located.replace("CPU0", "     1.000000001");
        assert_eq!(rows(&timed), expected, "{separator:?}");
    }
}

#[test]
fn json_rows() {
    let cases = [
        (r#"{"counter-value":7,"event":"a\"b","notes":["x]","y"],"trust":"low"}"#, "7 a\"b"),
        (
            r#"{"counter-value" : "2,500000", "unit" : "msec", "event" : "a", "cgroup" : "web", "variance" : 8,30, "event-runtime" : 9, "pcnt-running" : 50,00, "metric-value" : -nan, "metric-unit" : ""}"#,
            "2.5 msec a @web 50.00% +-8.30%",
        ),
        (
            r#"{"thread" : "a b-12", "counter-value" : "<not supported>", "event" : "a"}"#,
            "TID12 Unsupported a",
        ),
        (r#"{"core" : "S0-D0-C1""counter-value" : "7.000000", "event" : "a"}"#, "S0-C1 7 a"),
        (
            r#"{"cpu" : "3", "counter-value" : "7.0", "event" : "a", "pcnt-running" : 100.00, "#,
            "CPU3 7 a",
        ),
    ];
    check(&cases, alone);
}

#[test]
fn every_kind_of_place_in_every_form() {
    let places = [
        ("core", "C1", "S0-C1"),
        ("core", "S1-C1", "S1-C1"),
        ("core", "S1-D2-C3", "S1-D2-C3"),
        ("socket", "S1", "S1"),
        ("die", "S1-D2", "S1-D2"),
        ("cluster", "S1-D2-CLS3", "S1-D2-CLS3"),
        ("cache", "S1-D2-L3-ID4", "S1-D2-L3-ID4"),
        ("node", "N1", "N1"),
    ];
    for (key, name, place) in places {
        let forms = [
            titled(&format!("{name}    4    700      cycles")),
            format!("{name},4,700,,cycles,90,100.00,,\n"),
            format!(
                r#"{{"{key}" : "{name}", "counters" : 4, "counter-value" : "700", "event" : "cycles"}}"#
            ),
        ];
        for file in forms {
            let blocks = blocks(&file);
            let count = blocks[0].counts()[0];
            assert_eq!(blocks[0].places()[0].to_string(), place);
            assert_eq!((count.value(), count.with_readings(4)), (Ok(700.0), count), "{file}");
        }
    }
}

#[test]
fn shares_come_from_the_last_continuation_line_but_not_from_a_group() {
    let file = titled(
        "  10      instructions  #  1.0 insn per cycle
                                 #  2.0 other
                                 #  3.0 third  ( +- 1.00% )  (50.00%)
           20      branches
           TopdownL1 (cpu_core)  #  9.0 %  tma_retiring
                                 #  9.0 %  tma_backend_bound  (25.00%)",
    );
    assert_eq!(rows(&file)[..2], ["10 instructions 50.00% +-1.00%", "20 branches"]);
}

#[test]
fn title_and_footer_are_kept_and_advice_is_not_remarked_on() {
    let file = " Performance counter stats for process id '12' (3 runs):

        10      cycles

        # Table of individual measurements:
        1,400 (-0,100) #
        1,600 (+0,100) ##

        # Final result:
        1,500 +- 0,030 seconds time elapsed  ( +-  2,00% )

        0,250000000 seconds user
        0,125000000 seconds sys

Some events weren't counted. Try disabling the NMI watchdog:
\techo 0 > /proc/sys/kernel/nmi_watchdog
\tperf stat ...
\techo 1 > /proc/sys/kernel/nmi_watchdog\n";
    let [block] = &blocks(file)[..] else { panic!("not one block") };
    let expected = (Some("process id '12'"), Some(3), 3);
    assert_eq!((block.subject(), block.runs(), block.line()), expected);
    let times = [block.elapsed(), block.user(), block.system()].map(|time| time.unwrap().value());
    assert_eq!(times, [Ok(1.5e9), Ok(2.5e8), Ok(1.25e8)]);
    assert_eq!(block.elapsed().unwrap().relative_error(), Some(0.02));
    assert_eq!(block.counts()[0].relative_error(), Some(0.0));
}

#[test]
fn a_summary_follows_its_intervals_in_the_same_output() {
    let csv = "  1.000000001,1,,cs,9,100.00,,\n  2.500000000,2,,cs,9,100.00,,\n";
    let header = "#  time  counts unit events\n";
    let text = format!("{header}  1.000000001  1  cs\n{header}  2.500000000  2  cs\n");
    let files = [
        format!("{csv}  summary,3,,cs,9,100.00,,\n"),
        format!("{csv}# a note\n3,,cs,9,100.00,,\n"),
        text + &titled("  3  cs"),
    ];
    for file in files {
        assert_eq!(rows(&file), ["1 cs", "2 cs", "3 cs"]);
        let seen: Vec<_> = blocks(&file).iter().map(|b| (b.time(), b.output())).collect();
        let times = [Some(Duration::new(1, 1)), Some(Duration::from_millis(2500)), None];
        assert_eq!(seen, times.map(|time| (time, 0)));
    }
}

#[test]
fn a_run_without_events_has_its_times() {
    let run = titled("  4.25 seconds time elapsed\n\n  3.0 seconds user\n  1.0 seconds sys");
    let blocks = blocks(&run.repeat(2));
    assert_eq!((blocks.len(), blocks[1].output(), blocks[1].columns().len()), (2, 1, 0));
    assert_eq!(blocks[1].elapsed().unwrap().value(), Ok(4.25e9));
}
