//! Every command that the README and the docs show, run in the order in which a page has them.

use std::fs;
use std::path::{Path, PathBuf};

use pmuscope_tests::{machines, needs};
use tempfile::TempDir;

use crate::known_program::Known;
use crate::run::{Outcome, folder_with, sh_in};

/// It has the functions that the pages name.
const PROGRAM: &str = "
volatile long work;
void lex(void) { for (long turn = 0; turn < 10000000; turn++) work += turn; }
void eval(void) { for (long turn = 0; turn < 10000000; turn++) work -= turn; lex(); }
int main(void) { eval(); }";

/// The files and programs that the pages take for granted.
const SCENERY: &str = r#"
mkdir -p bin linux/pmu-events/arch/arm64/arm/future
for name in a.out old new program bin/make; do cp "$KNOWN" $name; done
ln -s "$ROOT/examples" examples
mv machine server
printf '%s\n' CPU0,2000,,instructions,9,100.00,, CPU0,1000,,cycles,9,100.00,, | tee perf.txt >perf.csv
echo 0x00000000410fdff0,v1,arm/future,core >linux/pmu-events/arch/arm64/mapfile.csv
echo '[{"EventName": "A", "EventCode": "1"}]' >linux/pmu-events/arch/arm64/arm/future/a.json
script() { printf '#!/bin/sh\n%s\n' "$2" >bin/$1; chmod +x bin/$1; }
script ssh 'shift; exec "$@"'
script pmuscope-mini 'exec pmuscope "$@"'
script simpleperf 'printf "Event: e (type 0, config 0)\n\nOverhead  Symbol\n100.00%%   lex\n"'
script perf 'case $1 in
    stat) cat perf.csv;;
    script) echo "main;lex 1";;
    list) echo "[{\"EventName\": \"a\", \"BriefDescription\": \"b\"}]";;
esac'
pmuscope record -q -g -e cpu-clock:u ./a.out"#;

/// A command with one of these needs a terminal, or counters that the test's machine may lack.
const SCREENS: [&str; 3] = ["browse", "--tui", "pmuscope  "];
const COUNTERS: [&str; 7] =
    ["topdown", "-M ", "cycles=", "cache-misses", "sched:", "--pmu", "--group"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn commands_of(page: &str) -> impl Iterator<Item = String> {
    let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let lines =
        blocks.flat_map(str::lines).map(|it| it.replace("cargo run --release --", "pmuscope"));
    lines.filter(|line| line.starts_with("pmuscope") || line.contains("| pmuscope"))
}

/// The same, but over soon.
fn brief(command: &str) -> String {
    let command = command.replace("--timeout 10s", "--timeout 100ms");
    if command.contains("-p 1234") {
        format!("sleep 2 >/dev/null 2>&1 & {}", command.replace("-p 1234", "-p $!"))
    } else if command.starts_with("pmuscope serve") {
        interrupted(&command.replacen("serve", "serve --listen 0", 1))
    } else if command.starts_with("pmuscope") && command.contains(" -a -I ") {
        command.replace(" -I 1s", " -I 100ms --interval-count 2")
    } else {
        command
    }
}

fn interrupted(command: &str) -> String {
    format!("timeout 2 {command}\nstatus=$?; exit $((status == 124 ? 0 : status))")
}

/// Its flags were accepted, and it only lacks something here.
fn is_excused(command: &str, outcome: &Outcome) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| command.contains(word));
    let says = |words: &[&str]| words.iter().any(|word| outcome.stderr.contains(word));
    let is_live = !has(&["--import", "--model"]);
    match outcome.status {
        _ if has(&SCREENS) => says(&["needs a terminal", "Usage: pmuscope <COMMAND>"]),
        1 => is_live && has(&COUNTERS),
        2 => is_live && has(&COUNTERS) && says(&["unknown PMU", "unknown metric", "neither side"]),
        // One run may well take longer than another.
        3 => has(&["--fail-"]),
        _ => false,
    }
}

fn stage(known: &Known) -> TempDir {
    let folder = folder_with(&machines::intel_server());
    let places = format!("KNOWN='{}/known' ROOT='{}'", known.folder().display(), root().display());
    sh_in(folder.path(), &format!("set -e; {places}; {SCENERY}")).text();
    folder
}

#[test]
fn each_command_works_but_for_what_this_machine_lacks() {
    let Some(known) = Known::of(PROGRAM, "-g").filter(|_| needs::system_wide_events()) else {
        return;
    };
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|it| it.extension().is_some_and(|kind| kind == "md"));
    let (mut worked, mut failures) = (0, Vec::new());
    for page in pages.chain([root().join("README.md")]) {
        let folder = stage(&known);
        for command in commands_of(&fs::read_to_string(&page).unwrap()) {
            let setting = "unset XDG_DATA_HOME; export HOME=$PWD PATH=$PWD/bin:$PATH";
            let outcome = sh_in(folder.path(), &format!("{setting}; {}", brief(&command)));
            worked += usize::from(outcome.status == 0);
            if outcome.status != 0 && !is_excused(&command, &outcome) {
                failures.push(format!("{command}\n{}", outcome.stderr));
            }
        }
    }
    assert!(failures.is_empty() && worked > 40, "{worked} worked\n{}", failures.join("\n"));
}
