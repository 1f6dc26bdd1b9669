//! Each event opens what it means, on each type of core, and each CPU is identified by itself.

use std::fmt::Write;
use std::time::Duration;

use pmuscope_core::internal::each_tracepoint;
use pmuscope_core::{
    Aggregation, Attr, Catalog, Errno, ErrorKind, Kernel, Machine, Missing, Model, Plan,
    PlannedCounter, Planner, Scope, Subject, Trust,
};
use pmuscope_tests::{Files, Sim, machines};

use crate::scenario::{Bench, SYSTEM, Scenario, THREAD, assert_near};

const PMUS: &str = "/sys/bus/event_source/devices";
const CPUS: &str = "/sys/devices/system/cpu";
const RELEASE: &str = "/proc/sys/kernel/osrelease";
const RELEASES: [&str; 2] = ["6.1.0-18-arm64", "6.12.48+deb13-arm64"];

/// The first large core of the Arm machines, and the first small one of the Alder Lake.
const A76: u32 = 2;
const ATOM: u32 = 4;

/// Each event happens 1,000 times a second on the CPUs before `second_type`, and 3,000 on the rest.
fn two_speeds(files: Files, second_type: u32) -> Sim {
    Sim::new(files, 1).with_rate(move |_, cpu| if cpu < second_type { 1e3 } else { 3e3 })
}

/// One second on the first type of core, and two on the second.
fn work_on_both(bench: &mut Bench<'_, '_>, second_type: u32) {
    bench.start().work(1000).sim.place(0, Some(second_type));
    bench.work(2000).total();
}

#[track_caller]
fn assert_counts_on_both(files: &Files, second_type: u32, event: &str) {
    let sim = || two_speeds(files.clone(), second_type);
    Scenario { events: event, ..THREAD }.play(sim, |bench| {
        work_on_both(bench, second_type);
        assert_eq!(bench.values(event), [Ok(1000.0), Ok(6000.0)], "{event}");
        assert!(bench.rows(event).into_iter().all(|row| row.trust() == Trust::Exact), "{event}");
    });
}

fn with_plan<T>(files: Files, add: impl Fn(&mut Planner<'_>), look: impl Fn(&Plan<'_>) -> T) -> T {
    let sim = Sim::new(files, 1);
    let machine = Machine::discover(&sim).unwrap();
    let mut planner = Planner::new(Catalog::new(&machine), &sim, Scope::AllCpus).unwrap();
    add(&mut planner);
    look(&planner.finish().unwrap())
}

/// The events of the list that are known not to count.
fn not_implemented(files: Files, events: &str) -> Vec<String> {
    let add = |planner: &mut Planner<'_>| planner.add_events(events).unwrap();
    with_plan(files, add, |plan| {
        let known = plan.unavailable().filter(|&(_, why)| why == Missing::NotImplemented);
        known.map(|(name, _)| name.to_owned()).collect()
    })
}

/// Each core PMU's name, CPUs and table.
fn core_types(files: Files) -> Vec<String> {
    let machine = Machine::discover(&Sim::new(files, 1)).unwrap();
    let catalog = Catalog::new(&machine);
    let cores = machine.pmus().filter(|pmu| pmu.is_core());
    let table = |pmu| catalog.model(pmu).map_or("no table", Model::name);
    cores.map(|pmu| format!("{} {} {}", pmu.name(), pmu.cpus(), table(pmu))).collect()
}

#[test]
fn files_padded_with_nul_bytes_are_read() {
    assert_counts_on_both(&machines::intel_hybrid(), ATOM, "topdown-retiring");
}

#[test]
fn a_core_type_that_cannot_encode_an_event_has_a_row_that_says_so() {
    let files = machines::intel_hybrid()
        .with(format!("{PMUS}/cpu_atom/events/cache-misses"), "event=0x2e,unheard_of=1");
    let events = "cache-misses,branch-instructions/frontend=0,name=with_field/";
    let sim = || two_speeds(files.clone(), ATOM);
    Scenario { events, ..SYSTEM }.check(sim, |bench| {
        assert_eq!(bench.values("cache-misses"), [Ok(4000.0), Err(Missing::BadDefinition)]);
        assert_eq!(bench.values("with_field"), [Ok(4000.0), Err(Missing::NoSuchEvent)]);
    });
}

#[test]
fn a_raw_code_counts_on_each_core_type() {
    assert_counts_on_both(&machines::intel_hybrid(), ATOM, "r1d1");
    for release in RELEASES {
        assert_counts_on_both(&machines::arm_big_little(release), A76, "r11");
    }
}

#[test]
fn generic_events_count_on_each_arm_core_type_on_old_kernels_too() {
    for release in RELEASES {
        for event in ["cycles", "instructions", "branches", "cache-misses", "L1-icache-loads"] {
            assert_counts_on_both(&machines::arm_big_little(release), A76, event);
        }
    }
}

#[test]
fn an_old_arm_kernel_is_given_the_codes_that_a_new_one_would_choose() {
    let events = "cycles,branches,branch-misses,L1-dcache-load-misses,L1-dcache-stores,bus-cycles";
    let add = |planner: &mut Planner<'_>| planner.add_events(events).unwrap();
    with_plan(machines::arm_big_little(RELEASES[0]), add, |plan| {
        let large = plan.counters().map(PlannedCounter::attr).filter(|attr| attr.pmu_type() == 11);
        assert!(large.map(|attr| attr.config()).eq([0x11, 0x21, 0x10, 0x03, 0x41]));
        assert!(plan.unavailable().eq([("bus-cycles", Missing::Unsupported); 2]));
    });
}

#[test]
fn metrics_of_generic_events_have_values_on_an_old_arm_kernel() {
    let sim = || two_speeds(machines::arm_big_little(RELEASES[0]), A76);
    Scenario { defaults: true, derived: true, ..THREAD }.play(sim, |bench| {
        work_on_both(bench, A76);
        assert_eq!(bench.values("insn_per_cycle"), [Ok(1.0); 2]);
    });
}

#[test]
fn a_term_in_a_formula_replaces_the_events_field() {
    let files = machines::intel_server().with("cpuid", "GenuineIntel-6-8F-8");
    let typed = "OCR.DEMAND_RFO.L3_MISS/offcore_rsp=0x103b800002/";
    let register = |add: &dyn Fn(&mut Planner<'_>)| {
        with_plan(files.clone(), add, |plan| {
            plan.counters().find(|it| it.name() == typed).unwrap().attr().config1()
        })
    };
    assert_eq!(register(&|it| it.add_metrics("tma_false_sharing").unwrap()), 0x10_3b80_0002);
    // On the command line it is ORed in, as perf does.
    assert_eq!(register(&|it| it.add_events(typed).unwrap()), 0x3f_3fc0_0002);
}

#[test]
fn a_share_counts_its_own_modes_whatever_its_groups_slots_counts() {
    /// In the simulator's workload: six slots a cycle, of which 40% retire, and 90% in user mode.
    const SLOTS: f64 = 6.0 * 3e9;
    let sim = || Sim::new(machines::intel_hybrid(), 1);
    let events =
        "{slots,cpu_core/topdown-retiring,name=user/u,cpu_core/topdown-retiring,name=all/}";
    Scenario { events, ..THREAD }.check(sim, |bench| {
        assert_near(bench.value("user"), SLOTS * 0.4 * 0.9, 0.01);
        assert_near(bench.value("all"), SLOTS * 0.4, 0.01);
        assert_near(bench.value("slots"), SLOTS, 0.01);
        assert_near(bench.value("slots:u"), SLOTS * 0.9, 0.01);
    });
}

#[test]
fn slots_and_its_shares_say_why_a_guest_lacks_them() {
    let files = machines::intel_server().with("cpuid", "GenuineIntel-6-8F-8");
    let events = "slots,topdown-retiring,topdown.slots,r8000";
    let sim = || Sim::new(files.clone(), 1);
    Scenario { events, ..THREAD }
        .check(sim, |bench| assert_eq!(bench.counts(), [Err(Missing::NoSlots); 4]));
}

#[test]
fn a_common_event_that_sysfs_lacks_is_missing_however_it_is_spelt() {
    let mut files = machines::arm_big_little(RELEASES[1]);
    files.remove(format!("{PMUS}/armv8_cortex_a76/events/l1d_cache_refill"));
    let scenario = Scenario {
        events: "l1d_cache_refill,r3,armv8_cortex/event=3,long,name=fields/",
        metrics: "l1d_cache_mpki",
        ..SYSTEM
    };
    let sim = || two_speeds(files.clone(), A76);
    scenario.check(sim, |bench| {
        for name in ["l1d_cache_refill", "r3", "fields"] {
            assert_eq!(bench.values(name), [Ok(2000.0), Err(Missing::NotImplemented)]);
        }
        assert_eq!(bench.values("l1d_cache_mpki"), [Ok(1000.0), Err(Missing::NotImplemented)]);
    });
}

#[test]
fn the_simulated_driver_opens_such_an_event_and_counts_nothing() {
    let (sim, mut words) = (Sim::new(machines::arm_board(), 1), [0; 4]);
    let counter = sim.open(&Attr::new(Attr::RAW, 3), Subject::Thread(0), None, None).unwrap();
    sim.advance(Duration::from_secs(1));
    sim.read(counter, &mut words).unwrap();
    assert_eq!(words, [1, 1_000_000_000, 1_000_000_000, 0]);
}

#[test]
fn such_an_event_is_not_listed() {
    let machine = Machine::discover(&Sim::new(machines::arm_big_little(RELEASES[1]), 1)).unwrap();
    let catalog = Catalog::new(&machine);
    let count = |name| catalog.events().filter(|event| event.name() == name).count();
    assert_eq!(["l1d_cache", "l2d_cache", "l1d_cache_wr"].map(count), [2, 0, 2]);
}

#[test]
fn an_event_that_an_old_driver_cannot_name_is_taken_to_count() {
    let on = |release| {
        let files = machines::arm_board().with(RELEASE, release);
        not_implemented(files, "r3,r36,r3a,r4005,r4010,r40,r4007")
    };
    assert_eq!(on("4.19.0"), ["r3"]);
    assert_eq!(on("5.4.0-150-generic"), ["r3", "r36"]);
    assert_eq!(on("5.15.0"), ["r3", "r36", "r3a", "r4005"]);
    assert_eq!(on("6.12.0"), ["r3", "r36", "r3a", "r4005", "r4010"]);
}

#[test]
fn the_slot_events_that_kvm_hides_still_count() {
    let mut files = machines::arm_board();
    files.set(RELEASE, RELEASES[1]);
    assert_eq!(not_implemented(files.clone(), "r3d,r3e,r3f").len(), 3);
    machines::with_arm_events(&mut files, "armv8_pmuv3", &["op_spec"]);
    assert!(not_implemented(files.clone(), "r3d,r3e,r3f").is_empty());
    // With a width in sysfs, nothing is being hidden.
    files.set(format!("{PMUS}/armv8_pmuv3/caps/slots"), "0x00000005");
    assert_eq!(not_implemented(files, "r3d,r3e,r3f").len(), 3);
}

#[test]
fn each_core_type_behind_one_pmu_has_its_own_table() {
    let mut files = machines::arm_shared_pmu();
    let small = "armv8_pmuv3_cortex_a55 0-1 cortex-a55";
    assert_eq!(core_types(files.clone()), [small, "armv8_pmuv3_cortex_a76 2-3 cortex-a76"]);
    // Another revision is the same type, and a core that we have no name for is still told apart.
    files.set_midr([1], "0x00000000411fd051");
    files.set_midr([2], "0x0000000051df804e");
    let others = ["armv8_pmuv3_part51804 2 no table", "armv8_pmuv3_cortex_a76 3 cortex-a76"];
    assert_eq!(core_types(files), [small, others[0], others[1]]);
}

#[test]
fn a_task_is_counted_apart_on_each_core_type_behind_one_pmu() {
    for event in ["cycles", "inst_retired", "r11", "armv8_pmuv3/event=0x11/"] {
        assert_counts_on_both(&machines::arm_shared_pmu(), A76, event);
    }
    let sim = || two_speeds(machines::arm_shared_pmu(), A76);
    Scenario { events: "stall_frontend_cache,r6", ..THREAD }.play(sim, |bench| {
        work_on_both(bench, A76);
        // Only the A55 has the first. sysfs lists the second, but the A76's table does not.
        assert_eq!(bench.values("stall_frontend_cache"), [Ok(1000.0)]);
        assert_eq!(bench.values("r6"), [Ok(1000.0), Err(Missing::NotImplemented)]);
    });
}

#[test]
fn an_event_that_no_type_behind_one_pmu_is_known_to_lack_goes_by_sysfs() {
    let mut files = machines::arm_shared_pmu();
    assert_eq!(not_implemented(files.clone(), "r16"), ["r16"; 2]);
    // The table of a Cortex-A53 leaves the common events to sysfs.
    files.set_midr(0..2, "0x00000000410fd034");
    assert_eq!(not_implemented(files, "r16,r3"), ["r16"; 2]);
}

#[test]
fn each_cpu_behind_one_pmu_has_the_rows_of_its_own_type() {
    let sim = || two_speeds(machines::arm_shared_pmu(), A76);
    let events = "cycles,stall_frontend_cache";
    Scenario { events, aggregation: Aggregation::Cpu, ..SYSTEM }.check(sim, |bench| {
        assert_eq!(bench.by_location("cycles"), "CPU0=1000 CPU1=1000 CPU2=3000 CPU3=3000");
        assert_eq!(bench.by_location("stall_frontend_cache"), "CPU0=1000 CPU1=1000");
    });
}

#[test]
fn a_pmu_whose_first_cpu_is_offline_keeps_its_table() {
    let mut files = machines::arm_big_little(RELEASES[1]);
    files.set(format!("{CPUS}/online"), "0-1,3").remove(format!("{CPUS}/cpu2"));
    assert_eq!(core_types(files)[1], "armv8_cortex_a76 2-3 cortex-a76");
}

/// A 32-bit kernel with cores of these part numbers, all behind the PMU `name`.
fn arm_32_bit(name: &str, parts: &[u32]) -> Files {
    let mut files = Files::default();
    let (cpus, mut cpuinfo) = (format!("0-{}", parts.len() - 1), String::new());
    for (cpu, part) in parts.iter().enumerate() {
        write!(
            cpuinfo,
            "processor\t: {cpu}\nmodel name\t: ARMv7 Processor rev 4 (v7l)\nBogoMIPS\t: 38.40\n\
             Features\t: half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae \
             evtstrm aes pmull sha1 sha2 crc32\nCPU implementer\t: 0x41\nCPU architecture: 7\n\
             CPU variant\t: 0x0\nCPU part\t: {part:#05x}\nCPU revision\t: 4\n\n"
        )
        .unwrap();
    }
    files
        .set("/proc/cpuinfo", cpuinfo)
        .set(format!("{CPUS}/online"), &cpus)
        .set(format!("{PMUS}/{name}/type"), 6)
        .set(format!("{PMUS}/{name}/cpus"), &cpus)
        .set(format!("{PMUS}/{name}/format/event"), "config:0-7");
    machines::with_arm_events(&mut files, name, &["cpu_cycles", "inst_retired", "ld_retired"]);
    files
}

#[test]
fn a_32_bit_kernel_tells_each_cpus_type_in_cpuinfo() {
    // Such a kernel may run a Cortex-A53 with the driver for the A7.
    let files = arm_32_bit("armv7_cortex_a7", &[0xd03; 4]);
    assert_eq!(core_types(files.clone()), ["armv7_cortex_a7 0-3 cortex-a53"]);
    let machine = Machine::discover(&Sim::new(files, 1)).unwrap();
    assert_eq!(machine.identity().id(), "0x00000000410fd034");

    // The large cores are described past the file's first page.
    let files = arm_32_bit("armv8_pmuv3", &[[0xd03; 16], [0xd08; 16]].concat());
    let expected =
        ["armv8_pmuv3_cortex_a53 0-15 cortex-a53", "armv8_pmuv3_cortex_a72 16-31 cortex-a57-a72"];
    assert_eq!(core_types(files), expected);
}

#[test]
fn an_armv7_core_finds_its_table() {
    for (core, part) in [("a7", 0xc07), ("a9", 0xc09), ("a15", 0xc0f)] {
        let mut files = arm_32_bit(&format!("armv7_cortex_{core}"), &[part; 2]);
        let expected = [format!("armv7_cortex_{core} 0-1 cortex-{core}")];
        assert_eq!(core_types(files.clone()), expected);
        files.remove("/proc/cpuinfo");
        assert_eq!(core_types(files), expected);
    }
}

#[test]
fn a_pmus_name_identifies_the_core_if_nothing_else_does() {
    let mut files = arm_32_bit("armv8_cortex_a53", &[0xd03; 2]);
    files.remove("/proc/cpuinfo");
    assert_eq!(core_types(files), ["armv8_cortex_a53 0-1 cortex-a53"]);
}

#[test]
fn an_armv7_pmu_counts_the_listed_events_that_its_core_has() {
    let sim = |name, part| move || two_speeds(arm_32_bit(name, &[part; 2]), 2);
    let scenario = Scenario { events: "inst_retired,ld_retired", ..THREAD };
    scenario.check(sim("armv7_cortex_a7", 0xc07), |bench| {
        assert_eq!(bench.counts(), [Ok(1000.0); 2]);
    });
    scenario.check(sim("armv7_cortex_a15", 0xc0f), |bench| {
        let expected = [Ok(1000.0), Err(Missing::NotImplemented)];
        assert_eq!(bench.counts(), expected);
    });
}

#[test]
fn a_kernel_without_tracefs_is_told_from_one_that_has_not_mounted_it() {
    let error = |filesystems| {
        let files = machines::intel_server().with("/proc/filesystems", filesystems);
        each_tracepoint(&Sim::new(files, 1), |_, _| ()).unwrap_err().kind()
    };
    assert_eq!(error("nodev\tsysfs\nnodev\ttracefs"), ErrorKind::Tracefs(Errno::ENOENT));
    assert_eq!(error("nodev\tsysfs"), ErrorKind::Tracefs(Errno::ENODEV));
}

#[test]
fn smt_that_linux_switched_off_is_told_from_smt_that_the_firmware_did() {
    let is_switched_off = |control| {
        let files = machines::intel_server().with(format!("{CPUS}/smt/control"), control);
        Machine::discover(&Sim::new(files, 1)).unwrap().is_smt_switched_off()
    };
    let controls = ["off", "forceoff", "notsupported", "on"];
    assert_eq!(controls.map(is_switched_off), [true, true, false, false]);
}
