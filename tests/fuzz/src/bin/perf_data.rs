//! A `perf.data` has an error, or else a report.

#![no_main]

use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !bytes.starts_with(b"PERFILE2") {
        return Corpus::Reject;
    }
    pmuscope_fuzz::report(bytes);
    pmuscope_fuzz::script(bytes);
    Corpus::Keep
});
