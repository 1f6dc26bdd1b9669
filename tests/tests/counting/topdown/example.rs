//! The synthetic recording in `examples`, and that slices survive a recording.
//!
//! `UPDATE_EXAMPLES=1` writes the file again.

use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use fastrand::Rng;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use pmuscope_core::{
    Aggregation, Breakdown, Catalog, Recorder, RecordingHeader, Results, Snapshot, Topdown,
};

use super::lab::Cpu;
use super::profile::{BRANCHES, COMPUTE, FETCH, MEMORY, Phase, Profile};
use crate::recordings::Replay;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/topdown.jsonl.gz");
const NOTE: &str =
    "this recording is synthetic: its counts are from a simulated PMU, not from any real CPU";
const INTERVAL: Duration = Duration::from_millis(500);

/// Each node with its interval, to the last bit.
fn nodes(results: &Results<'_>) -> Vec<String> {
    let topdown = Topdown::new(results.plan(), Catalog::new(results.plan().machine())).unwrap();
    let nodes = topdown.breakdowns(results).flat_map(Breakdown::nodes);
    nodes
        .map(|it| format!("{it:?} {:?} {:?} {}", it.margin(), it.trust(), it.is_bottleneck()))
        .collect()
}

/// One interval of parsing, and then five of chasing pointers, each with other work in between.
fn program(rng: &mut Rng) -> Vec<Vec<Phase>> {
    let mut interval = |profiles: [Profile; 5]| {
        let (mut phases, mut left) = (Vec::new(), INTERVAL);
        while !left.is_zero() {
            let span = left.min(Duration::from_micros(rng.u64(500..6_000)));
            phases.push((rng.choice(profiles).unwrap(), span));
            left -= span;
        }
        phases
    };
    let parsing = [BRANCHES, BRANCHES, BRANCHES, BRANCHES, FETCH];
    let chasing = [MEMORY, MEMORY, MEMORY, MEMORY, COMPUTE];
    [parsing, chasing, chasing, chasing, chasing, chasing].map(&mut interval).into()
}

/// The live nodes of each interval and of the total, and the recording.
fn record() -> (Vec<String>, String) {
    let lab = Cpu::model("sapphirerapids", 6).lab();
    let (plan, rng) = (lab.plan(3), &mut Rng::with_seed(1));
    let (mut text, buffer) = (String::new(), &mut [0; 8 << 10]);
    let header = RecordingHeader::new("a synthetic program", Aggregation::All).with_summary(true);
    let mut recorder = Recorder::start(&mut text, buffer, &plan, &lab.sim, header).unwrap();
    let mut results = Results::new(&plan, Aggregation::All).unwrap();
    let (mut live, mut earlier) = (Vec::new(), None::<Snapshot<'_>>);

    let total = lab.run(&plan, &program(rng), rng, |later| {
        recorder.add_interval(&mut text, later).unwrap();
        results.evaluate_interval(earlier.as_ref(), later).unwrap();
        live.extend(nodes(&results));
        earlier.get_or_insert_default().copy_from(later).unwrap();
    });
    recorder.add_total(&mut text, &total).unwrap();
    recorder.add_note(&mut text, &NOTE).unwrap();
    recorder.finish(&mut text, 0).unwrap();
    results.evaluate(&total).unwrap();
    live.extend(nodes(&results));
    (live, text)
}

#[test]
fn slices_survive_a_recording_exactly() {
    let (live, text) = record();
    // Without CXL memory, that node is a constant.
    let mut counted = live.iter().filter(|node| !node.contains("tma_cxl_mem_bound"));
    assert!(counted.all(|node| node.contains(" Some(")), "{live:#?}");
    assert_eq!(Replay::default().of(&text, nodes).unwrap(), live);
}

#[test]
fn the_example_gives_the_results_of_its_simulation() {
    let (live, text) = record();
    if std::env::var_os("UPDATE_EXAMPLES").is_some() {
        let mut file = GzEncoder::new(File::create(PATH).unwrap(), flate2::Compression::best());
        file.write_all(text.as_bytes()).and_then(|()| file.try_finish()).unwrap();
    }
    let file = File::open(PATH).unwrap();
    assert!(file.metadata().unwrap().len() < 60_000);
    let stored = io::read_to_string(GzDecoder::new(file)).unwrap();
    assert_eq!(Replay::default().of(&stored, nodes).unwrap(), live);
}
