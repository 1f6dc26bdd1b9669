//! `top`, printed and on a terminal.

use pmuscope_tests::Terminal;

use crate::known_program::Known;
use crate::run::PROGRAM;

/// It spins in `first` until the file `go` is there, and then in `later` until `stop` is.
const SOURCE: &str = r#"
#include <stdio.h>
#include <unistd.h>
#define SPIN(file) while (access(file, F_OK)) for (volatile int step = 0; step < 1000000; step++);
void first(void) { SPIN("go") }
void later(void) { SPIN("stop") }
int main() { first(); later(); puts("done"); return 3; }
"#;

const TOP: &str = "top -e cpu-clock:u -I 100 --half-life 200";

#[test]
fn recent_samples_weigh_most_and_old_ones_go() {
    let Some(known) = Known::of(SOURCE, "-O0") else { return };
    let outcome = known.sh(&format!(
        "touch out; pmuscope {TOP} --format jsonl -s symbol ./known >out &
         until grep -q first out; do sleep 0.05; done; touch go
         until tail -n 9 out | grep -c later | grep -q '[2-9]' && ! tail -n 9 out | grep -q first; do sleep 0.05; done
         touch stop; wait $! || echo status $? >&2; cat out"
    ));
    outcome.assert_says("done\nstatus 3");
    let entries = outcome.rows("entry");
    let shares = entries
        .iter()
        .filter(|it| it["symbol"] == "first")
        .map(|it| it["self_percent"].as_f64().unwrap());
    let shares: Vec<_> = shares.collect();
    assert!(shares[0] > 80.0 && shares[shares.len() - 1] < 20.0, "{shares:?}");
    // A period is a rate, and one thread has at most a second in each.
    assert!(
        outcome.column("profile", "period").iter().all(|it| it.as_f64().is_none_or(|it| it < 3e9))
    );
}

#[test]
fn the_browser_follows_pauses_and_saves() {
    let Some(known) = Known::of(SOURCE, "-O0") else { return };
    let Some(terminal) = Terminal::open(known.folder()) else { return };
    terminal
        .start(&format!("'{PROGRAM}' {TOP} -g ./known"))
        .wait_for("first")
        .type_in("Z")
        .wait_for("paused");
    known.run("touch go; sleep 1");
    terminal.type_in("P").wait_for("top-1.folded");
    assert!(!terminal.screen().contains("later"));
    let saved = known.sh("pmuscope report top-1.folded");
    assert!(saved.text().contains("first") && !saved.text().contains("later"), "{saved:#?}");
    terminal.type_in("Z").wait_for("later");
    known.run("touch stop");
    terminal.wait_for("has ended with status 3").type_in("q");
    assert_eq!(terminal.restored(), 3);
}

#[test]
fn a_running_process_is_watched_until_the_time_is_up_with_its_waits() {
    let Some(known) = Known::of(SOURCE, "-O0") else { return };
    let line =
        "./known >/dev/null & busy=$!; sleep 600 & pmuscope top --off-cpu --timeout 1s -p $!,$busy";
    let top = known.sh(&format!("{line} || true; touch go stop; kill $!"));
    for part in ["] first", "of event 'off-cpu'", "[waiting]"] {
        top.assert_prints(part);
    }
}

#[test]
fn the_command_is_not_run_if_nothing_can_be_sampled() {
    let Some(known) = Known::of(SOURCE, "-O0") else { return };
    known.sh("pmuscope top -e no-such-event touch ran").assert_fails(2, "no-such-event");
    known.sh("pmuscope top -s waker touch ran").assert_fails(2, "cannot sort by `waker`");
    assert!(!known.folder().join("ran").exists());
    known.sh("pmuscope top ./absent").assert_fails(127, "cannot run");
}
