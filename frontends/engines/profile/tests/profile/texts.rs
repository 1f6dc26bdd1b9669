//! The kinds of text, as people save them.

use pmuscope_profile::{Key, Order, Profile, Query, Trees, View};
use pmuscope_report::profile::Report;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::{folded, own, read, try_read, views};

pub(crate) const SIMPLEPERF: &str = "\
Cmdline: simpleperf record -g ./a
Arch: arm64
Event: cpu-cycles (type 0, config 0)
Samples: 10
Event count: 200

Children  Self    Sample  Command  Tid  Symbol
100.00%   10.00%  1       my pool  7    main
       |
       -- main
          |
          |--60.00%-- operator--(int)
          |           |>
          |           -[View draw]
          |    |--25.00%-- [hit in function]
          |    |
          |     --75.00%-- a || b
          |
           --40.00%-- leaf
50.00%    50.00%  5       my pool  7    leaf
       [skipped in brief callgraph mode]
40.00%    40.00%  4       other    8    leaf

Event: cpu-clock (type 1, config 0)
Samples: 1
Event count: 5

Overhead  Command  Symbol
100.00%   other    idle
";

pub(crate) const PERF_REPORT: &str = "\
# Total Lost Samples: 0
#
# Samples: 2K of event 'cycles:u'
# Event count (approx.): 900
#
# Overhead  Symbol    Shared Object
# ........  ........  .............
#
    60,00%  [k] copy  [kernel]
            |
            |--40,00%--read
            |          main
            |
             --20,00%--write

    40,00%  [.] main  a.out
";

pub(crate) const SCRIPT: &str = "\
# captured on    : today
# event : name = cycles
my pool 7/8 [001] 5.000100: 30 cycles:u:
\t    401010 add+0x4 (inlined)
\t    401010 sum(int, int)+0x10 (/bin/a b)
\t    402000 [unknown] (/bin/a b)

my pool 7/8 [001] 5.000200: PERF_RECORD_EXIT(7:8):(1:1)
     cat 9/9 [000] 5.000300: 12 cycles:u: ffffffff81000010 copy+0x10 ([kernel.kallsyms])
";

pub(crate) const FOLDED: &str = "main 1\nmain;a b;c 2.5\n\nmain;a b 1e1\nmain;a b;c 0.1\n";

fn text(profile: &Profile) -> String {
    let mut text = String::new();
    Report { trees: Some(Trees::default()), ..Report::new(&views(profile, &Query::new())) }
        .write_text(&mut text)
        .unwrap();
    text
}

#[test]
fn each_kind_is_shown_in_one_layout() {
    for (name, input) in [
        ("simpleperf", SIMPLEPERF),
        ("perf_report", PERF_REPORT),
        ("script", SCRIPT),
        ("folded", FOLDED),
    ] {
        insta::assert_snapshot!(name, text(&read(input)));
    }
}

#[test]
fn line_ends_indentation_and_log_lines_make_no_difference() {
    let logs = "$ adb shell ./run 2\nsimpleperf W dso.cpp:517] no symbols\n\
        2024-01-02 10:11:12.345: Warning: lost 3\nProcessed 90 events; lost 1 chunks!\n\n";
    for clean in [SIMPLEPERF, PERF_REPORT, SCRIPT, FOLDED] {
        let indented = |margin: &str| clean.lines().flat_map(|line| [margin, line, "\n"]).collect();
        let variants = [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("```text\n{clean}```\n"),
            format!(
                "I ran it on 2\n```\nperf record sleep 1\n```\nand got 1\n```\n{clean}```\nWhy? 3\n"
            ),
            clean.replace("  ", "\u{a0}\u{a0}"),
            indented("2024-05-01T12:00:00.0002742Z "),
            indented("May 01 12:00:01 host perf[123]: "),
            clean.replace('\n', "  \n"),
            clean.trim_end().to_owned(),
            format!("\u{feff}{clean}\n\n"),
            format!("{logs}{clean}"),
            indented("    "),
            indented("\t"),
        ];
        for variant in variants {
            assert_eq!(text(&read(&variant)), text(&read(clean)), "{variant}");
        }
    }
}

#[test]
fn a_report_may_have_colours_or_come_from_a_web_page() {
    for report in [SIMPLEPERF, PERF_REPORT] {
        let coloured = report.replace('%', "\x1b[1;31m%\x1b[m");
        for pasted in [coloured, report.replace("  ", "\u{a0}\u{a0}")] {
            assert_eq!(text(&read(pasted)), text(&read(report)));
        }
    }
}

#[test]
fn utf_16_is_read_also_inside_compression() {
    for clean in [SIMPLEPERF, PERF_REPORT, SCRIPT, FOLDED] {
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
            let saved: Vec<_> = marked.encode_utf16().flat_map(bytes_of).collect();
            let compressed = compress_to_vec(saved.as_slice(), CompressionLevel::Fastest);
            for input in [saved, compressed] {
                assert_eq!(text(&read(input)), text(&read(clean)));
            }
        }
    }
}

#[test]
fn a_number_that_ends_a_command_is_told_from_a_field_by_its_padding() {
    let by_comm = |input| own(&read(input), &Query::new().sort([Key::Comm]));
    let frame = "\n\t          401000 f\n\n";
    for (input, expected) in [
        (format!("pool 2 cycles: {frame}sh cycles: {frame}"), ["pool 2 1", "sh 1"]),
        (format!("pool 2 [001] {frame}sh [000] {frame}"), ["pool 2 1", "sh 1"]),
        (format!("pool 2     7 {frame}sh     8 {frame}"), ["pool 2 1", "sh 1"]),
        (
            format!("pool 2         30 {frame}tmux: a          4 {frame}"),
            ["pool 2 30", "tmux: a 4"],
        ),
        (format!("{:>16} \n{:>16} \n", "dd", "pool 2"), ["dd 1", "pool 2 1"]),
    ] {
        assert_eq!(by_comm(input), expected);
    }
}

#[test]
fn a_hexadecimal_command_is_no_frame() {
    let flat = "              dd     7     1.5:          3 cycles:            401000 f (/a)\n";
    let simpleperf = "dd\t7/7 [000] 1.5: 3 cycles:\n\t          401000 f (/a)\n";
    for input in [format!("    {flat}"), format!("\t{flat}"), simpleperf.to_owned()] {
        assert_eq!(own(&read(input.repeat(2)), &Query::new()), ["dd a f 6"], "{input}");
    }
}

#[test]
fn a_spreadsheet_may_have_quoted_and_padded_a_report() {
    for clean in [
        "Event: cycles (type 0, config 0)\nSamples: 4\nEvent count: 8\n\nOverhead;Symbol\n75.00%;f\n",
        "# Samples: 4 of event 'cycles'\n# Event count (approx.): 8\n#\n# Overhead;Symbol\n 75.00% ;[.] f\n",
    ] {
        let quoted = |line: &str| format!("\"{}\"", line.replace(';', "\";\""));
        let padded = clean.replace('\n', ";;\n");
        for saved in [padded, clean.lines().map(|line| quoted(line) + "\n").collect()] {
            assert_eq!(text(&read(&saved)), text(&read(clean)), "{saved}");
        }
    }
}

#[test]
fn source_lines_keep_the_inlined_frames() {
    let plain = "a 1 1.5: \n\t          401000 f (inlined)\n\t          401000 g (/a)\n\n";
    let with_source = "a 1 1.5: \n\t          401000 f\n  a.c:7 (inlined)\n\
        \t          401000 g (/a)\n  a[1000]\n\n|7        return x;\n";
    assert_eq!(text(&read(with_source)), text(&read(plain)));
    let only_frames = |input: &str| text(&read(input.replace("a 1 1.5: ", "").repeat(2)));
    assert_eq!(only_frames(with_source), only_frames(plain));
}

#[test]
fn two_columns_of_folded_weights_are_two_events() {
    let profile = read("main;load 40 10\nmain;draw 0 2.5\n");
    let names: Vec<_> = profile.events().iter().map(|it| it.name().unwrap()).collect();
    assert_eq!(names, ["before", "after"]);
    assert_eq!(folded(&profile, 0), ["main;load 40"]);
    assert_eq!(folded(&profile, 1), ["main;draw 2.5", "main;load 10"]);

    for one_column in ["pool 1 40\npool 1;f 2 7\n", "a;b 7\na;pool 1 40\n"] {
        assert_eq!(folded(&read(one_column), 0), one_column.lines().collect::<Vec<_>>());
    }
}

#[test]
fn a_separator_may_be_quoted_or_be_the_decimal_mark_too() {
    let simpleperf = "Overhead,Symbol,EventCount,EventName\n75.00%,\"f(a, b)\",6,cycles\n";
    assert_eq!(own(&read(simpleperf), &Query::new()), ["f(a, b) 6"]);
    let perf = read("# Overhead,Symbol\n 12,50% ,[k] copy\n");
    assert!(text(&perf).contains("12.50%  [k] copy"), "{}", text(&perf));
    let spaced = try_read("# Samples: 1\n# Overhead Symbol\n 12.50%  [k].copy\n").unwrap_err();
    assert!(spaced.to_string().contains("a space for `-t`"), "{spaced}");
}

#[test]
fn what_a_hierarchy_leaves_out_of_a_row_still_counts_for_it() {
    let profile = read(
        "\
#    Overhead  Command / Symbol
# ...........  ................
#
    80.00%     encode
       45.00%     [.] transform
    20.00%     idle
                  no entry >= 25.00%
",
    );
    let text = text(&profile);
    let rows = text.lines().filter(|it| !it.starts_with('#') && !it.is_empty()).map(str::trim);
    let expected =
        ["45.00%  encode   [.] transform", "35.00%  encode   [other]", "20.00%  idle     [other]"];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
}

#[test]
fn our_own_text_reads_back_as_the_same_rows_and_trees() {
    let body =
        |text: &str| text.lines().filter(|it| !it.starts_with('#')).collect::<Vec<_>>().join("\n");
    for input in [SIMPLEPERF, PERF_REPORT, SCRIPT, FOLDED] {
        let first = text(&read(input));
        assert_eq!(body(&text(&read(&first))), body(&first));
    }
}

#[test]
fn an_inlined_function_is_a_frame_and_its_samples_are_its_callers_own() {
    let profile = read(SCRIPT);
    assert_eq!(folded(&profile, 0)[1], "my pool;0x0000000000402000;sum(int, int);add 30");
    assert_eq!(
        own(&profile, &Query::new().sort([Key::Cpu, Key::Symbol])),
        ["1 sum(int, int) 30", "0 copy 12"]
    );
}

#[test]
fn printed_rows_can_be_filtered_and_their_own_shares_added_up() {
    let profile = read(SIMPLEPERF);
    let view = View::new(&profile, 0, &Query::new().sort([Key::Symbol])).unwrap();
    let leaf = &view.entries()[0];
    assert_eq!(
        (leaf.self_weight().percent(), leaf.samples(), leaf.children().percent()),
        (Some(90.0), Some(9), None)
    );
    assert!(view.roots(&view.entries()[1], Order::Caller).is_empty());
    assert!(view.warnings()[0].contains("merged"));

    assert_eq!(own(&profile, &Query::new().only(Key::Tid, ["8"])), ["other 8 leaf"]);
    let error = View::new(&profile, 0, &Query::new().only(Key::Dso, ["a"])).unwrap_err();
    assert_eq!(error.to_string(), "cannot filter by dso: the input has only comm, tid, symbol");
}

#[test]
fn a_line_that_is_not_understood_is_named() {
    for (clean, line) in [(SIMPLEPERF, 21), (PERF_REPORT, 16), (SCRIPT, 5), (FOLDED, 3)] {
        let mut lines: Vec<_> = clean.lines().collect();
        lines.insert(line - 1, "what is this?");
        let error = try_read(lines.join("\n") + "\n").unwrap_err();
        assert_eq!((error.line(), error.text()), (Some(line as u64), Some("what is this?")));
    }
    assert_eq!(try_read("\n \n").unwrap_err().to_string(), "it is empty");
    assert_eq!(try_read("a;b 1\nc -1\n").unwrap_err().line(), Some(2));
    assert_eq!(try_read("a;b 1\nc NaN\n").unwrap_err().line(), Some(2));
}

#[test]
fn names_cannot_steer_a_terminal_or_break_a_line_up() {
    let profile = read("a\x1b[2J 1 1.0: 1 e:\n\t1 x;\u{202e}y (\x07)\n");
    assert_eq!(folded(&profile, 0), ["a\\u{1b}[2J;x:\\u{202e}y 1"]);
    assert!(text(&profile).chars().all(|it| it == '\n' || matches!(it, ' '..='~')));
}
