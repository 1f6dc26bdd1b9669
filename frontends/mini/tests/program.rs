//! The program on the running kernel. `cargo xtask board` runs the build that has no runtime.

use std::process::{Command, Output};

use pmuscope_tests::{Server, needs};
use serde_json::Value;

/// `words` are separated by spaces, and a script for `sh` may follow them.
fn mini(words: &str, script: Option<&str>) -> Output {
    let mut mini = Command::new(env!("CARGO_BIN_EXE_pmuscope-mini"));
    mini.args(words.split_whitespace()).args(script.iter().flat_map(|it| ["sh", "-c", it]));
    mini.output().unwrap()
}

fn rows(text: &[u8], kind: &str) -> Vec<Value> {
    let all = serde_json::Deserializer::from_slice(text).into_iter::<Value>();
    all.map(Result::unwrap).filter(|row| row["kind"] == kind).collect()
}

#[test]
fn a_command_is_counted_and_keeps_its_output_and_status() {
    if !needs::perf_events() {
        return;
    }
    let output = mini("stat -efaults --format=jsonl --", Some("echo hello; exit 7"));
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"hello\n"[..]));
    let count = &rows(&output.stderr, "count")[0];
    assert!(count["name"] == "faults" && count["value"].as_f64() > Some(10.0), "{count}");
    assert_eq!(mini("stat no-such-program", None).status.code(), Some(127));
    assert_eq!(mini("stat", Some("kill $PPID; exec sleep 9")).status.code(), Some(143));
}

#[test]
fn intervals_add_up_to_the_total_of_the_recording() {
    if !needs::perf_events() {
        return;
    }
    let output =
        mini("stat -e faults -I 10 --format jsonl --save -", Some("sleep 0.05; ls / >/dev/null"));
    let intervals = rows(&output.stderr, "count");
    let sum: f64 = intervals.iter().map(|row| row["value"].as_f64().unwrap()).sum();
    assert_eq!(rows(&output.stdout, "interval").len(), intervals.len());
    assert_eq!(rows(&output.stdout, "reading").last().unwrap()["value"].as_f64(), Some(sum));
    assert_eq!(rows(&output.stdout, "end")[0]["status"], 0);
}

#[test]
fn a_process_is_counted_until_it_ends() {
    if !needs::perf_events() {
        return;
    }
    let mut sleeper = Command::new("sleep").arg("1").spawn().unwrap();
    let output = mini(&format!("stat -x, -e task-clock -p {}", sleeper.id()), None);
    assert!(String::from_utf8_lossy(&output.stdout).contains(",msec,task-clock"), "{output:?}");
    assert!(sleeper.wait().unwrap().success());
}

#[test]
fn a_process_is_counted_with_its_running_child_and_a_thread_alone() {
    if !needs::perf_events() {
        return;
    }
    let server = Server::start();
    let [process, thread] = ["-p", "-t"].map(|flag| {
        mini(
            &format!("stat -e task-clock --format jsonl -o - {flag} {} sleep 0.5", server.id()),
            None,
        )
    });
    let is_busy = |it: &Output| rows(&it.stdout, "count")[0]["value"].as_f64() > Some(10.0);
    assert!(is_busy(&process) && !is_busy(&thread), "{process:?} {thread:?}");
    assert_eq!(process.stderr, b"pmuscope-mini: -p takes in 1 running child process\n");
    let one_is_gone = mini(&format!("stat -p {},2147483647 true", server.id()), None);
    assert!(String::from_utf8_lossy(&one_is_gone.stderr).contains("has the id 2147483647"));
}

#[test]
fn a_listing_has_only_the_names_that_match() {
    let output = mini("list MINOR-F --format jsonl", None);
    let names: Vec<_> =
        rows(&output.stdout, "event").into_iter().map(|row| row["name"].clone()).collect();
    assert_eq!(names, ["minor-faults"]);
}

#[test]
fn each_mistake_and_capacity_is_named() {
    let (many_events, many_words) = (["faults"; 200].join(","), "word ".repeat(3000));
    for (words, status, cause) in [
        ("stat -r 3 true", 2, "'-r' is not available"),
        ("stat -aA true", 2, "'-aA' is not available"),
        ("record", 2, "'record' is not available"),
        ("stat -e faults,cyclez true", 2, "unknown event: 'cyclez'"),
        ("stat -I 0.5 true", 2, "-I needs whole milliseconds"),
        ("stat -e", 2, "-e needs a value"),
        ("stat -a -p 1", 2, "choose one"),
        ("stat -t 1 -p 1", 2, "choose one"),
        ("stat -o - --save - true", 2, "the same place"),
        ("stat -p 2147483647", 1, "no process or thread has the id"),
        ("stat -e duration_time -o /no/such/file true", 1, "cannot write to /no/such/file"),
        ("list no-such-name", 1, "no name holds"),
        (&format!("stat -e {many_events} true"), 1, "room for only 128"),
        (&format!("stat true {many_words}"), 1, "room for only 2048 arguments"),
    ] {
        let output = mini(words, None);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{words}: {message}");
        assert!(message.contains(cause), "{words}: {message}");
    }
}

#[test]
fn a_run_that_fails_leaves_older_files_and_one_that_counts_makes_them_private() {
    if !needs::perf_events() {
        return;
    }
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("mini-outputs");
    std::fs::create_dir_all(&folder).unwrap();
    let stat = "\"$0\" stat -e task-clock -o a --save b --";
    let line = format!(
        "rm -f a b; umask 022; echo old | tee a >b; {stat} ./absent; cat a b
         {stat} true; stat -c %a a b; ! grep -x old a b"
    );
    let mut shell = Command::new("sh");
    let shell = shell.args(["-c", &line, env!("CARGO_BIN_EXE_pmuscope-mini")]).current_dir(folder);
    let output = shell.output().unwrap();
    assert!(output.status.success() && output.stdout == b"old\nold\n600\n600\n", "{output:?}");
}

#[test]
fn formulas_and_files_give_metrics() {
    if !needs::perf_events() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mine.json");
    let json = r#"[{"MetricName": "half", "MetricExpr": "page\\-faults / 2", "ScaleUnit": "10x"}]"#;
    std::fs::write(&file, json).unwrap();
    let words = format!("stat --format jsonl --metrics-file {} -M half,all=2*half", file.display());
    let printed = mini(&words, Some("true")).stderr;
    let faults = rows(&printed, "count")[0]["value"].as_f64().unwrap();
    let metrics = rows(&printed, "metric").into_iter().map(|row| row["value"].as_f64().unwrap());
    assert_eq!(metrics.collect::<Vec<_>>(), [5.0 * faults, faults]);

    std::fs::write(&file, "[\n{}]").unwrap();
    for (words, status, cause) in [
        (words.as_str(), 1, "mine.json: line 2: expected a MetricName"),
        ("stat -M k=page-faults/2", 2, "unknown event: 'page'"),
        ("stat -M k=1+", 2, "formula is wrong"),
        ("stat --metrics-file /dev/zero", 1, "room for only 131072 bytes"),
    ] {
        let output = mini(words, Some("true"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(cause), "{output:?}");
    }
}
