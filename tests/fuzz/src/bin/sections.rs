//! What pmuscope adds to a `perf.data` has an error, or else an answer of `why`, metrics and a script.
//!
//! The input has the names, the plan, the accounts and the records, apart so that each can change its length.

#![no_main]

use std::io::Cursor;

use pmuscope_host::{profiles, why};
use pmuscope_perf_data::{Put, write};
use pmuscope_profile::Reader;
use pmuscope_report::commands::why::write_jsonl;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [names, plan, accounts, records] = pmuscope_fuzz::parts(bytes);
    let mut data = Vec::new();
    data.bytes(b"PERFILE2").u64(16);
    write::put_plan(&mut data, 0, &String::from_utf8_lossy(plan));
    write::put_names(&mut data, 0, names);
    write::put_accounts(&mut data, 0, accounts);
    data.bytes(records);

    let reader = Reader::new().symfs("/nonexistent").lines(true).timed(true);
    match bytes.len() % 3 {
        0 => {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, data).unwrap();
            let Ok(answer) = why::explain(file.path(), reader, |_| ()) else { return };
            write_jsonl(&answer, &mut String::new()).unwrap();
        }
        1 => {
            let Ok(mut profile) = reader.read(Cursor::new(data)) else { return };
            drop(profiles::bind_recorded_metrics(&mut profile, |_| ()));
            pmuscope_fuzz::write_views(&profile, bytes.len().is_multiple_of(2));
        }
        _ => pmuscope_fuzz::script(&data),
    }
});
