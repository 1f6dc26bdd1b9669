//! Reading the output of `perf stat`.

mod damage;
mod figures;
mod forms;
mod kept_files;
mod mangled;
mod outputs;
mod samples;
mod simpleperf;
mod streams;
mod wrapped;

use std::io::{Cursor, Read};

use pmuscope_core::GivenCount;
use pmuscope_import::{Block, Error, Lines, PerfReader};

/// All that a file gives.
struct Outcome {
    blocks: Vec<Block>,
    notes: Vec<String>,
    error: Option<Error>,
}

fn read_from(input: impl Read + Send + 'static, decimal_mark: Option<char>) -> Outcome {
    let (mut blocks, mut notes) = (Vec::new(), Vec::new());
    let result = Lines::new(input).and_then(|lines| {
        let mut reader = PerfReader::new(lines, decimal_mark)?;
        while let Some(block) = reader.next_block()? {
            blocks.push(block.clone());
        }
        notes = reader.take_notes();
        Ok(())
    });
    Outcome { blocks, notes, error: result.err() }
}

fn read(file: impl AsRef<[u8]>) -> Outcome {
    read_from(Cursor::new(file.as_ref().to_vec()), None)
}

/// The blocks of a file that has nothing to remark on.
#[track_caller]
fn blocks(file: &str) -> Vec<Block> {
    let Outcome { blocks, notes, error } = read(file);
    assert!(error.is_none() && notes.is_empty(), "{error:?} {notes:?} in\n{file}");
    blocks
}

/// Each count that has a line, as `place value unit name @cgroup running% +-error%`.
fn describe(blocks: &[Block]) -> Vec<String> {
    let mut rows = Vec::new();
    for block in blocks {
        let places = block.places().iter();
        let cells = places.flat_map(|place| block.columns().iter().map(move |c| (place, c)));
        for ((place, column), &count) in cells.zip(block.counts()) {
            let words = [
                Some(place.to_string()).filter(|place| place != "all"),
                Some(count.value().map_or_else(|why| format!("{why:?}"), |v| v.to_string())),
                Some(column.unit().to_owned()).filter(|unit| !unit.is_empty()),
                Some(column.name().to_owned()),
                column.cgroup().map(|cgroup| format!("@{cgroup}")),
                (count.running() < 1.0).then(|| format!("{:.2}%", 100.0 * count.running())),
                count.relative_error().map(|error| format!("+-{:.2}%", 100.0 * error)),
            ];
            if count != GivenCount::ABSENT {
                rows.push(words.into_iter().flatten().collect::<Vec<_>>().join(" "));
            }
        }
    }
    rows
}

#[track_caller]
fn rows(file: &str) -> Vec<String> {
    describe(&blocks(file))
}

#[track_caller]
fn error(file: impl AsRef<[u8]>) -> Error {
    let Outcome { blocks, notes, error } = read(&file);
    let file = String::from_utf8_lossy(file.as_ref());
    error.unwrap_or_else(|| panic!("read {:?} {notes:?} from\n{file}", describe(&blocks)))
}

/// Rows of text below perf's title.
fn titled(rows: &str) -> String {
    format!("\n Performance counter stats for 'make':\n\n{rows}\n\n")
}
