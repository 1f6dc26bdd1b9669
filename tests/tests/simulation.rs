//! The simulated PMU. `cargo xtask board` checks it against Arm's driver; here is the rest.

use std::fs;
use std::time::Duration;

use pmuscope_core::{Attr, Control, Descriptor, Errno, Flag, Kernel, Subject};
use pmuscope_tests::events::{
    CACHE_MISSES, CONTEXT_SWITCHES, CYCLES, INSTRUCTIONS, TASK_CLOCK, disabled, user_only,
};
use pmuscope_tests::{Files, Reading, Sim, machines, needs};

const SECOND: Duration = Duration::from_secs(1);
const SECOND_NS: u64 = 1_000_000_000;
const GENERAL: Attr = Attr::new(Attr::RAW, 0xc4);
const REFERENCE_CYCLES: Attr = Attr::new(Attr::RAW, 0x300);
const SLOTS: Attr = Attr::new(Attr::RAW, 0x400);
const MEMORY_READS: Attr = Attr::new(13, 0x304);

fn server() -> Sim {
    Sim::new(machines::intel_server(), 1)
}

fn hybrid() -> Sim {
    Sim::new(machines::intel_hybrid(), 1)
}

fn group_on(
    sim: &Sim,
    subject: Subject<'_>,
    cpu: Option<u32>,
    events: &[Attr],
) -> Result<Descriptor, Errno> {
    let leader = sim.open(&events[0], subject, cpu, None)?;
    for member in &events[1..] {
        sim.open(member, subject, cpu, Some(leader))?;
    }
    Ok(leader)
}

fn own_group(sim: &Sim, events: &[Attr]) -> Result<Descriptor, Errno> {
    group_on(sim, Subject::Thread(0), None, events)
}

fn cpu_group(sim: &Sim, events: &[Attr]) -> Result<Descriptor, Errno> {
    group_on(sim, Subject::Everything, Some(0), events)
}

fn times(sim: &Sim, leader: Descriptor) -> [u64; 2] {
    let Reading { time_enabled, time_running, .. } = Reading::of(sim, leader);
    [time_enabled, time_running]
}

#[test]
fn fixed_counters_come_on_top_of_the_general_ones() {
    let full = [&[CYCLES, INSTRUCTIONS, REFERENCE_CYCLES][..], &[GENERAL; 4]].concat();
    assert!(own_group(&server(), &full).is_ok());
    assert_eq!(own_group(&server(), &[&full[..], &[CYCLES]].concat()), Err(Errno::EINVAL));
    assert_eq!(own_group(&server(), &[REFERENCE_CYCLES; 2]), Err(Errno::EINVAL));
    assert!(own_group(&server().with_counters("cpu", 5), &[GENERAL; 5]).is_ok());
}

#[test]
fn the_watchdog_starves_a_group_that_opened() {
    let files = machines::intel_server().with("/proc/sys/kernel/nmi_watchdog", 1);
    let sim = Sim::new(files, 1);
    let group = own_group(&sim, &[CYCLES, GENERAL, GENERAL, GENERAL, GENERAL]).unwrap();
    sim.advance(SECOND);
    assert_eq!(times(&sim, group), [SECOND_NS, 0]);
}

#[test]
fn multiplexed_counts_scale_back_to_near_the_truth() {
    let sim = server();
    let events = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(|code| Attr::new(Attr::RAW, code));
    let counters = events.map(|event| own_group(&sim, &[event]).unwrap());
    let clock = own_group(&sim, &[TASK_CLOCK]).unwrap();
    (0..1000).for_each(|_| sim.advance(Duration::from_millis(1)));
    for (event, counter) in events.iter().zip(counters) {
        let reading = Reading::of(&sim, counter);
        assert_eq!(reading.share(), 0.4);
        let error = reading.values[0] as f64 / 0.4 / sim.true_count(event) as f64 - 1.0;
        assert!(error != 0.0 && error.abs() < 0.01, "{error}");
    }
    assert_eq!(Reading::of(&sim, clock).values, [SECOND_NS]);
}

#[test]
fn the_seed_decides_the_counts() {
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let sim = Sim::new(machines::intel_server(), seed);
        let group = own_group(&sim, &[CYCLES, GENERAL]).unwrap();
        sim.advance(SECOND);
        Reading::of(&sim, group)
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn the_truth_counts_once_for_each_thread_and_outlives_the_counters() {
    let sim = server().with_rate(|_, cpu| f64::from(100 + cpu));
    sim.spawn(10, &[11]);
    sim.place(11, Some(3));
    let counters =
        [10, 10, 11].map(|tid| group_on(&sim, Subject::Thread(tid), None, &[GENERAL]).unwrap());
    sim.advance(SECOND);
    assert_eq!(counters.map(|counter| Reading::of(&sim, counter).values[0]), [100, 100, 103]);
    for counter in counters {
        sim.close(counter);
    }
    sim.advance(SECOND);
    assert_eq!((sim.true_count(&disabled(GENERAL)), sim.open_descriptors()), (203, 0));
}

#[test]
fn top_down_shares_need_slots_to_lead_and_add_up_to_it() {
    let sim = hybrid();
    let shares = [0x8000, 0x8100, 0x8200, 0x8300].map(|code| Attr::new(Attr::RAW, code));
    assert_eq!(own_group(&hybrid(), &shares), Err(Errno::EINVAL));
    assert_eq!(own_group(&hybrid(), &[CYCLES, SLOTS, shares[0]]), Err(Errno::EINVAL));
    let group = own_group(&sim, &[&[SLOTS][..], &shares, &[GENERAL; 8]].concat()).unwrap();
    sim.advance(SECOND);
    let values = Reading::of(&sim, group).values;
    assert!(values[0] > 0 && values[0].abs_diff(values[1..5].iter().sum()) <= 2);
}

#[test]
fn a_counter_is_enabled_but_idle_on_the_other_type_of_core() {
    let sim = hybrid();
    let [big, little] = [4, 10].map(|pmu| Attr::new(Attr::HARDWARE, pmu << 32));
    let counters = [big, little].map(|event| own_group(&sim, &[event]).unwrap());
    sim.advance(SECOND);
    sim.place(0, Some(4));
    sim.advance(2 * SECOND);
    let expected = [[3 * SECOND_NS, SECOND_NS], [3 * SECOND_NS, 2 * SECOND_NS]];
    assert_eq!(counters.map(|counter| times(&sim, counter)), expected);
    assert_eq!(Reading::of(&sim, counters[0]).values, [sim.true_count(&big)]);

    assert_eq!(own_group(&sim, &[big, little]), Err(Errno::EINVAL));
    assert_eq!(cpu_group(&sim, &[little]), Err(Errno::ENOENT));
}

#[test]
fn a_threads_counter_for_one_cpu_runs_only_there() {
    let sim = server();
    let counter = group_on(&sim, Subject::Thread(0), Some(1), &[TASK_CLOCK]).unwrap();
    for place in [Some(0), Some(1), None] {
        sim.place(0, place);
        sim.advance(SECOND);
    }
    assert_eq!(times(&sim, counter), [2 * SECOND_NS, SECOND_NS]);
}

#[test]
fn uncore_units_take_only_whole_cpus_and_their_own_kind() {
    let sim = server();
    assert!(cpu_group(&sim, &[MEMORY_READS; 4]).is_ok());
    assert_eq!(cpu_group(&sim, &[MEMORY_READS; 5]), Err(Errno::EINVAL));
    assert_eq!(own_group(&sim, &[MEMORY_READS]), Err(Errno::EINVAL));
    assert_eq!(cpu_group(&sim, &[user_only(MEMORY_READS)]), Err(Errno::EINVAL));
    assert_eq!(cpu_group(&sim, &[MEMORY_READS, Attr::new(14, 0x304)]), Err(Errno::EINVAL));
    assert_eq!(cpu_group(&sim, &[CYCLES, MEMORY_READS]), Err(Errno::EINVAL));
}

#[test]
fn a_process_is_counted_from_exec_to_exit() {
    let sim = server().with_rate(|_, _| 50.0);
    sim.spawn(10, &[10, 11]);
    let leader = disabled(CONTEXT_SWITCHES).with(Flag::EnableOnExec, true);
    let open = || group_on(&sim, Subject::Thread(11), None, &[leader, user_only(CONTEXT_SWITCHES)]);
    let group = open().unwrap();
    for step in [Sim::exec, Sim::exit] {
        sim.advance(SECOND);
        step(&sim, 11);
    }
    sim.advance(SECOND);
    assert_eq!(Reading::of(&sim, group).values, [50, 0]);
    assert_eq!(open(), Err(Errno::ESRCH));

    let mut tasks = Vec::new();
    sim.list_dir("/proc/10/task", &mut |tid| tasks.push(tid.to_owned())).unwrap();
    assert_eq!(tasks, ["10"]);
    sim.exit(10);
    assert_eq!(sim.list_dir("/proc/10", &mut |_| {}), Err(Errno::ENOENT));
}

#[test]
fn an_offline_cpu_stops_and_breaks_up_its_groups() {
    let sim = server();
    let group = cpu_group(&sim, &[TASK_CLOCK, CYCLES]).unwrap();
    sim.advance(SECOND);
    sim.set_cpu_offline(0);
    sim.control(group, Control::Enable).unwrap();
    sim.advance(SECOND);
    assert_eq!(Reading::of(&sim, group).values, [SECOND_NS]);
    assert_eq!(cpu_group(&sim, &[CYCLES]), Err(Errno::ENODEV));
}

#[test]
fn a_lack_of_privilege_hides_a_lack_of_pmu() {
    let sim = Sim::new(machines::virtual_machine(), 1).unprivileged();
    assert!(sim.identify_cpu().is_virtualized());
    assert_eq!(own_group(&sim, &[CYCLES]), Err(Errno::EACCES));
    assert_eq!(own_group(&sim, &[user_only(CYCLES)]), Err(Errno::ENOENT));
}

#[test]
fn refusals_can_be_arranged() {
    let sim = server().without_event(Attr::HARDWARE, 3).with_descriptor_limit(1);
    assert_eq!(own_group(&sim, &[CACHE_MISSES]), Err(Errno::ENOENT));
    let only = own_group(&sim, &[CYCLES]).unwrap();
    assert_eq!(own_group(&sim, &[CYCLES]), Err(Errno::EMFILE));
    sim.close(only);
    assert!(own_group(&sim, &[CYCLES]).is_ok());
}

#[test]
fn accepting_everything_runs_any_group() {
    let sim = server().accepting_everything().with_rate(|_, _| 7.0);
    let events = [GENERAL, MEMORY_READS, TASK_CLOCK, Attr::new(99, 0)].repeat(10);
    let group = own_group(&sim, &events).unwrap();
    sim.advance(SECOND);
    assert_eq!(Reading::of(&sim, group).values, [7; 40]);
}

#[test]
fn nothing_allocates_once_it_is_built() {
    let sim = server();
    let allocations = allocation_counter::measure(|| {
        sim.identify_cpu();
        sim.list_dir("/sys/bus/event_source/devices", &mut |_| {
            sim.read_file("/sys/devices/system/cpu/online", &mut [0; 8]).unwrap();
            let group = cpu_group(&sim, &[disabled(CYCLES), GENERAL, GENERAL]).unwrap();
            sim.control(group, Control::Enable).unwrap();
            sim.advance(SECOND);
            sim.read(group, &mut [0; 8]).unwrap();
            sim.close(group);
        })
        .unwrap();
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn each_reference_machine_gets_its_vendors_counters() {
    let Some(shared) = needs::shared() else { return };
    for (machine, general) in [
        ("alderlake", 8),
        ("amdzen4", 6),
        ("neoverse-n2", 6),
        ("rk3588", 6),
        ("sapphirerapids", 8),
        ("sifive-u74", 2),
        ("skylakex", 4),
    ] {
        let text = fs::read_to_string(shared.join(format!("oracle/machines/{machine}.txt")));
        let text = text.unwrap();
        let time_running = |events: &[Attr]| {
            let sim = Sim::new(Files::parse(&text), 1);
            let group = cpu_group(&sim, events)?;
            sim.advance(SECOND);
            Ok(times(&sim, group)[1])
        };
        assert!(time_running(&[CYCLES, INSTRUCTIONS]).is_ok(), "{machine}");
        assert!(time_running(&vec![GENERAL; general]).is_ok_and(|it| it > 0), "{machine}");
        // RISC-V's driver takes a group that it can never run.
        let too_large = if machine == "sifive-u74" { Ok(0) } else { Err(Errno::EINVAL) };
        assert_eq!(time_running(&vec![GENERAL; general + 1]), too_large, "{machine}");
    }
}
