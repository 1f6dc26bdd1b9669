//! Go's own table of functions.

use std::collections::BTreeSet;
use std::fs;

use pmuscope_symbols::Binary;

use crate::built::{Built, places, range_of};

const SOURCE: &str = "package main

var sink int

func inner(n int) { sink += n * n }

func middle(n int) { inner(n + 1) }

//go:noinline
func outer(n int) {
	middle(n)
}

func main() { outer(sink); println(sink) }
";

/// `a.out`, which has its DWARF, and `bare`, which is the same code stripped.
#[track_caller]
fn go_build(flags: &str) -> Option<Built> {
    let built = Built::by(&["go", "gcc", "strip"], "")?;
    built.write("a.go", SOURCE);
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/go-build");
    let offline = "GO111MODULE=off GOFLAGS= GOPROXY=off GOTOOLCHAIN=local CC=gcc";
    built.sh(&format!(
        "GOCACHE='{cache}' {offline} go build {flags} -o a.out a.go; strip a.out -o bare"
    ));
    Some(built)
}

fn all_places(binary: &Binary, function: &str) -> BTreeSet<Vec<String>> {
    range_of(binary, function).map(|address| places(binary, address)).collect()
}

#[test]
fn a_stripped_program_has_the_names_lines_and_inlined_calls_of_its_dwarf() {
    for flags in ["", "-buildmode=pie", "-buildmode=pie -ldflags=-linkmode=external"] {
        let Some(built) = go_build(flags) else { return };
        let (named, bare) = (built.binary("a.out"), built.binary("bare"));
        let nested = ["main.inner a.go:5", "main.middle a.go:7", "main.outer a.go:11"];
        assert!(all_places(&bare, "main.outer").contains(&nested.map(String::from)[..]), "{flags}");
        for function in ["main.outer", "main.main", "runtime.mallocgc", "runtime.schedule"] {
            for address in range_of(&named, function) {
                assert_eq!(bare.symbol(address).unwrap().name(), function, "{flags}");
                assert_eq!(places(&bare, address), places(&named, address), "{flags} {address:#x}");
            }
        }
        assert_eq!(bare.problem(), None);
    }
}

/// The installed Go writes only one of the formats. `f` has 8 bytes, and `g` is inlined in the last 4.
#[test]
fn each_format_is_read() {
    for (magic, text, index, entry, first_line, data, call, before_data) in [
        (
            0xfa,
            "",
            ".quad f, 1f - functions, f + 8",
            ".quad f",
            "",
            ".balign 8; .quad 0, 0, 0, calls",
            "0, 0, 0, 4, 1",
            "",
        ),
        (
            0xf0,
            "f,",
            ".long 0, 1f - functions, 8",
            ".long 0",
            "",
            ".long -1, -1, -1, 0",
            "0, 0, 0, 4, 1",
            ".fill 14, 8",
        ),
        (
            0xf1,
            "0,",
            ".long 0, 1f - functions, 8",
            ".long 0",
            "9,",
            ".long -1, -1, -1, 0",
            "0, 4, 1, 9",
            ".fill 13, 8; .quad f, end, f",
        ),
        // Go 1.27's, with three more words in the module.
        (
            0xf1,
            "0,",
            ".long 0, 1f - functions, 8",
            ".long 0",
            "9,",
            ".long -1, -1, -1, 0",
            "0, 4, 1, 9",
            ".fill 13, 8; .quad f, 2, end, 2, 4, f",
        ),
    ] {
        let Some(built) = Built::by(&["gcc", "strip"], "") else { return };
        let code = format!(
            r#".text; f: .zero 8; end:
            .section .gopclntab, "a"; .balign 8
            table: .byte {magic}, 0xff, 0xff, 0xff, 0, 0, 1, 8
            .quad 1, 1, {text} names - table, units - table, files - table, values - table, functions - table
            names: .asciz "-", "f", "g"
            units: .long 0
            files: .asciz "/src/a.go"
            values: .byte 0,  2, 8, 0,  22, 4, 9, 4, 0,  0, 4, 2, 4, 0
            .balign 8; functions: {index}
            .balign 8; 1: {entry}; .long 2, 0, 0, 0, 1, 4, 3, 0, {first_line} 4 << 24,  0, 0, 9; {data}
            .section .rodata; calls: .long {call}
            .section .noptrdata, "aw"; .quad 7, table, names; .fill 20, 8; .quad f, end
            {before_data}; .quad calls
            "#
        );
        built.write("b.s", code);
        built.sh("gcc -static -nostdlib -Wl,-e0 -s b.s");
        let binary = built.binary("a.out");
        let range = range_of(&binary, "f");
        assert_eq!(range.end - range.start, 8, "{magic:x}");
        assert_eq!(places(&binary, range.start + 3), ["f a.go:10"], "{magic:x}");
        assert_eq!(places(&binary, range.start + 4), ["g a.go:5", "f a.go:10"], "{magic:x}");
        assert_eq!(places(&binary, range.end), [""; 0]);
    }
}

#[test]
fn a_damaged_table_never_panics() {
    let Some(built) = go_build("") else { return };
    let whole = fs::read(built.path("bare")).unwrap();
    let section = built.sh("objdump -h bare | awk '$2 == \".gopclntab\" { print $3, $6 }'");
    let number = |word| usize::from_str_radix(word, 16).unwrap();
    let [size, offset] = section.split_whitespace().map(number).collect::<Vec<_>>()[..] else {
        panic!("{section}")
    };
    let code = range_of(&built.binary("bare"), "runtime.mallocgc");
    let (mut random, mut named) = (fastrand::Rng::with_seed(7), 0);
    for round in 0..120 {
        // The header, anywhere, and the second half, which has the records.
        let (part, count) = [(0..72, 1), (0..size, 8), (size / 2..size, 200)][round % 3].clone();
        let mut bytes = whole.clone();
        for _ in 0..count {
            let at = offset + random.usize(part.clone());
            let len = if round % 4 == 0 { 2000 } else { 1 };
            bytes[at..][..len].fill([0, 0xff, random.u8(..)][random.usize(..3)]);
        }
        built.write("damaged", bytes);
        let binary = built.binary("damaged");
        named += usize::from(
            binary.symbol(code.start).is_some_and(|it| it.name() == "runtime.mallocgc"),
        );
        for symbol in binary.symbols() {
            binary.frames(symbol.range().start.midpoint(symbol.range().end));
        }
    }
    assert!((10..120).contains(&named), "{named}");
}
