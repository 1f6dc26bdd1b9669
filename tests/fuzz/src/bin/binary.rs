//! Any ELF file or jitdump gives names, lines and callers, or else none. Stored names are the same.

#![no_main]

use std::io::Write;
use std::sync::Arc;

use pmuscope_symbols::{Architecture, Registers, Search, Source, Symbolizer, Unwinder};

/// Some addresses of some functions keep a run short.
const FEW: usize = 8;
const STACK_BYTES: usize = 256;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source =
        if bytes.starts_with(b"\x7fELF") { Source::elf("/a") } else { Source::jitdump("/a") };
    let symbolizer = || Symbolizer::new(Search::default().symfs("/nonexistent"));
    let (writer, reader, mut file) = (symbolizer(), symbolizer(), tempfile::tempfile().unwrap());
    file.write_all(bytes).unwrap();
    writer.provide(source.clone(), file);
    let binary = writer.binary(source.clone());

    // The seeds' addresses are their offsets.
    let ranges = binary.symbols().take(FEW).map(|it| it.range());
    let positions: Vec<_> = ranges.flat_map(|it| it.step_by(2).take(FEW)).collect();
    reader.load_names(&writer.save_names(&[(Arc::clone(&binary), positions.clone())])).unwrap();
    let (stored, mut unwinder) = (reader.binary(source), Unwinder::new());
    let architecture = binary.architecture().unwrap_or(Architecture::X86_64);
    let size = if architecture == Architecture::Arm { 4 } else { 8 };
    let words = positions.iter().cycle().flat_map(|it| it.to_le_bytes().into_iter().take(size));
    let stack: Vec<_> = words.take(STACK_BYTES).collect();
    for &position in &positions {
        let Some(address) = binary.locate(position) else { continue };
        assert_eq!(stored.symbol(address), binary.symbol(address));
        drop((stored.frames(address), binary.target(address, 0)));
        // All registers are equal, so the stack is at the address of the code.
        let registers = position.to_le_bytes().repeat(64);
        let registers = Registers::from_sample(architecture, u64::MAX, &registers).unwrap();
        unwinder.unwind(&registers, &stack, |at| Some((&*binary, at)), &mut Vec::new());
    }
});
