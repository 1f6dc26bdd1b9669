//! Debug information in `.dwo` and `.dwp` files, and in the supplements of `dwz`.

use pmuscope_symbols::{ProblemKind, Search, Source, Symbolizer};

use crate::built::{Built, places, range_of};

const WHOLE: [&str; 2] = ["greet a.c:3", "hidden a.c:6"];

/// A program of two units, each with its `.dwo`, and the address of its call of `puts`.
#[track_caller]
fn split(version: u32) -> Option<(Built, u64)> {
    let compile = format!("gcc -O1 -gdwarf-{version} -gsplit-dwarf -c b.c a.c");
    let script = format!("echo 'void other(void) {{}}' >b.c; {compile}; gcc b.o a.o");
    let built = Built::by(&["gcc", "objdump", "dwp"], &script)?;
    let call = built.after_call("objdump", "a.out") - 1;
    Some((built, call))
}

#[test]
fn a_dwo_serves_only_its_own_build() {
    for version in [4, 5] {
        let Some((built, call)) = split(version) else { return };
        assert_eq!(places(&built.binary("a.out"), call), WHOLE, "{version}");
        let rebuild =
            format!("sed -i s/greet/wrong/ a.c; gcc -O1 -gdwarf-{version} -gsplit-dwarf -c a.c");
        for (script, kind) in
            [(&*rebuild, ProblemKind::Mismatch), ("rm a.dwo", ProblemKind::Missing)]
        {
            built.sh(script);
            let binary = built.binary("a.out");
            assert_eq!(places(&binary, call), ["? a.c:3"]);
            let problem = binary.problem().unwrap();
            assert!(problem.kind() == kind && problem.file().ends_with("/a.dwo"), "{problem:?}");
        }
    }
}

#[test]
fn a_dwo_is_found_under_the_symfs_and_beside_a_program_that_has_moved() {
    let Some((built, call)) = split(5) else { return };
    built.sh("mkdir -p root/opt root$PWD moved; cp a.out root/opt; cp a.out a.dwo moved; mv a.dwo root$PWD");
    let symbolizer = Symbolizer::new(Search::default().symfs(built.path("root")));
    assert_eq!(places(&symbolizer.binary(Source::elf("/opt/a.out")), call), WHOLE);
    assert_eq!(places(&built.binary("moved/a.out"), call), WHOLE);
}

#[test]
fn a_dwo_may_start_with_type_units() {
    let script = "echo 'struct pair { int a, b; } pair;' >>a.c; gcc -O1 -gdwarf-5 -gsplit-dwarf -fdebug-types-section a.c";
    let Some(built) = Built::by(&["gcc", "objdump"], script) else { return };
    assert_eq!(places(&built.binary("a.out"), built.after_call("objdump", "a.out") - 1), WHOLE);
}

#[test]
fn a_supplement_is_found_by_gnus_link_and_by_that_of_dwarf_5() {
    for flags in ["", "-5"] {
        let script = format!("gcc -O1 -g a.c; cp a.out b.out; dwz {flags} -m shared a.out b.out");
        let Some(built) = Built::by(&["gcc", "objdump", "dwz"], &script) else { return };
        let call = built.after_call("objdump", "a.out") - 1;
        assert_eq!(places(&built.binary("a.out"), call), WHOLE, "{flags}");
    }
}

/// GNU's `dwp` takes no later version.
#[test]
fn a_package_of_dwarf_4_stands_in_for_its_files() {
    let Some((built, call)) = split(4) else { return };
    built.sh("dwp -e a.out; rm *.dwo");
    assert_eq!(places(&built.binary("a.out"), call), WHOLE);
}

#[test]
fn rustc_splits_both_ways_in_both_versions() {
    let source = "#[inline(always)] fn inner(n: u64) -> u64 { n * n + 3 }
        #[inline(never)] fn outer(n: u64) -> u64 { inner(n) ^ 5 }
        fn main() { std::hint::black_box(outer(std::hint::black_box(1))); }";
    for (split, version) in [("packed", 4), ("packed", 5), ("unpacked", 4), ("unpacked", 5)] {
        let Some(built) = Built::by(&["rustc"], "") else { return };
        built.write("a.rs", source);
        let flags = format!("-C split-debuginfo={split} -C dwarf-version={version}");
        built.sh(&format!("rustc -O -g {flags} a.rs"));
        let binary = built.binary("a");
        let start = range_of(&binary, "a::outer").start;
        assert_eq!(places(&binary, start), ["a::inner a.rs:1", "a::outer a.rs:2"], "{flags}");
        assert_eq!(binary.problem(), None);

        built.sh("rm -f *.dwo *.dwp");
        let binary = built.binary("a");
        binary.frames(start);
        assert_eq!(binary.problem().unwrap().kind(), ProblemKind::Missing, "{flags}");
    }
}
