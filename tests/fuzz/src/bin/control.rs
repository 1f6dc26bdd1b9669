//! Any bytes for `--control`, in pieces of any size, are commands or are refused.

#![no_main]

use std::io::{self, Write};
use std::os::fd::AsRawFd;

use pmuscope_core::internal::Controller;
use pmuscope_host::{Control, ControlSource};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(String::from_utf8_lossy(bytes).parse::<ControlSource>());
    let (reader, mut writer) = io::pipe().unwrap();
    let source = ControlSource::Fifos(format!("/proc/self/fd/{}", reader.as_raw_fd()).into(), None);
    let mut control = &Control::open(&source, |_| ()).unwrap();
    for piece in bytes.split(|&byte| byte == 0xff) {
        writer.write_all(piece).unwrap();
        control.poll();
        while control.next_request().is_some() {}
    }
});
