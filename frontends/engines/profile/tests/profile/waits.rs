//! Waits in recordings that have exactly the records that a test wants.

use std::io::Cursor;

use pmuscope_profile::{Activity, Profile, Query, View};

use crate::recording::{IN_USER, USER, bytes};
use crate::{folded, read, reader};

/// The id, the address, the thread, the time, the period and the call chain.
const SAMPLE_TYPE: u64 = 1 << 16 | 0b1_0010_0111;
const RAW: u64 = 1 << 10;
const FREQUENCY: u64 = 1 << 10;
const SAMPLE_ID_ALL: u64 = 1 << 18;
const CONTEXT_SWITCH: u64 = 1 << 26;
const OUT: u16 = 1 << 13;
const PREEMPTED: u16 = 1 << 14;
const MS: u64 = 1_000_000;

/// The form for pipes, of process 7. Times are milliseconds, and an event's id is its position from 1.
#[derive(Default)]
struct Recording(crate::recording::Recording);

impl Recording {
    fn record(self, kind: u32, misc: u16, body: &[u8]) -> Self {
        Self(self.0.record(kind, misc, body))
    }

    fn event(self, id: u64, name: &str, [kind, config, rate, fields, flags]: [u64; 5]) -> Self {
        let attr = [
            64 << 32 | kind,
            config,
            rate,
            SAMPLE_TYPE | fields,
            0,
            SAMPLE_ID_ALL | flags,
            0,
            0,
            id,
        ];
        let name = [bytes(&[2, id]), format!("{name:\0<24}").into()].concat();
        self.record(64, 0, &bytes(&attr)).record(78, 0, &name)
    }

    /// As `record --off-cpu` has them.
    fn ours() -> Self {
        Self::default()
            .event(1, "cpu-clock", [1, 0, MS, 0, 0])
            .event(2, "off-cpu-switches", [1, 9, 1, 0, CONTEXT_SWITCH])
            .event(3, "off-cpu-stacks", [1, 3, 1, 0, 0])
    }

    fn sample(self, id: u64, time: u64, tid: u64, period: u64, ip: u64) -> Self {
        self.record(9, USER, &bytes(&[id, ip, tid << 32 | 7, time * MS, period, 2, IN_USER, ip]))
    }

    fn switch(self, time: u64, tid: u64, misc: u16) -> Self {
        self.record(14, misc, &bytes(&[tid << 32 | 7, time * MS, 2]))
    }

    /// A fork or an exit.
    fn task(self, kind: u32, time: u64, tid: u64) -> Self {
        self.record(
            kind,
            0,
            &bytes(&[7 << 32 | 7, 7 << 32 | tid, time * MS, tid << 32 | 7, time * MS, 1]),
        )
    }

    fn pipe(&self) -> Vec<u8> {
        [b"PERFILE2".as_slice(), &bytes(&[16]), &self.0.records].concat()
    }
}

/// The folded stacks of the event of this name, in milliseconds.
fn stacks(profile: &Profile, name: &str) -> Vec<String> {
    let event = profile.events().iter().position(|it| it.is_named(name)).unwrap();
    folded(profile, event).iter().map(|it| it.strip_suffix("000000").unwrap().into()).collect()
}

/// Thread 7 runs from 10, sleeps from 20 to 60, is preempted from 62 to 70, and ends at 71.
fn life() -> Recording {
    Recording::ours()
        .switch(10, 7, 0)
        .sample(1, 13, 7, 3 * MS, 0x10)
        .sample(3, 20, 7, 1, 0x20)
        .switch(20, 7, OUT)
        .switch(60, 7, 0)
        .switch(62, 7, OUT | PREEMPTED)
        .switch(70, 7, 0)
        .task(4, 71, 7)
}

#[test]
fn running_and_waiting_add_up_to_a_life_and_no_wait_borrows_a_stack() {
    // A recording of whole CPUs has a thread's last switch too.
    let profile = read(life().switch(72, 7, OUT).switch(99, 8, 0).pipe());
    let expected = [
        ":7;0010 3",
        ":7;0020;[waiting] 40",
        ":7;[not sampled] 10",
        ":7;[place unknown];[runnable] 8",
    ];
    assert_eq!(stacks(&profile, "wall-time"), expected);
    let events: Vec<_> =
        profile.events().iter().map(|it| (it.name().unwrap(), it.runnable())).collect();
    assert_eq!(
        events,
        [("cpu-clock", None), ("off-cpu", Some(8e6)), ("on-cpu", None), ("wall-time", Some(8e6))]
    );
}

#[test]
fn a_range_has_only_its_part_of_a_wait() {
    let read = |reader: pmuscope_profile::Reader| reader.read(Cursor::new(life().pipe())).unwrap();
    let part = read(reader().during(Some("40ms,55ms".parse().unwrap())));
    assert_eq!(
        stacks(&part, "off-cpu"),
        [":7;0020;[waiting] 10", ":7;[place unknown];[runnable] 3"]
    );

    let whole = read(reader().timed(true));
    let view = View::new(&whole, 1, &Query::new().during(50 * MS..65 * MS)).unwrap();
    assert_eq!(view.total(), Some(13e6));
    let (waiting, runnable) = (
        Activity { waiting: 1.0, ..Activity::default() },
        Activity { runnable: 0.6, ..Activity::default() },
    );
    assert_eq!(view.lanes(50 * MS..65 * MS, 3)[0].cells, [waiting, waiting, runnable]);
}

#[test]
fn a_blocked_threads_stack_is_only_for_the_wait_that_it_was_read_in() {
    let recording = Recording::ours()
        .switch(10, 7, OUT)
        .sample(2, 15, 7, 1, 0x30)
        .switch(30, 7, 0)
        .sample(2, 30, 7, 1, 0x40)
        .switch(31, 7, OUT)
        .switch(33, 7, 0);
    assert_eq!(
        stacks(&read(recording.pipe()), "off-cpu"),
        [":7;0030;[waiting] 20", ":7;[place unknown];[waiting] 2"]
    );
}

#[test]
fn a_pause_and_the_time_around_a_lost_record_go_to_no_state() {
    let unwatched = PREEMPTED;
    let recording = Recording::ours()
        .switch(10, 7, OUT)
        .switch(15, 7, unwatched)
        .switch(100, 7, OUT)
        .switch(200, 7, OUT)
        .switch(207, 7, unwatched);
    assert_eq!(stacks(&read(recording.pipe()), "wall-time"), [":7;[place unknown];[waiting] 12"]);
}

#[test]
fn a_new_thread_is_runnable_until_it_runs_unless_it_is_not_recorded() {
    let recording = Recording::ours().task(7, 10, 8).task(7, 10, 9).switch(14, 8, 0).task(4, 50, 9);
    assert_eq!(stacks(&read(recording.pipe()), "off-cpu"), [":8;[not started];[runnable] 4"]);
}

/// The layouts are those of perf 6.1, and of perf 6.16, which has a wait in the raw data.
#[test]
fn perfs_waits_give_the_same_events() {
    let (sums, cycles) = (u64::MAX << 32, [0, 0, 1000, 0, FREQUENCY]);
    let start = |fields| {
        let events = Recording::default().event(1, "cycles", cycles).event(
            2,
            "offcpu-time",
            [1, 10, 1, fields, 0],
        );
        events.sample(1, 10, 7, 2_345_678, 0x10).sample(1, 11, 7, 3_456_789, 0x10)
    };
    let sum = |time, period, ip| bytes(&[2, ip, 7 << 32 | 7, time, period, 2, IN_USER, ip]);
    let raw = |time, period, ip| {
        let wait = bytes(&[7 << 32 | 7, period, 2, IN_USER, ip, 0]);
        [bytes(&[2, 0x99, 0, time, 1, 0]), 52_u32.to_le_bytes().into(), wait, vec![0; 4]].concat()
    };
    let old = start(0).record(9, USER, &sum(sums, 600 * MS, 0x20)).record(
        9,
        USER,
        &sum(sums + 1, 5 * MS, 0x30),
    );
    let new = start(RAW).record(9, 1, &raw(700 * MS, 600 * MS, 0x20)).record(
        9,
        USER,
        &raw(sums, 5 * MS, 0x30),
    );
    for (recording, milliseconds) in [(old, 1), (new, 690)] {
        let profile = read(recording.pipe());
        assert_eq!(
            stacks(&profile, "wall-time"),
            [":7;0010 2", ":7;0020;[waiting] 600", ":7;0030;[waiting] 5"]
        );
        assert_eq!(profile.duration().unwrap().as_millis(), milliseconds);
        let part = reader()
            .during(Some("0%-100%".parse().unwrap()))
            .read(Cursor::new(recording.pipe()))
            .unwrap();
        assert!(part.warnings()[0].contains("have no times"), "{:?}", part.warnings());
    }
}
