//! `annotate`, on programs that the tests record.

use std::collections::BTreeMap;

use pmuscope_tests::needs;
use serde_json::Value;

use crate::known_program::{EACH_FAULT, Known, OPTIMIZED, WITH_FRAME_POINTERS};
use crate::run::sh_with;

const HOT_LOOP: &str = include_str!("hot_loop.c");

/// It has been recorded, by time.
#[track_caller]
pub(crate) fn hot_loop() -> Option<Known> {
    let known = Known::of(HOT_LOOP, WITH_FRAME_POINTERS)?;
    known.run("pmuscope record -q -g -e cpu-clock:u ./known");
    Some(known)
}

#[track_caller]
fn faults() -> Option<Known> {
    let known = Known::built_with(OPTIMIZED)?;
    known.run(&format!("pmuscope record {EACH_FAULT} --call-graph dwarf,16384 ./known"));
    Some(known)
}

fn instructions(known: &Known, flags: &str) -> Vec<Value> {
    known.sh(&format!("pmuscope annotate --format jsonl {flags}")).rows("instruction")
}

fn text(row: &Value) -> &str {
    row["text"].as_str().unwrap()
}

fn addresses_and_jumps(rows: &[Value]) -> Vec<[&Value; 2]> {
    rows.iter().map(|row| [&row["address"], &row["jump"]]).collect()
}

#[test]
fn the_shares_are_perfs() {
    let Some(known) = needs::perf().and_then(|_| hot_loop()) else { return };
    for function in ["middle", "leaf"] {
        let listing = known.sh(&format!("perf annotate --stdio -s {function}"));
        let share = |line: &str| {
            let mut fields = line.split(':').map(str::trim);
            let percent = fields.next()?.parse::<f64>().ok().filter(|&it| it > 0.0)?;
            Some((format!("0x{}", fields.next()?), percent))
        };
        let perfs: BTreeMap<_, _> = listing.text().lines().filter_map(share).collect();
        let rows = instructions(&known, function);
        let ours = rows.iter().filter_map(|row| {
            Some((row["address"].as_str()?.to_owned(), row["self_percent"].as_f64()?))
        });
        let ours: BTreeMap<_, _> = ours.collect();
        assert!(!ours.is_empty() && ours.keys().eq(perfs.keys()), "{ours:?} {perfs:?}");
        assert!(ours.iter().all(|(at, it)| (it - perfs[at]).abs() < 0.006), "{ours:?} {perfs:?}");
    }
}

#[test]
fn every_fault_is_on_one_instruction_under_its_line() {
    let Some(known) = faults() else { return };
    let listing = known.sh("pmuscope annotate touch");
    let lines: Vec<_> = listing.text().lines().collect();
    let hottest = lines.iter().position(|line| line.starts_with(" 100.00%")).unwrap();
    let source = lines[..hottest].iter().rfind(|line| line.contains("known.c:")).unwrap();
    assert!(source.ends_with("/* the faulting line */  (inlined poke)"), "{lines:#?}");
    assert!(lines.iter().any(|line| line.contains("  ^ ")), "no loop in {lines:#?}");
    assert_eq!(known.sh("pmuscope annotate").text(), listing.text());
}

#[test]
fn calls_are_named_and_have_the_samples_below_them() {
    let Some(known) = faults() else { return };
    let rows = instructions(&known, "outer");
    let calls = rows.iter().filter(|row| row["calls"] != 0);
    let calls: Vec<_> =
        calls.map(|row| (text(row).rsplit(' ').next().unwrap(), row["calls"].clone())).collect();
    assert_eq!(calls, [("<touch>", 20.into()), ("<inner>", 30.into())]);
    assert!(instructions(&known, "sort").iter().any(|row| text(row).ends_with("<qsort@plt>")));
}

#[test]
fn objdump_finds_the_same_instructions_and_jumps() {
    let Some(known) = faults() else { return };
    for function in ["touch", "main"] {
        let [ours, objdumps] =
            ["", "--objdump objdump"].map(|it| instructions(&known, &format!("{function} {it}")));
        assert!(ours.iter().any(|row| row["jump"].is_string()));
        assert_eq!(addresses_and_jumps(&ours), addresses_and_jumps(&objdumps));
    }
}

#[test]
fn a_source_file_that_has_changed_gives_no_text() {
    let Some(known) = faults() else { return };
    let listing =
        known.sh("sed -i 's|^|/* later */|' known.c; touch -d tomorrow known.c; pmuscope annotate");
    let listing = listing.text();
    assert!(
        listing.contains("known.c is left out, as it was modified after the build"),
        "{listing}"
    );
    assert!(listing.contains("  (inlined poke)") && !listing.contains("later"), "{listing}");
}

#[test]
fn a_new_checkout_of_the_same_source_gives_its_text() {
    let Some(known) = faults() else { return };
    let listing = known.sh("touch -d tomorrow known.c; pmuscope annotate");
    listing.assert_prints("/* the faulting line */");
    listing.assert_prints("known.c is newer than the binary");
}

#[test]
fn a_system_call_is_a_call_and_a_page_fault_is_none() {
    let source = "char pages[1 << 26];
        int main() { for (int i = 0; i < sizeof pages; i += 4096) pages[i] = 1;
            for (int i = 0; i < 300000; i++) syscall(SYS_getppid); }";
    let Some(known) = Known::of(source, "-O1 -include sys/syscall.h").filter(|_| needs::root())
    else {
        return;
    };
    known.run("pmuscope record -q -e cpu-clock --call-graph dwarf,1024 -F 10000 -m 16M ./known");
    let called = |function| {
        let rows = instructions(&known, function);
        let calls = rows.iter().filter(|row| row["calls"] != 0);
        calls.map(|row| text(row).to_owned()).collect::<Vec<_>>()
    };
    let [in_main, in_libc] = ["main", "syscall"].map(called);
    assert!(matches!(&in_main[..], [call] if call.ends_with("<syscall@plt>")), "{in_main:?}");
    assert!(
        matches!(&in_libc[..], [call] if call == "syscall" || call.starts_with("svc")),
        "{in_libc:?}"
    );
    known.sh("pmuscope annotate main").assert_prints("page faults and interrupts");
}

#[test]
fn a_stripped_function_has_one_entry_and_the_same_instructions() {
    let Some(known) = hot_loop() else { return };
    let named = instructions(&known, "middle");
    let name = format!("known+{}", named[0]["address"].as_str().unwrap());
    let report = known.sh(
        "strip known; pmuscope record -q -e cpu-clock:u ./known; pmuscope report --format jsonl",
    );
    let symbols = report.column("entry", "symbol");
    assert_eq!(symbols.iter().filter(|it| **it == name).count(), 1, "{report:?}");
    assert!(report.stderr.contains("/known") && report.stderr.contains(" stripped"), "{report:?}");
    assert_eq!(addresses_and_jumps(&instructions(&known, &name)), addresses_and_jumps(&named));

    // Another build has other starts, so such a name is no name to a comparison.
    let merged = known.sh("pmuscope report --format jsonl --no-show-ip -d known");
    assert_eq!(merged.column("entry", "symbol"), ["[unknown]"]);
}

/// perf has a row for each address.
#[test]
fn a_stripped_function_has_the_samples_of_perfs_rows_within_it() {
    let Some(known) = needs::perf().and_then(|_| Known::of(HOT_LOOP, "-O1 -pie -fPIE")) else {
        return;
    };
    let symbol = known.sh(
        "nm -S known | grep ' middle$'; strip known; pmuscope record -q -e cpu-clock:u ./known",
    );
    let hex = |word: &str| u64::from_str_radix(word.trim_start_matches("0x"), 16).ok();
    let [start, size] = [0, 1].map(|at| hex(symbol.text().split(' ').nth(at).unwrap()).unwrap());
    let perfs = known.sh("perf report --stdio -q -d known -F sample,symbol");
    let within = perfs.text().lines().filter_map(|row| {
        let (samples, address) = row.split_once("[.]")?;
        (start..start + size)
            .contains(&hex(address.trim())?)
            .then(|| samples.trim().parse::<u64>().unwrap())
    });
    let ours = known.sh(&format!("pmuscope report --format jsonl -S known+{start:#x}"));
    assert_eq!(ours.column("entry", "samples"), [within.sum::<u64>()]);
}

/// The samples are this machine's, and fall in a program for arm64 that has taken its place.
#[test]
fn arm64_is_decoded_on_any_host() {
    let has_gcc = needs::program("aarch64-linux-gnu-gcc");
    let Some(known) = Known::of(HOT_LOOP, "-O1").filter(|_| has_gcc && needs::perf().is_some())
    else {
        return;
    };
    let padding = r#"echo 'asm(".text; .globl all; .type all, %function; all: .rept 2000; \
        1: subs x0, x0, 1; b.ne 1b; bl leaf; .endr; .size all, . - all");' >all.c"#;
    let build = "aarch64-linux-gnu-gcc -O1 -w -Wl,--build-id=none -o known all.c known.c";
    known.run("gcc -O1 -Wl,--build-id=none -o known known.c");
    // perf's recording holds no names, and `--symfs` takes a file that has no build id on trust.
    known.run(&format!("perf record -q -o perf.data -e cpu-clock:u ./known; {padding}; {build}"));
    let [ours, objdumps] = ["", "--objdump aarch64-linux-gnu-objdump"]
        .map(|flags| instructions(&known, &format!("all --symfs / {flags}")));
    assert_eq!(addresses_and_jumps(&ours), addresses_and_jumps(&objdumps));
    assert_eq!((text(&ours[0]), &ours[1]["jump"]), ("subs    x0, x0, #0x1", &ours[0]["address"]));
    assert!(text(&ours[2]).ends_with(" <leaf>"), "{}", ours[2]);
}

#[test]
fn what_is_wanted_is_named_with_how_to_point_at_it() {
    let Some(known) = faults() else { return };
    known.sh("pmuscope annotate tuch").assert_fails(1, "touch");
    let absent = known.sh("pmuscope annotate touch --objdump ./absent");
    absent.assert_fails(1, "./absent: No such file");

    let moved = known.sh("mkdir -p root$PWD; mv known known.c root$PWD; pmuscope annotate");
    let program = known.folder().join("known").display().to_string();
    moved.assert_fails(1, &format!("DIR{program}, and give --symfs DIR"));
    let from_root = "pmuscope annotate touch --symfs root";
    known.sh(from_root).assert_prints("/* the faulting line */");
    known.sh(&format!("rm root$PWD/known.c; {from_root}")).assert_prints("source is not at");

    let folded = sh_with(&[("stacks", "main;parse 3\n")], "pmuscope annotate parse -i stacks");
    folded.assert_fails(1, "give the perf.data");
}
