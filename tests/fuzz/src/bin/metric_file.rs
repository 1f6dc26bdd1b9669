//! Both readers of a user's metrics take any file or refuse it, and a rewritten file has the same metrics.

#![no_main]

use pmuscope_core::MetricDefinition;
use pmuscope_tablegen::MetricFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut text = vec![0; 2 * bytes.len()];
    drop(
        MetricDefinition::read_file(bytes, &mut text, &mut |_| Ok(())).map_err(|it| it.to_string()),
    );
    let Ok(file) = MetricFile::parse("", bytes) else { return };
    if let Ok(text) = file.rewritten() {
        let again = MetricFile::parse("", text.as_bytes()).unwrap();
        assert_eq!(again.metrics().len(), file.metrics().len());
    }
});
