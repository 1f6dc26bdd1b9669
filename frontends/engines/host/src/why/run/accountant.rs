//! Keeping the kernel's accounts of a run, and polling it where nothing can be sampled.

use std::path::Path;
use std::time::Duration;

use memmap2::MmapMut;
use pmuscope_core::internal::{Descendants, Files};
use pmuscope_core::{Processes, Sampling, Stop, Target, Workload};
use rustix::time::{ClockId, clock_gettime};

use super::family::{Family, Usage};
use super::perf_maps::PerfMaps;
use super::polling::Poller;
use super::throttling::Limits;
use super::{WhyRequest, processes_of};
use crate::cgroups::cgroup_root;
use crate::failure::{CANNOT_BE_DONE, Failure};
use crate::host::{Host, Origin};
use crate::measure::{Launcher, Subject};
use crate::message::Message;
use crate::record::Observer;
use crate::why::accounts::Accounts;
use crate::why::{Explanation, Gap};

const POLLING_PERIOD: Duration = Duration::from_millis(5);
/// Polling rests this many times as long as a look took.
const REST: u32 = 10;
/// Waiting for a link costs the other machine about so many times less than its length.
const WAITING_IS_CHEAPER: u32 = 10;
/// How many page faults an agent takes, to tell the cost of one.
const TIMED_PAGES: usize = 1024;

pub(super) struct Accountant<'h> {
    host: &'h Host,
    family: Family<'h>,
    limits: Limits<'h>,
    accounts: Accounts,
    timeout: Option<Duration>,
    /// Whether the subject is a command that we start.
    is_parent: bool,
    /// The maps that such a command was asked for.
    maps: Option<PerfMaps>,
    start: Duration,
    /// What our own children had used by then.
    before: Usage,
    turns_to_skip: u128,
    /// The answer, if it came from polling.
    pub(super) polled: Option<Explanation>,
}

impl<'h> Accountant<'h> {
    pub(super) fn new(
        host: &'h Host,
        request: &WhyRequest<'_>,
        subject: &Subject,
        maps: Option<PerfMaps>,
        no_topdown: Option<Gap>,
    ) -> Result<Self, Failure> {
        let files = Files(host.kernel());
        let folder = |name: &str| {
            let root = cgroup_root(host)?;
            let within = Path::new(name).strip_prefix(&root).unwrap_or(Path::new(name));
            Ok::<_, Failure>(format!("{root}/{}", within.display()))
        };
        let name =
            request.cgroup.map_or_else(|| subject.to_string(), |it| format!("the cgroup {it}"));
        let is_parent = matches!(subject, Subject::Command(_));
        Ok(Self {
            host,
            family: Family::new(files, request.cgroup.map(folder).transpose()?),
            limits: Limits::new(files),
            accounts: Accounts {
                subject: Some(name),
                turned_on_perf_maps: is_parent,
                no_topdown,
                ..Accounts::default()
            },
            timeout: request.timeout,
            is_parent,
            maps,
            start: Duration::ZERO,
            before: Usage::default(),
            turns_to_skip: 0,
            polled: None,
        })
    }

    fn read(&mut self) {
        self.family.look();
        self.limits.follow(self.family.living());
    }

    /// A time that passes while we look: our CPU time, or over a link the time of waiting for it.
    fn effort(&self) -> Duration {
        self.host
            .kernel()
            .link()
            .map_or_else(thread_time, |_| self.host.clock().now() / WAITING_IS_CHEAPER)
    }

    fn close(&mut self, stop: Stop, now: Duration) {
        // Only a parent gets the last of a process's accounts.
        let reaped = Usage::of_own_children(Files(self.host.kernel())).since(self.before);
        self.read();
        let (usage, times) = match stop {
            Stop::CommandEnded(exit) if self.is_parent => {
                (reaped, [exit.user_time(), exit.system_time()])
            }
            _ => (self.family.usage(), self.family.usage().times()),
        };
        let lifetime = if let Stop::CommandEnded(exit) = stop { exit.lifetime() } else { None };
        let accounts = &mut self.accounts;
        accounts.elapsed = Some(lifetime.unwrap_or(now.saturating_sub(self.start)).as_secs_f64());
        [accounts.user, accounts.kernel] = times.map(|it| Some(it.as_secs_f64()));
        accounts.page_faults = Some(usage.page_faults());
        [accounts.reads, accounts.writes] = usage.transfers();
        accounts.throttling = self.limits.worst();
        accounts.runnable = self.family.runnable();
        accounts.cpus = self.family.cpus();
        if self.host.origin == Origin::Live {
            accounts.fault_cost = match self.host.running_machine().as_remote() {
                Some(remote) => {
                    remote.work(0, TIMED_PAGES).ok().map(|it| it.as_secs_f64() / TIMED_PAGES as f64)
                }
                None => fault_cost(),
            };
        }
    }
}

impl Observer for Accountant<'_> {
    fn prepare(&mut self, launcher: &mut Launcher) {
        if let Some(maps) = &mut self.maps {
            maps.ask_python(launcher);
        }
    }

    fn take_in(&mut self, descendants: &Descendants<'_>) {
        if let Some(subject) = self.accounts.subject.as_mut().filter(|_| descendants.followed() > 0)
        {
            subject.push_str(" with children");
        }
    }

    fn does_without_metrics(&mut self, failure: &Failure) -> bool {
        self.accounts.no_topdown.get_or_insert_with(|| Gap::of_topdown(failure.cause(), None));
        true
    }

    fn begin(&mut self, target: Target<'_>, now: Duration) {
        self.family.start(processes_of(&target));
        self.limits.follow(self.family.living());
        (self.before, self.start) = (Usage::of_own_children(Files(self.host.kernel())), now);
    }

    fn look(&mut self) {
        // With thousands of threads a look takes long, and the rings fill meanwhile.
        if let Some(fewer) = self.turns_to_skip.checked_sub(1) {
            self.turns_to_skip = fewer;
            return;
        }
        let before = self.effort();
        self.read();
        self.turns_to_skip = self.effort().saturating_sub(before).as_millis();
    }

    fn end(&mut self, stop: Stop, now: Duration) -> Vec<u8> {
        self.close(stop, now);
        self.accounts.to_bytes()
    }

    fn tidy(&mut self, started: &[u32]) {
        let is_local = self.host.origin == Origin::Live && self.host.kernel().link().is_none();
        if let Some(maps) = self.maps.as_ref().filter(|_| is_local) {
            maps.remove(self.family.ever_seen().chain(started.iter().copied()));
        }
    }

    fn run_alone<P: Processes>(
        &mut self,
        refusal: Failure,
        launcher: &Launcher,
        mut workload: Workload<'_, P>,
        descendants: &Descendants<'_>,
        clock: &P,
    ) -> Result<u8, Failure> {
        self.begin(descendants.with(workload.target(Duration::ZERO)), clock.now());
        let gap = match &refusal {
            Failure::Error { status: CANNOT_BE_DONE, message }
                if self.family.living().next().is_some() =>
            {
                gap(message)
            }
            _ => return Err(refusal),
        };
        let mut poller = Poller::new(
            Files(self.host.kernel()),
            self.host.running_machine().architecture(),
            self.start,
        );
        poller.look(self.family.living(), self.start);
        workload.release().map_err(|error| launcher.failure(error))?;
        let end = self.start.saturating_add(self.timeout.unwrap_or(Duration::MAX));
        let mut rest = POLLING_PERIOD;
        let stop = loop {
            let stop = workload.wait_until(Some(end.min(clock.now() + rest)))?;
            let now = clock.now();
            if let Some(stop) = stop.or((now >= end).then_some(Stop::TimeIsUp)) {
                break stop;
            }
            let busy = self.effort();
            self.read();
            poller.look(self.family.living(), now);
            rest = POLLING_PERIOD.max(REST * self.effort().saturating_sub(busy));
        };
        poller.look(self.family.living(), clock.now());
        self.close(stop, clock.now());
        self.polled = Some(poller.explain(self.accounts.clone(), gap));
        let ending = launcher.finish(workload, stop)?;
        self.tidy(&[]);
        ending.remarks.iter().for_each(|it| (self.host.warn)(&Message::new(it)));
        Ok(ending.status)
    }
}

/// What is not seen for a refusal, whose hints are the events with their reason, and the fix.
fn gap(refusal: &Message) -> Gap {
    let (cause, hints) = refusal.parts();
    let reason =
        hints.first().map_or(cause, |it| it.split_once(": ").map_or(it, |(_, reason)| reason));
    let remedy = hints.get(1).map(|it| it.trim_start().trim_start_matches("to fix: "));
    Gap::new(format!("Functions, lines and short waits: {reason}"), remedy)
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// The seconds that it takes to fault in a page and to free it. The maps are too small for a huge page.
fn fault_cost() -> Option<f64> {
    const MAPS: usize = 4;
    const BYTES: usize = 1 << 20;
    let (start, page) = (thread_time(), pmuscope_sys::internal::page_size());
    for _ in 0..MAPS {
        let mut map = MmapMut::map_anon(BYTES).ok()?;
        map.iter_mut().step_by(page).for_each(|byte| *byte = 1);
        std::hint::black_box(&map);
    }
    Some(thread_time().saturating_sub(start).as_secs_f64() / (MAPS * BYTES / page) as f64)
}
