//! The simulated PMU.

mod admission;
mod counters;
mod intel;
mod kernel;
mod load;
mod pmu;
mod sampling;
mod scheduler;
mod script;
mod shares;
mod slow_link;
mod threads;
mod workload;

use std::cell::RefCell;
use std::time::Duration;

use pmuscope_core::Attr;

use self::counters::Counters;
use self::pmu::Pmu;
use self::sampling::Samplers;
use self::scheduler::Scheduler;
pub use self::script::Scripted;
pub use self::slow_link::SlowLink;
use self::threads::Threads;
use self::workload::Workload;
use crate::files::{CPUS, PARANOID};
use crate::{Files, cpu_list};

const DEFAULT_DESCRIPTOR_LIMIT: usize = 1 << 16;

/// A [`Kernel`](pmuscope_core::Kernel) that schedules, multiplexes and refuses as Linux does, and
/// knows the true counts. `cargo xtask board` holds it against a real Arm driver.
///
/// Time passes only in [`Sim::advance`]. The same seed gives the same counts, and no `Kernel`
/// method allocates. Misuse that Linux would let pass, such as closing a counter twice, panics.
///
/// It is simpler than Linux in these ways: threads on one CPU each run as though alone on it,
/// a cgroup has all of its CPU, exclusive groups are ordinary ones, multiplexing does not round
/// Intel's shares of `slots`, and a thread's counters do not affect its sibling's.
#[expect(clippy::struct_excessive_bools, reason = "they are independent traits of a kernel")]
pub struct Sim {
    files: RefCell<Files>,
    pmus: Vec<Pmu>,
    possible_cpus: Vec<u32>,
    online_cpus: RefCell<Vec<u32>>,
    accepts_everything: bool,
    missing_events: Vec<(u32, u64)>,
    /// The `perf_event_paranoid` that binds the caller.
    paranoia: i32,
    tsc_hz: Option<u64>,
    enabling_takes: Duration,
    inherits_group_readers: bool,
    reports_exits: bool,
    has_overflow_interrupt: bool,
    workload: Workload,
    threads: RefCell<Threads>,
    counters: RefCell<Counters>,
    scheduler: RefCell<Scheduler>,
    samplers: RefCell<Samplers>,
}

impl Sim {
    /// The machine that `files` describe, as root sees it.
    ///
    /// Intel cores have the counters, constraints and extra registers that Linux gives their model.
    /// AMD cores and most Arm ones have 6 general counters, RISC-V cores 2 and uncore units 4. The
    /// calling thread, 0, runs on the first CPU.
    pub fn new(files: Files, seed: u64) -> Self {
        let cpus = |name| files.get(&format!("{CPUS}/{name}")).map(cpu_list::parse);
        let online_cpus = cpus("online").unwrap_or_else(|| vec![0]);
        Self {
            pmus: Pmu::discover(&files),
            possible_cpus: cpus("possible").unwrap_or_else(|| online_cpus.clone()),
            accepts_everything: false,
            missing_events: Vec::new(),
            paranoia: -1,
            tsc_hz: None,
            enabling_takes: Duration::ZERO,
            inherits_group_readers: true,
            reports_exits: true,
            has_overflow_interrupt: true,
            workload: Workload::new(seed),
            threads: RefCell::new(Threads::with_caller_on(online_cpus[0])),
            counters: RefCell::new(Counters::with_limit(DEFAULT_DESCRIPTOR_LIMIT)),
            scheduler: RefCell::new(Scheduler::new()),
            samplers: RefCell::default(),
            online_cpus: RefCell::new(online_cpus),
            files: RefCell::new(files),
        }
    }

    /// The same with this many general counters in the named PMU.
    ///
    /// # Panics
    ///
    /// If there is no such PMU.
    #[must_use]
    pub fn with_counters(mut self, pmu_name: &str, general: u32) -> Self {
        let pmu = self.pmus.iter_mut().find(|pmu| pmu.name == pmu_name);
        pmu.expect("the machine has this PMU").general_counters = general;
        self
    }

    /// The same with no rules for events: each opens, in any group, and counts all of the time.
    #[must_use]
    pub fn accepting_everything(self) -> Self {
        Self { accepts_everything: true, ..self }
    }

    /// The same, but that this event is refused with `ENOENT`.
    #[must_use]
    pub fn without_event(mut self, pmu_type: u32, config: u64) -> Self {
        self.missing_events.push((pmu_type, config));
        self
    }

    /// The same for a user whom `perf_event_paranoid` binds. From 3 up nothing opens, as on Debian.
    #[must_use]
    pub fn unprivileged(mut self) -> Self {
        let level = self.files.get_mut().get(PARANOID).and_then(|level| level.parse().ok());
        Self { paranoia: level.unwrap_or(2), ..self }
    }

    /// The same with `EMFILE` for any counter beyond this many.
    #[must_use]
    pub fn with_descriptor_limit(self, limit: usize) -> Self {
        Self { counters: RefCell::new(Counters::with_limit(limit)), ..self }
    }

    /// The same, but that this much time passes in each call that enables a group, as a little does
    /// on Linux.
    #[must_use]
    pub fn with_slow_enabling(self, enabling_takes: Duration) -> Self {
        Self { enabling_takes, ..self }
    }

    /// The same, but that a member whose samples read its group cannot be inherited, as before 6.12.
    #[must_use]
    pub fn without_inherited_group_readers(self) -> Self {
        Self { inherits_group_readers: false, ..self }
    }

    /// The same with cores whose events can be counted and not sampled, as on some boards.
    #[must_use]
    pub fn without_overflow_interrupt(self) -> Self {
        Self { has_overflow_interrupt: false, ..self }
    }

    /// Writes no counts as a thread ends, as Linux does from 5.13 until its commit c418d8b4d7a4.
    #[must_use]
    pub fn without_exit_reports(self) -> Self {
        Self { reports_exits: false, ..self }
    }

    /// Whether it writes the counts of a thread that ends.
    pub fn reports_exits(&self) -> bool {
        self.reports_exits
    }

    /// The same with a CPU that tells the frequency of its time-stamp counter.
    #[must_use]
    pub fn with_tsc_hz(self, hz: u64) -> Self {
        Self { tsc_hz: Some(hz), ..self }
    }

    /// The same with events at exactly `rate(attr, cpu)` a second, in place of seeded rates.
    ///
    /// The clocks still count nanoseconds and context switches still happen only in the kernel,
    /// unless the machine is [accepting everything](Self::accepting_everything).
    #[must_use]
    pub fn with_rate(mut self, rate: impl Fn(&Attr, u32) -> f64 + 'static) -> Self {
        self.workload.given_rate = Some(Box::new(rate));
        self
    }

    /// Lets time pass.
    pub fn advance(&self, span: Duration) {
        self.scheduler.borrow_mut().advance(self, span);
        self.take_samples();
    }

    /// How often the event happened while a counter for it was enabled, running or not.
    ///
    /// It is summed over threads and CPUs, and counts once where two groups have the event. Only
    /// the event and the modes that it excludes matter, and closed counters are remembered.
    pub fn true_count(&self, attr: &Attr) -> u64 {
        whole(self.scheduler.borrow().true_count(attr))
    }

    /// How many counters are open.
    pub fn open_descriptors(&self) -> usize {
        self.counters.borrow().len()
    }

    /// Takes a CPU offline, and moves its threads to the first one left.
    ///
    /// Its CPU-wide counters stop. Linux also breaks up their groups, so that reading a leader
    /// gives one value from then on.
    ///
    /// # Panics
    ///
    /// If it is the last CPU.
    pub fn set_cpu_offline(&self, cpu: u32) {
        let mut online = self.online_cpus.borrow_mut();
        online.retain(|&other| other != cpu);
        self.threads.borrow_mut().migrate(cpu, *online.first().expect("one CPU stays online"));
        self.counters.borrow_mut().lose_cpu(cpu);
        self.files
            .borrow_mut()
            .set(format!("{CPUS}/online"), cpu_list::format(&online))
            .remove(format!("{CPUS}/cpu{cpu}/topology"));
        self.announce_device_event();
    }

    /// Brings a CPU back, with none of the counters that it had and with no topology in sysfs.
    pub fn set_cpu_online(&self, cpu: u32) {
        let mut online = self.online_cpus.borrow_mut();
        online.push(cpu);
        online.sort_unstable();
        self.files.borrow_mut().set(format!("{CPUS}/online"), cpu_list::format(&online));
        self.announce_device_event();
    }

    fn announce_device_event(&self) {
        let (mut files, path) = (self.files.borrow_mut(), "/sys/kernel/uevent_seqnum");
        let so_far: u64 = files.get(path).and_then(|number| number.parse().ok()).unwrap_or(0);
        files.set(path, so_far + 1);
    }
}

/// Counts build up as fractions, so that slow events are not lost between steps.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
fn whole(count: f64) -> u64 {
    count.round() as u64
}
