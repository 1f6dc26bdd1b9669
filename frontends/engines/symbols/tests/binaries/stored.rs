//! The names that a recording stores.

use std::fs::File;
use std::sync::Arc;

use pmuscope_symbols::{Binary, JitClock, ProblemKind, Search, Source, Symbolizer};

use crate::built::{Built, places};
use crate::jitdump::dump;

const KALLSYMS: &str = r"printf '1000 T _text\n1100 T schedule\n1200 T _etext\n' >kallsyms";

fn saved(search: Search, source: &Source, positions: &[u64]) -> Vec<u8> {
    let symbolizer = Symbolizer::new(search);
    symbolizer.save_names(&[(symbolizer.binary(source.clone()), positions.to_vec())])
}

fn loaded(search: Search, source: &Source, names: &[u8]) -> Arc<Binary> {
    let symbolizer = Symbolizer::new(search);
    symbolizer.load_names(names).unwrap();
    symbolizer.binary(source.clone())
}

/// The symbol at `position`, and then each frame.
fn named(binary: &Binary, position: u64) -> String {
    let Some(address) = binary.locate(position) else { return String::new() };
    let symbol = binary.symbol(address).map(|it| it.name().into_owned());
    symbol.into_iter().chain(places(binary, address)).collect::<Vec<_>>().join(", ")
}

/// A program, its source, and the position of its call of `puts`.
#[track_caller]
fn program(flags: &str) -> Option<(Built, Source, u64)> {
    let built = Built::by(&["gcc", "objdump"], &format!("gcc -O1 -g -pie -fPIE {flags} a.c"))?;
    let (source, call) =
        (Source::elf(built.path("a.out")), built.after_call("objdump", "a.out") - 1);
    Some((built, source, call))
}

#[test]
fn the_names_outlast_a_rebuild_and_the_file() {
    for (flag, id) in [("0xabcdef12", &[0xab, 0xcd, 0xef, 0x12][..]), ("none", &[])] {
        let Some((built, source, call)) = program(&format!("-Wl,--build-id={flag}")) else {
            return;
        };
        let source = source.with_build_id(id);
        let names = saved(Search::default(), &source, &[call]);
        assert!(named(&loaded(Search::default(), &source, &names), call - 1).starts_with("hidden"));
        let rebuild = "sed -i s/hidden/hiddem/ a.c; gcc -O1 -g a.c; touch -d tomorrow a.out";
        for (script, kind) in [(rebuild, ProblemKind::Mismatch), ("rm a.out", ProblemKind::Missing)]
        {
            built.sh(script);
            // The names come last in a stream.
            let symbolizer = Symbolizer::new(Search::default());
            let binary = symbolizer.binary(source.clone());
            binary.locate(call);
            symbolizer.load_names(&names).unwrap();
            assert_eq!(named(&binary, call), "hidden, greet a.c:3, hidden a.c:6");
            assert_eq!(
                (named(&binary, call - 1).as_str(), binary.code(call..call + 1)),
                ("", None)
            );
            assert_eq!(binary.file_problem().unwrap().kind(), kind);
            assert_eq!(symbolizer.problems(), []);
        }
    }
}

#[test]
fn a_debug_file_that_comes_later_improves_on_them() {
    let Some((built, source, call)) = program("-Wl,--build-id") else { return };
    let source = source.with_build_id(built.id("a.out").as_bytes());
    built.sh("mv a.out whole; strip whole -o a.out");
    let names = saved(Search::default(), &source, &[call]);
    for script in ["", "rm a.out"] {
        built.sh(script);
        let binary = loaded(Search::default(), &source, &names);
        assert!(
            named(&binary, call).starts_with("a.out+0x")
                && binary.symbol(call).unwrap().is_synthetic()
        );
        assert_eq!(binary.problem().unwrap().kind(), ProblemKind::Stripped);
    }
    built.sh("mv whole a.out");
    let binary = loaded(Search::default(), &source, &names);
    assert_eq!(named(&binary, call), "hidden, greet a.c:3, hidden a.c:6");
    assert_eq!(binary.problem(), None);
}

#[test]
fn after_a_refusal_only_a_build_id_lets_a_file_in() {
    let Some((built, source, call)) = program("-Wl,--build-id") else { return };
    let with_id = source.clone().with_build_id(built.id("a.out").as_bytes());
    for (source, is_used) in [(source, false), (with_id, true)] {
        let symbolizer = Symbolizer::new(Search::default());
        symbolizer.refuse(source.clone(), ProblemKind::Mismatch, "its process had ended");
        let names = symbolizer.save_names(&[(symbolizer.binary(source.clone()), vec![call])]);
        let binary = loaded(Search::default(), &source, &names);
        assert_eq!(named(&binary, call).starts_with("hidden"), is_used);
        let cause = binary.problem().map(|it| it.cause().to_owned());
        assert_eq!(cause.as_deref(), (!is_used).then_some("its process had ended"));
    }
}

#[test]
fn the_kernels_names_yield_only_to_a_file_that_the_user_gives() {
    let built =
        Built::by(&[], &format!("{KALLSYMS}; sed s/schedule/chosen/ kallsyms >chosen")).unwrap();
    let (source, list) =
        (Source::kernel("_text", 0x9000), |name| Search::default().kallsyms(built.path(name)));
    let names = saved(list("kallsyms"), &source, &[0x9110, 0x9300]);
    for (search, name, has_problem) in [
        (Search::default(), "schedule", false),
        (list("chosen"), "chosen", false),
        (list("absent"), "schedule", true),
    ] {
        let kernel = loaded(search, &source, &names);
        assert_eq!([0x9110, 0x9300, 0x9400].map(|it| named(&kernel, it)), [name, "", ""]);
        assert_eq!(kernel.problem().is_some(), has_problem);
    }
}

/// Saves a position each of a JIT map, a jitdump, a missing library and the kernel.
fn of_each_kind() -> (Vec<u8>, [(Source, u64); 4]) {
    let built = Built::by(&[], &format!("{KALLSYMS}; echo '10 8 generated' >map")).unwrap();
    built.write("dump", dump());
    let sources = [
        (Source::jit(u32::MAX), 0x11),
        (Source::jitdump("/absent/jit-1.dump"), 173),
        (Source::elf("/absent/lib.so").with_build_id(&[1, 2]).with_inode(3, 4), 5),
        (Source::kernel("_text", 0x9000), 0x9110),
    ];
    let symbolizer = Symbolizer::new(Search::default().kallsyms(built.path("kallsyms")));
    for ((source, _), name) in sources.iter().zip(["map", "dump"]) {
        symbolizer.provide(source.clone(), File::open(built.path(name)).unwrap());
    }
    let wanted =
        sources.clone().map(|(source, position)| (symbolizer.binary(source), vec![position]));
    (symbolizer.save_names(&wanted), sources)
}

/// The file is never made again, since recordings hold such bytes.
#[test]
fn the_first_format_still_opens() {
    let (current, sources) = of_each_kind();
    for names in [&current[..], include_bytes!("names-1.pb")] {
        let binaries = sources.clone().map(|(source, _)| loaded(Search::default(), &source, names));
        let found = binaries.iter().zip(&sources).map(|(binary, source)| named(binary, source.1));
        assert_eq!(found.collect::<Vec<_>>(), ["generated", "old, old a.js:9", "", "schedule"]);
        let jitdump = binaries[1].jitdump().unwrap();
        let moved = jitdump.loads()[2];
        assert_eq!((moved.time, moved.address, moved.len, moved.offset), (20, 0x2000, 4, 171));
        assert_eq!(jitdump.clock(), JitClock::Cycles);
        let problems = binaries.map(|binary| binary.problem().map(|it| it.kind()));
        assert_eq!(problems, [None, None, Some(ProblemKind::Missing), None]);
    }
}

#[test]
fn damaged_names_never_panic() {
    let ((whole, sources), mut refused) = (of_each_kind(), 0);
    for (at, byte) in (0..whole.len()).flat_map(|at| [0, 1, 2, 0x7f, 0xff].map(|byte| (at, byte))) {
        let (mut names, symbolizer) =
            (whole.clone(), Symbolizer::new(Search::default().symfs("/absent")));
        names[at] = byte;
        refused += usize::from(symbolizer.load_names(&names).is_err());
        for (source, position) in &sources {
            named(&symbolizer.binary(source.clone()), *position);
        }
    }
    assert!((10..5 * whole.len()).contains(&refused), "{refused}");
    let later = Symbolizer::new(Search::default()).load_names(b"\x08\x02").unwrap_err();
    assert!(later.cause().contains("later version"), "{later}");
}
