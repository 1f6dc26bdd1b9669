//! The call-graph browser, in a real terminal.

use pmuscope_tests::Terminal;

use crate::annotate::hot_loop;
use crate::run::{Folder, PROGRAM};

/// The text of the reversed row, and that of the source line above it.
fn cursor(terminal: &Terminal) -> (String, String) {
    let (styled, plain) = (terminal.styled_screen(), terminal.screen());
    let is_reversed = |line: &&str| line.contains("[7m") || line.contains(";7m");
    // The first row has the tabs.
    let row = 1 + styled.lines().skip(1).position(|line| is_reversed(&line)).unwrap();
    let rows: Vec<_> = plain.lines().take(row + 1).collect();
    let source = rows.iter().rfind(|line| line.contains("known.c:")).unwrap_or(&"");
    (rows[row].trim().to_owned(), (*source).to_owned())
}

#[test]
fn a_frame_below_the_top_is_annotated_at_its_hot_loop() {
    let Some(known) = hot_loop() else { return };
    let Some(terminal) = Terminal::open(known.folder()) else { return };
    terminal.start(&format!("'{PROGRAM}' report --no-children")).wait_for("Overhead");
    terminal.enter("sleaf").press(&["Enter", "Down"]);
    let chain = terminal.wait_until(|screen| {
        let is_there = screen.lines().any(|line| line.trim() == "main");
        (is_there && cursor(&terminal).0 == "middle").then(|| screen.to_owned())
    });

    terminal.type_in("a").wait_for("middle in ").wait_for("follow jump");
    let (instruction, source) = cursor(&terminal);
    assert!(instruction.contains('%') && source.contains("known.c:11"), "{}", terminal.screen());
    terminal.press(&["End"]).wait_for("<leaf>");

    terminal.press(&["Escape"]).wait_until(|screen| (screen == chain).then_some(()));
    terminal.quit();

    terminal.start(&format!("'{PROGRAM}' annotate leaf")).wait_for("follow jump");
    assert!(cursor(&terminal).1.contains("known.c:7"), "{}", terminal.screen());
    terminal.press(&["Escape"]).wait_for("Children");
    terminal.quit();
}

#[test]
fn standard_input_is_browsed_with_the_terminals_keys() {
    let folder = Folder::new();
    let Some(terminal) = Terminal::open(folder.path()) else { return };
    folder.write("stacks", "main;parse 3\nmain;eval 1\n");
    for flag in ["", "--tui", "--gui"] {
        terminal.start(&format!("cat stacks | '{PROGRAM}' report {flag}"));
        terminal.wait_for("standard input").press(&["Enter"]).wait_for("25.00% eval");
        terminal.quit();
    }
    terminal.start(&format!("'{PROGRAM}' report --stdio stacks")).wait_for("--25.00%--eval");
    assert_eq!(terminal.restored(), 0);
}
