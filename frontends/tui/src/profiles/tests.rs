use std::fmt::Write;
use std::fs;
use std::io::Cursor;

use insta::assert_snapshot;
use pmuscope_profile::{Profile, Reader, Trees, View};
use pmuscope_tests::needs;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::{Panes, ProfileBrowser, ProfileOptions};
use crate::input::Input;
use crate::terminal::App;
use crate::testing::{any_input, text_of, typed};

const STACKS: &str = "main;parse;lex 30\nmain;parse 10\nmain;eval;eval;lex 15\nmain;eval 5\nidle 1";

fn read(text: impl Into<Vec<u8>>) -> Profile {
    Reader::new().read(Cursor::new(text.into())).unwrap()
}

#[track_caller]
fn reference(name: &str) -> Option<Profile> {
    Some(read(fs::read(needs::shared()?.join("profiles").join(name)).unwrap()))
}

fn known_stacks() -> Option<Profile> {
    reference("known-stacks/known.perf-script")
}

fn browse(profile: &Profile) -> ProfileBrowser<'_> {
    let options = ProfileOptions { trees: Some(Trees::default()), ..ProfileOptions::default() };
    let view = |event| View::new(profile, event, &options.query).unwrap();
    let views = (0..profile.events().len()).map(view).collect();
    let mut browser = ProfileBrowser::new(views, "the input", options).unwrap();
    browser.resize(Rect::new(0, 0, 80, 24));
    browser
}

impl ProfileBrowser<'_> {
    fn buffer(&self) -> Buffer {
        let mut screen = Buffer::empty(self.screen);
        self.draw(&mut screen);
        screen
    }

    /// The screen after these keys.
    fn after(&mut self, keys: &str) -> String {
        assert!(typed(keys).all(|input| self.handle(input)));
        text_of(&self.buffer())
    }

    /// The screens after each series of keys, without their empty rows.
    fn tour<const N: usize>(&mut self, steps: [&str; N]) -> String {
        let without_gaps = |screen: String| {
            screen.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
        };
        steps.map(|keys| without_gaps(self.after(keys))).join("\n\n\n")
    }

    fn cursor_row(&self) -> String {
        let (screen, body) = (self.buffer(), Panes::of(self).body);
        let row = body.rows().position(|row| {
            row.positions().any(|at| screen[at].modifier.contains(Modifier::REVERSED))
        });
        let line = usize::from(body.y) + row.unwrap();
        text_of(&screen).lines().nth(line).unwrap().trim().to_owned()
    }
}

#[test]
fn with_children_in_each_order_and_share() {
    let Some(profile) = known_stacks() else { return };
    assert_snapshot!(browse(&profile).tour(["", "jje", "%", "Cslex\n\x1bre", "%"]));
}

#[test]
fn without_children_in_each_order_and_share() {
    let Some(profile) = known_stacks() else { return };
    assert_snapshot!(browse(&profile).tour(["og", "e", "%", "re", "%"]));
}

#[test]
fn looking_closer() {
    let Some(profile) = known_stacks() else { return };
    let steps = ["H", "Cseval\n\x1bbe\te", "\x1bz", "\x1bf", "jjjjj\n", "\x1b\x1ba"];
    assert_snapshot!(browse(&profile).tour(steps));
}

#[test]
fn simpleperfs_text_has_a_tab_for_each_event() {
    let Some(profile) = reference("simpleperf-text/two-events.full-caller.txt") else { return };
    assert_snapshot!(browse(&profile).tour(["", "\t", ">>f"]));
}

#[test]
fn simpleperfs_trees_open_as_they_were_printed() {
    let Some(profile) = reference("known-stacks/simpleperf.caller.txt") else { return };
    assert_snapshot!(browse(&profile).tour(["", "jje"]));
}

#[test]
fn help() {
    let profile = read(STACKS);
    let mut browser = browse(&profile);
    browser.resize(Rect::new(0, 0, 80, 48));
    assert_snapshot!(browser.tour(["?"]));
}

#[test]
fn escape_comes_back_to_the_same_place() {
    let profile = read(STACKS);
    let mut browser = browse(&profile);
    let before = (browser.after("\nj\nj"), browser.cursor_row());
    assert_eq!(before.1, "49.18% lex");
    for detour in ["a", "A", "bj", "fj", "zj", "?", "i"] {
        assert_ne!(browser.after(detour), before.0, "{detour}");
        assert_eq!((browser.after("\x1b"), browser.cursor_row()), before, "{detour}");
    }
}

#[test]
fn a_run_with_no_fork_opens_as_one() {
    let profile = read("a;b;c;d;x 3\na;b;c;d;y 1");
    let screen = browse(&profile).after("\n");
    let rows: Vec<_> = screen.lines().skip(4).take(5).map(str::trim).collect();
    assert_eq!(rows, ["b", "c", "d", "75.00% x", "25.00% y"]);
}

#[test]
fn each_column_sorts_both_ways() {
    let profile = read(STACKS);
    let mut browser = browse(&profile);
    let first = ["", "R", "S", "R", "S", "R"].map(|keys| {
        browser.after(keys);
        browser.cursor_row().rsplit(' ').next().unwrap().to_owned()
    });
    assert_eq!(first, ["main", "idle", "lex", "main", "eval", "parse"]);
}

#[test]
fn there_is_no_cap_on_entries_or_on_depth() {
    let mut stacks = (0..16_384).fold(String::new(), |all, depth| all + &format!("f{depth};"));
    stacks.push_str("deepest 5000\n");
    (0..5000).for_each(|number| writeln!(stacks, "light{number:04} 1").unwrap());
    let profile = read(stacks);
    let mut browser = browse(&profile);
    browser.after("G");
    assert!(browser.cursor_row().ends_with("light4999"), "{}", browser.cursor_row());
    browser.after("sf0\nH");
    assert_eq!(browser.cursor_row(), "deepest");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let profile = read("a\x1b]0;title\x07;b\u{9b}2J\u{202e} 1\na\x1b]0;c\x1b[1m 1");
    for keys in ["", "E", "b", "f", "fjj", "z"] {
        let screen = browse(&profile).after(keys).replace('\n', "");
        assert!(!screen.contains(char::is_control) && !screen.contains('\u{202e}'), "{screen}");
        assert!(screen.contains(r"\u{"), "{screen}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_keys_at_any_size_leave_a_screen_that_can_be_drawn(
        steps in prop::collection::vec(
            (any_input("12\tsnpcCeEHabbfftdzro%SR<>i?jjjlTT é世"), prop_oneof![0..12_u16, 0..120_u16], 0..30_u16),
            80,
        ),
        is_timed: bool,
    ) {
        let profile = if is_timed { phases() } else { read(STACKS) };
        let mut browser = browse(&profile);
        for (input, width, height) in steps {
            browser.handle(input);
            browser.resize(Rect::new(0, 0, width, height));
            prop_assert!(browser.after("").lines().count() <= height.into());
        }
    }
}

#[test]
fn times_have_units_and_broken_stacks_their_remedy() {
    let profile = read(
        "a 1 1.0: 300000000 cpu-clock:\n\t10 f (/a)\n\na 1 2.5: 900000000 cpu-clock:\n\t20 main (/a)\n",
    );
    let mut browser = browse(&profile);
    let screen = browser.after("");
    for part in ["Total 1.20 s  Duration 1.50 s", "25.0% of the stacks are broken: they end early"]
    {
        assert!(screen.contains(part), "{screen}");
    }
    assert!(browser.after("i").contains("--call-graph dwarf"));
}

/// For two seconds: thread 1 parses and then evaluates, and in the second half thread 2 helps.
fn phases() -> Profile {
    let mut text = String::new();
    for tick in 0..200 {
        let functions = if tick < 100 { &["parse"][..] } else { &["eval", "help"] };
        for (tid, function) in (1..).zip(functions) {
            let time = 100.0 + f64::from(tick) / 100.0;
            let stack = format!("\t10 {function} (/app)\n\t20 main (/app)\n");
            writeln!(text, "app 1/{tid} {time:.2}: 10000000 cpu-clock:\n{stack}").unwrap();
        }
    }
    Reader::new().timed(true).read(Cursor::new(text)).unwrap()
}

#[test]
fn a_range_or_a_thread_of_the_timeline_narrows_the_table_and_the_flame_graph() {
    let profile = phases();
    assert_snapshot!(browse(&profile).tour(["", "T\n>>", "\n", "\x1bfTjt"]));
}

#[test]
fn two_clicks_choose_a_range() {
    let profile = phases();
    let mut browser = browse(&profile);
    let row = Panes::of(&browser).lanes.y;
    for x in [79, 60] {
        browser.handle(Input::Click((x, row).into()));
    }
    let screen = browser.after("");
    assert!(screen.contains("Only from 1.28s to 1.99s") && !screen.contains("parse"), "{screen}");
}
