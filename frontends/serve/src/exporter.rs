//! Keeping a request counted while CPUs and cgroups come and go.

use std::collections::BTreeMap;
use std::time::Duration;

use pmuscope_core::{Aggregation, Counters, Results, Snapshot, Target, Topdown};
use pmuscope_host::{Failure, Host, check_countable};

use crate::notice::Notices;
use crate::page::Page;
use crate::planned::Planned;
use crate::subject::Subject;
use crate::{Notice, Request};

/// The subject that is no cgroup.
const SYSTEM: &str = "";

/// A request that is counted for as long as this lives, and written in Prometheus's text format 0.0.4.
///
/// Once it is made, nothing ends it: an error becomes a [`Notice`], and series are left out.
pub struct Exporter<'h> {
    host: &'h Host,
    request: Request,
    planned: Planned<'h>,
    subjects: BTreeMap<String, Subject<'h>>,
    pub(crate) notices: Notices,
}

impl<'h> Exporter<'h> {
    /// Starts counting.
    ///
    /// The host's machine is read anew, as it is whenever its CPUs change.
    /// Fails if the request is faulty, or if the kernel refuses all of it.
    pub fn start(host: &'h Host, request: Request) -> Result<Self, Failure> {
        let mut notices = Notices::default();
        let planned = Planned::new(host, &request, &mut notices)?;
        let mut exporter = Self { host, request, planned, subjects: BTreeMap::new(), notices };
        exporter.check_countable()?;
        exporter.follow_subjects()?;
        if exporter.subjects.is_empty() {
            exporter.notices.change("no cgroup matches yet; waiting for one");
        }
        Ok(exporter)
    }

    /// Reads the counters now. The metrics are of the last interval, or else of the time so far.
    pub fn scrape(&mut self) -> String {
        let read = self.read(false);
        self.note(read);
        self.page()
    }

    /// Reads the counters, computes the metrics, and catches up with the CPUs and cgroups.
    pub fn end_interval(&mut self) {
        let read = self.read(true);
        let replanned = self.follow_cpus();
        let opened = self.follow_subjects();
        for outcome in [read, replanned, opened] {
            self.note(outcome);
        }
    }

    /// What has come up since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.notices.take()
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.host.is_lost()
    }

    /// The page as of the last read.
    pub(crate) fn page(&self) -> String {
        let mut page = Page::default();
        for (cgroup, subject) in self.subjects.iter().filter(|(_, subject)| subject.is_open()) {
            page.add(cgroup, subject);
        }
        page.into_text()
    }

    fn note(&mut self, outcome: Result<(), Failure>) {
        if let Err(failure) = outcome {
            self.notices.warn(failure.cause());
        }
    }

    fn read(&mut self, ends_interval: bool) -> Result<(), Failure> {
        let Self { planned, subjects, notices, .. } = self;
        let mut results = Results::new(&planned.plan, Aggregation::All)?;
        let topdown = Topdown::new(&planned.plan, planned.catalog())?;
        for subject in subjects.values_mut() {
            subject.read(planned, &mut results, notices)?;
            if ends_interval || !subject.has_had_interval {
                subject.evaluate(&topdown, &mut results, notices)?;
            }
            if ends_interval {
                subject.begin_interval()?;
            }
        }
        Ok(())
    }

    /// Plans again if the CPUs have changed. If no new plan can be made, the old counters go on and the
    /// next interval tries again.
    fn follow_cpus(&mut self) -> Result<(), Failure> {
        let has_lost_cpu = self.subjects.values().any(|subject| subject.has_lost_cpu);
        if has_lost_cpu || self.planned.plan.machine().have_cpus_changed(self.host.kernel()) {
            self.planned = Planned::new(self.host, &self.request, &mut self.notices)?;
            self.subjects.values_mut().for_each(Subject::close);
            let online = self.planned.plan.machine().online_cpus();
            self.notices.change(format_args!("the CPUs have changed; counting on {online}"));
        }
        Ok(())
    }

    /// Opens the counters of each cgroup that has none. One that cannot be opened does not keep the
    /// others from it.
    fn follow_subjects(&mut self) -> Result<(), Failure> {
        let present = match &self.request.cgroups {
            Some(cgroups) => cgroups.present(),
            None => BTreeMap::from([(SYSTEM.to_owned(), 0)]),
        };
        self.subjects.retain(|name, _| present.contains_key(name));
        let mut outcome = Ok(());
        for (name, inode) in present {
            let target = if name == SYSTEM { Target::Cpus } else { Target::Cgroup(&name) };
            let subject = self.subjects.entry(name.clone()).or_default();
            if !subject.is_open_on(inode) {
                outcome = outcome.and(subject.open(self.host, &self.planned.plan, target, inode));
            }
        }
        Ok(outcome?)
    }

    /// Fails if the kernel refuses everything. The root stands in for cgroups that are yet to come.
    fn check_countable(&mut self) -> Result<(), Failure> {
        let (plan, mut snapshot) = (&self.planned.plan, Snapshot::new());
        Counters::open(self.host.kernel(), plan, Target::Cgroup(""))?.read(&mut snapshot)?;
        snapshot.set_elapsed(Duration::ZERO);
        let results = Results::of(plan, &snapshot)?;
        check_countable(&results)?;
        for (name, reason) in results.refusals() {
            self.notices.missing(name, reason);
        }
        Ok(())
    }
}
