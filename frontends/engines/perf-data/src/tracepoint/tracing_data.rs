//! The part of a recording that holds the formats, in the layout of trace-cmd's version 0.5 or 0.6.

use std::sync::Arc;

use hashbrown::HashMap;

use super::expression::unescape;
use super::{Kernel, Tracepoint};
use crate::bytes::Bytes;

const MAGIC: &[u8] = b"\x17\x08\x44tracing";

/// The formats of a recording, by their ids.
#[derive(Debug, Default)]
pub(crate) struct Tracepoints(HashMap<u64, Tracepoint>);

impl Tracepoints {
    pub(crate) fn get(&self, id: u64) -> Option<&Tracepoint> {
        self.0.get(&id)
    }

    /// Takes tracing data. `None` if it is damaged; the formats that are whole are kept even so.
    pub(crate) fn take(&mut self, data: Bytes<'_>) -> Option<()> {
        // In perf's record, four bytes of padding may come first.
        let data = data.0.strip_prefix(MAGIC).or_else(|| data.0.get(4..)?.strip_prefix(MAGIC));
        let mut data = Bytes(data?);
        let _version = data.text();
        let &[0, word_bytes @ (4 | 8)] = data.take(2)? else { return None };
        let mut formats = Vec::new();
        let strings = take_files(data, &mut formats);
        let lines = String::from_utf8_lossy(strings.unwrap_or_default());
        let kernel = Arc::new(Kernel {
            word_bytes: word_bytes.into(),
            strings: lines.lines().filter_map(constant_string).collect(),
        });
        let mut is_whole = strings.is_some();
        for format in formats {
            let tracepoint = Tracepoint::parse(&String::from_utf8_lossy(format), &kernel);
            is_whole &= tracepoint.is_some();
            self.0.extend(tracepoint);
        }
        is_whole.then_some(())
    }
}

/// Collects the `format` files, and returns `printk_formats`.
fn take_files<'b>(mut data: Bytes<'b>, formats: &mut Vec<&'b [u8]>) -> Option<&'b [u8]> {
    let file = |data: &mut Bytes<'b>| data.u64().and_then(|length| data.take(length));
    let _page_size = data.u32()?;
    for header in ["header_page", "header_event"] {
        (data.text() == header).then(|| file(&mut data))??;
    }
    let mut take_system = |data: &mut Bytes<'b>| {
        (0..data.u32()?).try_for_each(|_| file(data).map(|format| formats.push(format)))
    };
    // ftrace's own events come first, with no name before them.
    take_system(&mut data)?;
    for _ in 0..data.u32()? {
        let _name = data.text();
        take_system(&mut data)?;
    }
    let _kallsyms = data.sized()?;
    Some(data.sized()?.0)
}

/// A line such as `0xffffffff82a0 : "Start context switch"`.
fn constant_string(line: &str) -> Option<(u64, String)> {
    let (address, text) = line.strip_prefix("0x")?.strip_suffix('"')?.split_once(" : \"")?;
    Some((u64::from_str_radix(address, 16).ok()?, unescape(text)))
}
