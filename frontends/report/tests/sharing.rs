//! The flame graph and the page's data. `web/tests` opens both in a browser.

use std::fmt::Write;
use std::io::Cursor;

use pmuscope_profile::{Order, Profile, Query, Reader, View};
use pmuscope_report::profile::{FlameGraph, Report};
use serde_json::{Value, json};

fn read(stacks: impl Into<Vec<u8>>) -> Profile {
    Reader::new().read(Cursor::new(stacks.into())).unwrap()
}

fn views<'p>(profile: &'p Profile, query: &Query) -> Vec<View<'p>> {
    (0..profile.events().len()).map(|event| View::new(profile, event, query).unwrap()).collect()
}

const STACKS: &str = "main;parse;lex 30\nmain;parse 10\nmain;eval;eval 40\nmain;eval;lex 20\n";

fn change<'v, 'p>(
    before: &'v View<'p>,
    after: &'v View<'p>,
    compares_shares: bool,
) -> FlameGraph<'v, 'p> {
    FlameGraph { baseline: Some(("", before)), compares_shares, ..FlameGraph::new("", after) }
}

fn svg(graph: FlameGraph<'_, '_>) -> String {
    let mut svg = String::new();
    graph.write_svg(&mut svg).unwrap();
    svg
}

fn between<'t>(text: &'t str, start: &str, end: &str) -> &'t str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

/// Each one's depth, start, width, title and colour.
fn boxes(svg: &str) -> Vec<String> {
    let describe = |line| {
        let parts = [("data-box=\"", "\""), ("<title>", "</title>"), ("fill=\"", "\"")];
        parts.map(|(start, end)| between(line, start, end)).join(" ")
    };
    svg.lines().filter(|line| line.starts_with("<g data-box")).map(describe).collect()
}

fn page(stacks: &str) -> String {
    let mut page = String::new();
    Report::new(&views(&read(stacks), &Query::new())).write_html(&mut page, "title").unwrap();
    page
}

fn data(page: &str) -> Value {
    serde_json::from_str(between(page, "id=\"data\">", "</script>")).unwrap()
}

#[test]
fn boxes_are_as_wide_as_their_stacks_weigh() {
    let (before, after) =
        (read(STACKS), read("main;parse;lex 30\nmain;eval;eval 80\nmain;new 10\n"));
    let [before, after] = [&before, &after].map(|it| views(it, &Query::new()).remove(0));
    let graphs = [
        FlameGraph::new("", &before),
        FlameGraph { order: Order::Callee, ..FlameGraph::new("", &before) },
        change(&before, &after, false),
        change(&before, &after, true),
    ];
    insta::assert_snapshot!(graphs.map(|graph| boxes(&svg(graph)).join("\n")).join("\n\n"));
}

#[test]
fn the_picture_says_what_it_leaves_out() {
    let profile = read(STACKS);
    let view = &views(&profile, &Query::new())[0];
    assert!(!svg(FlameGraph::new("", view)).contains("left out"));
    let cut = svg(FlameGraph { threshold: Some(25.0), ..FlameGraph::new("", view) });
    assert!(cut.contains("boxes under 25% are left out"));
    assert_eq!(boxes(&cut).len(), 6);
}

#[test]
fn a_profile_that_weighs_nothing_is_drawn_without_dividing_by_it() {
    let profile = read("main;idle 0\n");
    let view = &views(&profile, &Query::new())[0];
    assert_eq!(boxes(&svg(change(view, view, true))).len(), 2);
    assert_eq!(
        data(&page("main;idle 0\n"))["events"][0]["stacks"]["list"],
        json!([[0, [0, 1], 0, 0, 0.0]])
    );
}

#[test]
fn names_cannot_end_an_element_or_break_the_xml() {
    let name = "</script><!--]]>&\"\x1b[2J\u{ffff}";
    let stacks = format!("main;{name} 1\n");
    let page = page(&stacks);
    assert_eq!(page.matches("</script>").count(), 2);
    let shown = json!(r#"</script><!--]]>&"\u{1b}[2J\u{ffff}"#);
    assert!(data(&page)["texts"].as_array().unwrap().contains(&shown));

    let svg = svg(FlameGraph::new(name, &views(&read(&*stacks), &Query::new())[0]));
    assert!(svg.contains(r"&lt;/script&gt;&lt;!--]]&gt;&amp;&quot;\u{1b}[2J\u{ffff} (1, 100.00%)"));
    assert_eq!((svg.matches("</script>").count(), svg.matches("]]>").count()), (2, 1));
    assert!(![page, svg].concat().contains(['\x1b', '\u{ffff}']));
}

#[test]
fn a_small_change_of_a_box_shows_beside_a_huge_one() {
    let (before, after) = (read("gone 1\nsame 999\n"), read("huge 777000000\nsame 999\n"));
    let [before, after] = [&before, &after].map(|it| views(it, &Query::new()).remove(0));
    let boxes = boxes(&svg(change(&before, &after, false)));
    assert_eq!(
        boxes[2..],
        [
            "0 0.0000000 1.0000000 all (1,000 before, 777,000,999 after, 777,001 times as much) #fa695a",
            "1 0.0000000 0.0010000 gone (1 before, 0 after, gone) #509bf5",
            "1 0.0010000 0.9990000 same (999 before, 999 after, +0.00%) #d6d6da",
        ]
    );
}

/// The names and the weight of each stack on a page.
fn stacks_on(data: &Value) -> Vec<(Vec<&str>, f64)> {
    let stacks = &data["events"][0]["stacks"];
    let number = |value: &Value| usize::try_from(value.as_u64().unwrap()).unwrap();
    let name = |site| {
        let label = &stacks["labels"][number(&stacks["sites"][number(site)][0])];
        data["texts"][number(&label[0])].as_str().unwrap()
    };
    let (mut path, mut all) = (Vec::new(), Vec::new());
    for stack in stacks["list"].as_array().unwrap() {
        path.truncate(number(&stack[0]));
        path.extend(stack[1].as_array().unwrap().iter().map(name));
        all.push((path.clone(), stack[4].as_f64().or(stacks["step"].as_f64()).unwrap()));
    }
    all
}

#[test]
fn a_large_profile_is_thinned_fairly_and_the_page_says_so() {
    let mut stacks = String::from("main;hot 3000\n");
    let deep = ";f".repeat(60);
    for number in 0..9000 {
        let last = if number % 7 < 2 { "copy" } else { "other" };
        writeln!(stacks, "main;part{};call{}{deep};{last} 1", number % 3, number / 3).unwrap();
    }
    let page = page(&stacks);
    assert!(page.len() < 1_500_000, "{}", page.len());
    let data = data(&page);
    assert!(data["events"][0]["notes"][0].as_str().unwrap().contains("are thinned"));

    let (kept, step) = (stacks_on(&data), data["events"][0]["stacks"]["step"].as_f64().unwrap());
    let weight = |name| kept.iter().filter(|it| it.0.contains(&name)).map(|it| it.1).sum::<f64>();
    assert_eq!(weight("hot"), 3000.0);
    for part in ["part0", "part1", "part2"] {
        assert!((weight(part) - 3000.0).abs() <= step, "{}", weight(part));
    }
    // Cutting off the light branches would leave none of it.
    assert!((weight("copy") / (9000.0 * 2.0 / 7.0) - 1.0).abs() < 0.05, "{}", weight("copy"));
}

#[test]
fn a_few_heavy_stacks_do_not_coarsen_the_step_of_the_light_ones() {
    let mut stacks = String::from("main;idle 1000000000000\n");
    for number in 0..100_000 {
        writeln!(stacks, "main;part{};call{} 10", number % 400, number / 400).unwrap();
    }
    let step = data(&page(&stacks))["events"][0]["stacks"]["step"].as_f64().unwrap();
    assert!(step < 30.0, "{step}");
}
