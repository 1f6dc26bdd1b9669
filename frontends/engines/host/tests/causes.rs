//! The causes that only a simulated machine can show, and the screen for them.

use std::time::Duration;

use pmuscope_core::{
    Attr, Catalog, Clock, Control, CpuIdentity, CpuList, Descriptor, Errno, Flag, Kernel, Machine,
    Missing, Plan, Subject,
};
use pmuscope_host::doctor::{Checkup, System, Verification, Workload, save, saved_identity};
use pmuscope_report::commands::doctor;
use pmuscope_tests::{Files, Sim, machines};

const PARANOID: &str = "proc/sys/kernel/perf_event_paranoid";
const PMUS: &str = "sys/bus/event_source/devices";

/// A simulated machine on which everything works, until a field says otherwise.
struct Patient {
    sim: Sim,
    refuses: fn(&Attr) -> Option<Errno>,
    locked_bytes: usize,
    reads_directly: bool,
    has_interrupt: bool,
}

impl Patient {
    fn new(mut files: Files) -> Self {
        files.set("sys/kernel/tracing/events/sched/sched_switch/id", 300);
        if files.get("proc/kallsyms").is_none() {
            files.set("proc/kallsyms", "0000000000000000 A per_cpu\nffffffff81000000 T _text");
        }
        let sim = Sim::new(files, 1);
        Self {
            sim,
            refuses: |_| None,
            locked_bytes: usize::MAX,
            reads_directly: true,
            has_interrupt: true,
        }
    }

    fn with(self, change: impl FnOnce(Sim) -> Sim) -> Self {
        Self { sim: change(self.sim), ..self }
    }

    fn examined<T>(&self, look: impl FnOnce(Checkup<'_>) -> T) -> T {
        let machine = Machine::discover(self).unwrap();
        look(Checkup::by_trying(self, Catalog::new(&machine)))
    }

    fn failures(&self) -> Vec<(&'static str, Missing)> {
        self.examined(|checkup| {
            checkup
                .checks()
                .iter()
                .filter_map(|it| Some((it.name(), it.outcome().err()?)))
                .collect()
        })
    }

    fn cause(&self, check: &str) -> Option<Missing> {
        self.failures().into_iter().find(|(name, _)| *name == check).map(|(_, cause)| cause)
    }

    fn screen(&self) -> String {
        let mut text = String::new();
        self.examined(|checkup| doctor::write_text(&checkup, None, &mut text)).unwrap();
        text
    }
}

impl System for Patient {
    fn kernel(&self) -> &dyn Kernel {
        self
    }

    fn clock(&self) -> &dyn Clock {
        &self.sim
    }

    fn move_to(&self, cpus: CpuList<'_>) -> bool {
        self.sim.place(0, cpus.as_slice().first().copied());
        true
    }

    /// A lap takes a nanosecond, and a page a microsecond.
    fn run(&self, workload: Workload) -> Result<(), Errno> {
        self.sim.advance(match workload {
            Workload::Laps(laps) => Duration::from_nanos(laps.get() as u64),
            Workload::Pages(pages) => Duration::from_micros(pages as u64),
            _ => unreachable!(),
        });
        Ok(())
    }

    fn map_buffers(&self, cpus: CpuList<'_>, bytes: usize) -> Result<(), Errno> {
        (cpus.as_slice().len() * bytes <= self.locked_bytes).then_some(()).ok_or(Errno::EPERM)
    }

    fn takes_samples(&self, attr: &Attr, _: CpuList<'_>) -> Result<bool, Errno> {
        Ok(self.has_interrupt || attr.pmu_type() == Attr::SOFTWARE)
    }

    fn reads_directly(&self, _: &Plan<'_>) -> bool {
        self.reads_directly
    }

    fn descriptor_limit(&self) -> Result<u64, Errno> {
        Ok(1024)
    }
}

impl Kernel for Patient {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        (self.refuses)(attr).map_or_else(|| self.sim.open(attr, subject, cpu, leader), Err)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        self.sim.read(leader, words)
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        self.sim.control(leader, control)
    }

    fn close(&self, descriptor: Descriptor) {
        self.sim.close(descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.sim.read_file(path, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.sim.list_dir(path, visit)
    }

    fn identify_cpu(&self) -> CpuIdentity {
        self.sim.identify_cpu()
    }
}

fn changed(mut files: Files, change: impl FnOnce(&mut Files) -> &mut Files) -> Patient {
    change(&mut files);
    Patient::new(files)
}

#[test]
fn a_healthy_machine_has_no_failure_and_is_left_with_nothing_open() {
    for files in [machines::intel_server(), machines::intel_hybrid()] {
        let patient = Patient::new(files);
        assert_eq!(patient.failures(), []);
        assert_eq!(patient.sim.open_descriptors(), 0);
    }
}

#[test]
fn an_ordinary_user_of_a_hybrid_cpu_gets_one_screen() {
    let patient = changed(machines::intel_hybrid(), |it| it.set("proc/sys/kernel/nmi_watchdog", 1));
    insta::assert_snapshot!(patient.with(Sim::unprivileged).screen());
}

#[test]
fn each_paranoid_level_forbids_one_thing_more() {
    let checks = [("whole system", 0), ("kernel side", 1), ("a process", 2)];
    for level in -1..=4 {
        let patient = changed(machines::intel_server(), |it| it.set(PARANOID, level));
        let patient = patient.with(Sim::unprivileged);
        for (check, allowed_at) in checks {
            let expected = (level > allowed_at).then_some(Missing::Paranoid { level, allowed_at });
            assert_eq!(patient.cause(check), expected, "{check} at {level}");
        }
    }
}

#[test]
fn a_refusal_of_everything_is_a_filter_a_policy_or_a_kernel_without_perf_events() {
    let cause = |paranoid: Option<i8>, seccomp: u8, refuses| {
        let patient = changed(machines::intel_server(), |files| {
            files.set("proc/self/status", format!("Seccomp:\t{seccomp}"));
            match paranoid {
                Some(level) => files.set(PARANOID, level),
                None => files.remove(PARANOID),
            }
        });
        Patient { refuses, ..patient }.cause("a process").unwrap()
    };
    assert_eq!(cause(None, 2, |_| Some(Errno::ENOSYS)), Missing::NoPerfEvents);
    assert_eq!(cause(Some(2), 2, |_| Some(Errno::ENOSYS)), Missing::Seccomp);
    assert_eq!(cause(Some(3), 2, |_| Some(Errno::EPERM)), Missing::Seccomp);
    assert_eq!(cause(Some(2), 0, |_| Some(Errno::EACCES)), Missing::Forbidden);
    let by_level = Missing::Paranoid { level: 3, allowed_at: 2 };
    assert_eq!(cause(Some(3), 2, |_| Some(Errno::EACCES)), by_level);
}

#[test]
fn a_hypervisor_and_a_device_tree_are_told_apart() {
    let cause = |patient: Patient| patient.cause("top-down").unwrap();
    assert_eq!(
        cause(Patient::new(machines::virtual_machine())),
        Missing::NoPmu { virtualized: true }
    );
    let board = |node: &str| {
        changed(machines::arm_board(), |files| {
            let node = format!("sys/firmware/devicetree/base/{node}/compatible");
            files.remove(format!("{PMUS}/armv8_pmuv3")).set(node, "")
        })
    };
    assert_eq!(cause(board("pmu@ff310000")), Missing::NoPmuInDeviceTree);
    assert_eq!(cause(board("pmu-a53")), Missing::NoPmu { virtualized: false });
}

#[test]
fn a_watchdog_alone_is_named_alone() {
    let patient = changed(machines::intel_server(), |it| it.set("proc/sys/kernel/nmi_watchdog", 1));
    assert_eq!(patient.cause("all counters"), Some(Missing::Watchdog));
}

#[test]
fn what_opens_and_does_not_work_fails() {
    let filtered = Patient::new(machines::intel_server()).with(|sim| sim.with_rate(|_, _| 0.0));
    assert_eq!(filtered.cause("hardware events"), Some(Missing::NotImplemented));

    let unwired = Patient { has_interrupt: false, ..Patient::new(machines::intel_server()) };
    let no_interrupt = Missing::NoOverflowInterrupt { lacks_sscofpmf: false };
    assert_eq!(unwired.cause("hardware sampling"), Some(no_interrupt));
    assert_eq!(unwired.cause("sampling"), None);
}

#[test]
fn top_down_works_beside_a_user_of_slots_unless_that_has_pinned_it() {
    for (is_pinned, cause) in [(false, None), (true, Some(Missing::SlotsTaken))] {
        let patient = Patient::new(machines::intel_hybrid())
            .with(|sim| sim.with_slow_enabling(Duration::from_nanos(10)));
        let slots = Attr::new(Attr::RAW, 0x400).with(Flag::Pinned, is_pinned);
        patient.sim.open(&slots, Subject::Everything, Some(0), None).unwrap();
        assert_eq!(patient.cause("top-down"), cause);
    }
}

#[test]
fn several_core_types_are_named_as_our_own_limit_on_direct_reads() {
    let patient = Patient { reads_directly: false, ..Patient::new(machines::intel_hybrid()) };
    assert_eq!(patient.cause("direct reads"), Some(Missing::SeveralCoreTypes));
}

#[test]
fn a_counter_that_is_held_is_counted_out_and_its_holder_named() {
    for (watchdog, holder) in
        [1, 0].map(|it| (it, Missing::PinnedByAnother { and_watchdog: it == 1 }))
    {
        let patient =
            changed(machines::arm_board(), |it| it.set("proc/sys/kernel/nmi_watchdog", watchdog));
        let held = Attr::new(Attr::RAW, 3).with(Flag::Pinned, true);
        patient.sim.open(&held, Subject::Everything, Some(0), None).unwrap();
        assert_eq!(patient.cause("all counters"), Some(holder));
        assert!(patient.screen().contains("5 of 6 general counters are free"));
    }
}

#[test]
fn a_pmu_without_interrupts_counts_and_does_not_sample() {
    for (isa, lacks_sscofpmf) in [("rv64imafdc", true), ("rv64imafdc_sscofpmf", false)] {
        let patient = changed(machines::arm_board(), |files| {
            let ids = "mvendorid: 0x489\nmarchid: 0x8000000000000007\nmimpid: 0x4210427";
            (files.remove(format!("{PMUS}/armv8_pmuv3")).set(format!("{PMUS}/cpu/type"), 4))
                .remove("sys/devices/system/cpu/cpu0/regs")
                .set("proc/cpuinfo", format!("isa\t\t: {isa}\n{ids}"))
        });
        let refuses = |attr: &Attr| {
            let errno =
                if attr.has(Flag::ExcludeGuest) { Errno::EINVAL } else { Errno::EOPNOTSUPP };
            attr.rate().filter(|_| attr.pmu_type() != Attr::SOFTWARE).map(|_| errno)
        };
        let patient = Patient { refuses, ..patient };
        let cause = Missing::NoOverflowInterrupt { lacks_sscofpmf };
        assert_eq!(patient.cause("hardware sampling"), Some(cause));
        for check in ["sampling", "hardware events", "all counters"] {
            assert_eq!(patient.cause(check), None, "{check}");
        }
    }
}

#[test]
fn an_unknown_cpu_still_counts() {
    let patient = changed(machines::intel_server(), |it| it.set("cpuid", "GenuineIntel-99-1-0"));
    let unknown = ["event table", "top-down"].map(|check| (check, Missing::UnknownCpu));
    assert_eq!(patient.failures(), unknown);
}

#[test]
fn limits_and_settings_each_fail_their_own_check() {
    let locked = Patient { locked_bytes: 1 << 20, ..Patient::new(machines::intel_server()) };
    assert_eq!(locked.failures(), [("sampling", Missing::LockedMemory)]);
    let large = Patient::new(machines::large_server());
    assert_eq!(large.failures(), [("descriptors", Missing::DescriptorLimit)]);
    let hidden = changed(machines::intel_server(), |files| {
        files.set("proc/kallsyms", "00000000 T _text").set("proc/sys/kernel/kptr_restrict", 2)
    });
    assert_eq!(hidden.failures(), [("kernel symbols", Missing::KptrRestrict { level: 2 })]);
    let off = changed(machines::intel_server(), |it| it.set(format!("{PMUS}/cpu/rdpmc"), 0));
    let off = Patient { reads_directly: false, ..off };
    assert_eq!(off.failures(), [("direct reads", Missing::NoDirectReads { is_rdpmc: true })]);
}

#[test]
fn verifying_finds_the_one_core_type_that_miscounts() {
    let verified = |excess_on_atoms: f64| {
        let rate = move |attr: &Attr, cpu| match (attr.pmu_type(), attr.config() & 0xff) {
            (Attr::SOFTWARE, _) => 1e6,
            (_, 0x01 | 0xc0) => 2e9 * if cpu < 4 { 1.0 } else { excess_on_atoms },
            _ => 1e9,
        };
        let patient = Patient::new(machines::intel_hybrid()).with(|sim| sim.with_rate(rate));
        let machine = Machine::discover(&patient).unwrap();
        let (verification, mut text) =
            (Verification::of(&patient, Catalog::new(&machine)), String::new());
        doctor::write_verification_text(&verification, &mut text).unwrap();
        (verification.is_believable(), text)
    };
    let ((right, text), (wrong, screen)) = (verified(1.0), verified(1.01));
    assert!(right && !wrong, "{text}{screen}");
    insta::assert_snapshot!(screen);
}

#[test]
fn a_saved_machine_has_no_serial_number_and_no_users_probe() {
    let patient = changed(machines::virtual_machine(), |files| {
        (files.set("proc/cpuinfo", "model name: Board\nSerial: secret\nflags: hypervisor"))
            .set("proc/sys/kernel/hostname", "secret")
            .set("sys/kernel/tracing/uprobe_events", "p:secret/main /bin/a:0x10")
            .set("sys/kernel/tracing/events/secret/main/id", 301)
    });
    let (patient, folder) = (patient.with(|sim| sim.with_tsc_hz(7)), tempfile::tempdir().unwrap());
    save(&patient, folder.path()).unwrap();
    assert_eq!(saved_identity(folder.path()), patient.identify_cpu());
    let cpuinfo = std::fs::read_to_string(folder.path().join("proc/cpuinfo")).unwrap();
    assert_eq!(cpuinfo, "model name: Board\n");
    let exists = |path| folder.path().join(path).exists();
    assert!(exists("sys/kernel/tracing/events/sched/sched_switch/id"));
    assert!(!exists("sys/kernel/tracing/events/secret") && !exists("proc/sys/kernel/hostname"));
}
