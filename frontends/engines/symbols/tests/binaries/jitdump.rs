//! Logs of generated code.

use std::fs;
use std::sync::Arc;

use pmuscope_symbols::{Binary, Frame, JitClock, ProblemKind, Search, Source, Symbolizer};

use crate::built::{Built, places};

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn record(kind: u64, time: u64, fields: &[u64], rest: &[u8]) -> Vec<u8> {
    let size = 16 + 8 * fields.len() + rest.len();
    [&words(&[kind | (size as u64) << 32, time]), &words(fields), rest].concat()
}

fn load(time: u64, address: u64, number: u64, name: &str, code: &[u8]) -> Vec<u8> {
    let fields = [0, address, address, code.len() as u64, number];
    record(0, time, &fields, &[name.as_bytes(), b"\0", code].concat())
}

/// `old` is loaded, `caller` follows it, `old` moves away, and `new` takes its place.
pub(crate) fn dump() -> Vec<u8> {
    let lines = [&words(&[0x1000, 7]), &b"a.js\0"[..], &words(&[0x1002, 9]), b"\xff\0"].concat();
    [
        words(&[0x1_4a69_5444, 0x3e << 32 | 0x28, 0, 0, 1]),
        record(2, 9, &[0x1000, 2], &lines),
        load(10, 0x1000, 1, "old", b"abcd"),
        load(11, 0x3000, 2, "empty", b""),
        load(12, 0x1100, 3, "caller", b"call"),
        record(4, 13, &[1, 2, 3], b""),
        load(30, 0x1000, 4, "new", b"xyz"),
        record(1, 20, &[0, 0x2000, 0x1000, 0x2000, 4, 1], b""),
    ]
    .concat()
}

fn open(built: &Built, bytes: &[u8]) -> Arc<Binary> {
    built.write("jit-1.dump", bytes);
    Symbolizer::new(Search::default().symfs(built.path(""))).binary(Source::jitdump("/jit-1.dump"))
}

/// Each load as `TIME ADDRESS NAME CODE`.
fn loads(binary: &Binary) -> Vec<String> {
    let loads = binary.jitdump().map(|it| it.loads().to_vec()).unwrap_or_default();
    let described = loads.into_iter().map(|load| {
        let symbol = binary.symbol(binary.locate(load.offset).unwrap()).unwrap();
        assert_eq!(symbol.range(), load.offset..load.offset + load.len);
        let code = String::from_utf8_lossy(binary.code(symbol.range()).unwrap());
        format!("{} {:x} {} {code}", load.time, load.address, symbol.name())
    });
    described.collect()
}

#[test]
fn code_that_shares_an_address_is_told_apart_by_time() {
    let built = Built::by(&[], "").unwrap();
    let binary = open(&built, &dump());
    let expected =
        ["10 1000 old abcd", "12 1100 caller call", "20 2000 old abcd", "30 1000 new xyz"];
    assert_eq!(loads(&binary), expected);
    let jitdump = binary.jitdump().unwrap();
    assert_eq!((jitdump.clock(), binary.machine()), (JitClock::Cycles, Some("x86_64")));

    let [old, caller, _, new] = [0, 1, 2, 3].map(|at| jitdump.loads()[at].offset);
    assert_eq!([old + 1, old + 2].map(|at| places(&binary, at)), [["old a.js:7"], ["old a.js:9"]]);
    assert!(binary.frames(new).is_empty());
    let target = |distance| binary.target(caller, caller.wrapping_add_signed(distance));
    assert_eq!([2, -0x100, 50].map(target), [Some(caller + 2), Some(old), None]);
}

#[test]
fn a_file_name_that_v8_has_garbled_is_taken_from_the_function() {
    let built = Built::by(&[], "").unwrap();
    let header = words(&[0x1_4a69_5444, 0x3e << 32 | 0x28, 0xdead_beef, 0, 0]);
    let found = |second_file: &[u8]| {
        let lines =
            [&words(&[0x1040, 7]), &b"X\xee\0\0\0\x01\0"[..], &words(&[0x1042, 9]), second_file]
                .concat();
        let function = load(2, 0x1000, 1, "JS:*get f a b.js:7:1", b"abcd");
        let binary =
            open(&built, &[header.clone(), record(2, 1, &[0x1000, 2], &lines), function].concat());
        let frames = binary.frames(binary.jitdump().unwrap().loads()[0].offset + 2);
        Some((frames.first()?.file()?.to_owned(), frames[0].line()?))
    };
    assert_eq!(found(b"X\xee\0\0\0\x01\0"), Some(("a b.js".into(), 9)));
    assert_eq!(found(b"X\xee\0\0\0\x02\0"), None);
}

#[test]
fn lines_that_llvm_has_moved_past_an_elf_header_are_moved_back() {
    let built = Built::by(&[], "").unwrap();
    let lines_from = |first: u64| {
        let lines =
            [&words(&[first, 7]), &b"a.c\0"[..], &words(&[first + 8, 9]), b"a.c\0"].concat();
        let records = [record(2, 1, &[0x1000, 2], &lines), load(2, 0x1000, 1, "f", &[0; 0x60])];
        let binary = open(&built, &[&dump()[..40], &records.concat()].concat());
        let start = binary.jitdump().unwrap().loads()[0].offset;
        [0, 8, 0x44].map(|at| binary.frames(start + at).first().and_then(Frame::line))
    };
    assert_eq!(lines_from(0x1040), [Some(7), Some(9), Some(9)]);
    assert_eq!(lines_from(0x1044), [None, None, Some(7)]);
}

#[test]
fn a_file_that_is_cut_short_gives_its_whole_records() {
    let (built, whole) = (Built::by(&[], "").unwrap(), dump());
    let mut counts: Vec<_> =
        (40..=whole.len()).map(|len| loads(&open(&built, &whole[..len])).len()).collect();
    counts.dedup();
    assert_eq!(counts, [0, 1, 2, 3, 4]);
    let binary = open(&built, &whole[..39]);
    assert!(binary.jitdump().is_none());
    assert_eq!(binary.problem().unwrap().kind(), ProblemKind::Unreadable);
}

#[test]
fn a_damaged_file_never_panics() {
    let (built, whole) = (Built::by(&[], "").unwrap(), dump());
    let mut intact = 0;
    for (at, byte) in (0..whole.len()).flat_map(|at| [(at, 0), (at, 0xff)]) {
        let mut bytes = whole.clone();
        bytes[at] = byte;
        let binary = open(&built, &bytes);
        intact += usize::from(loads(&binary).len() == 4);
        for offset in 0..whole.len() as u64 {
            binary.frames(offset);
            binary.target(offset, 0);
        }
    }
    assert!((100..2 * whole.len()).contains(&intact), "{intact}");
}

#[test]
fn the_functions_of_node_have_their_lines_from_their_first_byte() {
    let Some(built) = Built::by(&["node"], "") else { return };
    built.write(
        "a.js",
        "function fib(n) {\n  return n < 2 ? n : fib(n - 1) + fib(n - 2)\n}\nfib(30)\n",
    );
    built.sh("node --perf-prof --no-concurrent-recompilation a.js; mv jit-*.dump dump");
    let binary = open(&built, &fs::read(built.path("dump")).unwrap());
    assert_eq!(binary.jitdump().unwrap().clock(), JitClock::Monotonic);
    let optimized = binary.symbols().find(|it| it.name().contains("*fib")).unwrap();
    let line = |address| binary.frames(address)[0].line().unwrap();
    assert_eq!(line(optimized.range().start), 1);
    assert!(optimized.range().any(|address| line(address) == 2));
    assert!(binary.frames(optimized.range().start)[0].file().unwrap().ends_with("/a.js"));
}
