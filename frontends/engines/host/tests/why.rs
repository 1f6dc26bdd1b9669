//! `why` on the simulated PMU, for the programs of `examples/why` whose causes need one.
//!
//! A program is built, and the simulator runs at its addresses, with the rates that its cause would give.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use pmuscope_core::{Attr, Trust};
use pmuscope_host::Host;
use pmuscope_host::why::{Explanation, WhyRequest};
use pmuscope_profile::Reader;
use pmuscope_tests::{Scripted, Sim, machines, needs};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../examples/why");
const BASE: u64 = 0x10_0000;
const HERTZ: f64 = 2e9;

/// Events of Alder Lake's P cores, each with its count in a cycle of six slots.
type Rates = &'static [(u64, f64)];
const RETIRING: u64 = 0x02c2;
const BACKEND: u64 = 0x02a4;
const FRONTEND: u64 = 0x019c;
const BUSY: Rates = &[(RETIRING, 5.4), (BACKEND, 0.3), (FRONTEND, 0.2)];
/// The slots that are bound by memory, and the cycles that stall on a miss of each cache.
const MISSING: Rates = &[
    (RETIRING, 0.3),
    (BACKEND, 5.5),
    (FRONTEND, 0.1),
    (0x10a4, 5.2),
    (0x21a6, 0.9),
    (0x0347, 0.88),
    (0x0547, 0.86),
    (0x0947, 0.85),
];
/// The slots that are lost to bad speculation, and those of mispredicted branches among them.
const MISPREDICTING: Rates =
    &[(RETIRING, 1.0), (BACKEND, 0.3), (FRONTEND, 0.5), (0x04a4, 4.2), (0x08a4, 4.1)];

fn rate(attr: &Attr, rates: Rates) -> f64 {
    match (attr.pmu_type(), attr.config() & 0xffff) {
        (Attr::SOFTWARE, _) => 0.0,
        (Attr::HARDWARE, 0) | (_, 0x003c) => 1.0,
        (_, 0x01a4 | 0x0400) => 6.0,
        (_, event) => rates.iter().find(|it| it.0 == event).map_or(0.001, |it| it.1),
    }
}

/// The first address of each line that has code.
fn lines(program: &Path) -> Vec<(u32, u64)> {
    let table = Command::new("objdump").arg("--dwarf=decodedline").arg(program).output().unwrap();
    let row = |row: &str| {
        let mut words = row.split_whitespace().skip(1);
        Some((
            words.next()?.parse().ok()?,
            u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok()?,
        ))
    };
    String::from_utf8(table.stdout).unwrap().lines().filter_map(row).collect()
}

/// Explains an example that runs for 3 s at its planted line with `rates`, and in turns with that for
/// 1 s at its last line. Also returns the planted line.
fn explain(name: &str, machine: Sim, rates: Rates) -> Option<(Explanation, u32)> {
    if !needs::program("gcc") || !needs::program("objdump") {
        return None;
    }
    let (folder, source) = (tempfile::tempdir().unwrap(), format!("{EXAMPLES}/{name}.c"));
    let program = folder.path().join(name);
    let built =
        Command::new("gcc").args(["-g", "-fPIE", "-pie", &source, "-o"]).arg(&program).status();
    assert!(built.unwrap().success());
    let text = fs::read_to_string(source).unwrap();
    let (planted, _) = (1..).zip(text.lines()).find(|it| it.1.contains("/* the cause */")).unwrap();
    let lines = lines(&program);
    let addresses =
        [lines.iter().find(|it| it.0 == planted), lines.last()].map(|it| BASE + it.unwrap().1);

    let now = Rc::new(Cell::new(rates));
    let seen = Rc::clone(&now);
    let sim = Rc::new(machine.with_rate(move |attr, _| HERTZ * rate(attr, seen.get())));
    let mut steps = 0..16_000;
    let script = Scripted::new(&sim, || {
        let step = steps.next()?;
        if step == 0 {
            sim.map_code(Scripted::COMMAND, program.to_str().unwrap(), BASE, BASE);
        }
        // The turns are in step with the multiplexing, and with a round sampling rate.
        let turn = usize::from(step % 4 == 3);
        now.set([rates, BUSY][turn]);
        sim.run_code(Scripted::COMMAND, &[addresses[turn]]);
        Some(Duration::from_micros(250))
    });
    let request = WhyRequest {
        pids: &[],
        cgroup: None,
        command: &[name.into()],
        timeout: None,
        recording: &folder.path().join("why.data"),
        command_line: &[],
        symfs: None,
    };
    let host = Host::running(sim.clone(), |warning| panic!("{warning}")).unwrap();
    // Under a symfs, a file need not have the simulated inode.
    let reader = Reader::new().symfs("/");
    let (_, explanation) = request.run(&host, &*sim, || Ok(&script), reader).unwrap();
    Some((explanation, planted))
}

#[track_caller]
fn assert_first(name: &str, rates: Rates, cause: &str, symbol: &str) {
    let Some((explanation, line)) = explain(name, Sim::new(machines::intel_hybrid(), 1), rates)
    else {
        return;
    };
    let [first, second] = &explanation.findings[..] else { panic!("{explanation:#?}") };
    let location = first.location.as_ref().unwrap();
    assert_eq!(
        (&*first.cause, &*location.symbol, location.line),
        (cause, symbol, Some(line)),
        "{explanation:#?}"
    );
    assert!((2.7..3.3).contains(&first.seconds) && first.trust < Trust::Suspect, "{first:#?}");
    assert_ne!(first.advice, second.advice);
    assert!(["tma_retiring", "tma_light_operations"].contains(&&*second.cause), "{second:#?}");
}

#[test]
fn a_chain_of_links_waits_for_main_memory() {
    assert_first("cache_misses", MISSING, "tma_dram_bound", "follow");
}

#[test]
fn random_branches_are_mispredicted() {
    assert_first("branches", MISPREDICTING, "tma_branch_mispredicts", "toss");
}

#[test]
fn with_no_pmu_or_no_interrupt_the_line_is_found_and_the_lack_is_named() {
    for (machine, lack) in [
        (Sim::new(machines::virtual_machine(), 1), "no hardware PMU"),
        (Sim::new(machines::intel_hybrid(), 1).without_overflow_interrupt(), "take no samples"),
    ] {
        let Some((explanation, line)) = explain("branches", machine, MISPREDICTING) else { return };
        let first = &explanation.findings[0];
        assert_eq!((&*first.cause, first.location.as_ref().unwrap().line), ("user", Some(line)));
        assert!(explanation.gaps.iter().any(|it| it.what.ends_with(lack)), "{explanation:#?}");
    }
}
