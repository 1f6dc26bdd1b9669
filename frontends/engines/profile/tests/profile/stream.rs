//! The sample stream, through a sink that lists what it is given.

use std::fs::File;
use std::io::{Seek, Write};

use pmuscope_profile::{Input, Sample, SampleSink, Switch};

use crate::reader;
use crate::recording::{Recording, bytes};
use crate::recordings::shell;

/// A line for each sample and switch, with its time.
#[derive(Default)]
pub(crate) struct Lines(pub(crate) Vec<(u64, String)>);

impl SampleSink for Lines {
    fn sample(&mut self, sample: &Sample<'_>) {
        let (comm, path) =
            (sample.task.comm, sample.stack.frames().next().unwrap().function.path());
        let path = path.filter(|&it| it != "[unknown]");
        let values: Vec<_> = sample.values.iter().map(|it| (it.event, it.period)).collect();
        let line = format!("{} {} {values:?}", comm.unwrap_or("-"), path.unwrap_or("-"));
        self.0.push((sample.time_ns, line));
    }

    fn switch(&mut self, switch: &Switch<'_>) {
        self.0.push((switch.time_ns, format!("{:?} {}", switch.state, switch.task.tid)));
    }
}

pub(crate) fn lines_of(file: &File) -> Vec<(u64, String)> {
    let mut lines = Lines::default();
    let warnings = reader().stream(Input::File(file.try_clone().unwrap()), &mut lines).unwrap();
    assert!(warnings.iter().all(|it| it.starts_with("no symbols from")), "{warnings:?}");
    lines.0
}

fn lines(input: &[u8]) -> Vec<String> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    lines_of(&file).iter().map(|(time, line)| format!("{time}: {line}")).collect()
}

#[test]
fn samples_come_in_time_order_with_the_names_and_mappings_of_their_time() {
    let expected = [
        "4: sh /bin/sh [(0, 1)]",
        "7: ls /bin/ls [(0, 2)]",
        "8: sh /bin/sh [(0, 4)]",
        "9: - - [(0, 8)]",
    ];
    assert_eq!(lines(&shell().file()), expected);
    assert_eq!(lines(&shell().pipe()), expected);
}

#[test]
fn the_text_of_perf_script_gives_timed_samples_too() {
    let text =
        "sh 7 1.500000: 3 cycles: 10 main (/bin/sh)\nls 8 2.000000001: 5 faults: 20 f (/bin/ls)\n";
    let expected = ["1500000000: sh /bin/sh [(0, 3)]", "2000000001: ls /bin/ls [(1, 5)]"];
    assert_eq!(lines(text.as_bytes()), expected);
}

#[test]
fn switches_come_between_the_samples_and_tell_waiting_from_preemption() {
    let (out, preempted, task) = (1 << 13, 1 << 14, 10 << 32 | 9);
    let recording = Recording::default()
        .record(14, out, &bytes(&[task, 4]))
        .record(15, out | preempted, &bytes(&[0, task, 1]))
        .record(14, 0, &bytes(&[task, 2]))
        .sample(3, 10, 1, &[0x1010]);
    let expected = ["1: Runnable 10", "2: Running 10", "3: - - [(0, 1)]", "4: Waiting 10"];
    assert_eq!(lines(&recording.file()), expected);
}
