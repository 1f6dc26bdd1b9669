//! Source lines: as a sort key, and in pprof's format.

use pmuscope_tests::needs;

use crate::known_program::{EACH_FAULT, Known};
use crate::run::single_spaced;

/// It takes 30 page faults on line 4, inlined at line 6, and 10 on line 7.
const SOURCE: &str = "\
#include <sys/mman.h>
#define PAGE ((volatile char *)mmap(0, 1, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
static inline __attribute__((always_inline)) void touch(volatile char *page) {
    *page = 1; }
__attribute__((noinline)) void work(void) {
    for (int at = 0; at < 30; at++) touch(PAGE);
    for (int at = 0; at < 10; at++) *PAGE = 1;
}
int main() { work(); }
";

fn recorded(build: &str, record: &str) -> Option<Known> {
    let known = Known::of(SOURCE, &format!("-O0 {build}"))?;
    known.run(&format!("pmuscope record {EACH_FAULT} {record} ./known"));
    Some(known)
}

/// The lines that have 10 or more in `field`, as in `4=30`.
fn lines(known: &Known, flags: &str, field: &str) -> String {
    let report = known.sh(&format!("pmuscope report --format jsonl -s srcline -d known {flags}"));
    let line = |row: &serde_json::Value| {
        let (_, line) = row["srcline"].as_str()?.split_once("/known.c:")?;
        Some(format!("{line}={}", row[field].as_u64().filter(|&it| it >= 10)?))
    };
    let mut lines: Vec<_> = report.rows("entry").iter().filter_map(line).collect();
    lines.sort();
    lines.join(" ")
}

#[test]
fn a_sample_counts_for_its_own_line_and_as_a_child_for_those_of_its_calls() {
    for record in ["", "-g"] {
        let Some(known) = recorded("-g", record) else { return };
        for flags in ["", "--no-children", "--children"] {
            assert_eq!(lines(&known, flags, "self"), "4=30 7=10", "{record} {flags}");
        }
        for flags in ["--no-inline", "-S work --no-children"] {
            assert_eq!(lines(&known, flags, "self"), "6=30 7=10", "{record} {flags}");
        }
        if record == "-g" {
            assert_eq!(lines(&known, "", "children"), "4=30 6=30 7=10 9=40");
        }
        for format in ["text", "folded", "svg", "html"] {
            known
                .sh(&format!("pmuscope report -s srcline --format {format}"))
                .assert_prints("/known.c:4");
        }
    }
}

#[test]
fn code_with_no_debug_information_has_no_line() {
    let Some(known) = recorded("", "") else { return };
    let report = known.sh("pmuscope report --format jsonl -s symbol,srcline -S work");
    assert_eq!(report.column("entry", "srcline"), [serde_json::Value::Null]);
    known.sh("pmuscope report -s srcline -S work").assert_prints("[unknown]");
}

#[test]
fn pprof_lists_the_source_and_has_the_build_id() {
    let Some(known) = recorded("-g", "-g").filter(|_| needs::program("go")) else { return };
    let listing =
        known.sh("pmuscope report --format pprof -o p && go tool pprof -list 'work|touch' p");
    let listing: Vec<_> = listing.text().lines().map(single_spaced).collect();
    for start in ["30 30 4: *page", ". 30 6: for", "10 10 7: for"] {
        assert!(listing.iter().any(|line| line.starts_with(start)), "{start} in {listing:#?}");
    }
    let id = known.sh("readelf -n known | grep 'Build ID'");
    known.sh("go tool pprof -top p").assert_prints(id.text().trim());
}
