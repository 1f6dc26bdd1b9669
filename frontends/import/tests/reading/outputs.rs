//! How rows become columns, places, blocks and outputs.

use std::fmt::Write;

use pmuscope_import::{Block, Column};

use crate::{blocks, describe, error, read, rows, titled};

/// `-x,` from rows such as `1 CPU0 7 a`: a time, a place, a count and an event.
fn intervals(rows: &[&str]) -> String {
    rows.iter().fold(String::new(), |file, row| {
        let (lead, event) = row.rsplit_once(' ').unwrap();
        let lead = lead.replacen(' ', ".000000000,", 1).replace(' ', ",");
        format!("{file}{lead},,{event},9,100.00,,\n")
    })
}

fn names(block: &Block) -> Vec<&str> {
    block.columns().iter().map(Column::name).collect()
}

#[test]
fn a_repeated_event_is_a_further_column_in_either_order_of_rows() {
    let by_event = ["1 CPU0 1 a", "1 CPU1 4 a", "1 CPU0 2 b", "1 CPU0 3 a", "1 CPU1 5 a"];
    let by_place = ["1 CPU0 1 a", "1 CPU0 2 b", "1 CPU0 3 a", "1 CPU1 4 a", "1 CPU1 5 a"];
    for file in [intervals(&by_event), intervals(&by_place)] {
        let block = &blocks(&file)[0];
        assert_eq!(names(block), ["a", "b", "a"]);
        let values: Vec<_> = block.counts().iter().map(|count| count.value().ok()).collect();
        assert_eq!(values, [Some(1.0), Some(2.0), Some(3.0), Some(4.0), None, Some(5.0)]);
    }
}

#[test]
fn columns_and_places_grow_and_keep_their_indices() {
    let lines = ["1 CPU0 1 a", "2 CPU0 2 a", "3 CPU1 3 a", "4 CPU0 4 b", "5 CPU1 5 a"];
    let blocks = blocks(&intervals(&lines));
    assert_eq!(describe(&blocks), lines.map(|line| &line[2..]));
    let changes: Vec<_> = blocks.windows(2).map(|two| two[0].shape() != two[1].shape()).collect();
    assert_eq!(changes, [false, true, true, false]);
    assert_eq!((names(&blocks[4]), blocks[4].places().len()), (vec!["a", "b"], 2));
}

#[test]
fn each_output_starts_afresh() {
    let csv = "1,,cs,9,100.00,,\n2,,faults,9,100.00,,\n";
    let started = format!("# started on Monday\n\n{csv}");
    let timed = intervals(&["2 1 cs", "2 2 faults"]);
    let text = titled("  1  cs\n  2  faults");
    let files = [
        started.repeat(2),
        "# started on Monday\n\n1,cs\n2,faults\n".repeat(2),
        text.repeat(2),
        format!("# started on Monday\n{text}").repeat(2),
        format!("{csv}\n{csv}"),
        format!("$ perf stat\n{csv}").repeat(2),
        format!("{timed}{}", timed.replace("2.0", "1.0")),
        format!("{timed}$ perf stat\n{text}"),
        format!("{text}{csv}"),
        format!("{csv}{}", csv.replace(',', ";")),
    ];
    for file in files {
        let blocks = read(&file).blocks;
        assert_eq!(describe(&blocks), ["1 cs", "2 faults"].repeat(2), "{file}");
        assert_eq!(blocks.iter().map(Block::output).collect::<Vec<_>>(), [0, 1], "{file}");
        assert_eq!(blocks[0].shape(), blocks[1].shape());
    }
    let blocks = blocks(&(text + &titled("  3  faults")));
    assert_eq!(names(&blocks[1]), ["faults"]);
    assert_ne!(blocks[0].shape(), blocks[1].shape());
}

#[test]
fn limits_are_named() {
    let file = |rows: u32, row: fn(u32) -> (u32, u32)| {
        (0..rows).map(row).fold(String::new(), |mut file, (cpu, event)| {
            writeln!(file, "CPU{cpu},1,,e{event},9,100.00,,").unwrap();
            file
        })
    };
    assert_eq!(rows(&file(8192, |n| (n, 0))).len(), 8192);
    assert!(error(file(65_537, |n| (n, 0))).to_string().contains("65,536 CPUs"));
    assert!(error(file(65_537, |_| (0, 0))).to_string().contains("65,536 events"));
    assert!(error(file(4097, |n| (n, n))).to_string().contains("16,777,216"));
}
