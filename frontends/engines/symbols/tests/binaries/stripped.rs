//! Functions that have lost their names.

use pmuscope_symbols::{ProblemKind, Search, Source, Symbolizer};

use crate::built::{Built, range_of};

#[test]
fn a_function_keeps_its_extent_and_is_named_by_its_start() {
    for (prefix, flags) in [("", ""), ("", "-static"), ("aarch64-linux-gnu-", "")] {
        let gcc = format!("{prefix}gcc");
        let script = format!("{gcc} -O1 {flags} a.c; {prefix}strip -o bare a.out");
        let Some(built) = Built::by(&[&gcc], &script) else { continue };
        let (named, bare) = (built.binary("a.out"), built.binary("bare"));
        for function in ["hidden", "main"] {
            let range = range_of(&named, function);
            for address in range.clone() {
                let symbol = bare.symbol(address).unwrap();
                assert_eq!(symbol.name(), format!("bare+{:#x}", range.start), "{gcc} {flags}");
                assert_eq!((symbol.range(), symbol.is_synthetic()), (range.clone(), true));
                assert!(!named.symbol(address).unwrap().is_synthetic());
            }
        }
        assert_eq!(bare.symbol(1 << 40), None);
        assert_eq!(
            (bare.problem().unwrap().kind(), named.problem()),
            (ProblemKind::Stripped, None)
        );
    }
}

#[test]
fn a_private_function_never_takes_the_name_of_the_exported_one_before_it() {
    let Some(built) = Built::by(&["gcc", "strip"], "") else { return };
    let framed = ".cfi_startproc; .zero 8; .cfi_endproc";
    let code = format!(
        ".text; .globl sized, unsized, label\nsized: {framed}; .size sized, 8\nfirst: {framed}\n\
         unsized: {framed}\nsecond: {framed}\nlabel: .zero 8\nunframed: .zero 8\n"
    );
    built.write("b.s", code);
    built.sh("gcc -shared -nostdlib -s b.s -o libb.so");
    let library = built.binary("libb.so");
    let start = range_of(&library, "sized").start;
    let name = |offset| library.symbol(start + offset).map(|it| it.name().into_owned());
    assert_eq!((name(7).unwrap(), name(23).unwrap()), ("sized".into(), "unsized".into()));
    assert_eq!(library.problem(), None);
    assert_eq!(name(9).unwrap(), format!("libb.so+{:#x}", start + 8));
    assert_eq!(name(25).unwrap(), format!("libb.so+{:#x}", start + 24));
    assert_eq!(name(41), None);
    assert_eq!(library.problem().unwrap().kind(), ProblemKind::Stripped);
}

#[test]
fn the_name_is_of_the_recorded_file_and_not_of_its_copy() {
    let cached = ".build-id/ab/cdef12";
    let script = format!(
        "mkdir -p {cached}; gcc -Wl,--build-id=0xabcdef12 a.c; strip a.out -o {cached}/elf"
    );
    let Some(built) = Built::by(&["gcc", "strip"], &script) else { return };
    let start = range_of(&built.binary("a.out"), "hidden").start;
    let symbolizer = Symbolizer::new(Search::default().cache(built.path("")));
    let binary =
        symbolizer.binary(Source::elf("/gone/app").with_build_id(&[0xab, 0xcd, 0xef, 0x12]));
    assert_eq!(binary.symbol(start + 1).unwrap().name(), format!("app+{start:#x}"));
}

#[test]
fn an_index_with_an_impossible_count_is_done_without() {
    // Its version, three encodings, where `.eh_frame` is, and a count of 2⁶⁴ - 1.
    let index = r"printf '\1\33\4\73\0\0\0\0\377\377\377\377\377\377\377\377' >index";
    let script =
        format!("gcc -O1 a.c; {index}; objcopy -S --update-section .eh_frame_hdr=index a.out bare");
    let Some(built) = Built::by(&["gcc", "objcopy"], &script) else { return };
    let hidden = range_of(&built.binary("a.out"), "hidden");
    assert_eq!(built.binary("bare").symbol(hidden.start).unwrap().range(), hidden);
}
