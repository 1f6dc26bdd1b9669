//! The files that commands write, and the older ones that must not be lost.

use pmuscope_tests::needs;

use crate::run::{Outcome, sh_with};

const PRECIOUS: (&str, &str) = ("out", "precious\n");
const STACKS: (&str, &str) = ("stacks", "main;lex 3\nmain 1\n");
const COUNTS: (&str, &str) = ("counts", "7,,cs,9,100.00,,\n");

fn with_inputs(line: &str) -> Outcome {
    sh_with(&[PRECIOUS, STACKS, COUNTS], line)
}

#[test]
fn a_run_that_measures_nothing_leaves_an_older_file_and_no_other() {
    if !needs::perf_events() {
        return;
    }
    for words in [
        "stat -e cs --save out -- ./absent",
        "stat -e cs -o out -- ./absent",
        "stat -e cs -I 10 --format wide -o out -- ./absent",
        "stat -e cs -o out -r 2 --compare ./absent true",
        "stat -e cs -G absent --format jsonl -o out true",
        "topdown --import counts --model skylakex --format html -o out",
        "report absent -o out",
    ] {
        let outcome = with_inputs(&format!("pmuscope {words} || cat out; ls -A"));
        assert_eq!(outcome.stdout, "precious\ncounts\nout\nstacks\n", "{words}: {outcome:?}");
    }
}

#[test]
fn a_run_that_measures_replaces_it_and_the_command_sees_no_temporary_file() {
    if !needs::perf_events() {
        return;
    }
    let outcome =
        with_inputs("pmuscope stat -e task-clock -o out -- sh -c 'cat out; ls -A'; cat out");
    assert!(outcome.text().starts_with("precious\ncounts\nout\nstacks\n\n Counts"), "{outcome:?}");
}

#[test]
fn a_full_disk_leaves_an_older_file() {
    if !needs::root() {
        return;
    }
    let script = "mount -t tmpfs -o size=8k none small; cp out small
        pmuscope report stacks -o small/out --format html; cat small/out; ls -A small";
    let outcome = with_inputs(&format!("mkdir small; unshare -m sh -c '{script}'"));
    outcome.assert_says("No space left");
    assert_eq!(outcome.stdout, "precious\nout\n");
}

#[test]
fn a_file_that_is_a_mount_point_is_written_in_place() {
    if !needs::root() {
        return;
    }
    let script = "mount --bind out bound; pmuscope expr eval 6*7 -o bound";
    assert_eq!(
        with_inputs(&format!(": >bound; unshare -m sh -c '{script}'; cat out")).text(),
        "42\n"
    );
}

#[test]
fn an_input_or_a_program_is_never_replaced() {
    for words in [
        "stat -e cs -o out -- cat out",
        "stat -e cs --save out -- sh ./out",
        "stat -e cs -o out --compare 'cat out' true",
        "record -o out -- cat out",
        "report stacks --kallsyms out -o out",
        "diff stacks stacks --kallsyms out -o out",
    ] {
        let outcome = with_inputs(&format!("pmuscope {words}; echo $?; cat out"));
        assert_eq!(outcome.stdout, "2\nprecious\n", "{words}: {outcome:?}");
    }
    let outcome = with_inputs("cp /bin/true app; pmuscope report stacks -o app; cmp app /bin/true");
    assert!(outcome.status == 0 && outcome.stderr.contains("it is a program"), "{outcome:?}");
}

#[test]
fn a_link_is_followed_unless_it_is_another_users_in_a_shared_folder() {
    let own = with_inputs("ln -s out link; pmuscope expr eval 1 -o link; readlink link; cat out");
    assert_eq!(own.text(), "out\n1\n");
    if !needs::root() {
        return;
    }
    let links = "mkdir -m 1777 shared; ln -s ../out shared/file; ln -s .. shared/folder
        chown -h 65534 shared/*";
    for words in [
        "expr eval 1 -o shared/file",
        "expr eval 1 -o shared/folder/out",
        "stat --import counts --append -o shared/file",
        "record -o shared/file true",
        "serve -e cs --textfile shared/file",
        "doctor --save shared/folder/new",
    ] {
        let outcome = with_inputs(&format!("{links}; pmuscope {words}; cat out"));
        assert!(outcome.stderr.contains("another user's link"), "{words}: {outcome:?}");
        assert_eq!(outcome.stdout, "precious\n");
    }
}

#[test]
fn a_descriptor_is_written_to_as_it_was_opened() {
    let expected = "precious\n1\n";
    assert_eq!(with_inputs("pmuscope expr eval 1 -o /dev/stdout >>out; cat out").text(), expected);
}

#[test]
fn what_may_hold_command_lines_or_addresses_is_its_owners_alone() {
    for (words, mode) in [
        ("report stacks --format pprof -o new", "600"),
        ("report stacks -o out", "600"),
        ("diff stacks stacks -o new", "600"),
        ("stat --import counts -o new", "600"),
        ("stat --import counts -x, -o new", "644"),
        ("list -o new", "644"),
        ("list -o out", "640"),
    ] {
        let file = words.rsplit(' ').next().unwrap();
        let line = format!("umask 022; chmod 640 out; pmuscope {words} && stat -c %a {file}");
        assert_eq!(with_inputs(&line).text().trim(), mode, "{words}");
    }
}

#[test]
fn the_extension_picks_the_format_unless_a_flag_does() {
    for (words, file, start) in [
        ("report stacks", "a.svg", "<svg"),
        ("report stacks", "A.HTML", "<!doctype html"),
        ("report stacks", "a.folded.gz", "main"),
        ("report stacks --format folded", "a.svg", "main"),
        ("diff stacks stacks", "a.svg", "<svg"),
        ("diff counts counts", "a.md", "| "),
        ("stat --import counts", "a.csv", "time,location"),
        ("stat --import counts -x,", "a.csv", "7,,cs"),
        ("stat --import counts", "a.md", "Counts for"),
        ("plan stat", "a.jsonl", "{\"kind\""),
        ("expr eval 1", "jsonl", "1"),
    ] {
        let outcome =
            with_inputs(&format!("pmuscope {words} -o {file} && zcat -f {file} | head -c 400"));
        let has_start = |line: &str| line.trim().to_lowercase().starts_with(&start.to_lowercase());
        assert!(outcome.text().lines().take(4).any(has_start), "{words} {file}: {outcome:?}");
    }
    let same = "pmuscope report stacks -o a.pb.gz; pmuscope report stacks --format pprof | zcat >b";
    with_inputs(&format!("{same}; zcat a.pb.gz | cmp - b")).text();
}

#[test]
fn a_closed_pipe_neither_ends_the_command_nor_hides_its_status() {
    if !needs::perf_events() {
        return;
    }
    let closed = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-";
    for words in ["stat -e cs -I 10 -o -", "stat -e cs -I 10 --save -", "record -e cpu-clock -o -"]
    {
        let command = "sh -c 'sleep 0.3; echo >finished; exit 7'";
        let outcome =
            with_inputs(&format!("{closed}; pmuscope {words} -- {command} >&4; echo $?; ls f*"));
        assert_eq!(outcome.stdout, "7\nfinished\n", "{words}: {outcome:?}");
    }
}
