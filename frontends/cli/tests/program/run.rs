//! Running the program, and reading what it printed.

use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};
use std::{fs, thread};

use pmuscope_tests::Files;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_pmuscope");

pub(crate) const EXAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/topdown.jsonl.gz");

/// A line of shell that mounts tracefs unless it is there.
pub(crate) const MOUNT_TRACEFS: &str =
    "[ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing";

/// The exit status and the output of a command.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A command that never sees the tables which the user has imported.
pub(crate) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("XDG_DATA_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-data"));
    command
}

/// Runs a line of shell in which `pmuscope` is the program under test.
pub(crate) fn sh(line: &str) -> Outcome {
    sh_in(Path::new(env!("CARGO_TARGET_TMPDIR")), line)
}

pub(crate) fn sh_in(folder: &Path, line: &str) -> Outcome {
    let line = format!("PATH=\"${{0%/*}}:$PATH\"; {line}");
    // The deadline only keeps a broken test from hanging. A background job starts with some signals
    // ignored, and a shell cannot undo that.
    let shell = [
        "--signal=KILL",
        "10m",
        "env",
        "--default-signal=INT,QUIT,XFSZ",
        "sh",
        "-c",
        &line,
        PROGRAM,
    ];
    command("timeout").args(shell).current_dir(folder).output().unwrap().into()
}

/// Runs a line of shell in a new folder that holds these files, each a name and its text.
pub(crate) fn sh_with(files: &[(&str, &str)], line: &str) -> Outcome {
    Folder::with(files).sh(line)
}

/// A folder in which `machine` is a saved machine.
pub(crate) fn folder_with(machine: &Files) -> Folder {
    let folder = Folder::new();
    machine.write_to(folder.path().join("machine")).unwrap();
    folder
}

/// A temporary folder to run commands in.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder that holds these files, each a name and its text.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self::new();
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn sh(&self, line: &str) -> Outcome {
        sh_in(self.path(), line)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Writes a file, and makes the folders that lead to it.
    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

/// The words of a text, with one space between each two.
pub(crate) fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The limit only keeps a broken test from hanging.
pub(crate) fn wait_until(mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_mins(1), "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().expect("the program was killed"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Outcome {
    /// Standard output, after success.
    #[track_caller]
    pub(crate) fn text(&self) -> &str {
        assert_eq!(self.status, 0, "{self:#?}");
        &self.stdout
    }

    /// Standard error, after this status and no results.
    #[track_caller]
    pub(crate) fn failure(&self, status: i32) -> &str {
        assert_eq!((self.status, self.stdout.as_str()), (status, ""), "{self:#?}");
        &self.stderr
    }

    /// Asserts this status, no results, and a message that has `cause`.
    #[track_caller]
    pub(crate) fn assert_fails(&self, status: i32, cause: &str) {
        assert!(self.failure(status).contains(cause), "no {cause:?} in {self:#?}");
    }

    /// Asserts that standard error has `text`.
    #[track_caller]
    pub(crate) fn assert_says(&self, text: &str) {
        assert!(self.stderr.contains(text), "no {text:?} in {self:#?}");
    }

    /// Asserts success, and that standard output has `text`.
    #[track_caller]
    pub(crate) fn assert_prints(&self, text: &str) {
        assert!(self.text().contains(text), "no {text:?} in {self:#?}");
    }

    /// The JSON Lines of one kind on standard output.
    pub(crate) fn rows(&self, kind: &str) -> Vec<Value> {
        let rows = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        rows.filter(|row| row["kind"] == kind).collect()
    }

    /// One field of each row of a kind.
    pub(crate) fn column(&self, kind: &str, field: &str) -> Vec<Value> {
        self.rows(kind).iter().map(|row| row[field].clone()).collect()
    }

    #[track_caller]
    pub(crate) fn row(&self, kind: &str, name: &str) -> Value {
        let row = self.rows(kind).into_iter().find(|row| row["name"] == name);
        row.unwrap_or_else(|| panic!("no {kind} {name} in {self:#?}"))
    }

    #[track_caller]
    pub(crate) fn value(&self, kind: &str, name: &str) -> f64 {
        let value = self.row(kind, name)["value"].as_f64();
        value.unwrap_or_else(|| panic!("{name} has no value in {self:#?}"))
    }
}
