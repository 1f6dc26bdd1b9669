//! A printed report, the output of `perf script` or folded stacks have an error, or else a report.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    pmuscope_fuzz::report(text);
    pmuscope_fuzz::script(text);
});
