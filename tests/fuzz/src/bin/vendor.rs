//! The vendors' files have an error, or else give tables that can be read.

#![no_main]

use std::fs;

use pmuscope_core::Table;
use pmuscope_tablegen::{Descriptions, Source};

/// The input has their contents in turn: Intel's files, or Linux's, or Arm's under any of the names.
const PATHS: [&str; 4] = ["mapfile.csv", "m/m_core.json", "m/m_uncore.json", "m/m_metrics.json"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("x86");
    fs::create_dir_all(root.join("m")).unwrap();
    for (path, text) in PATHS.into_iter().zip(pmuscope_fuzz::parts::<4>(bytes)) {
        if !text.is_empty() {
            fs::write(root.join(path), text).unwrap();
        }
    }
    for architecture in Source::open(&root).and_then(|it| it.read()).unwrap_or_default() {
        if let Ok(packed) = architecture.pack(Descriptions::WithVendors) {
            assert!(Table::from_bytes(&packed).is_ok());
        }
    }
});
