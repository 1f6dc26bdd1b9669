//! Every command that the README and the docs show, run in the order in which a page has them.

use std::fs;
use std::path::Path;

use pmuscope_tests::{Terminal, machines, needs};

use crate::known_program::Known;
use crate::run::{Folder, PROGRAM, folder_with};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A program with the functions that the pages name. As `./old` it does eight times the work, so
/// that noise never takes `./new` past a limit.
const SOURCE: &str = r#"
volatile long work;
long steps = 5000000;
void lex(void) { for (long step = 0; step < steps; step++) work += step; }
void eval(void) { for (long step = 0; step < steps; step++) work -= step; lex(); }
int main(int argc, char **argv) { if (!__builtin_strcmp(argv[0], "./old")) steps *= 8; eval(); }"#;

/// Makes the files, and the other people's programs, that the pages take for granted.
const SETUP: &str = r#"
mkdir -p bin sysroot perfmon linux/pmu-events/arch/arm64/arm/future
for name in a.out old new program bin/make; do cp "$KNOWN" $name; done
ln -s "$ROOT/examples" examples
mv machine server
printf '%s\n' CPU0,2000,,instructions,9,100.00,, CPU0,1000,,cycles,9,100.00,, | tee perf.txt >perf.csv
echo 0x00000000410fdff0,v1,arm/future,core >linux/pmu-events/arch/arm64/mapfile.csv
echo '[{"EventName": "A", "EventCode": "1"}]' >linux/pmu-events/arch/arm64/arm/future/a.json
echo GenuineIntel-6-F0,V1,/future_core.json,core >perfmon/mapfile.csv
echo '{"Events": [{"EventName": "A", "EventCode": "1"}]}' >perfmon/future_core.json
echo '{"cpu": "A720", "cpuid": "0x41d81", "architecture": "armv9-a", "events": []}' >cortex-a720.json
script() { printf '#!/bin/sh\n%s\n' "$2" >bin/$1; chmod +x bin/$1; }
script ssh 'shift; exec "$@"'
script simpleperf 'printf "Event: e (type 0, config 0)\n\nOverhead  Symbol\n100.00%%   lex\n"'
script perf 'case $1 in
    stat) cat perf.csv;;
    script) echo "main;lex 1";;
    list) echo "[{\"EventName\": \"a\", \"BriefDescription\": \"b\"}]";;
esac'
pmuscope record -q -g -e cpu-clock:u ./a.out"#;

/// The commands that a machine with no PMU must refuse: how each starts, its status and its cause.
const NEED_A_PMU: [(&str, i32, &str); 8] = [
    ("pmuscope topdown -", 1, NO_PMU),
    ("ssh board pmuscope-mini topdown", 1, "pmuscope-mini: top-down is not supported"),
    ("pmuscope stat -M 'cpi", 1, NO_PMU),
    ("pmuscope stat -M 'Everyday", 1, NO_PMU),
    ("pmuscope stat -M insn_per_cycle", 1, NO_PMU),
    ("pmuscope serve -M insn_per_cycle  ", 1, NO_PMU),
    ("pmuscope record -e cache-misses", 1, NO_PMU),
    ("pmuscope diff old.jsonl new.jsonl --fail-above cycles", 2, "neither side"),
];
const NO_PMU: &str = "no hardware PMU";

fn commands_of(page: &str) -> impl Iterator<Item = &str> {
    let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    // `cc -O2` builds the examples that the README and the tutorial measure.
    blocks.flat_map(str::lines).filter(|it| {
        ["pmuscope", "ssh ", "cc -O2 "].iter().any(|start| it.starts_with(start))
            || it.contains("| pmuscope")
    })
}

/// The command, changed so that it ends soon and does not depend on this machine's events.
fn adapted(command: &str) -> String {
    let command = command.replace("--timeout 10s", "--timeout 100ms");
    if command.contains("-p 1234") {
        format!("sleep 2 >/dev/null 2>&1 & {}", command.replace("-p 1234", "-p $!"))
    } else if command.starts_with("pmuscope serve") {
        let serve = command.replacen("serve", "serve --listen 0", 1);
        format!("timeout --preserve-status 2 {serve}")
    } else if command.starts_with("pmuscope") && command.contains(" -a -I ") {
        command.replace(" -I 1s", " -I 100ms --interval-count 2")
    } else {
        command.replace("pmuscope list", "pmuscope list --machine server")
    }
}

/// Runs a command, with a failure anywhere in its pipeline as its status.
fn check(folder: &Folder, command: &str, has_pmu: bool) {
    let programs = Path::new(PROGRAM).with_file_name("");
    let setting = format!(
        "unset XDG_DATA_HOME; export HOME=$PWD PATH=$PWD/bin:'{}':$PATH",
        programs.display()
    );
    folder.write("command", format!("set -o pipefail; {setting}; {}", adapted(command)));

    let is_printed = command.contains("--stdio");
    if !is_printed
        && ["browse", "--tui", "pmuscope  ", "pmuscope top "]
            .iter()
            .any(|word| command.contains(word))
    {
        if let Some(terminal) = Terminal::open(folder.path()) {
            terminal.start("bash command").wait_for("q quit").quit();
        }
        return;
    }
    let outcome = folder.sh("bash command");
    let need = NEED_A_PMU.iter().find(|(start, ..)| command.starts_with(start));
    match need.filter(|_| !has_pmu && !command.contains("--import")) {
        Some(&(_, status, cause)) => {
            assert_eq!(outcome.status, status, "{outcome:#?}");
            outcome.assert_says(cause);
            // What this machine cannot count must at least be planned for one that can.
            if let Some(rest) = command.strip_prefix("pmuscope ")
                && let Some((verb @ ("stat" | "topdown"), flags)) = rest.split_once(' ')
            {
                let flags = flags.replace("--format html", "--format text");
                let flags = flags.replace("--remote 'ssh root@board'", "");
                folder.sh(&format!("pmuscope plan {verb} --machine server {flags}")).text();
            }
        }
        None => _ = outcome.text(),
    }
}

#[test]
fn each_command_works_or_is_refused_for_lack_of_a_pmu() {
    let has_mini = Path::new(PROGRAM).with_file_name("pmuscope-mini").exists();
    let is_ready = needs::require(has_mini, "pmuscope-mini, which `cargo test --workspace` builds")
        && needs::system_wide_events();
    let Some(known) = Known::of(SOURCE, "-g").filter(|_| is_ready) else { return };
    let server =
        machines::intel_server().with("sys/kernel/tracing/events/sched/sched_switch/id", 1);
    let places = format!("KNOWN='{}/known' ROOT='{ROOT}'", known.folder().display());

    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|it| it.extension().is_some_and(|kind| kind == "md"));
    let has_pmu = known.sh("pmuscope stat -e cycles:u true").status == 0;
    let mut commands = 0;
    for page in pages.chain([Path::new(ROOT).join("README.md")]) {
        let folder = folder_with(&server);
        folder.sh(&format!("set -e; {places}; {SETUP}")).text();
        for command in commands_of(&fs::read_to_string(&page).unwrap()) {
            println!("{}: {command}", page.display());
            check(&folder, command, has_pmu);
            commands += 1;
        }
    }
    assert!(commands > 70, "only {commands} commands were found");
}
