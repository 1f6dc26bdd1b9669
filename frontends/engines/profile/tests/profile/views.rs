//! Entries and trees, against the plainest way to work them out.

use std::collections::BTreeMap;

use pmuscope_profile::{Branch, Key, Layout, Order, Query, Share, Trees, View};
use pmuscope_report::profile::Report;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{own, read, seeded};

/// The weight of each path from a root.
type Paths = BTreeMap<String, f64>;

fn paths_below<'p>(view: &View<'p>, roots: Vec<Branch<'p>>) -> Paths {
    let (mut paths, mut open) =
        (Paths::new(), roots.into_iter().map(|it| (String::new(), it)).collect::<Vec<_>>());
    while let Some((above, branch)) = open.pop() {
        let path = above + branch.name();
        open.extend(view.branches(&branch).into_iter().map(|it| (path.clone(), it)));
        paths.insert(path, branch.period().unwrap());
    }
    paths
}

/// A stack is a word with a letter for each function, in the order in which the tree runs.
fn paths_of<'s>(stacks: impl Iterator<Item = (&'s str, u8)>) -> Paths {
    let mut paths = Paths::new();
    for (stack, weight) in stacks {
        (1..=stack.len())
            .for_each(|end| *paths.entry(stack[..end].into()).or_default() += f64::from(weight));
    }
    paths
}

fn fold(stacks: &[(String, u8)]) -> String {
    let line = |(stack, weight): &(String, u8)| {
        format!("{} {weight}\n", stack.chars().map(String::from).collect::<Vec<_>>().join(";"))
    };
    stacks.iter().map(line).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_sample_counts_once_for_each_function_however_it_recurs(stacks in vec(("[a-d]{1,7}", 1..9_u8), 1..12)) {
        let profile = read(fold(&stacks));
        let view = View::new(&profile, 0, &Query::new()).unwrap();
        let reversed: Vec<(String, _)> = stacks.iter().map(|(it, weight)| (it.chars().rev().collect(), *weight)).collect();
        for entry in view.entries() {
            let function = entry.function().unwrap();
            let name = function.name();
            let sum = |has: &dyn Fn(&str) -> bool| stacks.iter().filter(|it| has(&it.0)).map(|it| f64::from(it.1)).sum();
            prop_assert_eq!(entry.self_weight().period(), Some(sum(&|it| it.ends_with(name))));
            prop_assert_eq!(entry.children().period(), Some(sum(&|it| it.contains(name))));
            for (order, stacks) in [(Order::Caller, &stacks), (Order::Callee, &reversed)] {
                let expected = paths_of(stacks.iter().filter_map(|(it, weight)| Some((&it[it.find(name)?..], *weight))));
                prop_assert_eq!(&paths_below(&view, view.roots(entry, order)), &expected);
                prop_assert_eq!(&paths_below(&view, Vec::from_iter(view.root_at(function, order))), &expected);
            }
        }
        let whole = paths_of(stacks.iter().map(|(it, weight)| (it.as_str(), *weight)));
        prop_assert_eq!(paths_below(&view, view.all_roots(Order::Caller)), whole);
    }
}

#[test]
fn a_fractal_share_is_of_all_the_parents_samples() {
    let profile = read("a 5\na;b 5\nc 10\n");
    let view = View::new(&profile, 0, &Query::new().only(Key::Symbol, ["a"])).unwrap();
    let b = &view.branches(&view.roots(&view.entries()[0], Order::Caller)[0])[0];
    assert_eq!(
        [Share::Parent, Share::Total].map(|share| b.percent(share)),
        [Some(50.0), Some(25.0)]
    );
}

const SCRIPT: &str = "\
a 1/1 1.0: 1 e:\n\t12 f(int) (/lib/x.so)\n\t20 g (/bin/y)\n\t20 g (/bin/y)\n
a 1/2 1.0: 2 e:\n\t12 f(int) (/lib/x.so)\n\t30 main (/bin/y)\n
b 3/3 1.0: 5 e:\n\t24 g (/bin/y)\n\t30 main (/bin/y)\n";

#[test]
fn a_view_zooms_into_a_thread_a_library_or_a_function() {
    let (profile, by_symbol) = (read(SCRIPT), || Query::new().sort([Key::Symbol]));
    assert_eq!(own(&profile, &by_symbol().only(Key::Tid, ["2", "3"])), ["g 5", "f(int) 2"]);
    for (key, name) in
        [(Key::Dso, "x.so"), (Key::Dso, "/lib/x.so"), (Key::Symbol, "f"), (Key::Comm, "a")]
    {
        assert_eq!(own(&profile, &by_symbol().only(key, [name])), ["f(int) 3"]);
    }
    assert!(own(&profile, &by_symbol().only(Key::Dso, [".so"])).is_empty());

    let all = View::new(&profile, 0, &by_symbol()).unwrap();
    let g = all.entries()[1].function().unwrap();
    assert_eq!(own(&profile, &by_symbol().through(g)), ["g 5", "f(int) 1"]);
    let total = |query: Query| View::new(&profile, 0, &query.through(g)).unwrap().total();
    assert_eq!([total(by_symbol()), total(by_symbol().relative(true))], [Some(8.0), Some(6.0)]);
    assert_eq!(all.addresses(g), [(0x20, [0.0, 1.0, 0.0]), (0x24, [5.0, 0.0, 0.0])]);
}

#[test]
fn an_event_has_the_same_entries_however_many_others_there_are() {
    let others = (0..9).map(|at| format!("z 9/9 9.5: 1 other{at}:\n\t99 g (/z)\n\n"));
    let (alone, among) = (read(SCRIPT), read(format!("{SCRIPT}\n{}", others.collect::<String>())));
    for query in [Query::new(), Query::new().sort([Key::Address]).only(Key::Symbol, ["g"])] {
        assert_eq!(own(&among, &query), own(&alone, &query));
    }
    assert_eq!(crate::folded(&among, 0), crate::folded(&alone, 0));
}

#[test]
fn a_limit_on_stacks_keeps_their_innermost_frames() {
    let profile = read("a;b;c 1\n");
    let view = View::new(&profile, 0, &Query::new().max_stack(2)).unwrap();
    assert_eq!(
        paths_below(&view, view.all_roots(Order::Caller)).into_keys().collect::<Vec<_>>(),
        ["b", "bc"]
    );
}

#[test]
fn the_deepest_stacks_need_no_room_on_the_machines() {
    let work = || {
        let profile = read(format!("{}leaf 1\n", "again;".repeat(20_000)));
        let views = [View::new(&profile, 0, &Query::new()).unwrap()];
        for layout in [Layout::Graph, Layout::Flat] {
            let (mut trees, mut text) = (Trees::default(), String::new());
            trees.layout = layout;
            Report { trees: Some(trees), ..Report::new(&views) }.write_text(&mut text).unwrap();
            assert_eq!(text.matches("again").count(), 20_001);
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}
