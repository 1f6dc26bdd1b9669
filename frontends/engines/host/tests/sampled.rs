//! The whole of `record` on the simulated PMU, where it is known what ran.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::rc::Rc;
use std::time::Duration;

use pmuscope_core::{Catalog, Machine, Planner, Rate, Scope, Stacks, Target};
use pmuscope_host::output::Destination;
use pmuscope_host::{Host, Message, MetricRequest, RecordRequest, Subject};
use pmuscope_profile::record::{Options, SampleRecorder, Sampler};
use pmuscope_profile::{Key, Query, Reader, Sample, SampleSink, View};
use pmuscope_tests::{Files, Scripted, Sim, machines};

const COMMAND: u32 = Scripted::COMMAND;

thread_local!(static NOTES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

fn keep_note(note: &Message) {
    NOTES.with_borrow_mut(|notes| notes.push(note.to_string()));
}

/// Records a program that runs for 300 ms in a library, and then for 100 ms in itself.
///
/// Returns the event, the architecture, and each file with its own samples and its share with callees.
fn record(mut files: Files, delay_ms: u64) -> String {
    files.set("proc/sys/kernel/hostname", "simulated-board");
    let sim = Rc::new(Sim::new(files, 1).with_rate(|_, _| 1e9));
    let mut steps = [(&[0x9100, 0x1100][..], 300), (&[0x1200], 100)].into_iter();
    let script = Scripted::new(&sim, || {
        let (stack, milliseconds) = steps.next()?;
        sim.map_code(COMMAND, "/nowhere/app", 0x1000, 0x1000);
        sim.map_code(COMMAND, "/nowhere/libhot.so", 0x9000, 0x1000);
        sim.run_code(COMMAND, stack);
        Some(Duration::from_millis(milliseconds))
    });
    let (folder, command) = (tempfile::tempdir().unwrap(), [OsString::from("app")]);
    let path = folder.path().join("perf.data");
    let request = RecordRequest {
        event_lists: &[],
        metrics: MetricRequest::default(),
        rate: Some(Rate::Frequency(1000)),
        options: Options::new().with_stacks(Stacks::FramePointers),
        scope: Scope::Tasks,
        subject: &Subject::Command(command.to_vec()),
        cgroups: &[],
        lists_in_cgroup: None,
        command: &command,
        delay: Duration::from_millis(delay_ms),
        control: None,
        timeout: None,
        destination: Destination::or_standard_output(Some(&path)),
        command_line: &[],
        symfs: None,
        is_quiet: false,
    };
    let status =
        request.record(&Host::running(sim.clone(), keep_note).unwrap(), &*sim, || Ok(&script));
    assert_eq!((status.unwrap(), sim.open_descriptors()), (0, 0));
    assert!(String::from_utf8_lossy(&fs::read(&path).unwrap()).contains("simulated-board"));

    let profile = Reader::new().read_file(File::open(&path).unwrap()).unwrap();
    let view = View::new(&profile, 0, &Query::new().sort([Key::Dso])).unwrap();
    let rows = view.entries().iter().map(|entry| {
        let (own, all) =
            (entry.self_weight().percent().unwrap(), entry.children().percent().unwrap());
        format!("{} {own:.0}% {all:.0}%", entry.cells()[0])
    });
    let (event, rows) = (&profile.events()[0], rows.collect::<Vec<_>>().join(", "));
    let (name, architecture) = (event.name().unwrap(), profile.architecture().unwrap());
    format!("{} of {name} on {architecture}: {rows}", event.samples().unwrap())
}

#[test]
fn a_recording_has_what_ran_on_the_sampled_machine() {
    let expected = "400 of cycles:P on aarch64: app 25% 100%, libhot.so 75% 75%";
    assert_eq!(record(machines::real_arm_board(), 0), expected);
}

#[test]
fn a_delay_leaves_out_the_start_and_keeps_its_mappings() {
    let expected = "200 of cycles:P on x86_64: app 50% 100%, libhot.so 50% 50%";
    assert_eq!(record(machines::intel_server(), 200), expected);
}

#[test]
fn a_machine_with_no_pmu_is_sampled_by_its_clock() {
    assert!(
        record(machines::virtual_machine(), 0).starts_with("400 of cpu-clock on x86_64: app 25%")
    );
    assert!(NOTES.take()[0].contains("sampling cpu-clock in place of cycles"));
}

#[test]
fn a_running_sampler_feeds_a_sink() {
    struct Addresses(Vec<(i32, u64, u64)>);

    impl SampleSink for Addresses {
        fn sample(&mut self, sample: &Sample<'_>) {
            let position = sample.stack.frames().next().unwrap().address;
            self.0.push((sample.task.tid, position, sample.values[0].period));
        }
    }

    let sim = Sim::new(machines::intel_server(), 1).with_rate(|_, _| 1e6);
    sim.spawn(7, &[]);
    let machine = Machine::discover(&sim).unwrap();
    let mut planner = Planner::new(Catalog::new(&machine), &sim, Scope::Tasks).unwrap();
    planner.set_sampling(Some(Rate::Period(1000)));
    planner.add_events("instructions:u").unwrap();
    let plan = planner.finish().unwrap();
    let sampler = Sampler::open(&sim, &plan, Target::Threads(&[7]), Options::new()).unwrap();
    let mut sink = Addresses(Vec::new());
    let mut recorder = SampleRecorder::streaming(sampler, &Reader::new(), &mut sink).unwrap();
    recorder.start().unwrap();
    for address in [0x10, 0x20, 0x30] {
        sim.run_code(7, &[address]);
        sim.advance(Duration::from_millis(1));
        recorder.save().unwrap();
    }
    assert_eq!(recorder.finish().unwrap().samples(), 3);
    assert_eq!(sink.0, [(7, 0x10, 1000), (7, 0x20, 1000), (7, 0x30, 1000)]);
}
